"""Small pieces of English that every layer needs. This stays free of NumPy."""

from collections.abc import Sequence
from itertools import accumulate

_LONGEST_QUOTE, _LONGEST_LIST = 120, 400  # characters
_CURRENCIES = ("$", "£", "€", "¥")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def with_unit(number: str, unit: str) -> str:
    """A number with the unit of its column's cells, as in "12 ms", "44.7%" or "-$20"."""
    if unit.startswith(_CURRENCIES):
        sign = "-" if number.startswith("-") else ""
        return f"{sign}{unit[0]}{number.removeprefix('-')}{unit[1:]}"
    return f"{number}{unit}" if unit in ("", "%") else f"{number} {unit}"


def quoted(cell: str | float) -> str:
    text = cell.strip() if isinstance(cell, str) else repr(cell).removesuffix(".0")
    if len(text) > _LONGEST_QUOTE:  # names often differ only at their ends
        text = f"{text[:30]}...{text[-30:]}"
    return repr(text)


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def listed(names: Sequence[str], most: int = 12) -> str:
    quotes = list(map(quoted, names[:most]))
    lengths = accumulate(map(len, quotes))
    kept = [
        one for one, end in zip(quotes, lengths, strict=True) if end <= _LONGEST_LIST
    ] or quotes[:1]
    more = len(names) - len(kept)
    return ", ".join(kept) + (f" and {more} more" if more else "")
