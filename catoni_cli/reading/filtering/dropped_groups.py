"""Find the groups whose every row is dropped by --where.

With `--by bench --where status=ok`, a benchmark that always fails has no row left. It would
vanish from the results, and a gate (a pass/fail test) would pass without it.
"""

from collections.abc import Sequence

import numpy as np

from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.filtering.filters import RowFilter, meets_all
from catoni_cli.reading.raw_rows import TextCells
from catoni_cli.reading.values.labels import JointEncoder, LabelEncoder
from catoni_cli.reading.values.matching import MatchingRule


class DroppedGroups:
    """Records, for each combination of labels in a table, whether any of its rows was kept."""

    def __init__(self, column_count: int) -> None:
        self._label_encoders = [LabelEncoder() for _ in range(column_count)]
        self._group_encoder = JointEncoder(column_count)
        self._has_kept_row = np.zeros(0, dtype=bool)  # by the code of a group

    def add(self, label_cells: Sequence[TextCells], kept_rows: Array) -> None:
        """Record a run of rows: their cells in each column of labels, and which were kept.

        `kept_rows` has the indices of the rows that --where keeps.
        """
        columns = zip(self._label_encoders, label_cells, strict=True)
        label_codes = [encoder.encode(cells) for encoder, cells in columns]
        group_codes = self._group_encoder.encode(label_codes)
        assert group_codes is not None
        new_group_count = group_codes.max() + 1 - self._has_kept_row.size
        if new_group_count > 0:
            self._has_kept_row = np.pad(self._has_kept_row, (0, new_group_count))
        self._has_kept_row[group_codes[kept_rows]] = True

    def find_unintended(
        self, filters_by_column: Sequence[Sequence[RowFilter]], matching: MatchingRule
    ) -> list[tuple[str, ...]]:
        """Return the labels of the groups that lost all their rows to a test of another column.

        `filters_by_column` has the conditions on each column of labels. A group that those
        rule out, as `--by bench --where bench!=slow` does, was dropped on purpose. Rows with
        no label at all form no group.
        """
        dropped_codes = np.flatnonzero(~self._has_kept_row)
        if not dropped_codes.size:
            return []
        label_codes = self._group_encoder.decode(dropped_codes)
        columns = zip(self._label_encoders, label_codes, strict=True)
        groups = zip(
            *(encoder.decode(codes) for encoder, codes in columns), strict=True
        )
        return sorted(
            group
            for group in groups
            if any(group)
            and all(
                meets_all(label, filters, matching)
                for label, filters in zip(group, filters_by_column, strict=True)
            )
        )
