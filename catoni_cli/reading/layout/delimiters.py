"""Work out which character separates the cells."""

import re
from collections import Counter
from functools import cached_property

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.cells import is_number, is_word, name_key, spelling
from catoni_cli.reading.layout.dialect import ONE_COLUMN, Dialect, Row, with_plain_bars
from catoni_cli.reading.lines import Piece
from catoni_cli.reading.settings import Settings

COMMENT = re.compile(r"#([ #]|\s*$)")

_CANDIDATES = "\t;|, "  # likeliest first, among those that fit equally well
_DATA_ROWS = 200
_NEARLY_ALL = 0.7  # of the rows that the best delimiter explains
_COLUMNS_INSPECTED = 300


class Split:
    """The head of the input under one dialect."""

    def __init__(
        self,
        head: Piece,
        dialect: Dialect,
        rows: list[Row],  # without blank rows, rules and comments
        width: int,
        data: list[Row],  # the rows of that width that hold a number
        above: list[str],  # the row above the first one that holds a number
    ) -> None:
        self.head, self.dialect, self.rows = head, dialect, rows
        self.width, self.data, self.above = width, data, above

    @property
    def first_data(self) -> int:
        return self.rows.index(self.data[0]) if self.data else len(self.rows)

    @property
    def header_fit(self) -> int:
        """2 if the row above is as wide as the data; 1 if it lacks only a row name."""
        if len(self.above) == self.width:
            return 2
        return int(self.width > 2 and len(self.above) == self.width - 1)

    @property
    def all_numbers(self) -> bool:
        return all(map(is_number, self.data[0].cells))

    @property
    def evenness(self) -> float:
        """The share of the rows that have the table's several cells."""
        if self.width < 2:
            return 0
        return sum(len(row.cells) == self.width for row in self.rows) / len(self.rows)

    @property
    def numbered_by_pandas(self) -> bool:
        """Whether the first row with numbers is ,0,1,2 above an index."""
        cells = [cell.strip() for cell in self.data[0].cells]
        if self.width < 2 or cells[0] or len(self.data) < 2:
            return False
        counts = cells[1:] == [*map(str, range(self.width - 1))]
        return counts and self.data[1].cells[0].strip() != ""

    @cached_property
    def numeric(self) -> list[int]:
        """The columns that mostly hold numbers."""
        body = [row.cells for row in self.data[1:40] or self.data]
        columns = list(
            zip(*(cells[:_COLUMNS_INSPECTED] for cells in body), strict=True)
        )
        return [
            index
            for index, cells in enumerate(columns)
            if sum(map(is_number, cells)) > sum(map(is_word, cells))
        ]

    def row_naming(self, wanted: tuple[str, ...], start: int = 0) -> int | None:
        """The first row that holds every wanted name."""
        # A small number may be a position, so it marks nothing.
        positions = {str(at + 1) for at in range(self.width if wanted else 0)}
        names = {name_key(name) for name in wanted} - positions
        for index, row in enumerate(self.rows[start:] if names else [], start):
            wide_enough = len(row.cells) >= self.width - 1
            if wide_enough and names <= set(map(name_key, row.cells)):
                return index
        return None


def best_split(head: Piece, settings: Settings) -> Split:
    if settings.delimiter:
        return _split_by(head, settings.delimiter, settings)
    single = _split_by(head, ONE_COLUMN, settings)
    text = with_plain_bars(head.data)
    present = [mark for mark in _CANDIDATES if mark.encode() in text]
    if "\t" in present and " " not in present:
        present.append(" ")
    splits = [_split_by(head, mark, settings, least_width=2) for mark in present]
    splits = _without_splits_of_free_text(splits, settings.wanted)
    if named := [one for one in splits if one.row_naming(settings.wanted) is not None]:
        splits = named
        if single.row_naming(settings.wanted) is None:
            return _fullest(named)
    if not splits:
        return single
    best = _fullest(splits)
    if (best.dialect.delimiter == " " and not best.header_fit) or not best.data:
        # With no number in sight, even rows are the only clue.
        even = [one for one in splits if _is_even(one, settings)]
        if even and not single.data:
            return even[0]
    return _one_column_or(best, single, settings) if best.data else single


def _without_splits_of_free_text(
    splits: list[Split], wanted: tuple[str, ...]
) -> list[Split]:
    """Drop the candidates that only cut up the text inside another delimiter's cells.

    Under "name,result,note", spaces find the name in "Ann,pass,good result here" and
    a number in "Bo,fail,took 3 tries". But commas give every line the same width.
    """
    splits = [split for split in splits if not _names_too_late(split, splits, wanted)]
    if not any(_is_rectangular(split, wanted) for split in splits):
        return splits
    return [
        split
        for split in splits
        if _is_rectangular(split, wanted)
        # A header such as "name x<tab>y" is split by both spaces and tabs.
        or (split.evenness == 1 and split.row_naming(wanted) == 0)
    ]


def _is_rectangular(split: Split, wanted: tuple[str, ...]) -> bool:
    """Whether a delimiter other than spaces gives every line below the titles one width."""
    rows = split.rows[split.row_naming(wanted) or 0 :]
    same_width = all(len(row.cells) == split.width for row in rows)
    return same_width and _is_mostly_delimited(split)


def _is_mostly_delimited(split: Split) -> bool:
    return split.dialect.delimiter != " " and split.evenness > 0.5


def _names_too_late(split: Split, rivals: list[Split], wanted: tuple[str, ...]) -> bool:
    """Whether it finds the names only below the header that another delimiter finds.

    Unlike the test of widths, this still works if there is a footnote or a broken row.
    """
    if (index := split.row_naming(wanted)) is None:
        return False
    return any(
        rival.rows[header].line < split.rows[index].line
        for rival in filter(_is_mostly_delimited, rivals)
        if (header := rival.row_naming(wanted)) is not None
    )


def _is_even(split: Split, settings: Settings) -> bool:
    if split.dialect.delimiter == " ":  # any prose has spaces
        asked_for = set(settings.wanted) & {str(at + 1) for at in range(1, split.width)}
        return settings.takes_words and bool(asked_for) and split.evenness == 1
    return split.evenness > 0.5 if settings.takes_words else split.evenness == 1


def _fullest(splits: list[Split]) -> Split:
    most = max(len(split.data) for split in splits)

    def merit(split: Split) -> tuple[bool, int, int, bool]:
        explains_most = len(split.data) >= _NEARLY_ALL * most
        numbers_only = bool(split.data) and split.all_numbers
        return explains_most, split.header_fit, len(split.data), numbers_only

    return max(splits, key=merit)


def _one_column_or(best: Split, single: Split, settings: Settings) -> Split:
    delimiter = best.dialect.delimiter
    if len(single.data) < len(best.data) or (best.header_fit == 2 and delimiter != " "):
        return best
    if len(single.data) > len(best.data) or any(map(is_word, best.data[0].cells)):
        return single
    # Every row is one number with a comma or a space in it, or else two numbers.
    if delimiter == settings.decimal:
        return single
    if best.header_fit or settings.several_columns or "2" in settings.wanted:
        return best
    if best.numbered_by_pandas:
        return best
    first_cells = [row.cells[0] for row in best.data]
    could_be_row_names = len(set(first_cells)) == len(first_cells)
    if settings.decimal or (best.above and not could_be_row_names):
        return single
    example = single.data[0]
    raise InputError(
        f"line {example.line}: {quoted(example.cells[0])} may be one number or several "
        "cells; pass --decimal , (or --decimal .) for one number, "
        f"or --delimiter {delimiter!r} for cells"
    )


def _split_by(
    head: Piece, delimiter: str, settings: Settings, least_width: int = 1
) -> Split:
    dialect = Dialect(delimiter, quoted=settings.quote != "none")
    split = _split(head, dialect, least_width)
    if delimiter == "|" and _has_left_border(split):
        bordered = Dialect("|", quoted=settings.quote == '"', bordered=True)
        return _split(head, bordered, least_width)
    if delimiter == " " and split.above and split.header_fit < 2:
        joined = _split(head, dialect._replace(spaced_units=True), least_width)
        if joined.header_fit == 2:
            return joined
    return split


def _has_left_border(split: Split) -> bool:
    rows = [row for row in split.rows if len(row.cells) > 1]
    return bool(rows) and all(row.text.lstrip().startswith("|") for row in rows)


def _split(head: Piece, dialect: Dialect, least_width: int) -> Split:
    rows: list[Row] = []
    numeric: list[Row] = []
    for row in dialect.rows(head):
        margin = COMMENT.match(row.text) or dialect.is_rule(row.text)
        if margin or not any(map(str.strip, row.cells)):
            continue
        rows.append(row)
        if any(map(is_number, row.cells)):
            numeric.append(row)
        if len(numeric) == _DATA_ROWS:
            break
    if not numeric:
        numeric = _with_one_unit(rows)
    widths = Counter(len(row.cells) for row in numeric if len(row.cells) >= least_width)
    if not widths:
        common = Counter(len(row.cells) for row in reversed(rows)).most_common(1)
        return Split(head, dialect, rows, common[0][0] if rows else 0, [], [])
    first = rows.index(numeric[0])
    above = rows[first - 1].cells if first else []
    width = max(widths, key=lambda size: (widths[size], size == len(above)))
    data = [row for row in numeric if len(row.cells) == width]
    return Split(head, dialect, rows, width, data, above)


def _with_one_unit(rows: list[Row]) -> list[Row]:
    """An unfamiliar unit shows itself by being the same in several rows."""
    units = [spelling(row.cells[-1]).unit for row in rows]
    if len(set(filter(None, units))) != 1 or sum(map(bool, units)) < 2:
        return []
    return [row for row, unit in zip(rows, units, strict=True) if unit]
