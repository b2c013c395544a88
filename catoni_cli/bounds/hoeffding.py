"""Hoeffding's inequality: values in known ranges."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.bounds.inequality import NOTES, Inequality, Tail
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import checked_size, require_scale
from catoni_cli.model.limits import MAX_N
from catoni_cli.numerics.arrays import (
    ULP,
    Array,
    Numbers,
    floats,
    padded,
    require,
    shown,
)
from catoni_cli.numerics.unmasked import unmasked_floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Hoeffding(Inequality):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    Hoeffding's bound, for independent values in a known range. On each side, a miss of
    x has probability at most exp(-2 n x^2 / (high - low)^2).

    Args:
        low: no value is below this.
        high: no value is above this.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = Hoeffding(low=0, high=10)
        >>> print(bound.deviation(n=1000, eps=0.05).round(4))
        0.4295
    """

    low: Numbers = 0.0
    high: Numbers = 1.0

    idea = (
        "Values in a range cannot all stray the same way, except by luck that "
        "fades with n."
    )
    method = "hoeffding"
    source = f"{NOTES}, Proposition 1.6"
    statement = "P(M - m >= {x}) <= exp(-2 * {n} * {x}^2 / {w}^2)"

    def validate(self) -> None:
        require_scale("the width of a range", self.width)

    @classmethod
    def given(cls, known: Assumptions, tail: Tail) -> Self | None:
        if not known.bounded or known.population is not None:
            return None
        return cls(low=known.low, high=known.high, tail=tail)

    @property
    def width(self) -> Array:
        return floats(self.high) - floats(self.low)

    @property
    def assumes(self) -> str:
        return f"independent values, each in [{shown(self.low)}, {shown(self.high)}]"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"w": self.width}

    @property
    def reach(self) -> Numbers:
        return self.width

    def impossible(self, n: Array, x: Array) -> Array:
        return np.asarray(x > padded(self.reach, 0.01))

    def spread(self, n: Array) -> Array:
        """The deviation at L = 1."""
        return floats(self.width / np.sqrt(2 * n))

    def exponent(self, n: Array, x: Array) -> Array:
        return floats((x / self.spread(n)) ** 2)

    def radius(self, n: Array, level: Array) -> Array:
        return floats(self.spread(n) * np.sqrt(level))


@dataclass(frozen=True, kw_only=True, eq=False)
class WithoutReplacement(Hoeffding):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    Hoeffding's bound, narrowed for a uniform draw without replacement. The mean is that
    of the whole population.

    Args:
        population: the number of values drawn from; n cannot exceed it.
        low: no value is below this.
        high: no value is above this.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = WithoutReplacement(population=2000)
        >>> print(bound.deviation(n=1000, eps=0.05).round(4))
        0.0304
    """

    population: float

    source = "Serfling (1974); Bardenet and Maillard (2015); both cited second-hand"
    statement = (
        "P(M - m >= {x}) <= exp(-2 * {n} * {x}^2 / (r * {w}^2)), "
        "r = min(1 - ({n} - 1)/{N}, (1 - {n}/{N}) * (1 + 1/{n}))"
    )

    def validate(self) -> None:
        super().validate()
        checked_size(self.population)

    @classmethod
    def given(cls, known: Assumptions, tail: Tail) -> Self | None:
        if not known.bounded or known.population is None:
            return None
        return cls(
            low=known.low, high=known.high, population=known.population, tail=tail
        )

    @property
    def assumes(self) -> str:
        return (
            f"a uniform draw without replacement (in place of independence) from {shown(self.population)} "
            f"values, each in [{shown(self.low)}, {shown(self.high)}]"
        )

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"w": self.width, "N": self.population}

    @property
    def largest_size(self) -> float:
        return min(self.population, MAX_N)

    def impossible(self, n: Array, x: Array) -> Array:
        # Only the values left undrawn can move m away from M. That limit is attained, so forgive its rounding.
        width = self.width + 4 * ULP * (np.abs(self.low) + np.abs(self.high))
        return np.asarray(x > width * (self.population - n) / self.population)

    def spread(self, n: Array) -> Array:
        left = self.population - n
        return floats(
            super().spread(n)
            * np.sqrt(np.minimum(left + 1, left * (1 + 1 / n)) / self.population)
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class UnequalRanges(Hoeffding):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    Hoeffding's bound, for independent values that each have their own range. Build it
    with `UnequalRanges.of(lows, highs, tail)`, which works out the arguments below, and
    ask it at n = `count`.

    Args:
        count: the number of ranges.
        mean_width: the mean of their widths.
        low: left at 0.
        high: the root mean square of their widths.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> bound = UnequalRanges.of(np.zeros(100), [1] * 50 + [3] * 50)
        >>> print(bound.deviation(n=100, eps=0.05).round(4))
        0.3037
    """

    count: int
    mean_width: float

    def validate(self) -> None:
        super().validate()
        require(
            self.mean_width <= self.width * (1 + 1e-9),
            "a root mean square is at least the mean; build this with UnequalRanges.of",
        )

    @classmethod
    def of(cls, lows: ArrayLike, highs: ArrayLike, tail: Tail = "both") -> Self:
        widths = unmasked_floats("highs", highs) - unmasked_floats("lows", lows)
        require(widths >= 0, "each range needs its low end first")
        widest = widths.max()
        require_scale("the widest range", widest)
        quadratic_mean = widest * np.sqrt(np.mean((widths / widest) ** 2))
        return cls(
            high=quadratic_mean, count=widths.size, mean_width=widths.mean(), tail=tail
        )

    @property
    def assumes(self) -> str:
        return f"{self.count} independent values, each in its own range (root mean square width {shown(self.high)})"

    @property
    def reach(self) -> Numbers:
        return self.mean_width

    @property
    def size_step(self) -> int:
        return self.count
