"""G: the chance, at given rates, of an outcome that ranks with the observed one or above."""

import numpy as np

from catoni_cli.intervals.unconditional.binomial import likely_counts, masses, spread
from catoni_cli.intervals.unconditional.box import Box
from catoni_cli.intervals.unconditional.ordering import Ordering
from catoni_cli.numerics.arrays import Array, floats

_CUT_SHARE = 1e-7  # of eps, for each tail left out of a sum: too little to move an end
_TAILS_CUT = 4  # two in each sample
_SUM_ERROR = 1e-9  # relative; a sum of 1e5 running products is off by under 1e-10
_BATCH = 2**15  # counts summed at once, so that the arrays stay in the cache


class Tail:
    """Never below G at any rates, and close to it within the box."""

    def __init__(self, ordering: Ordering, box: Box) -> None:
        self.n1, self.n2 = ordering.first.n, ordering.second.n
        self._cut = _CUT_SHARE * ordering.eps
        counts1 = likely_counts(self.n1, box.low1, box.high1, self._cut)
        counts2 = likely_counts(self.n2, box.low2, box.high2, self._cut)
        # Thresholds rise with the second count. So 0 is safe for every count before
        # the table, and the last entry for every count after it.
        self._thresholds = np.append(0, ordering.thresholds(counts1, counts2))
        self._table_start = counts2.start - 1

    def __call__(self, rates1: Array, rates2: Array) -> Array:
        spread1 = spread(self.n1, rates1, self._cut)
        spread2 = spread(self.n2, rates2, self._cut)
        rows = max(_BATCH // (spread1 + spread2), 1)
        sums = [
            self._sum(rates1[i : i + rows], rates2[i : i + rows], spread1, spread2)
            for i in range(0, len(rates1), rows)
        ]
        return floats(np.concatenate(sums) * (1 + _SUM_ERROR) + _TAILS_CUT * self._cut)

    def _sum(self, rates1: Array, rates2: Array, spread1: int, spread2: int) -> Array:
        start1, masses1 = masses(self.n1, rates1, spread1)
        start2, masses2 = masses(self.n2, rates2, spread2)
        rows, width1 = masses1.shape

        # Column j is the chance of the last j counts, so small tails keep their digits.
        tails1 = np.zeros((rows, width1 + 1))
        np.cumsum(masses1[:, ::-1], axis=1, out=tails1[:, 1:])

        entries = (start2 - self._table_start)[:, None] + np.arange(masses2.shape[1])
        thresholds = self._thresholds.take(entries, mode="clip")
        passing = np.clip((start1 + width1)[:, None] - thresholds, 0, width1)
        chances = np.take_along_axis(tails1, passing, axis=1)
        return floats(np.einsum("ij,ij->i", masses2, chances))
