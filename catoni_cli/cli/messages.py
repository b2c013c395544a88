"""Messages on stderr. The entry point uses this too, so it stays free of NumPy."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from catoni_cli.report.text import printable

_PATIENCE = 0.5  # seconds before progress is shown


def aside(text: str) -> None:
    """With stderr closed, the answer and the exit code must still come."""
    with suppress(OSError, AttributeError):
        sys.stderr.write(text)
        sys.stderr.flush()


def tell(message: str) -> None:
    aside(f"catoni: {printable(message)}\n")


def tell_notices(notices: Sequence[str]) -> None:
    if notices:
        tell("; ".join(notices))


@contextmanager
def progress(
    template: str, unit: float = 1, *, enabled: bool = True
) -> Iterator[Callable[[int], None]]:
    """A spinner on a terminal's stderr, once the work has taken a while."""
    on_terminal = enabled and sys.stderr is not None and sys.stderr.isatty()
    due = time.monotonic() + _PATIENCE if on_terminal else math.inf
    status: Any = None

    def show(done: int) -> None:
        nonlocal status
        text = template.format(done / unit)
        if status is not None:
            status.update(text)
        elif time.monotonic() > due:
            from rich.console import Console

            status = cleanup.enter_context(
                Console(stderr=True).status(text, spinner="line")
            )

    with ExitStack() as cleanup:
        yield show
