"""Arithmetic on numbers as the decimals that they were written as.

In floats, 0.4 - 0.1 is above 0.3, so a gate (a pass/fail test) of "at most 0.3" would fail on
data that meet it. Most functions here scale the decimals to whole numbers, on which float
arithmetic is exact, and use plain floats for values that are not short decimals.
"""

import math
import operator
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache

import numpy as np

from catoni_cli.numerics.arrays import ULP, Array, Numbers, quiet, require
from catoni_cli.numerics.summation import group_means

_EXACT_DIGITS = 15  # any decimal this long is recovered from its float
_MAX_EXACT_POWER = 22  # a float holds 10 to this power exactly
_MAX_EXACT_WHOLE = 2.0**53  # a float holds every whole number up to this
_MIN_RELATIVE_DIFFERENCE = 1e-10  # a smaller difference keeps fewer than six digits
PRECISE = Context(prec=40, traps=[])  # like floats, it answers 1/0 and 0/0


def _whole_number_scale(magnitude: Numbers) -> Array:
    """The power of ten that moves 15 digits of a number this large before the decimal point.

    For a tiny number, it moves as many as it can. From 1e15 up, it is NaN.
    """
    power = _EXACT_DIGITS - 1 - np.floor(np.log10(magnitude))
    return np.where(power >= 0, 10.0 ** np.minimum(power, _MAX_EXACT_POWER), np.nan)


@quiet
def difference(first: Numbers, second: Numbers) -> Array:
    """Subtract elementwise, so that 0.4 - 0.1 is 0.3, although in floats it is not."""
    scale = _whole_number_scale(np.maximum(np.abs(first), np.abs(second)))
    first_whole, second_whole = np.round(first * scale), np.round(second * scale)
    are_decimals = (first_whole / scale == first) & (second_whole / scale == second)
    return np.where(are_decimals, (first_whole - second_whole) / scale, first - second)


@quiet
def require_digits_to_subtract(first: Array, second: Array, *cells: Array) -> None:
    """Refuse to subtract close numbers that are too long for a float to hold exactly.

    The nanosecond timestamps 1700000000000000100 and 1700000000000000000 are the same float,
    so the duration between them would come out as 0. `cells` are the columns as they were read,
    since dividing both timestamps by 1000 first brings back no digits.
    """
    is_rounded = np.any([np.abs(column) > _MAX_EXACT_WHOLE for column in cells], axis=0)
    if not is_rounded.any():
        return
    is_close = np.abs(first - second) < _MIN_RELATIVE_DIFFERENCE * np.abs(second)
    require(
        not (is_rounded & is_close).any(),
        "numbers of 17 or more digits, such as timestamps in nanoseconds, are rounded as they "
        "are read, and these are too close to subtract; supply their difference as a column",
    )


@lru_cache(maxsize=256)  # The same few quantiles recur, and parsing one is slow.
def complement(proportion: float) -> float:
    """Return 1 - proportion, so that 1 - 0.9 is exactly the float 0.1."""
    return float(1 - Fraction(repr(proportion)))


def apply_to_decimals(
    operation: Callable[..., Decimal], first: Array, second: Array
) -> Array:
    """Apply a `Decimal` operation to each pair of entries, and return the nearest floats.

    It works at any scale, but runs in Python, so it suits results and not every row of a table.
    """
    operands = (map(Decimal, map(repr, values.tolist())) for values in (first, second))
    return np.fromiter(map(operation, *operands), float, first.size)


@quiet
def total(values: Array, counts: Array | None) -> Fraction:
    """Return the sum of the values, each repeated `counts` times if those are given.

    It is exact if every value is a decimal that ends within the first 15 digits of the largest.
    """
    weights = np.ones(values.size) if counts is None else counts
    scale = _whole_number_scale(np.abs(values).max())
    whole = np.round(values * scale)
    if not (whole / scale == values).all():
        return Fraction(math.fsum(values * weights))
    terms = map(operator.mul, whole.astype(int).tolist(), weights.astype(int).tolist())
    return Fraction(sum(terms), int(scale))


@quiet
def group_averages(values: Array, groups: Array, counts: Array | None) -> Array:
    """Each group's mean, such that the mean of 0.1, 0.2 and 0.3 is 0.2.

    A mean that is within rounding error of a 15-digit decimal becomes that decimal.
    The arguments are those of `group_means`.
    """
    means, magnitudes = group_means(values, groups, counts)
    scale = _whole_number_scale(magnitudes)
    nearest_decimals = np.round(means * scale) / scale
    return np.where(
        np.abs(nearest_decimals - means) <= 2 * ULP * magnitudes,
        nearest_decimals,
        means,
    )
