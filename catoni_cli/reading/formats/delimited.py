"""Read delimited text: PyArrow for ordinary pieces, and line by line for the rest."""

import re
from collections.abc import Iterator
from itertools import chain

from catoni_cli.errors import InputError
from catoni_cli.reading.cells import (
    has_decimal_comma,
    is_number,
    is_word,
)
from catoni_cli.reading.formats.pieces import FIRST_BYTES, PieceReader
from catoni_cli.reading.layout.dialect import ONE_COLUMN, Dialect
from catoni_cli.reading.layout.head import HEADER_ROWS, Layout, find_layout
from catoni_cli.reading.layout.quotes import QuotedRows
from catoni_cli.reading.layout.roles import Ledger
from catoni_cli.reading.lines import (
    SMALL_PIECE,
    Head,
    Pieces,
    last_line_end,
    row_too_long,
    whole_rows,
)
from catoni_cli.reading.numbers import NumberColumn
from catoni_cli.reading.rows import Rows
from catoni_cli.reading.settings import MAX_ROW_BYTES, Request, Settings
from catoni_cli.reading.source import count_lines
from catoni_cli.reading.table import Table

_HEAD_LINES = (256, 2048, 16_384)  # the later ones if the earlier show no number
_LIVE_HEAD_LINES = (*range(1, 33), 48, 64, 96, 128, 192, *_HEAD_LINES)
_PATIENCE = 32  # rows to wait for a header that was asked for, or a first number
_MANY_COLUMNS = 1000  # from here, the work for each column outweighs that for each cell


def open_delimited(head: Head, settings: Settings) -> Table:
    """Read a longer and longer head, until its layout is evident or there is no more."""
    for lines in _LIVE_HEAD_LINES if settings.live else _HEAD_LINES:
        piece = head.lines(lines)
        if len(piece.data) > MAX_ROW_BYTES * max(count_lines(piece.data) - 1, 1):
            raise row_too_long(piece.line + count_lines(piece.data) - 1)
        if b"\0" in piece.data.lstrip().partition(b"\n")[0]:
            raise InputError(
                "the input is a binary file, not a table; "
                "export it as CSV or Parquet, or name its --encoding"
            )
        if head.ended and (values := _values_on_one_line(piece.data, settings)):
            return _one_to_a_line(values, settings)
        final = head.ended or lines == _HEAD_LINES[-1]
        try:
            layout = find_layout(piece, settings)
        except InputError:
            if final or lines >= _HEAD_LINES[0]:
                raise
            continue  # the next lines may settle it
        if layout and (final or _is_evident(layout, settings)):
            return DelimitedTable(layout, head.blocks_from(layout.first_line), settings)
        if final:
            break
    if piece.data.strip():
        raise InputError("the input has no data rows; check the step that made it")
    skipped = " after --skip" if settings.skip else ""
    raise InputError(f"the input is empty{skipped}; check the step that made it")


def _is_evident(layout: Layout, settings: Settings) -> bool:
    sample = layout.sample
    valued = sum(settings.takes_words or any(map(is_number, cells)) for cells in sample)
    if settings.takes_words and layout.header and 0 < len(sample) <= HEADER_ROWS:
        # Only numbers below can show that rows of words are part of the header.
        cells = [cell.strip() for row in sample for cell in row]
        telling = settings.equals in cells or any(map(is_number, cells))
        if layout.fields > 1 and not telling and len(set(cells)) == len(cells):
            return False
    if layout.row_names and valued < 3:
        return False  # the next rows may lack the extra field
    if layout.header and not layout.header_is_guessed:
        # A first row of words may be units, which only numbers below it can show.
        settled = valued or (sample and not any(map(is_word, sample[0])))
        return bool(settled) or len(sample) >= _PATIENCE or not settings.live
    asked_by_name = any(not name.isdecimal() for name in settings.wanted)
    if asked_by_name and (
        not any(layout.names) or (settings.takes_words and layout.header)
    ):
        return valued >= _PATIENCE  # the header that was asked for may yet come
    # Without a header, the first lines may be titles, or names that look like numbers.
    return valued >= (1 if layout.header else 2 if len(layout.names) == 1 else 3)


def _values_on_one_line(data: bytes, settings: Settings) -> list[bytes] | None:
    line = data.strip().removeprefix(b"[").removesuffix(b"]")
    as_columns = (
        settings.several_columns or settings.header or set(settings.wanted) - {"1"}
    )
    if b"\n" in line or as_columns:
        return None
    if settings.delimiter:
        separator = re.escape(settings.delimiter.encode())
    elif re.search(rb"[;|]", line):
        separator = rb"[;|]"
    elif re.search(rb"\s", line) or settings.decimal == ",":
        separator = rb",?\s+"
    elif b"," in line and is_number(line.decode().strip('"')):
        return None  # perhaps one number; the layout says so
    else:
        separator = rb","
    cells = re.split(separator, line)
    first = [cell.decode().strip('" ') for cell in cells[:1000]]
    mostly_numbers = 2 * sum(map(is_number, first)) > len(first)
    return cells if len(cells) > 1 and mostly_numbers else None


def _one_to_a_line(values: list[bytes], settings: Settings) -> Table:
    layout = Layout(
        dialect=Dialect(ONE_COLUMN, quoted=settings.quote != "none"),
        names=[""],
        first_line=1,
        sample=[[value.decode()] for value in values[:200]],
        fields=1,
    )
    return DelimitedTable(layout, iter([b"\n".join(values)]), settings, place="value")


def _small_first(blocks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(blocks, b"")
    size = FIRST_BYTES if len(first) > SMALL_PIECE else len(first)
    return chain([first[:size], first[size:]], blocks)


class DelimitedTable(Table):
    def __init__(
        self,
        layout: Layout,
        blocks: Iterator[bytes],
        settings: Settings,
        place: str = "line",
    ) -> None:
        self.has_header, self.unnumbered = any(layout.names), int(layout.row_names)
        super().__init__(layout.names, layout.sample, settings)
        self.notices += layout.notices
        self._layout, self._blocks, self._place = layout, blocks, place
        self._ledger: Ledger | None = None

    def trusts_point(self) -> bool:
        """A point in another column is no evidence: 01.02 may be a date."""
        cells = (cell for cells in self.sample for cell in cells[:100])
        semicolons = self._layout.dialect.delimiter == ";"
        return not semicolons and not any(map(has_decimal_comma, cells))

    @property
    def split_by_spaces(self) -> bool:
        return self._layout.dialect.delimiter == " "

    def footer_flag(self, place: str) -> str | None:
        kind, _, line = place.partition(" ")
        if kind != "line" or self._ledger is None:
            return None
        return self._ledger.footer_flag(int(line))

    def rows(
        self, request: Request, watched: list[int], columns: list[NumberColumn]
    ) -> Iterator[Rows]:
        layout, settings = self._layout, self.settings
        ledger = self._ledger = Ledger(
            layout, request, settings, lambda line: pieces.lines_from(line)
        )
        rows_end = last_line_end
        if layout.dialect.quoted:
            are_rows = None if settings.quote else ledger.are_rows
            rows_end = QuotedRows(
                layout.dialect.delimiter, len(self.names), are_rows
            ).rows_end
        blocks = _small_first(self._blocks)
        pieces: Pieces = Pieces(
            whole_rows(blocks, layout.first_line, rows_end), settings.live
        )
        reader = PieceReader(
            layout, request, watched, columns, ledger, self._place, rows_end
        )
        pointed = settings.decimal == "." or (
            not settings.decimal and self.trusts_point()
        )
        try:
            if layout.is_go_output:
                # The fast path would take "FAIL  example.com/m  0.2s" for a result.
                for piece in pieces:
                    lines = layout.dialect.rows(piece)
                    yield from reader.carefully(ledger.rows_among(lines))
            elif settings.live:
                yield from reader.as_they_come(pieces)
            elif len(columns) >= _MANY_COLUMNS and pointed and not settings.takes_words:
                yield from reader.in_blocks(pieces)
            else:
                yield from reader.working_ahead(pieces)
            yield from reader.carefully(ledger.finish())
        finally:  # a stream may be left before its end
            self.notices += ledger.notices
