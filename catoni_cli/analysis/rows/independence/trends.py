"""Track whether each group's values only rise or only fall, as the rows stream past.

A sorted file is exempt from the check on row order, and successes that never fall may be
running totals.
"""

from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.rows.chunks.row_source import RowChunk
from catoni_cli.analysis.rows.roles import COMPANION_ROLES, ColumnRole
from catoni_cli.numerics.arrays import Array, quiet, run_starts


class Trends(NamedTuple):
    """How often a group's value rose, fell or tied. Each array is indexed by group.

    Counting stops for a group that has both risen and fallen, so most rows cost nothing.
    """

    last: Array = np.full(1, np.nan)  # the group's latest value
    rises: Array = np.zeros(1, dtype=int)
    falls: Array = np.zeros(1, dtype=int)
    ties: Array = np.zeros(1, dtype=int)

    @property
    def is_sorted(self) -> Array:
        return np.asarray((self.rises == 0) | (self.falls == 0))

    def sorted_levels(self, groups: Array) -> Array:
        """Return the number of distinct values in each of these groups; 0 if it is not sorted."""
        return np.where(self.is_sorted, self.rises + self.falls + 1, 0)[groups]

    def extended(self, values: Array, groups: Array | None) -> "Trends":
        """Return the trends after these further rows, of these groups. A NaN is passed over."""
        size = 1 if groups is None else int(groups.max(initial=0)) + 1
        trends = self._with_room_for(size)
        is_sorted = trends.is_sorted
        if not is_sorted.any():
            return trends
        if groups is None:
            groups = np.zeros(values.size, dtype=np.int8)
        rows = np.flatnonzero(is_sorted[groups] & ~np.isnan(values))
        if not rows.size:
            return trends
        rows = rows[np.argsort(groups[rows], kind="stable")]
        values, groups = values[rows], groups[rows]
        starts = run_starts(groups)
        present = groups[starts]
        # Each value follows the one before it, or its group's last from an earlier chunk.
        previous = np.roll(values, 1)
        previous[starts] = trends.last[present]
        after = Trends(*(array.copy() for array in trends))
        after.last[present] = values[np.r_[starts[1:], values.size] - 1]
        after.rises[present] += np.add.reduceat(values > previous, starts)
        after.falls[present] += np.add.reduceat(values < previous, starts)
        after.ties[present] += np.add.reduceat(values == previous, starts)
        return after

    def _with_room_for(self, size: int) -> "Trends":
        """Return the trends with arrays that are long enough for `size` groups."""
        if size <= self.last.size:
            return self
        added = 0, size - self.last.size
        last = np.pad(self.last, added, constant_values=np.nan)
        return Trends(last, *(np.pad(counts, added) for counts in self[1:]))


@quiet
def values_before_above(chunk: RowChunk, column: int) -> Array:
    """Return a column's values before --above turns them into 0 and 1. A missing one is NaN.

    An index past the last column of values stands for the --per, --proxy or --label column.
    """
    if column >= len(chunk.value_columns):
        (role,) = chunk.cells.keys() & COMPANION_ROLES
        return chunk.cells[role][0]
    cells, minus = chunk.value_columns[column], chunk.column(ColumnRole.MINUS)
    return cells if minus is None else cells - minus
