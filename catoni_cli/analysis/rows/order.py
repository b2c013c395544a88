"""Whether neighbouring values are too autocorrelated to be independent.

It only withholds answers. See "Checks on the rows" in docs/theorems.md.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from catoni_cli.analysis.rows.batch_counts import factors_of_long_sample
from catoni_cli.analysis.rows.batch_means import significant_factors
from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.numerics.arrays import Array, floats

# Someone sorted 1, 2, 2, 5. But 1, 1, 1, 0, 0 is also what an outage looks like.
FEWEST_SORTED_LEVELS = 3
_FEWEST_VALUES = 30
_LONGEST_HEAD, SHORTEST_HEAD = 100_000, 1000
_VALUES_RANKED = 500_000  # shared among the samples of a run, since ranking is slow
_VALUES_AT_ONCE = 1 << 18


def longest_ranked(samples: int) -> int:
    """The size of the longest sample that is scored by its ranks, and not by a few bins."""
    return min(max(_VALUES_RANKED // max(samples, 1), SHORTEST_HEAD), _LONGEST_HEAD)


def head_length(samples: int, *, gated: bool) -> int:
    """How many of each sample's first values are looked at. Under a gate, all are."""
    return sys.maxsize if gated else longest_ranked(samples)


def variance_factors(
    parts: Sequence[Arranged], quantiles: Sequence[float | None], *, gated: bool
) -> Array:
    """For each quantile (None for a mean) and sample, D; or 1 where it does not count.

    D is the variance of the means of batches, over what independence would make it.
    """
    samples = sum(part.sizes.size for part in parts)
    return np.hstack(
        [
            _factors_of_part(part, quantiles, samples, gated)
            for part in _with_short_parts_joined(list(map(_really_seen, parts)))
        ]
    )


def _really_seen(part: Arranged) -> Arranged:
    """A value that was filled in is no evidence."""
    return part if part.most is None else part.only(part.least == part.most)


def _with_short_parts_joined(parts: list[Arranged]) -> Iterator[Arranged]:
    """Many short columns are much quicker to check as one."""
    for short, run in groupby(parts, lambda part: part.least.size <= _LONGEST_HEAD):
        neighbours = list(run)
        if not short:
            yield from neighbours
            continue
        yield Arranged(
            np.concatenate([part.sizes for part in neighbours]),
            np.concatenate([part.least for part in neighbours]),
            sorted_levels=np.concatenate(list(map(_sorted_levels, neighbours))),
        )


def _sorted_levels(part: Arranged) -> Array:
    levels = part.sorted_levels
    return np.zeros(part.sizes.size, dtype=int) if levels is None else levels


def _factors_of_part(
    part: Arranged, quantiles: Sequence[float | None], samples: int, gated: bool
) -> Array:
    starts = np.cumsum(part.sizes) - part.sizes
    lengths = np.minimum(part.sizes, np.int64(head_length(samples, gated=gated)))

    def values_of(sample: int) -> Array:
        return part.least[starts[sample] : starts[sample] + part.sizes[sample]]

    factors = np.ones((len(quantiles), part.sizes.size))
    too_long = lengths > longest_ranked(samples)
    for sample in np.flatnonzero(too_long).tolist():
        factors[:, sample] = factors_of_long_sample(
            values_of(sample), quantiles, samples
        )
    for n in set(lengths[(lengths >= _FEWEST_VALUES) & ~too_long].tolist()):
        alike, step = np.flatnonzero(lengths == n), max(_VALUES_AT_ONCE // n, 1)
        for chunk in np.split(alike, range(step, alike.size, step)):
            heads = floats(part.least[starts[chunk, None] + np.arange(n)])
            factors[:, chunk] = _factors_of_ranks(heads, quantiles, samples)
    levels = _sorted_levels(part)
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
    """`heads` has a row for each sample, and the result a row for each quantile."""
    n = heads.shape[1]
    size = math.isqrt(n)
    first, last = _tied_ranks(heads)

    def factors(scores: Array, commonest: Array) -> Array:
        sums = np.add.reduceat(scores, np.arange(n // size) * size, axis=1, dtype=float)
        variance = scores.var(axis=1, ddof=1)
        return significant_factors(sums, n, size, variance, n - commonest, samples)

    of_ranks = factors(first + last, (last - first).max(axis=1) + 1)
    by_quantile = np.tile(of_ranks, (len(quantiles), 1))
    for row, q in zip(by_quantile, quantiles, strict=True):
        if q is not None:
            above = first >= math.ceil(n * q)
            count = above.sum(axis=1)
            np.maximum(row, factors(above, np.maximum(count, n - count)), out=row)
    return by_quantile


def _tied_ranks(heads: Array) -> Array:
    """The first and the last rank, from 0, of the values equal to each."""
    order, n = np.argsort(heads), heads.shape[1]
    rising = np.diff(np.take_along_axis(heads, order, axis=1)) > 0
    in_order = np.zeros((2, *heads.shape), dtype=np.int32)
    in_order[0, :, 1:] = np.maximum.accumulate(rising * np.arange(1, n), axis=1)
    from_top = np.maximum.accumulate(rising[:, ::-1] * np.arange(1, n), axis=1)
    in_order[1, :, :-1] = from_top[:, ::-1]
    in_order[1] = n - 1 - in_order[1]
    ranks = np.empty_like(in_order)
    np.put_along_axis(ranks, order[None], in_order, axis=2)
    return ranks
