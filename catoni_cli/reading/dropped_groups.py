"""Find the groups whose every row is dropped by --where.

With `--by bench --where status=ok`, a benchmark that always fails has no row left. It would
vanish from the results, and a gate would pass without it.
"""

from collections.abc import Sequence

import numpy as np

from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.filters import Filter, meets_all
from catoni_cli.reading.labels import JointCodes, Labels
from catoni_cli.reading.matching import Matching
from catoni_cli.reading.rows import Texts


class DroppedGroups:
    """Records, for each combination of labels in a table, whether any of its rows was kept."""

    def __init__(self, column_count: int) -> None:
        self._labels = [Labels() for _ in range(column_count)]
        self._groups = JointCodes(column_count)
        self._has_kept_row = np.zeros(0, dtype=bool)  # by the code of a group

    def add(self, label_cells: Sequence[Texts], kept_rows: Array) -> None:
        """Take some rows' cells in each column of labels, and the positions of those kept."""
        columns = zip(self._labels, label_cells, strict=True)
        groups = self._groups.codes([labels.codes(cells) for labels, cells in columns])
        assert groups is not None
        if (new_groups := groups.max() + 1 - self._has_kept_row.size) > 0:
            self._has_kept_row = np.pad(self._has_kept_row, (0, new_groups))
        self._has_kept_row[groups[kept_rows]] = True

    def unintended(
        self, filters_by_column: Sequence[Sequence[Filter]], matching: Matching
    ) -> list[tuple[str, ...]]:
        """The labels of the groups that lost all their rows, though no condition names them.

        `filters_by_column` has the conditions on each column of labels. A group that those
        rule out was dropped on purpose, and rows with no label at all form no group.
        """
        codes = np.flatnonzero(~self._has_kept_row)
        if not codes.size:
            return []
        columns = zip(self._labels, self._groups.keys(codes), strict=True)
        groups = zip(*(labels.names(keys) for labels, keys in columns), strict=True)
        return sorted(
            group
            for group in groups
            if any(group)
            and all(
                meets_all(label, filters, matching)
                for label, filters in zip(group, filters_by_column, strict=True)
            )
        )
