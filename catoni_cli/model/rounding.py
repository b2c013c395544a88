"""Numbers for people: four significant digits, rounded so that a guarantee stays true."""

import math
from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from functools import cache

import numpy as np

from catoni_cli.model.limits import MIN_EPS
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.typed import typed

DIGITS = 4
READABLE_DIGITS = 8  # more are shown only to tell numbers apart
_WHOLE_DIGITS = READABLE_DIGITS  # a whole part this long is not worth abbreviating
_NOISE = 1e-14  # numbers this close differ only by the margins left for rounding
_SCALING_ERROR = 1e-13  # hundreds of times what a power of ten and a product can lose
_DIRECTIONS = {"up": ROUND_CEILING, "down": ROUND_FLOOR, "nearest": ROUND_HALF_EVEN}


@cache
def _context(digits: int, rounding: str) -> Context:
    return Context(prec=digits, rounding=_DIRECTIONS[rounding])


def rounded(value: float, rounding: str, digits: int = DIGITS) -> str:
    if rounding == "exact":
        if spelling := typed(value):
            return spelling
        return f"{value:.0f}" if value % 1 == 0 and abs(value) <= 1e15 else repr(value)
    if value % 1 == 0 and abs(value) < 10**digits:
        return f"{value + 0.0:.0f}"
    number = Decimal(repr(value))
    if 0 <= number.adjusted() < _WHOLE_DIGITS:
        digits = max(digits, number.adjusted() + 1)
    number = _context(digits, rounding).plus(number)
    number = number.quantize(Decimal(1).scaleb(number.adjusted() + 1 - digits))
    if -5 < number.adjusted() < max(digits, _WHOLE_DIGITS):
        return f"{number:f}"
    return f"{number:e}"


def rounded_chance(chance: float, log: float) -> str:
    """Rounded up, and from its logarithm if it is too small for a float."""
    if not 0 < chance < MIN_EPS:
        return rounded(chance, "up")
    power = max(float(log), -1e15) / math.log(10) * (1 - 1e-15)
    lead = rounded(10 ** (power % 1), "up")
    return (
        f"{lead}e{math.floor(power)}"
        if float(lead) < 10
        else f"1.000e{math.ceil(power)}"
    )


def all_rounded(values: Array, rounding: str, digits: int = DIGITS) -> Array:
    """`rounded` for an array of finite values, called once for all those that round alike."""
    if rounding != "exact":
        values = _stand_ins(floats(values), digits)
    distinct, places = np.unique(values, return_inverse=True)
    spelled = [rounded(value, rounding, digits) for value in distinct.tolist()]
    return np.array(spelled, dtype=object)[places]


@quiet
def _stand_ins(values: Array, digits: int) -> Array:
    """Every rounding changes only at a multiple of half a unit in the last digit shown.

    So the middle of the stretch between two multiples stands for all of it. A value too near a
    multiple for floats to tell on which side it lies stands for itself.
    """
    exponent = np.floor(np.log10(np.abs(values)))
    decimals = digits - 1 - exponent
    decimals[(decimals < 0) & (exponent < _WHOLE_DIGITS)] = 0
    scale = 2 * 10.0**decimals
    halves = values * scale
    middle = (np.floor(halves) + 0.5) / scale
    clear = np.abs(halves - np.rint(halves)) > _SCALING_ERROR * np.abs(halves)
    return np.where(clear & np.isfinite(middle), middle, values)


@quiet
def digits_by_row(ends: Sequence[Array], thresholds: Iterable[float] = ()) -> Array:
    """Enough digits to show an interval's width, and each end's side of a threshold.

    `ends` has an array for each of the numbers that a row shows.
    """
    finite = np.where(np.isfinite(ends), ends, np.nan)
    least, most = np.fmin.reduce(finite), np.fmax.reduce(finite)
    size = np.fmax(-least, most)

    def to_show(gap: Array) -> Array:
        needed = np.floor(np.log10(size)) - np.floor(np.log10(gap)) + 1
        return np.where(gap > _NOISE * size, needed, np.nan)

    # The width gets a second figure, unless that alone would be one digit too many.
    width = to_show(most - least)
    digits = np.maximum(width + (width != READABLE_DIGITS), DIGITS)
    # A single point is shown as fully as can be read.
    points = np.isnan(width) & (np.isfinite(finite).sum(axis=0) > 1)
    distinct, places = np.unique(size[points], return_inverse=True)
    own = [len(Decimal(f"{one:.15g}").as_tuple().digits) for one in distinct.tolist()]
    own_digits = np.minimum(own, READABLE_DIGITS)[places]
    digits[points] = np.where((least == most)[points], own_digits, READABLE_DIGITS)
    for mark in thresholds:
        digits = np.fmax(digits, np.fmax.reduce(to_show(np.abs(finite - mark))))
    return np.asarray(np.fmax(digits, DIGITS), dtype=int)


def digits_to_tell_apart(
    ends: Iterable[float], thresholds: Iterable[float] = ()
) -> int:
    """`digits_by_row` for one row."""
    return int(digits_by_row([floats([end]) for end in ends], thresholds)[0])
