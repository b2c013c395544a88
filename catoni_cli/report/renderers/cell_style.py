"""Pad and colour the cells of a table, in the same way for every renderer that needs it."""

from itertools import repeat

from catoni_cli.report.renderers.sheet import VACUOUS_MARK, SheetColumn
from catoni_cli.report.terminal_style import FAINT, VERDICT_COLOURS
from catoni_cli.report.text import display_width


def pad_cells(cells: list[str], width: int, align_right: bool) -> list[str]:
    """Pad each cell with spaces, so that it fills `width` terminal columns."""
    pad = str.rjust if align_right else str.ljust
    if "".join(cells).isascii():
        return list(map(pad, cells, repeat(width)))
    # Python pads by counting characters, but a character may fill no column, or two.
    return [pad(cell, width + len(cell) - display_width(cell)) for cell in cells]


def cell_style(column: SheetColumn, cell: str) -> str:
    """Return a cell's Rich style: a colour for a verdict, dim for a vacuous bound, or none."""
    if column.field == "verdict":
        return VERDICT_COLOURS.get(cell.strip(), "")
    return FAINT if column.numeric and VACUOUS_MARK in cell else ""
