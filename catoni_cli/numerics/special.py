"""Functions whose textbook forms cancel, accurate to about 1e-14."""

import math

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.numerics.arrays import Array, Numbers, floats, padded, quiet, require
from catoni_cli.numerics.blocks import cellwise
from catoni_cli.numerics.solve import convex_root

_SERIES_BELOW = 0.05
_STIRLING = floats(
    [
        math.lgamma(j + 1) - (j + 0.5) * math.log(j) + j - math.log(math.tau) / 2
        for j in range(1, 31)
    ]
)


def polynomial(x: Array, *coefficients: float) -> Array:
    """Horner's rule, constant term first."""
    total = np.full_like(x, coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total *= x
        total += coefficient
    return total


@quiet
def log1pmx(u: Array) -> Array:
    """log(1 + u) - u."""
    t = u / (2 + u)
    square = t * t
    series = t * (square * polynomial(square, 2 / 3, 2 / 5, 2 / 7, 2 / 9) - u)
    small = np.abs(u) < _SERIES_BELOW
    return floats(series) if small.all() else np.where(small, series, np.log1p(u) - u)


@quiet
def expm1mx(x: Array) -> Array:
    """exp(x) - 1 - x."""
    series = x * x * polynomial(x, *(1 / math.factorial(k) for k in range(2, 10)))
    small = np.abs(x) < _SERIES_BELOW
    return floats(series) if small.all() else np.where(small, series, np.expm1(x) - x)


@quiet
def bennett_h(u: Array) -> Array:
    """(1 + u) log(1 + u) - u, for u >= -1."""
    rest = log1pmx(np.minimum(u, 1))
    value = (1 + u) * rest + u * u
    if (u > 1).any():
        value = np.where(u > 1, (1 + u) * (np.log1p(u) - 1) + 1, value)
    return np.where(u <= -1, 1.0, value)


@quiet
def bennett_h_inverse(level: Array) -> Array:
    """The u >= 0 with h(u) = level, from above."""

    def solve(c: Array) -> Array:
        root = np.sqrt(2 * c)
        start = root + c / 3 / (1 + np.log1p(root / 12))
        return np.where(
            c > 0, convex_root(lambda u: (bennett_h(u) - c) / np.log1p(u), start), 0.0
        )

    return cellwise(solve, level)


@quiet
def kl_shifted(p: Numbers, rest: Numbers, shift: Array) -> Array:
    """kl(p + shift || p). `rest` is 1 - p, passed apart because p may be near 1."""
    return floats(p * bennett_h(shift / p) + rest * bennett_h(-shift / rest))


@quiet
def _kl_log_ratio(q: Array, rest: Array, level: Array) -> Array:
    """t = log((1 - q) / (1 - p)) at the largest p with kl(q || p) <= level, from above.

    In t the divergence is convex and asymptotically linear, and both p and 1 - p keep their digits.
    """

    def solve(q: Array, rest: Array, level: Array) -> Array:
        q = np.maximum(q, 1e-300)

        def step(t: Array) -> Array:
            gap = -rest * np.expm1(-t)
            return floats(
                (rest * expm1mx(-t) - q * log1pmx(gap / q) - level) * (1 + q / gap)
            )

        linear = level / rest
        t = convex_root(step, np.sqrt(2 * linear * q) + linear * (2 - q) / 3)
        return np.where(level > 0, np.where(np.isnan(t), np.inf, t), 0.0)

    require((q >= 0) & (rest >= 0), "q must be between 0 and 1")
    require(level >= 0, "a divergence cannot be negative")
    return padded(cellwise(solve, q, rest, level), 0.25)


def kl_gap(q: ArrayLike, level: ArrayLike) -> Array:
    """kl_upper(q, level) - q, without the cancellation."""
    q = floats(q)
    return floats((q - 1) * np.expm1(-_kl_log_ratio(q, 1 - q, floats(level))))


def kl_upper(q: ArrayLike, level: ArrayLike) -> Array:
    """Never below the largest p with kl(q || p) <= level.

    Here kl is the divergence between two coins. At level = log(1/eps) / n, the result
    is an upper bound on the chance of success, with probability >= 1 - eps.

    Args:
        q: a frequency in [0, 1], such as the share of successes in n trials.
        level: the largest divergence, in nats.

    Example:
        >>> print(kl_upper(0.1, np.log(1 / 0.05) / 100).round(4))
        0.1888
    """
    return floats(np.minimum(padded(floats(q) + kl_gap(q, level), 0.01), 1.0))


@quiet
def kl_lower(q: ArrayLike, level: ArrayLike) -> Array:
    """Never above the smallest p with kl(q || p) <= level.

    Here kl is the divergence between two coins. At level = log(1/eps) / n, the result
    is a lower bound on the chance of success, with probability >= 1 - eps.

    Args:
        q: a frequency in [0, 1], such as the share of successes in n trials.
        level: the largest divergence, in nats.

    Example:
        >>> print(kl_lower(0.1, np.log(1 / 0.05) / 100).round(4))
        0.0424
    """
    q = floats(q)
    lower = padded(q * np.exp(-_kl_log_ratio(1 - q, q, floats(level))), -0.01)
    return np.where(lower < 1e-305, 0.0, lower)


@quiet
def stirling_error(k: Array) -> Array:
    """log k! less Stirling's formula, for k that is above 30, or whole and at least 1."""
    series = polynomial(1 / (k * k), 1 / 12, -1 / 360, 1 / 1260, -1 / 1680) / k
    return np.where(k > 30, series, _STIRLING.take(k.astype(int) - 1, mode="clip"))


@quiet
def log_binomial_mass(k: Array, n: Numbers, p: float, rest: float) -> Array:
    """log P(Bin(n, p) = k) in saddle-point form, which does not cancel at large n."""
    shift = k / n - p if p < 0.5 else rest - (n - k) / n
    spread = stirling_error(floats(n)) - stirling_error(k) - stirling_error(n - k)
    spread -= np.log(math.tau * k * (n - k) / n) / 2
    return floats(
        np.where((k > 0) & (k < n), spread, 0.0) - n * kl_shifted(p, rest, shift)
    )
