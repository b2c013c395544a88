"""The tightest confidence interval for the mean of values in a known range [a, b].

Gaffke's test adds one value at a, and gives all n + 1 values random weights that are uniform on
the simplex. The probability that their weighted mean is at most m is a p-value for "the true mean
is at most m". The lower confidence limit is the m at which that falls to exp(-L), the failure
probability of one limit. The upper limit mirrors it, with b.
See "Intervals from a sample" in docs/theorems/means.md.
"""

import math
from typing import Self

import numpy as np

from catoni_cli.intervals.inversion import (
    FINE_TOLERANCE,
    GAFFKE_SOURCE,
    LEVEL_OF_ONE_HALF,
    MAX_ERRORS_PAST_ESTIMATE,
    GaffkeTests,
    find_rejection_distance,
    rough_normal_score,
    solve_limits,
)
from catoni_cli.intervals.limit_family import build_limit_family
from catoni_cli.intervals.means.clopper_pearson import clopper_pearson, supports_level
from catoni_cli.intervals.method import (
    ARC_OFFSET,
    BoundedRangeMethod,
    ConfidenceLimits,
    LimitFamily,
)
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Side
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, Numbers, floats
from catoni_cli.numerics.exponential_sums import log_probability_negative


class Gaffke(BoundedRangeMethod):
    """The confidence interval from Gaffke's test. On 0/1 data it is the Clopper-Pearson interval.

    Each limit needs only the range's endpoint on its own side, so a half-open range gives one.
    """

    method = "gaffke"
    family = "mean"
    adapts_to_variance = True
    idea = (
        "Add one value at the endpoint of the range, weight all the values at random, "
        "and see how far the weighted mean goes."
    )
    statement = (
        "the lower limit is the m at which P(D_0 * {a} + sum D_i X_i <= m) = exp(-{L}), "
        "for {n} + 1 random weights D that are uniform on the simplex; "
        "the upper limit mirrors it, with {b}"
    )
    source = GAFFKE_SOURCE

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions) -> list[Self]:
        return [cls(assumptions)] if assumptions.has_range else []

    @property
    def only_side(self) -> Side | None:
        """The only limit that a half-open range gives, or None if both exist."""
        if not self.assumptions.has_only_half_open_range:
            return None
        return "lower" if math.isfinite(self.assumptions.low) else "upper"

    def deserves_eps(self, n: float, level: Level) -> bool:
        """It helps unless the only limit asked for is the one that a half-open range lacks."""
        missing_side = "upper" if math.isfinite(self.assumptions.low) else "lower"
        return self.assumptions.bounded or level.side != missing_side

    def raw_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        """Return the limits on each side where the range is finite, and NaN on any other."""
        # Zeros and ones need only their counts, and have a faster route at the usual levels.
        if self.assumptions.binary and supports_level(level.log):
            ones = np.rint(samples.n * samples.mean)
            return ConfidenceLimits(
                samples.mean, *clopper_pearson(ones, samples.n, level.log)
            )
        endpoints = {1: self.assumptions.low, -1: self.assumptions.high}
        signs = [sign for sign, value in endpoints.items() if math.isfinite(value)]
        lower, upper = solve_limits(
            samples, level.log, signs, lambda tests: self.lower_limits(tests, level.log)
        )
        return ConfidenceLimits(samples.mean, lower, upper)

    def shows_rate(self, ones: Array, n: Array, rate: float, level: Level) -> Array:
        """Whether each count of ones, among n zeros and ones, has a lower limit of at least `rate`.

        This takes one p-value, where solving for the limit would take several.
        """
        if rate >= 1:
            return np.zeros(n.size, dtype=bool)
        excess = np.broadcast_to([1 - rate, -rate], (n.size, 2))
        counts = np.column_stack([ones, n - ones + 1])  # the test adds one 0
        log_p = log_probability_negative(excess, counts)
        return np.asarray((log_p <= -level.log) & (ones > 0))

    def arc_offset(self, n: float) -> float:
        return ARC_OFFSET

    def limit_family(self, samples: Samples, sign: int, level: Level) -> LimitFamily:
        """Return a function from samples' indices and normal scores to lower limits of sign * X."""
        return build_limit_family(
            samples, sign, level, self.lower_limits, self.log_p_values
        )

    def _range_floors(self, tests: GaffkeTests) -> Array:
        """Return the smallest value that each row can hold: a, or -b for a negated sample."""
        return np.where(tests.sign > 0, self.assumptions.low, -self.assumptions.high)

    def log_p_values(self, tests: GaffkeTests, m: Array) -> Array:
        """Return each row's log p-value for a mean of at most m, or -inf unless m is above its floor."""
        floor = self._range_floors(tests)
        above_floor = m > floor
        # The test needs a negative excess at the floor. Other rows get -1, and are discarded.
        log_p = tests.log_p_value(
            tests.points - m[:, None], np.where(above_floor, floor - m, -1.0)
        )
        return np.where(above_floor, log_p, -np.inf)

    def lower_limits(
        self, tests: GaffkeTests, level: Numbers, tolerance: float = FINE_TOLERANCE
    ) -> Array:
        """Return, for each row, the m at which the p-value falls to exp(-level), rounded down.

        The search runs over t > 0, where m = floor + room * exp(-t). So m goes down from an
        origin, `room` above the range's floor, and never leaves the range.
        """
        floor = self._range_floors(tests)
        relative_error = _relative_standard_error(tests, floor)
        # The origin is the mean, except at failure probabilities above 1/2, where the limit
        # may lie above it.
        above_mean = tests.mean + MAX_ERRORS_PAST_ESTIMATE * relative_error * (
            tests.mean - floor
        )
        above_mean = np.minimum(tests.largest, above_mean)
        origin = np.where(level < LEVEL_OF_ONE_HALF, above_mean, tests.mean)
        room = origin - floor

        def mean_at(t: Array) -> Array:
            """Return m, measured from the nearer of the origin and the floor, to keep its digits."""
            return floats(
                np.where(t < 1, origin + room * np.expm1(-t), floor + room * np.exp(-t))
            )

        # Guess from the added value's pull, the margin, and the way down to the mean. In a small
        # sample, the exponential tail of the added value's weight widens the normal margin.
        z = rough_normal_score(level)
        tail_excess = np.maximum((level - 1) ** 2 - z * z, 0) / (tests.n + 1) ** 2
        margin = np.sqrt((z * relative_error) ** 2 + tail_excess)
        guess = 1 / (tests.n + 1) + margin + np.log(room / (tests.mean - floor))
        t = find_rejection_distance(
            lambda t: self.log_p_values(tests, mean_at(t)),
            level,
            # With no room the limit is the floor, and the smallest start ends the search at once.
            np.where(room > 0, guess, 1e-305),
            tolerance,
        )
        return floats(np.maximum(mean_at(t), floor))


def _relative_standard_error(tests: GaffkeTests, floor: Array) -> Array:
    """Return each row's standard error, as a fraction of the distance from its mean to its floor.

    It counts the value that the test adds at the floor, whose own relative deviation is 1.
    """
    deviations = (tests.points - tests.mean[:, None]) / (tests.mean - floor)[:, None]
    squares = np.where(tests.used, np.minimum(deviations, 1e100), 0) ** 2
    counts = 1 if tests.counts is None else tests.counts
    sum_of_squares = (squares * counts).sum(axis=1)
    # The sum is NaN for a sample that is all at its floor, and `fmax` makes that 0.
    return floats(np.sqrt(1 + np.fmax(sum_of_squares, 0)) / (tests.n + 1))
