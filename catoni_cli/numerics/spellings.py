"""Remember how numbers were typed on the command line, so that output can repeat them that way.

A user who typed 2^-40 should see 2^-40, and not 9.094947017729282e-13. The parsers of flags
record each spelling here, and nothing else does, so the Python library writes every number in
decimals. A spelling is looked up by its value, so it is never that of another number.

This module does not import NumPy, so that the help can be printed without loading it.
"""

import re

_DECIMAL = r"-?\d+(?:\.\d+)?"
_TERM = rf"{_DECIMAL}(?:e[-+]?\d+|\^{_DECIMAL})?"
# The spellings that read well both in a sentence and in LaTeX, such as 1e-6, 2^-40 and 1/3.
SPELLING_PATTERN = rf"{_TERM}(?:/{_TERM})*"
_MAX_LENGTH = 24

# None means that the value is written in decimals.
_spellings: dict[float, str | None] = {}


def remember_spelling(value: float, text: str) -> None:
    """Record that the user typed `text` for this value, if that spelling is worth repeating.

    Fractions, powers, percentages and exponents are kept: 1/3, 2^-40, 5% and 1e-6. A whole
    number is kept only as a power, so 2^20 stays, and 1e3 is written as 1000. A value that was
    typed in two ways, such as 5% and 1/20, is written in decimals.
    """
    notable_characters = r"[\^/%e]" if value % 1 else r"\^"
    worth_keeping = (
        len(text) <= _MAX_LENGTH
        and re.fullmatch(rf"{SPELLING_PATTERN}%?", text)
        and re.search(notable_characters, text)
    )
    spelling = text if worth_keeping else None
    agrees_with_earlier = _spellings.get(value, text) == text
    _spellings[value] = spelling if agrees_with_earlier else None


def forget_spellings() -> None:
    """Drop every spelling, so that one command's do not show in the next."""
    _spellings.clear()


def typed_spelling(value: float, *, percent: bool = True) -> str | None:
    """Return the spelling that was recorded for this value, or None.

    Pass `percent=False` for a number that may not be a proportion. Otherwise `--eps 5%` would
    make a variance of 0.05 appear as 5% too.
    """
    spelling = _spellings.get(value)
    return spelling if percent or "%" not in (spelling or "") else None


def spell_number(value: float, *, percent: bool = True) -> str:
    """Return the value as it was typed, or else in decimals. `percent` is as above."""
    return typed_spelling(value, percent=percent) or f"{value:.12g}"


def spell_operand(value: float) -> str:
    """Spell a value for use as an exponent, or beside a slash, in parentheses if it needs them.

    For example, x^(3/2) is not x^3/2.
    """
    text = spell_number(value, percent=False)
    return f"({text})" if "/" in text or "^" in text else text
