"""Work out which character separates the cells."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

from catoni_cli.errors import InputError
from catoni_cli.reading.cells import is_number, quoted
from catoni_cli.reading.pieces import ONE_COLUMN, Piece, Row, rows_of
from catoni_cli.reading.settings import Settings

_HEAD_ROWS = 200
_CANDIDATES = "\t;|, "  # likeliest first, among those that fit equally well


class Split(NamedTuple):
    """The head of the input under one delimiter."""

    delimiter: str
    rows: list[Row]  # without blank rows
    width: int
    data: list[Row]  # the rows of that width that hold a number
    above: list[str]  # the row above the first one that holds a number

    @property
    def header_fit(self) -> int:
        return (
            2
            if len(self.above) == self.width
            else int(len(self.above) == self.width - 1 > 1)
        )

    @property
    def all_numbers(self) -> bool:
        return all(map(is_number, self.data[0].cells))


def split_by(head: Piece, delimiter: str, *, guessed: bool = False) -> Split:
    rows = list(
        islice(
            (row for row in rows_of(head, delimiter) if any(map(str.strip, row.cells))),
            _HEAD_ROWS,
        )
    )
    numeric = [
        row
        for row in rows
        if any(map(is_number, row.cells)) and not is_comment(row.cells)
    ]
    widths = Counter(len(row.cells) for row in numeric if len(row.cells) > guessed)
    if not widths:
        return Split(delimiter, rows, len(rows[-1].cells) if rows else 0, [], [])
    earlier = [
        row.cells
        for row in rows
        if row.line < numeric[0].line and not is_rule(row.cells)
    ]
    above = earlier[-1] if earlier else []
    width = max(widths, key=lambda size: (widths[size], size == len(above)))
    return Split(
        delimiter,
        rows,
        width,
        [row for row in numeric if len(row.cells) == width],
        above,
    )


def is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("# ") and not any(map(is_number, cells[1:]))


def is_rule(cells: list[str]) -> bool:
    """A line of dashes, as under the header of a Markdown or SQL table."""
    line = "".join(cells).replace(" ", "")
    return len(line) >= 3 * max(1, len(cells) - 2) and not line.strip("-=:+")


def best_split(head: Piece, settings: Settings) -> Split:
    if settings.delimiter:
        return split_by(head, settings.delimiter)
    single = split_by(head, ONE_COLUMN)
    present = [
        mark
        for mark in _CANDIDATES
        if mark.encode() in head.data or (mark == " " and b"\t" in head.data)
    ]
    splits = [
        split for mark in present if (split := split_by(head, mark, guessed=True)).data
    ]
    if not splits:
        # With no number in sight, even rows are the only clue.
        wordy = (
            []
            if single.data
            else [split_by(head, mark) for mark in present if mark != " "]
        )
        return next(
            (
                split
                for split in wordy
                if {len(row.cells) for row in split.rows} == {split.width} != {1}
            ),
            single,
        )
    most = max(len(split.data) for split in splits)
    best = max(
        splits,
        key=lambda split: (
            len(split.data) >= 0.7 * most,
            split.header_fit,
            len(split.data),
            split.all_numbers,
        ),
    )
    if len(single.data) < len(best.data) or (
        best.header_fit == 2 and best.delimiter != " "
    ):
        return best
    if (
        len(single.data) > len(best.data)
        or not best.all_numbers
        or best.delimiter == settings.decimal
    ):
        return single
    # Every row is one number with a comma or a space in it, or else two numbers.
    first_cells = [row.cells[0] for row in best.data]
    if best.header_fit or settings.several_columns or "2" in settings.wanted:
        return best
    if best.above and len(set(first_cells)) < len(first_cells):
        return single  # row names would not repeat
    if settings.decimal:
        return single
    example = single.data[0]
    raise InputError(
        f"line {example.line}: {quoted(example.cells[0])} may be one number or several cells; "
        f"pass --decimal , (or --decimal .) for one number, or --delimiter {best.delimiter!r} for cells"
    )
