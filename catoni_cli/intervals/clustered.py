"""Samples whose rows are kept in their clusters, side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from catoni_cli.intervals.batches import batches
from catoni_cli.intervals.quantile import own_rank
from catoni_cli.intervals.sample import Samples, rows_of
from catoni_cli.numerics.arrays import Array, floats
from catoni_cli.numerics.blocks import in_parallel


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
    def cuts(self) -> "Cuts":
        return Cuts(self)

    @property
    def cluster_edges(self) -> Array:
        """Where each sample's clusters start, once all are numbered in one series."""
        return np.r_[0, np.cumsum(self.n)].astype(np.int64)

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


class Cuts:
    """Cut a sample after so many of its largest rows (sign 1), or of its smallest.

    After one sort, the clusters' shares at a cut take a search each, and no pass over the rows.
    """

    def __init__(self, samples: ClusteredSamples) -> None:
        self._edges, self.rows = samples.edges, np.diff(samples.edges)
        self._cluster_edges, self._size = samples.cluster_edges, samples.least.size
        order = np.empty(self._size, dtype=np.int64)
        for start, stop in pairwise(self._edges.tolist()):
            order[start:stop] = start + np.argsort(samples.least[start:stop])
        self._values, self._order = samples.least, order
        # A row's key holds its cluster, and then its place in that order.
        self._keys = samples.numbers[order]
        self._keys *= self._size
        self._keys += np.arange(self._size)
        self._keys.sort()
        self._running = None
        if samples.counts is not None:
            counts = samples.counts[order[self._keys % self._size]]
            self._running = np.r_[0, np.cumsum(counts.astype(np.int64))]
        self._starts = self._before(np.arange(self._cluster_edges[-1] + 1), 0)

    def value_at(self, members: Array, rows: Array, sign: int) -> Array:
        """The last value within each cut; infinite if the sample has too few rows."""
        places = self._places(members, rows, sign) - (sign < 0)
        values = self._values[self._order.take(places, mode="clip")]
        return np.where(rows > self.rows[members], -sign * np.inf, values)

    def of_shares(
        self, work: Callable[[Array], Array], members: Array, rows: Array, sign: int
    ) -> Array:
        """`work` gets the clusters' shares within the cuts, a row for each, padded with NaN."""
        firsts, places = self._cluster_edges[members], self._places(members, rows, sign)
        widths, found = (
            self._cluster_edges[members + 1] - firsts,
            np.empty(members.size),
        )

        def fill(at: Array) -> None:
            own = np.arange(widths[at].max())
            used = own < widths[at, None]
            clusters = firsts[at, None] + own * used
            start, stop = self._starts[clusters], self._starts[clusters + 1]
            cut = self._before(clusters, places[at, None])
            within = stop - cut if sign > 0 else cut - start
            found[at] = work(np.where(used, within / (stop - start), np.nan))

        in_parallel(fill, batches(widths))
        return found

    def _places(self, members: Array, rows: Array, sign: int) -> Array:
        return np.asarray(self._edges[members + (sign > 0)] - sign * rows)

    def _before(self, clusters: Array, places: Array | int) -> Array:
        """How many values lie in earlier clusters, or in this one before the place."""
        rows = self._keys.searchsorted(clusters * self._size + places)
        return np.asarray(rows if self._running is None else self._running[rows])
