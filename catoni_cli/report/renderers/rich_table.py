"""Draw a short table with Rich, fitted to the terminal: labels wrap, and numbers stay whole.

Rich would cut numbers short to make a table fit, so every width is settled here before Rich
sees the table. Only output to a terminal imports this file, since Rich is slow to load.
"""

from collections.abc import Iterator
from io import StringIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from catoni_cli.report.renderers.cell_style import cell_style, pad_cells
from catoni_cli.report.renderers.sheet import COLUMN_GAP, Sheet, SheetColumn
from catoni_cli.report.terminal_style import FAINT, wants_colour
from catoni_cli.report.text import wrap_label

_MIN_LABEL_WIDTH = 16  # rather than wrap labels more, a table is split


def rich_tables(sheet: Sheet, max_width: int) -> Iterator[str]:
    """Yield the sheet's columns as one or more tables that fit the terminal's width.

    The columns are divided among the tables with the labels at their narrowest. Each table
    then widens its labels again as far as there is room.
    """
    narrowest = _limit_label_widths(sheet.columns, _MIN_LABEL_WIDTH)
    key_count = sheet.key_count or _count_key_columns(narrowest)
    narrow_sheet = sheet._replace(columns=narrowest, key_count=key_count)
    original_by_id = dict(zip(map(id, narrowest), sheet.columns, strict=True))
    for block in narrow_sheet.blocks(max_width):
        columns = [original_by_id[id(column)] for column in block]
        label_widths = range(max_width, _MIN_LABEL_WIDTH, -1)
        layouts = (_limit_label_widths(columns, width) for width in label_widths)
        fitting = (layout for layout in layouts if _table_width(layout) <= max_width)
        yield _draw_table(next(fitting, block))


def _limit_label_widths(
    columns: list[SheetColumn], max_label_width: int
) -> list[SheetColumn]:
    """Return the columns with the width of the labels capped. Numeric columns keep their width."""
    return [
        column
        if column.numeric
        else column._replace(width=min(column.width, max_label_width))
        for column in columns
    ]


def _table_width(columns: list[SheetColumn]) -> int:
    return sum(column.width + len(COLUMN_GAP) for column in columns) - len(COLUMN_GAP)


def _count_key_columns(columns: list[SheetColumn]) -> int:
    """Count the leading columns to repeat when a table is split.

    They run to the last column that names a row, but never include the table's last column.
    """
    label_fields = ("column", "group", "baseline", "q", "method", "eps")
    indices = [
        index
        for index, column in enumerate(columns[:-1])
        if column.field in label_fields
    ]
    return min(max(indices, default=0) + 1, len(columns) - 1)


def _cell_text(column: SheetColumn, cell: str) -> Text:
    """Return a cell as a Rich `Text`, which is never read as markup.

    A number is padded here, since Rich's alignment would strip the trailing space that
    keeps it in line with the numbers marked as vacuous.
    """
    if column.numeric:
        return Text(pad_cells([cell], column.width, True)[0], cell_style(column, cell))
    return Text("\n".join(wrap_label(cell, column.width)), cell_style(column, cell))


def _draw_table(columns: list[SheetColumn]) -> str:
    """Draw one table at exactly its columns' widths, and return the text."""
    table = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, 1, 0, 0),
        border_style=FAINT,
    )
    for column in columns:
        table.add_column(_cell_text(column, column.title), no_wrap=True)
    for row in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*map(_cell_text, columns, row))
    console = Console(
        file=(screen := StringIO()),
        width=_table_width(columns),
        height=1,  # or a dumb terminal's width is taken to be 80
        color_system="standard" if wants_colour() else None,
    )
    console.print(table)
    return screen.getvalue()
