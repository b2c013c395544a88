"""The batch-means test for autocorrelation, for samples that are too long to rank or never end.

A value's score is the bin that it falls in. So all that need be kept of a batch is how many of
its values are above each of a few cut points. The result is a variance factor: the variance of
the batches' means, over what independence would make it. See "Checks on the rows" in
docs/theorems/checks.md.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.rows.independence.batch_means import significant_factors
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.blocks import split_into_blocks

_BITS_A_BYTE = 8  # comparisons are packed into bytes, so a batch is a multiple of this
_MOST_BATCHES = 8192  # bounds the memory that an endless stream takes
_TAIL_RANK = 4  # a tail begins past the fourth most extreme value of the subsample
_VALUES_PAST_A_QUANTILE = 10  # in the subsample that estimates it


class BatchCounts(NamedTuple):
    """How many values of each consecutive batch are above each cut point."""

    cuts: Array
    counts: Array  # a row for each cut; a column for each batch, the last perhaps short
    batch_size: int = _BITS_A_BYTE
    n: int = 0  # the number of values so far

    @staticmethod
    def empty(cuts: Array) -> "BatchCounts":
        return BatchCounts(cuts, np.zeros((cuts.size, 0), dtype=np.int64))

    def extended(self, values: Array) -> "BatchCounts":
        """Return the counts after these further values, however the values are split into
        calls.
        """
        n, size, earlier = self.n + values.size, self.batch_size, self.counts
        # Neighbouring batches merge, so that there are about √n of about √n values.
        while n > size * min(2 * size, _MOST_BATCHES):
            size *= 2
            pairs = np.arange(0, earlier.shape[1], 2)
            earlier = np.add.reduceat(earlier, pairs, axis=1) if self.n else earlier
        counts = np.zeros((self.cuts.size, math.ceil(n / size)), dtype=np.int64)
        counts[:, : earlier.shape[1]] = earlier
        position = self.n
        for block in split_into_blocks(values):
            new = _count_above(self.cuts, block, position, size)
            counts[:, position // size :][:, : new.shape[1]] += new
            position += block.size
        return BatchCounts(self.cuts, counts, size, n)

    def factors_of_cuts(self, tests: int) -> Array:
        """Return, for each cut, the variance factor of being above it; 1 if insignificant.

        `tests` is the number of tests in the run, for a Bonferroni correction.
        """
        above = self.counts.sum(axis=1)
        below = self.n - above
        variance = above / self.n * below / (self.n - 1)
        return self._factors(self.counts, variance, np.minimum(above, below), tests)

    @quiet
    def factor_of_bins(self, tests: int) -> float:
        """Return the variance factor of the bins' scores, or 1. The cuts come from `bin_cuts`."""
        n, above = self.n, self.counts.sum(axis=1)
        # The score rises by 1 at each cut, and by more into a tail. Otherwise 400
        # timeouts in a row would be lost among 10 million ordinary latencies.
        tail_sizes = np.array([n - above[0], above[-1]])
        steps = np.ones(self.cuts.size)
        steps[[0, -1]] = np.sqrt(n / np.maximum(tail_sizes, math.sqrt(n))) / 2
        bin_sizes = -np.diff(above, prepend=n, append=0)
        deviations = np.r_[0, np.cumsum(steps)] - steps @ above / n
        squares = bin_sizes @ deviations**2
        # n over the kurtosis, which for a rare event is about the number of events.
        unusual = squares**2 / (bin_sizes @ deviations**4)
        if np.count_nonzero(bin_sizes) < 2:
            return 1.0
        sums = (steps[:, None] * self.counts).sum(axis=0, keepdims=True)
        return float(self._factors(sums, squares / (n - 1), unusual, tests)[0])

    def _factors(
        self, sums: Array, variance: Array, unusual: Array, tests: int
    ) -> Array:
        """Test each row of batch sums, after merging a short last batch into the one before."""
        whole_batches = np.arange(self.n // self.batch_size)
        sums = np.add.reduceat(sums, whole_batches, axis=1)
        return significant_factors(
            sums, self.n, self.batch_size, variance, unusual, tests
        )


def _count_above(cuts: Array, values: Array, position: int, batch_size: int) -> Array:
    """The counts in each batch that `values` reach, when `position` values came before."""
    # NumPy counts the bits of packed bytes much faster than it adds up booleans.
    first_byte, offset = divmod(position, _BITS_A_BYTE)
    above = np.zeros((cuts.size, offset + values.size), dtype=bool)
    for row, cut in zip(above, cuts, strict=True):
        np.greater(values, cut, out=row[offset:])
    per_byte = np.bitwise_count(np.packbits(above, axis=1))
    bytes_a_batch = batch_size // _BITS_A_BYTE
    starts = np.arange(-(first_byte % bytes_a_batch), per_byte.shape[1], bytes_a_batch)
    return np.add.reduceat(per_byte, np.maximum(starts, 0), axis=1, dtype=np.int32)


@quiet
def bin_cuts(subsample: Array) -> Array:
    """Rising cut points that make five bins of about equal size, and two thin tails."""
    ordered = np.sort(floats(subsample))
    quintiles = ordered[ordered.size * np.arange(1, 5) // 5]
    cuts = np.r_[ordered[_TAIL_RANK - 1], quintiles, ordered[-_TAIL_RANK]]
    # Every other cut goes just below its value. So where nearly all values tie, as in
    # 5, 5, 5, 4, 5, 5, 6, 5, the tie has a cut on each side.
    cuts[::2] = np.nextafter(cuts[::2], -np.inf)
    return np.sort(cuts)


def factors_of_long_sample(
    values: Array, quantiles: Sequence[float | None], samples: int
) -> Array:
    """The variance factor for each quantile (None for a mean), or 1 if insignificant."""
    if values.dtype == bool:
        counts = BatchCounts.empty(np.array([False])).extended(values)
        return counts.factors_of_cuts(samples).repeat(len(quantiles))
    # This many put about one value of each batch in each tail.
    subsample_size = _TAIL_RANK * math.isqrt(values.size)
    cuts = bin_cuts(_subsample(values, subsample_size))
    quantile_indices = [index for index, q in enumerate(quantiles) if q is not None]
    estimates = [
        _estimate_quantile(values, q, subsample_size)
        for q in quantiles
        if q is not None
    ]
    of_all_cuts = BatchCounts.empty(np.r_[cuts, estimates]).extended(values)
    of_bins = of_all_cuts._replace(cuts=cuts, counts=of_all_cuts.counts[: cuts.size])
    tests = samples * (1 + len(quantile_indices))
    factors = np.full(len(quantiles), of_bins.factor_of_bins(tests))
    if quantile_indices:
        of_estimates = of_all_cuts.factors_of_cuts(tests)[cuts.size :]
        factors[quantile_indices] = np.maximum(factors[quantile_indices], of_estimates)
    return factors


def _estimate_quantile(values: Array, q: float, minimum_size: int) -> float:
    """A rough q-quantile, from a subsample that has several values on each side of it."""
    tail = max(min(q, 1 - q), 1 / values.size)
    size = max(minimum_size, math.ceil(_VALUES_PAST_A_QUANTILE / tail))
    ordered = np.sort(_subsample(values, size))
    return float(ordered[max(math.ceil(ordered.size * q) - 1, 0)])


def _subsample(values: Array, size: int) -> Array:
    """About `size` evenly spaced values. An odd step sees both of two alternating kinds."""
    return values[:: values.size // size | 1]
