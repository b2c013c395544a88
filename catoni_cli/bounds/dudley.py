"""Dudley's chaining bound on the supremum of a sub-Gaussian process.

The process X_t is indexed by a set that N(u) balls of radius u can cover. The supremum
of X_t - X_t0 is bounded through the entropy integral of sqrt(log N(u)), over u from 0 to
half of the set's radius around t0. See "Dudley's bound and `chaining`" in
docs/theorems/learning.md.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.model.checks import log_level, require_scale
from catoni_cli.numerics.arrays import Array, Numbers, floats, padded, require


def chaining_bound(integral: Numbers, radius: Numbers, level: Numbers) -> Array:
    """Dudley's bound, given the entropy integral and the radius of the index set.

    It fails with probability at most exp(-level). At level 0 it bounds the expectation.
    """
    return floats(4 * np.sqrt(2) * integral + 2 * radius * np.sqrt(2 * level))


def dudley_bound(
    log_covering: Callable[[float], float], radius: float, eps: ArrayLike | None = None
) -> Array:
    """An upper bound on sup (X_t - X_t0): in mean, or with probability >= 1 - eps.

    Dudley's bound, for a process with E exp(s (X_t - X_u)) <= exp(s^2 d(t, u)^2 / 2).

    Args:
        log_covering: a function of u, which must not increase, such that
            exp(log_covering(u)) balls of radius u cover the index set.
        radius: an upper bound on d(t, t0).
        eps: the failure probability, or None for a bound on the expectation.

    Example:
        >>> print(dudley_bound(lambda u: np.log(1 + 2 / u), radius=1).round(4))
        4.4102
    """
    # Imported here because SciPy would slow the start-up of every command.
    from scipy.integrate import quad

    require_scale("radius", radius)

    def integrand(fraction: float) -> float:
        """sqrt(log N(u)), where u is this fraction of the radius."""
        return float(np.sqrt(log_covering(fraction * radius)))

    integral, error, *_ = quad(
        integrand, 0, 0.5, epsabs=0, epsrel=1e-11, limit=2000, full_output=True
    )
    require(
        0 <= error <= 0.01 * integral < np.inf, "the entropy integral does not converge"
    )
    # The proof needs only this sum over halving radii, which the true integral exceeds.
    # Taking the larger of the two guards against a jump in N(u) that `quad` missed.
    dyadic_sum = sum(2.0 ** -(j + 1) * integrand(2.0**-j) for j in range(1, 61))
    entropy_integral = radius * max(integral + error, dyadic_sum)
    level = 0.0 if eps is None else log_level(eps)
    return padded(chaining_bound(entropy_integral, radius, level))
