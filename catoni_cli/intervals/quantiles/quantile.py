"""Intervals for a quantile, between two of the sample's own values."""

import math
from collections.abc import Sized
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import ClassVar, Self

import numpy as np

from catoni_cli.intervals.batches import places_of_each
from catoni_cli.intervals.method import (
    ARC_OFFSET,
    IDENTICAL,
    EndFamily,
    Ends,
    IntervalMethod,
    wherever,
)
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.sample_size import size_for_quantile
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import Array, floats, require
from catoni_cli.numerics.decimals import complement
from catoni_cli.numerics.discrete import rare_low_counts
from catoni_cli.numerics.normal import level_of
from catoni_cli.numerics.solve import smallest_integer


def end_ranks(n: float, q: float, sign: int, levels: Array) -> Array:
    """The ranks of the lower end (sign 1) or the upper; 0 or n + 1 if the sample lacks one."""
    rest = complement(q)
    if sign > 0:
        return rare_low_counts(n, q, rest, levels)
    return n + 1 - rare_low_counts(n, rest, q, levels)


@lru_cache(maxsize=4096)
def end_rank(n: float, q: float, sign: int, level: float) -> int:
    return int(end_ranks(n, q, sign, floats([level]))[0])


def own_rank(n: float, q: float) -> int:
    """For q as typed: 0.07 of 100 is 7."""
    return math.ceil(int(n) * Fraction(repr(q)))


def own_quantiles(samples: Samples, q: float) -> Array:
    return samples.ranked(floats([[own_rank(n, q)] for n in samples.n.tolist()]))[:, 0]


def size_for_end(q: float, sign: int, level: Level) -> int:
    """The smallest sample that has this end."""
    # The chance that one value falls short.
    log_chance = math.log1p(-q) if sign > 0 else math.log(q)
    guess = math.ceil(-level.log / log_chance)

    def has_end(n: Array) -> Array:
        return np.asarray(1 <= end_rank(float(n), q, sign, level.log) <= n)

    return guess if guess > 1e15 else int(smallest_integer(has_end, 2e15, guess))


class OfQuantile:
    """What is the same whether n counts values or clusters."""

    q: float
    units: ClassVar[str]  # what n counts

    def __post_init__(self) -> None:
        require(1e-15 <= self.q <= 1 - 1e-15, "a quantile's q must be between 0 and 1")

    def arc_offset(self, n: float) -> float | None:
        """Few ranks lie near an extreme quantile, and a long arc would waste them."""
        spread = math.sqrt(n * self.q * (1 - self.q))
        return None if spread < 2 else min(ARC_OFFSET, spread / 3)

    def has_end(self, n: float, sign: int, level: float) -> bool:
        return 1 <= end_rank(n, self.q, sign, level) <= n

    def standard_errors(self, samples: Sized) -> Array:
        return np.full(len(samples), np.nan)

    def too_few(self, sizes: Array, level: Level) -> dict[int, str]:
        """For the samples that lack an end which was asked for: the larger n that it takes."""
        needs = [
            (size_for_end(self.q, sign, level), side)
            for side, sign in (("lower", 1), ("upper", -1))
            if level.side in (side, "both")
            and not self.has_end(float(sizes.min()), sign, level.log)
        ]
        notes: dict[int, str] = {}
        for needed, side in sorted(needs):
            note = f"too few {self.units} for the {side} end of this quantile: it takes n >= {needed}"
            notes |= wherever(sizes < needed, note)
        return notes


@dataclass(frozen=True, eq=False)
class OrderStatistics(OfQuantile, IntervalMethod):
    q: float = 0.5

    method = "order-statistics"
    family = "mean"
    units = "values"
    idea = (
        "The number of values below the true quantile is a count of coin flips, "
        "so two ranks of the sorted sample enclose it."
    )
    statement = (
        "with B ~ Binomial({n}, {q}), the lower end is the value of rank {k}, the largest k "
        "with P(B < k) <= exp(-{L}), and the upper end that of rank {j}, the smallest j "
        "with P(B >= j) <= exp(-{L})"
    )
    source = "the classical sign test; ties only make it safer"

    @classmethod
    def given(cls, known: Assumptions) -> list[Self]:
        return [cls(known)]

    @property
    def needs(self) -> str:
        return IDENTICAL

    def _ranks(self, n: float, level: Level) -> list[int]:
        return [end_rank(n, self.q, sign, level.log) for sign in (1, -1)]

    def workings(self, n: float, level: Level) -> list[Working]:
        k, j = self._ranks(n, level)
        return [Working(self, {"n": n, "L": level.log, "q": self.q, "k": k, "j": j})]

    def end_family(self, samples: Samples, sign: int, level: Level) -> EndFamily:
        own = samples.low if sign > 0 else samples.high
        each = list(own)
        for one in each:
            one.in_order()  # once, and not a selection for each batch of ranks

        def ends(members: Array, scores: Array) -> Array:
            levels, sizes = level_of(scores), own.n[members]
            ranks, values = np.empty((2, members.size))
            for at in places_of_each(sizes):
                ranks[at] = end_ranks(sizes.item(at[0]), self.q, sign, levels[at])
            if own.counts is None:
                return sign * floats(
                    own.values[own.edges[members] + ranks.astype(int) - 1]
                )
            for at in places_of_each(members):
                values[at] = each[members[at[0]]].ranked(ranks[at])
            return sign * floats(values)

        return ends

    def size_to_decide(
        self, samples: Samples, ends: Ends, gate: Gate, level: Level
    ) -> Array:
        return size_for_quantile(samples, self.q, gate, level)

    def centre(self, samples: Samples) -> Array:
        return own_quantiles(samples, self.q)

    def ends(self, samples: Samples, level: Level) -> Ends:
        sizes, index = np.unique(samples.n, return_inverse=True)
        ranks = [(own_rank(n, self.q), *self._ranks(n, level)) for n in sizes.tolist()]
        estimate, lower, upper = samples.ranked(floats(ranks)[index]).T
        return Ends(estimate, lower, upper, self.too_few(samples.n, level))
