"""Samples whose rows are kept in their clusters, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from catoni_cli.intervals.quantiles.cuts import Cuts
from catoni_cli.intervals.quantiles.quantile import own_quantiles
from catoni_cli.intervals.sample import Samples, edges_and_counts, rows_of
from catoni_cli.numerics.arrays import Array, floats


@dataclass(frozen=True, eq=False)
class ClusteredSamples:
    """Sample i is rows edges[i]:edges[i + 1], in n[i] clusters, which are numbered from 0.

    `most` is `least` itself unless missing values are filled in.
    """

    least: Array
    most: Array
    counts: Array | None
    clusters: Array  # each row's
    edges: Array
    n: Array

    def __len__(self) -> int:
        return self.n.size

    @property
    def sizes(self) -> Array:
        return self.n

    @property
    def filled(self) -> bool:
        return self.most is not self.least

    @property
    def low(self) -> "ClusteredSamples":
        return self._fillings[0] if self.filled else self

    @property
    def high(self) -> "ClusteredSamples":
        return self._fillings[1] if self.filled else self

    @cached_property
    def _fillings(self) -> list["ClusteredSamples"]:
        return [replace(self, least=own, most=own) for own in (self.least, self.most)]

    @cached_property
    def cuts(self) -> Cuts:
        return Cuts(self.least, self.counts, self.numbers, self.edges)

    @property
    def cluster_edges(self) -> Array:
        """Where each sample's clusters start, once all are numbered in one series."""
        return np.asarray(np.r_[0, np.cumsum(self.n)], dtype=np.int64)

    @property
    def numbers(self) -> Array:
        """Each row's cluster, in that series."""
        starts = np.repeat(self.cluster_edges[:-1], np.diff(self.edges))
        return np.asarray(starts + self.clusters)

    def shares_beyond(self, value: float, sign: int) -> Samples:
        """Each cluster's share of rows that are at least the value (sign 1), or at most."""
        numbers, weights = self.numbers, 1.0 if self.counts is None else self.counts
        shares = [
            np.bincount(numbers, weights * (sign * own >= sign * value))
            for own in (self.least, self.most)[::sign]
        ]
        least, most = floats(shares) / np.bincount(numbers, self.counts)
        return Samples.between(least, most, self.cluster_edges, None)

    def quantiles_of_rows(self, q: float) -> Array:
        """As if each row weighed the same."""
        rows = Samples.between(
            self.least.copy(), self.most.copy(), self.edges, self.counts
        )
        return own_quantiles(rows, q)

    def take(self, indices: Array) -> "ClusteredSamples":
        if np.array_equal(indices, np.arange(len(self))):
            return self
        rows, edges = rows_of(self.edges, indices)
        least = self.least[rows]
        most = self.most[rows] if self.filled else least
        counts = None if self.counts is None else self.counts[rows]
        clusters, n = self.clusters[rows], self.n[indices]
        return ClusteredSamples(least, most, counts, clusters, edges, n)

    def constant_at(
        self, value: float, opposite: float, least: float
    ) -> "ClusteredSamples":
        n = int(max(self.n.item(), least))
        values = np.full(n, float(value))
        return ClusteredSamples(
            values, values, None, np.arange(n), np.array([0, n]), floats([n])
        )

    @classmethod
    def joined(cls, parts: Sequence["ClusteredSamples"]) -> "ClusteredSamples":
        if len(parts) == 1:
            return parts[0]

        least = most = np.concatenate([part.least for part in parts])
        if any(part.filled for part in parts):
            most = np.concatenate([part.most for part in parts])
        edges, counts = edges_and_counts(parts)
        clusters = np.concatenate([part.clusters for part in parts])
        n = np.concatenate([part.n for part in parts])
        return cls(least, most, counts, clusters, edges, n)
