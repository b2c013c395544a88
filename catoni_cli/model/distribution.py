"""The base class of the known distributions that Chernoff's bound is computed from.

X is one value, m is its mean, and M is the mean of n independent values. The cumulant
generating function is psi(t) = log E exp(t X), and its argument t is called a tilt. See "Tails
of the sample mean" in docs/theorems/inequalities.md.
"""

from abc import ABC, abstractmethod

import numpy as np

from catoni_cli.numerics.arrays import Array, quiet


class Distribution(ABC):
    """The distribution of X, described by the cumulant generating function of X - m."""

    name: str
    mean: float
    variance: float
    # X may be the average of several unlike distributions. n must be a multiple of their number.
    component_count = 1
    is_zero_one = (
        False  # whether every value is 0 or 1, so that the mean is a proportion
    )
    # Each of these pairs is (below the mean, above the mean).
    endpoint_distances = (
        np.inf,
        np.inf,
    )  # the distance to each endpoint of the support
    endpoint_exponents = (np.inf, np.inf)  # -log P(X = endpoint)
    tilt_limit = (np.inf, np.inf)  # psi is finite for -limit[0] < t < limit[1]

    @abstractmethod
    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        """Return psi(t) - t m and its first two derivatives, for t within `tilt_limit`."""

    def log_tail(self, n: Array, x: Array, sign: int) -> Array:
        """Return log P(sign (M - m) >= x), rounded up; NaN where there is no closed form.

        `sign` is 1 for the upper tail, and -1 for the lower.
        """
        return np.full(np.broadcast(n, x).shape, np.nan)

    @property
    def has_exact_tail(self) -> bool:
        """Whether this class overrides `log_tail` with a closed form."""
        return type(self).log_tail is not Distribution.log_tail

    @quiet
    def cumulants_at_any_tilt(self, t: Array) -> tuple[Array, Array, Array]:
        """Return `cumulants` at any t. Outside `tilt_limit`, all three are infinite."""
        inside = (t > -self.tilt_limit[0]) & (t < self.tilt_limit[1])
        psi, slope, curvature = self.cumulants(np.where(inside, t, 0.0))
        return (
            np.where(inside, psi, np.inf),
            np.where(inside, slope, np.copysign(np.inf, t)),
            np.where(inside, curvature, np.inf),
        )
