"""Check whether neighbouring values are too autocorrelated to be independent.

This is a batch-means test on the values' ranks, or for a long sample, on their bins. Its
statistic D is the variance of the means of consecutive batches, over what independence would
make it. The check only withholds answers. See "Checks on the rows" in docs/theorems/checks.md.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from catoni_cli.analysis.rows.grouping.value_stores import GroupedValues
from catoni_cli.analysis.rows.independence.batch_counts import factors_of_long_sample
from catoni_cli.analysis.rows.independence.batch_means import significant_factors
from catoni_cli.numerics.arrays import Array, floats
from catoni_cli.numerics.blocks import split_into_blocks

# Someone sorted 1, 2, 2, 5. But 1, 1, 1, 0, 0 is also what an outage looks like.
FEWEST_SORTED_LEVELS = 3
_FEWEST_VALUES = 30  # a shorter sample is not checked
# A sample's head is its first values, which are all that is checked when there is no gate.
_LONGEST_HEAD, SHORTEST_HEAD = 100_000, 1000
_VALUES_RANKED = 500_000  # shared among the samples of a run, since ranking is slow
_VALUES_AT_ONCE = 1 << 18


def longest_ranked(samples: int) -> int:
    """The size of the longest sample that is scored by its ranks, and not by a few bins."""
    return min(max(_VALUES_RANKED // max(samples, 1), SHORTEST_HEAD), _LONGEST_HEAD)


def head_length(samples: int, *, gated: bool) -> int:
    """How many of each sample's first values are looked at. Under a gate, all are."""
    return sys.maxsize if gated else longest_ranked(samples)


def autocorrelation_factors(
    columns: Sequence[GroupedValues], quantiles: Sequence[float | None], *, gated: bool
) -> Array:
    """Return D for each quantile (None for a mean) and sample, or 1 where it is insignificant.

    The result has shape (quantiles, samples), with a sample for each group of each column.
    """
    samples = sum(column.sizes.size for column in columns)
    if all(column.lowest.size < _FEWEST_VALUES for column in columns):
        return np.ones((len(quantiles), samples))  # nothing is long enough to check
    return np.hstack(
        [
            _factors_of_column(column, quantiles, samples, gated)
            for column in _join_short_columns(
                list(map(_without_filled_values, columns))
            )
        ]
    )


def _without_filled_values(column: GroupedValues) -> GroupedValues:
    """Drop the values that --missing worst filled in, since they are no evidence."""
    return (
        column
        if column.highest is None
        else column.masked(column.lowest == column.highest)
    )


def _join_short_columns(columns: list[GroupedValues]) -> Iterator[GroupedValues]:
    """Yield the columns with neighbouring short ones joined, which is much quicker to check."""
    for are_short, run in groupby(
        columns, lambda column: column.lowest.size <= _LONGEST_HEAD
    ):
        neighbours = list(run)
        if not are_short:
            yield from neighbours
            continue
        yield GroupedValues(
            np.concatenate([column.sizes for column in neighbours]),
            np.concatenate([column.lowest for column in neighbours]),
            sorted_levels=np.concatenate(list(map(_sorted_levels, neighbours))),
        )


def _sorted_levels(column: GroupedValues) -> Array:
    levels = column.sorted_levels
    return np.zeros(column.sizes.size, dtype=int) if levels is None else levels


def _factors_of_column(
    column: GroupedValues, quantiles: Sequence[float | None], samples: int, gated: bool
) -> Array:
    """Return D with shape (quantiles, groups). `samples` is the number in the whole run."""
    starts = np.cumsum(column.sizes) - column.sizes
    lengths = np.minimum(column.sizes, np.int64(head_length(samples, gated=gated)))

    def values_of(sample: int) -> Array:
        return column.lowest[starts[sample] : starts[sample] + column.sizes[sample]]

    factors = np.ones((len(quantiles), column.sizes.size))
    too_long = lengths > longest_ranked(samples)
    for sample in np.flatnonzero(too_long).tolist():
        factors[:, sample] = factors_of_long_sample(
            values_of(sample), quantiles, samples
        )
    # Samples of one length are ranked together, as the rows of one array.
    for n in set(lengths[(lengths >= _FEWEST_VALUES) & ~too_long].tolist()):
        of_this_length, step = (
            np.flatnonzero(lengths == n),
            max(_VALUES_AT_ONCE // n, 1),
        )
        for batch in split_into_blocks(of_this_length, step):
            heads = floats(column.lowest[starts[batch, None] + np.arange(n)])
            factors[:, batch] = _factors_of_ranks(heads, quantiles, samples)
    levels = _sorted_levels(column)
    for sample in np.flatnonzero((factors > 1).any(axis=0)).tolist():
        if _was_sorted(values_of(sample), levels[sample]):
            factors[:, sample] = 1
    return factors


def _was_sorted(values: Array, levels_of_rows: int) -> bool:
    """Whether sorting explains the order of these values, so that it means nothing.

    If the rows that they were made from are sorted, those rows' distinct values count.
    So sorted latencies are exempt under --above, and an outage is not exempt under
    --block, although its averages 1, 1, 0.5, 0 have three values.
    """
    rises = np.count_nonzero(values[1:] > values[:-1])
    falls = np.count_nonzero(values[1:] < values[:-1])
    levels = levels_of_rows or rises + falls + 1
    return bool(not (rises and falls) and levels >= FEWEST_SORTED_LEVELS)


def _factors_of_ranks(
    heads: Array, quantiles: Sequence[float | None], samples: int
) -> Array:
    """Return D with shape (quantiles, samples), for `heads` of shape (samples, n).

    For a quantile, it is the larger of D for the ranks and D for being above the estimate.
    """
    n = heads.shape[1]
    batch_size = math.isqrt(n)
    first, last = _tied_ranks(heads)

    batch_starts = np.arange(n // batch_size) * batch_size

    def summarise(
        scores: Array, variance: Array, commonest_count: Array
    ) -> tuple[Array, Array, Array]:
        """What `significant_factors` needs to know of one kind of score."""
        sums = np.add.reduceat(scores, batch_starts, axis=1, dtype=float)
        return sums, variance, n - commonest_count

    # This is twice the mid-rank, less its mean. The longest tie is the commonest value's.
    ranks = first + last - (n - 1.0)
    longest_tie = (last - first).max(axis=1) + 1
    summaries = [summarise(ranks, (ranks * ranks).sum(axis=1) / (n - 1), longest_tie)]
    for q in quantiles:
        if q is not None:
            above = first >= math.ceil(n * q)
            count = above.sum(axis=1)
            variance = count * (n - count) / (n * (n - 1))
            summaries.append(summarise(above, variance, np.maximum(count, n - count)))
    # All kinds of score are tested in one call, which is quicker for a few samples.
    sums, variances, unusual = map(np.concatenate, zip(*summaries, strict=True))
    factors = significant_factors(sums, n, batch_size, variances, unusual, samples)
    by_kind = iter(factors.reshape(len(summaries), -1))
    of_ranks = next(by_kind)
    return np.array(
        [
            of_ranks if q is None else np.maximum(of_ranks, next(by_kind))
            for q in quantiles
        ]
    )


def _tied_ranks(heads: Array) -> tuple[Array, Array]:
    """Return the first and the last rank, from 0, of the values that tie with each value.

    `heads` has shape (samples, n), and so does each result.
    """
    n = heads.shape[1]
    sample_starts = np.arange(0, heads.size, n)[:, None]
    # These indices into the flattened array sort each sample, one sample after another.
    order = (heads.argsort() + sample_starts).ravel()
    in_order = heads.take(order)
    # A tie is a run of equal values, which also ends where its sample does.
    is_boundary = np.ones(heads.size + 1, dtype=bool)
    is_boundary[1:-1] = in_order[1:] > in_order[:-1]
    is_boundary[::n] = True
    (boundaries,) = is_boundary.nonzero()
    tie_of_value = np.empty(heads.shape, dtype=int)
    tie_of_value.put(order, is_boundary[:-1].cumsum() - 1)
    first = boundaries[tie_of_value] - sample_starts
    last = boundaries[tie_of_value + 1] - (sample_starts + 1)
    return first, last
