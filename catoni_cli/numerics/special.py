"""Special functions whose textbook formulas lose digits to cancellation, accurate to about 1e-14.

We keep our own special functions because importing `scipy.special` would cost about twice
NumPy's own import at start-up.

kl(q || p) = q log(q/p) + (1 - q) log((1 - q)/(1 - p)) is the Kullback-Leibler divergence between
two Bernoulli distributions. Some functions take both p and 1 - p, because subtracting would
lose digits when p is near 1.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.numerics.arrays import Array, Numbers, floats, padded, quiet, require
from catoni_cli.numerics.blocks import map_elementwise
from catoni_cli.numerics.solve import convex_root

# For smaller arguments the direct formulas cancel, and a power series is used.
_SERIES_BELOW = 0.05
# The error of Stirling's formula for 1! to 30!, where its asymptotic series is too rough.
_SMALL_STIRLING_ERRORS = floats(
    [
        math.lgamma(j + 1) - (j + 0.5) * math.log(j) + j - math.log(math.tau) / 2
        for j in range(1, 31)
    ]
)


def polynomial(x: Array, *coefficients: float) -> Array:
    """Evaluate a polynomial of degree 1 or more by Horner's rule. The constant term comes first."""
    total = x * coefficients[-1]
    for coefficient in coefficients[-2:0:-1]:
        total += coefficient
        total *= x
    total += coefficients[0]
    return total


@quiet
def log1pmx(u: Array) -> Array:
    """Return log(1 + u) - u."""
    # With this t, log(1 + u) = 2 (t + t^3/3 + t^5/5 + ...), and 2 t - u = -t u.
    t = u / (2 + u)
    square = t * t
    series = t * (square * polynomial(square, 2 / 3, 2 / 5, 2 / 7, 2 / 9) - u)
    small = np.abs(u) < _SERIES_BELOW
    return floats(series) if small.all() else np.where(small, series, np.log1p(u) - u)


@quiet
def expm1mx(x: Array) -> Array:
    """Return exp(x) - 1 - x."""
    series = x * x * polynomial(x, *(1 / math.factorial(k) for k in range(2, 10)))
    small = np.abs(x) < _SERIES_BELOW
    return floats(series) if small.all() else np.where(small, series, np.expm1(x) - x)


@quiet
def bennett_h(u: Array) -> Array:
    """Return h(u) = (1 + u) log(1 + u) - u, the function in Bennett's inequality, for u >= -1."""
    # This form keeps its digits near 0, but would cancel for a large u.
    value = (1 + u) * log1pmx(np.minimum(u, 1)) + u * u
    if (u > 1).any():
        value = np.where(u > 1, (1 + u) * (np.log1p(u) - 1) + 1, value)
    return np.where(u <= -1, 1.0, value)


@quiet
def bennett_h_inverse(level: Array) -> Array:
    """Return the u >= 0 with bennett_h(u) = level, approached from above."""

    def solve(target: Array) -> Array:
        # For a small target, the root is about sqrt(2 target) + target/3.
        leading_term = np.sqrt(2 * target)
        start = leading_term + target / 3 / (1 + np.log1p(leading_term / 12))
        root = convex_root(lambda u: (bennett_h(u) - target) / np.log1p(u), start)
        return np.where(target > 0, root, 0.0)

    return map_elementwise(solve, level)


@quiet
def kl_shifted(p: Numbers, one_minus_p: Numbers, shift: Array) -> Array:
    """Return kl(p + shift || p), as a sum of two terms that are never negative."""
    return floats(
        p * bennett_h(shift / p) + one_minus_p * bennett_h(-shift / one_minus_p)
    )


@quiet
def _kl_log_ratio(q: Array, one_minus_q: Array, level: Array) -> Array:
    """Return t = log((1 - q) / (1 - p)), rounded up, at the largest p with kl(q || p) <= level.

    We solve for t because the divergence is convex and asymptotically linear in it, which suits
    Newton's method, and because both p and 1 - p follow from it without losing digits.
    """

    def solve(q: Array, one_minus_q: Array, level: Array) -> Array:
        q = np.maximum(q, 1e-300)

        def newton_step(t: Array) -> Array:
            gap = -one_minus_q * np.expm1(-t)  # p - q
            divergence = one_minus_q * expm1mx(-t) - q * log1pmx(gap / q)
            # The divergence's slope in t is gap / p.
            return floats((divergence - level) * (1 + q / gap))

        scaled_level = level / one_minus_q
        start = np.sqrt(2 * scaled_level * q) + scaled_level * (2 - q) / 3
        t = convex_root(newton_step, start)
        # NaN arises where q = 1 or the level is infinite. Then p = 1.
        return np.where(level > 0, np.where(np.isnan(t), np.inf, t), 0.0)

    require((q >= 0) & (one_minus_q >= 0), "q must be between 0 and 1")
    require(level >= 0, "a divergence cannot be negative")
    return padded(map_elementwise(solve, q, one_minus_q, level), 0.25)


def kl_gap(q: ArrayLike, level: ArrayLike) -> Array:
    """Return kl_upper(q, level) - q, without the cancellation of that subtraction."""
    q = floats(q)
    return floats((q - 1) * np.expm1(-_kl_log_ratio(q, 1 - q, floats(level))))


def kl_upper(q: ArrayLike, level: ArrayLike) -> Array:
    """Return the largest p with kl(q || p) <= level, rounded up.

    Here kl is the Kullback-Leibler divergence between two Bernoulli distributions. At
    level = log(1/eps) / n, the result is an upper confidence limit for the probability of
    success, which holds with probability >= 1 - eps.

    Args:
        q: a frequency in [0, 1], such as the proportion of successes in n trials.
        level: the largest divergence, in nats.

    Example:
        >>> print(kl_upper(0.1, np.log(1 / 0.05) / 100).round(4))
        0.1888
    """
    return floats(np.minimum(padded(floats(q) + kl_gap(q, level), 0.01), 1.0))


@quiet
def kl_lower(q: ArrayLike, level: ArrayLike) -> Array:
    """Return the smallest p with kl(q || p) <= level, rounded down.

    Here kl is the Kullback-Leibler divergence between two Bernoulli distributions. At
    level = log(1/eps) / n, the result is a lower confidence limit for the probability of
    success, which holds with probability >= 1 - eps.

    Args:
        q: a frequency in [0, 1], such as the proportion of successes in n trials.
        level: the largest divergence, in nats.

    Example:
        >>> print(kl_lower(0.1, np.log(1 / 0.05) / 100).round(4))
        0.0424
    """
    q = floats(q)
    # kl(q || p) = kl(1 - q || 1 - p), so the same solver gives log(q / p).
    lower = padded(q * np.exp(-_kl_log_ratio(1 - q, q, floats(level))), -0.01)
    # Near underflow a relative padding does not cover the rounding, and 0 is always safe.
    return np.where(lower < 1e-305, 0.0, lower)


@quiet
def stirling_error(k: Array) -> Array:
    """Return log k! minus Stirling's formula, (k + 1/2) log k - k + log(2 pi)/2.

    Each k must be above 30, or a whole number of at least 1.
    """
    series = polynomial(1 / (k * k), 1 / 12, -1 / 360, 1 / 1260, -1 / 1680) / k
    tabulated = _SMALL_STIRLING_ERRORS.take(k.astype(int) - 1, mode="clip")
    return np.where(k > 30, series, tabulated)


def binomial_stirling_error(a: Array, b: Array) -> Array:
    """Return the error of Stirling's formula in log((a + b)! / (a! b!)), for arrays of one shape."""
    errors = stirling_error(np.array([a + b, a, b]))
    return floats(errors[0] - errors[1] - errors[2])


@quiet
def log_binomial_mass(k: Array, n: Numbers, p: float, one_minus_p: float) -> Array:
    """Return log P(Bin(n, p) = k).

    It is computed as the log of Stirling's prefactor, minus n kl(k/n || p). Unlike a difference
    of log factorials, that does not cancel at a large n.
    """
    # This is k/n - p, from whichever of p and 1 - p is smaller and so has more digits.
    shift = k / n - p if p < 0.5 else one_minus_p - (n - k) / n
    log_prefactor = binomial_stirling_error(k, n - k)
    log_prefactor -= np.log(math.tau * k * (n - k) / n) / 2
    # At k = 0 and k = n, the divergence alone is exact.
    log_prefactor = np.where((k > 0) & (k < n), log_prefactor, 0.0)
    return floats(log_prefactor - n * kl_shifted(p, one_minus_p, shift))


@quiet
def log_scaled_bessel_i0(v: Array) -> Array:
    """Return log(exp(-v) I_0(v)) for v >= 0, to within 1e-12. I_0 is the modified Bessel function."""
    # I_0 overflows soon after 700. From there on, four terms of its asymptotic series are enough.
    series = polynomial(1 / v, 1, 1 / 8, 9 / 128, 75 / 1024) / np.sqrt(math.tau * v)
    return floats(np.log(np.where(v < 700, np.i0(v) * np.exp(-v), series)))
