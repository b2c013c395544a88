"""The data for a batch of two-sample comparisons, such as several groups against a baseline.

Each sample in a comparison is called an arm. The quantity of interest is the contrast:
the first arm's true value minus the second's, or the first over the second.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from catoni_cli.numerics.arrays import Array
from catoni_cli.numerics.decimals import PRECISE, apply_to_decimals


def decimal_contrast(first: Array, second: Array, ratio: bool) -> Array:
    """Return first - second, or first / second, computed in decimal arithmetic.

    The answer is then the one that the user expects from the numbers as typed: 0.4 - 0.3
    is 0.1, and 0.3 / 0.1 is 3. Floating-point arithmetic gives neither.
    """
    operation = PRECISE.divide if ratio else PRECISE.subtract
    return apply_to_decimals(operation, first, second)


@dataclass(frozen=True, eq=False)
class TwoSamples:
    """A batch of comparisons, each between two samples of the batch `arms`.

    Comparison i sets arm `first_indices[i]` against arm `second_indices[i]`, its baseline.
    Arms are referred to by index so that many comparisons can share one baseline.
    """

    # `Samples`, `PairedSamples` or `ClusteredSamples`: whichever the arms' method takes.
    arms: Any
    first_indices: Array
    second_indices: Array

    @classmethod
    def from_batches(cls, first_arms: Any, second_arms: Any) -> "TwoSamples":
        """Compare sample i of one batch with sample i of another, for every i."""
        indices = np.arange(len(first_arms))
        arms = first_arms.joined([first_arms, second_arms])
        return cls(arms, indices, indices + indices.size)

    def __len__(self) -> int:
        return self.first_indices.size

    @property
    def sizes(self) -> Array:
        """The sample sizes, as one row (n1, n2) for each comparison."""
        return np.column_stack(
            [self.arms.n[self.first_indices], self.arms.n[self.second_indices]]
        )

    def take(self, indices: Array) -> "TwoSamples":
        """Return the comparisons at these indices, with only the arms that they use."""
        arm_indices = np.r_[self.first_indices[indices], self.second_indices[indices]]
        used_arms, renumbered = np.unique(arm_indices, return_inverse=True)
        return TwoSamples(self.arms.take(used_arms), *np.split(renumbered, 2))

    def swapped(self) -> "TwoSamples":
        """Return the same comparisons, with the first and second arms exchanged."""
        return TwoSamples(self.arms, self.second_indices, self.first_indices)

    def constant_at(
        self, value: float, opposite: float, min_size: float
    ) -> "TwoSamples":
        """Return an extreme version of a single comparison, to see if a gate can be refuted.

        The first arm is constant at `value` and the second at `opposite`. An arm with
        fewer than `min_size` values is enlarged to that size.
        """
        return TwoSamples.from_batches(
            self.arms.take(self.first_indices).constant_at(value, opposite, min_size),
            self.arms.take(self.second_indices).constant_at(opposite, value, min_size),
        )
