"""Messages and progress on stderr, which keep standard output for the answer.

The entry point imports this module on every run, so it must not import NumPy.
"""

import math
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from catoni_cli.report.terminal_style import (
    ERROR,
    FAINT,
    TYPED,
    is_terminal,
    make_painter,
)
from catoni_cli.report.text import escape_controls

_PROGRESS_DELAY = 0.5  # seconds before progress is shown
_FLAG_PATTERN = r"(?<!\S)--?[a-z][a-z-]*\b"


def write_stderr(text: str) -> None:
    """Write text to stderr as it is.

    A failure is ignored: with stderr closed, the answer and the exit code must still
    come.
    """
    with suppress(OSError, AttributeError):
        sys.stderr.write(text)
        sys.stderr.flush()


def print_message(message: str, *, error: bool = False) -> None:
    """Print "catoni: message" on stderr, with any control characters escaped.

    On a terminal, the prefix of an `error` is red, and flags are coloured, since they are
    usually the remedy.
    """
    text, terminal = escape_controls(message), is_terminal(sys.stderr)
    paint = make_painter(terminal)
    if terminal:
        text = re.sub(_FLAG_PATTERN, lambda flag: paint(flag[0], TYPED), text)
    write_stderr(f"{paint('catoni:', ERROR if error else FAINT)} {text}\n")


def print_notices(notices: Sequence[str]) -> None:
    """Print the notices, if there are any, together on one line of stderr."""
    if notices:
        print_message("; ".join(notices))


@contextmanager
def progress(
    template: str, unit: float = 1, *, enabled: bool = True
) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the amount of work done so far.

    If stderr is a terminal and the work takes a while, it shows a spinner and `template`
    formatted with that amount divided by `unit`.
    """
    on_terminal = enabled and is_terminal(sys.stderr)
    show_after = time.monotonic() + _PROGRESS_DELAY if on_terminal else math.inf
    status: Any = None

    def show(amount_done: int) -> None:
        """Update the spinner, or start it once the delay has passed."""
        nonlocal status
        text = template.format(amount_done / unit)
        if status is not None:
            status.update(text)
        elif time.monotonic() > show_after:
            # Imported late, so that quick runs never pay for loading Rich.
            from rich.console import Console

            status = cleanup.enter_context(
                Console(stderr=True).status(text, spinner="line")
            )

    with ExitStack() as cleanup:
        yield show
