"""The data of comparisons, side by side: independent arms, or matched pairs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from catoni_cli.intervals.sample import Samples, rows_of
from catoni_cli.numerics import decimals
from catoni_cli.numerics.arrays import Array, floats


def contrast_of(first: Array, second: Array, ratio: bool) -> Array:
    return (decimals.quotient if ratio else decimals.difference)(first, second)


@dataclass(frozen=True, eq=False)
class TwoSamples:
    """Comparison i is of `arms` firsts[i] and seconds[i], so that many can share a baseline."""

    arms: Any  # `Samples`, or whatever else the base method takes
    firsts: Array
    seconds: Array

    @classmethod
    def of(cls, firsts: Any, seconds: Any) -> "TwoSamples":
        places = np.arange(len(firsts))
        return cls(firsts.joined([firsts, seconds]), places, places + places.size)

    def __len__(self) -> int:
        return self.firsts.size

    @property
    def sizes(self) -> Array:
        return np.column_stack([self.arms.n[self.firsts], self.arms.n[self.seconds]])

    def take(self, indices: Array) -> "TwoSamples":
        wanted = np.r_[self.firsts[indices], self.seconds[indices]]
        used, places = np.unique(wanted, return_inverse=True)
        return TwoSamples(self.arms.take(used), *np.split(places, 2))

    def constant_at(self, value: float, opposite: float, least: float) -> "TwoSamples":
        return TwoSamples.of(
            self.arms.take(self.firsts).constant_at(value, opposite, least),
            self.arms.take(self.seconds).constant_at(opposite, value, least),
        )


@dataclass(frozen=True, eq=False)
class PairedSamples:
    """Sample i is columns edges[i]:edges[i + 1]. Each column bounds the two values of a pair."""

    least: Array
    most: Array
    edges: Array

    def __len__(self) -> int:
        return self.edges.size - 1

    @property
    def sizes(self) -> Array:
        return floats(np.diff(self.edges))

    @property
    def filled(self) -> bool:
        return not np.array_equal(self.least, self.most)

    @property
    def middles(self) -> Array:
        """The means of the first values, and those of the second."""
        sums = np.add.reduceat(self.least + self.most, self.edges[:-1], axis=1)
        return floats(sums / (2 * self.sizes))

    @cached_property
    def differences(self) -> Samples:
        return self.less(1.0)

    def less(self, times: float) -> Samples:
        """Each first value, less so many times the second."""
        least = decimals.difference(self.least[0], times * self.most[1])
        most = decimals.difference(self.most[0], times * self.least[1])
        return Samples.between(least, most, self.edges, None)

    def take(self, indices: Array) -> "PairedSamples":
        if indices.size == len(self):
            return self
        rows, edges = rows_of(self.edges, indices)
        return PairedSamples(self.least[:, rows], self.most[:, rows], edges)

    def constant_at(
        self, value: float, opposite: float, least: float
    ) -> "PairedSamples":
        n = int(max(self.sizes.item(), least))
        pairs = np.tile(floats([[value], [opposite]]), n)
        return PairedSamples(pairs, pairs, np.array([0, n]))
