"""Parse a piece of delimited text with PyArrow, which is far quicker than going line by line.

A piece is a run of whole rows of the file. PyArrow takes every line for a data row, and
differs from Python's CSV parser in a few details. So this fast path *declines* a piece, by
returning None, whenever its result might differ from that of the line-by-line reader, which
then reads the piece instead. Declining needlessly costs only time.

There are three steps: prepare the bytes, parse them (`typed_csv.py`), and check that every
line really was a data row (`row_checks.py`).
"""

import re
from functools import cache
from typing import Any

from catoni_cli.reading.formats.common import arrow
from catoni_cli.reading.formats.delimited_text.row_checks import DataRowChecker
from catoni_cli.reading.formats.delimited_text.typed_csv import TypedCsvReader
from catoni_cli.reading.layout.columns import NUMBER_LIKE
from catoni_cli.reading.layout.dialect import ESCAPED_BAR, TextRow
from catoni_cli.reading.layout.head import TableLayout
from catoni_cli.reading.layout.quotes import without_padding
from catoni_cli.reading.layout.roles import LineClassifier
from catoni_cli.reading.layout.summary_labels import SUMMARY_LIKE, may_hold_summary
from catoni_cli.reading.raw_rows import RawRows, TextCells
from catoni_cli.reading.request import ReadRequest
from catoni_cli.reading.text.lines import TextPiece


class FastParser:
    """Parses pieces of one table. It changes no shared state, so it can run in any thread.

    `watched` lists the columns that were not asked for, but are searched for summary labels
    such as "Total", or for numbers that would make a guessed column ambiguous. `classifier`
    is what the line-by-line reader uses to tell data rows from other lines.
    """

    def __init__(
        self,
        layout: TableLayout,
        request: ReadRequest,
        watched: list[int],
        classifier: LineClassifier,
    ) -> None:
        self._request, self._watched, self._classifier = request, watched, classifier
        self._dialect, self._width = layout.dialect, len(layout.names)
        self._reader = TypedCsvReader(layout, request, classifier.names_look_like_data)
        self._checker = DataRowChecker(layout, request, classifier)

    def parse(
        self, piece: TextPiece, decimal_marks: list[str | None], row_noun: str
    ) -> RawRows | None:
        """Return the rows of the piece, or None to decline it.

        `decimal_marks` has the mark of each number column, or None if no cell has shown it
        yet. `row_noun` is what messages call a row, such as "line".
        """
        data = self._prepare_bytes(piece)
        if data is None:
            return None
        text_columns = self._choose_text_columns(data)
        table = self._reader.read_with_numbers(data, decimal_marks, text_columns)
        if table is None:
            # A cell such as "12 ms" or "timeout" is no number to PyArrow, so try text.
            if self._request.where:
                text_columns.add(0)  # to be searched for a header's names
            table = self._reader.read_as_text(data, decimal_marks, text_columns)
        if table is None:
            return None
        # This is false if a blank line was skipped, or a quoted cell holds a line break.
        one_row_per_line = len(table) == piece.last_line - piece.line + 1
        rows = self._to_rows(table, text_columns, piece, row_noun, one_row_per_line)
        if not self._checker.has_only_data_rows(data, rows, one_row_per_line):
            return None
        self._fill_caches(rows)
        return rows

    def _prepare_bytes(self, piece: TextPiece) -> bytes | None:
        """Return the piece in a form that PyArrow splits as Python would; None if there is none."""
        data = self._dialect.normalize(piece.data)
        # In "1\n2\n\n", the blank line is a missing value only if more values follow it,
        # and that depends on the next piece.
        if _starts_or_ends_blank(data):
            return None
        # In the Markdown row "| a\|b | 1 |", the escaped bar has just been swapped for a
        # placeholder, which only the line-by-line reader swaps back.
        if self._dialect.bordered and ESCAPED_BAR in piece.data:
            return None
        # In `1, "a,b"`, Python sees a quoted cell and PyArrow does not, so the space is
        # removed. That gives None if some quote is plain text, as in `5" disk, "a"`.
        if self._has_space_before_quote(data):
            return without_padding(data, self._dialect.delimiter)
        return data

    def _has_space_before_quote(self, data: bytes) -> bool:
        """Whether some cell starts with spaces and then a quote."""
        # The substring searches are much quicker than the regular expression.
        if not self._dialect.quoted or b'"' not in data or b' "' not in data:
            return False
        delimiter = re.escape(self._dialect.delimiter.encode())
        return re.search(rb'[\n%s] +"' % delimiter, b"\n" + data) is not None

    def _choose_text_columns(self, data: bytes) -> set[int]:
        """Return the columns to read as text: those asked for, and those that a check needs."""
        columns = set(self._request.text_columns)
        # Most large files lack the very letters of "Total" and the like. Then the watched
        # columns are needed only to see whether a guessed number column has a rival.
        if self._request.columns_are_guessed or may_hold_summary(data):
            columns |= set(self._watched)
        if self._needs_first_column(data):
            columns.add(0)
        return columns

    def _needs_first_column(self, data: bytes) -> bool:
        """Whether some line may be a non-data line that only its first cell gives away."""
        last_line = _last_line(data).decode("latin-1")
        first_cell = (self._dialect.split_cells(last_line) or [""])[0]
        # "Source: survey," would parse as a row with a missing value. This quick split
        # cannot be trusted on a line with quotes, or with characters beyond ASCII.
        may_end_in_footnote = (
            not last_line.isascii()
            or '"' in last_line
            or self._classifier.could_be_note(first_cell)
        )
        # The comment "# old,5" would parse as a row, and so would the header "name,2020".
        if may_end_in_footnote or b"#" in data or self._classifier.names_look_like_data:
            return True
        # Under --where, a number column may hold words in the rows that are dropped. Then
        # the "k" of "k,other" under the header "k,v" is what shows a second table.
        return bool(self._request.where) and not all(
            map(self._reader.starts_with_plain_numbers, self._request.number_columns)
        )

    def _to_rows(
        self,
        table: Any,
        text_columns: set[int],
        piece: TextPiece,
        row_noun: str,
        one_row_per_line: bool,
    ) -> RawRows:
        """Convert the Arrow table of a piece, whose columns are named by their indices."""
        last_row = len(table) - 1

        @cache
        def split_in_python() -> list[TextRow]:
            """Parse the piece again, slowly, for the few rows whose line or text is needed."""
            lines = self._dialect.split_rows(piece)
            # As for PyArrow, a blank line is a row only in a table of one column.
            return [line for line in lines if line.cells or self._width == 1]

        def locate(row: int) -> str:
            line = piece.line + row if one_row_per_line else split_in_python()[row].line
            return f"{row_noun} {line}"

        def text_at(row: int, column: int) -> str:
            # The check for a total always asks for a cell of the table's last row, and
            # splitting a whole piece for that would take up to a tenth of a second.
            if one_row_per_line and row == last_row:
                line = TextPiece(piece.last_line, _last_line(piece.data))
                return next(self._dialect.split_rows(line)).cells[column]
            return split_in_python()[row].cells[column]

        columns = {
            int(name): arrow.to_raw_column(table[name]) for name in table.column_names
        }
        return RawRows(
            [columns[index] for index in self._request.number_columns],
            {
                index: column
                for index, column in columns.items()
                if index in text_columns and isinstance(column, TextCells)
            },
            locate,
            text_at,
        )

    def _fill_caches(self, rows: RawRows) -> None:
        """Compute in this worker thread what the main thread will ask of the text columns."""
        for index in self._request.text_columns:
            _ = rows.texts[index].pool.uint64_words
        for index in rows.texts.keys() & self._watched:
            rows.texts[index].pool.match_mask(SUMMARY_LIKE)
            if self._request.columns_are_guessed:
                rows.texts[index].pool.match_mask(NUMBER_LIKE)


def _starts_or_ends_blank(data: bytes) -> bool:
    """Whether the first or the last line is blank."""
    first_line = data[: data.find(b"\n")]
    return not (first_line.strip() and _last_line(data).strip())


def _last_line(data: bytes) -> bytes:
    """Return the last line of text that ends in a newline."""
    return data[data.rfind(b"\n", 0, -1) + 1 :]
