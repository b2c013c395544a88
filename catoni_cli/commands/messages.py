"""One-line messages on stderr. The entry point uses this too, so it stays free of NumPy."""

import sys

from catoni_cli.report.text import printable


def tell(message: str) -> None:
    print(f"catoni: {printable(message)}", file=sys.stderr)


def tell_notices(notices: list[str]) -> None:
    if notices:
        tell("; ".join(notices))
        notices.clear()
