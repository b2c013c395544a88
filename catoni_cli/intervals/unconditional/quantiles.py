"""Quantiles of beta laws: Clopper and Pearson's limits, and Jeffreys's."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.polynomial import Chebyshev

from catoni_cli.numerics.arrays import Array, Numbers, floats
from catoni_cli.numerics.solve import Bracket, crossing

# Relative errors that are allowed for, in a Jeffreys quantile and in a binomial tail.
QUANTILE_ERROR = 1e-10
_TAIL_ERROR = 1e-7

# A quantile is analytic in the count, except near 0 and n. On a run of counts that is
# its own length away from both, each degree divides the error by 3 + sqrt(8).
# An odd degree keeps the nodes off the middle, which can be the bad shape of 1000.
_DEGREE = 19
_SHORT_RUN = 64  # up to here, interpolating saves no time


def lowest_rate(n: Array, ones: Array, tail: float) -> Array:
    """Never above the rate at which `ones` or more have chance `tail`."""
    from scipy.special import betainc

    a, b, target = np.maximum(ones, 1), n - ones + 1, tail * (1 - _TAIL_ERROR)
    guess = _beta_quantile(a, b, target, upper=False)
    found = _polish(lambda rate: betainc(a, b, rate) - target, guess)
    return np.where(ones == 0, 0.0, found.below)


def highest_rate(n: Array, ones: Array, tail: float) -> Array:
    """Never below the rate at which `ones` or fewer have chance `tail`."""
    from scipy.special import betaincc

    a, b, target = ones + 1, np.maximum(n - ones, 1), tail * (1 - _TAIL_ERROR)
    guess = _beta_quantile(a, b, target, upper=True)
    found = _polish(lambda rate: target - betaincc(a, b, rate), guess)
    return np.where(ones == n, 1.0, found.above)


def _polish(excess: Callable[[Array], Array], guess: Array) -> Bracket:
    """SciPy's inverse is only a guess at whole shapes: it is far off at a shape of 1000."""
    step = 1e-12  # most guesses are this close, and the stride grows for the others
    return crossing(excess, guess, limit=1.0, tolerance=2 * step, stride=1 + step)


def jeffreys(n: int, counts: range, tail: float, *, upper: bool = False) -> Array:
    """For each count k, where Beta(k + 1/2, n - k + 1/2) leaves `tail` below, or above."""

    def quantile(k: Array) -> Array:
        return _beta_quantile(k + 0.5, n - k + 0.5, tail, upper=upper)

    if len(counts) <= _SHORT_RUN:
        return _short_run(n, counts, tail, upper)
    if len(counts) <= min(counts[0], n - counts[-1]):
        k, domain = np.arange(counts.start, counts.stop), (counts[0], counts[-1])
        return floats(Chebyshev.interpolate(quantile, _DEGREE, domain)(k))
    middle = len(counts) // 2
    halves = (counts[:middle], counts[middle:])
    return np.concatenate([jeffreys(n, half, tail, upper=upper) for half in halves])


@lru_cache(maxsize=4096)  # small samples of one size ask for the same runs
def _short_run(n: int, counts: range, tail: float, upper: bool) -> Array:
    k = np.arange(counts.start, counts.stop)
    return _beta_quantile(k + 0.5, n - k + 0.5, tail, upper=upper)


def _beta_quantile(a: Numbers, b: Numbers, tail: float, *, upper: bool) -> Array:
    from scipy.special import betainccinv, betaincinv

    return floats(betainccinv(a, b, tail) if upper else betaincinv(a, b, tail))
