"""A batch of samples in which each row remembers its cluster, such as the user who made a request.

For a mean, each cluster is simply averaged into one value. A quantile needs the rows themselves,
so it takes this type, which offers the same operations on a batch as `Samples` does.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from catoni_cli.intervals.quantiles.cuts import ClusterCuts, distance_in_doubt
from catoni_cli.intervals.quantiles.distant_rows import (
    ClusteredRows,
    is_worth_merging,
    merge_distant_rows,
)
from catoni_cli.intervals.quantiles.quantile import sample_quantiles
from catoni_cli.intervals.sample import Samples, join_offsets_and_counts, locate_rows
from catoni_cli.numerics.arrays import Array, floats

# An index of the rows serves at least the levels up to this, so that the estimate and the
# limits at every usual eps can share one.
_MIN_LEVEL_INDEXED = 50


@dataclass(frozen=True, eq=False)
class ClusteredSamples:
    """Several samples of clustered rows, stored one after another.

    Attributes:
        lowest: each row's value, with a missing one filled as low as it could be.
        highest: the same, filled high. If none is missing, it is the very same array.
        counts: how many equal values each row stands for, or None for one.
        clusters: each row's cluster, numbered from 0 within its sample.
        offsets: sample i is the rows offsets[i]:offsets[i + 1].
        n: the number of clusters in each sample.
    """

    lowest: Array
    highest: Array
    counts: Array | None
    clusters: Array
    offsets: Array
    n: Array
    _cached_cuts: dict[tuple[float, float], ClusterCuts] = field(
        default_factory=dict, init=False, repr=False
    )

    def __len__(self) -> int:
        return self.n.size

    @property
    def sizes(self) -> Array:
        """The numbers of clusters, which are all that the choice of a method may see."""
        return self.n

    @property
    def filled(self) -> bool:
        """Whether any value is missing, and so is known only to lie between two bounds."""
        return self.highest is not self.lowest

    @property
    def low(self) -> "ClusteredSamples":
        """The samples with every missing value filled low."""
        return self._fillings[0] if self.filled else self

    @property
    def high(self) -> "ClusteredSamples":
        """The samples with every missing value filled high."""
        return self._fillings[1] if self.filled else self

    @cached_property
    def _fillings(self) -> list["ClusteredSamples"]:
        return [
            replace(self, lowest=values, highest=values)
            for values in (self.lowest, self.highest)
        ]

    def cuts_near(self, q: float, max_level: float = 0) -> ClusterCuts:
        """Return the rows, filled low, sorted and indexed for searches near the q quantile.

        The index serves the estimate, and the confidence limits at levels up to `max_level`.
        """
        key = q, max(max_level, _MIN_LEVEL_INDEXED)
        if key not in self._cached_cuts:
            merged = self._with_distant_rows_merged(*key)
            self._cached_cuts[key] = ClusterCuts(
                merged.lowest, merged.counts, merged.global_clusters, merged.offsets
            )
        return self._cached_cuts[key]

    def _with_distant_rows_merged(
        self, q: float, max_level: float
    ) -> "ClusteredSamples":
        """Return the samples, filled low, with fewer rows but the same limits for the q quantile."""
        is_long = is_worth_merging(np.diff(self.offsets), self.n)
        if not is_long.any():
            return self
        margins = distance_in_doubt(self.n, max_level) / self.n
        samples = []
        for index in range(len(self)):
            span = slice(*self.offsets[index : index + 2])
            counts = None if self.counts is None else self.counts[span]
            rows = ClusteredRows(self.lowest[span], counts, self.clusters[span])
            if is_long[index]:
                rows = merge_distant_rows(rows, q, margins[index])
            offsets = np.array([0, rows.values.size])
            samples.append(
                ClusteredSamples(rows.values, *rows, offsets, self.n[[index]])
            )
        return ClusteredSamples.joined(samples)

    @property
    def cluster_offsets(self) -> Array:
        """Where each sample's clusters start, once those of all the samples are numbered in turn."""
        return np.asarray(np.r_[0, np.cumsum(self.n)], dtype=np.int64)

    @property
    def global_clusters(self) -> Array:
        """Each row's cluster, in that numbering across all the samples."""
        starts = np.repeat(self.cluster_offsets[:-1], np.diff(self.offsets))
        return np.asarray(starts + self.clusters)

    def proportions_beyond(self, threshold: float, sign: int) -> Samples:
        """Return each cluster's proportion of rows at or above the threshold (sign 1), or at or below.

        The result has one value for each cluster. Missing rows leave it between two bounds.
        """
        clusters = self.global_clusters
        weights = 1.0 if self.counts is None else self.counts
        # For sign -1, filling high gives the smaller proportion, so the order is reversed.
        counts_beyond = [
            np.bincount(clusters, weights * (sign * values >= sign * threshold))
            for values in (self.lowest, self.highest)[::sign]
        ]
        lowest, highest = floats(counts_beyond) / np.bincount(clusters, self.counts)
        return Samples.from_bounds(lowest, highest, self.cluster_offsets, None)

    def quantiles_of_rows(self, q: float) -> Array:
        """Return each sample's q quantile with the clusters ignored, so that every row weighs the same."""
        # The values are copied because `Samples` reorders them.
        rows = Samples.from_bounds(
            self.lowest.copy(), self.highest.copy(), self.offsets, self.counts
        )
        return sample_quantiles(rows, q)

    def take(self, indices: Array) -> "ClusteredSamples":
        """Return the batch of the samples at these indices."""
        if np.array_equal(indices, np.arange(len(self))):
            return self
        rows, offsets = locate_rows(self.offsets, indices)
        lowest = self.lowest[rows]
        highest = self.highest[rows] if self.filled else lowest
        counts = None if self.counts is None else self.counts[rows]
        clusters, n = self.clusters[rows], self.n[indices]
        return ClusteredSamples(lowest, highest, counts, clusters, offsets, n)

    def constant_at(
        self, value: float, opposite: float, min_size: float
    ) -> "ClusteredSamples":
        """For a batch of one sample, return another in which every row has this value.

        It has as many clusters, and at least `min_size`, with one row in each. Such extreme data
        show whether a gate could ever fail. Only samples with two sides use `opposite`.
        """
        n = int(max(self.n.item(), min_size))
        values = np.full(n, float(value))
        return ClusteredSamples(
            values, values, None, np.arange(n), np.array([0, n]), floats([n])
        )

    @classmethod
    def joined(cls, batches: Sequence["ClusteredSamples"]) -> "ClusteredSamples":
        """Concatenate several batches of samples into one."""
        if len(batches) == 1:
            return batches[0]

        lowest = highest = np.concatenate([batch.lowest for batch in batches])
        if any(batch.filled for batch in batches):
            highest = np.concatenate([batch.highest for batch in batches])
        offsets, counts = join_offsets_and_counts(batches)
        clusters = np.concatenate([batch.clusters for batch in batches])
        n = np.concatenate([batch.n for batch in batches])
        return cls(lowest, highest, counts, clusters, offsets, n)
