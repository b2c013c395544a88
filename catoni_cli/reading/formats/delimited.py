"""Read delimited text: PyArrow for ordinary pieces, and line by line for the rest."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, islice

from catoni_cli.errors import InputError
from catoni_cli.reading.cells import decimal_mark, is_number
from catoni_cli.reading.formats.ahead import ahead
from catoni_cli.reading.layout.dialect import ONE_COLUMN, Dialect, Row
from catoni_cli.reading.layout.head import Layout, find_layout
from catoni_cli.reading.layout.quotes import QuotedRows
from catoni_cli.reading.layout.roles import Ledger
from catoni_cli.reading.lines import (
    SMALL_PIECE,
    Head,
    Piece,
    RowsEnd,
    last_line_end,
    row_too_long,
    whole_rows,
)
from catoni_cli.reading.numbers import NumberColumn
from catoni_cli.reading.rows import Rows, Texts
from catoni_cli.reading.settings import MAX_ROW_BYTES, Request, Settings
from catoni_cli.reading.source import count_lines, decoded
from catoni_cli.reading.table import Table

_HEAD_LINES = (256, 2048, 16_384)  # the later ones if the earlier show no number
_LIVE_HEAD_LINES = (*range(1, 33), 48, 64, 96, 128, 192, *_HEAD_LINES)
_FIRST_BYTES = 1 << 12
_ROWS_AT_ONCE = 50_000
_PARTS = 8  # of a piece with a surprise in it, so that most still take the fast path


def open_delimited(head: Head, settings: Settings) -> Table:
    """Read a longer and longer head, until its layout is evident or there is no more."""
    for lines in _LIVE_HEAD_LINES if settings.live else _HEAD_LINES:
        piece = head.lines(lines)
        if len(piece.data) > MAX_ROW_BYTES * max(count_lines(piece.data) - 1, 1):
            raise row_too_long(piece.line + count_lines(piece.data) - 1)
        if b"\0" in piece.data.partition(b"\n")[0]:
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
    valued = sum(any(map(is_number, cells)) for cells in layout.sample)
    if layout.header and not layout.header_is_guessed:
        return bool(layout.sample) or not settings.live
    if any(not name.isdecimal() for name in settings.wanted) and not any(layout.names):
        return valued >= 32  # the header that was asked for may yet come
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
    elif b"," in line and is_number(decoded(line).strip('"')):
        return None  # perhaps one number; the layout says so
    else:
        separator = rb","
    cells = re.split(separator, line)
    first = [decoded(cell).strip('" ') for cell in cells[:1000]]
    mostly_numbers = 2 * sum(map(is_number, first)) > len(first)
    return cells if len(cells) > 1 and mostly_numbers else None


def _one_to_a_line(values: list[bytes], settings: Settings) -> Table:
    layout = Layout(
        dialect=Dialect(ONE_COLUMN, quoted=settings.quote != "none"),
        names=[""],
        first_line=1,
        sample=[[decoded(value)] for value in values[:200]],
        fields=1,
    )
    return DelimitedTable(layout, iter([b"\n".join(values)]), settings, place="value")


def _small_first(blocks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(blocks, b"")
    size = _FIRST_BYTES if len(first) > SMALL_PIECE else len(first)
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

    def trusts_point(self) -> bool:
        mark = decimal_mark(cell for cells in self.sample for cell in cells[:100])
        return mark == "." or (mark is None and self._layout.dialect.delimiter != ";")

    def rows(
        self, request: Request, watched: list[int], columns: list[NumberColumn]
    ) -> Iterator[Rows]:
        ledger = Ledger(self._layout, request, self.settings)
        reader = _Reader(self._layout, request, watched, columns, ledger, self._place)
        dialect, rows_end = self._layout.dialect, last_line_end
        if dialect.quoted:
            are_rows = None if self.settings.quote else ledger.are_rows
            rows_end = QuotedRows(dialect.delimiter, len(self.names), are_rows).rows_end
        pieces = whole_rows(
            _small_first(self._blocks), self._layout.first_line, rows_end
        )
        for piece in pieces:
            yield from reader.rows(piece, reader.quickly(piece), rows_end)
            # The first rows show the decimal mark, which the fast path wants to know.
            # Working ahead would make a stream wait, and does not pay on a small file.
            if len(piece.data) > _FIRST_BYTES // 2 and not self.settings.live:
                break
        if (second := next(pieces, None)) is not None:
            for piece, quick in ahead(reader.quickly, chain([second], pieces)):
                yield from reader.rows(piece, quick, rows_end)
        yield from reader.carefully(ledger.finish())
        self.notices += ledger.notices


class _Reader:
    """Turns pieces into rows, by the fast path where that is sure to agree with the ledger."""

    def __init__(
        self,
        layout: Layout,
        request: Request,
        watched: list[int],
        columns: list[NumberColumn],
        ledger: Ledger,
        place: str,
    ) -> None:
        self._layout, self._request, self._watched = layout, request, watched
        self._columns, self._ledger, self._place = columns, ledger, place

    def quickly(self, piece: Piece) -> Rows | None:
        if len(piece.data) <= SMALL_PIECE or self._layout.dialect.spaced_units:
            return None
        from catoni_cli.reading.formats.quick import QuickParser

        parser = QuickParser(self._layout, self._request, self._watched, self._ledger)
        return parser.parse(
            piece, [column.mark for column in self._columns], self._place
        )

    def rows(
        self, piece: Piece, quick: Rows | None, rows_end: Callable[[bytes], RowsEnd]
    ) -> Iterator[Rows]:
        if quick is not None:
            yield from self.carefully(self._ledger.rows_resume(piece.last_line))
            yield quick
            return
        size = len(piece.data) // _PARTS
        parts = [piece]
        if size > SMALL_PIECE // 2:
            blocks = (piece.data[start : start + size] for start in count(0, size))
            parts = list(whole_rows(islice(blocks, _PARTS + 1), piece.line, rows_end))
        if len(parts) == 1:
            yield from self.carefully(
                self._ledger.rows_among(self._layout.dialect.rows(piece))
            )
            return
        for part in parts:
            yield from self.rows(part, self.quickly(part), rows_end)

    def carefully(self, rows: Iterable[Row]) -> Iterator[Rows]:
        taken: list[Row] = []
        try:
            for row in rows:
                taken.append(row)
                if len(taken) == _ROWS_AT_ONCE:
                    yield self._by_column(taken)
                    taken = []
        except InputError:
            yield self._by_column(taken)  # as a slow pipe would have, before the fault
            raise
        if taken:
            yield self._by_column(taken)

    def _by_column(self, rows: list[Row]) -> Rows:
        def column(index: int) -> Texts:
            return Texts.of([row.cells[index] for row in rows])

        return Rows(
            [column(index) for index in self._request.number_columns],
            {
                index: column(index)
                for index in (*self._request.text_columns, *self._watched)
            },
            lambda row: f"{self._place} {rows[row].line}",
            lambda row, index: rows[row].cells[index],
        )
