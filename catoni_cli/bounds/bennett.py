"""Bounds from a variance v and a limit b on X - EX: Bennett's three forms, and Hoeffding's kl form."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from catoni_cli.bounds.inequality import NOTES, Inequality, Tail
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import require_scale
from catoni_cli.numerics.arrays import (
    Array,
    Numbers,
    floats,
    padded,
    quiet,
    require,
    shown,
)
from catoni_cli.numerics.solve import crossing
from catoni_cli.numerics.special import bennett_h, bennett_h_inverse, kl_shifted


@dataclass(frozen=True, kw_only=True, eq=False)
class VarianceAndBound(Inequality):
    """Subclasses work in units of b, where the variance is w = v / b^2 and the deviation y = x / b."""

    variance: Numbers
    bound: Numbers

    source = f"{NOTES}, Proposition 1.5"

    def validate(self) -> None:
        require_scale("a variance", self.variance, zero=True, power=2)
        require_scale("a bound", self.bound, zero=True)
        ratio = self._unit_variance
        require(
            (ratio >= 1e-200) & (ratio <= 1e200),
            "sigma and the bound must be within a factor of 1e100",
        )

    @classmethod
    def given(cls, known: Assumptions, tail: Tail) -> Self | None:
        if known.implied_variance is None or np.isinf(known.reach):
            return None
        return cls(variance=known.implied_variance, bound=known.reach, tail=tail)

    @property
    def assumes(self) -> str:
        gap = {"upper": "X - EX", "lower": "EX - X", "both": "|X - EX|"}[self.tail]
        return f"independent values, variance <= {shown(self.variance)}, {gap} <= {shown(self.bound)}"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"v": self.variance, "b": self.bound}

    @property
    def reach(self) -> Numbers:
        return np.where(self._constant, 0.0, self.bound)

    def impossible(self, n: Array, x: Array) -> Array:
        return np.asarray(x > padded(self.reach, 0.01))

    @property
    def _constant(self) -> Array:
        return np.asarray((floats(self.variance) == 0) | (floats(self.bound) == 0))

    @property
    @quiet
    def _unit_variance(self) -> Array:
        return np.where(
            self._constant, 1.0, floats(self.variance) / floats(self.bound) ** 2
        )

    @abstractmethod
    def unit_exponent(self, n: Array, y: Array, w: Array) -> Array: ...

    def unit_radius(self, n: Array, level: Array, w: Array) -> Array:
        return crossing(
            lambda y: self.unit_exponent(n, y, w) - level, np.sqrt(2 * w * level / n)
        ).above

    def exponent(self, n: Array, x: Array) -> Array:
        y = np.where(self._constant, 1.0, x / self.bound)
        w = self._unit_variance
        # Lowering y is safe, and keeps y / w finite.
        return np.where(
            self._constant, np.inf, self.unit_exponent(n, np.minimum(y, 1e100), w)
        )

    def radius(self, n: Array, level: Array) -> Array:
        return np.where(
            self._constant,
            0.0,
            self.bound * self.unit_radius(n, level, self._unit_variance),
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

    def unit_exponent(self, n: Array, y: Array, w: Array) -> Array:
        return floats(n * (w * bennett_h(y / w)))

    def unit_radius(self, n: Array, level: Array, w: Array) -> Array:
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

    def unit_exponent(self, n: Array, y: Array, w: Array) -> Array:
        return floats(n * y / (2 * w / y + 2 / 3))

    def unit_radius(self, n: Array, level: Array, w: Array) -> Array:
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

    def unit_exponent(self, n: Array, y: Array, w: Array) -> Array:
        half = y / (6 * w)
        t = y / (half + np.hypot(half, 1))
        return floats(n * t * (t / (2 * w)))

    def unit_radius(self, n: Array, level: Array, w: Array) -> Array:
        t = np.sqrt(2 * w * level / n)
        return np.where(t < 3 * w, t / np.sqrt(1 - t / (3 * w)), np.inf)


class HoeffdingKl(VarianceAndBound):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    The best Chernoff bound for independent values, which a two-point law attains.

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

    idea = "The worst case is a law on two points, whose tail is that of a biased coin."
    method = "kl"
    source = "W. Hoeffding (1963), cited second-hand"
    statement = "P(M - m >= {x}) <= exp(-{n} * kl(({v} + {b} * {x})/({v} + {b}^2) || {v}/({v} + {b}^2)))"

    def unit_exponent(self, n: Array, y: Array, w: Array) -> Array:
        divergence = kl_shifted(w / (1 + w), 1 / (1 + w), np.minimum(y, 1) / (1 + w))
        return np.where(y > padded(1.0, 0.01), np.inf, n * divergence)

    def unit_radius(self, n: Array, level: Array, w: Array) -> Array:
        start = np.sqrt(2 * w * level / n)
        inside = crossing(
            lambda y: self.unit_exponent(n, y, w) - level, start, limit=1.0
        )
        return floats(np.minimum(inside.above, 1.0))
