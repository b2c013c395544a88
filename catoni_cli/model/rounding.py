"""Write numbers for people, rounded so that a guarantee stays true.

A lower confidence limit is rounded down, and an upper one up. Four significant digits are
shown, or more where four would hide an interval's width or its side of a threshold.
"""

import math
from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from functools import cache

import numpy as np

from catoni_cli.model.supported_ranges import MIN_EPS
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.spellings import typed_spelling

DIGITS = 4  # significant digits, unless more are needed
READABLE_DIGITS = 8  # more are shown only to tell numbers apart
_WHOLE_DIGITS = READABLE_DIGITS  # a whole part this long is not worth abbreviating
# Numbers this close, relative to their size, differ only by the padding against rounding error.
_NOISE = 1e-14
_SCALING_ERROR = 1e-13  # hundreds of times what a power of ten and a product can lose
_DIRECTIONS = {"up": ROUND_CEILING, "down": ROUND_FLOOR, "nearest": ROUND_HALF_EVEN}


@cache
def _context(digits: int, rounding: str) -> Context:
    """The decimal context that rounds to so many significant digits, in this direction."""
    return Context(prec=digits, rounding=_DIRECTIONS[rounding])


def format_rounded(value: float, rounding: str, digits: int = DIGITS) -> str:
    """Write a finite number to so many significant digits.

    `rounding` is "up", "down" or "nearest"; or "exact", which keeps every digit, and the user's
    own spelling if the number was typed.
    """
    if rounding == "exact":
        if spelling := typed_spelling(value):
            return spelling
        return f"{value:.0f}" if value % 1 == 0 and abs(value) <= 1e15 else repr(value)
    if value % 1 == 0 and abs(value) < 10**digits:
        return f"{value + 0.0:.0f}"  # adding 0.0 turns -0.0 into 0.0
    number = Decimal(repr(value))
    # `adjusted()` is the exponent of the leading digit. 123456.7 keeps its whole part.
    if 0 <= number.adjusted() < _WHOLE_DIGITS:
        digits = max(digits, number.adjusted() + 1)
    number = _context(digits, rounding).plus(number)
    # Pad with zeros to the full number of digits, so that 0.5 becomes 0.5000.
    number = number.quantize(Decimal(1).scaleb(number.adjusted() + 1 - digits))
    if -5 < number.adjusted() < max(digits, _WHOLE_DIGITS):
        return f"{number:f}"
    return f"{number:e}"


def format_decimals(value: float, rounding: str, decimals: int) -> str:
    """Write a finite number to so many decimal places, rounded "up", "down" or to the "nearest"."""
    last_place = Decimal(1).scaleb(-decimals)
    number = Decimal(repr(value)).quantize(last_place, _DIRECTIONS[rounding])
    return f"{number + 0:f}"  # adding 0 turns -0.000 into 0.000


def format_probability(chance: float, log: float) -> str:
    """Write a probability, rounded up. One below MIN_EPS is written from its natural `log`."""
    if not 0 < chance < MIN_EPS:
        return format_rounded(chance, "up")
    # The logarithm is negative, so both the floor on it and the last factor err upwards.
    log10 = max(float(log), -1e15) / math.log(10) * (1 - 1e-15)
    mantissa = format_rounded(10 ** (log10 % 1), "up")
    if float(mantissa) < 10:
        return f"{mantissa}e{math.floor(log10)}"
    return f"1.000e{math.ceil(log10)}"


def format_all_rounded(values: Array, rounding: str, digits: int = DIGITS) -> Array:
    """Apply `rounded` to an array of finite values.

    That function is slow, so it is called only once for all the values that round alike.
    """
    if rounding != "exact":
        values = _representatives(floats(values), digits)
    distinct, indices = np.unique(values, return_inverse=True)
    texts = [format_rounded(value, rounding, digits) for value in distinct.tolist()]
    return np.array(texts, dtype=object)[indices]


@quiet
def _representatives(values: Array, digits: int) -> Array:
    """Replace each value by one that rounds the same way, so that few distinct values remain.

    Every kind of rounding changes only at a multiple of half a unit in the last digit shown. So
    the midpoint between two such multiples represents all that lies between them. A value too
    near a multiple for floats to tell on which side it lies represents itself.
    """
    exponent = np.floor(np.log10(np.abs(values)))
    decimals = digits - 1 - exponent
    decimals[(decimals < 0) & (exponent < _WHOLE_DIGITS)] = 0
    scale = 2 * 10.0**decimals
    half_units = values * scale
    middle = (np.floor(half_units) + 0.5) / scale
    is_clear_of_multiples = np.abs(
        half_units - np.rint(half_units)
    ) > _SCALING_ERROR * np.abs(half_units)
    return np.where(is_clear_of_multiples & np.isfinite(middle), middle, values)


@quiet
def digits_by_row(
    columns: Sequence[Array], thresholds: Iterable[float] = (), least: int = DIGITS
) -> Array:
    """Return how many significant digits each row of a table needs, and at least `least`.

    That is enough to show its interval's width, and on which side of each threshold its numbers
    lie. `columns` has an array for each number in a row, such as the estimate and both limits.
    """
    finite = np.where(np.isfinite(columns), columns, np.nan)  # shape (columns, rows)
    lowest, highest = np.fmin.reduce(finite), np.fmax.reduce(finite)
    magnitude = np.fmax(-lowest, highest)

    def digits_to_show(gap: Array) -> Array:
        """The digits that reach a gap's leading digit; NaN for a gap that is only noise."""
        needed = np.floor(np.log10(magnitude)) - np.floor(np.log10(gap)) + 1
        return np.where(gap > _NOISE * magnitude, needed, np.nan)

    # The width gets a second digit, unless that alone would pass READABLE_DIGITS.
    width_digits = digits_to_show(highest - lowest)
    digits = np.maximum(width_digits + (width_digits != READABLE_DIGITS), least)

    # An interval of no width is shown as fully as can be read, but with no trailing zeros
    # if its numbers are exactly equal.
    is_point = np.isnan(width_digits) & (np.isfinite(finite).sum(axis=0) > 1)
    points, point_indices = np.unique(magnitude[is_point], return_inverse=True)
    lengths = [
        len(Decimal(f"{point:.15g}").as_tuple().digits) for point in points.tolist()
    ]
    point_digits = np.minimum(lengths, READABLE_DIGITS)[point_indices]
    is_exact = (lowest == highest)[is_point]
    digits[is_point] = np.where(is_exact, point_digits, READABLE_DIGITS)

    for threshold in thresholds:
        to_tell_apart = digits_to_show(np.abs(finite - threshold))
        digits = np.fmax(digits, np.fmax.reduce(to_tell_apart))
    return np.asarray(np.fmax(digits, least), dtype=int)


def digits_to_tell_apart(
    numbers: Iterable[float], thresholds: Iterable[float] = ()
) -> int:
    """Return the significant digits that one row of numbers needs, as `digits_by_row` would."""
    return int(digits_by_row([floats([number]) for number in numbers], thresholds)[0])
