"""What a variance alone says of the plain sample mean."""

import numpy as np

from catoni_cli.bounds.catoni import VarianceOnly
from catoni_cli.numerics.arrays import Array, floats


class Chebyshev(VarianceOnly):
    """Chebyshev's bound on the sample mean, or on one side Cantelli's.

    For independent values with a common mean, of at most this `variance`.
    """

    idea = "A mean that strays far or often would need a larger variance than it has."
    method = "chebyshev"
    source = "the classical inequalities of Chebyshev and Cantelli"
    statement = "P(|M - m| >= {x}) <= {v}/({n} * {x}^2), and P(M - m >= {x}) <= {v}/({v} + {n} * {x}^2)"
    sized_by_radius = True

    def impossible(self, n: Array, x: Array) -> Array:
        return np.asarray(self.sigma == 0)

    def exponent(self, n: Array, x: Array) -> Array:
        log_ratio = np.log(n) + 2 * np.log(x / self.sigma)
        return floats(
            log_ratio + np.log(2) if self.tail == "both" else np.logaddexp(0, log_ratio)
        )

    def radius(self, n: Array, level: Array) -> Array:
        ratio = np.exp(level) / 2 if self.tail == "both" else np.expm1(level)
        return floats(self.sigma * np.sqrt(ratio / n))
