"""The data of comparisons of independent arms, side by side."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from catoni_cli.numerics.arrays import Array
from catoni_cli.numerics.decimals import PRECISE, of_each


def contrast_of(first: Array, second: Array, ratio: bool) -> Array:
    """Of the decimals typed: 0.4 - 0.3 is 0.1, and 0.3 / 0.1 is 3."""
    operation = PRECISE.divide if ratio else PRECISE.subtract
    return of_each(operation, first, second)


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
