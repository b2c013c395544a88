"""The search for a confidence limit on a quantile of clustered rows.

A cut of size k holds a sample's k largest rows (sign 1), or its k smallest (sign -1). Each cluster
has some proportion of its rows inside the cut. A confidence limit is the innermost value of the
smallest cut at which Gaffke's test shows the mean of those proportions to be above a given value.
Sign 1 gives the lower limit, and sign -1 the upper. See "`cluster-shares`" in docs/theorems/quantiles.md.

The methods here serve many searches at once. They take `sample_indices`, which may repeat, and
arrays of the same length, such as `cut_sizes`. A level L stands for the probability exp(-L).
"""

from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise

import numpy as np

from catoni_cli.intervals.batches import batch_by_width
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, Numbers, floats
from catoni_cli.numerics.blocks import parallel_map
from catoni_cli.numerics.exponential_sums import log_probability_negative

# A sample with more clusters has their proportions summarised by fewer points before a test.
_MAX_CLUSTERS_TESTED_DIRECTLY = 1000


def max_level_for(level: Level) -> float:
    """Return a level above any that a comparison of two samples at `level` asks for."""
    return 2 * level.log + 20


def distance_in_doubt(n: Array, max_level: float) -> Array:
    """Return how far the total of n clusters' proportions can be from its null value, and need a test.

    Hoeffding's bound holds for the p-value, so further out the outcome is clear at any level
    up to `max_level`.
    """
    return floats(np.sqrt((max_level + 1) * n / 2))


class ClusterCuts:
    """An index of clustered rows, which gives a cluster's proportion inside any cut by a binary search.

    Attributes:
        row_counts: the number of rows in each sample.
        n: the number of clusters in each sample.
        first_clusters: the number of each sample's first cluster.
    """

    def __init__(
        self, values: Array, counts: Array | None, clusters: Array, offsets: Array
    ) -> None:
        """Sort and index the rows. Sample i is the rows offsets[i]:offsets[i + 1].

        `clusters` are numbered consecutively across all the samples. `counts` says how many
        equal values each row stands for, or is None for one.
        """
        self._values, self._offsets = values, offsets
        self.row_counts = np.diff(offsets)
        self.first_clusters = np.minimum.reduceat(clusters, offsets[:-1])
        cluster_sizes = np.bincount(clusters, counts)
        self.n = np.diff(self.first_clusters, append=cluster_sizes.size)

        # `_order` sorts the rows by value within each sample. A "position" is an index into it.
        self._order = np.empty(values.size, dtype=np.int64)
        for start, stop in pairwise(offsets.tolist()):
            self._order[start:stop] = start + np.argsort(values[start:stop])
        sorted_clusters = clusters[self._order]

        # A row's weight is its proportion of its cluster. Summed up to a position, the weights
        # give the total of all the clusters' proportions so far in that sample.
        weights = 1.0 if counts is None else counts[self._order]
        self._running_weights = weights / cluster_sizes[sorted_clusters]
        for start, stop in pairwise(offsets.tolist()):
            sample_weights = self._running_weights[start:stop]
            np.cumsum(sample_weights, out=sample_weights)

        # A row's key is cluster * rows + position, so the sorted keys list each cluster's rows
        # in order of value. They are built in place, to save memory.
        keys = sorted_clusters
        keys *= values.size
        keys += np.arange(values.size)
        keys.sort()
        self._keys, self._running_counts = keys, None
        if counts is not None:
            counts = counts[self._order[keys % values.size]]
            self._running_counts = np.r_[0, np.cumsum(counts.astype(np.int64))]
        self._cluster_starts = self._count_before(np.arange(cluster_sizes.size + 1), 0)

    def smallest_cut(
        self,
        sample_indices: Array,
        surplus: Callable[[Array, Array], Array],
        slack: Numbers = 0,
    ) -> Array:
        """Return the smallest cut sizes whose surplus is 0 or more, by a binary search.

        `surplus(searches, cut_sizes)` must rise with the size, where `searches` are indices into
        `sample_indices`. A search stops early at any surplus from 0 up to `slack`. If no cut is
        enough, the result is one more than the sample's number of rows.
        """
        high = self.row_counts[sample_indices] + 1
        low, slack = np.zeros_like(high), np.broadcast_to(slack, high.shape)
        while (searches := np.flatnonzero(high - low > 1)).size:
            middle = (low[searches] + high[searches]) // 2
            surpluses = surplus(searches, middle)
            # A surplus within the slack moves both endpoints, which closes the bracket.
            high[searches] = np.where(surpluses >= 0, middle, high[searches])
            low[searches] = np.where(
                surpluses >= slack[searches], low[searches], middle
            )
        return np.asarray(high)

    def smallest_cut_reaching(
        self, sample_indices: Array, totals: Array, sign: int
    ) -> Array:
        """Return the smallest cut sizes whose proportions add up to `totals`, or else all the rows."""

        def surplus(searches: Array, cut_sizes: Array) -> Array:
            reached = self.total_proportion(sample_indices[searches], cut_sizes, sign)
            return floats(reached - totals[searches])

        cut_sizes = self.smallest_cut(sample_indices, surplus)
        return np.asarray(np.minimum(cut_sizes, self.row_counts[sample_indices]))

    def innermost_value(
        self, sample_indices: Array, cut_sizes: Array, sign: int
    ) -> Array:
        """Return the value of the last row to enter each cut, or an infinity if there are too few rows."""
        positions = self._boundaries(sample_indices, cut_sizes, sign) - (sign < 0)
        values = self._values[self._order.take(positions, mode="clip")]
        too_large = cut_sizes > self.row_counts[sample_indices]
        return np.where(too_large, -sign * np.inf, values)

    def total_proportion(
        self, sample_indices: Array, cut_sizes: Array, sign: int
    ) -> Array:
        """Return, for each cut, the sum over clusters of their proportions inside it."""
        boundaries = self._boundaries(sample_indices, cut_sizes, sign)
        has_rows_below = boundaries > self._offsets[sample_indices]
        below = np.where(has_rows_below, self._running_weights[boundaries - 1], 0)
        return floats(self.n[sample_indices] - below if sign > 0 else below)

    def proportions(
        self,
        clusters: Array,
        sample_indices: Array | int,
        cut_sizes: Array | int,
        sign: int,
    ) -> Array:
        """Return each cluster's proportion inside a cut of its sample. The arguments are broadcast."""
        start, stop = self._cluster_starts[clusters], self._cluster_starts[clusters + 1]
        boundaries = self._boundaries(sample_indices, cut_sizes, sign)
        split = self._count_before(clusters, boundaries)
        return floats((stop - split if sign > 0 else split - start) / (stop - start))

    def _boundaries(
        self, sample_indices: Array | int, cut_sizes: Array | int, sign: int
    ) -> Array:
        """Return the position at which each cut starts (sign 1), or just past where it stops."""
        return np.asarray(self._offsets[sample_indices + (sign > 0)] - sign * cut_sizes)

    def _count_before(self, clusters: Array, positions: Array | int) -> Array:
        """Count the values that lie in earlier clusters, or in this one before the position."""
        rows = self._keys.searchsorted(clusters * self._values.size + positions)
        return np.asarray(
            rows if self._running_counts is None else self._running_counts[rows]
        )


class ProportionTests:
    """Gaffke's tests, at any cuts, of whether the clusters' proportions have a mean of at most `null_mean`."""

    def __init__(
        self, cuts: ClusterCuts, sign: int, null_mean: float, level: Level
    ) -> None:
        self._cuts, self._sign, self._null_mean = cuts, sign, null_mean
        self._max_level = max_level_for(level)
        self._max_distance = distance_in_doubt(cuts.n, self._max_level)
        # Searches at many levels try mostly the same cuts. The keys are (sample, cut size).
        self._cached_log_p: dict[tuple[int, int], float] = {}
        self._large_sample_test = cache(self._build_large_sample_test)

    def limits(self, sample_indices: Array, levels: Array, slack: Numbers = 0) -> Array:
        """Return the confidence limits at these levels, which are infinite where no cut is rejected.

        A limit may be that of a level up to `slack` larger, which is wider and so still valid.
        """

        def surplus(searches: Array, cut_sizes: Array) -> Array:
            log_p = self._log_p_values(sample_indices[searches], cut_sizes)
            return floats(-log_p - levels[searches])

        # A cut may fall among equal values. The test then also rejects with all of them inside.
        cut_sizes = self._cuts.smallest_cut(sample_indices, surplus, slack)
        return self._cuts.innermost_value(sample_indices, cut_sizes, self._sign)

    def _log_p_values(self, sample_indices: Array, cut_sizes: Array) -> Array:
        """Return an upper bound on each cut's log p-value, testing only new cuts that are in doubt."""
        cuts = self._cuts
        totals = cuts.total_proportion(sample_indices, cut_sizes, self._sign)
        excess = totals - self._null_mean * cuts.n[sample_indices]
        log_p = np.where(excess > 0, -self._max_level, 0.0)
        in_doubt = np.abs(excess) < self._max_distance[sample_indices]
        keys = list(
            zip(
                sample_indices[in_doubt].tolist(),
                cut_sizes[in_doubt].tolist(),
                strict=True,
            )
        )
        if new_keys := sorted(set(keys) - self._cached_log_p.keys()):
            new_log_p = self._run_tests(*np.array(new_keys).T)
            self._cached_log_p.update(zip(new_keys, new_log_p, strict=True))
        log_p[in_doubt] = [self._cached_log_p[key] for key in keys]
        return log_p

    def _run_tests(self, sample_indices: Array, cut_sizes: Array) -> Array:
        """Compute each cut's log p-value: singly for samples of many clusters, and else in batches."""
        cuts, log_p = self._cuts, np.empty(sample_indices.size)
        is_small = cuts.n[sample_indices] <= _MAX_CLUSTERS_TESTED_DIRECTLY
        for index in np.flatnonzero(~is_small):
            test = self._large_sample_test(sample_indices.item(index))
            log_p[index] = test(cut_sizes.item(index))

        def run_batch(batch: Array) -> None:
            # The tables have a row for each cut, and a column for each cluster. A short row is
            # padded with its first cluster, whose excess is then set to 0.
            batch_samples = sample_indices[batch, None]
            columns = np.arange(cuts.n[batch_samples].max())
            used = columns < cuts.n[batch_samples]
            clusters = cuts.first_clusters[batch_samples] + columns * used
            proportions = cuts.proportions(
                clusters, batch_samples, cut_sizes[batch, None], self._sign
            )
            # The last column is the proportion of 0 that the test adds.
            excess = np.c_[
                (proportions - self._null_mean) * used,
                np.full(batch.size, -self._null_mean),
            ]
            log_p[batch] = log_probability_negative(excess, None)

        small = np.flatnonzero(is_small)
        widths = cuts.n[sample_indices[is_small]]
        parallel_map(run_batch, [small[batch] for batch in batch_by_width(widths)])
        return log_p

    def _build_large_sample_test(self, sample_index: int) -> Callable[[int], float]:
        """Return a function from a cut's size to its log p-value, for a sample of many clusters.

        Only a narrow band of cuts is ever in doubt. Most clusters have no row in that band, so
        their proportions never change, and are summarised just once.
        """
        cuts, distance = self._cuts, self._max_distance[sample_index]
        proportions = partial(
            cuts.proportions, sample_indices=sample_index, sign=self._sign
        )
        clusters = cuts.first_clusters[sample_index] + np.arange(cuts.n[sample_index])
        band_totals = self._null_mean * clusters.size + floats([-distance, distance])
        first_cut, last_cut = cuts.smallest_cut_reaching(
            np.full(2, sample_index), band_totals, self._sign
        )
        at_first_cut = proportions(clusters, cut_sizes=first_cut)
        at_last_cut = proportions(clusters, cut_sizes=last_cut)
        changing_clusters = clusters[at_first_cut < at_last_cut]
        # The test adds one proportion of 0.
        fixed = self._summarise(np.r_[at_first_cut[at_first_cut == at_last_cut], 0])

        def log_p_value(cut_size: int) -> float:
            changing = self._summarise(
                proportions(changing_clusters, cut_sizes=cut_size)
            )
            points, counts = np.c_[fixed, changing]
            return float(
                log_probability_negative(points[None] - self._null_mean, counts[None])[
                    0
                ]
            )

        return log_p_value

    def _summarise(self, proportions: Array) -> Array:
        """Return a row of points above a row of their counts, which stand for these in the test."""
        if not proportions.size:
            return np.empty((2, 0))
        points, counts = Samples(proportions)[0].weighted_points(self._max_level / 2)
        return floats([points, np.ones(points.size) if counts is None else counts])
