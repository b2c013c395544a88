"""A failure probability, and every way in which it is divided."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.choices import Side
from catoni_cli.model.limits import DEFAULT_EPS, MAX_EPS, MIN_EPS
from catoni_cli.numerics.arrays import Array, floats, quiet

# Still a normal float, and room for ten million shares of MIN_EPS.
_LEAST_SHARE = 1e-307


@dataclass(frozen=True)
class Level:
    """The ends on `side` fail with probability at most `eps`, together."""

    total: float = DEFAULT_EPS
    side: Side = "both"
    share: float = 1.0  # of the total

    def __post_init__(self) -> None:
        if not MIN_EPS <= self.total <= MAX_EPS:
            raise InputError(f"eps must be between {MIN_EPS:g} and {MAX_EPS:g}")
        if self.side not in get_args(Side):
            raise InputError("side is upper, lower or both")
        if self.eps < _LEAST_SHARE:
            raise InputError("eps is too small to be shared so many ways; raise it")

    @property
    def eps(self) -> float:
        return self.total * self.share

    @property
    def sides(self) -> int:
        return 2 if self.side == "both" else 1

    @property
    def per_end(self) -> float:
        return self.eps / self.sides

    @property
    def log(self) -> float:
        """L, in every formula."""
        return -math.log(self.per_end)

    def shared(self, claims: int) -> "Level":
        """For each of several claims that must hold at once."""
        return Level(self.total, self.side, self.share / claims)

    def shared_in_turn(self, place: int) -> "Level":
        """For the claim at this place, from 1. The shares add up to 1 however many come."""
        return self.shared(place * (place + 1))

    def on(self, side: Side) -> "Level":
        """All of eps, spent on this side."""
        return Level(self.total, side, self.share)

    def for_each_of_two(self) -> "Level":
        """For the ends of two independent samples, which must both hold."""
        each = -math.expm1(math.log1p(-self.per_end) / 2)
        return Level(self.total, self.side, self.share * each / self.per_end)


@dataclass(frozen=True, eq=False)
class RecordLevels:
    """A failure probability for each record of a batch, when eps is divided unequally.

    Record i gets `fractions[i]` of `whole`. A record with a fraction of 0 may claim nothing.
    """

    whole: Level
    fractions: Array

    def __post_init__(self) -> None:
        # This refuses a fraction that is too small to compute with.
        self.at_fraction(self.fractions[self.fractions > 0].min(initial=1))

    @classmethod
    def of(cls, level: "Level | RecordLevels", records: int) -> "RecordLevels":
        """Give every record a level, where they may all have had the same one."""
        return cls(level, np.ones(records)) if isinstance(level, Level) else level

    @property
    @quiet
    def log(self) -> Array:
        """Each record's L. It is infinite for a fraction of 0."""
        return floats(self.whole.log - np.log(self.fractions))

    def at_fraction(self, fraction: float) -> Level:
        whole = self.whole
        return Level(whole.total, whole.side, whole.share * float(fraction))

    def take(self, places: Array) -> "RecordLevels":
        return RecordLevels(self.whole, self.fractions[places])

    def batches(self, places: Array) -> Iterator[tuple[Level, Array]]:
        """Split some records by level, for work that takes one level at a time."""
        ordered = places[np.argsort(self.fractions[places], kind="stable")]
        fractions, starts = np.unique(self.fractions[ordered], return_index=True)
        for fraction, batch in zip(
            fractions, np.split(ordered, starts)[1:], strict=True
        ):
            yield self.at_fraction(fraction), batch
