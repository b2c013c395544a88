"""Whether neighbouring values are too alike to be independent. It only withholds answers."""

import math
from collections.abc import Sequence

import numpy as np

from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.normal import normal_quantile

FALSE_ALARM = 1e-3  # for a whole run
_FEWEST_VALUES, _FEWEST_UNUSUAL = 30, 10
_LONGEST_HEAD, _SHORTEST_HEAD = 100_000, 1000
_VALUES_FOR_A_NOTE = 500_000
_VALUES_AT_ONCE = 1 << 18


def head_length(samples: int, *, gated: bool) -> int:
    """How many of each sample's first values are looked at."""
    share = _VALUES_FOR_A_NOTE // max(samples, 1)
    return _LONGEST_HEAD if gated else min(max(share, _SHORTEST_HEAD), _LONGEST_HEAD)


def is_beyond_chance(factors: Array, freedom: Array, samples: int) -> Array:
    """For chi-squares over their degrees of freedom, by Wilson and Hilferty's cube root."""
    variance = 2 / (9 * freedom)
    score = normal_quantile(FALSE_ALARM / samples)
    return np.asarray(np.cbrt(factors) > 1 - variance + score * np.sqrt(variance))


def variance_factors(
    parts: Sequence[Arranged], quantiles: Sequence[float | None], *, gated: bool
) -> Array:
    """For each quantile (None for a mean) and sample, D; or 1 where it does not count.

    D is the variance of the means of batches, over what independence would make it.
    """
    samples = sum(part.sizes.size for part in parts)
    longest, found = head_length(samples, gated=gated), []
    seen = list(map(_really_seen, parts))
    if all(values.size <= longest for values, _ in seen):  # many short columns, as one
        values, sizes = map(np.concatenate, zip(*seen, strict=True))
        seen = [(values, sizes)]
    for values, sizes in seen:
        starts, lengths = np.cumsum(sizes) - sizes, np.minimum(sizes, longest)
        factors = np.ones((len(quantiles), sizes.size))
        for n in set(lengths[lengths >= _FEWEST_VALUES].tolist()):
            alike, step = np.flatnonzero(lengths == n), max(_VALUES_AT_ONCE // n, 1)
            for own in np.split(alike, range(step, alike.size, step)):
                heads = values[starts[own, None] + np.arange(n)]
                factors[:, own] = _of_heads(heads, quantiles, samples)
        found.append(factors)
    return np.hstack(found)


def _really_seen(part: Arranged) -> tuple[Array, Array]:
    """A value that was filled in is no evidence."""
    seen = part if part.most is None else part.only(part.least == part.most)
    return seen.least, seen.sizes


@quiet
def _of_heads(heads: Array, quantiles: Sequence[float | None], samples: int) -> Array:
    """`heads` has a row for each sample."""
    n = heads.shape[1]
    first, last = _tied_ranks(heads)
    steps = np.diff(heads)
    unsorted = (steps > 0).any(axis=1) & (steps < 0).any(axis=1)

    def factors(scores: Array, commonest: Array) -> Array:
        size = math.isqrt(n)
        batches = scores[:, : n - n % size].reshape(len(scores), -1, size).mean(axis=2)
        own = size * _variance(batches) / _variance(scores)
        # Rare events skew D, so take the chi-square that has its third moment too.
        skew = 1 + n // size * np.maximum(1 / (n - commonest) - 2 / n, 0) / 2
        freedom = (n // size - 1) / skew**2
        counts = is_beyond_chance(1 + (own - 1) * skew, freedom, samples)
        return np.where(counts & unsorted & (n - commonest >= _FEWEST_UNUSUAL), own, 1)

    of_ranks, found = factors(first + last, (last - first).max(axis=1) + 1), []
    for q in quantiles:
        found.append(of_ranks)
        if q is not None:
            above = first >= math.ceil(n * q)
            count = above.sum(axis=1)
            found[-1] = np.maximum(
                of_ranks, factors(above, np.maximum(count, n - count))
            )
    return floats(found)


def _variance(rows: Array) -> Array:
    return floats(rows.var(axis=1, ddof=1))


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
