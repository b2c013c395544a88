"""Small pieces of English that every layer needs. This stays free of NumPy."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def quoted(cell: str | float) -> str:
    text = cell.strip() if isinstance(cell, str) else repr(cell).removesuffix(".0")
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + more
