"""Tail probabilities of the binomial and hypergeometric distributions.

The logs of tails are rounded up, so that a p-value or a bound built on one stays valid.
Functions take both p and 1 - p, because subtracting would lose digits when p is near 1.
See "`exact`" in docs/theorems/inequalities.md.
"""

import math

import numpy as np

from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, padded, quiet
from catoni_cli.numerics.blocks import map_elementwise
from catoni_cli.numerics.normal import normal_quantile
from catoni_cli.numerics.solve import smallest_integer
from catoni_cli.numerics.special import (
    bennett_h,
    binomial_stirling_error,
    expm1mx,
    kl_shifted,
    log1pmx,
    log_binomial_mass,
)

# Added to the log of a tail. It is far above the rounding error of a log probability.
_LOG_SLACK = 1e-10
# Terms below exp(-40) times a sum are left out of it, which the slack covers.
_NEGLIGIBLE_LOG_RATIO = 40.0
# A lower tail is summed to this many standard deviations above the mean. Stopping there can
# only give a smaller count, which is safe.
_SDS_ABOVE_MEAN = 4
# A binomial with a larger standard deviation has too many terms to sum, and is bounded instead.
_MAX_SD_TO_SUM = 2e4
# Nodes and weights for an integral over t > 0: the trapezoid rule in u, with a step of 1/8,
# where t = exp(u - exp(-u)). It is accurate to 1e-14 if the integrand decays on a scale of 1.
_STEPS = np.arange(-28, 36) / 8
_NODES = np.exp(_STEPS - np.exp(-_STEPS))
_WEIGHTS = _NODES * (1 + np.exp(-_STEPS)) / 8


@quiet
def log_count_tail(
    count: Numbers,
    other_count: Numbers,
    mean: Numbers,
    other_mean: Numbers,
    excess: Numbers,
) -> Array:
    """Return log P(B >= count), rounded up, for a binomial B with count + other_count trials.

    `mean` and `other_mean` are the expected numbers of successes and of failures. `excess` is
    count - mean, passed separately to keep its digits. If it is not positive, the result is
    the trivial bound of 0.

    The tail is count * P(B = count) times the integral over t > 0 of
    exp(-count t) (1 + (1 - exp(-t)) mean/other_mean)^other_count.
    """

    def log_tail(k: Array, m: Array, a: Array, b: Array, d: Array) -> Array:
        """For one block, with k = count, m = other_count, a = mean, b = other_mean, d = excess."""
        odds = a / b
        # Scale the nodes to the rate at which the integrand decays. `t` is (nodes, block).
        decay = d * (1 + odds) + np.hypot(np.sqrt(k), np.sqrt(m) * odds)
        t = _NODES[:, None] / decay
        rise = -np.expm1(-t)  # 1 - exp(-t)
        # All three terms have the same sign, so nothing cancels.
        log_integrand = (
            m * log1pmx(odds * rise) - k * expm1mx(-t) - d * ((1 + odds) * rise)
        )
        # By Stirling's formula, P(B = k) = exp(log_prefactor - exponent).
        log_prefactor = binomial_stirling_error(k, m)
        log_prefactor += np.log((1 / k + 1 / m) / math.tau) / 2
        exponent = a * bennett_h(d / a) + b * bennett_h(-d / b)
        log_integral = np.log(_WEIGHTS @ np.exp(log_integrand) * k / decay)
        # With m = 0 every trial must succeed, and the tail is exactly exp(-exponent).
        log_factor = np.where(m > 0, log_prefactor + log_integral, 0)
        # Rounding a large mean may have moved the threshold, by at most one count.
        rounding = np.minimum(8 * ULP * np.minimum(a, b), 1) * decay / k
        value = log_factor - padded(exponent, -1) + rounding + _LOG_SLACK / 10
        return np.where(m < 0, -np.inf, np.where(d > 0, np.minimum(value, 0), 0.0))

    arguments = count, other_count, mean, other_mean, excess
    return map_elementwise(log_tail, *map(floats, arguments))


@quiet
def binomial_critical_counts(
    n: float, p: float, one_minus_p: float, levels: Array
) -> Array:
    """Return, for each level, the largest k with P(Bin(n, p) < k) <= exp(-level).

    Any error makes k smaller, so the inequality always holds.
    """
    mean, sd = n * p, math.sqrt(n * p * one_minus_p)
    if sd > _MAX_SD_TO_SUM:
        return floats(
            [
                _critical_count_by_divergence(n, p, one_minus_p, level)
                for level in levels.tolist()
            ]
        )
    depth = levels.max() + _NEGLIGIBLE_LOG_RATIO
    # By Bernstein's inequality, the counts below `first` have probability under exp(-depth).
    first = max(math.floor(mean - sd * math.sqrt(2 * depth) - depth), 0)
    last = min(math.ceil(mean + _SDS_ABOVE_MEAN * (sd + 1)), n)
    counts = np.arange(first, last, dtype=float)
    log_masses = log_binomial_mass(counts, n, p, one_minus_p)
    log_tails = np.logaddexp.accumulate(log_masses) + _LOG_SLACK
    return floats(first + np.searchsorted(log_tails, -levels, side="right"))


def _critical_count_by_divergence(
    n: float, p: float, one_minus_p: float, level: float
) -> int:
    """Return a k with P(Bin(n, p) < k) <= exp(-level), nearly the largest, without summing.

    Zubkov and Serov's bound is P(B < k) <= Phi(-sqrt(2 n kl(k/n || p))) below the mean, where
    Phi is the normal distribution function. It is within one count of the exact tail.
    """
    needed_divergence = (
        normal_quantile(min(math.exp(-level), 0.5)) ** 2 / 2 + _LOG_SLACK
    )
    top = math.floor(n * p) - 1

    def is_rare(steps_down: Array) -> Array:
        divergence = n * kl_shifted(p, one_minus_p, (top - steps_down) / n - p)
        return np.asarray(divergence >= needed_divergence)

    return top - int(smallest_integer(is_rare, top))


@quiet
def log_hypergeometric_tail(k: int, n: int, marked: int, population: int) -> float:
    """Return log P(H >= k), rounded up, for a k that is not below the mean of H.

    H counts the marked items among n drawn without replacement from the population.
    """
    unmarked, max_count = population - marked, min(n, marked)
    if k > max_count:
        return -math.inf
    if n - k > unmarked or n == population:
        return 0.0
    p, one_minus_p = n / population, (population - n) / population

    # With b the binomial probability at any p,
    # P(H = k) = b(k; marked) b(n - k; unmarked) / b(n; population).
    sizes = floats([marked, unmarked, population])
    log_masses = log_binomial_mass(floats([k, n - k, n]), sizes, p, one_minus_p)
    log_first_term = float(np.where(sizes > 0, log_masses, 0) @ [1, 1, -1])
    # Add the later terms until they are negligible. Each ratio is P(H = j + 1) / P(H = j).
    term_count = (
        math.sqrt(2 * _NEGLIGIBLE_LOG_RATIO * min(k, n - k + 1)) + _NEGLIGIBLE_LOG_RATIO
    )
    j = np.arange(k, min(max_count, k + math.ceil(term_count)), dtype=float)
    ratios = (marked - j) * (n - j) / ((j + 1) * (unmarked - n + j + 1))
    return log_first_term + math.log1p(np.cumprod(ratios).sum()) + _LOG_SLACK


def hypergeometric_tail(k: int, n: int, marked: int, population: int) -> float:
    """Return P(H >= k) for any k, to about 1e-10 in either direction. H is as above."""
    if k * population > marked * n:
        return math.exp(log_hypergeometric_tail(k, n, marked, population))
    # H < k means that at least n - k + 1 unmarked items were drawn, which is above their mean.
    return -math.expm1(
        log_hypergeometric_tail(n - k + 1, n, population - marked, population)
    )
