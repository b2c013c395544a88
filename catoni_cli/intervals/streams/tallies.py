"""Count a stream's values on a grid, so that the values themselves need not be stored.

Each value is split between the two grid points around it, with weights that keep its mean,
so the counts are fractional. A tally is the counts of one stream. A look is a sample size at
which the confidence limits are recomputed from the tally. See "The grid", under "Streams" in
docs/theorems/streams.md.

Every sum here runs in arrival order and is grouped only at the looks. So not even its last
bit depends on how the values were divided into batches.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from catoni_cli.numerics.arrays import Array, floats

EMPTY_ARRAY: Array = np.empty(0)


class GridSplit(NamedTuple):
    """Some values, each split between the grid points on its left and on its right."""

    left: Array
    right: Array
    right_weight: Array  # from 0 to 1; the left point gets the remainder


class TallyBatch(NamedTuple):
    """Several tallies that are ready to be solved together. None of them is empty.

    `points` and `counts` hold the tallies end to end. The other fields have an entry for each tally.
    """

    points: Array
    counts: Array
    lengths: Array  # the number of points
    n: Array  # the number of values
    relative_variances: (
        Array  # the values' average variance, over the one that the bets assume
    )

    @staticmethod
    def concatenate(batches: Sequence["TallyBatch"]) -> "TallyBatch":
        return TallyBatch(*map(np.concatenate, zip(*batches, strict=True)))

    @property
    def offsets(self) -> Array:
        """Tally i has the points offsets[i]:offsets[i + 1]."""
        return np.concatenate([[0], self.lengths.cumsum()])

    def take(self, mask: Array) -> "TallyBatch":
        """Return the tallies that a boolean mask selects."""
        point_mask = mask.repeat(self.lengths)
        return TallyBatch(
            self.points[point_mask],
            self.counts[point_mask],
            self.lengths[mask],
            self.n[mask],
            self.relative_variances[mask],
        )

    def average(self, per_point: Array) -> Array:
        """Average a number for each point within each tally, weighting by the counts."""
        totals = np.add.reduceat(per_point * self.counts, self.offsets[:-1])
        return floats(totals / self.n)

    def medians(self) -> Array:
        """Return each tally's first point at which the cumulative count reaches n / 2."""
        indices = [
            start + self.counts[start:stop].cumsum().searchsorted(n / 2)
            for (start, stop), n in zip(pairwise(self.offsets), self.n, strict=True)
        ]
        return floats(self.points[indices])


class GridTally(NamedTuple):
    """One stream's counts, at the grid points that it has used, in rising order."""

    points: Array = EMPTY_ARRAY
    settled: Array = EMPTY_ARRAY  # the counts up to the last look
    recent: Array = EMPTY_ARRAY  # the counts since then

    def add_values(
        self, split: GridSplit, n: int, look_sizes: Array
    ) -> tuple["GridTally", TallyBatch]:
        """Return the tally with new values added, and a copy of it as it stood at each look.

        The tally holds `n` values so far, and `look_sizes` are sample sizes that the new values reach.
        """
        # Each value's left and right points are adjacent, which keeps the arrival order.
        new_points = np.array([split.left, split.right]).T.ravel()
        new_counts = np.array([1 - split.right_weight, split.right_weight]).T.ravel()
        points, columns = np.unique(
            np.concatenate([self.points, new_points]), return_inverse=True
        )
        old_columns = columns[: self.points.size]
        new_columns = columns[self.points.size :]

        # Build a table with a column for each point. Row 0 has the settled counts, the next
        # rows what arrived in time for each look, and the last row what came after them all.
        # The recent counts begin row 1.
        arrival_sizes = np.arange(n + 1, n + 1 + split.left.size)
        new_rows = 1 + look_sizes.searchsorted(arrival_sizes).repeat(2)
        flat_indices = np.concatenate(
            [
                old_columns,
                old_columns + points.size,
                new_columns + points.size * new_rows,
            ]
        )
        table = np.bincount(
            flat_indices,
            np.concatenate([self.settled, self.recent, new_counts]),
            minlength=(look_sizes.size + 2) * points.size,
        ).reshape(-1, points.size)
        cumulative = table[:-1].cumsum(axis=0)

        settled, recent = cumulative[-1], table[-1]
        in_use = settled + recent > 0
        tally = GridTally(points[in_use], settled[in_use], recent[in_use])

        counts_at_looks = cumulative[1:]  # the shape is (looks, points)
        in_use_at_looks = counts_at_looks > 0
        return tally, TallyBatch(
            points=points[in_use_at_looks.nonzero()[1]],
            counts=counts_at_looks[in_use_at_looks],
            lengths=in_use_at_looks.sum(axis=1),
            n=look_sizes,
            relative_variances=np.ones(look_sizes.size),
        )
