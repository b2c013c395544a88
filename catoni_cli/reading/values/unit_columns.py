"""Guess which column, if any, holds the units of a column of numbers.

Benchmark tools often write the unit in a cell of its own, as in `req 900 ms` above
`req 1.5 seconds`. Averaging those numbers would be wrong, so the units' column is found
here from the names and the first rows, and every row is then checked against it.
"""

import re

from catoni_cli.reading.raw_table import RawTable
from catoni_cli.reading.values.cells import FAMILIAR_UNIT, is_word

_UNIT_NAMES = ("unit", "units")


class UnitColumnFinder:
    """Finds the columns of units in one table. Columns are given by their index."""

    def __init__(self, table: RawTable) -> None:
        self._table = table
        self._columns_named_unit = [
            column
            for column in range(len(table.names))
            if self._short_name(column) in _UNIT_NAMES
        ]

    def find(self, value_column: int) -> int | None:
        """Return the column that holds the units of `value_column`, or None."""
        if (neighbour := self.find_neighbour(value_column)) is not None:
            return neighbour
        # JMH's columns are Score, Score Error, Unit, so such a name counts anywhere.
        return self._first_with_units(self._columns_named_unit, value_column)

    def find_neighbour(self, value_column: int) -> int | None:
        """As `find`, but only among the columns whose place ties them to `value_column`."""
        neighbours = [
            candidate
            for candidate in (value_column + 1, value_column + 2, value_column - 1)
            if 0 <= candidate < len(self._table.names)
            and self._is_placed_like_units(candidate, value_column)
        ]
        return self._first_with_units(neighbours, value_column)

    def _first_with_units(self, candidates: list[int], value_column: int) -> int | None:
        for candidate in candidates:
            if candidate != value_column and self._holds_units(candidate, value_column):
                return candidate
        return None

    def _is_placed_like_units(self, neighbour: int, value_column: int) -> bool:
        """Whether a nearby column's position and name suggest that it holds the units."""
        # In `real_time,cpu_time,time_unit`, the "time" ties the unit to real_time too.
        if self._is_named_after(neighbour, value_column):
            return True
        name_says_unit = "unit" in self._short_name(neighbour)
        if neighbour == value_column + 1:
            # In `time_unit,time,size_unit,size`, the unit after time is that of size.
            is_of_next = neighbour + 1 < len(
                self._table.names
            ) and self._is_named_after(neighbour, neighbour + 1)
            # The header `score,unit`, or the line `req 900 ms` with no header.
            return (name_says_unit and not is_of_next) or self._table.split_by_spaces
        # A unit may come first, as in `name,unit,time`. But in `size,size_unit,time` it
        # belongs to the numbers on its left.
        return (
            neighbour < value_column
            and name_says_unit
            and not (neighbour > 0 and self._table.holds_numbers(neighbour - 1))
        )

    def _holds_units(self, candidate: int, value_column: int) -> bool:
        """Whether the candidate's first cells look like units."""
        cells = {
            row[candidate].strip()
            for row in self._table.sample
            if not is_word(row[value_column])
        }
        words = set(filter(is_word, cells))
        units = {word for word in words if re.fullmatch(FAMILIAR_UNIT, word)}
        # A single letter, such as m or g, is a weak sign of a unit.
        has_clear_unit = any(len(unit) > 1 for unit in units)
        is_named_unit = candidate in self._columns_named_unit
        if units != words:  # the labels us and eu are regions, though us is also a unit
            return has_clear_unit and is_named_unit
        return bool(units) and (
            has_clear_unit
            or is_named_unit
            or self._is_named_after(candidate, value_column)
            or self._table.split_by_spaces
        )

    def _is_named_after(self, candidate: int, value_column: int) -> bool:
        """Whether a name says whose units it holds, as `time_unit` does for `real_time`."""
        prefix, unit_word, _ = self._short_name(candidate).partition("unit")
        has_prefix = bool(unit_word and prefix)
        return has_prefix and prefix.strip("_ ") in self._short_name(value_column)

    def _short_name(self, column: int) -> str:
        """The name in lower case and without its path: "unit" for the field `score.Unit`."""
        return self._table.names[column].casefold().rpartition(".")[2]
