"""An open table as commands use it: look up its columns, and then read them.

Each format derives from `Table`, and implements the part that is described in `RawTable`.
So all formats are filtered, converted and checked in the same way, by `TableScan`.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quote_list, quoted
from catoni_cli.reading.filtering.filters import meets_all
from catoni_cli.reading.layout.columns import shares_a_unit
from catoni_cli.reading.raw_table import RawTable
from catoni_cli.reading.request import (
    ConvertedRows,
    FilterOnColumn,
    ReadRequest,
    filters_on,
)
from catoni_cli.reading.scan import TableScan
from catoni_cli.reading.settings import ReadSettings
from catoni_cli.reading.values.cells import name_key, parse_number
from catoni_cli.reading.values.labels import LabelEncoder
from catoni_cli.reading.values.matching import MatchingRule
from catoni_cli.reading.values.unit_columns import UnitColumnFinder

_MAX_POSITION_DIGITS = 8  # no table is that wide, and int() refuses very long texts
_MAX_POSITIONS_LISTED = 5
_MAX_NAMES_LISTED = 20


class Table(RawTable):
    """A table of any format, from which columns of numbers and labels can be read.

    Once reading has begun, `labels` has an encoder for each of the request's columns of
    labels, which turns the codes in the result back into text.
    """

    def __init__(
        self, names: list[str], sample: list[list[str]], settings: ReadSettings
    ) -> None:
        super().__init__(names, sample, settings)
        self.labels: list[LabelEncoder] = []

    def find_column(self, wanted: str) -> int:
        """Return the index of the column with this name, or else at this position from 1."""
        indices = self._indices_by_name.get(name_key(wanted), [])
        # Letter case is ignored, except to choose between names such as `x` and `X`.
        exact = [index for index in indices if self.names[index] == wanted.strip()]
        indices = exact or indices
        if len(indices) > 1:
            positions = " or ".join(
                str(index + 1 - self.row_name_column_count)
                for index in indices[:_MAX_POSITIONS_LISTED]
            )
            raise InputError(
                f"several columns are called {quoted(wanted)}; choose by position: {positions}"
            )
        if indices:
            return indices[0]
        if wanted.strip().isdecimal() and len(wanted) <= _MAX_POSITION_DIGITS:
            position = int(wanted)
            if 1 <= position <= len(self.names) - self.row_name_column_count:
                return position - 1 + self.row_name_column_count
        if self.has_header or not self.sample:
            raise no_such_column_error(wanted, self.names)
        first_cells = self.sample[0][self.row_name_column_count :][:_MAX_NAMES_LISTED]
        choices = (f"{i} ({quoted(cell)})" for i, cell in enumerate(first_cells, 1))
        raise InputError(
            f"no column is called {quoted(wanted)}, and the table has no header; "
            f"choose a position from {', '.join(choices)}"
        )

    @cached_property
    def _indices_by_name(self) -> dict[str, list[int]]:
        """The columns that have each name, with letter case and spacing ignored."""
        indices: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            indices.setdefault(name_key(name), []).append(index)
        return indices

    def guess_value_columns(self, besides: Sequence[int] = ()) -> list[int]:
        """Return the columns that may hold the values, for when the user names none.

        Those in `besides` have another use, such as --by, and are left out.
        """
        columns = sorted(
            {*range(self.row_name_column_count, len(self.names))} - {*besides}
        )
        # There is nothing to choose from, or to choose by. Reading will say what is wrong.
        if len(self.names) == 1 or not self.sample:
            return columns[:1]
        with_numbers = [index for index in columns if self.holds_numbers(index)]
        # Under the header `run,ms`, the first column only counts the rows.
        measurements = [
            index for index in with_numbers if not self.is_row_counter(index)
        ]
        if measurements:
            return measurements
        # Cells such as `3 apples` and `5 apples` are numbers, with an unfamiliar unit.
        with_units = [
            index for index in columns if shares_a_unit(self._first_cells(index))
        ]
        if with_units:
            return with_units
        # In the headerless rows `1,a` and `2,b`, no name says that 1 and 2 are not data.
        return [] if self.has_header else with_numbers

    def first_unit(self, index: int, where: Sequence[FilterOnColumn] = ()) -> str:
        """Return the unit of the column's first number, or "" if it has none.

        This looks only at the sample, and skips the rows that `where` rules out.
        """
        unit_column = UnitColumnFinder(self).find(index)
        matching = MatchingRule(literal=self.settings.literal)
        for row in self.sample:
            number = parse_number(row[index])
            # A bare 0 fits any unit, so `0` above `12%` is a column of percentages.
            if not number.readable or (number.with_point == 0 and not number.unit):
                continue
            if all(
                meets_all(row[column], filters_on(column, where), matching)
                for column, _ in where
            ):
                unit_cell = "" if unit_column is None else row[unit_column].strip()
                return number.unit or unit_cell
        return ""

    def read_batches(
        self, request: ReadRequest, labels: list[LabelEncoder] | None = None
    ) -> Iterator[ConvertedRows]:
        """Yield the requested columns, a run of rows at a time.

        Pass the `labels` of another table to give each label the code that it had there.
        """
        self.labels = labels or [LabelEncoder() for _ in request.labels]
        return TableScan(self, request, self.labels).batches()

    def read(self, request: ReadRequest) -> ConvertedRows:
        """Return the requested columns, with all their rows at once."""
        # A bytearray grows in place, so the peak stays near the size of the result.
        number_buffers = [bytearray() for _ in request.numbers]
        code_buffers = [bytearray() for _ in request.labels]
        for batch in self.read_batches(request):
            for buffer, column in zip(
                number_buffers + code_buffers, batch.numbers + batch.codes, strict=True
            ):
                buffer += np.ascontiguousarray(column).data
        return ConvertedRows(
            [np.frombuffer(buffer, np.float64) for buffer in number_buffers],
            [np.frombuffer(buffer, np.int32) for buffer in code_buffers],
        )


def no_such_column_error(wanted: str, names: Sequence[str]) -> InputError:
    """Return the error for an unknown column. Names that contain it are offered first."""
    likely_first = sorted(
        names, key=lambda name: name_key(wanted) not in name_key(name)
    )
    choices = quote_list(likely_first, _MAX_NAMES_LISTED)
    # `-c durée` finds nothing if the header was decoded as `durÃ©e`.
    hint = "" if wanted.isascii() else "; if these look garbled, set --encoding"
    return InputError(
        f"no column is called {quoted(wanted)}; choose from {choices}{hint}"
    )
