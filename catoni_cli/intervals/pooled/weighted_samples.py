"""The data of weighted sums of means, side by side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.errors import InputError
from catoni_cli.intervals.sample import Samples, rows_of
from catoni_cli.numerics.arrays import Array, floats, quiet, require, shown

NO_ROWS = -1
ANYWHERE = (-math.inf, math.inf)
_TRUST = 0.75  # in a proxy: a good one loses little by it, and a poor one costs little


@dataclass(frozen=True, eq=False)
class WeightedSamples:
    """Record i is the sum of terms edges[i]:edges[i + 1], each a weight times a true mean.

    A term's values are sample `members` of `samples`, or it has NO_ROWS; they lie from `low`
    to `high`. Records may share a sample, but one record's terms may not. Every true sum
    is known to lie `within` two numbers, to which the ends are cut.
    """

    samples: Samples
    edges: Array
    members: Array
    weights: Array
    low: Array
    high: Array
    within: tuple[float, float] = ANYWHERE

    @classmethod
    def of(
        cls,
        samples: Samples,
        weights: ArrayLike,
        low: ArrayLike = -math.inf,
        high: ArrayLike = math.inf,
        members: ArrayLike | None = None,
        within: tuple[float, float] = ANYWHERE,
    ) -> "WeightedSamples":
        """A row of `members` for each record; by default, one record of every sample.

        The weights and the ranges are broadcast against it.
        """
        table = np.atleast_2d(np.arange(len(samples)) if members is None else members)
        edges = np.arange(len(table) + 1) * table.shape[1]
        weights, low, high = (
            np.broadcast_to(floats(one), table.shape).ravel()
            for one in (weights, low, high)
        )
        return cls(samples, edges, table.ravel(), weights, low, high, within)

    @classmethod
    def with_proxy(
        cls, values: Array, proxies: Array, others: Array, low: float, high: float
    ) -> "WeightedSamples":
        """E Y = E(Y - k F) + k E F, from rows with a value and a proxy, and `others` with a proxy."""
        if not others.size:
            return cls.of(Samples(values.copy()), 1, low, high, within=(low, high))
        k = _TRUST * others.size / (others.size + values.size)
        edges = np.cumsum([0, values.size, others.size])
        samples = Samples(np.r_[values - k * proxies, others], edges)
        lows, highs = [low - k * high, low], [high - k * low, high]
        return cls.of(samples, [1, k], lows, highs, within=(low, high))

    @classmethod
    def joined(cls, parts: Sequence["WeightedSamples"]) -> "WeightedSamples":
        before = np.cumsum([0] + [len(part.samples) for part in parts[:-1]])
        members = [
            np.where(part.members == NO_ROWS, NO_ROWS, part.members + shift)
            for part, shift in zip(parts, before, strict=True)
        ]
        least, most = zip(*(part.within for part in parts), strict=True)
        return cls(
            Samples.joined([part.samples for part in parts]),
            np.cumsum(np.concatenate([[0], *(np.diff(part.edges) for part in parts)])),
            np.concatenate(members),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.low for part in parts]),
            np.concatenate([part.high for part in parts]),
            (min(least), max(most)),
        )

    def __len__(self) -> int:
        return self.edges.size - 1

    @property
    def sizes(self) -> Array:
        """Each record's values, in all."""
        return self.totals(self.n)

    def take(self, indices: Array) -> "WeightedSamples":
        """The samples are shared, not copied."""
        terms, edges = rows_of(self.edges, indices)
        members, weights, low, high = (
            one[terms] for one in (self.members, self.weights, self.low, self.high)
        )
        return WeightedSamples(
            self.samples, edges, members, weights, low, high, self.within
        )

    def differences(self, firsts: Array, seconds: Array) -> "WeightedSamples":
        """Each of some records less another, which has no sample in common with it."""
        both = self.take(np.column_stack([firsts, seconds]).ravel())
        signs = np.repeat(np.resize([1, -1], len(both)), np.diff(both.edges))
        width = self.within[1] - self.within[0]
        return replace(
            both,
            edges=both.edges[::2],
            weights=signs * both.weights,
            within=(-width, width),
        )

    def constant_at(
        self, value: float, opposite: float, least: float
    ) -> "WeightedSamples":
        """For one record: another, with at least `least` values, whose terms all lean one way.

        A term with no such end to its range is put at the value, or its opposite.
        """
        same = self.weights > 0
        ends = np.where(same == (value > opposite), self.high, self.low)
        ends = np.where(np.isfinite(ends), ends, np.where(same, value, opposite))
        seen = self.members != NO_ROWS
        counts = np.ceil(self.n[seen] * max(least / self.n.sum(), 1))
        samples = Samples(ends[seen], np.arange(counts.size + 1), counts)
        return replace(
            self, samples=samples, members=np.where(seen, np.cumsum(seen) - 1, NO_ROWS)
        )

    @property
    def zero_one(self) -> bool:
        return self.samples.zero_one

    def totals(self, of_terms: Array) -> Array:
        return floats(np.add.reduceat(of_terms, self.edges[:-1]))

    def by_term(self, of_samples: Array, with_no_rows: ArrayLike) -> Array:
        return np.where(self.members == NO_ROWS, with_no_rows, of_samples[self.members])

    @property
    def n(self) -> Array:
        return self.by_term(self.samples.n, 0)

    @property
    def random(self) -> Array:
        """The terms of which the values say something."""
        matter = (self.weights != 0) & (self.low < self.high)
        return np.asarray(matter & (self.members != NO_ROWS))

    @quiet
    def extreme_terms(self, least: Array, most: Array) -> Array:
        """Each term at its least and at its most, for a mean between these."""
        both = np.where(self.weights == 0, 0, self.weights * [least, most])
        return np.sort(both, axis=0)

    @property
    def extreme_estimates(self) -> tuple[Array, Array]:
        """The least and the most that the missing values and the empty terms allow."""
        least, most = self.extreme_terms(
            self.by_term(self.samples.low.mean, self.low),
            self.by_term(self.samples.high.mean, self.high),
        )
        return self.totals(least), self.totals(most)

    @property
    @quiet
    def estimates(self) -> Array:
        least, most = self.extreme_estimates
        middle = least + (most - least) / 2
        return np.where(np.isfinite(middle), np.clip(middle, *self.within), np.nan)

    @property
    def term_errors(self) -> Array:
        errors = self.by_term(self.samples.sd / np.sqrt(self.samples.n), 0)
        return floats(np.abs(self.weights) * errors)

    @property
    def standard_errors(self) -> Array:
        return floats(np.hypot.reduceat(self.term_errors, self.edges[:-1]))

    def check(self) -> None:
        require(np.isfinite(self.weights), "every weight must be a finite number")
        require(self.low <= self.high, "a range needs its low end below its high end")
        owners = np.repeat(np.arange(len(self)), np.diff(self.edges))
        uses = np.sort((owners * len(self.samples) + self.members)[self.random])
        require(np.diff(uses) > 0, "the terms of a sum need samples of their own")
        for extreme in self.samples.low.smallest, self.samples.high.largest:
            values = self.by_term(extreme, self.low)
            for at in np.flatnonzero((values < self.low) | (values > self.high)):
                ends = f"[{shown(self.low[at])}, {shown(self.high[at])}]"
                raise InputError(
                    f"{shown(values[at])} contradicts the range (each in {ends})"
                )
