"""How the command line's numbers were typed, so that people see 2^-40 and not 9.094947017729282e-13.

Only the parsers of flags add to this, so the library spells every number in decimals. A spelling
is looked up by its value, and so is never that of another number. This stays free of NumPy.
"""

import re

_DECIMAL = r"-?\d+(?:\.\d+)?"
_TERM = rf"{_DECIMAL}(?:e[-+]?\d+|\^{_DECIMAL})?"
SPELLING = rf"{_TERM}(?:/{_TERM})*"  # what reads well in a sentence, and in LaTeX
_LONGEST = 24

_spellings: dict[float, str | None] = {}


def remember(value: float, text: str) -> None:
    """A whole number is written out unless it is a power, and so is one typed in two ways."""
    kept = (
        len(text) <= _LONGEST
        and re.fullmatch(rf"{SPELLING}%?", text)
        and re.search(r"[\^/%e]" if value % 1 else r"\^", text)
    )
    spelling = text if kept else None
    _spellings[value] = spelling if _spellings.get(value, text) == text else None


def forget() -> None:
    _spellings.clear()


def typed(value: float, *, percent: bool = True) -> str | None:
    """Without `percent`, for a number that may be no share."""
    spelling = _spellings.get(value)
    return spelling if percent or "%" not in (spelling or "") else None


def spelled(value: float, *, percent: bool = True) -> str:
    return typed(value, percent=percent) or f"{value:.12g}"


def operand(value: float) -> str:
    """For an exponent, or beside a slash: x^(3/2) is not x^3/2."""
    text = spelled(value, percent=False)
    return f"({text})" if "/" in text or "^" in text else text
