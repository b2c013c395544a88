"""Arithmetic on the decimals that were typed, for results whose last digit decides a gate."""

import math
import operator
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np

from catoni_cli.numerics.arrays import ULP, Array, Numbers, quiet
from catoni_cli.numerics.summation import group_means

_EXACT_DIGITS = 15
_EXACT_POWERS = 22  # 10 to this power is still a float
PRECISE = Context(prec=40, traps=[])  # like floats, it answers 1/0 and 0/0


def _scale(size: Numbers) -> Array:
    """The power of ten that makes 15 digits of this size whole, or as many as it can."""
    power = _EXACT_DIGITS - 1 - np.floor(np.log10(size))
    return np.where(power >= 0, 10.0 ** np.minimum(power, _EXACT_POWERS), np.nan)


@quiet
def difference(own: Numbers, other: Numbers) -> Array:
    """0.4 - 0.1 is 0.3, although in floats it is not."""
    scale = _scale(np.maximum(np.abs(own), np.abs(other)))
    first, second = np.round(own * scale), np.round(other * scale)
    typed = (first / scale == own) & (second / scale == other)
    return np.where(typed, (first - second) / scale, own - other)


def complement(share: float) -> float:
    """1 - 0.9 is 0.1."""
    return float(1 - Fraction(repr(share)))


def of_each(operation: Callable[..., Decimal], first: Array, second: Array) -> Array:
    """The floats nearest an operation's results, at any scale. It is too slow for rows."""
    both = (map(Decimal, map(repr, own.tolist())) for own in (first, second))
    return np.fromiter(map(operation, *both), float, first.size)


@quiet
def total(values: Array, counts: Array | None) -> Fraction:
    """Exact, if each value is a decimal that fits in 15 digits of the largest."""
    weights = np.ones(values.size) if counts is None else counts
    scale = _scale(np.abs(values).max())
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
    scale = _scale(magnitudes)
    short = np.round(means * scale) / scale
    return np.where(np.abs(short - means) <= 2 * ULP * magnitudes, short, means)
