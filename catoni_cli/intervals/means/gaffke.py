"""The tightest interval for values in a range."""

import math
from typing import Self

import numpy as np

from catoni_cli.intervals.end_family import family_of
from catoni_cli.intervals.inversion import (
    ABOVE_ONE_HALF,
    FINE,
    FURTHEST,
    SOURCE,
    Tests,
    both_ends,
    rejection_point,
    rough_score,
)
from catoni_cli.intervals.means.clopper_pearson import clopper_pearson, serves
from catoni_cli.intervals.method import ARC_OFFSET, EndFamily, Ends, InRange
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Side
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, Numbers, floats
from catoni_cli.numerics.exponential_sums import log_chance_negative


class Gaffke(InRange):
    """On 0/1 data this is Clopper and Pearson's interval. A half-open range gives one end."""

    method = "gaffke"
    family = "mean"
    adapts = True
    idea = (
        "Add one value at the end of the range, weight all the values at random, "
        "and see how far the weighted mean goes."
    )
    statement = (
        "the lower end is the m at which P(D_0 * {a} + sum D_i X_i <= m) = exp(-{L}), "
        "for {n} + 1 random weights D that are uniform on the simplex; "
        "the upper end mirrors it, with {b}"
    )
    source = SOURCE

    @classmethod
    def given(cls, known: Assumptions) -> list[Self]:
        return [cls(known)] if known.has_range else []

    @property
    def only_end(self) -> Side | None:
        if not self.known.one_end_only:
            return None
        return "lower" if math.isfinite(self.known.low) else "upper"

    def helps(self, n: float, level: Level) -> bool:
        absent = "upper" if math.isfinite(self.known.low) else "lower"
        return self.known.bounded or level.side != absent

    def ends(self, samples: Samples, level: Level) -> Ends:
        if self.known.binary and serves(level.log):
            ones = np.rint(samples.n * samples.mean)
            return Ends(samples.mean, *clopper_pearson(ones, samples.n, level.log))
        limits = {1: self.known.low, -1: self.known.high}
        signs = [sign for sign, limit in limits.items() if math.isfinite(limit)]
        ends = both_ends(
            samples, level.log, signs, lambda tests: self.lower_ends(tests, level.log)
        )
        return Ends(samples.mean, *ends)

    def shows_rate(self, ones: Array, n: Array, rate: float, level: Level) -> Array:
        """Whether each count of ones among n zeros and ones gives a lower end of `rate` or more."""
        if rate >= 1:
            return np.zeros(n.size, dtype=bool)
        excess = np.broadcast_to([1 - rate, -rate], (n.size, 2))
        log_p = log_chance_negative(excess, np.column_stack([ones, n - ones + 1]))
        return np.asarray((log_p <= -level.log) & (ones > 0))

    def arc_offset(self, n: float) -> float:
        return ARC_OFFSET

    def end_family(self, samples: Samples, sign: int, level: Level) -> EndFamily:
        return family_of(samples, sign, level, self.lower_ends, self.log_p_values)

    def _lows(self, tests: Tests) -> Array:
        return np.where(tests.sign > 0, self.known.low, -self.known.high)

    def log_p_values(self, tests: Tests, m: Array) -> Array:
        """Of each row, against a mean of at most m."""
        low = self._lows(tests)
        possible = m > low
        found = tests.log_p_value(
            tests.points - m[:, None], np.where(possible, low - m, -1.0)
        )
        return np.where(possible, found, -np.inf)

    def lower_ends(
        self, tests: Tests, level: Numbers, tolerance: float = FINE
    ) -> Array:
        """Where each row's p-value falls to exp(-level)."""
        low = self._lows(tests)
        error = _relative_error(tests, low)
        # At failure probabilities above 1/2, an end may pass the mean.
        beyond = tests.mean + FURTHEST * error * (tests.mean - low)
        beyond = np.minimum(tests.largest, beyond)
        origin = np.where(level < ABOVE_ONE_HALF, beyond, tests.mean)
        room = origin - low

        def end(t: Array) -> Array:
            """low + room exp(-t), to full precision at both extremes."""
            return floats(
                np.where(t < 1, origin + room * np.expm1(-t), low + room * np.exp(-t))
            )

        quantile = rough_score(level)
        start = 1 / (tests.n + 1) + quantile * error + np.log(room / (tests.mean - low))
        t = rejection_point(
            lambda t: self.log_p_values(tests, end(t)),
            level,
            np.where(room > 0, start, 1e-305),
            tolerance,
        )
        return floats(np.maximum(end(t), low))


def _relative_error(tests: Tests, low: Array) -> Array:
    """The standard error, as a share of the way from the mean to the range's end."""
    gaps = (tests.points - tests.mean[:, None]) / (tests.mean - low)[:, None]
    squares = np.where(tests.used, np.minimum(gaps, 1e100), 0) ** 2
    spread = (squares * (1 if tests.counts is None else tests.counts)).sum(axis=1)
    return floats(np.sqrt(1 + np.nan_to_num(spread)) / (tests.n + 1))
