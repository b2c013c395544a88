"""Arrange a chunk's rows by group, so that NumPy can advance many groups in one step.

A group's run is its rows in the chunk, in arrival order. With thousands of groups the runs are
short, and a Python loop over them would cost far more than the arithmetic.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.batches import batch_by_width
from catoni_cli.numerics.arrays import Array, run_starts


class GroupRuns(NamedTuple):
    """The indices of a chunk's rows, run after run, and the length of each run."""

    rows: Array
    lengths: Array

    @property
    def last_rows(self) -> Array:
        """The last row of each run, none of which may be empty."""
        return np.asarray(self.rows[self.lengths.cumsum() - 1])

    def keeping(self, mask: Array) -> "GroupRuns":
        """Return the runs with only the rows that the mask keeps. Some may then be empty."""
        is_kept = mask[self.rows]
        starts = self.lengths.cumsum() - self.lengths
        return GroupRuns(self.rows[is_kept], np.add.reduceat(is_kept, starts))

    def tables(self) -> Iterator[tuple[Array, Array, Array]]:
        """Yield the runs that are not empty, in batches of similar length.

        A batch is the indices of its runs, a table with each one's rows on a line, and a mask
        that is False where a short line is padded.
        """
        starts = self.lengths.cumsum() - self.lengths
        with_rows = np.flatnonzero(self.lengths)
        for positions in batch_by_width(self.lengths[with_rows]):
            batch = with_rows[positions]
            steps = np.arange(self.lengths[batch].max())
            used = steps < self.lengths[batch, None]
            yield batch, self.rows[starts[batch, None] + steps * used], used

    def running_sums(self, initial: Array, increments: Array) -> Array:
        """Return, for each row, its run's `initial` sums plus the increments up to that row.

        The terms are added in arrival order, so the rounding does not depend on the chunks.
        """
        sums = np.empty_like(increments)
        for batch, rows, used in self.tables():
            terms = increments[rows]
            terms[:, 0] += initial[batch]
            sums[rows[used]] = terms.cumsum(axis=1)[used]
        return sums


def sort_into_runs(row_groups: Array) -> tuple[Array, GroupRuns]:
    """Return the groups that occur among these rows, in increasing order, and their runs."""
    # NumPy sorts keys of 8 or 16 bits by radix, which is several times faster.
    keys = row_groups.astype(np.min_scalar_type(row_groups.max()))
    rows = np.argsort(keys, kind="stable")
    starts = run_starts(keys[rows])
    return row_groups[rows[starts]], GroupRuns(rows, np.diff(starts, append=rows.size))
