"""The tightest interval for values of known variance."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from catoni_cli.intervals.end_family import family_of
from catoni_cli.intervals.inversion import (
    FINE,
    SOURCE,
    Tests,
    both_ends,
    rejection_point,
)
from catoni_cli.intervals.means.catoni import estimates_of
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import (
    ARC_OFFSET,
    INDEPENDENT,
    EndFamily,
    Ends,
    IntervalMethod,
    around,
    wherever,
)
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.model.working import DERIVED
from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, shown
from catoni_cli.numerics.normal import normal_quantile


@dataclass(frozen=True, eq=False)
class CatoniGaffke(IntervalMethod):
    """Gaffke's test on Y = (X - m + c)+^2. It is never wider than Catoni's interval."""

    variance: float

    method = "catoni-gaffke"
    family = "mean"
    idea = (
        "A known variance caps the mean of the squared distances from the true mean, "
        "so rule out each mean that would make them too large."
    )
    statement = (
        "the lower end is the m at which P(sum D_i (X_i - m + c)+^2 <= c^2 + {v}) = "
        "exp(-{L}), for {n} + 1 random weights D that are uniform on the simplex, "
        "c^2 = {v}/(2 (1 - exp(-{L}/{n}))); the upper end mirrors it"
    )
    source = f"{DERIVED}. It rests on {SOURCE}"

    @classmethod
    def given(cls, known: Assumptions) -> list[Self]:
        return [] if known.variance is None else [cls(known, known.variance)]

    @property
    def needs(self) -> str:
        return f"{INDEPENDENT}, variance <= {shown(self.variance)}"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"v": self.variance}

    def outdone_by_range(self, n: float, level: Level) -> bool:
        """Once the range's own cost is below a standard error, it knows the spread better."""
        return self.known.width * level.log <= math.sqrt(self.variance * n)

    def outdoes(self, other: IntervalMethod, n: float, level: Level) -> bool:
        if not (
            isinstance(other, Gaffke) and self.known.bounded and level.side == "both"
        ):
            return False
        narrowest = self.known.width * -math.expm1(-level.log / n)
        return narrowest >= 2 * float(self._widest_radius(floats(n), level))

    def helps(self, n: float, level: Level) -> bool:
        return not self.outdone_by_range(n, level)

    def ends(self, samples: Samples, level: Level) -> Ends:
        if self.variance == 0:
            return around(samples.mean, np.zeros(len(samples)))
        found = self.unwidened(samples, level)
        extra = self.widening(samples, level, found)
        return replace(found, lower=found.lower - extra, upper=found.upper + extra)

    def ends_when_filled(self, samples: Samples, level: Level) -> Ends:
        return self.ends(samples, level)

    def unwidened(self, samples: Samples, level: Level) -> Ends:
        """One side needs both ends too: only their crossing reveals an understated variance."""

        def lower_ends(tests: Tests) -> Array:
            return self.lower_ends(tests, level.log, level.log)

        if samples.filled:
            lower = both_ends(samples.low, level.log, [1], lower_ends)[0]
            upper = both_ends(samples.high, level.log, [-1], lower_ends)[1]
        else:
            lower, upper = both_ends(samples, level.log, [1, -1], lower_ends)

        def cause(index: int) -> str:
            return (
                f"the data contradict a variance <= {shown(self.variance)} (their own is "
                f"{samples.sd[index] ** 2:.4g}); raise it, or run catoni-mean with no "
                "variance for an estimate"
            )

        estimates = estimates_of(
            samples, np.sqrt(_share(samples.n, level.log) / self.variance)
        )
        return Ends(
            estimates, lower, upper, contradictions=wherever(lower > upper, cause)
        )

    def widening(self, samples: Samples, level: Level, found: Ends) -> Array:
        """An understated variance shrinks the interval, so keep it as wide as the data suggest."""
        usual = normal_quantile(level.per_end) * samples.sd / np.sqrt(samples.n)
        least = np.minimum(self._widest_radius(samples.n, level), usual)
        shortfall = np.maximum(least - (found.upper - found.lower) / 2, 0)
        return floats(shortfall + 2 * ULP * np.abs(found.estimate))

    def _widest_radius(self, n: Array, level: Level) -> Array:
        return floats(
            np.exp(level.log / n) * np.sqrt(self.variance * _share(n, level.log))
        )

    def arc_offset(self, n: float) -> float | None:
        return ARC_OFFSET if self.variance else None

    def end_family(self, samples: Samples, sign: int, level: Level) -> EndFamily:
        """One c serves every level, and every end moves out by the same widening."""
        extra = self.widening(samples, level, self.unwidened(samples, level))
        limit = self.known.low if sign > 0 else -self.known.high
        ends = family_of(
            samples,
            sign,
            level,
            partial(self.lower_ends, tuned_at=level.log),
            partial(self.log_p_values, tuned_at=level.log),
        )
        return lambda members, scores: np.maximum(
            ends(members, scores) - extra[members], limit
        )

    def log_p_values(self, tests: Tests, m: Array, tuned_at: float) -> Array:
        """Of each row, against a mean of at most m."""
        s = _share(tests.n, tuned_at)
        c = math.sqrt(self.variance) / np.sqrt(s)
        u = np.clip((tests.points - m[:, None]) / c[:, None], -1, 1e100)
        return tests.log_p_value(u * (2 + u) - s[:, None], -1 - s)  # (Y - mu) / c^2

    def lower_ends(
        self, tests: Tests, level: Numbers, tuned_at: float, tolerance: float = FINE
    ) -> Array:
        """Where each row's p-value, with c set for the level `tuned_at`, falls to exp(-level)."""
        s = _share(tests.n, tuned_at)
        c = math.sqrt(self.variance) / np.sqrt(s)
        # No m is rejected past the largest value, and in ordinary data none far past the mean.
        top = tests.largest
        halfway = tests.used.sum(axis=1, keepdims=True) // 2
        middle = np.take_along_axis(tests.points, halfway, axis=1)[:, 0]
        origin = np.minimum(top, np.minimum(tests.mean, middle + c) + c * s / 4)
        log_p_value = partial(self.log_p_values, tests, tuned_at=tuned_at)
        # With outliers on one side, the end may lie above the origin. Move up until it does not.
        lift = c * s
        while (rejected := (origin < top) & (log_p_value(origin) <= -level)).any():
            origin = np.where(rejected, np.minimum(origin + lift, top), origin)
            lift = lift * np.maximum(4, lift / c)
        distance = rejection_point(
            lambda t: log_p_value(origin - c * t), level, s, tolerance
        )
        return floats(origin - c * distance)


def _share(n: Array, level: float) -> Array:
    """s, in docs/theorems.md."""
    return floats(-2 * np.expm1(-level / n))
