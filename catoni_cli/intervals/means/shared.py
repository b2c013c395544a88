"""Several assumptions at once: their methods share eps, and the intervals are intersected."""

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
    parts: tuple[IntervalMethod, ...]

    family = "mean"

    def __post_init__(self) -> None:
        object.__setattr__(self, "method", "+".join(part.method for part in self.parts))

    @classmethod
    def given(cls, known: Assumptions) -> list[Self]:
        return []

    @property
    def needs(self) -> str:
        own = [part.needs for part in self.parts]
        common = IDENTICAL if any(IDENTICAL in words for words in own) else INDEPENDENT
        rest = [
            words.removeprefix(IDENTICAL).removeprefix(INDEPENDENT) for words in own
        ]
        return common + "".join(rest)

    def workings(self, n: float, level: Level) -> list[Working]:
        return [
            one
            for part in self.parts
            for one in part.workings(n, self.share_of(part, level))
        ]

    def share_of(self, part: IntervalMethod, level: Level) -> Level:
        share = level.shared(len(self.parts))
        has_one_end = isinstance(part, Gaffke) and not self.known.bounded
        return share.on("lower") if has_one_end else share

    def ends(self, samples: Samples, level: Level) -> Ends:
        return intersection(
            [one.checked_ends(samples, self.share_of(one, level)) for one in self.parts]
        )

    def ends_when_filled(self, samples: Samples, level: Level) -> Ends:
        return self.ends(samples, level)


def parts_of(method: IntervalMethod) -> tuple[IntervalMethod, ...]:
    return method.parts if isinstance(method, Shared) else (method,)


def intersection(found: list[Ends]) -> Ends:
    lowers = floats([one.lower for one in found])
    uppers = floats([one.upper for one in found])
    lower, upper = np.fmax.reduce(lowers), np.fmin.reduce(uppers)
    # By chance, or by a false assumption. Widening is always valid.
    apart = lower > upper
    return Ends(
        found[-1].estimate,
        floats(np.where(apart, np.fmin.reduce(lowers), lower)),
        floats(np.where(apart, np.fmax.reduce(uppers), upper)),
        wherever(apart, _DISJOINT),
        {index: cause for one in found for index, cause in one.contradictions.items()},
    )
