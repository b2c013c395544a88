"""A law with a finite cumulant function psi(t) = log E exp(t X), held in centred form."""

from abc import ABC, abstractmethod

import numpy as np

from catoni_cli.numerics.arrays import Array, quiet


class Law(ABC):
    """The law of X. `cumulants` are those of X - EX, for t of either sign."""

    name: str
    mean: float
    variance: float
    shares = 1  # how many unlike laws are averaged
    of_shares = False  # its values are 0 or 1
    # Pairs are (below the mean, above it).
    reach = (np.inf, np.inf)  # the distance to each end of the support
    end_exponent = (np.inf, np.inf)  # -log P(X = end)
    tilt_limit = (np.inf, np.inf)  # psi is finite for -limit[0] < t < limit[1]

    @abstractmethod
    def cumulants(self, t: Array) -> tuple[Array, Array, Array]:
        """psi(t) - t m, psi'(t) - m and psi''(t), for t inside the limits."""

    def log_tail(self, n: Array, x: Array, sign: int) -> Array:
        """log P(sign (M - m) >= x), rounded up; NaN where there is no closed form."""
        return np.full(np.broadcast(n, x).shape, np.nan)

    @property
    def has_exact_tail(self) -> bool:
        return type(self).log_tail is not Law.log_tail

    @quiet
    def tilted(self, t: Array) -> tuple[Array, Array, Array]:
        """`cumulants` at any t: infinite where psi is."""
        inside = (t > -self.tilt_limit[0]) & (t < self.tilt_limit[1])
        psi, slope, curvature = self.cumulants(np.where(inside, t, 0.0))
        return (
            np.where(inside, psi, np.inf),
            np.where(inside, slope, np.copysign(np.inf, t)),
            np.where(inside, curvature, np.inf),
        )
