"""Numbers for people: four significant digits, rounded so that a guarantee stays true."""

import math
from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from functools import cache

DIGITS = 4
_DIRECTIONS = {"up": ROUND_CEILING, "down": ROUND_FLOOR, "nearest": ROUND_HALF_EVEN}


@cache
def _context(digits: int, rounding: str) -> Context:
    return Context(prec=digits, rounding=_DIRECTIONS[rounding])


def rounded(value: float, rounding: str, digits: int = DIGITS) -> str:
    if rounding == "exact":
        return f"{value:.0f}" if value % 1 == 0 and abs(value) <= 1e15 else repr(value)
    if value % 1 == 0 and abs(value) < 10**digits:
        return f"{value + 0.0:.0f}"
    number = Decimal(repr(value))
    if 0 <= number.adjusted() < 9:  # a whole number is not worth abbreviating
        digits = max(digits, number.adjusted() + 1)
    number = _context(digits, rounding).plus(number)
    number = number.quantize(Decimal(1).scaleb(number.adjusted() + 1 - digits))
    return f"{number:f}" if -5 < number.adjusted() < max(digits, 9) else f"{number:e}"


def digits_to_tell_apart(
    ends: Iterable[float], thresholds: Iterable[float] = ()
) -> int:
    """Enough digits to show an interval's width to two figures, and each end's side of a threshold."""
    finite = [end for end in ends if math.isfinite(end)]
    if not finite or not (size := max(map(abs, finite))):
        return DIGITS
    gaps = [
        (max(finite) - min(finite)) / 10,
        *(abs(end - mark) for end in finite for mark in thresholds),
    ]
    needed = [
        math.floor(math.log10(size)) - math.floor(math.log10(gap)) + 1
        for gap in gaps
        if 0 < gap < math.inf
    ]
    return (
        min(max([DIGITS, *needed]), 17)
        if gaps[0]
        else max(DIGITS, len(Decimal(f"{size:.15g}").as_tuple().digits))
    )
