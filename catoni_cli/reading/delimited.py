"""Read delimited text: PyArrow for ordinary pieces, and row by row for a piece with a surprise."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.reading.cells import NumberColumn, UndecidedMark, decimal_mark, quoted
from catoni_cli.reading.delimiters import is_comment
from catoni_cli.reading.layout import Layout
from catoni_cli.reading.margins import is_footnote, is_marked_note, refuse_total
from catoni_cli.reading.pieces import (
    SMALL_PIECE,
    Piece,
    Row,
    body_and_tail,
    rows_of,
    whole_rows,
    with_small_tail,
)
from catoni_cli.reading.quick import QuickParser, QuickRows
from catoni_cli.reading.settings import Batch, Request, Settings
from catoni_cli.reading.table import Table, ahead

_PIECES_TO_SETTLE = (
    8  # how far to look for a cell that says which decimal mark a column uses
)


class DelimitedTable(Table):
    def __init__(
        self, layout: Layout, blocks: Iterator[bytes], settings: Settings
    ) -> None:
        super().__init__(layout.names, layout.sample, settings)
        self.notices += layout.notices
        self.unnumbered = int(layout.row_names)
        self._layout, self._blocks = layout, blocks
        self._plain_labels = not any(
            is_marked_note(cells[0])
            for cells in layout.sample[: len(layout.sample) // 2 + 1]
        )
        self._rows = 0
        self._blanks = self._first_blank = (
            0  # lines since the last data row; in one column they are missing values
        )
        self._gaps: dict[
            int, int
        ] = {}  # the length of each run of such values, by its first line
        self._footnotes: list[Row] = []  # an error if data follow
        self._comments = 0
        self._last: Row | None = None

    def numeric(self, besides: Sequence[int] = ()) -> list[int]:
        # With no row of the header's length, let reading report the first one.
        return super().numeric(besides) if self.sample else [0]

    def _column(self, index: int, request: Request) -> NumberColumn:
        own = [cells[index] for cells in self.sample]
        trust_point = True
        if not (self.settings.decimal or decimal_mark(own)) and any(
            "." in cell for cell in own
        ):
            elsewhere = decimal_mark(
                cell for cells in self.sample for cell in cells[:100]
            )
            trust_point = elsewhere == "." or (
                elsewhere is None and self._layout.delimiter != ";"
            )
        column = NumberColumn(
            self.names[index], self.settings, request, trust_point=trust_point
        )
        column.settle(own)
        return column

    def _batches(self, request: Request) -> Iterator[Batch]:
        sums = np.zeros(len(request.numbers))
        latest: list[float] = []
        for batch in self._parsed(request):
            if not batch.numbers[0].size:
                continue
            self._rows += batch.numbers[0].size
            if len(self.names) > 1:
                sums += [
                    total if (total := values.sum()) == total else np.nansum(values)
                    for values in batch.numbers
                ]
            latest = [float(values[-1]) for values in batch.numbers]
            if self.settings.live:  # the end of a stream is too late to find out
                self._refuse_total(latest, sums.tolist())
            yield batch
        self._refuse_total(latest, sums.tolist())
        for count, kind in (
            (len(self._footnotes), "footnote"),
            (self._comments, "comment"),
        ):
            if count:
                self.notices.append(f"skipped {count} {kind} line{'s' * (count > 1)}")

    def _refuse_total(self, latest: list[float], sums: list[float]) -> None:
        if self._last and self.settings.skip_footer != 0:
            refuse_total(self._last, self.sample, latest, sums, self._rows)

    def _parsed(self, request: Request) -> Iterator[Batch]:
        delimiter = self._layout.delimiter
        pieces = whole_rows(self._blocks, self._layout.first_line, delimiter)
        parser = QuickParser(delimiter, len(self.names), request, self._columns)
        if self.settings.live:  # any piece may be the last
            pieces = (
                part for piece in pieces for part in body_and_tail(piece, delimiter)
            )
        else:
            pieces = with_small_tail(pieces, delimiter)
        first = next(pieces, Piece(0, b""))
        pieces = chain([first], pieces)
        attempts: Iterator[tuple[Piece, QuickRows | None]]
        if (
            self.settings.live or len(first.data) <= SMALL_PIECE
        ):  # working ahead would wait, or not pay
            attempts = ((piece, parser.parse(piece.data)) for piece in pieces)
        else:
            attempts = ahead(lambda piece: parser.parse(piece.data), pieces)
        held: list[Row] = []
        doubt: UndecidedMark | None = None
        patience = 1 if self.settings.live else _PIECES_TO_SETTLE
        for piece, quick in attempts:
            blanks_matter = self._blanks and request.missing_remedy
            if quick and not (held or self._footnotes or blanks_matter):
                yield from self._accept(piece, quick, request)
                continue
            held += self._data_rows(piece, request.numbers[0])
            try:
                batch = self._converted(held, request)
            except UndecidedMark as error:
                doubt, patience = error, patience - 1
                if not patience:
                    raise
            else:
                held, doubt = [], None
                yield batch
        if doubt:
            raise doubt

    def _converted(self, rows: list[Row], request: Request) -> Batch:
        labels = (
            None
            if request.label is None
            else [row.cells[request.label] for row in rows]
        )
        cells = [[row.cells[index] for row in rows] for index in request.numbers]
        numbers, codes = self._from_cells([row.line for row in rows], cells, labels)
        if not self._gaps:
            return Batch(numbers, codes)
        repeats = [self._gaps.pop(row.line, 1) for row in rows]
        return Batch(
            [np.repeat(numbers[0], repeats)] * len(numbers),
            None if codes is None else np.repeat(codes, repeats),
        )

    def _end_gap(self) -> list[Row]:
        """Data follow the blank lines. In a single column, one row stands for them all."""
        length, self._blanks = self._blanks, 0
        if not (length and len(self.names) == 1):
            return []
        self._gaps[self._first_blank] = length
        return [Row(self._first_blank, [""])]

    def _accept(
        self, piece: Piece, quick: QuickRows, request: Request
    ) -> Iterator[Batch]:
        yield self._converted(self._end_gap(), request)
        self._first_blank, self._blanks = (
            piece.line + quick.numbers[0].size,
            quick.trailing_blanks,
        )
        self._last = Row(0, [])
        yield Batch(quick.numbers, self._coded(*quick.labels) if quick.labels else None)

    def _data_rows(self, piece: Piece, used: int) -> list[Row]:
        width, rows = len(self.names), []
        for row in rows_of(piece, self._layout.delimiter):
            cells = row.cells
            plainly_data = len(cells) == width and cells[used][:1].isdecimal()
            # "Source: us, 2020" has the shape of data, and is data only where the labels read like that.
            noted = plainly_data and self._plain_labels and is_marked_note(cells[0])
            if (noted or not plainly_data) and self._not_data(row, piece):
                continue
            if self._footnotes:
                raise self._inside_the_data(self._footnotes[0])
            if len(cells) != width and (
                len(cells) < width or any(map(str.strip, cells[width:]))
            ):
                raise self._inside_the_data(row)
            if self._blanks:
                rows += self._end_gap()
            rows.append(row)
            self._last = row
        return rows

    def _not_data(self, row: Row, piece: Piece) -> bool:
        cells, width = row.cells, len(self.names)
        if not any(map(str.strip, cells)):
            if width == 1 and cells == [""] and b'""' in piece.data:
                return False  # how pandas writes a missing value in a single column
            self._first_blank, self._blanks = (
                self._first_blank if self._blanks else row.line,
                self._blanks + 1,
            )
        elif is_comment(cells) or (cells[0].startswith("#") and len(cells) != width):
            self._comments += 1
        elif (self._plain_labels or len(cells) != width) and is_footnote(
            cells, width, bool(self._blanks or self._footnotes), self.settings.strict
        ):
            self._footnotes.append(row)
        else:
            return False
        return True

    def _inside_the_data(self, row: Row) -> InputError:
        text = quoted(self._layout.delimiter.join(row.cells))
        if len(row.cells) == len(self.names):
            return InputError(
                f"line {row.line}: {text} is a note inside the data; remove it"
            )
        return InputError(
            f"line {row.line}: {text} has {len(row.cells)} field{'s' * (len(row.cells) != 1)} where the table has "
            f"{len(self.names)}; fix the row, or check --delimiter, --skip and --skip-footer"
        )
