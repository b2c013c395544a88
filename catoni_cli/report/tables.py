"""Tables for people: plain text, a terminal, Markdown and LaTeX."""

import shutil
import textwrap
from collections.abc import Iterable, Iterator

from catoni_cli.report.grid import Grid
from catoni_cli.report.text import for_latex, for_markdown

_PROSE_WIDTH = 80
_MOST_STYLED_CELLS = 2000  # Rich lays out cell by cell, which is slow for a large table
_STYLES = {"shown": "green", "refuted": "red", "undecided": "yellow"}


def wrapped(paragraphs: Iterable[str], width: int = _PROSE_WIDTH) -> str:
    """Paragraphs broken at spaces only. An indented one is a command or a formula, and stays whole."""
    return "".join(
        (
            text
            if text.startswith("  ")
            else textwrap.fill(
                text, width, break_long_words=False, break_on_hyphens=False
            )
        )
        + "\n"
        for text in paragraphs
    )


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _widths(grid: Grid) -> list[int]:
    return [
        max(map(_width, column)) for column in zip(grid.titles, *grid.rows, strict=True)
    ]


def aligned(cells: list[str], widths: list[int], numeric: list[bool]) -> str:
    gaps = [
        " " * (width - _width(cell)) for cell, width in zip(cells, widths, strict=True)
    ]
    parts = (
        gap + cell if right else cell + gap
        for cell, gap, right in zip(cells, gaps, numeric, strict=True)
    )
    return "  ".join(parts).rstrip()


def plain(grid: Grid, width: int = _PROSE_WIDTH) -> Iterator[str]:
    widths = _widths(grid)
    yield wrapped(grid.heading, width) + "\n"
    for row in (grid.titles, ["-" * size for size in widths], *grid.rows):
        yield aligned(row, widths, grid.numeric) + "\n"
    if grid.footer:
        yield "\n" + wrapped(grid.footer, width)


def for_terminal(grid: Grid) -> Iterator[str]:
    """Rich would cut a table that is too wide, so such a table is printed plain."""
    room = shutil.get_terminal_size().columns
    width, widths = min(room, 100), _widths(grid)
    if (
        sum(widths) + 3 * (len(widths) - 1) > room
        or len(grid.rows) * len(widths) > _MOST_STYLED_CELLS
    ):
        yield from plain(grid, width)
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title, size, right in zip(grid.titles, widths, grid.numeric, strict=True):
        table.add_column(
            Text(aligned([title], [size], [right])), width=size, no_wrap=True
        )
    for row in grid.rows:
        styles = (
            _STYLES.get(cell, "")
            if title == "verdict"
            else "dim" * (right and cell.endswith("*"))
            for cell, title, right in zip(row, grid.titles, grid.numeric, strict=True)
        )
        # Padded here, since Rich would drop the space that lines a cell up with a marked one.
        padded = (
            aligned([cell], [size], [right])
            for cell, size, right in zip(row, widths, grid.numeric, strict=True)
        )
        table.add_row(*map(Text, padded, styles))
    console = Console(width=room)
    with console.capture() as drawn:
        console.print(
            Text(wrapped(grid.heading[:1], width), "bold"), end="", soft_wrap=True
        )
        console.print(Text(wrapped(grid.heading[1:], width)), soft_wrap=True)
        console.print(table)
    yield drawn.get()
    if grid.footer:
        yield "\n" + wrapped(grid.footer, width)


def markdown(grid: Grid) -> Iterator[str]:
    yield "".join(f"{for_markdown(text)}\n\n" for text in grid.heading)
    rule = ["---:" if right else ":---" for right in grid.numeric]
    for row in (
        map(for_markdown, grid.titles),
        rule,
        *(map(for_markdown, row) for row in grid.rows),
    ):
        yield f"| {' | '.join(row)} |\n"
    yield "".join(f"\n{for_markdown(text.strip())}\n" for text in grid.footer)


def latex(grid: Grid) -> Iterator[str]:
    yield "\\begin{table}\n\\centering\n"
    yield f"\\caption{{{for_latex(' '.join([*grid.heading, *grid.footer]))}}}\n"
    yield f"\\begin{{tabular}}{{{''.join('r' if right else 'l' for right in grid.numeric)}}}\n\\hline\n"
    for row in (grid.titles, *grid.rows):
        yield (
            " & ".join(map(for_latex, row))
            + " \\\\\n"
            + "\\hline\n" * (row is grid.titles)
        )
    yield "\\hline\n\\end{tabular}\n\\end{table}\n"
