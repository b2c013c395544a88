"""The colours and weights of everything that we print on a terminal, and when to use them.

The result and its verdict are the strongest, and the assumptions the faintest. Only the
terminal's own palette is used, so that its theme keeps them legible on any background.
Errors and help use this module, so it must not import NumPy.
"""

import os
from collections.abc import Callable
from functools import cache
from typing import TextIO

# Each style is written in Rich's notation.
STRONG = "bold"
FAINT = "dim"
TYPED = "cyan"  # a flag or a command that the user can type
ERROR = "bold red"
VERDICT_COLOURS = {
    "shown": "green",
    "refuted": "red",
    "undecided": "yellow",
    "not met": "red",
}

# Takes a text and a style, and returns the text in that style. The text is never read as
# markup.
Paint = Callable[[str, str], str]


def wants_colour() -> bool:
    """Whether the environment allows colour on a terminal."""
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def is_terminal(stream: TextIO | None) -> bool:
    """Whether a standard stream is a terminal. Python sets a closed one to None."""
    return stream is not None and stream.isatty()


def make_painter(terminal: bool) -> Paint:
    """Return the function that styles text. It changes nothing in a pipe, or without colour."""
    if not (terminal and wants_colour()):
        return lambda text, _: text
    # Imported here, so that uncoloured output does not pay for Rich in start-up time.
    from rich.color import ColorSystem
    from rich.style import Style

    parse_style = cache(Style.parse)

    def paint(text: str, style: str) -> str:
        """Style each line separately, so that a pager can show any of them alone."""
        return "\n".join(
            parse_style(style).render(line, color_system=ColorSystem.STANDARD)
            for line in text.split("\n")
        )

    return paint
