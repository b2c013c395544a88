"""Arithmetic on the decimals that were typed, for results whose last digit decides a gate."""

import math
from fractions import Fraction

import numpy as np

from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, quiet

_EXACT_DIGITS = 15
_EXACT_POWERS = 22  # 10 to this power is still a float


def _scale(size: Numbers) -> Array:
    """The power of ten that makes 15 digits of this size whole; NaN if no float is that."""
    power = _EXACT_DIGITS - 1 - np.floor(np.log10(size))
    return np.where((power >= 0) & (power <= _EXACT_POWERS), 10.0**power, np.nan)


@quiet
def difference(own: Numbers, other: Numbers) -> Array:
    """0.4 - 0.1 is 0.3, although in floats it is not."""
    scale = _scale(np.maximum(np.abs(own), np.abs(other)))
    first, second = np.round(own * scale), np.round(other * scale)
    typed = (first / scale == own) & (second / scale == other)
    return np.where(typed, (first - second) / scale, own - other)


@quiet
def quotient(own: Numbers, other: Numbers) -> Array:
    """The float nearest the ratio of the decimals. It is slow, so keep it for a few ends."""

    def exact(top: float, bottom: float) -> float:
        plain = np.divide(top, bottom)
        if not (math.isfinite(plain) and math.isfinite(bottom)):
            return float(plain)
        return float(Fraction(repr(float(top))) / Fraction(repr(float(bottom))))

    return floats(np.vectorize(exact, otypes=[float])(own, other))


@quiet
def average(total: Array, count: Array, size: Array) -> Array:
    """The mean of 0.1, 0.2 and 0.3 is 0.2. `size` is the mean of the absolute values."""
    mean, scale = floats(total / count), _scale(size)
    short = np.round(mean * scale) / scale
    return np.where(np.abs(short - mean) <= 2 * ULP * size, short, mean)
