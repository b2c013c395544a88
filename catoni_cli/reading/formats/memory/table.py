"""Present the arrays, Series and lists given to the Python API as a table.

They then go through the same code as a file does, so labels, missing values and matching
follow the same rules. Plain numbers are used as they are. Any other column is converted to
Arrow, and read as a Parquet file's would be.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from operator import attrgetter
from typing import Any

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.choices import MissingPolicy
from catoni_cli.model.wording import quoted
from catoni_cli.reading.formats.memory.columns import as_plain_floats, require_same_rows
from catoni_cli.reading.raw_rows import RawColumn, RawRows, TextCells
from catoni_cli.reading.request import ReadRequest
from catoni_cli.reading.settings import ReadSettings
from catoni_cli.reading.table import Table
from catoni_cli.reading.values.cells import are_booleans
from catoni_cli.reading.values.numbers import NumberConverter

_ROWS_AT_ONCE = 1 << 18
_CELLS_INSPECTED = 1000  # to see whether a column of text holds only True and False


class _MemoryColumn:
    """One column in memory, which is converted when it is first read.

    PyArrow is slow to load, so it is imported inside the methods: it is needed only for
    labels, and for cells that are not plain numbers.
    """

    def __init__(self, name: str, cells: Any) -> None:
        self._description = f"column {quoted(name)}" if name else "the column"
        self._cells = cells

    @cached_property
    def _plain_floats(self) -> Any:
        """The cells as a NumPy array of floats, or None if they are not plain numbers."""
        return as_plain_floats(self._cells)

    @cached_property
    def _arrow_array(self) -> Any:
        """The cells as an Arrow array."""
        from catoni_cli.reading.formats.memory.arrow_conversion import to_arrow

        return to_arrow(self._cells)

    @contextmanager
    def _arrow_errors_reported(self) -> Iterator[None]:
        """Turn PyArrow's errors into one line. Each of its functions accepts only some types."""
        import pyarrow as pa

        try:
            yield
        except pa.ArrowException as error:
            raise InputError(
                f"PyArrow cannot read {self._description}; "
                f"convert it to plain numbers or text ({error})"
            ) from None

    def read_numbers(self, rows: slice, only_matched: bool) -> RawColumn:
        """Return these rows as floats, or as text that is still to be parsed as numbers.

        A type such as dates is refused, unless the column is `only_matched`, as by `equals`.
        """
        if self._plain_floats is not None:
            return np.asarray(self._plain_floats[rows])
        from catoni_cli.reading.formats.common import typed_columns

        with self._arrow_errors_reported():
            cell_type = typed_columns.value_type(self._arrow_array.type)
            if typed_columns.is_bytes(cell_type) or not (
                cause := typed_columns.why_not_numbers(cell_type)
            ):
                return typed_columns.to_numbers(self._arrow_array[rows])
        if only_matched:
            return self.read_labels(rows)
        raise InputError(f"{self._description} {cause}")

    def read_labels(self, rows: slice) -> TextCells:
        """Return these rows as text."""
        from catoni_cli.reading.formats.common import typed_columns

        with self._arrow_errors_reported():
            return typed_columns.to_labels(self._arrow_array[rows])

    def holds_booleans(self) -> bool:
        """Whether the column is boolean, or is text that starts with only True and False."""
        if self._plain_floats is not None:
            return getattr(self._cells, "dtype", None) == np.dtype(bool)
        from catoni_cli.reading.formats.common import typed_columns

        with self._arrow_errors_reported():
            cell_type = typed_columns.value_type(self._arrow_array.type)
            if not (typed_columns.is_text(cell_type) or cell_type == "bool"):
                return False
            non_null = filter(attrgetter("is_valid"), self._arrow_array)
            first_cells = islice(non_null, _CELLS_INSPECTED)
            return are_booleans(str(cell.as_py()) for cell in first_cells)


def format_as_label(value: object) -> str:
    """Return the text of a cell with this value, for comparing it with a column's cells."""
    return str(
        _MemoryColumn("the value to match", [value]).read_labels(slice(1)).cell_at(0)
    )


class ArrayTable(Table):
    """A table made of (name, cells) columns in memory. A name may be empty, or repeat.

    `missing` and `literal` have the meanings of the flags --missing and --literal.
    """

    has_header = False  # so two samples' names need not agree

    def __init__(
        self,
        columns: list[tuple[str, Any]],
        missing: MissingPolicy = "error",
        literal: bool = False,
    ) -> None:
        require_same_rows(columns)
        # skip_footer=0 turns off the search for summary rows, so "Total" is just a label.
        super().__init__(
            [name for name, _ in columns],
            [],
            ReadSettings(skip_footer=0, missing=missing, literal=literal),
        )
        self._columns = [_MemoryColumn(name, cells) for name, cells in columns]
        self._row_count = len(columns[0][1])

    def find_column(self, wanted: str) -> int:
        """Return the column that `wanted` means. Names may repeat, so it is an index, as "0"."""
        return int(wanted)

    def column_title(self, index: int) -> str:
        """Return the column's name for a result, which is empty if it was given none."""
        return self._given_names[index]

    def describe_cell_location(self, place: str, index: int) -> str:
        """Describe a cell for a message, as in "position 3 of 'time'"."""
        name = self.column_title(index)
        return f"{place} of {quoted(name)}" if name else place

    def holds_booleans(self, index: int) -> bool:
        return self._columns[index].holds_booleans()

    def read_raw_rows(
        self, request: ReadRequest, watched: list[int], columns: list[NumberConverter]
    ) -> Iterator[RawRows]:
        """Yield the requested columns in batches. Positions count from 0, as in Python."""
        for start in range(0, self._row_count, _ROWS_AT_ONCE):
            window = slice(start, start + _ROWS_AT_ONCE)
            yield RawRows.numbered(
                [
                    self._columns[rule.column].read_numbers(
                        window, bool(rule.text_columns)
                    )
                    for rule in request.numbers
                ],
                {
                    index: self._columns[index].read_labels(window)
                    for index in request.text_columns
                },
                "position",
                start,
            )
