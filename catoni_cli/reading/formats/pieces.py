"""From pieces of delimited text to rows: by PyArrow where that is safe, else line by line."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, islice

from catoni_cli.errors import InputError
from catoni_cli.reading.formats.ahead import ahead
from catoni_cli.reading.layout.dialect import Row
from catoni_cli.reading.layout.head import Layout
from catoni_cli.reading.layout.roles import Ledger
from catoni_cli.reading.lines import SMALL_PIECE, Piece, RowsEnd, whole_rows
from catoni_cli.reading.numbers import NumberColumn
from catoni_cli.reading.rows import Rows, Texts
from catoni_cli.reading.settings import Request

FIRST_BYTES = 1 << 12
_ROWS_AT_ONCE = 50_000
_CELLS_AT_ONCE = 5_000_000
_PARTS = 8  # of a piece with a surprise in it, so that most still take the fast path


class PieceReader:
    """Turns pieces into rows, by the fast path where that is sure to agree with the ledger."""

    def __init__(
        self,
        layout: Layout,
        request: Request,
        watched: list[int],
        columns: list[NumberColumn],
        ledger: Ledger,
        place: str,
        rows_end: Callable[[bytes], RowsEnd],
    ) -> None:
        self._layout, self._request, self._watched = layout, request, watched
        self._columns, self._ledger, self._place = columns, ledger, place
        self._rows_end = rows_end

    def as_they_come(self, pieces: Iterable[Piece]) -> Iterator[Rows]:
        for piece in pieces:
            yield from self._rows(piece, self._quickly(piece))

    def working_ahead(self, pieces: Iterator[Piece]) -> Iterator[Rows]:
        # The first rows show the decimal mark, which the fast path wants to know.
        for piece in pieces:
            yield from self.as_they_come([piece])
            waiting = any(column.in_doubt for column in self._columns)
            if len(piece.data) > FIRST_BYTES // 2 and not waiting:
                break
        if (second := next(pieces, None)) is not None:  # else threads do not pay
            for piece, quick in ahead(self._quickly, chain([second], pieces)):
                yield from self._rows(piece, quick)

    def in_blocks(self, pieces: Iterator[Piece]) -> Iterator[Rows]:
        from catoni_cli.reading.formats.wide import in_blocks

        lines = chain.from_iterable(map(self._layout.dialect.rows, pieces))
        return in_blocks(
            self._ledger.rows_among(lines),
            self._request.number_columns,
            [*self._request.text_columns, *self._watched],
            self.carefully,
        )

    def _quickly(self, piece: Piece) -> Rows | None:
        if len(piece.data) <= SMALL_PIECE or self._layout.dialect.spaced_units:
            return None
        from catoni_cli.reading.formats.quick import QuickParser

        parser = QuickParser(self._layout, self._request, self._watched, self._ledger)
        return parser.parse(
            piece, [column.mark for column in self._columns], self._place
        )

    def _rows(self, piece: Piece, quick: Rows | None) -> Iterator[Rows]:
        if quick is not None:
            first = Piece(piece.line, piece.data[: piece.data.find(b"\n") + 1])
            if not first.data.count(b'"') % 2:
                self._ledger.vet_first(next(self._layout.dialect.rows(first)))
            yield from self.carefully(self._ledger.rows_resume(piece.last_line))
            yield quick
            return
        size = len(piece.data) // _PARTS
        parts = [piece]
        if size > SMALL_PIECE // 2:
            blocks = (piece.data[start : start + size] for start in count(0, size))
            parts = list(
                whole_rows(islice(blocks, _PARTS + 1), piece.line, self._rows_end)
            )
        if len(parts) == 1:
            yield from self.carefully(
                self._ledger.rows_among(self._layout.dialect.rows(piece))
            )
            return
        yield from self.as_they_come(parts)

    def carefully(self, rows: Iterable[Row]) -> Iterator[Rows]:
        taken: list[Row] = []
        most = min(_ROWS_AT_ONCE, _CELLS_AT_ONCE // len(self._layout.names))
        try:
            for row in rows:
                taken.append(row)
                if len(taken) == most:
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
