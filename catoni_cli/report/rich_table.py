"""A table fitted to a terminal: labels wrap, and numbers stay whole. Only a terminal imports this."""

from collections.abc import Iterator
from io import StringIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from catoni_cli.report.sheet import GAP, Sheet, SheetColumn
from catoni_cli.report.tables import padded, style_of, wants_colour
from catoni_cli.report.text import folded

_NARROWEST_LABEL = 16  # rather than wrap labels more, a table is split


def rich_tables(sheet: Sheet, room: int) -> Iterator[str]:
    """Rich would cut numbers to make a table fit, so every width is settled here."""
    narrowest = _narrowed(sheet.columns, _NARROWEST_LABEL)
    split = sheet._replace(columns=narrowest, keys=sheet.keys or _keys(narrowest))
    whole = dict(zip(map(id, narrowest), sheet.columns, strict=True))
    for block in split.blocks(room):
        columns = [whole[id(column)] for column in block]
        tries = (_narrowed(columns, most) for most in range(room, _NARROWEST_LABEL, -1))
        yield _drawn(next((one for one in tries if _width(one) <= room), block))


def _narrowed(columns: list[SheetColumn], most: int) -> list[SheetColumn]:
    return [
        one if one.numeric else one._replace(width=min(one.width, most))
        for one in columns
    ]


def _width(columns: list[SheetColumn]) -> int:
    return sum(column.width + len(GAP) for column in columns) - len(GAP)


def _keys(columns: list[SheetColumn]) -> int:
    """How many columns it takes to reach the last that names a row."""
    names = ("column", "group", "baseline", "q", "method", "eps")
    places = [place for place, one in enumerate(columns[:-1]) if one.field in names]
    return min(max(places, default=0) + 1, len(columns) - 1)


def _text(column: SheetColumn, cell: str) -> Text:
    """As a `Text`, it is never read as markup. Rich would strip a number's room for a mark."""
    if column.numeric:
        return Text(padded([cell], column.width, True)[0], style_of(column, cell))
    return Text("\n".join(folded(cell, column.width)), style_of(column, cell))


def _drawn(columns: list[SheetColumn]) -> str:
    table = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, 1, 0, 0),
        border_style="dim",
    )
    for column in columns:
        table.add_column(_text(column, column.title), no_wrap=True)
    for row in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*map(_text, columns, row))
    console = Console(
        file=(screen := StringIO()),
        width=_width(columns),
        height=1,  # or a dumb terminal's width is taken to be 80
        color_system="standard" if wants_colour() else None,
    )
    console.print(table)
    return screen.getvalue()
