"""What a variance alone says of the plain sample mean."""

import numpy as np

from catoni_cli.bounds.catoni import VarianceOnly
from catoni_cli.numerics.arrays import Array, floats


class Chebyshev(VarianceOnly):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    Chebyshev's bound, or on one side Cantelli's, for independent values with a common
    mean.

    Args:
        variance: an upper bound on each value's variance.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = Chebyshev(variance=4)
        >>> print(bound.deviation(n=1000, eps=0.05).round(4))
        0.2828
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
