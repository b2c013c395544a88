"""Tails of a sum whose law has a closed form: P(sign (sum - its mean) >= shift).

SciPy's incomplete gamma function fails at large shapes, and a count past 2^53 is not even a float.
Such a sum is nearly normal, so there a saddle-point formula takes over, which needs only the shift.
"""

import numpy as np

from catoni_cli.numerics.arrays import ULP, Array, floats
from catoni_cli.numerics.special import bennett_h, kl_shifted, log1pmx

# At this many expected events, SciPy and the saddle-point formula are both within 0.1%, down to 1e-300.
_MANY = 1e6
_ROUNDING = 4 * ULP  # of a product of numbers that were typed as decimals


def _saddle_point(exponent: Array, offset: Array, skewness: Array, sign: int) -> Array:
    """Barndorff-Nielsen's r* formula, from Chernoff's exponent at mean + offset, with its correction at 0."""
    from scipy.special import ndtr

    score = np.sign(offset) * np.sqrt(2 * exponent) + skewness / 6
    return floats(ndtr(-sign * score))


def _first_count(mean: Array, shift: Array, sign: int) -> tuple[Array, Array]:
    """The first whole number at or beyond mean + sign * shift, forgiving decimal rounding.

    Also the signed distance from the mean to half a step before it, where a smooth tail should start.
    """
    nearest = np.round(mean)
    whole = np.abs(mean - nearest) <= _ROUNDING * mean
    fraction = np.where(whole, 0.0, mean - nearest)
    # A whole mean has no error left to forgive, so that even a tiny shift leaves the mean itself out.
    forgiven = _ROUNDING * np.where(whole, shift, mean + shift)
    steps = np.ceil(sign * fraction + shift - forgiven)
    return nearest + sign * steps, sign * (steps - 0.5) - fraction


def binomial_tail(trials: Array, p: float, shift: Array, sign: int) -> Array:
    """For p <= 1/2. Count the rarer outcome, whose count keeps its digits."""
    from scipy.special import betainc, betaincc

    mean = trials * p
    k, offset = _first_count(mean, shift, sign)
    few = mean < _MANY
    count = np.where(few, k, np.nan)  # SciPy is slow at large counts, and skips NaN
    direct = (
        betainc(count, trials - count + 1, p)
        if sign > 0
        else betaincc(count + 1, trials - count, p)
    )
    exponent = trials * kl_shifted(p, 1 - p, offset / trials)
    smooth = _saddle_point(
        exponent, offset, (1 - 2 * p) / np.sqrt(mean * (1 - p)), sign
    )
    return np.where((k < 0) | (k > trials), 0.0, np.where(few, direct, smooth))


def poisson_tail(mean: Array, shift: Array, sign: int) -> Array:
    from scipy.special import gammainc, gammaincc

    k, offset = _first_count(mean, shift, sign)
    direct = gammainc(k, mean) if sign > 0 else gammaincc(k + 1, mean)
    smooth = _saddle_point(
        mean * bennett_h(offset / mean), offset, 1 / np.sqrt(mean), sign
    )
    return np.where(k < 0, 0.0, np.where(mean < _MANY, direct, smooth))


def failures_tail(
    successes: Array, p: float, rest: float, shift: Array, sign: int
) -> Array:
    """The number of failures before so many successes. `rest` is 1 - p, passed apart because p may be near 1."""
    from scipy.special import betainc, betaincc

    mean = successes * rest / p
    k, offset = _first_count(mean, shift, sign)
    few = successes * rest < _MANY
    count = np.where(few, k, np.nan)  # SciPy is slow at large counts, and skips NaN
    if p <= 0.5:
        direct = (
            betaincc(successes, count, p)
            if sign > 0
            else betainc(successes, count + 1, p)
        )
    else:
        direct = (
            betainc(count, successes, rest)
            if sign > 0
            else betaincc(count + 1, successes, rest)
        )
    trials = successes + mean + offset
    exponent = trials * kl_shifted(p, rest, -p * offset / trials)
    smooth = _saddle_point(
        exponent, offset, (1 + rest) / np.sqrt(successes * rest), sign
    )
    return np.where(k < 0, 0.0, np.where(few, direct, smooth))


def gamma_tail(shape: Array, shift: Array, sign: int) -> Array:
    """At scale 1, where the mean is the shape."""
    from scipy.special import gammainc, gammaincc

    threshold = shape + sign * shift
    direct = gammaincc(shape, threshold) if sign > 0 else gammainc(shape, threshold)
    smooth = _saddle_point(
        -shape * log1pmx(sign * shift / shape), sign * shift, 2 / np.sqrt(shape), sign
    )
    tail = np.where(shape < _MANY, direct, smooth)
    # Just above 0 the tail is a power of the threshold, which the subtraction has left with too few digits.
    tail = np.where((threshold < 1e-11 * shape) & (shape < _MANY), np.nan, tail)
    return np.where(threshold <= _ROUNDING * shape, 0.0, tail)
