"""Shrink a long sample of clustered rows, so that only the rows near a quantile need sorting.

The search for a confidence limit tests only values in a narrow band around the quantile. Of a
cluster's rows below that band, all that matters is how many there are, so they are merged into
one row of value -inf with that count. Those above the band become one row of value +inf. Each
cluster's proportion of rows on either side of any value in the band is unchanged.

A row's weight is its proportion of its cluster, divided by the number of clusters.
"""

import math
from typing import NamedTuple

import numpy as np

from catoni_cli.numerics.arrays import Array, floats

# Merging leaves up to two rows for each cluster, so it pays only for long samples of long clusters.
_MIN_ROWS = 20_000
_MIN_ROWS_PER_CLUSTER = 4
_SUBSAMPLE_SIZE = 50_000


class ClusteredRows(NamedTuple):
    """One sample's rows."""

    values: Array
    counts: Array | None  # how many equal values each row stands for, or None for one
    clusters: Array  # numbered from 0


def is_worth_merging(row_counts: Array, cluster_counts: Array) -> Array:
    """Return whether each sample, with these numbers of rows and clusters, is long enough."""
    needed = np.maximum(_MIN_ROWS, _MIN_ROWS_PER_CLUSTER * cluster_counts)
    return np.asarray(row_counts >= needed)


def merge_distant_rows(rows: ClusteredRows, q: float, margin: float) -> ClusteredRows:
    """Return the sample with its rows merged outside a band around the q quantile.

    The band reaches at least from the q - `margin` quantile to the q + `margin` quantile.
    """
    values, counts, clusters = rows
    cluster_sizes = np.bincount(clusters, counts)

    def count_by_cluster(indices: Array) -> Array:
        weights = None if counts is None else counts[indices]
        return np.bincount(clusters[indices], weights, cluster_sizes.size)

    low, high = _guess_band(rows, cluster_sizes, q, margin)
    is_above = values > high
    kept = np.flatnonzero((values >= low) & ~is_above)
    above = count_by_cluster(np.flatnonzero(is_above))
    below = cluster_sizes - above - count_by_cluster(kept)

    # The band was only a guess, which fails if, say, every row of the subsample is a 0.
    for outside, allowed in (below, q - margin), (above, 1 - q - margin):
        if outside.any() and np.mean(outside / cluster_sizes) >= allowed:
            return rows

    with_below, with_above = np.flatnonzero(below), np.flatnonzero(above)
    infinities = np.repeat([-np.inf, np.inf], [with_below.size, with_above.size])
    kept_counts = np.ones(kept.size) if counts is None else counts[kept]
    return ClusteredRows(
        np.r_[values[kept], infinities],
        np.r_[kept_counts, below[with_below], above[with_above]],
        np.r_[clusters[kept], with_below, with_above],
    )


def _guess_band(
    rows: ClusteredRows, cluster_sizes: Array, q: float, margin: float
) -> Array:
    """Return two values that probably enclose the quantiles from q - `margin` to q + `margin`."""
    # Rows at a fixed step could all be the first of their clusters. The seed affects only speed.
    size = min(_SUBSAMPLE_SIZE, rows.values.size // 8)
    chosen = np.random.default_rng(0).integers(rows.values.size, size=size)
    chosen = chosen[np.argsort(rows.values[chosen])]
    counts = 1 if rows.counts is None else rows.counts[chosen]
    weights = counts / cluster_sizes[rows.clusters[chosen]]
    weights /= weights.sum()
    # Add five standard errors of a weighted proportion.
    reach = margin + 5 * math.sqrt(q * (1 - q) * np.square(weights).sum())
    positions = np.r_[0, weights.cumsum()].searchsorted([q - reach, q + reach])
    return floats(np.r_[-np.inf, rows.values[chosen], np.inf][positions])
