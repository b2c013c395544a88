"""The quantiles of beta distributions that the exact test of two rates needs.

Clopper-Pearson confidence limits make the box of rates to search, and are always rounded
outwards. Quantiles of the Jeffreys distribution rank the outcomes, and are needed for
thousands of consecutive counts, so they are interpolated. See the proof of `unconditional`
in docs/theorems/comparisons.md.

SciPy is imported inside the functions, because loading it would slow the start-up of the
commands that never call them.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.polynomial import Chebyshev

from catoni_cli.numerics.arrays import Array, Numbers, floats
from catoni_cli.numerics.solve import Bracket, bracket_root

# The relative errors that are allowed for, in a Jeffreys quantile and in a binomial tail.
QUANTILE_ERROR = 1e-10
_TAIL_ERROR = 1e-7

# A quantile is an analytic function of the count, except near 0 and n. On a range of counts
# that is at least its own length away from both, each degree of a Chebyshev interpolant
# divides the error by 3 + sqrt(8). An odd degree puts no node at the middle of the range,
# where a shape parameter could be exactly 1000, at which SciPy's inverse is far off.
_DEGREE = 19
_MAX_DIRECT_COUNTS = 64  # up to this many counts, interpolating saves no time


def clopper_pearson_lower(n: Array, ones: Array, tail: float) -> Array:
    """Return the rate at which `ones` or more successes have probability `tail`, rounded down."""
    from scipy.special import betainc

    # That probability is the Beta(a, b) distribution function at the rate.
    a, b = np.maximum(ones, 1), n - ones + 1
    target = tail * (1 - _TAIL_ERROR)
    guess = _beta_quantile(a, b, target, upper=False)
    bracket = _bracket_near(lambda rate: betainc(a, b, rate) - target, guess)
    return np.where(ones == 0, 0.0, bracket.below)


def clopper_pearson_upper(n: Array, ones: Array, tail: float) -> Array:
    """Return the rate at which `ones` or fewer successes have probability `tail`, rounded up."""
    from scipy.special import betaincc

    # That probability is the upper tail of Beta(a, b) at the rate.
    a, b = ones + 1, np.maximum(n - ones, 1)
    target = tail * (1 - _TAIL_ERROR)
    guess = _beta_quantile(a, b, target, upper=True)
    bracket = _bracket_near(lambda rate: target - betaincc(a, b, rate), guess)
    return np.where(ones == n, 1.0, bracket.above)


def _bracket_near(excess: Callable[[Array], Array], guess: Array) -> Bracket:
    """Bracket the rate at which an increasing function crosses 0, starting from a close guess.

    SciPy's inverse beta function serves only as a guess when the shape parameters are
    whole numbers, because it is far off when one of them is 1000.
    """
    step = 1e-12  # most guesses are this close, and the stride grows for the others
    return bracket_root(excess, guess, limit=1.0, tolerance=2 * step, stride=1 + step)


def jeffreys_quantiles(
    n: int, counts: range, tail: float, *, upper: bool = False
) -> Array:
    """Return a quantile of Beta(k + 1/2, n - k + 1/2) for each count k.

    It has probability `tail` below it or, with `upper`, above it.
    """

    def quantile(k: Array) -> Array:
        return _beta_quantile(k + 0.5, n - k + 0.5, tail, upper=upper)

    if len(counts) <= _MAX_DIRECT_COUNTS:
        return _direct_jeffreys_quantiles(n, counts, tail, upper)
    distance_to_extremes = min(counts[0], n - counts[-1])
    if len(counts) <= distance_to_extremes:
        interpolant = Chebyshev.interpolate(quantile, _DEGREE, (counts[0], counts[-1]))
        return floats(interpolant(np.arange(counts.start, counts.stop)))
    # The range is too close to 0 or n to interpolate as a whole.
    middle = len(counts) // 2
    halves = (counts[:middle], counts[middle:])
    return np.concatenate(
        [jeffreys_quantiles(n, half, tail, upper=upper) for half in halves]
    )


@lru_cache(maxsize=4096)  # small samples of one size ask for the same ranges
def _direct_jeffreys_quantiles(
    n: int, counts: range, tail: float, upper: bool
) -> Array:
    """Return `jeffreys_quantiles` without interpolating."""
    k = np.arange(counts.start, counts.stop)
    return _beta_quantile(k + 0.5, n - k + 0.5, tail, upper=upper)


def _beta_quantile(a: Numbers, b: Numbers, tail: float, *, upper: bool) -> Array:
    """Return the point of Beta(a, b) with probability `tail` below it or, with `upper`, above it."""
    from scipy.special import betainccinv, betaincinv

    return floats(betainccinv(a, b, tail) if upper else betaincinv(a, b, tail))
