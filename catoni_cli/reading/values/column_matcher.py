"""Compare two columns row by row for --matches, such as predictions with true answers."""

import numpy as np

from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.raw_rows import RowError, TextCells
from catoni_cli.reading.values.labels import LabelEncoder
from catoni_cli.reading.values.matching import MatchingRule, ambiguous_match_message

# How many distinct cells to remember. Free text would otherwise fill the memory.
_MAX_REMEMBERED_CELLS = 1 << 20


class ColumnMatcher:
    """Tells in which rows the cells of two columns match.

    Each distinct cell is read once, and gets an id that it shares with the cells that it
    matches. Whole columns are then compared as arrays of ids.
    """

    def __init__(self, matching: MatchingRule) -> None:
        self._matching = matching
        self._forget_cells()

    def match(self, cells: TextCells, other_cells: TextCells, column: int) -> Array:
        """Return 1 where the two cells match, 0 where they do not, and NaN if one is missing.

        `column` is the index of `cells` in the table, for errors.
        """
        if len(self._encoder) > _MAX_REMEMBERED_CELLS:
            self._forget_cells()
        # Both have the shape (decimal marks, rows). Unlike ==, arithmetic keeps a NaN.
        id_differences = self._ids(cells) - self._ids(other_cells)
        verdicts = 1 - np.minimum(np.abs(id_differences), 1)
        if len(verdicts) > 1:
            depends_on_mark = np.abs(verdicts[0] - verdicts[1]) == 1
            if depends_on_mark.any():
                row = int(depends_on_mark.argmax())
                message = ambiguous_match_message(
                    cells.cell_at(row), other_cells.cell_at(row)
                )
                raise RowError(row, column, message)
        return np.asarray(verdicts[0])

    def _forget_cells(self) -> None:
        """Start afresh, with no cell remembered."""
        self._encoder = LabelEncoder()
        self._id_by_key: dict[object, int] = {}
        # The shape is (decimal marks, distinct cells).
        self._ids_by_code = np.empty((len(self._matching.decimal_marks), 0))

    def _ids(self, cells: TextCells) -> Array:
        """Return the cells' ids under each possible decimal mark, with NaN for missing."""
        matching, id_by_key = self._matching, self._id_by_key
        codes = self._encoder.encode(cells)
        new_codes = np.arange(self._ids_by_code.shape[1], len(self._encoder))
        if new_codes.size:
            new_cells = self._encoder.decode(new_codes)
            ids_by_mark = [
                [
                    id_by_key.setdefault(matching.key(cell, mark), len(id_by_key))
                    for cell in new_cells
                ]
                for mark in matching.decimal_marks
            ]
            is_missing = list(map(matching.is_missing, new_cells))
            new_ids = np.where(is_missing, np.nan, ids_by_mark)
            self._ids_by_code = np.hstack([self._ids_by_code, new_ids])
        return self._ids_by_code.take(codes, axis=1)
