"""Tables in plain text, and on a terminal."""

import os
import re
import shutil
import textwrap
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import repeat

from catoni_cli.report.sheet import GAP, VACUOUS_MARK, Sheet, SheetColumn
from catoni_cli.report.text import folded, showable, width_of

_PROSE_WIDTH = 80
_WIDEST_PROSE = 100
_ROWS_AT_ONCE = 20_000
_MOST_RICH_ROWS = 200  # Rich takes about a millisecond a row
_RULE = "─"
_COLOURS = {"shown": "green", "refuted": "red", "undecided": "yellow", "not met": "red"}
_OPENING = re.compile("|".join(_COLOURS), re.IGNORECASE)

Paint = Callable[[str, str], str]  # a text, in one of Rich's styles


def wrapped(paragraphs: Iterable[str], width: int = _PROSE_WIDTH) -> str:
    """Paragraphs broken at spaces only. An indented one is a command or a formula, and stays whole."""
    wrapper = textwrap.TextWrapper(
        width, break_long_words=False, break_on_hyphens=False
    )
    return "".join(
        f"{text if text.startswith('  ') else wrapper.fill(text)}\n"
        for text in paragraphs
    )


def padded(cells: list[str], width: int, right: bool) -> list[str]:
    pad = str.rjust if right else str.ljust
    if "".join(cells).isascii():
        return list(map(pad, cells, repeat(width)))
    return [pad(cell, width + len(cell) - width_of(cell)) for cell in cells]


def aligned(cells: list[str], widths: list[int], numeric: list[bool]) -> str:
    return GAP.join(
        padded([cell], width, right)[0]
        for cell, width, right in zip(cells, widths, numeric, strict=True)
    ).rstrip()


def _titles(columns: list[SheetColumn]) -> str:
    return aligned(
        [column.title for column in columns],
        [column.width for column in columns],
        [column.numeric for column in columns],
    )


def _rule(columns: list[SheetColumn], stroke: str) -> str:
    return GAP.join(stroke * column.width for column in columns)


def _rows(columns: list[SheetColumn], paint: Paint | None = None) -> Iterator[str]:
    for start in range(0, len(columns[0].cells), _ROWS_AT_ONCE):
        parts = []
        for column in columns:
            cells = column.cells[start : start + _ROWS_AT_ONCE]
            cells = padded(cells, column.width, column.numeric)
            parts.append(_painted(column, cells, paint) if paint else cells)
        lines = map(GAP.join, zip(*parts, strict=True))
        yield "\n".join(map(str.rstrip, lines)) + "\n"


def style_of(column: SheetColumn, cell: str) -> str:
    if column.field == "verdict":
        return _COLOURS.get(cell.strip(), "")
    return "dim" if column.numeric and VACUOUS_MARK in cell else ""


def _painted(column: SheetColumn, cells: list[str], paint: Paint) -> list[str]:
    if column.field != "verdict" and VACUOUS_MARK not in "".join(cells):
        return cells
    painted = {cell: paint(cell, style_of(column, cell)) for cell in set(cells)}
    return list(map(painted.__getitem__, cells))


def _painted_verdict(text: str, paint: Paint) -> str:
    if not (opening := _OPENING.match(text)):
        return paint(text, "bold")
    word = opening[0]
    colour = _COLOURS[word.lower()]
    return paint(word, f"bold {colour}") + paint(text[len(word) :], "bold")


def plain(sheet: Sheet) -> Iterator[str]:
    yield wrapped(sheet.heading) + "\n"
    yield f"{_titles(sheet.columns)}\n{_rule(sheet.columns, '-')}\n"
    yield from _rows(sheet.columns)
    if sheet.footer:
        yield "\n" + wrapped(sheet.footer)


def wants_colour() -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _painter() -> Paint:
    if not wants_colour():
        return lambda text, _: text
    from rich.color import ColorSystem
    from rich.style import Style

    parsed = cache(Style.parse)
    return lambda text, style: parsed(style).render(
        text, color_system=ColorSystem.STANDARD
    )


def for_terminal(sheet: Sheet, encoding: str) -> Iterator[str]:
    room, paint = shutil.get_terminal_size().columns, _painter()
    width = min(room, _WIDEST_PROSE)
    if sheet.verdict:
        verdict = wrapped([sheet.verdict], width).rstrip()
        yield _painted_verdict(verdict, paint) + "\n"
    if sheet.answer:
        yield paint(wrapped(sheet.answer[:1], width).rstrip(), "bold") + "\n"
        yield wrapped(sheet.answer[1:], width)
    for line in sheet.shared:
        yield "\n".join(folded(line, room)) + "\n"
    stroke = _RULE if showable(_RULE, encoding) == _RULE else "-"
    if len(sheet.columns[0].cells) <= _MOST_RICH_ROWS:
        from catoni_cli.report.rich_table import rich_tables

        for table in rich_tables(sheet, room):
            yield "\n" + table.replace(_RULE, stroke)
    else:
        for columns in sheet.blocks(room):
            yield f"\n{_titles(columns)}\n{paint(_rule(columns, stroke), 'dim')}\n"
            yield from _rows(columns, paint)
    if sheet.footer:
        yield "\n" + wrapped(sheet.footer, width)
