"""Chebyshev's and Cantelli's inequalities: what a variance alone says of the sample mean.

With n values of variance at most v = sigma^2, the sample mean M misses the true mean m
by x with probability at most v / (n x^2) on both sides together (Chebyshev), and
v / (v + n x^2) on one side (Cantelli). `level` is L, where one side's probability is
exp(-L). See "Tails of the sample mean" in docs/theorems/inequalities.md.
"""

import numpy as np

from catoni_cli.bounds.catoni import VarianceOnlyBound
from catoni_cli.numerics.arrays import Array, floats


class Chebyshev(VarianceOnlyBound):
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

    idea = "A sample mean that was often far from the true mean would have a larger variance than assumed."
    method = "chebyshev"
    source = "the classical inequalities of Chebyshev and Cantelli"
    statement = "P(|M - m| >= {x}) <= {v}/({n} * {x}^2), and P(M - m >= {x}) <= {v}/({v} + {n} * {x}^2)"
    solve_n_from_radius = True

    def is_impossible(self, n: Array, x: Array) -> Array:
        return np.asarray(self.sigma == 0)

    def exponent(self, n: Array, x: Array) -> Array:
        log_ratio = np.log(n) + 2 * np.log(x / self.sigma)  # log(n x^2 / v)
        # Chebyshev's bound covers both tails already. The base class doubles the
        # probability for two tails, so it is halved here.
        return floats(
            log_ratio + np.log(2) if self.tail == "both" else np.logaddexp(0, log_ratio)
        )

    def radius(self, n: Array, level: Array) -> Array:
        # The value of n x^2 / v at which `exponent` equals `level`.
        ratio = np.exp(level) / 2 if self.tail == "both" else np.expm1(level)
        return floats(self.sigma * np.sqrt(ratio / n))
