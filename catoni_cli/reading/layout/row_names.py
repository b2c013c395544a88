"""Recognise a first column that the header leaves out.

R writes, and pandas prints, each row's name in a first column that has no name itself,
so the header has one cell fewer than the data. Getting this wrong would shift every name
to the next column. In the examples, " / " separates lines.
"""

import re
from itertools import pairwise

from catoni_cli.errors import InputError
from catoni_cli.reading.layout.columns import is_counter, names_a_counter
from catoni_cli.reading.layout.dialect import SPACE_BEFORE_UNIT, TextRow
from catoni_cli.reading.layout.splits import TrialSplit
from catoni_cli.reading.values.cells import parse_number

_ROWS_MEASURED = 5


def has_row_names(header: TextRow, split: TrialSplit) -> bool:
    """Whether the data's one cell more than the header's is a row name on the left.

    The extra cell may as well be on the right, so this takes evidence.
    """
    if _is_indented(header, split):  # "   x / a  1 / b  2"
        return _names_line_up(header, split)
    rows = [row.cells for row in split.data_rows]
    row_names = [cells[0].strip() for cells in rows]
    # In "a,b / 1,2, / 2,5,", the extra cell comes from a trailing separator.
    last_is_filled = 2 * sum(bool(cells[-1].strip()) for cells in rows) > len(rows)
    if not last_is_filled or len(set(row_names)) < len(row_names):
        return False
    if names_a_counter(header.cells[0]):  # in "id x / 1 5 6", the counter has its name
        return False
    if all(row.text.startswith('"') for row in (header, *split.data_rows)):
        return True  # R quotes the names of both columns and rows
    # In "n,x / 1,2,5 / 2,3,5", the extra cell may come from a decimal comma.
    if split.dialect.delimiter == "," and all(map(_may_hold_split_number, rows)):
        return False
    numbers = [parse_number(name).with_point for name in row_names]
    return len(rows) > 1 and is_counter(numbers)


def refuse_shifted_names(header: TextRow, split: TrialSplit) -> None:
    """Raise an error if an indented header does not line up with the columns.

    In "   wait time / a          1", a name of two words makes up for the one that the
    first column lacks, so counting the cells would not show the fault.
    """
    if _is_indented(header, split) and not _names_line_up(header, split):
        raise InputError(
            f"line {header.line}: the names do not line up with the columns, perhaps because one has "
            f"a space in it; pass --skip {header.line} --no-header and a column's "
            "position"
        )


def _may_hold_split_number(cells: list[str]) -> bool:
    """Whether two neighbouring cells after the first read as one number with a comma."""
    return any(parse_number(",".join(pair)).readable for pair in pairwise(cells[1:]))


def _is_indented(header: TextRow, split: TrialSplit) -> bool:
    """Whether the table is aligned with spaces, and no name is above its first column."""
    rows = [row for row in split.data_rows if row.line > header.line][:_ROWS_MEASURED]
    if split.dialect.delimiter != " " or not rows:
        return False
    first_name = _cell_spans(header, split)[0]
    return all(_cell_spans(row, split)[0].stop < first_name.start for row in rows)


def _names_line_up(header: TextRow, split: TrialSplit) -> bool:
    """Whether the names overlap, one for one, the cells after the first of a data row."""
    names = _cell_spans(header, split)
    cells = _cell_spans(split.data_rows[-1], split)[1:]
    return len(names) == len(cells) and all(
        name.start < cell.stop and cell.start < name.stop
        for name, cell in zip(names, cells, strict=True)
    )


def _cell_spans(row: TextRow, split: TrialSplit) -> list[range]:
    """Return the character positions of each cell, in the line as it was written."""
    # `row.text` will not do, since its runs of spaces have been collapsed.
    index = row.line - split.head.line
    line = split.head.data.split(b"\n", index + 1)[index].decode().expandtabs()
    if split.dialect.spaced_units:
        line = re.sub(SPACE_BEFORE_UNIT, "_", line)
    return [range(*cell.span()) for cell in re.finditer(r'"[^"]*"|[^ \r]+', line)]
