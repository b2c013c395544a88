"""The p-value of the exact test of two binomial rates, at given rates p1 and p2.

G(p1, p2) is the probability of a pair of counts (K1, K2) that ranks at least as high as the
pair observed. The rank rises with K1, so for each k2 there is a threshold that K1 must reach:

    G = the sum over k2 of P(K2 = k2) * P(K1 >= threshold(k2))

The thresholds do not depend on the rates, and are computed once. See the proof of
`unconditional` in docs/theorems/comparisons.md.
"""

from collections.abc import Sequence

import numpy as np

from catoni_cli.intervals.batches import batch_by_width
from catoni_cli.intervals.unconditional.binomial import (
    cutoff_distance,
    likely_counts,
    truncated_masses,
)
from catoni_cli.intervals.unconditional.box import RateBox
from catoni_cli.intervals.unconditional.ordering import OutcomeOrdering
from catoni_cli.numerics.arrays import Array, floats

# Each binomial tail that a sum leaves out has at most this fraction of eps, which is too
# little to move a confidence limit.
_NEGLIGIBLE_FRACTION = 1e-7
_TAILS_LEFT_OUT = 4  # two in each sample
_SUM_ERROR = 1e-9  # relative; a sum of 1e5 running products is off by under 1e-10
_COUNTS_AT_ONCE = 2**15  # so that the arrays stay in the cache


class TailProbability:
    """The function G for a batch of comparisons, which all have the same eps.

    Its values are never below the true G, and are close to it for rates inside `box`.
    """

    def __init__(self, orderings: Sequence[OutcomeOrdering], box: RateBox) -> None:
        self.box = box
        self.n1, self.n2 = np.array(
            [(ordering.first.n, ordering.second.n) for ordering in orderings]
        ).T
        self._negligible = _NEGLIGIBLE_FRACTION * orderings[0].eps
        ranges1 = likely_counts(self.n1, box.low1, box.high1, self._negligible)
        ranges2 = likely_counts(self.n2, box.low2, box.high2, self._negligible)
        # Each comparison has a table of thresholds for its likely k2. They rise with k2, and
        # a lower one only raises G. So a leading 0 is safe for every k2 before the table,
        # and its last entry for every k2 after it.
        tables = [
            np.append(0, ordering.thresholds(counts1, counts2))
            for ordering, counts1, counts2 in zip(
                orderings, ranges1, ranges2, strict=True
            )
        ]
        self._thresholds = np.concatenate(tables)
        self._table_offsets = np.cumsum([0, *map(len, tables)])
        # Adding its comparison's shift to k2 gives its index in `_thresholds`.
        self._index_shifts = self._table_offsets[:-1] + [
            1 - counts2.start for counts2 in ranges2
        ]

    def __call__(self, comparisons: Array, rates1: Array, rates2: Array) -> Array:
        """Return G at each pair of rates, for the comparison whose index is given beside it."""
        n1, n2 = self.n1[comparisons], self.n2[comparisons]
        distances1 = cutoff_distance(n1, rates1, self._negligible)
        distances2 = cutoff_distance(n2, rates2, self._negligible)
        sums = np.empty(comparisons.size)
        for batch in batch_by_width(distances1 + distances2, _COUNTS_AT_ONCE):
            sums[batch] = self._truncated_sums(
                comparisons[batch],
                *truncated_masses(n1[batch], rates1[batch], distances1[batch]),
                *truncated_masses(n2[batch], rates2[batch], distances2[batch]),
            )
        # Add back the most that rounding and the tails left out can have taken away.
        return floats(sums * (1 + _SUM_ERROR) + _TAILS_LEFT_OUT * self._negligible)

    def _truncated_sums(
        self,
        comparisons: Array,
        first_k1: Array,
        masses1: Array,
        first_k2: Array,
        masses2: Array,
    ) -> Array:
        """Return the sum that defines G, over the likely counts only.

        Row i of `masses1` has the probabilities of K1 from the count first_k1[i] on, and
        likewise for K2.
        """
        row_count, width1 = masses1.shape

        # Column j is the probability of the j largest counts. Summing from that side keeps
        # the digits of a small tail.
        upper_tails1 = np.zeros((row_count, width1 + 1))
        np.cumsum(masses1[:, ::-1], axis=1, out=upper_tails1[:, 1:])

        # From here on, the arrays have the shape of `masses2`, with a column for each k2.
        first_indices = first_k2 + self._index_shifts[comparisons]
        indices = first_indices[:, None] + np.arange(masses2.shape[1])
        table_firsts = self._table_offsets[comparisons, None]
        table_lasts = self._table_offsets[comparisons + 1, None] - 1
        np.clip(indices, table_firsts, table_lasts, out=indices)
        thresholds = self._thresholds[indices]
        counts_reaching = np.clip((first_k1 + width1)[:, None] - thresholds, 0, width1)
        tails_reaching = np.take_along_axis(upper_tails1, counts_reaching, axis=1)
        return floats(np.einsum("ij,ij->i", masses2, tails_reaching))
