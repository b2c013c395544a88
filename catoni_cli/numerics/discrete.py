"""Tails of the binomial and hypergeometric laws, from above."""

import math
from statistics import NormalDist

import numpy as np

from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.solve import smallest_integer
from catoni_cli.numerics.special import kl_shifted, log_binomial_mass

_LOG_SLACK = 1e-10  # far above the rounding error of a log mass
_NEGLIGIBLE = 40.0  # terms this many e-folds below a sum are within the slack
_ABOVE_THE_MEAN = 4  # standard deviations summed there; stopping short is only safer
_WIDEST_SUM = 2e4  # standard deviations; a wider law is bounded instead of summed


@quiet
def rare_low_counts(n: float, p: float, rest: float, levels: Array) -> Array:
    """For each level, the largest k with P(Bin(n, p) < k) <= exp(-level). `rest` is 1 - p."""
    mean, sd = n * p, math.sqrt(n * p * rest)
    if sd > _WIDEST_SUM:
        return floats(
            [_rare_by_divergence(n, p, rest, level) for level in levels.tolist()]
        )
    depth = levels.max() + _NEGLIGIBLE
    # By Bernstein's bound.
    first = max(math.floor(mean - sd * math.sqrt(2 * depth) - depth), 0)
    last = min(math.ceil(mean + _ABOVE_THE_MEAN * (sd + 1)), n)
    log_masses = log_binomial_mass(np.arange(first, last, dtype=float), n, p, rest)
    log_tails = np.logaddexp.accumulate(log_masses) + _LOG_SLACK
    return floats(first + np.searchsorted(log_tails, -levels, side="right"))


def _rare_by_divergence(n: float, p: float, rest: float, level: float) -> int:
    """Zubkov and Serov: P(B < k) <= Phi(-sqrt(2 n kl(k/n || p))), and is within a count of it."""
    needed = NormalDist().inv_cdf(min(math.exp(-level), 0.5)) ** 2 / 2 + _LOG_SLACK
    top = math.floor(n * p) - 1

    def rare(steps: Array) -> Array:
        return np.asarray(n * kl_shifted(p, rest, (top - steps) / n - p) >= needed)

    return top - int(smallest_integer(rare, top))


@quiet
def log_hypergeometric_tail(k: int, n: int, marked: int, population: int) -> float:
    """log P(H >= k), for H marked items among n drawn; k must not be below the mean."""
    others, most = population - marked, min(n, marked)
    if k > most:
        return -math.inf
    if n - k > others or n == population:
        return 0.0
    p, rest = n / population, (population - n) / population

    def log_mass(count: int, size: int) -> float:
        return float(log_binomial_mass(floats(count), size, p, rest)) if size else 0.0

    first = log_mass(k, marked) + log_mass(n - k, others) - log_mass(n, population)
    reach = math.sqrt(2 * _NEGLIGIBLE * min(k, n - k + 1)) + _NEGLIGIBLE
    j = np.arange(k, min(most, k + math.ceil(reach)), dtype=float)
    ratios = (marked - j) * (n - j) / ((j + 1) * (others - n + j + 1))
    return first + math.log1p(np.cumprod(ratios).sum()) + _LOG_SLACK


def hypergeometric_tail(k: int, n: int, marked: int, population: int) -> float:
    """P(H >= k) for any k, to about 1e-10."""
    if k * population > marked * n:
        return math.exp(log_hypergeometric_tail(k, n, marked, population))
    return -math.expm1(
        log_hypergeometric_tail(n - k + 1, n, population - marked, population)
    )
