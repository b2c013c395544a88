"""Call PyArrow's CSV parser for the fast path, choosing a type for each column that is needed.

PyArrow may convert a column to numbers only where it would agree with our own rules for
cells. Other columns are read as bytes, and parsed later. The types are chosen from the
table's first rows (`layout.sample`); a poor choice costs time, and never changes a value.
"""

import re
from typing import Any

import pyarrow as pa
from pyarrow import csv

from catoni_cli.reading.formats.common import arrow
from catoni_cli.reading.layout.head import TableLayout
from catoni_cli.reading.request import NumberRule, ReadRequest
from catoni_cli.reading.values.cells import is_missing

_ROWS_INSPECTED = 20
# With more distinct cells than this in the sample, a number column is taken to be continuous.
_MAX_DISTINCT_NUMBERS = 20
_PLAIN_NUMBER = re.compile(r"[-+\d\s.,eE]*")


class TypedCsvReader:
    """Parses the bytes of whole rows into an Arrow table, with columns named "0", "1", ...

    `header_has_numbers` is true for a header such as "name,2020". In both `read_` methods,
    `decimal_marks` has the mark of each number column, or None if no cell has shown it yet,
    and `text_columns` has the indices of the other columns to read.
    """

    def __init__(
        self, layout: TableLayout, request: ReadRequest, header_has_numbers: bool
    ) -> None:
        self._layout, self._request = layout, request
        self._header_has_numbers = header_has_numbers
        # These are looked up for every column, so they are worked out once.
        self._requested_as_text = set(request.text_columns)
        self._requested_as_numbers = set(request.number_columns)
        self._compared_columns = {
            index
            for rule in request.numbers
            if rule.matches is not None
            for index in rule.text_columns
        }

    def read_with_numbers(
        self, data: bytes, decimal_marks: list[str | None], text_columns: set[int]
    ) -> Any:
        """Return a table whose plain number columns are converted, or None if that fails."""
        # PyArrow would read 0x1F in a column of integers as 31, and we refuse it.
        if None in decimal_marks and _has_hexadecimal_prefix(data):
            return None
        shared_mark = _shared_decimal_mark(decimal_marks)
        types = {index: self._text_type(index) for index in text_columns}
        # If the first column is 1, 2, 3, parsing it as numbers is the quickest way to see
        # that it holds no label. A "Total" there fails the parse.
        if 0 in text_columns and self._first_column_is_counter():
            types[0] = pa.float64()
        for rule, mark in zip(self._request.numbers, decimal_marks, strict=True):
            can_convert = (
                rule.column not in self._requested_as_text
                and self.starts_with_plain_numbers(rule.column)
                and mark in (None, shared_mark)
            )
            if not can_convert:
                types[rule.column] = self._unconverted_type(rule, mark)
            elif mark:
                types[rule.column] = pa.float64()
            else:
                # Until the column shows its mark, 1.234 may mean 1234. Integers are safe.
                types[rule.column] = pa.int64()
        return self._read_csv(data, types, shared_mark)

    def read_as_text(
        self, data: bytes, decimal_marks: list[str | None], text_columns: set[int]
    ) -> Any:
        """Return a table in which every column is text, or None if the rows do not fit it."""
        types = {index: self._text_type(index) for index in text_columns}
        for rule, mark in zip(self._request.numbers, decimal_marks, strict=True):
            types[rule.column] = self._unconverted_type(rule, mark)
        return self._read_csv(data, types, _shared_decimal_mark(decimal_marks))

    def starts_with_plain_numbers(self, index: int) -> bool:
        """Whether a column's first cells look like "-1.5e3" or "NA", and not "$5" or "12 ms"."""
        cells = (row[index] for row in self._layout.sample[:_ROWS_INSPECTED])
        return all(_PLAIN_NUMBER.fullmatch(cell) or is_missing(cell) for cell in cells)

    def _first_column_is_counter(self) -> bool:
        """Whether the first column starts with whole numbers, and its text is not needed."""
        if 0 in self._requested_as_text or self._header_has_numbers:
            return False
        sample = self._layout.sample[:_ROWS_INSPECTED]
        return bool(sample) and all(row[0].isdecimal() for row in sample)

    def _unconverted_type(self, rule: NumberRule, decimal_mark: str | None) -> Any:
        """Return the Arrow type for a number column that has to be read as text."""
        # Of 0.5, timeout, 0.7, --where may keep only plain numbers. Those are converted all
        # at once, with no need for a dictionary.
        if self._request.where and not rule.text_columns and decimal_mark == ".":
            return self._text_type(rule.column)
        return arrow.DICTIONARY_OF_BYTES

    def _text_type(self, index: int) -> Any:
        """Return the Arrow type for a text column: a dictionary only if its cells repeat."""
        # Predicted and true classes repeat in the end, even if the sample shows no repeats.
        if index in self._compared_columns:
            return arrow.DICTIONARY_OF_BYTES
        # A dictionary pays for a, b, a, b, but not for id1, id2, id3.
        cells = [row[index] for row in self._layout.sample]
        distinct_count = len(set(cells))
        if 2 * distinct_count > len(cells):
            return pa.binary()
        # Half of a number column may be "timeout" while the other half never repeats.
        is_number_column = index in self._requested_as_numbers
        if is_number_column and distinct_count > _MAX_DISTINCT_NUMBERS:
            return pa.binary()
        return arrow.DICTIONARY_OF_BYTES

    def _read_csv(self, data: bytes, types: dict[int, Any], decimal_mark: str) -> Any:
        """Parse the columns that `types` lists. Returns None if some line does not fit."""
        dialect, width = self._layout.dialect, len(self._layout.names)
        # A trailing separator, as in "1,2,", gives a line more fields than there are columns.
        field_count = max(self._layout.cells_per_line, width)
        extra_fields = {str(index): pa.binary() for index in range(width, field_count)}
        types_by_name = {str(index): type_ for index, type_ in types.items()}
        types_by_name |= extra_fields
        try:
            table = csv.read_csv(
                pa.BufferReader(pa.py_buffer(data)),
                csv.ReadOptions(
                    column_names=list(map(str, range(field_count))),
                    use_threads=False,  # the pieces already have a thread each
                    block_size=len(data) + 1,
                ),
                csv.ParseOptions(
                    delimiter=dialect.delimiter,
                    quote_char='"' if dialect.quoted else False,
                    newlines_in_values=True,
                    # In a single column, a blank line is a missing value.
                    ignore_empty_lines=width > 1,
                ),
                csv.ConvertOptions(
                    include_columns=list(types_by_name),
                    column_types=types_by_name,
                    decimal_point=decimal_mark,
                    null_values=arrow.NULL_SPELLINGS,
                ),
            )
        except pa.ArrowException:
            # For example, "1,2,3" in a table of two columns, or "oops" among the numbers.
            return None
        # PyArrow reads "nan(1)" as NaN, which would pass for a missing value. We refuse it.
        if any(map(arrow.has_nan, table.columns)):
            return None
        # Among lines such as "1,2,", the line "1,2,3" has one cell too many.
        if not all(arrow.is_blank(table[name]) for name in extra_fields):
            return None
        return table.drop_columns(list(extra_fields))


def _shared_decimal_mark(decimal_marks: list[str | None]) -> str:
    """Return the decimal mark to give PyArrow, which takes only one for all columns."""
    return "," if "," in decimal_marks else "."


def _has_hexadecimal_prefix(data: bytes) -> bool:
    """Whether "0x" or "0X" occurs. Searching for the one letter first is much quicker."""
    return (b"x" in data or b"X" in data) and (b"0x" in data or b"0X" in data)
