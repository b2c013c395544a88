"""Use several assumptions at once, such as a range and a variance, by intersecting their intervals.

Each assumption's method gets an equal part of eps (a Bonferroni correction). By the union bound
all the intervals then hold together, and so does their intersection.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import (
    IDENTICAL,
    INDEPENDENT,
    Ends,
    IntervalMethod,
    wherever,
)
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import floats

_DISJOINT = (
    "the assumptions give intervals that do not meet, so this spans them; check each"
)


@dataclass(frozen=True, eq=False)
class Shared(IntervalMethod):
    """The intersection of several methods' intervals. Its name joins theirs with plus signs."""

    parts: tuple[IntervalMethod, ...]

    family = "mean"

    def __post_init__(self) -> None:
        name = "+".join(component.method for component in self.parts)
        object.__setattr__(self, "method", name)

    @classmethod
    def given(cls, assumptions: Assumptions) -> list[Self]:
        """Return nothing, since only tightest.py decides which methods to intersect."""
        return []

    @property
    def needs(self) -> str:
        """Every component's assumptions, with the words on independence said once, at their strongest."""
        phrases = [component.needs for component in self.parts]
        needs_identical = any(IDENTICAL in phrase for phrase in phrases)
        remainders = [
            phrase.removeprefix(IDENTICAL).removeprefix(INDEPENDENT)
            for phrase in phrases
        ]
        return (IDENTICAL if needs_identical else INDEPENDENT) + "".join(remainders)

    def workings(self, n: float, level: Level) -> list[Working]:
        """Return every component's theorems for --explain, each at its own part of eps."""
        return [
            theorem
            for component in self.parts
            for theorem in component.workings(n, self.level_for(component, level))
        ]

    def level_for(self, component: IntervalMethod, level: Level) -> Level:
        """Return a component's part of eps. One that has a single limit spends it all there."""
        corrected = level.shared(len(self.parts))
        has_one_limit = isinstance(component, Gaffke) and not self.known.bounded
        # Naming either side gives that limit the same failure probability.
        return corrected.on("lower") if has_one_limit else corrected

    def ends(self, samples: Samples, level: Level) -> Ends:
        return intersection(
            [
                component.checked_ends(samples, self.level_for(component, level))
                for component in self.parts
            ]
        )

    def ends_when_filled(self, samples: Samples, level: Level) -> Ends:
        """Each component handles missing values in its own way."""
        return self.ends(samples, level)


def parts_of(method: IntervalMethod) -> tuple[IntervalMethod, ...]:
    """Return the methods that an intersection is made of, or else the method itself."""
    return method.parts if isinstance(method, Shared) else (method,)


def intersection(results: list[Ends]) -> Ends:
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
    return Ends(
        results[-1].estimate,
        floats(np.where(disjoint, np.fmin.reduce(lowers), lower)),
        floats(np.where(disjoint, np.fmax.reduce(uppers), upper)),
        wherever(disjoint, _DISJOINT),
        contradictions,
    )
