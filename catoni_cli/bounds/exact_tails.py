"""Tails of a sum whose law has a closed form: log P(sign (sum - its mean) >= shift), from above.

SciPy's tails underflow, and fail at large counts; a count past 2^53 is not even a float. So each
law is put as a binomial one, whose tail is integrated in a form that needs only the shift.
"""

import numpy as np

from catoni_cli.numerics.arrays import ULP, Array, Numbers, padded
from catoni_cli.numerics.discrete import log_count_tail, log_hypergeometric_tail

# Ones expected in a draw without replacement, whose tail is a sum of terms.
MOST_SUMMED = 1e9
_ROUNDING = 4 * ULP  # of a product of numbers that were typed as decimals or fractions
_ENDLESS = 1e30  # times as many trials as events make a binomial law Poisson's
_SMALL_SHAPE = 40  # Stirling's series needs a larger one
_SCIPY_SLACK = 1e-11


def _first_count(mean: Array, shift: Array, sign: int) -> tuple[Array, Array]:
    """The first whole number at or beyond mean + sign * shift, and its distance from the mean.

    A threshold within rounding of a whole number is that number: 1/3 + 1/6 of 3000 is 1500.
    """
    nearest = np.round(mean)
    whole = np.abs(mean - nearest) <= _ROUNDING * mean
    fraction = np.where(whole, 0.0, mean - nearest)
    # A whole mean has no error left to forgive, so that even a tiny shift leaves the mean itself out.
    forgiven = _ROUNDING * np.where(whole, shift, mean + shift)
    steps = np.ceil(sign * fraction + shift - forgiven)
    return nearest + sign * steps, steps - sign * fraction


def _on_side(
    count: Array, others: Numbers, mean: Array, rest: Numbers, excess: Array, sign: int
) -> Array:
    """Too few of one outcome is too many of the other."""
    if sign > 0:
        return log_count_tail(count, others, mean, rest, excess)
    return log_count_tail(others, count, rest, mean, excess)


def binomial_tail(trials: Array, p: float, shift: Array, sign: int) -> Array:
    """For p <= 1/2. Count the rarer outcome, whose count keeps its digits."""
    mean = trials * p
    k, excess = _first_count(mean, shift, sign)
    return _on_side(k, trials - k, mean, trials - mean, excess, sign)


def _events_tail(k: Array, mean: Array, excess: Array, sign: int) -> Array:
    others = _ENDLESS * (mean + np.abs(k))
    return _on_side(k, others, mean, others, excess, sign)


def poisson_tail(mean: Array, shift: Array, sign: int) -> Array:
    k, excess = _first_count(mean, shift, sign)
    return _events_tail(k, mean, excess, sign)


def failures_tail(
    successes: Array, p: float, rest: float, shift: Array, sign: int
) -> Array:
    """The number of failures before so many successes. `rest` is 1 - p, passed apart because p may be near 1."""
    k, excess = _first_count(successes * rest / p, shift, sign)
    if sign > 0:  # k failures come before the last success
        successes, excess = successes - 1, excess + rest / p
    trials = successes + np.maximum(k, 0)
    return _on_side(k, successes, trials * rest, trials * p, excess * p, sign)


def gamma_tail(shape: Array, shift: Array, sign: int) -> Array:
    """At scale 1, where the mean is the shape: the wait for so many Poisson events."""
    threshold, early = shape + sign * shift, sign < 0
    # Just above 0 the tail is a power of the threshold, which the subtraction has rounded.
    safe = threshold + early * _ROUNDING * shape
    tail = _events_tail(shape - (not early), safe, shift + (not early), -sign)
    if (shape < _SMALL_SHAPE).any():
        from scipy.special import gammainc, gammaincc

        direct = (gammainc if early else gammaincc)(shape, safe)
        small = np.where(direct > 1e-300, np.log(direct) + _SCIPY_SLACK, np.nan)
        tail = np.where(shape < _SMALL_SHAPE, small, tail)
    tail = np.where(threshold < 1e-11 * shape, np.nan, tail)
    return np.where(threshold <= _ROUNDING * shape, -np.inf, tail)


def drawn_tail(n: Array, ones: int, population: int, shift: Array, sign: int) -> Array:
    """The ones among n values that are drawn without replacement."""
    if 2 * ones > population:  # as for the binomial law
        ones, sign = population - ones, -sign

    def tail(count: float, drawn: float) -> float:
        if MOST_SUMMED < count <= min(drawn, ones):
            return np.nan
        k, size = int(count), int(drawn)
        if sign > 0:
            return log_hypergeometric_tail(k, size, ones, population)
        return log_hypergeometric_tail(size - k, size, population - ones, population)

    counts, _ = _first_count(n * (ones / population), np.minimum(shift, n + 1), sign)
    return padded(np.vectorize(tail, otypes=[float])(counts, n), -1)
