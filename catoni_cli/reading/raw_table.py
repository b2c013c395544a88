"""The interface that each format of table implements, and what its first rows reveal.

A format (delimited text, JSON, Parquet or arrays) supplies the columns' names, a sample of
the first rows, and then all the rows as unchecked cells. `scan.TableScan` needs no more than
this. Formats derive from `table.Table`, which adds the methods that commands call.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.layout.columns import holds_numbers, is_row_counter
from catoni_cli.reading.raw_rows import RawRows
from catoni_cli.reading.request import ReadRequest
from catoni_cli.reading.settings import MAX_COLUMNS, ReadSettings
from catoni_cli.reading.values.cells import are_booleans, is_missing
from catoni_cli.reading.values.numbers import NumberConverter

# Guesses about columns look at about this many cells in all, so a wide table is quick too.
_CELLS_INSPECTED = 100_000
_MIN_ROWS_INSPECTED = 3


class RawTable(ABC):
    """Named columns whose cells have not been filtered, converted or checked.

    Attributes:
        names: The columns' names. One that has none is named by its position, as "2".
        sample: The first rows, as text. Guesses about the columns are made from them.
        notices: Remarks for the user, which are added to as the table is read.

    An `index` below is that of a column in `names`. A `place` is the location of a row as
    a message gives it, such as "line 12".
    """

    has_header = True
    # How many leading columns hold row names, as R writes them. `-c 1` is the next column.
    row_name_column_count = 0

    def __init__(
        self, names: list[str], sample: list[list[str]], settings: ReadSettings
    ) -> None:
        if len(names) > MAX_COLUMNS:
            raise InputError(
                f"the table has {len(names)} columns, more than the limit of {MAX_COLUMNS}; "
                "transpose or cut it"
            )
        self._given_names = names  # "" for a column that has no name
        self.names = [
            name or str(position)
            for position, name in enumerate(names, 1 - self.row_name_column_count)
        ]
        self.sample = sample
        self.settings = settings
        self.notices: list[str] = []

    # What a format implements, or may override.

    @abstractmethod
    def read_raw_rows(
        self, request: ReadRequest, watched: list[int], columns: list[NumberConverter]
    ) -> Iterator[RawRows]:
        """Yield all the data rows, a run at a time, with the cells that `request` needs.

        The `watched` columns are wanted as text too, to look for summary rows and stray
        numbers. `columns` has the converter for each of the request's `numbers`, from which
        a fast parser learns the decimal marks.
        """

    @property
    def split_by_spaces(self) -> bool:
        """Whether the table is text whose cells are separated by spaces."""
        return False

    def assumes_decimal_point(self) -> bool:
        """Whether 1.234 is a decimal, and not 1234, if nothing in its column settles it."""
        return True

    def footer_flag(self, place: str) -> str | None:
        """Return the flag that drops this row and the ignored lines below it, if any does."""
        return None

    def possible_label_columns(self, request: ReadRequest) -> Sequence[int]:
        """Return the columns that could hold a label, such as "Total", for a requested row."""
        return range(len(self.names))

    def column_title(self, index: int) -> str:
        """Return what a result calls the column."""
        return self.names[index]

    def describe_cell_location(self, place: str, index: int) -> str:
        """Return the location of a cell for an error message: its row, and then its column."""
        return f"{place}, column {quoted(self.names[index])}"

    # What the first rows reveal.

    @property
    def decimal_marks(self) -> str:
        """The decimal marks that the table may use: ".", ",", or ".," if it is ambiguous."""
        return self.settings.decimal or ("." if self.assumes_decimal_point() else ".,")

    def holds_numbers(self, index: int) -> bool:
        """Whether the column's first cells suggest that it is a column of numbers."""
        cells = self._first_cells(index)
        # A stream that starts with `ms,ok` and `,1` cannot wait to see whether the empty
        # column fills up, so that column counts, and the user is asked to choose.
        may_fill_later = (
            self.settings.live and self.has_header and all(map(is_missing, cells))
        )
        return may_fill_later or holds_numbers(cells)

    def is_row_counter(self, index: int) -> bool:
        """Whether the column seems to be a row counter or an id, and not a measurement."""
        name = self._given_names[index]
        # A counter with no name comes first, as under the header `,ms` that pandas writes.
        # In the headerless rows `0.5,1` and `0.7,2`, the second column is data.
        if index > 0 and not (self.has_header and name):
            return False
        return is_row_counter(name, self._first_cells(index), self.has_header)

    def holds_booleans(self, index: int) -> bool:
        """Whether the column starts with nothing but True, False and missing values."""
        return are_booleans(self._first_cells(index))

    def _first_cells(self, index: int) -> list[str]:
        """Return the column's first cells, with "" in place of those that --na lists."""
        row_count = max(_MIN_ROWS_INSPECTED, _CELLS_INSPECTED // len(self.names))
        cells = [row[index] for row in self.sample[:row_count]]
        na_tokens = self.settings.na_tokens
        if not na_tokens:
            return cells
        return ["" if cell.strip().casefold() in na_tokens else cell for cell in cells]
