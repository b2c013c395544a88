"""Turn pieces of delimited text into rows, choosing for each piece how to parse it.

A piece is a run of whole rows of the file, usually a megabyte or two. A large one is offered
to PyArrow (`fast_path.py`), which declines it if it holds anything unusual. Small pieces and
declined ones are read line by line in Python. Both ways give the same rows.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, islice

from catoni_cli.errors import InputError
from catoni_cli.reading.formats.common.parallel import map_in_threads
from catoni_cli.reading.layout.dialect import TextRow
from catoni_cli.reading.layout.head import TableLayout
from catoni_cli.reading.layout.roles import LineClassifier
from catoni_cli.reading.raw_rows import RawRows, TextCells
from catoni_cli.reading.request import ReadRequest
from catoni_cli.reading.text.lines import (
    SMALL_PIECE_BYTES,
    RowsEnd,
    TextPiece,
    split_into_pieces,
)
from catoni_cli.reading.values.numbers import NumberConverter

# A large file starts with a piece this small, to learn its decimal marks cheaply.
FIRST_PIECE_BYTES = 1 << 12
# These limit the memory of the rows that are read line by line.
_ROWS_AT_ONCE = 50_000
_CELLS_AT_ONCE = 5_000_000
# A declined piece is cut into this many, so that one comment does not slow all of it.
_SUBPIECES = 8


class PieceReader:
    """Reads the pieces of one table. The three `read_` methods are alternative strategies.

    Args:
        watched: Columns that were not asked for, but are checked for labels such as "Total".
        columns: The converter of each number column, which knows its decimal mark so far.
        classifier: Tells data rows from comments, footnotes and other lines.
        row_noun: What messages call a row, such as "line".
        find_rows_end: Finds where the last whole row of some bytes ends, minding quotes.
    """

    def __init__(
        self,
        layout: TableLayout,
        request: ReadRequest,
        watched: list[int],
        columns: list[NumberConverter],
        classifier: LineClassifier,
        row_noun: str,
        find_rows_end: Callable[[bytes], RowsEnd],
    ) -> None:
        self._layout, self._request, self._watched = layout, request, watched
        self._columns, self._classifier, self._row_noun = columns, classifier, row_noun
        self._find_rows_end = find_rows_end

    def read_serially(self, pieces: Iterable[TextPiece]) -> Iterator[RawRows]:
        """Yield each piece's rows before asking for the next piece, as a live stream needs."""
        for piece in pieces:
            yield from self._rows_of_piece(piece, self._try_fast_path(piece))

    def read_in_parallel(self, pieces: Iterator[TextPiece]) -> Iterator[RawRows]:
        """Yield the pieces' rows in order, while other threads parse the next few pieces."""
        # The fast path needs the decimal marks, so start serially until rows have shown them.
        for piece in pieces:
            yield from self.read_serially([piece])
            mark_in_doubt = any(column.mark_is_ambiguous for column in self._columns)
            if len(piece.data) > FIRST_PIECE_BYTES // 2 and not mark_in_doubt:
                break
        if (next_piece := next(pieces, None)) is None:
            return  # without starting any thread
        remaining = chain([next_piece], pieces)
        for piece, fast_rows in map_in_threads(self._try_fast_path, remaining):
            yield from self._rows_of_piece(piece, fast_rows)

    def read_wide(self, pieces: Iterator[TextPiece]) -> Iterator[RawRows]:
        """Yield the rows of a table with thousands of number columns, as 2-D arrays."""
        # Imported late, since loading PyArrow would slow the start-up for small files.
        from catoni_cli.reading.formats.delimited_text.wide import read_wide_rows

        lines = chain.from_iterable(map(self._layout.dialect.split_rows, pieces))
        return read_wide_rows(
            self._classifier.data_rows(lines),
            self._request.number_columns,
            [*self._request.text_columns, *self._watched],
            fallback=self.batch_rows,
        )

    def _try_fast_path(self, piece: TextPiece) -> RawRows | None:
        """Return the piece's rows as PyArrow parses them, or None if it is not suitable."""
        # Under the header "name time", PyArrow would cut the "12 ms" of "a 12 ms" in two.
        if len(piece.data) <= SMALL_PIECE_BYTES or self._layout.dialect.spaced_units:
            return None
        # Imported late, since loading PyArrow would slow the start-up for small files.
        from catoni_cli.reading.formats.delimited_text.fast_path import FastParser

        parser = FastParser(
            self._layout, self._request, self._watched, self._classifier
        )
        decimal_marks = [column.decimal_mark for column in self._columns]
        return parser.parse(piece, decimal_marks, self._row_noun)

    def _rows_of_piece(
        self, piece: TextPiece, fast_rows: RawRows | None
    ) -> Iterator[RawRows]:
        """Yield `fast_rows` if the fast path took the piece, and else read it another way."""
        if fast_rows is not None:
            yield from self._catch_up_classifier(piece)
            yield fast_rows
        elif len(subpieces := self._split(piece)) != 1:
            yield from self.read_serially(subpieces)
        else:
            lines = self._layout.dialect.split_rows(piece)
            yield from self.batch_rows(self._classifier.data_rows(lines))

    def _catch_up_classifier(self, piece: TextPiece) -> Iterator[RawRows]:
        """Tell the classifier that a piece it did not see was all data rows.

        Yields the earlier lines that this shows to be rows too, such as the blank line of
        "1\\n\\n2" if the previous piece ended with it.
        """
        # If the previous piece ended with a blank line, "w,x" here starts another table.
        first_line = TextPiece(piece.line, piece.data[: piece.data.find(b"\n") + 1])
        is_whole_row = first_line.data.count(b'"') % 2 == 0
        if is_whole_row:
            self._classifier.check_first_row(
                next(self._layout.dialect.split_rows(first_line))
            )
        yield from self.batch_rows(self._classifier.resume_data(piece.last_line))

    def _split(self, piece: TextPiece) -> list[TextPiece]:
        """Cut a piece into smaller ones, unless they would be far too small for the fast path."""
        size = len(piece.data) // _SUBPIECES
        if size <= SMALL_PIECE_BYTES // 2:
            return [piece]
        blocks = (piece.data[start : start + size] for start in count(0, size))
        with_remainder = islice(blocks, _SUBPIECES + 1)
        return list(split_into_pieces(with_remainder, piece.line, self._find_rows_end))

    def batch_rows(self, rows: Iterable[TextRow]) -> Iterator[RawRows]:
        """Collect data rows that were read one by one into batches, stored by column."""
        batch: list[TextRow] = []
        batch_size = min(_ROWS_AT_ONCE, _CELLS_AT_ONCE // len(self._layout.names))
        try:
            for row in rows:
                batch.append(row)
                if len(batch) == batch_size:
                    yield self._to_columns(batch)
                    batch = []
        except InputError:
            # The rows above a bad line come out first, as they would from a slow pipe.
            yield self._to_columns(batch)
            raise
        if batch:
            yield self._to_columns(batch)

    def _to_columns(self, rows: list[TextRow]) -> RawRows:
        """Transpose rows, keeping only the columns that are needed."""

        def column(index: int) -> TextCells:
            return TextCells.from_cells([row.cells[index] for row in rows])

        return RawRows(
            [column(index) for index in self._request.number_columns],
            {
                index: column(index)
                for index in (*self._request.text_columns, *self._watched)
            },
            lambda row: f"{self._row_noun} {rows[row].line}",
            lambda row, index: rows[row].cells[index],
        )
