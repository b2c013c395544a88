"""Chernoff's bound for sub-Gaussian and sub-gamma values, which need not be bounded.

Both assumptions limit the cumulant generating function psi(t) = log E exp(t (X - EX)) of
each value. M is the mean of n values, m the true mean, and `level` is L, where one tail has
probability at most exp(-L). See "Tails of the sample mean" in docs/theorems/inequalities.md.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from catoni_cli.bounds.inequality import LECTURE_NOTES, Inequality, Tail
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import require_scale
from catoni_cli.numerics.arrays import Array, Numbers, floats, format_parameter


@dataclass(frozen=True, kw_only=True, eq=False)
class SubGaussian(Inequality):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    For independent values that each satisfy log E exp(t (X - EX)) <= t^2 scale^2 / 2 for
    every t. A normal value does, with its standard deviation as the scale.

    Args:
        scale: the sub-Gaussian parameter, in the units of the values (not squared).
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = SubGaussian(scale=2)
        >>> print(bound.deviation(n=100, eps=0.05).round(4))
        0.5432
    """

    scale: Numbers

    idea = "If each value has tails as light as a normal one's, then so has their mean."
    method = "sub-gaussian"
    source = (
        f"{LECTURE_NOTES}, Proposition 1.1, with a normal cumulant generating function"
    )
    statement = "P(M - m >= {x}) <= exp(-{n} * {x}^2/(2 * {s}^2))"

    def validate(self) -> None:
        require_scale("a sub-Gaussian scale", self.scale)

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions, tail: Tail) -> Self | None:
        if assumptions.sub_gaussian is None:
            return None
        return cls(scale=assumptions.sub_gaussian, tail=tail)

    @property
    def assumes(self) -> str:
        return f"independent values, each sub-Gaussian with scale {format_parameter(self.scale)}"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"s": self.scale}

    def exponent(self, n: Array, x: Array) -> Array:
        return floats(n * (x / self.scale) ** 2 / 2)

    def radius(self, n: Array, level: Array) -> Array:
        return floats(self.scale * np.sqrt(2 * level / n))


@dataclass(frozen=True, kw_only=True, eq=False)
class SubGamma(Inequality):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    For independent values that each satisfy
    log E exp(t (X - EX)) <= t^2 variance / (2 (1 - scale |t|)) for |t| < 1 / scale. A gamma
    value does, with its own variance and scale.

    Args:
        variance: the variance factor in that condition, which is at least the true variance.
        scale: the scale in that condition. With 0, the values are sub-Gaussian.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = SubGamma(variance=0.5, scale=3)
        >>> print(bound.deviation(n=100, eps=0.05).round(4))
        0.3027
    """

    variance: Numbers
    scale: Numbers

    idea = (
        "Small deviations are as rare as a normal mean's, and large ones as rare as "
        "an exponential value's."
    )
    method = "sub-gamma"
    source = f"{LECTURE_NOTES}, Proposition 1.1, with a sub-gamma cumulant generating function"
    statement = "x = sqrt(2 * {v} * {L}/{n}) + {c} * {L}/{n}"

    def validate(self) -> None:
        require_scale("a variance", self.variance, zero=True, power=2)
        require_scale("a sub-gamma scale", self.scale, zero=True)

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions, tail: Tail) -> Self | None:
        if assumptions.sub_gamma is None or assumptions.variance is None:
            return None
        return cls(
            variance=assumptions.variance, scale=assumptions.sub_gamma, tail=tail
        )

    @property
    def assumes(self) -> str:
        return (
            "independent values, each sub-gamma with variance factor "
            f"{format_parameter(self.variance)} and scale {format_parameter(self.scale)}"
        )

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"v": self.variance, "c": self.scale}

    def exponent(self, n: Array, x: Array) -> Array:
        # `statement` is a quadratic in sqrt(L/n). This form of its root has no subtraction.
        half_slope = np.sqrt(self.variance / 2)
        root = x / (half_slope + np.hypot(half_slope, np.sqrt(self.scale * x)))
        return floats(n * root**2)

    def radius(self, n: Array, level: Array) -> Array:
        rate = level / n
        return floats(np.sqrt(self.variance) * np.sqrt(2 * rate) + self.scale * rate)
