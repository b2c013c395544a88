"""G: the chance, at given rates, of an outcome that ranks with the observed one or above."""

from collections.abc import Sequence

import numpy as np

from catoni_cli.intervals.batches import batches
from catoni_cli.intervals.unconditional.binomial import likely_counts, masses, spread
from catoni_cli.intervals.unconditional.box import Box
from catoni_cli.intervals.unconditional.ordering import Ordering
from catoni_cli.numerics.arrays import Array, floats

_CUT_SHARE = 1e-7  # of eps, for each tail left out of a sum: too little to move an end
_TAILS_CUT = 4  # two in each sample
_SUM_ERROR = 1e-9  # relative; a sum of 1e5 running products is off by under 1e-10
_BATCH = 2**15  # counts summed at once, so that the arrays stay in the cache


class Tail:
    """For each comparison, never below G at any rates, and close to it within the box."""

    def __init__(self, orderings: Sequence[Ordering], box: Box) -> None:
        self.box = box
        self.n1, self.n2 = np.array(
            [(one.first.n, one.second.n) for one in orderings]
        ).T
        self._cut = _CUT_SHARE * orderings[0].eps
        counts1 = likely_counts(self.n1, box.low1, box.high1, self._cut)
        counts2 = likely_counts(self.n2, box.low2, box.high2, self._cut)
        # Thresholds rise with the second count. So 0 is safe for every count before
        # a table, and the last entry for every count after it.
        tables = [
            np.append(0, one.thresholds(*counts))
            for one, *counts in zip(orderings, counts1, counts2, strict=True)
        ]
        self._thresholds = np.concatenate(tables)
        self._edges = np.cumsum([0, *map(len, tables)])
        # From a second count to its entry.
        self._shifts = self._edges[:-1] + [1 - counts.start for counts in counts2]

    def __call__(self, owners: Array, rates1: Array, rates2: Array) -> Array:
        """`owners` says which comparison each pair of rates is for."""
        n1, n2 = self.n1[owners], self.n2[owners]
        spread1, spread2 = spread(n1, rates1, self._cut), spread(n2, rates2, self._cut)
        sums = np.empty(owners.size)
        for at in batches(spread1 + spread2, _BATCH):
            sums[at] = self._sum(
                owners[at],
                *masses(n1[at], rates1[at], spread1[at]),
                *masses(n2[at], rates2[at], spread2[at]),
            )
        return floats(sums * (1 + _SUM_ERROR) + _TAILS_CUT * self._cut)

    def _sum(
        self,
        owners: Array,
        start1: Array,
        masses1: Array,
        start2: Array,
        masses2: Array,
    ) -> Array:
        rows, width1 = masses1.shape

        # Column j is the chance of the last j counts, so small tails keep their digits.
        tails1 = np.zeros((rows, width1 + 1))
        np.cumsum(masses1[:, ::-1], axis=1, out=tails1[:, 1:])

        entries = (start2 + self._shifts[owners])[:, None] + np.arange(masses2.shape[1])
        first, last = self._edges[owners, None], self._edges[owners + 1, None] - 1
        thresholds = self._thresholds[np.clip(entries, first, last, out=entries)]
        passing = np.clip((start1 + width1)[:, None] - thresholds, 0, width1)
        chances = np.take_along_axis(tails1, passing, axis=1)
        return floats(np.einsum("ij,ij->i", masses2, chances))
