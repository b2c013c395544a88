"""Bounds on the sample mean from a variance and a limit on how far one value can stray.

These are Bennett's inequality, its two relaxations (`Bernstein` and `Explicit`), and
Hoeffding's kl form, which is the tightest of the four. In the formulas, M is the mean of
n independent values, m is the true mean, v bounds each variance, b bounds X - EX, and a
deviation of x has probability at most exp(-L). The code calls L `level`.

See "Tails of the sample mean" in docs/theorems/inequalities.md.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from catoni_cli.bounds.inequality import LECTURE_NOTES, Inequality, Tail
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import require_scale
from catoni_cli.numerics.arrays import (
    Array,
    Numbers,
    floats,
    format_parameter,
    padded,
    quiet,
    require,
)
from catoni_cli.numerics.solve import bracket_root
from catoni_cli.numerics.special import bennett_h, bennett_h_inverse, kl_shifted


@dataclass(frozen=True, kw_only=True, eq=False)
class VarianceAndBound(Inequality):
    """The base of the inequalities that assume a variance v and a bound b.

    It divides every value by b, so that subclasses see only two numbers: the scaled
    variance w = v / b^2 and the scaled deviation y = x / b. It also deals with constant
    values (v = 0 or b = 0), so that subclasses may take w to be positive.
    """

    variance: Numbers
    bound: Numbers

    source = f"{LECTURE_NOTES}, Proposition 1.5"

    def validate(self) -> None:
        require_scale("a variance", self.variance, zero=True, power=2)
        require_scale("a bound", self.bound, zero=True)
        ratio = self._scaled_variance
        require(
            (ratio >= 1e-200) & (ratio <= 1e200),
            "sigma and the bound must be within a factor of 1e100",
        )

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions, tail: Tail) -> Self | None:
        if assumptions.implied_variance is None or np.isinf(assumptions.max_deviation):
            return None
        return cls(
            variance=assumptions.implied_variance,
            bound=assumptions.max_deviation,
            tail=tail,
        )

    @property
    def assumes(self) -> str:
        gap = {"upper": "X - EX", "lower": "EX - X", "both": "|X - EX|"}[self.tail]
        return (
            f"independent values, variance <= {format_parameter(self.variance)}, "
            f"{gap} <= {format_parameter(self.bound)}"
        )

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"v": self.variance, "b": self.bound}

    @property
    def max_deviation(self) -> Numbers:
        return np.where(self._is_constant, 0.0, self.bound)

    def is_impossible(self, n: Array, x: Array) -> Array:
        # A deviation of exactly b can occur, so rounding must not rule it out.
        return np.asarray(x > padded(self.max_deviation, 0.01))

    @property
    def _is_constant(self) -> Array:
        """True where the assumptions force every value to equal its mean."""
        return np.asarray((floats(self.variance) == 0) | (floats(self.bound) == 0))

    @property
    @quiet
    def _scaled_variance(self) -> Array:
        """w = v / b^2, or a placeholder of 1 where the values are constant."""
        return np.where(
            self._is_constant, 1.0, floats(self.variance) / floats(self.bound) ** 2
        )

    @abstractmethod
    def scaled_exponent(self, n: Array, y: Array, w: Array) -> Array:
        """The L for which a scaled deviation of y has probability <= exp(-L)."""

    def scaled_radius(self, n: Array, level: Array, w: Array) -> Array:
        """The scaled deviation y at which the exponent reaches `level`, rounded up."""
        normal_guess = np.sqrt(2 * w * level / n)
        return bracket_root(
            lambda y: self.scaled_exponent(n, y, w) - level, normal_guess
        ).above

    def exponent(self, n: Array, x: Array) -> Array:
        y = np.where(self._is_constant, 1.0, x / self.bound)
        w = self._scaled_variance
        # Lowering y is safe, and keeps y / w finite.
        return np.where(
            self._is_constant, np.inf, self.scaled_exponent(n, np.minimum(y, 1e100), w)
        )

    def radius(self, n: Array, level: Array) -> Array:
        return np.where(
            self._is_constant,
            0.0,
            self.bound * self.scaled_radius(n, level, self._scaled_variance),
        )


class Bennett(VarianceAndBound):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    Bennett's bound, for independent values.

    Args:
        variance: an upper bound on each value's variance.
        bound: a limit on X - EX for the upper tail, EX - X for the lower, and |X - EX|
            for both.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = Bennett(variance=0.04, bound=1)
        >>> print(bound.deviation(n=1000, eps=0.05).round(4))
        0.0184
    """

    idea = (
        "With a small variance, only rare jumps can move the mean, and they are "
        "counted like Poisson events."
    )
    method = "bennett"
    statement = "P(M - m >= {x}) <= exp(-{n} * {v}/{b}^2 * h({b} * {x}/{v})), h(u) = (1 + u) log(1 + u) - u"

    def scaled_exponent(self, n: Array, y: Array, w: Array) -> Array:
        return floats(n * (w * bennett_h(y / w)))

    def scaled_radius(self, n: Array, level: Array, w: Array) -> Array:
        return floats(w * bennett_h_inverse(level / (n * w)))


class Bernstein(VarianceAndBound):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    Bernstein's bound, for independent values: simpler than Bennett's, and wider.

    Args:
        variance: an upper bound on each value's variance.
        bound: a limit on X - EX for the upper tail, EX - X for the lower, and |X - EX|
            for both.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = Bernstein(variance=0.04, bound=1)
        >>> print(bound.deviation(n=1000, eps=0.05).round(4))
        0.0185
    """

    idea = (
        "Small deviations are nearly normal, and large ones are limited by the "
        "size of one value."
    )
    method = "bernstein"
    statement = "P(M - m >= {x}) <= exp(-{n} * {x}^2 / (2 * {v} + 2 * {b} * {x}/3))"

    def scaled_exponent(self, n: Array, y: Array, w: Array) -> Array:
        return floats(n * y / (2 * w / y + 2 / 3))

    def scaled_radius(self, n: Array, level: Array, w: Array) -> Array:
        # The positive root of the quadratic n y^2 = L (2 w + 2 y / 3).
        linear = level / (3 * n)
        return floats(linear + np.sqrt(linear**2 + 2 * w * level / n))


class Explicit(VarianceAndBound):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    Bernstein's bound as a closed form, for independent values. The deviation is NaN
    where n is too small for that form.

    Args:
        variance: an upper bound on each value's variance.
        bound: a limit on X - EX for the upper tail, EX - X for the lower, and |X - EX|
            for both.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = Explicit(variance=0.04, bound=1)
        >>> print(bound.deviation(n=1000, eps=0.05).round(4))
        0.0186
    """

    idea = (
        "A closed form of Bernstein's bound: the normal deviation, stretched a little."
    )
    method = "explicit"
    statement = "x = t / sqrt(1 - {b} * t/(3 * {v})), t = sqrt(2 * {v} * {L}/{n}), if {n} > 2 * {b}^2 * {L}/(9 * {v})"

    def scaled_exponent(self, n: Array, y: Array, w: Array) -> Array:
        # Solve y = t / sqrt(1 - t / (3 w)) for t, in a form with no subtraction.
        # Then L = n t^2 / (2 w).
        half_ratio = y / (6 * w)
        t = y / (half_ratio + np.hypot(half_ratio, 1))
        return floats(n * t * (t / (2 * w)))

    def scaled_radius(self, n: Array, level: Array, w: Array) -> Array:
        t = np.sqrt(2 * w * level / n)
        return np.where(t < 3 * w, t / np.sqrt(1 - t / (3 * w)), np.inf)


class HoeffdingKl(VarianceAndBound):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    The best Chernoff bound for independent values, which a two-point distribution
    attains.

    Args:
        variance: an upper bound on each value's variance.
        bound: a limit on X - EX for the upper tail, EX - X for the lower, and |X - EX|
            for both.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = HoeffdingKl(variance=0.04, bound=1)
        >>> print(bound.deviation(n=1000, eps=0.05).round(4))
        0.0183
    """

    idea = (
        "The worst case is a two-point distribution, whose tail is that of a binomial."
    )
    method = "kl"
    source = "W. Hoeffding (1963), cited second-hand"
    statement = "P(M - m >= {x}) <= exp(-{n} * kl(({v} + {b} * {x})/({v} + {b}^2) || {v}/({v} + {b}^2)))"

    def scaled_exponent(self, n: Array, y: Array, w: Array) -> Array:
        # The worst case is 1 with probability w / (1 + w), and otherwise -w. Its sample mean
        # is y when the proportion of ones is too high by y / (1 + w).
        p_high, p_low = w / (1 + w), 1 / (1 + w)
        divergence = kl_shifted(p_high, p_low, np.minimum(y, 1) / (1 + w))
        return np.where(y > padded(1.0, 0.01), np.inf, n * divergence)

    def scaled_radius(self, n: Array, level: Array, w: Array) -> Array:
        normal_guess = np.sqrt(2 * w * level / n)
        bracket = bracket_root(
            lambda y: self.scaled_exponent(n, y, w) - level, normal_guess, limit=1.0
        )
        # No deviation exceeds y = 1, so that is the answer if there is no crossing.
        return floats(np.minimum(bracket.above, 1.0))
