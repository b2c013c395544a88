"""The tightest intervals: Gaffke's for a range, and its variant for a variance."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from catoni_cli.bounds.inequality import DERIVED
from catoni_cli.errors import InputError
from catoni_cli.intervals.catoni import estimate_of
from catoni_cli.intervals.classical import InRange
from catoni_cli.intervals.inversion import SOURCE, Rows, both_ends, rejection_point
from catoni_cli.intervals.method import (
    INDEPENDENT,
    Interval,
    IntervalMethod,
    Level,
    around,
)
from catoni_cli.intervals.sample import Sample
from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, require, shown


def _quantile(level: Level) -> float:
    return -NormalDist().inv_cdf(level.eps / level.sides)


class Gaffke(InRange):
    """On 0/1 data this is Clopper and Pearson's interval. A half-open range gives one end."""

    method = "gaffke"
    source = SOURCE
    statement = (
        "the lower end is the m at which P(D_0 * {a} + sum D_i X_i <= m) = exp(-{L}), for D uniform on the "
        "simplex of {n} + 1 coordinates; the upper end mirrors it, with {b}"
    )

    def ends_of_each(self, samples: Sequence[Sample], level: Level) -> list[Interval]:
        require(
            self.known.has_range,
            "Gaffke's interval needs a range with at least one finite end",
        )
        signs = [
            sign
            for sign, end in ((1, self.known.low), (-1, self.known.high))
            if math.isfinite(end)
        ]
        ends = both_ends(
            samples, level.log, signs, lambda rows: self._lower_ends(rows, level)
        )
        return [
            Interval(sample.mean, *pair)
            for sample, pair in zip(samples, ends.tolist(), strict=True)
        ]

    def _lower_ends(self, rows: Rows, level: Level) -> Array:
        low = np.where(rows.sign > 0, self.known.low, -self.known.high)
        room = rows.mean - low

        def end(t: Array) -> Array:
            """low + room exp(-t), to full precision at both extremes."""
            return floats(
                np.where(
                    t < 1, rows.mean + room * np.expm1(-t), low + room * np.exp(-t)
                )
            )

        def log_p_value(t: Array) -> Array:
            m = end(t)
            possible = m > low
            found = rows.log_p_value(
                rows.points - m[:, None], np.where(possible, low - m, -1.0)
            )
            return np.where(possible, found, -np.inf)

        relative = np.where(
            rows.used,
            np.minimum((rows.points - rows.mean[:, None]) / room[:, None], 1e100),
            0,
        )
        spread = (relative**2 * (1 if rows.counts is None else rows.counts)).sum(axis=1)
        start = (
            1 + max(_quantile(level), 0.1) * np.sqrt(1 + np.nan_to_num(spread))
        ) / (rows.n + 1)
        t = rejection_point(log_p_value, level.log, np.where(room > 0, start, 1e-305))
        return floats(np.maximum(end(t), low))


class CatoniGaffke(IntervalMethod):
    """Gaffke's test on Y = (X - m + c)+^2. It is never wider than Catoni's interval."""

    method = "catoni-gaffke"
    source = f"{DERIVED}. It rests on {SOURCE}"
    statement = (
        "the lower end is the m at which P(sum D_i (X_i - m + c)+^2 <= c^2 + {v}) = exp(-{L}), for D uniform on "
        "the simplex of {n} + 1 coordinates, c^2 = v/(2 (1 - exp(-L/n))); the upper end mirrors it"
    )

    @property
    def _variance(self) -> float:
        if self.known.variance is None:
            raise InputError("the catoni-gaffke interval needs a bound on the variance")
        return self.known.variance

    @property
    def assumes(self) -> str:
        return f"{INDEPENDENT}, variance <= {shown(self._variance)}"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"v": self._variance}

    def ends_of_each(self, samples: Sequence[Sample], level: Level) -> list[Interval]:
        if self._variance == 0:
            return [around(sample.mean, 0) for sample in samples]
        # One side needs both ends too: only their crossing reveals an understated variance.
        ends = both_ends(
            samples, level.log, (1, -1), lambda rows: self._lower_ends(rows, level)
        )
        return [
            self._widened(sample, level, *pair)
            for sample, pair in zip(samples, ends.tolist(), strict=True)
        ]

    def _lower_ends(self, rows: Rows, level: Level) -> Array:
        s = -2 * np.expm1(-level.log / rows.n)
        c = math.sqrt(self._variance) / np.sqrt(s)
        # No m is rejected past the largest value, and in ordinary data none far past the mean.
        top = np.where(rows.used, rows.points, -np.inf).max(axis=1)
        middle = np.take_along_axis(
            rows.points, (rows.used.sum(axis=1) // 2)[:, None], axis=1
        )[:, 0]
        origin = np.minimum(top, np.minimum(rows.mean, middle + c) + c * s / 4)

        def log_p_value(m: Array) -> Array:
            u = np.clip((rows.points - m[:, None]) / c[:, None], -1, 1e100)
            return rows.log_p_value(u * (2 + u) - s[:, None], -1 - s)  # (Y - mu) / c^2

        # With outliers on one side, the end may lie above the origin. Move up until it does not.
        lift = c * s
        while (rejected := (origin < top) & (log_p_value(origin) <= -level.log)).any():
            origin, lift = (
                np.where(rejected, np.minimum(origin + lift, top), origin),
                lift * np.maximum(4, lift / c),
            )
        distance = rejection_point(lambda t: log_p_value(origin - c * t), level.log, s)
        return floats(origin - c * distance)

    def _widened(
        self, sample: Sample, level: Level, lower: float, upper: float
    ) -> Interval:
        sigma, rate = math.sqrt(self._variance), level.log / sample.n
        root_s = math.sqrt(-2 * math.expm1(-rate))
        estimate = estimate_of(sample, root_s / sigma)
        if lower > upper:
            cause = (
                f"the data contradict a variance <= {shown(self._variance)} (their own is "
                f"{sample.sd * sample.sd:.4g}); raise it, or run catoni-mean with no variance for an estimate"
            )
            return Interval(estimate, note=cause, contradicted=True)
        # An understated variance shrinks the interval, so keep it as wide as the data themselves suggest.
        least = min(
            math.exp(rate) * sigma * root_s,
            _quantile(level) * sample.sd / math.sqrt(sample.n),
        )
        extra = max(least - (upper - lower) / 2, 0) + 2 * ULP * abs(estimate)
        return Interval(estimate, lower - extra, upper + extra)
