"""Cut clustered rows at a rank, and test the clusters' shares within the cut."""

from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise

import numpy as np

from catoni_cli.intervals.batches import batches
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, Numbers, floats
from catoni_cli.numerics.blocks import in_parallel
from catoni_cli.numerics.exponential_sums import log_chance_negative

_MOST_TESTED_DIRECTLY = 1000  # clusters; more have their shares condensed first


class Cuts:
    """A cut holds so many of a sample's largest rows (sign 1), or of its smallest.

    After one sort, a cluster's share within a cut takes a search, and no pass over the rows.
    """

    def __init__(
        self, values: Array, counts: Array | None, clusters: Array, edges: Array
    ) -> None:
        """Sample i is rows edges[i]:edges[i + 1]. All clusters are numbered in one series."""
        self._values, self._edges, self.rows = values, edges, np.diff(edges)
        self.first_clusters = np.minimum.reduceat(clusters, edges[:-1])
        sizes = np.bincount(clusters, counts)
        self.n = np.diff(self.first_clusters, append=sizes.size)
        self._order = np.empty(values.size, dtype=np.int64)
        for start, stop in pairwise(edges.tolist()):
            self._order[start:stop] = start + np.argsort(values[start:stop])
        keys = clusters[self._order]
        self._totals = (1.0 if counts is None else counts[self._order]) / sizes[keys]
        for start, stop in pairwise(edges.tolist()):
            np.cumsum(self._totals[start:stop], out=self._totals[start:stop])
        # A row's key holds its cluster, and then its place in that order.
        keys *= values.size
        keys += np.arange(values.size)
        keys.sort()
        self._keys, self._running = keys, None
        if counts is not None:
            counts = counts[self._order[keys % values.size]]
            self._running = np.r_[0, np.cumsum(counts.astype(np.int64))]
        self._starts = self._before(np.arange(sizes.size + 1), 0)

    def fewest(
        self,
        members: Array,
        surplus: Callable[[Array, Array], Array],
        slack: Numbers = 0,
    ) -> Array:
        """The least rows with a `surplus` of 0 or more, or any with one below `slack` too.

        It is one more than the sample has, if there are none.
        """
        high = self.rows[members] + 1
        low, slack = np.zeros_like(high), np.broadcast_to(slack, high.shape)
        while (at := np.flatnonzero(high - low > 1)).size:
            middle = (low[at] + high[at]) // 2
            found = surplus(at, middle)
            high[at] = np.where(found >= 0, middle, high[at])
            low[at] = np.where(found >= slack[at], low[at], middle)
        return np.asarray(high)

    def reaching(self, members: Array, totals: Array, sign: int) -> Array:
        """The least rows whose shares add up to these totals; all, if none do."""
        rows = self.fewest(
            members, lambda at, rows: self.total(members[at], rows, sign) - totals[at]
        )
        return np.asarray(np.minimum(rows, self.rows[members]))

    def value_at(self, members: Array, rows: Array, sign: int) -> Array:
        """The last value within each cut; infinite if the sample has too few rows."""
        places = self._places(members, rows, sign) - (sign < 0)
        values = self._values[self._order.take(places, mode="clip")]
        return np.where(rows > self.rows[members], -sign * np.inf, values)

    def total(self, members: Array, rows: Array, sign: int) -> Array:
        """The sum of the clusters' shares."""
        places = self._places(members, rows, sign)
        below = np.where(places > self._edges[members], self._totals[places - 1], 0)
        return floats(self.n[members] - below if sign > 0 else below)

    def shares(
        self, clusters: Array, members: Array | int, rows: Array | int, sign: int
    ) -> Array:
        start, stop = self._starts[clusters], self._starts[clusters + 1]
        cut = self._before(clusters, self._places(members, rows, sign))
        return floats((stop - cut if sign > 0 else cut - start) / (stop - start))

    def _places(self, members: Array | int, rows: Array | int, sign: int) -> Array:
        return np.asarray(self._edges[members + (sign > 0)] - sign * rows)

    def _before(self, clusters: Array, places: Array | int) -> Array:
        """How many values lie in earlier clusters, or in this one before the place."""
        rows = self._keys.searchsorted(clusters * self._values.size + places)
        return np.asarray(rows if self._running is None else self._running[rows])


class ShareTests:
    """Gaffke's tests, at any cuts, of whether the shares have a mean of at most `mean`."""

    def __init__(self, cuts: Cuts, sign: int, mean: float, level: Level) -> None:
        self._cuts, self._sign, self._mean = cuts, sign, mean
        self._depth = 2 * level.log + 20  # past the far end of an arc
        # Hoeffding's bound holds for the p-value, so a total further off needs no test.
        self._reach = np.sqrt((self._depth + 1) * cuts.n / 2)
        # Searches at many levels share most of their cuts.
        self._seen: dict[tuple[int, int], float] = {}
        self._test_of = cache(self._test_for_many_clusters)

    def ends(self, members: Array, levels: Array, slack: Numbers = 0) -> Array:
        """The first values at which the test rejects at these levels, or up to `slack` deeper."""

        def surplus(at: Array, rows: Array) -> Array:
            return floats(-self._log_p_values(members[at], rows) - levels[at])

        # A cut may fall among equal values. With all of them, the test rejects too.
        rows = self._cuts.fewest(members, surplus, slack)
        return self._cuts.value_at(members, rows, self._sign)

    def _log_p_values(self, members: Array, rows: Array) -> Array:
        """From above."""
        cuts = self._cuts
        excess = cuts.total(members, rows, self._sign) - self._mean * cuts.n[members]
        found = np.where(excess > 0, -self._depth, 0.0)
        near = np.abs(excess) < self._reach[members]
        asked = list(zip(members[near].tolist(), rows[near].tolist(), strict=True))
        if new := sorted(set(asked) - self._seen.keys()):
            self._seen.update(zip(new, self._tested(*np.array(new).T), strict=True))
        found[near] = [self._seen[one] for one in asked]
        return found

    def _tested(self, members: Array, rows: Array) -> Array:
        cuts, found = self._cuts, np.empty(members.size)
        few = cuts.n[members] <= _MOST_TESTED_DIRECTLY
        for at in np.flatnonzero(~few):
            found[at] = self._test_of(members.item(at))(rows.item(at))

        def fill(at: Array) -> None:
            own = members[at, None]
            numbers = np.arange(cuts.n[own].max())
            used = numbers < cuts.n[own]
            clusters = cuts.first_clusters[own] + numbers * used
            shares = cuts.shares(clusters, own, rows[at, None], self._sign)
            excess = np.c_[(shares - self._mean) * used, np.full(at.size, -self._mean)]
            found[at] = log_chance_negative(excess, None)

        places = np.flatnonzero(few)
        in_parallel(fill, [places[at] for at in batches(cuts.n[members[few]])])
        return found

    def _test_for_many_clusters(self, member: int) -> Callable[[int], float]:
        """Most have the same share at every cut that is tested, and are condensed just once."""
        cuts, reach = self._cuts, self._reach[member]
        shares = partial(cuts.shares, members=member, sign=self._sign)
        every = cuts.first_clusters[member] + np.arange(cuts.n[member])
        totals = self._mean * every.size + floats([-reach, reach])
        first, last = cuts.reaching(np.full(2, member), totals, self._sign)
        least, most = shares(every, rows=first), shares(every, rows=last)
        # The test adds one share of 0.
        moving, still = every[least < most], self._atoms(np.r_[least[least == most], 0])

        def log_p_value(rows: int) -> float:
            points, counts = np.c_[still, self._atoms(shares(moving, rows=rows))]
            return float(
                log_chance_negative(points[None] - self._mean, counts[None])[0]
            )

        return log_p_value

    def _atoms(self, shares: Array) -> Array:
        if not shares.size:
            return np.empty((2, 0))
        points, counts = Samples(shares)[0].atoms(self._depth / 2)
        return floats([points, np.ones(points.size) if counts is None else counts])
