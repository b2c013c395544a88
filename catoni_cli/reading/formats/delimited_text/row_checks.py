"""Check that PyArrow's fast path has taken no other kind of line for a data row.

Delimited text may hold comments, footnotes, rules such as "---,---", and repeated headers.
The line-by-line reader recognises them (see "Lines" in docs/tables.md), but to PyArrow any
line with the right number of fields is a row. These checks look for signs of such lines in
whole columns at once. They may raise a false alarm, which only sends the piece of text to
the slower reader, but must not miss one.
"""

import re

import numpy as np

from catoni_cli.reading.layout.footnotes import ROW_COUNT
from catoni_cli.reading.layout.head import TableLayout
from catoni_cli.reading.layout.roles import LineClassifier
from catoni_cli.reading.raw_rows import CellPool, RawColumn, RawRows, TextCells
from catoni_cli.reading.request import ReadRequest
from catoni_cli.reading.values.cells import is_number, name_key, parse_number

_NO_LETTERS_OR_DIGITS = r"^[^0-9a-z]*$"
_COMMENT_START = r"^#([ #]|$)"
# Besides the delimiter, these are the ASCII bytes of a rule or of an empty row.
_RULE_BYTES = b' \t\r"-=_~+:|'
# A line that has only such bytes for this long is assumed to be a rule.
_MAX_RULE_BYTES_PER_COLUMN = 100


class DataRowChecker:
    """Tells whether `classifier`, which judges lines one by one, would take all for data rows."""

    def __init__(
        self, layout: TableLayout, request: ReadRequest, classifier: LineClassifier
    ) -> None:
        self._layout, self._request, self._classifier = layout, request, classifier
        self._dialect, self._width = layout.dialect, len(layout.names)

    def has_only_data_rows(
        self, data: bytes, rows: RawRows, one_row_per_line: bool
    ) -> bool:
        """Whether every line of `data`, which PyArrow parsed into `rows`, is surely a data row."""
        # psql ends its output with "(4 rows)", which is a valid row of a single column.
        if self._width == 1 and b"(" in data and re.search(ROW_COUNT.encode(), data):
            return False
        if self._number_columns_show_other_line(data, rows, one_row_per_line):
            return False
        # If cat has joined two files, their header "name,2020" parses as a row with a value.
        if self._classifier.names_look_like_data and self._may_repeat_header(rows):
            return False
        return not self._first_column_shows_other_line(data, rows)

    def _number_columns_show_other_line(
        self, data: bytes, rows: RawRows, one_row_per_line: bool
    ) -> bool:
        """Whether a word or a missing value in a number column may belong to a non-data line."""
        unparsed = [column for column in rows.numbers if isinstance(column, TextCells)]
        has_missing = any(
            np.isnan(column.min())
            for column in rows.numbers
            if not isinstance(column, TextCells)
        )
        if unparsed and self._can_accept_words(one_row_per_line):
            word_pools = [column.pool.possible_words() for column in unparsed]
            # "k,v" under the header "k,v" is that header again, and "k,other" starts another
            # table. But where words are values, a row with one is data whatever its label.
            labels = [] if self._classifier.takes_words else rows.texts.values()
            if self._has_column_name([*word_pools, *(label.pool for label in labels)]):
                return True
            has_missing |= any(map(self._has_blank_or_rule_cell, word_pools))
        else:
            for column in unparsed:
                patterns = map(str, column.as_digit_patterns.distinct.cells)
                non_numbers = [
                    text for text in patterns if not parse_number(text).readable
                ]
                # The "time" of "name,time" may be a header, part of a footnote, or an error.
                if not all(map(self._classifier.is_missing, non_numbers)):
                    return True
                has_missing |= bool(non_numbers)
        # A Markdown code fence parses as a word in one column, or as "```," in two.
        if (has_missing or unparsed) and b"`" in data and re.search(rb"(?m)^```", data):
            return True
        # The rule "---,---" and the empty row "," parse as rows of missing values.
        return has_missing and self._has_rule_or_empty_row(data)

    def _can_accept_words(self, one_row_per_line: bool) -> bool:
        """Whether a word in a number column is harmless, provided that it is no column name."""
        # Under --equals, "PASS" is a value. Under --where k=a, the row "b,timeout" is dropped;
        # but after a blank line, the same row would be the header of another table.
        words_expected = self._classifier.takes_words or (
            bool(self._request.where) and one_row_per_line
        )
        # The search for names skips cells with a digit at both ends, so it would miss a
        # repeat of the header "k,31.12.2018".
        return words_expected and not self._has_date_like_name()

    def _has_date_like_name(self) -> bool:
        """Whether a number column's name starts and ends with a digit, yet is not a number."""
        names = (self._layout.names[index] for index in self._request.number_columns)
        return any(
            re.fullmatch(r"\d.*\d", name) and not is_number(name) for name in names
        )

    def _has_column_name(self, pools: list[CellPool]) -> bool:
        """Whether some cell is one of the header's names, apart from case and spacing."""
        if not self._layout.header:
            return False
        names = {name for name in self._layout.names if name and not is_number(name)}
        choices = (r"\s+".join(map(re.escape, name.split())) for name in sorted(names))
        pattern = rf"^\s*({'|'.join(choices)})\s*$"
        return bool(names) and any(pool.match_mask(pattern).any() for pool in pools)

    def _has_blank_or_rule_cell(self, pool: CellPool) -> bool:
        """Whether some cell is blank, or could be part of a rule, as "===" could."""
        candidates = pool.cells_at(
            np.flatnonzero(pool.match_mask(_NO_LETTERS_OR_DIGITS))
        )
        return any(self._dialect.is_rule(f"--- {cell}") for cell in candidates)

    def _has_rule_or_empty_row(self, data: bytes) -> bool:
        """Whether some line has nothing but delimiters, spaces and line-drawing characters."""
        raw = np.frombuffer(data, np.uint8)
        is_rule_byte = np.zeros(256, dtype=bool)
        is_rule_byte[list(_RULE_BYTES + self._dialect.delimiter.encode())] = True
        is_rule_byte[0x80:] = True  # long dashes, box drawing and wide spaces, in UTF-8
        # Put a cursor at the start of each line, except those that start with a digit.
        next_is_not_digit = raw[1:] - np.uint8(ord("0")) > 9
        line_breaks = np.flatnonzero((raw[:-1] == ord("\n")) & next_is_not_digit)
        cursors = np.r_[0, line_breaks + 1]
        # In a single column, `""` and `--` are missing values, and a rule is longer.
        min_length = 3 if self._layout.cells_per_line == 1 else 1
        # Advance all cursors together, and drop each one when it meets any other byte.
        for length in range(_MAX_RULE_BYTES_PER_COLUMN * self._width):
            at_line_end = (raw[cursors] == ord("\n")) | (raw[cursors] == ord("\r"))
            if length >= min_length and at_line_end.any():
                return True
            cursors = cursors[is_rule_byte[raw[cursors]] & ~at_line_end] + 1
            if not cursors.size:
                return False
        return True

    def _may_repeat_header(self, rows: RawRows) -> bool:
        """Whether some row starts with the same cell as the header does."""
        assert self._layout.header
        first_name = self._layout.header.cells[0]
        if 0 in rows.texts:
            labels = rows.texts[0].distinct.cells
            return name_key(first_name) in {name_key(str(label)) for label in labels}
        # The first column was parsed as numbers, as under the header "2019,2020".
        first_column = rows.numbers[self._request.number_columns.index(0)]
        return bool(np.any(first_column == parse_number(first_name).with_point))

    def _first_column_shows_other_line(self, data: bytes, rows: RawRows) -> bool:
        """Whether some line may be a comment, or the last line a footnote."""
        first_column: RawColumn | None = rows.texts.get(0)
        if first_column is None and self._request.number_columns[0] == 0:
            first_column = rows.numbers[0]
        if not isinstance(first_column, TextCells):
            return (
                False  # it holds only numbers, or the bytes showed no need to read it
            )
        # "# old,5" parses as a row with a value.
        if b"#" in data and first_column.rows_matching(_COMMENT_START).size:
            return True
        # "Source: survey," is a footnote if no data follow it, so only the last row matters.
        last_row = len(rows) - 1
        if any(_has_number(column, last_row) for column in rows.numbers):
            return False
        return self._classifier.could_be_note(str(first_column.cell_at(last_row)))


def _has_number(column: RawColumn, row: int) -> bool:
    """Whether the column's cell in this row is a number, and not a word or a missing value."""
    if isinstance(column, TextCells):
        return parse_number(str(column.cell_at(row))).readable
    return not np.isnan(column[row])
