"""The failure probability eps (the significance level, or alpha), and the ways to divide it.

An eps is divided between the two sides of an interval, and among claims that must hold at once.
All of that arithmetic is here, so that no method halves eps by hand.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.choices import Side
from catoni_cli.model.supported_ranges import DEFAULT_EPS, MAX_EPS, MIN_EPS
from catoni_cli.numerics.arrays import Array, floats, quiet

# MIN_EPS divided among ten million claims. It is still a float with full precision.
_MIN_DIVIDED_EPS = 1e-307


@dataclass(frozen=True)
class Level:
    """The failure probability that one claim may spend, and the side that it is spent on.

    The probability that any confidence limit on `side` is wrong must be at most `eps`.
    """

    total: float = DEFAULT_EPS  # the eps that the user asked for
    side: Side = "both"
    fraction: float = 1.0  # the fraction of `total` that this claim may spend

    def __post_init__(self) -> None:
        if not MIN_EPS <= self.total <= MAX_EPS:
            raise InputError(f"eps must be between {MIN_EPS:g} and {MAX_EPS:g}")
        if self.side not in get_args(Side):
            raise InputError("side is upper, lower or both")
        if self.eps < _MIN_DIVIDED_EPS:
            raise InputError("eps is too small to be shared so many ways; raise it")

    @property
    def eps(self) -> float:
        """This claim's failure probability, for its sides together."""
        return self.total * self.fraction

    @property
    def sides(self) -> int:
        return 2 if self.side == "both" else 1

    @property
    def per_limit(self) -> float:
        """The failure probability of one confidence limit, which docs/theorems.md calls eps'."""
        return self.eps / self.sides

    @property
    def log(self) -> float:
        """L = log(1 / eps'), the form in which the failure probability enters the formulas."""
        return -math.log(self.per_limit)

    def split_among(self, claims: int) -> "Level":
        """The level for each of several claims that must hold at once: a Bonferroni correction."""
        return Level(self.total, self.side, self.fraction / claims)

    def split_in_sequence(self, position: int) -> "Level":
        """The level for the claim at this position, from 1, when their number is not known.

        Claim k gets 1 / (k (k + 1)) of eps. However many claims come, these add up to at most
        1.
        """
        return self.split_among(position * (position + 1))

    def on_side(self, side: Side) -> "Level":
        """The level that spends all of this claim's eps on the given side."""
        return Level(self.total, side, self.fraction)

    def for_each_of_two(self) -> "Level":
        """The level for each of two independent samples, whose limits must both hold.

        This is Sidak's correction, 1 - sqrt(1 - eps'), in a form that is accurate for a tiny
        eps'.
        """
        eps_per_sample = -math.expm1(math.log1p(-self.per_limit) / 2)
        return Level(
            self.total, self.side, self.fraction * eps_per_sample / self.per_limit
        )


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
    def from_level(cls, level: "Level | RecordLevels", records: int) -> "RecordLevels":
        """Give every record a level, where they may all have had the same one."""
        return cls(level, np.ones(records)) if isinstance(level, Level) else level

    @property
    @quiet
    def log(self) -> Array:
        """Each record's L = log(1 / eps'). It is infinite for a fraction of 0."""
        return floats(self.whole.log - np.log(self.fractions))

    def at_fraction(self, fraction: float) -> Level:
        """The level of a record that gets this fraction of the whole."""
        whole = self.whole
        return Level(whole.total, whole.side, whole.fraction * float(fraction))

    def take(self, indices: Array) -> "RecordLevels":
        """The levels of the records at these indices."""
        return RecordLevels(self.whole, self.fractions[indices])

    def batches(self, indices: Array) -> Iterator[tuple[Level, Array]]:
        """Yield each distinct level among the records at `indices`, with its records' indices.

        This is for work that takes one level at a time.
        """
        ordered = indices[np.argsort(self.fractions[indices], kind="stable")]
        fractions, starts = np.unique(self.fractions[ordered], return_index=True)
        for fraction, batch in zip(
            fractions, np.split(ordered, starts)[1:], strict=True
        ):
            yield self.at_fraction(fraction), batch
