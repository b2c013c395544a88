"""The fast path for delimited text. It takes a piece only if every line of it is a row."""

import re
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from catoni_cli.reading.cells import is_missing, is_number, name_key, spelling
from catoni_cli.reading.formats import arrow
from catoni_cli.reading.layout.columns import NUMBER_LIKE
from catoni_cli.reading.layout.dialect import ESCAPED_BAR, Row
from catoni_cli.reading.layout.head import Layout
from catoni_cli.reading.layout.quotes import without_padding
from catoni_cli.reading.layout.roles import ROW_COUNT, Ledger
from catoni_cli.reading.layout.summaries import SUMMARY_LIKE, may_hold_summary
from catoni_cli.reading.lines import Piece
from catoni_cli.reading.rows import Cells, Pool, Rows, Texts
from catoni_cli.reading.settings import Request

_FEW = 20  # distinct cells in a sample, if a whole column has not many more
_NO_LETTERS = r"^[^0-9a-z]*$"
_COMMENT = r"^#([ #]|$)"
_PLAIN = re.compile(r"[-+\d\s.,eE]*")


class QuickParser:
    def __init__(
        self, layout: Layout, request: Request, watched: list[int], ledger: Ledger
    ) -> None:
        self._layout, self._request = layout, request
        self._watched, self._ledger = watched, ledger
        self._dialect, self._width = layout.dialect, len(layout.names)

    def parse(self, piece: Piece, marks: list[str | None], place: str) -> Rows | None:
        data = self._dialect.tidied(piece.data)
        if _has_blank_end(data) or (
            self._dialect.bordered and ESCAPED_BAR in piece.data
        ):
            return None
        if self._has_quote_after_space(data):
            if (unpadded := without_padding(data, self._dialect.delimiter)) is None:
                return None
            data = unpadded
        texts = self._text_columns(data)
        if self._request.where and not all(
            map(self._is_plain, self._request.number_columns)
        ):
            texts.add(0)
        # PyArrow reads 0x1F as a whole number, so such a piece goes straight to text.
        hexadecimal = None in marks and (b"x" in data or b"X" in data)
        hexadecimal = hexadecimal and (b"0x" in data or b"0X" in data)
        table = None if hexadecimal else self._read(data, marks, texts, typed=True)
        if table is None:
            texts |= {0} if self._request.where else set()
            table = self._read(data, marks, texts, typed=False)
        if table is None:
            return None

        @cache
        def lines() -> list[Row]:
            rows = self._dialect.rows(piece)
            return [row for row in rows if row.cells or self._width == 1]

        unbroken = len(table) == piece.last_line - piece.line + 1

        def place_of(row: int) -> str:
            return f"{place} {piece.line + row if unbroken else lines()[row].line}"

        cells = {int(name): arrow.cells_of(table[name]) for name in table.column_names}
        rows = Rows(
            [cells[index] for index in self._request.number_columns],
            {
                index: own
                for index, own in cells.items()
                if index in texts and isinstance(own, Texts)
            },
            place_of,
            lambda row, column: lines()[row].cells[column],
        )
        if not self._only_rows(data, rows, unbroken):
            return None
        # The pools remember these, and here they are worked out on another core.
        for index in self._request.text_columns:
            _ = rows.texts[index].pool.words
        for index in rows.texts.keys() & self._watched:
            rows.texts[index].pool.matching(SUMMARY_LIKE)
            if self._request.guessed:
                rows.texts[index].pool.matching(NUMBER_LIKE)
        return rows

    def _has_quote_after_space(self, data: bytes) -> bool:
        """Python's parser sees a quote there, and PyArrow's does not."""
        if not self._dialect.quoted or b'"' not in data or b' "' not in data:
            return False
        delimiter = re.escape(self._dialect.delimiter.encode())
        return re.search(rb'[\n%s] +"' % delimiter, b"\n" + data) is not None

    def _text_columns(self, data: bytes) -> set[int]:
        """Most files are all digits, and then no label needs a look."""
        columns = set(self._request.text_columns)
        if self._request.guessed or may_hold_summary(data):
            columns |= set(self._watched)
        last_line = data[data.rfind(b"\n", 0, -1) + 1 :].decode("latin-1")
        first_cell = self._dialect.cells(last_line)[:1] or [""]
        wordy_end = (
            not last_line.isascii()
            or '"' in last_line
            or self._ledger.could_be_note(first_cell[0])
        )
        if wordy_end or b"#" in data or self._ledger.names_look_like_data:
            columns.add(0)
        return columns

    def _read(
        self, data: bytes, marks: list[str | None], texts: set[int], *, typed: bool
    ) -> Any:
        """With `typed`, PyArrow converts the columns whose first rows are plain numbers."""
        mark = "," if "," in marks else "."
        types = {index: self._type_for_text(index) for index in texts}
        if typed and 0 in texts and self._starts_with_a_counter():
            types[0] = pa.float64()  # the quickest way to see that it holds no label
        for rule, own in zip(self._request.numbers, marks, strict=True):
            index = rule.column
            needs_text = index in self._request.text_columns or not self._is_plain(
                index
            )
            if not typed or needs_text or own not in (None, mark):
                # Under --where, the rows that are kept may yet be plain numbers.
                filtered = self._request.where and not rule.text_columns and own == "."
                types[index] = (
                    self._type_for_text(index) if filtered else arrow.CODED_BYTES
                )
            else:  # until a column has shown its mark, only whole numbers are beyond doubt
                types[index] = pa.float64() if own else pa.int64()
        fields = max(self._layout.fields, self._width)
        beyond = {str(index): pa.binary() for index in range(self._width, fields)}
        named = {str(index): kind for index, kind in types.items()} | beyond
        try:
            table = csv.read_csv(
                pa.BufferReader(pa.py_buffer(data)),
                csv.ReadOptions(
                    column_names=list(map(str, range(fields))),
                    use_threads=False,
                    block_size=len(data) + 1,
                ),
                csv.ParseOptions(
                    delimiter=self._dialect.delimiter,
                    quote_char='"' if self._dialect.quoted else False,
                    newlines_in_values=True,
                    ignore_empty_lines=self._width > 1,
                ),
                csv.ConvertOptions(
                    include_columns=list(named),
                    column_types=named,
                    decimal_point=mark,
                    null_values=arrow.NULLS,
                ),
            )
        except pa.ArrowException:
            return None
        # PyArrow knows more spellings of NaN than we do.
        if any(map(arrow.has_nan, table.columns)):
            return None
        if not all(arrow.is_blank(table[name]) for name in beyond):
            return None
        return table.drop_columns(list(beyond))

    def _is_plain(self, index: int) -> bool:
        cells = (row[index] for row in self._layout.sample[:20])
        return all(_PLAIN.fullmatch(cell) or is_missing(cell) for cell in cells)

    def _starts_with_a_counter(self) -> bool:
        if 0 in self._request.text_columns or self._ledger.names_look_like_data:
            return False
        sample = self._layout.sample[:20]
        return bool(sample) and all(row[0].isdecimal() for row in sample)

    def _type_for_text(self, index: int) -> Any:
        """Finding the distinct cells pays only where they repeat, as classes do in the end."""
        matched = (one for one in self._request.numbers if one.matches is not None)
        if any(index in one.text_columns for one in matched):
            return arrow.CODED_BYTES
        cells = [row[index] for row in self._layout.sample]
        repeating = 2 * len(set(cells)) <= len(cells) and not (
            index in self._request.number_columns and len(set(cells)) > _FEW
        )
        return arrow.CODED_BYTES if repeating else pa.binary()

    def _only_rows(self, data: bytes, rows: Rows, unbroken: bool) -> bool:
        """Whether the ledger would call every line a row."""
        if self._width == 1 and b"(" in data and re.search(ROW_COUNT.encode(), data):
            return False
        # After a blank line, a row of words is another table's header, unless words are values.
        words_pass = self._ledger.takes_words or (
            bool(self._request.where) and unbroken
        )
        worded = [cells for cells in rows.numbers if isinstance(cells, Texts)]
        any_missing = any(
            np.isnan(cells.min())
            for cells in rows.numbers
            if not isinstance(cells, Texts)
        )
        if worded and words_pass and not self._has_dated_name():
            words = [cells.pool.wordy() for cells in worded]
            # Where words are values, only a row with a name in the used column is a header.
            labels = [] if self._ledger.takes_words else list(rows.texts.values())
            if self._has_a_name([*words, *(one.pool for one in labels)]):
                return False
            any_missing |= any(map(self._has_strokes, words))
        else:
            for cells in worded:
                shapes = list(map(str, cells.blurred.distinct.cells))
                others = [shape for shape in shapes if not spelling(shape).readable]
                if not all(map(self._ledger.is_missing, others)):
                    return False
                any_missing |= bool(others)
        if (any_missing or worded) and b"`" in data and re.search(rb"(?m)^```", data):
            return False
        if any_missing and self._has_line_of_strokes(data):
            return False
        first = rows.texts.get(
            0, rows.numbers[0] if self._request.number_columns[0] == 0 else None
        )
        if self._ledger.names_look_like_data and self._may_repeat_header(rows):
            return False
        if not isinstance(first, Texts):
            return True
        if b"#" in data and first.rows_matching(_COMMENT).size:
            return False
        last = len(rows) - 1
        valueless = not any(_has_value(cells, last) for cells in rows.numbers)
        return not (valueless and self._ledger.could_be_note(str(first.at(last))))

    def _has_dated_name(self) -> bool:
        """A name such as 31.12.2018, which `Pool.wordy` would leave out."""
        names = (self._layout.names[index] for index in self._request.number_columns)
        return any(
            re.fullmatch(r"\d.*\d", name) and not is_number(name) for name in names
        )

    def _has_a_name(self, pools: list[Pool]) -> bool:
        """Whether some row may be a header: this table's again, or another's."""
        if not self._layout.header:
            return False
        names = {name for name in self._layout.names if name and not is_number(name)}
        spaced = (r"\s+".join(map(re.escape, name.split())) for name in sorted(names))
        pattern = rf"^\s*({'|'.join(spaced)})\s*$"
        return bool(names) and any(pool.matching(pattern).any() for pool in pools)

    def _has_strokes(self, pool: Pool) -> bool:
        """Whether some cell is blank, or could be part of a rule."""
        odd = pool.cells(np.flatnonzero(pool.matching(_NO_LETTERS)))
        return any(self._dialect.is_rule(f"--- {cell}") for cell in odd)

    def _may_repeat_header(self, rows: Rows) -> bool:
        assert self._layout.header
        name = self._layout.header.cells[0]
        if 0 in rows.texts:
            labels = rows.texts[0].distinct.cells
            return name_key(name) in {name_key(str(label)) for label in labels}
        first = rows.numbers[self._request.number_columns.index(0)]
        return bool(np.any(first == spelling(name).with_point))

    def _has_line_of_strokes(self, data: bytes) -> bool:
        """A rule, or a row of bare separators, where PyArrow sees missing values."""
        raw = np.frombuffer(data, np.uint8)
        stroke = np.zeros(256, dtype=bool)
        stroke[list(b' \t\r"-=_~+:|' + self._dialect.delimiter.encode())] = True
        stroke[0x80:] = True  # long dashes, and wide spaces
        no_digit = raw[1:] - np.uint8(ord("0")) > 9
        places = np.r_[0, np.flatnonzero((raw[:-1] == ord("\n")) & no_digit) + 1]
        # In one column, "" and -- are missing values, and a rule is longer.
        shortest = 3 if self._layout.fields == 1 else 1
        # Follow each line for as long as it holds only strokes.
        for length in range(100 * self._width):
            ends = (raw[places] == ord("\n")) | (raw[places] == ord("\r"))
            if length >= shortest and ends.any():
                return True
            places = places[stroke[raw[places]] & ~ends] + 1
            if not places.size:
                return False
        return True


def _has_blank_end(data: bytes) -> bool:
    """What a blank line at either end means depends on the lines beyond it."""
    first, last = data[: data.find(b"\n")], data[data.rfind(b"\n", 0, -1) + 1 :]
    return not (first.strip() and last.strip())


def _has_value(cells: Cells, row: int) -> bool:
    if isinstance(cells, Texts):
        return spelling(str(cells.at(row))).readable
    return not np.isnan(cells[row])
