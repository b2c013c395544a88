"""Tails of the binomial and hypergeometric laws, from above."""

import math

import numpy as np

from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, padded, quiet
from catoni_cli.numerics.blocks import cellwise
from catoni_cli.numerics.normal import normal_quantile
from catoni_cli.numerics.solve import smallest_integer
from catoni_cli.numerics.special import (
    bennett_h,
    expm1mx,
    kl_shifted,
    log1pmx,
    log_binomial_mass,
    stirling_error,
)

_LOG_SLACK = 1e-10  # far above the rounding error of a log mass
_NEGLIGIBLE = 40.0  # terms this many e-folds below a sum are within the slack
_ABOVE_THE_MEAN = 4  # standard deviations summed there; stopping short is only safer
_WIDEST_SUM = 2e4  # standard deviations; a wider law is bounded instead of summed
# The trapezoid rule in u, where t = exp(u - exp(-u)): to 1e-14 for a tail that falls on a scale of 1.
_STEPS = np.arange(-28, 36) / 8
_NODES = np.exp(_STEPS - np.exp(-_STEPS))
_WEIGHTS = _NODES * (1 + np.exp(-_STEPS)) / 8


@quiet
def log_count_tail(
    count: Numbers, others: Numbers, mean: Numbers, rest: Numbers, excess: Numbers
) -> Array:
    """log P(B >= count), for B binomial with count + others trials and a mean below `count`.

    `rest` is the mean of the other outcome, and `excess` is count - mean, passed apart to keep
    their digits. The tail is count * P(B = count) times the integral over t > 0 of
    exp(-count t) (1 + (1 - exp(-t)) mean/rest)^others.
    """

    def tail(k: Array, m: Array, a: Array, b: Array, d: Array) -> Array:
        odds = a / b
        decay = d * (1 + odds) + np.hypot(np.sqrt(k), np.sqrt(m) * odds)
        t = _NODES[:, None] / decay
        gone = -np.expm1(-t)
        # The log of the integrand, as terms of one sign.
        logs = m * log1pmx(odds * gone) - k * expm1mx(-t) - d * ((1 + odds) * gone)
        spread = stirling_error(k + m) - stirling_error(k) - stirling_error(m)
        spread += np.log((1 / k + 1 / m) / math.tau) / 2
        share = np.where(m > 0, spread + np.log(_WEIGHTS @ np.exp(logs) * k / decay), 0)
        exponent = a * bennett_h(d / a) + b * bennett_h(-d / b)
        # Rounding a large mean may have moved the threshold, by at most a count.
        moved = np.minimum(8 * ULP * np.minimum(a, b), 1) * decay / k
        value = share - padded(exponent, -1) + moved + _LOG_SLACK / 10
        return np.where(m < 0, -np.inf, np.where(d > 0, np.minimum(value, 0), 0.0))

    return cellwise(tail, *map(floats, (count, others, mean, rest, excess)))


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
    needed = normal_quantile(min(math.exp(-level), 0.5)) ** 2 / 2 + _LOG_SLACK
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

    sizes = floats([marked, others, population])
    masses = log_binomial_mass(floats([k, n - k, n]), sizes, p, rest)
    first = float(np.where(sizes > 0, masses, 0) @ [1, 1, -1])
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
