"""Use several assumptions at once, such as a range and a variance, by intersecting their intervals.

Each assumption's method gets an equal part of eps (a Bonferroni correction). By the union bound
all the intervals then hold together, and so does their intersection.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import (
    ConfidenceLimits,
    IntervalMethod,
    notes_where,
)
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.applied_theorem import AppliedTheorem
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import floats

_DISJOINT = "the assumptions give intervals that do not overlap, so this one spans them; check each assumption"


@dataclass(frozen=True, eq=False)
class IntersectedMethods(IntervalMethod):
    """The intersection of several methods' intervals. Its name joins theirs with plus signs."""

    components: tuple[IntervalMethod, ...]

    family = "mean"

    def __post_init__(self) -> None:
        name = "+".join(component.method for component in self.components)
        object.__setattr__(self, "method", name)
        identical = any(component.needs_identical for component in self.components)
        object.__setattr__(self, "needs_identical", identical)

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions) -> list[Self]:
        """Return nothing, since only tightest.py decides which methods to intersect."""
        return []

    @property
    def conditions(self) -> list[str]:
        return [phrase for method in self.components for phrase in method.conditions]

    def applied_theorems(self, n: float, level: Level) -> list[AppliedTheorem]:
        """Return every component's theorems for --explain, each at its own part of eps."""
        return [
            theorem
            for component in self.components
            for theorem in component.applied_theorems(
                n, self.level_for(component, level)
            )
        ]

    def level_for(self, component: IntervalMethod, level: Level) -> Level:
        """Return a component's part of eps. One that has a single limit spends it all there."""
        corrected = level.split_among(len(self.components))
        has_one_limit = isinstance(component, Gaffke) and not self.assumptions.bounded
        # Naming either side gives that limit the same failure probability.
        return corrected.on_side("lower") if has_one_limit else corrected

    def raw_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        return intersect_limits(
            [
                component.compute_limits(samples, self.level_for(component, level))
                for component in self.components
            ]
        )

    def raw_limits_when_filled(
        self, samples: Samples, level: Level
    ) -> ConfidenceLimits:
        """Each component handles missing values in its own way."""
        return self.raw_limits(samples, level)


def component_methods(method: IntervalMethod) -> tuple[IntervalMethod, ...]:
    """Return the methods that an intersection is made of, or else the method itself."""
    return method.components if isinstance(method, IntersectedMethods) else (method,)


def intersect_limits(results: list[ConfidenceLimits]) -> ConfidenceLimits:
    """Intersect several methods' intervals, sample by sample, ignoring any limit that is NaN.

    Intervals may fail to meet, by chance or under a false assumption. They are then replaced by
    their span, with a note, since widening is always valid. The estimate is the last method's.
    """
    lowers = floats([limits.lower for limits in results])  # (methods, samples)
    uppers = floats([limits.upper for limits in results])
    lower, upper = np.fmax.reduce(lowers), np.fmin.reduce(uppers)
    disjoint = lower > upper
    contradictions = {
        index: cause
        for limits in results
        for index, cause in limits.contradictions.items()
    }
    return ConfidenceLimits(
        results[-1].estimate,
        floats(np.where(disjoint, np.fmin.reduce(lowers), lower)),
        floats(np.where(disjoint, np.fmax.reduce(uppers), upper)),
        notes_where(disjoint, _DISJOINT),
        contradictions,
    )
