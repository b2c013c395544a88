"""Remember how numbers were typed on the command line, so that output can repeat them that way.

A user who typed 2^-40 should see 2^-40, and not 9.094947017729282e-13. The parsers of flags
record each spelling here, and nothing else does, so the Python library writes every number in
decimals. A spelling is looked up by its value, so it is never that of another number.

This module does not import NumPy, so that the help can be printed without loading it.
"""

import re
from collections.abc import Sequence
from decimal import Decimal

_DECIMAL = r"-?\d+(?:\.\d+)?"
_TERM = rf"{_DECIMAL}(?:e[-+]?\d+|\^{_DECIMAL})?"
# The spellings that read well both in a sentence and in LaTeX, such as 1e-6, 2^-40 and 1/3.
SPELLING_PATTERN = rf"{_TERM}(?:/{_TERM})*"
_MAX_LENGTH = 24

# None means that the value is written in decimals.
_spellings: dict[float, str | None] = {}
# The points of sweeps. These come first, so that --variance 0.01 does not put 0.01 into a
# header of 1e-1, 1e-2 and 1e-3.
_sweep_spellings: dict[float, str] = {}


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


def remember_sweep_notation(points: Sequence[float], endpoints: Sequence[str]) -> None:
    """Record a sweep's points in the notation of its `endpoints`, which are as they were typed.

    So 1e-1..1e-3 has the point 1e-2, and 10%..0.1% has the point 1%.
    """
    for point in points:
        # A fraction or a power, such as 1/3 or 2^-40, keeps the spelling that was parsed.
        if re.search(r"[\^/]", _spellings.get(point) or ""):
            continue
        spelling = _spell_like(point, endpoints)
        if spelling is None or len(spelling) > _MAX_LENGTH:
            continue
        if "%" in spelling:
            # It must give way if the same value was also typed as a plain number, which may
            # be no proportion.
            remember_spelling(point, spelling)
        else:
            _sweep_spellings.setdefault(point, spelling)


def _spell_like(value: float, endpoints: Sequence[str]) -> str | None:
    """Spell a value exactly, in the endpoints' notation. Return None to leave it as it is."""
    number = Decimal(repr(value)).normalize()
    sign, digits, exponent = number.as_tuple()
    is_power_of_ten = digits == (1,) and not sign
    if is_power_of_ten and all(text.startswith("10^") for text in endpoints):
        return f"10^{exponent}"
    if value % 1 == 0:
        return None
    typed = " ".join(endpoints).lower()
    if "%" in typed:
        return f"{number.scaleb(2):f}%"
    if all(text.startswith("1/") for text in endpoints):
        denominator = round(1 / value)
        if denominator and 1 / denominator == value:
            return f"1/{denominator}"
    # Only a negative exponent counts, or 0.1..1e3 would read 1e-1, 1, 10, 100, 1000.
    if abs(value) < 1 and ("e-" in typed or "^-" in typed):
        return f"{number:e}"
    return f"{number:f}"


def forget_spellings() -> None:
    """Drop every spelling, so that one command's do not show in the next."""
    _spellings.clear()
    _sweep_spellings.clear()


def typed_spelling(value: float, *, percent: bool = True) -> str | None:
    """Return the spelling that was recorded for this value, or None.

    Pass `percent=False` for a number that may not be a proportion. Otherwise `--eps 5%` would
    make a variance of 0.05 appear as 5% too.
    """
    spelling = _sweep_spellings.get(value) or _spellings.get(value)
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
