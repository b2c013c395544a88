"""Render a laid-out table (a `Sheet`) as text: plain for a file or a pipe, or styled for a terminal.

Plain output has the same layout wherever it is run. On a terminal, the table is fitted to
the width, and verdicts are coloured.
"""

import re
import shutil
import textwrap
from collections.abc import Collection, Iterable, Iterator

from catoni_cli.report.renderers.cell_style import cell_style, pad_cells
from catoni_cli.report.renderers.sheet import (
    COLUMN_GAP,
    VACUOUS_MARK,
    Sheet,
    SheetColumn,
)
from catoni_cli.report.terminal_style import (
    FAINT,
    STRONG,
    TYPED,
    VERDICT_COLOURS,
    Paint,
    make_painter,
)
from catoni_cli.report.text import escape_for_encoding, wrap_label

_PROSE_WIDTH = 80
_MAX_PROSE_WIDTH = 100
_ROWS_AT_ONCE = 20_000
_MAX_RICH_ROWS = 200  # Rich takes about a millisecond a row
_RULE = "─"
_VERDICT_WORD = re.compile("|".join(VERDICT_COLOURS), re.IGNORECASE)


def prose_width(terminal: bool) -> int:
    """Return the width to wrap sentences to. It is fixed, except on a terminal."""
    if not terminal:
        return _PROSE_WIDTH
    return min(shutil.get_terminal_size().columns, _MAX_PROSE_WIDTH)


def wrap_paragraphs(paragraphs: Iterable[str], width: int = _PROSE_WIDTH) -> str:
    """Wrap paragraphs to a width, breaking only at spaces.

    An indented paragraph is a command or a formula, and stays on one line.
    """
    wrapper = textwrap.TextWrapper(
        width, break_long_words=False, break_on_hyphens=False
    )
    return "".join(
        f"{text if text.startswith('  ') else wrapper.fill(text)}\n"
        for text in paragraphs
    )


def align_row(cells: list[str], widths: list[int], numeric: list[bool]) -> str:
    """Join one row's cells into a line, with numbers aligned right and words aligned left."""
    return COLUMN_GAP.join(
        pad_cells([cell], width, align_right)[0]
        for cell, width, align_right in zip(cells, widths, numeric, strict=True)
    ).rstrip()


def _title_line(columns: list[SheetColumn]) -> str:
    return align_row(
        [column.title for column in columns],
        [column.width for column in columns],
        [column.numeric for column in columns],
    )


def _rule_line(columns: list[SheetColumn], stroke: str) -> str:
    """Return the line under the titles, drawn with the character `stroke`."""
    return COLUMN_GAP.join(stroke * column.width for column in columns)


def _body_lines(
    columns: list[SheetColumn], paint: Paint | None = None
) -> Iterator[str]:
    """Yield the body of the table, many lines at a time, styled if `paint` is given."""
    for start in range(0, len(columns[0].cells), _ROWS_AT_ONCE):
        cells_by_column = []
        for column in columns:
            cells = column.cells[start : start + _ROWS_AT_ONCE]
            cells = pad_cells(cells, column.width, column.numeric)
            cells_by_column.append(
                _paint_cells(column, cells, paint) if paint else cells
            )
        lines = map(COLUMN_GAP.join, zip(*cells_by_column, strict=True))
        yield "\n".join(map(str.rstrip, lines)) + "\n"


def _paint_cells(column: SheetColumn, cells: list[str], paint: Paint) -> list[str]:
    """Style a column's cells. Only verdicts and vacuous bounds have a style."""
    if column.field != "verdict" and VACUOUS_MARK not in "".join(cells):
        return cells
    painted = {cell: paint(cell, cell_style(column, cell)) for cell in set(cells)}
    return list(map(painted.__getitem__, cells))


def render_verdict(verdict: str, *, terminal: bool) -> str:
    """Wrap the verdict sentence. On a terminal it is bold, and a word such as "Shown" is coloured."""
    paint = make_painter(terminal)
    text = wrap_paragraphs([verdict], prose_width(terminal))
    if not (opening := _VERDICT_WORD.match(text)):
        return paint(text, STRONG)
    word = opening[0]
    colour = VERDICT_COLOURS[word.lower()]
    return paint(word, f"{STRONG} {colour}") + paint(text[len(word) :], STRONG)


def render_plain(sheet: Sheet) -> Iterator[str]:
    """Yield the sheet as plain text, for a file or a pipe."""
    yield wrap_paragraphs(sheet.heading) + "\n"
    yield f"{_title_line(sheet.columns)}\n{_rule_line(sheet.columns, '-')}\n"
    yield from _body_lines(sheet.columns)
    if sheet.footer:
        yield "\n" + wrap_paragraphs(sheet.footer)


def _footer_style(text: str, footnotes: Collection[str]) -> str:
    """Return the style of a footer's line. Warnings and advice keep the full brightness."""
    if text.startswith("  "):
        return TYPED
    return FAINT if text in footnotes else ""


def render_for_terminal(
    sheet: Sheet, encoding: str, footnotes: Collection[str]
) -> Iterator[str]:
    """Yield the sheet for a terminal, in colour and fitted to its width.

    Rich draws a short table, and wraps its labels. A long table has one line for each row.
    `footnotes` are the lines of the footer to show faintly, such as the assumptions.
    """
    terminal_width = shutil.get_terminal_size().columns
    paint, width = make_painter(terminal=True), prose_width(terminal=True)
    if sheet.verdict:
        yield render_verdict(sheet.verdict, terminal=True)
    yield paint(wrap_paragraphs(sheet.answer[:1], width), STRONG)
    yield wrap_paragraphs(sheet.answer[1:], width)
    for line in sheet.shared_label_lines:
        yield "\n".join(wrap_label(line, terminal_width)) + "\n"
    stroke = _RULE if escape_for_encoding(_RULE, encoding) == _RULE else "-"
    if len(sheet.columns[0].cells) <= _MAX_RICH_ROWS:
        # Imported here, since it loads Rich, which costs start-up time.
        from catoni_cli.report.renderers.rich_table import rich_tables

        for table in rich_tables(sheet, terminal_width):
            yield "\n" + table.replace(_RULE, stroke)
    else:
        for columns in sheet.blocks(terminal_width):
            yield f"\n{_title_line(columns)}\n{paint(_rule_line(columns, stroke), FAINT)}\n"
            yield from _body_lines(columns, paint)
    if sheet.footer:
        yield "\n"
    for text in sheet.footer:
        yield paint(wrap_paragraphs([text], width), _footer_style(text, footnotes))
