"""Dudley's bound on the supremum of a sub-Gaussian process."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.model.checks import log_level, require_scale
from catoni_cli.numerics.arrays import Array, Numbers, floats, padded, require


def chained(integral: Numbers, radius: Numbers, level: Numbers) -> Array:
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
    from scipy.integrate import quad

    require_scale("radius", radius)

    def height(share: float) -> float:
        return float(np.sqrt(log_covering(share * radius)))

    value, error, *_ = quad(
        height, 0, 0.5, epsabs=0, epsrel=1e-11, limit=2000, full_output=True
    )
    require(
        0 <= error <= 0.01 * value < np.inf, "the entropy integral does not converge"
    )
    # The proof needs only this sum, which the integral exceeds. It guards against a step that quad missed.
    dyadic = sum(2.0 ** -(j + 1) * height(2.0**-j) for j in range(1, 61))
    level = 0.0 if eps is None else log_level(eps)
    return padded(chained(radius * max(value + error, dyadic), radius, level))
