"""A first column that the header leaves out, as R and pandas do with the rows' names."""

import re
from itertools import pairwise

from catoni_cli.errors import InputError
from catoni_cli.reading.cells import spelling
from catoni_cli.reading.layout.columns import is_counter, names_a_counter
from catoni_cli.reading.layout.delimiters import Split
from catoni_cli.reading.layout.dialect import SPACE_BEFORE_UNIT, Row

_ROWS_MEASURED = 5


def has_row_names(header: Row, split: Split) -> bool:
    """The extra field may as well be on the right, so this takes evidence."""
    rows = [row.cells for row in split.data]
    if _is_indented(header, split):
        return _lines_up(header, split)
    names = [cells[0].strip() for cells in rows]
    last_filled = 2 * sum(bool(cells[-1].strip()) for cells in rows) > len(rows)
    if not last_filled or len(set(names)) < len(names):
        return False
    if names_a_counter(header.cells[0]):
        return False
    if all(row.text.startswith('"') for row in (header, *split.data)):
        return True
    if split.dialect.delimiter == ",":
        pairs = [list(pairwise(cells[1:])) for cells in rows]
        if all(any(spelling(",".join(two)).readable for two in row) for row in pairs):
            return False  # the extra field may come from a comma inside a number
    return len(rows) > 1 and is_counter([spelling(name).with_point for name in names])


def refuse_shifted_names(header: Row, split: Split) -> None:
    """A name of two words can make up for the one that the first column lacks."""
    if _is_indented(header, split) and not _lines_up(header, split):
        raise InputError(
            f"line {header.line}: the names do not stand one above each column, perhaps "
            f"for a space in one; pass --skip {header.line} --no-header and a column's "
            "position"
        )


def _is_indented(header: Row, split: Split) -> bool:
    """Whether, among spaces, no name stands above the first column."""
    rows = [row for row in split.data if row.line > header.line][:_ROWS_MEASURED]
    if split.dialect.delimiter != " " or not rows:
        return False
    start = _spans(header, split)[0][0]
    return all(_spans(row, split)[0][1] < start for row in rows)


def _lines_up(header: Row, split: Split) -> bool:
    """Whether each name stands above one of the other columns."""
    names, cells = _spans(header, split), _spans(split.data[-1], split)[1:]
    return len(names) == len(cells) and all(
        name[0] < cell[1] and cell[0] < name[1]
        for name, cell in zip(names, cells, strict=True)
    )


def _spans(row: Row, split: Split) -> list[tuple[int, int]]:
    """Where each cell starts and ends in the line as it was written."""
    above = row.line - split.head.line
    line = split.head.data.split(b"\n", above + 1)[above].decode().expandtabs()
    if split.dialect.spaced_units:
        line = re.sub(SPACE_BEFORE_UNIT, "_", line)
    return [cell.span() for cell in re.finditer(r'"[^"]*"|[^ \r]+', line)]
