"""Tables to paste into a document: Markdown and LaTeX."""

from collections.abc import Collection, Iterator

from catoni_cli.report.mathematics import (
    formula_in_latex,
    sentence_in_latex,
    sentence_in_markdown,
)
from catoni_cli.report.sheet import NO_VALUE, VACUOUS_MARK, Sheet, SheetColumn
from catoni_cli.report.tables import padded
from catoni_cli.report.text import for_latex, for_markdown, width_of

_PAGE_WIDTH = 64  # characters of a table that fit the text of LaTeX's article class
_SHORTEST_RULE = 4
_NOT_NUMBERS = {"": "", NO_VALUE: "--", "inf": r"$\infty$", "-inf": r"$-\infty$"}


def _is_command(text: str) -> bool:
    return text.startswith("  ")


def _markdown_column(column: SheetColumn) -> list[str]:
    """Padded, so that the source reads as a table too."""
    cells = [for_markdown(text) for text in (column.title, *column.cells)]
    width = max(_SHORTEST_RULE, *map(width_of, cells))
    title, *body = padded(cells, width, column.numeric)
    rule = ":".rjust(width, "-") if column.numeric else ":".ljust(width, "-")
    return [title, rule, *body]


def markdown(sheet: Sheet, labels: Collection[str]) -> Iterator[str]:
    for place, text in enumerate(sheet.heading):
        sentence = sentence_in_markdown(text, labels)
        yield f"{sentence}\n\n" if place else f"**{sentence}**\n\n"
    for row in zip(*map(_markdown_column, sheet.columns), strict=True):
        yield f"| {' | '.join(row)} |\n"
    previous = ""
    for text in sheet.footer:
        if not (_is_command(text) and _is_command(previous)):
            yield "\n"
        if _is_command(text):
            yield f"    {text.strip()}\n"
        else:
            yield f"{sentence_in_markdown(text, labels)}\n"
        previous = text


def _latex_number(cell: str) -> str:
    number = cell.rstrip(VACUOUS_MARK + " ")
    spelled = (
        _NOT_NUMBERS[number] if number in _NOT_NUMBERS else formula_in_latex(number)
    )
    # The mark takes no room, so that the digits stay in line.
    return spelled + r"\rlap{$^*$}" if cell.endswith(VACUOUS_MARK) else spelled


def _tabular(columns: list[SheetColumn], labels: Collection[str]) -> Iterator[str]:
    sides = "".join("r" if column.numeric else "l" for column in columns)
    titles = (sentence_in_latex(column.title, labels) for column in columns)
    yield f"\\begin{{tabular}}{{{sides}}}\n\\hline\n"
    yield " & ".join(titles) + " \\\\\n\\hline\n"
    cells = (
        map(_latex_number if column.numeric else for_latex, column.cells)
        for column in columns
    )
    for row in zip(*cells, strict=True):
        yield " & ".join(row) + " \\\\\n"
    yield "\\hline\n\\end{tabular}\n"


def latex(sheet: Sheet, labels: Collection[str]) -> Iterator[str]:
    """It needs no package. The answer is the caption, and the terms are notes below."""
    if not sheet.heading:  # for a float and a caption of the author's own
        blocks = ("".join(_tabular(one, labels)) for one in sheet.blocks(_PAGE_WIDTH))
        yield "\\par\\medskip\n".join(blocks)
        return
    yield "\\begin{table}\n\\centering\n"
    yield f"\\caption{{{sentence_in_latex(' '.join(sheet.heading), labels)}}}\n"
    for columns in sheet.blocks(_PAGE_WIDTH):
        yield "\\par\\medskip\n"
        yield from _tabular(columns, labels)
    if sheet.footer:
        yield "\\par\\medskip\n\\begin{minipage}{\\linewidth}\n\\footnotesize\n"
        for text in sheet.footer:
            if _is_command(text):
                yield f"\\texttt{{{for_latex(text.strip())}}}\\par\n"
            else:
                yield f"{sentence_in_latex(text, labels)}\\par\n"
        yield "\\end{minipage}\n"
    yield "\\end{table}\n"
