"""Bentkus's inequality: the tightest bound here from a variance v and a bound b.

It compares the sum of n values with a binomial count B ~ Bin(n, w / (1 + w)), where
w = v / b^2. A scaled deviation y = x / b corresponds to the count
T = n (w + y) / (1 + w), and for every h < T it has probability at most

    E max(B - h, 0)^2 / (T - h)^2.

The code tries h = k - t, for each whole number k near T and the best t in [0, 1].
`level` is L, where the probability is exp(-L). See "Tails of the sample mean" in
docs/theorems/inequalities.md.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from catoni_cli.bounds.bennett import HoeffdingKl
from catoni_cli.numerics.arrays import Array, floats
from catoni_cli.numerics.special import log_binomial_mass

_LARGEST_N = 1e9  # past this the kl form, which is never smaller, stands in
_LOG_SLACK = 2e-8  # covers the rounding of a running sum over the longest window


class Bentkus(HoeffdingKl):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    Bentkus's bound, for independent values: never wider than `HoeffdingKl`, and slower.

    Args:
        variance: an upper bound on each value's variance.
        bound: a limit on X - EX for the upper tail, EX - X for the lower, and |X - EX|
            for both.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = Bentkus(variance=0.04, bound=1)
        >>> print(bound.deviation(n=1000, eps=0.05).round(4))
        0.0162
    """

    idea = (
        "The worst case is a binomial distribution, whose tail is bounded without "
        "Chernoff's slack."
    )
    method = "bentkus"
    source = "V. Bentkus, cited second-hand"
    statement = (
        "P(M - m >= {x}) <= inf over h < y of E(B - h)+^2 / (y - h)^2, "
        "B ~ Bin({n}, {v}/({v} + {b}^2)), y = {n} * ({v} + {b} * {x})/({v} + {b}^2)"
    )

    def scaled_exponent(self, n: Array, y: Array, w: Array) -> Array:
        # All three exponents are valid, so take the largest. `fmax` skips a NaN.
        cantelli = np.log1p(n * y * y / w)  # the limit as h goes to minus infinity
        bentkus = np.vectorize(_best_exponent, otypes=[float])(n, y, w) - _LOG_SLACK
        kl_exponent = _KL_FORM.scaled_exponent(n, y, w)
        return floats(np.fmax(np.fmax(bentkus, cantelli), kl_exponent))

    def scaled_radius(self, n: Array, level: Array, w: Array) -> Array:
        kl_radius = _KL_FORM.scaled_radius(n, level, w)
        bentkus = np.vectorize(_best_radius, otypes=[float])(
            n, level + 2 * _LOG_SLACK, w, kl_radius
        )
        return floats(np.fmin(bentkus, kl_radius))


# Only its scaled methods are called, and they do not read the variance or the bound.
_KL_FORM = HoeffdingKl(variance=1.0, bound=1.0)


class _TailMoments(NamedTuple):
    """The upper tail of B, with one entry for each count k in a window, largest first."""

    offset: Array  # k - EB
    log_tail: Array  # log P(B >= k)
    first: Array  # E(B - k), given B >= k
    second: Array  # E(B - k)^2, given B >= k


def _tail_moments(n: float, w: float, y: float) -> _TailMoments:
    """The moments of the tail of B, at the counts around the threshold T for y."""
    p_high, p_low = w / (1 + w), 1 / (1 + w)
    threshold = n * (w + y) / (1 + w)
    # The window spans 12 standard deviations and 40 counts on each side, so that the
    # mass beyond it is under exp(-60).
    half_width = 12 * np.sqrt(max(threshold * (1 - threshold / n), 0)) + 40
    highest = min(n, np.ceil(threshold + half_width))
    lowest = max(0, np.floor(threshold - half_width))
    k = np.arange(highest, lowest - 1, -1)
    log_mass = log_binomial_mass(k, n, p_high, p_low)
    # The sums are relative to the mass at T, which keeps their logs small and precise.
    log_anchor = log_mass[np.abs(k - threshold).argmin()]
    # With S_j(k) = E max(B - k, 0)^j and S_0(k) = P(B >= k), each is a running sum:
    #   S_1(k) = S_1(k + 1) + S_0(k + 1)
    #   S_2(k) = S_2(k + 1) + 2 S_1(k + 1) + S_0(k + 1)
    log_tail = np.logaddexp.accumulate(log_mass - log_anchor)
    log_first = np.logaddexp.accumulate(np.r_[-np.inf, log_tail[:-1]])
    log_increments = np.logaddexp(log_first + np.log(2), log_tail)
    log_second = np.logaddexp.accumulate(np.r_[-np.inf, log_increments[:-1]])
    return _TailMoments(
        # Work from the rarer outcome, whose expected count keeps its digits.
        offset=k - n * p_high if p_high < 0.5 else n * p_low - (n - k),
        log_tail=log_tail + log_anchor,
        first=np.exp(log_first - log_tail),
        second=np.exp(log_second - log_tail),
    )


@lru_cache(4096)  # a vectorised solver asks again for the entries that have converged
def _best_exponent(n: float, y: float, w: float) -> float:
    """The largest L that any h gives for the deviation y; NaN if it is not computed."""
    if n > _LARGEST_N or y >= 1:
        return np.nan
    offset, log_tail, first, second = _tail_moments(n, w, y)
    gap = n * y / (1 + w) - offset  # T - k
    # For each k, the ratio has one stationary point in t. Try that and t = 1, in an
    # array of shape (2, counts). Every t is valid, so an inexact one is only looser.
    stationary = np.clip((second - first * gap) / (gap - first), 0, 1)
    t = np.stack([stationary, np.ones_like(gap)])
    distance = gap + t - 1e-15 * (np.abs(offset) + 1)  # T - h, rounded down
    mean_square = second + 2 * t * first + t * t  # E(B - h)^2, given B >= k
    exponents = 2 * np.log(distance) - np.log(mean_square) - log_tail
    # An h at or above T has no finite exponent, and is left out.
    return float(np.max(exponents, where=np.isfinite(exponents), initial=0.0))


def _best_radius(n: float, level: float, w: float, y_guess: float) -> float:
    """The smallest y that any h near `y_guess` gives; NaN if it is not computed.

    The bound is exp(-L) at T = h + sqrt(exp(L) E max(B - h, 0)^2).
    """
    if n > _LARGEST_N:
        return np.nan
    offset, log_tail, first, second = _tail_moments(n, w, y_guess)
    tail_variance = np.maximum(second - first**2, 0)
    stationary = np.sqrt(tail_variance / np.expm1(log_tail + level)) - first
    t = np.clip(np.nan_to_num(stationary, nan=1.0), 1e-300, 1)
    mean_square = second + 2 * t * first + t * t  # E(B - h)^2, given B >= k
    distance = np.exp((log_tail + level) / 2) * np.sqrt(mean_square)  # T - h
    # T - EB for each k, rounded up.
    shifts = offset - t + distance + 4e-15 * (np.abs(offset) + t)
    usable = np.isfinite(shifts) & (distance > 0)
    return float(np.nanmin(shifts[usable], initial=np.inf) * (1 + w) / n)
