"""Count a stream's values on a grid, which keeps its memory constant.

Every sum here runs in arrival order, so that not even its last bit depends on batches.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from catoni_cli.numerics.arrays import Array, floats

NOTHING: Array = np.empty(0)


class GridShares(NamedTuple):
    """Each value, shared between two grid points so as to keep its mean."""

    left: Array
    right: Array
    share: Array  # of the right one


class Tallies(NamedTuple):
    """Several tallies end to end. None is empty."""

    points: Array
    counts: Array
    sizes: Array  # in points
    n: Array
    variance_shares: Array  # on average; see `Bets.log_costs`

    @staticmethod
    def joined(parts: Sequence["Tallies"]) -> "Tallies":
        return Tallies(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def edges(self) -> Array:
        return np.concatenate([[0], self.sizes.cumsum()])

    def take(self, wanted: Array) -> "Tallies":
        """Those under a mask."""
        kept = wanted.repeat(self.sizes)
        return Tallies(
            self.points[kept], self.counts[kept], *(one[wanted] for one in self[2:])
        )

    def average(self, values: Array) -> Array:
        """Of a value for each point."""
        return floats(np.add.reduceat(values * self.counts, self.edges[:-1]) / self.n)

    def medians(self) -> Array:
        places = [
            start + self.counts[start:stop].cumsum().searchsorted(n / 2)
            for (start, stop), n in zip(pairwise(self.edges), self.n, strict=True)
        ]
        return floats(self.points[places])


class Tally(NamedTuple):
    """The counts at each point in use: up to the last look, and since."""

    points: Array = NOTHING
    settled: Array = NOTHING
    recent: Array = NOTHING

    def extended(
        self, split: GridShares, n: int, looks: Array
    ) -> tuple["Tally", Tallies]:
        """With more values after its n, and as it stood at each of these later sizes."""
        neighbours = np.array([split.left, split.right]).T.ravel()
        shares = np.array([1 - split.share, split.share]).T.ravel()
        points, places = np.unique(
            np.concatenate([self.points, neighbours]), return_inverse=True
        )
        # A row for what is settled, one for each look, and one for what comes after.
        rows = 1 + looks.searchsorted(np.arange(n + 1, n + 1 + split.left.size))
        old, new = places[: self.points.size], places[self.points.size :]
        table = np.bincount(
            np.concatenate(
                [old, old + points.size, new + points.size * rows.repeat(2)]
            ),
            np.concatenate([self.settled, self.recent, shares]),
            minlength=(looks.size + 2) * points.size,
        ).reshape(-1, points.size)
        totals = table[:-1].cumsum(axis=0)
        used, used_then = totals[-1] + table[-1] > 0, totals[1:] > 0
        return Tally(points[used], totals[-1][used], table[-1][used]), Tallies(
            points[used_then.nonzero()[1]],
            totals[1:][used_then],
            used_then.sum(axis=1),
            looks,
            np.ones(looks.size),
        )
