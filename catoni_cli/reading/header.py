"""Work out which row of the head, if any, holds the columns' names."""

import re
from itertools import pairwise

from catoni_cli.errors import InputError
from catoni_cli.reading.cells import is_missing, is_number, is_word, quoted
from catoni_cli.reading.delimiters import Split, is_comment, is_rule
from catoni_cli.reading.settings import Settings
from catoni_cli.reading.table import name_key

_YEAR = re.compile(r"(18|19|20)\d\d")


def header_index(split: Split, numeric: list[int], settings: Settings) -> int | None:
    """`numeric` lists the columns that hold numbers."""
    if settings.header is False:
        return None
    rows = split.rows
    first = rows.index(split.data[0]) if split.data else len(rows)
    named = _row_with_wanted_names(split, first, settings)
    if named is not None:
        return named
    above = _header_above(split, first, numeric, settings)
    if not split.data:
        return 0 if settings.header and above is None else above
    if above is None:
        return first if settings.header or _numbers_are_names(split, numeric) else None
    complete = (
        all(map(str.strip, rows[above].cells[1:]))
        and rows[above].line + 1 == rows[first].line
    )
    return first if not complete and _numbers_are_names(split, numeric) else above


def has_row_names(rows: list[list[str]]) -> bool:
    """Whether the first fields could be R's row names."""
    names = [cells[0].strip() for cells in rows]
    return len(set(names)) == len(names) and all(
        name.isdecimal() or is_word(name) for name in names
    )


def _row_with_wanted_names(split: Split, first: int, settings: Settings) -> int | None:
    # A small number may be a position, so it marks nothing.
    wanted = {
        name_key(name)
        for name in settings.wanted
        if not (name.isdecimal() and float(name) <= split.width)
    }
    matches = [
        index
        for index, row in enumerate(split.rows[: first + 30])
        if wanted
        and len(row.cells) >= split.width - 1
        and wanted <= set(map(name_key, row.cells))
    ]
    return (
        max((index for index in matches if index <= first), default=matches[0])
        if matches
        else None
    )


def _header_above(
    split: Split, first: int, numeric: list[int], settings: Settings
) -> int | None:
    """The fullest row in the block of text just above the data. Titles and group names are sparser."""
    rows = split.rows
    fullness = {
        index: count
        for index in range(first)
        if (count := _fullness(rows[index].cells, split, numeric))
    }
    if not fullness:
        # Names that are split as the data are, but do not fit them, are a header for the reader to refuse.
        adjacent = (
            0 < first < len(rows) and rows[first - 1].line + 1 == rows[first].line
        )
        misfit = (
            adjacent
            and split.delimiter != " "
            and sum(map(is_word, rows[first - 1].cells)) > 1
        )
        return first - 1 if misfit else None
    top = max(fullness)
    while top and rows[top - 1].line + 1 == rows[top].line:
        top -= 1
    header = max(
        (index for index in fullness if index >= top), key=fullness.__getitem__
    )
    rivals = [
        index
        for index in fullness
        if index < header and fullness[index] >= fullness[header]
    ]
    if settings.strict and rivals:
        raise InputError(
            f"line {rows[header].line} may be the header, or a failed measurement under line {rows[rivals[0]].line}; "
            "under a gate, name the column with -c or drop the titles with --skip"
        )
    return header


def _fullness(cells: list[str], split: Split, numeric: list[int]) -> int:
    """How many distinct names the row would give; 0 if it cannot be the header."""
    width, data = split.width, [row.cells for row in split.data]
    if is_comment(cells) or is_rule(cells):
        return 0
    if not any(map(str.strip, cells[width:])):
        cells = cells[:width]
    if len(cells) == width - 1 and not any(row[-1].strip() for row in data):
        cells = [*cells, ""]
    elif len(cells) == width - 1 and has_row_names(data):
        cells = ["", *cells]
    if len(cells) != width or (
        numeric and not any(is_word(cells[column]) for column in numeric)
    ):
        return 0
    return len({cell.strip() for cell in cells} - {""})


def _numbers_are_names(split: Split, numeric: list[int]) -> bool:
    """Whether the first row with numbers is a header all the same: years, or pandas's 0, 1, 2."""
    row, *below = split.data
    cells = [cell.strip() for cell in row.cells]
    numbers = [cell for cell in cells if is_number(cell)]
    doubtful = worded = any(is_word(cells[column]) for column in numeric)
    if below and all(cell.isdecimal() for cell in numbers):
        under = [other.cells[cells.index(numbers[-1])].strip() for other in below]
        steps = {float(after) - float(before) for before, after in pairwise(numbers)}
        years = all(map(_YEAR.fullmatch, numbers)) and not any(
            map(_YEAR.fullmatch, under)
        )
        counting = (
            numbers[0] in ("0", "1") and steps <= {1} and len(numbers) >= len(cells) - 1
        )
        regular = len(steps) == 1 and 0 < abs(min(steps)) <= 10
        if years and (worded or (regular and len(cells) > 2)):
            return True
        if counting and cells[:2] == ["", "0"]:
            return True
        fractional = len(below) > 2 and not any(
            cell.isdecimal() or is_missing(cell) for cell in under
        )
        doubtful |= (years and (regular or len(numbers) < len(cells))) or (
            counting and len(numbers) > 1 and fractional
        )
    if doubtful and row is split.rows[0]:
        text = quoted(", ".join(cells))
        raise InputError(
            f"line {row.line} ({text}) may be a header or data; pass --header or --no-header"
        )
    return False
