"""The data of comparisons, side by side: independent arms, or matched pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catoni_cli.intervals.sample import Samples
from catoni_cli.numerics.arrays import Array, floats, quiet


@quiet
def contrast_of(first: Array, second: Array, ratio: bool) -> Array:
    return floats(first / second if ratio else first - second)


@dataclass(frozen=True, eq=False)
class TwoSamples:
    """Comparison i is of `arms` firsts[i] and seconds[i], so that many can share a baseline."""

    arms: Samples
    firsts: Array
    seconds: Array

    @classmethod
    def of(cls, firsts: Samples, seconds: Samples) -> "TwoSamples":
        places = np.arange(len(firsts))
        return cls(Samples.joined([firsts, seconds]), places, places + places.size)

    def __len__(self) -> int:
        return self.firsts.size

    @property
    def sizes(self) -> Array:
        return np.column_stack([self.arms.n[self.firsts], self.arms.n[self.seconds]])

    def take(self, indices: Array) -> "TwoSamples":
        wanted = np.r_[self.firsts[indices], self.seconds[indices]]
        used, places = np.unique(wanted, return_inverse=True)
        return TwoSamples(self.arms.take(used), *np.split(places, 2))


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
        least = self.least[0] - times * self.most[1]
        most = self.most[0] - times * self.least[1]
        return Samples.between(least, most, self.edges, None)

    def take(self, indices: Array) -> "PairedSamples":
        if indices.size == len(self):
            return self
        sizes = np.diff(self.edges)
        kept = np.repeat(np.isin(np.arange(len(self)), indices), sizes)
        edges = np.r_[0, np.cumsum(sizes[indices])]
        return PairedSamples(self.least[:, kept], self.most[:, kept], edges)
