"""Samples whose rows are kept in their clusters, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from catoni_cli.intervals.quantile import own_rank
from catoni_cli.intervals.sample import Samples, rows_of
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

    def quantiles_of_rows(self, q: float) -> Array:
        """As if each row weighed the same."""
        rows = Samples.between(
            self.least.copy(), self.most.copy(), self.edges, self.counts
        )
        return rows.ranked(floats([[own_rank(n, q)] for n in rows.n.tolist()]))[:, 0]

    def take(self, indices: Array) -> "ClusteredSamples":
        if np.array_equal(indices, np.arange(len(self))):
            return self
        rows, edges = rows_of(self.edges, indices)
        least = self.least[rows]
        return ClusteredSamples(
            least,
            self.most[rows] if self.filled else least,
            None if self.counts is None else self.counts[rows],
            self.clusters[rows],
            edges,
            self.n[indices],
        )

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

        def together(name: str) -> Array:
            return np.concatenate([getattr(part, name) for part in parts])

        least, sizes = together("least"), [np.diff(part.edges) for part in parts]
        return cls(
            least,
            together("most") if any(part.filled for part in parts) else least,
            None if parts[0].counts is None else together("counts"),
            together("clusters"),
            np.r_[0, np.cumsum(np.concatenate(sizes))],
            together("n"),
        )
