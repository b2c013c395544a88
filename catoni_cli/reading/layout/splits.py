"""Split the head of a table (its first lines) with one delimiter, and describe the result.

`delimiters.py` compares such trials to choose the delimiter, and `header.py` looks for
the header in the one that was chosen. In the examples, " / " separates lines.
"""

from collections import Counter
from enum import IntEnum
from functools import cached_property

from catoni_cli.reading.layout.dialect import (
    COMMENT,
    Dialect,
    TextRow,
    without_trailing_blanks,
)
from catoni_cli.reading.settings import ReadSettings
from catoni_cli.reading.text.lines import TextPiece
from catoni_cli.reading.values.cells import is_number, is_word, name_key, parse_number

_MAX_DATA_ROWS = 200
_ROWS_INSPECTED = 40
_COLUMNS_INSPECTED = 300


class HeaderFit(IntEnum):
    """How well the row above the first number suits the data as a header; more is better."""

    NONE = 0
    ONE_SHORT = 1  # it may lack only a name for the first column, as R writes it
    EXACT = 2  # it has as many cells as the data


class TrialSplit:
    """The head of a table, split into cells in one dialect."""

    def __init__(
        self,
        head: TextPiece,
        dialect: Dialect,
        rows: list[TextRow],
        width: int,
        data_rows: list[TextRow],
        cells_above_numbers: list[str],
    ) -> None:
        self.head = head
        self.dialect = dialect
        self.rows = rows  # without blank rows, rules and comments
        self.width = width  # the usual number of cells in a row
        self.data_rows = data_rows  # the rows of that width that hold a number
        # The row above the first that holds a number, or [] if there is none.
        self.cells_above_numbers = cells_above_numbers

    @property
    def first_data_index(self) -> int:
        """The index in `rows` of the first data row, or len(rows) if there is none."""
        return self.rows.index(self.data_rows[0]) if self.data_rows else len(self.rows)

    @property
    def filled_width(self) -> int:
        """The width without the last columns that are blank in every data row."""
        widths = (len(without_trailing_blanks(row.cells)) for row in self.data_rows)
        return max(widths, default=self.width)

    @property
    def header_fit(self) -> HeaderFit:
        """How well the row above the first number would do as the header."""
        name_count = len(self.cells_above_numbers)
        if name_count == self.width:
            return HeaderFit.EXACT
        # One cell above two is no evidence: "time / 1,5" may be a decimal comma.
        if self.width > 2 and name_count == self.width - 1:
            return HeaderFit.ONE_SHORT
        return HeaderFit.NONE

    @property
    def evenness(self) -> float:
        """The proportion of rows that have the usual width, or 0 if that is one cell."""
        if self.width < 2:
            return 0
        return sum(len(row.cells) == self.width for row in self.rows) / len(self.rows)

    @property
    def has_pandas_default_header(self) -> bool:
        """Whether the first row with numbers is ",0,1,2", above rows with an index."""
        cells = [cell.strip() for cell in self.data_rows[0].cells]
        if self.width < 2 or cells[0] or len(self.data_rows) < 2:
            return False
        counts_from_zero = cells[1:] == [*map(str, range(self.width - 1))]
        return counts_from_zero and self.data_rows[1].cells[0].strip() != ""

    @cached_property
    def numeric_columns(self) -> list[int]:
        """The columns that hold more numbers than words."""
        # The first data row is left out if there are others, since it may be the header.
        rows = self.data_rows[1:_ROWS_INSPECTED] or self.data_rows
        columns = zip(*(row.cells[:_COLUMNS_INSPECTED] for row in rows), strict=True)
        return [
            column
            for column, cells in enumerate(columns)
            if sum(map(is_number, cells)) > sum(map(is_word, cells))
        ]

    def find_names(self, wanted: tuple[str, ...], start: int = 0) -> int | None:
        """Return the index of the first row, from `start` on, with every wanted name."""
        # The "2" of "-c 2" may be a position, so a cell "2" does not mark the header.
        positions = {str(column + 1) for column in range(self.width if wanted else 0)}
        names = {name_key(name) for name in wanted} - positions
        if not names:
            return None
        for index, row in enumerate(self.rows[start:], start):
            wide_enough = len(row.cells) >= self.width - 1
            if wide_enough and names <= set(map(name_key, row.cells)):
                return index
        return None


def split_head(
    head: TextPiece, delimiter: str, settings: ReadSettings, min_width: int = 1
) -> TrialSplit:
    """Split the head with a delimiter, in the variant of its dialect that suits it.

    Rows of fewer than `min_width` cells are not taken for data.
    """
    dialect = Dialect(delimiter, quoted=settings.quote != "none")
    split = _split_in_dialect(head, dialect, min_width)
    # "| a | 1 |" is a drawn table, in which quotes are plain text unless the user says not.
    if delimiter == "|" and _has_left_border(split):
        bordered = Dialect("|", quoted=settings.quote == '"', bordered=True)
        return _split_in_dialect(head, bordered, min_width)
    # "name time / a 12 ms" fits its header only if "12 ms" is one cell.
    header_misfits = split.cells_above_numbers and split.header_fit < HeaderFit.EXACT
    if delimiter == " " and header_misfits:
        joined = _split_in_dialect(head, dialect._replace(spaced_units=True), min_width)
        if joined.header_fit == HeaderFit.EXACT:
            return joined
    return split


def _has_left_border(split: TrialSplit) -> bool:
    """Whether every row of several cells starts with a bar."""
    rows = [row for row in split.rows if len(row.cells) > 1]
    return bool(rows) and all(row.text.lstrip().startswith("|") for row in rows)


def _split_in_dialect(head: TextPiece, dialect: Dialect, min_width: int) -> TrialSplit:
    """Split the head, and take the table's width from the rows that hold a number."""
    rows: list[TextRow] = []
    number_rows: list[TextRow] = []
    for row in dialect.split_rows(head):
        ignored = COMMENT.match(row.text) or dialect.is_rule(row.text)
        if ignored or not any(map(str.strip, row.cells)):
            continue
        rows.append(row)
        if any(map(is_number, row.cells)):
            number_rows.append(row)
        if len(number_rows) == _MAX_DATA_ROWS:
            break
    if not number_rows:
        number_rows = _rows_with_shared_unit(rows)
    width_counts = Counter(
        len(row.cells) for row in number_rows if len(row.cells) >= min_width
    )
    if not width_counts:
        # Titles come first, so counting from the bottom gives a tie to the lower rows.
        commonest = Counter(len(row.cells) for row in reversed(rows)).most_common(1)
        return TrialSplit(head, dialect, rows, commonest[0][0] if rows else 0, [], [])
    first_index = rows.index(number_rows[0])
    cells_above = rows[first_index - 1].cells if first_index else []
    # In "k,v / a,1,late / b,2", the likely header breaks the tie between two widths.
    width = max(
        width_counts, key=lambda size: (width_counts[size], size == len(cells_above))
    )
    data_rows = [row for row in number_rows if len(row.cells) == width]
    return TrialSplit(head, dialect, rows, width, data_rows, cells_above)


def _rows_with_shared_unit(rows: list[TextRow]) -> list[TextRow]:
    """Return the rows that end in a number with a unit, if several do and all share it.

    An unfamiliar unit shows itself in this way: "3 widgets / 5 widgets".
    """
    units = [parse_number(row.cells[-1]).unit for row in rows]
    if len(set(filter(None, units))) != 1 or sum(map(bool, units)) < 2:
        return []
    return [row for row, unit in zip(rows, units, strict=True) if unit]
