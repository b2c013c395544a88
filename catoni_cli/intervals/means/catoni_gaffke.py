"""The tightest confidence interval for a mean, given a bound v on the variance.

At the true mean m, the values Y = max(X - m + c, 0)^2 are non-negative, with a mean of at most
c^2 + v. So Gaffke's test (see intervals/inversion.py) applies to them, and the lower confidence
limit is the largest m that it rejects. The upper limit mirrors it.

Any shift c that is fixed without the data is valid. We take c = sqrt(v/s), where
s = 2 (1 - exp(-L/n)) and exp(-L) is one limit's failure probability. The interval is then never
wider than Catoni's. See "`catoni-gaffke`" in docs/theorems/means.md.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from catoni_cli.intervals.inversion import (
    FINE_TOLERANCE,
    GAFFKE_SOURCE,
    GaffkeTests,
    find_rejection_distance,
    solve_limits,
)
from catoni_cli.intervals.limit_family import build_limit_family
from catoni_cli.intervals.means.catoni import catoni_estimates
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import (
    ARC_OFFSET,
    ConfidenceLimits,
    IntervalMethod,
    LimitFamily,
    notes_where,
    symmetric_limits,
)
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.applied_theorem import DERIVED_HERE
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, format_parameter
from catoni_cli.numerics.normal import normal_quantile


@dataclass(frozen=True, eq=False)
class CatoniGaffke(IntervalMethod):
    """The confidence interval for a mean, given that the variance is at most `variance`."""

    variance: float

    method = "catoni-gaffke"
    family = "mean"
    idea = (
        "A known variance caps the mean of the squared distances from the true mean, "
        "so rule out each mean that would make them too large."
    )
    statement = (
        "the lower limit is the m at which P(sum D_i (X_i - m + c)+^2 <= c^2 + {v}) = "
        "exp(-{L}), for {n} + 1 random weights D that are uniform on the simplex, "
        "c^2 = {v}/(2 (1 - exp(-{L}/{n}))); the upper limit mirrors it"
    )
    source = f"{DERIVED_HERE}. It rests on {GAFFKE_SOURCE}"

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions) -> list[Self]:
        variance = assumptions.variance
        return [] if variance is None else [cls(assumptions, variance)]

    @property
    def conditions(self) -> list[str]:
        return [f"variance <= {format_parameter(self.variance)}"]

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"v": self.variance}

    def outdone_by_range(self, n: float, level: Level) -> bool:
        """Whether a stated range makes this method not worth a part of eps.

        The range's method follows the sample's own spread, at an extra cost of about
        width * L / n. It wins once that is below the standard error, sqrt(v/n).
        """
        return self.assumptions.width * level.log <= math.sqrt(self.variance * n)

    def dominates(self, other: IntervalMethod, n: float, level: Level) -> bool:
        """Whether the other is the range's method, and its narrowest interval is above our widest."""
        if not (
            isinstance(other, Gaffke)
            and self.assumptions.bounded
            and level.side == "both"
        ):
            return False
        narrowest = self.assumptions.width * -math.expm1(-level.log / n)
        return narrowest >= 2 * float(self._widest_radius(floats(n), level))

    def deserves_eps(self, n: float, level: Level) -> bool:
        return not self.outdone_by_range(n, level)

    def raw_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        """Return the test's limits, widened if they are narrower than the data suggest."""
        if self.variance == 0:
            return symmetric_limits(samples.mean, np.zeros(len(samples)))
        limits = self.unwidened_limits(samples, level)
        extra = self.widening(samples, level, limits)
        return replace(limits, lower=limits.lower - extra, upper=limits.upper + extra)

    def raw_limits_when_filled(
        self, samples: Samples, level: Level
    ) -> ConfidenceLimits:
        """Missing values need no separate path, since `unwidened_limits` handles them."""
        return self.raw_limits(samples, level)

    def unwidened_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        """Return Catoni's estimates, and the limits from inverting the test.

        Both limits are computed even for a one-sided question, because only their crossing
        reveals that the stated variance is too small. That is reported as a contradiction.
        """

        def solve(tests: GaffkeTests) -> Array:
            return self.lower_limits(tests, level.log, level.log)

        if samples.filled:  # each limit fills missing values in the way that widens it
            lower = solve_limits(samples.low, level.log, [1], solve)[0]
            upper = solve_limits(samples.high, level.log, [-1], solve)[1]
        else:
            lower, upper = solve_limits(samples, level.log, [1, -1], solve)

        def describe_contradiction(index: int) -> str:
            return (
                f"the data contradict a variance <= {format_parameter(self.variance)} (the sample variance is "
                f"{samples.sd[index] ** 2:.4g}); raise it, or run catoni-mean with no "
                "variance for an estimate"
            )

        alphas = np.sqrt(
            _variance_over_shift_squared(samples.n, level.log) / self.variance
        )
        estimates = catoni_estimates(samples, alphas)
        contradictions = notes_where(lower > upper, describe_contradiction)
        return ConfidenceLimits(estimates, lower, upper, contradictions=contradictions)

    def widening(
        self, samples: Samples, level: Level, limits: ConfidenceLimits
    ) -> Array:
        """Return how far to move each limit outwards, which is always valid.

        An understated variance would shrink the interval. So its half-width is raised to the
        normal approximation's, but never past the largest that this method can give.
        """
        normal_radius = (
            normal_quantile(level.per_limit) * samples.sd / np.sqrt(samples.n)
        )
        min_radius = np.minimum(self._widest_radius(samples.n, level), normal_radius)
        shortfall = np.maximum(min_radius - (limits.upper - limits.lower) / 2, 0)
        rounding = 2 * ULP * np.abs(limits.estimate)
        return floats(shortfall + rounding)

    def _widest_radius(self, n: Array, level: Level) -> Array:
        """Return exp(L/n) sqrt(v s), which bounds the half-width whatever the data."""
        s = _variance_over_shift_squared(n, level.log)
        return floats(np.exp(level.log / n) * np.sqrt(self.variance * s))

    def arc_offset(self, n: float) -> float | None:
        """With a variance of 0 there is no test, and so no p-value for a comparison to use."""
        return ARC_OFFSET if self.variance else None

    def limit_family(self, samples: Samples, sign: int, level: Level) -> LimitFamily:
        """Return a function that gives the lower limits of sign * X at any levels.

        They must all come from one test, so c stays tuned for `level`, and every limit moves
        out by the same widening.
        """
        extra = self.widening(samples, level, self.unwidened_limits(samples, level))
        floor = self.assumptions.low if sign > 0 else -self.assumptions.high
        unwidened = build_limit_family(
            samples,
            sign,
            level,
            partial(self.lower_limits, tuning_level=level.log),
            partial(self.log_p_values, tuning_level=level.log),
        )
        return lambda sample_indices, scores: np.maximum(
            unwidened(sample_indices, scores) - extra[sample_indices], floor
        )

    def log_p_values(self, tests: GaffkeTests, m: Array, tuning_level: float) -> Array:
        """Return each row's log p-value for a mean of at most m, with c set for `tuning_level`."""
        s = _variance_over_shift_squared(tests.n, tuning_level)
        c = math.sqrt(self.variance) / np.sqrt(s)
        # Y = c^2 (1 + u)^2. The cap avoids overflow, and can only raise the p-value.
        u = np.clip((tests.points - m[:, None]) / c[:, None], -1, 1e100)
        # These are Y and 0, less the bound c^2 + v on their mean, in units of c^2.
        return tests.log_p_value(u * (2 + u) - s[:, None], -1 - s)

    def lower_limits(
        self,
        tests: GaffkeTests,
        level: Numbers,
        tuning_level: float,
        tolerance: float = FINE_TOLERANCE,
    ) -> Array:
        """Return, for each row, the m at which the p-value falls to exp(-level), rounded down.

        c is set for `tuning_level`. The search goes down from an origin that is not rejected.
        """
        s = _variance_over_shift_squared(tests.n, tuning_level)
        c = math.sqrt(self.variance) / np.sqrt(s)
        # No m is rejected past the largest value, and in ordinary data none far past the mean.
        # The median guards against a mean that an outlier has dragged upwards.
        largest = tests.largest
        halfway = tests.used.sum(axis=1, keepdims=True) // 2
        median = np.take_along_axis(tests.points, halfway, axis=1)[:, 0]
        origin = np.minimum(largest, np.minimum(tests.mean, median + c) + c * s / 4)
        log_p_value = partial(self.log_p_values, tests, tuning_level=tuning_level)
        # With outliers on one side, the limit may lie above the origin. Raise the origin by
        # growing steps until it does not.
        step = c * s
        while (rejected := (origin < largest) & (log_p_value(origin) <= -level)).any():
            origin = np.where(rejected, np.minimum(origin + step, largest), origin)
            step = step * np.maximum(4, step / c)
        # The distance is in units of c. Catoni's radius is about c s, so s is a good guess.
        distance = find_rejection_distance(
            lambda t: log_p_value(origin - c * t), level, s, tolerance
        )
        return floats(origin - c * distance)


def _variance_over_shift_squared(n: Array, level: float) -> Array:
    """Return s = v / c^2 = 2 (1 - exp(-L/n)), which is about 2L/n in a large sample."""
    return floats(-2 * np.expm1(-level / n))
