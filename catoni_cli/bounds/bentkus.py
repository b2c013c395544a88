"""Bentkus's bound: the best that second moments of a binomial's excess can give."""

from functools import lru_cache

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
        "The worst case is a binomial law, whose tail is bounded without "
        "Chernoff's slack."
    )
    method = "bentkus"
    source = "V. Bentkus, cited second-hand"
    statement = (
        "P(M - m >= {x}) <= inf over h < y of E(B - h)+^2 / (y - h)^2, "
        "B ~ Bin({n}, {v}/({v} + {b}^2)), y = {n} * ({v} + {b} * {x})/({v} + {b}^2)"
    )

    def unit_exponent(self, n: Array, y: Array, w: Array) -> Array:
        cantelli = np.log1p(n * y * y / w)  # the limit of h far to the left
        own = np.vectorize(_exponent, otypes=[float])(n, y, w) - _LOG_SLACK
        return floats(np.fmax(np.fmax(own, cantelli), _KL.unit_exponent(n, y, w)))

    def unit_radius(self, n: Array, level: Array, w: Array) -> Array:
        loose = _KL.unit_radius(n, level, w)
        own = np.vectorize(_radius, otypes=[float])(n, level + 2 * _LOG_SLACK, w, loose)
        return floats(np.fmin(own, loose))


_KL = HoeffdingKl(variance=1.0, bound=1.0)


def _excess_moments(n: float, w: float, y: float) -> tuple[Array, Array, Array, Array]:
    """For whole k near the threshold: k - EB, log P(B >= k), and E(B - k), E(B - k)^2 given B >= k."""
    p, rest = w / (1 + w), 1 / (1 + w)
    centre = n * (w + y) / (1 + w)
    # The mass beyond is under exp(-60).
    margin = 12 * np.sqrt(max(centre * (1 - centre / n), 0)) + 40
    k = np.arange(
        min(n, np.ceil(centre + margin)), max(0, np.floor(centre - margin)) - 1, -1
    )
    mass = log_binomial_mass(k, n, p, rest)
    anchor = mass[np.abs(k - centre).argmin()]
    tail = np.logaddexp.accumulate(mass - anchor)
    first = np.logaddexp.accumulate(np.r_[-np.inf, tail[:-1]])
    second = np.logaddexp.accumulate(
        np.r_[-np.inf, np.logaddexp(first + np.log(2), tail)[:-1]]
    )
    offset = k - n * p if p < 0.5 else n * rest - (n - k)
    return offset, tail + anchor, np.exp(first - tail), np.exp(second - tail)


@lru_cache(4096)  # the solver asks again for cells that have settled
def _exponent(n: float, y: float, w: float) -> float:
    if n > _LARGEST_N or y >= 1:
        return np.nan
    offset, log_tail, first, second = _excess_moments(n, w, y)
    gap = n * y / (1 + w) - offset
    # On each unit step h = k - t the ratio has one stationary point. Every t is valid.
    t = np.stack(
        [np.clip((second - first * gap) / (gap - first), 0, 1), np.ones_like(gap)]
    )
    room = gap + t - 1e-15 * (np.abs(offset) + 1)
    exponents = 2 * np.log(room) - np.log(second + 2 * t * first + t * t) - log_tail
    return float(np.max(exponents, where=np.isfinite(exponents), initial=0.0))


def _radius(n: float, level: float, w: float, near: float) -> float:
    if n > _LARGEST_N:
        return np.nan
    offset, log_tail, first, second = _excess_moments(n, w, near)
    best = (
        np.sqrt(np.maximum(second - first**2, 0) / np.expm1(log_tail + level)) - first
    )
    t = np.clip(np.nan_to_num(best, nan=1.0), 1e-300, 1)
    excess = np.exp((log_tail + level) / 2) * np.sqrt(second + 2 * t * first + t * t)
    ends = offset - t + excess + 4e-15 * (np.abs(offset) + t)
    return float(
        np.nanmin(ends[np.isfinite(ends) & (excess > 0)], initial=np.inf) * (1 + w) / n
    )
