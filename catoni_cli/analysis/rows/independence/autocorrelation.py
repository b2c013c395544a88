"""Check whether neighbouring values are too autocorrelated to be independent.

This is a batch-means test on the values' ranks, or for a long sample, on their bins. Its
statistic D is the variance of the means of consecutive batches, over what independence would
make it. The check only withholds answers. See "Checks on the rows" in docs/theorems.md.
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
        for batch in np.split(of_this_length, range(step, of_this_length.size, step)):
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

    def factors(scores: Array, commonest_count: Array) -> Array:
        sums = np.add.reduceat(
            scores, np.arange(n // batch_size) * batch_size, axis=1, dtype=float
        )
        variance = scores.var(axis=1, ddof=1)
        return significant_factors(
            sums, n, batch_size, variance, n - commonest_count, samples
        )

    # first + last is twice the mid-rank, and the longest tie is the commonest value's.
    of_ranks = factors(first + last, (last - first).max(axis=1) + 1)
    by_quantile = np.tile(of_ranks, (len(quantiles), 1))
    for row, q in zip(by_quantile, quantiles, strict=True):
        if q is not None:
            above = first >= math.ceil(n * q)
            count = above.sum(axis=1)
            np.maximum(row, factors(above, np.maximum(count, n - count)), out=row)
    return by_quantile


def _tied_ranks(heads: Array) -> Array:
    """Return the first and the last rank, from 0, of the values that tie with each value.

    `heads` has shape (samples, n), and the result (2, samples, n).
    """
    order, n = np.argsort(heads), heads.shape[1]
    rising = np.diff(np.take_along_axis(heads, order, axis=1)) > 0
    in_order = np.zeros((2, *heads.shape), dtype=np.int32)
    # In sorted order, a tie's first rank is the last position at which the values rose.
    # Its last rank is found in the same way, from the top.
    in_order[0, :, 1:] = np.maximum.accumulate(rising * np.arange(1, n), axis=1)
    from_top = np.maximum.accumulate(rising[:, ::-1] * np.arange(1, n), axis=1)
    in_order[1, :, :-1] = from_top[:, ::-1]
    in_order[1] = n - 1 - in_order[1]
    ranks = np.empty_like(in_order)
    np.put_along_axis(ranks, order[None], in_order, axis=2)
    return ranks
