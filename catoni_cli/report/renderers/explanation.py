"""Render the paragraphs of `--explain` as text, Markdown or LaTeX.

In every format a long formula gets a line of its own, and no formula is broken across lines,
unless it would run off a LaTeX page. An empty paragraph separates one theorem from the next.
"""

import re
from collections.abc import Callable, Iterable

from catoni_cli.report.formulas.finding import Block, split_blocks
from catoni_cli.report.formulas.latex import formula_in_latex
from catoni_cli.report.formulas.unicode import formula_in_unicode
from catoni_cli.report.renderers.mathematics import (
    sentence_in_latex,
    sentence_in_markdown,
)
from catoni_cli.report.renderers.text_table import prose_width, wrap_paragraphs
from catoni_cli.report.terminal_style import FAINT, STRONG, make_painter
from catoni_cli.report.text import escape_controls

_INDENT = "    "
_LONGEST_ON_A_PAGE = 70  # characters of an ASCII formula that fit LaTeX's article class
# Stands for a formula's spaces while lines are wrapped. Control characters have been escaped
# by then, so no text contains it.
_UNBREAKABLE_SPACE = "\0"
_METHOD_TITLE = re.compile(r"^Method [^.]+\.")


def _join_pieces(
    block: Block, as_prose: Callable[[str], str], as_formula: Callable[[str], str]
) -> str:
    return "".join(
        as_formula(piece.text) if piece.is_formula else as_prose(piece.text)
        for piece in block.pieces
    ).strip()


def explanation_as_text(
    paragraphs: Iterable[str], *, terminal: bool = False, encoding: str = "utf-8"
) -> str:
    """Return an explanation as wrapped text: ASCII, or with mathematical signs on a UTF-8 terminal."""
    paint = make_painter(terminal)
    use_unicode = terminal and encoding.lower() == "utf-8"

    def as_formula(formula: str) -> str:
        text = formula_in_unicode(formula) if use_unicode else formula
        return text.replace(" ", _UNBREAKABLE_SPACE)

    rendered = []
    for paragraph in map(escape_controls, paragraphs):
        lines = [
            _INDENT * block.displayed + _join_pieces(block, str, as_formula)
            for block in split_blocks(paragraph)
        ]
        text = wrap_paragraphs(lines or [""], prose_width(terminal))
        text = text.replace(_UNBREAKABLE_SPACE, " ")
        if paragraph.startswith("Source: "):
            text = paint(text, FAINT)
        rendered.append(_METHOD_TITLE.sub(lambda title: paint(title[0], STRONG), text))
    # A terminal has the room for a blank line between paragraphs.
    separator = "\n" if terminal else ""
    return separator.join(rendered).rstrip("\n") + "\n"


def _typeset_blocks(
    paragraph: str, as_prose: Callable[[str], str], display: Callable[[str], str]
) -> list[str]:
    """Typeset a paragraph's blocks. `display` is given each displayed formula, in ASCII."""
    return [
        display(_join_pieces(block, str, str))
        if block.displayed
        else _join_pieces(
            block, as_prose, lambda text: f"${formula_in_latex(text, displayed=False)}$"
        )
        for block in split_blocks(escape_controls(paragraph))
    ]


def _display_in_markdown(formula: str) -> str:
    return f"$$\n{formula_in_latex(formula, displayed=True)}\n$$"


def _display_in_latex(formula: str) -> str:
    """Display a formula. One that may be wider than the page can continue on a second line."""
    latex = formula_in_latex(formula, displayed=True)
    if len(formula) <= _LONGEST_ON_A_PAGE:
        return rf"\[ {latex} \]"
    # TeX breaks only inline mathematics, and never between \left and \right.
    latex = latex.replace(r"\left", r"\biggl").replace(r"\right", r"\biggr")
    return rf"\begin{{center}}$\displaystyle {latex}$\end{{center}}"


def explanation_as_markdown(paragraphs: Iterable[str]) -> str:
    """Return an explanation as Markdown, with its formulas between dollar signs."""
    blocks = [
        _METHOD_TITLE.sub(r"**\g<0>**", block)
        for paragraph in paragraphs
        for block in _typeset_blocks(
            paragraph, lambda text: sentence_in_markdown(text, ()), _display_in_markdown
        )
    ]
    return "\n\n".join(blocks) + "\n"


def explanation_as_latex(paragraphs: Iterable[str]) -> str:
    """Return an explanation as paragraphs of LaTeX that need no extra package."""
    typeset = []
    for paragraph in filter(None, paragraphs):
        blocks = _typeset_blocks(
            paragraph, lambda text: sentence_in_latex(text, ()), _display_in_latex
        )
        typeset.append(_METHOD_TITLE.sub(r"\\paragraph{\g<0>}", "\n".join(blocks)))
    return "\n\n".join(typeset) + "\n"
