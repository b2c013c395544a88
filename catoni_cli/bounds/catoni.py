"""Deviation bounds for Catoni's robust estimate of a mean, which need only a variance.

Catoni's estimate is the mu that solves sum phi(alpha (X_i - mu)) = 0, where phi grows
only logarithmically, so that far values have little influence. This file gives the
scale alpha and the deviation x; `intervals/` computes the estimate from data.

In the formulas, n is the sample size, m the true mean, v = sigma^2 the bound on the
variance, and exp(-L) one side's failure probability. The code calls L `level`. See
"`sharp` and `fixed-alpha`" in docs/theorems/means.md.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from catoni_cli.bounds.inequality import Inequality, Tail
from catoni_cli.model.applied_theorem import DERIVED_HERE
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import require_scale
from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, format_parameter


@dataclass(frozen=True, kw_only=True, eq=False)
class VarianceOnlyBound(Inequality):
    """The base of the inequalities that assume only a bound on the variance."""

    variance: Numbers

    def validate(self) -> None:
        require_scale("a variance", self.variance, zero=True, power=2)

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions, tail: Tail) -> Self | None:
        variance = assumptions.implied_variance
        return None if variance is None else cls(variance=variance, tail=tail)

    @property
    def sigma(self) -> Array:
        return floats(np.sqrt(self.variance))

    @property
    def assumes(self) -> str:
        return f"independent values with a common mean, variance <= {format_parameter(self.variance)}"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"v": self.variance}


class CatoniBound(VarianceOnlyBound):
    """The base of the bounds on Catoni's estimate.

    They all have the radius x = sigma sqrt(s / (1 - s)), so that s = x^2 / (v + x^2).
    They differ in how s depends on the rate L / n. There is no bound unless s < 1.
    """

    subject = "Catoni's estimate"

    @abstractmethod
    def s_from_rate(self, rate: Array) -> Array:
        """The s that this bound gives at the rate L / n."""

    @abstractmethod
    def rate_from_s(self, s: Array) -> Array:
        """The inverse of `s_from_rate`."""

    def alpha(self, n: Array, level: Array) -> Array:
        """The scale at which the estimate must be computed for the radius to hold."""
        s = self.s_from_rate(level / n)
        return floats(np.sqrt(s * (1 - s)) / self.sigma)

    def exponent(self, n: Array, x: Array) -> Array:
        s = 1 / (1 + (self.sigma / x) ** 2)
        return np.where(self.sigma > 0, n * self.rate_from_s(s), np.inf)

    def radius(self, n: Array, level: Array) -> Array:
        s = self.s_from_rate(level / n)
        return np.where(
            self.sigma > 0,
            np.where(s < 1, self.sigma * np.sqrt(s / (1 - s)), np.inf),
            0.0,
        )


class Catoni(CatoniBound):
    """Catoni's estimate is within `deviation` of the mean with probability >= 1 - eps.

    For independent values with a common mean. The estimate must be computed at the
    scale `alpha(n, L)`, where L is log(2/eps) for both tails and log(1/eps) for one.
    This is the published bound; `Sharp` is a little narrower.

    Args:
        variance: an upper bound on each value's variance.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = Catoni(variance=4)
        >>> print(bound.deviation(n=100, eps=0.05).round(4))
        0.5645
    """

    idea = (
        "Shrink far values towards the estimate, so that a variance alone gives "
        "a nearly normal tail."
    )
    method = "catoni"
    source = "O. Catoni, Challenging the empirical mean and empirical variance (2012), cited second-hand"
    statement = (
        "x = sqrt(2 * {v} * {L} / ({n} - 2 * {L})), "
        "with alpha = sqrt(2 * {L}/({n} * ({v} + x^2))), if {n} > 2 * {L}"
    )

    def s_from_rate(self, rate: Array) -> Array:
        return 2 * rate

    def rate_from_s(self, s: Array) -> Array:
        return s / 2


class Sharp(CatoniBound):
    """Catoni's estimate is within `deviation` of the mean with probability >= 1 - eps.

    For independent values with a common mean. The estimate must be computed at the
    scale `alpha(n, L)`, where L is log(2/eps) for both tails and log(1/eps) for one.
    That scale makes the bound smallest.

    Args:
        variance: an upper bound on each value's variance.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = Sharp(variance=4)
        >>> print(bound.deviation(n=100, eps=0.05).round(4))
        0.5589
    """

    idea = (
        "Shrink far values towards the estimate, at the scale that makes the "
        "bound smallest."
    )
    method = "sharp"
    source = DERIVED_HERE
    statement = "x = sqrt({v} * s/(1 - s)), s = 2 (1 - exp(-{L}/{n})), with alpha = sqrt(s (1 - s)/{v}), if s < 1"

    def s_from_rate(self, rate: Array) -> Array:
        return floats(-2 * np.expm1(-rate))

    def rate_from_s(self, s: Array) -> Array:
        return floats(-np.log1p(-s / 2))


@dataclass(frozen=True, kw_only=True, eq=False)
class FixedScale(Sharp):
    """Catoni's estimate is within `deviation` of the mean with probability >= 1 - eps.

    For independent values with a common mean. The deviation is NaN where the scale is
    too large, or n too small, for any guarantee.

    Args:
        variance: an upper bound on each value's variance.
        scale: the estimate's alpha, chosen before seeing the data.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = FixedScale(variance=4, scale=0.1)
        >>> print(bound.deviation(n=100, eps=0.05).round(4))
        0.5789
    """

    scale: Numbers

    idea = "Shrink far values towards the estimate, at the scale that you chose."
    method = "fixed-alpha"
    statement = "P(estimate >= m + {x}) <= (1 - {alpha} * {x} + {alpha}^2 * ({v} + {x}^2)/2)^{n}"

    def validate(self) -> None:
        super().validate()
        require_scale("alpha", self.scale)

    @property
    def assumes(self) -> str:
        return f"{super().assumes}, alpha = {format_parameter(self.scale)} chosen before seeing the data"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"v": self.variance, "alpha": self.scale}

    def alpha(self, n: Array, level: Array) -> Array:
        return floats(self.scale)

    def exponent(self, n: Array, x: Array) -> Array:
        # The bracket in `statement` is 1 - s/2, where s = u (2 - u) - (alpha sigma)^2 and
        # u = alpha x. It is smallest at u = 1, and that bound covers any larger x too.
        u = np.minimum(self.scale * x, 1)
        s = u * (2 - u) * (1 - 8 * ULP) - (self.scale * self.sigma) ** 2  # rounded down
        return floats(n * self.rate_from_s(s))

    def radius(self, n: Array, level: Array) -> Array:
        # Solve u (2 - u) = target for u = alpha x, with the target rounded up. The smaller
        # root, 1 - sqrt(1 - target), is written so that it does not cancel.
        s = self.s_from_rate(level / n)
        target = ((self.scale * self.sigma) ** 2 + s) * (1 + 16 * ULP)
        x = target / (self.scale * (1 + np.sqrt(1 - target)))
        return np.where(target <= 1, x, np.inf)
