"""Hoeffding's inequality, for values that lie in known ranges.

For n independent values in a range of width w, the sample mean M exceeds the true mean
m by x with probability at most exp(-L), where L = 2 n x^2 / w^2. The code calls L
`level`. Two variants cover draws without replacement, and a different range for each
value. See "Tails of the sample mean" in docs/theorems/inequalities.md.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.bounds.inequality import LECTURE_NOTES, Inequality, Tail
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import checked_size, require_scale
from catoni_cli.model.supported_ranges import MAX_N
from catoni_cli.numerics.arrays import (
    ULP,
    Array,
    Numbers,
    floats,
    format_parameter,
    padded,
    require,
)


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
        "Independent values in a range are unlikely to deviate mostly in one direction, "
        "and exponentially less likely as n grows."
    )
    method = "hoeffding"
    source = f"{LECTURE_NOTES}, Proposition 1.6"
    statement = "P(M - m >= {x}) <= exp(-2 * {n} * {x}^2 / {w}^2)"

    def validate(self) -> None:
        require_scale("the width of a range", self.width)

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions, tail: Tail) -> Self | None:
        if not assumptions.bounded or assumptions.population is not None:
            return None
        return cls(low=assumptions.low, high=assumptions.high, tail=tail)

    @property
    def width(self) -> Array:
        return floats(self.high) - floats(self.low)

    @property
    def assumes(self) -> str:
        return f"independent values, each in [{format_parameter(self.low)}, {format_parameter(self.high)}]"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"w": self.width}

    @property
    def max_deviation(self) -> Numbers:
        return self.width

    def is_impossible(self, n: Array, x: Array) -> Array:
        # The padding keeps rounding from ruling out a deviation at the limit itself.
        return np.asarray(x > padded(self.max_deviation, 0.01))

    def radius_at_level_one(self, n: Array) -> Array:
        """The deviation at L = 1. At any other L, it is sqrt(L) times this."""
        return floats(self.width / np.sqrt(2 * n))

    def exponent(self, n: Array, x: Array) -> Array:
        return floats((x / self.radius_at_level_one(n)) ** 2)

    def radius(self, n: Array, level: Array) -> Array:
        return floats(self.radius_at_level_one(n) * np.sqrt(level))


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

    for_finite_population = True
    source = "Serfling (1974); Bardenet and Maillard (2015); both cited second-hand"
    statement = (
        "P(M - m >= {x}) <= exp(-2 * {n} * {x}^2 / (r * {w}^2)), "
        "r = min(1 - ({n} - 1)/{N}, (1 - {n}/{N}) * (1 + 1/{n}))"
    )

    def validate(self) -> None:
        super().validate()
        checked_size(self.population)

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions, tail: Tail) -> Self | None:
        if not assumptions.bounded or assumptions.population is None:
            return None
        return cls(
            low=assumptions.low,
            high=assumptions.high,
            population=assumptions.population,
            tail=tail,
        )

    @property
    def assumes(self) -> str:
        return (
            f"a uniform draw without replacement (in place of independence) from {format_parameter(self.population)} "
            f"values, each in [{format_parameter(self.low)}, {format_parameter(self.high)}]"
        )

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"w": self.width, "N": self.population}

    @property
    def max_sample_size(self) -> float:
        return min(self.population, MAX_N)

    def is_impossible(self, n: Array, x: Array) -> Array:
        # Only the values left undrawn can move m away from M. That limit is attained, so forgive its rounding.
        width = self.width + 4 * ULP * (np.abs(self.low) + np.abs(self.high))
        return np.asarray(x > width * (self.population - n) / self.population)

    def radius_at_level_one(self, n: Array) -> Array:
        undrawn = self.population - n
        # The finite-population correction, which is r in `statement`.
        correction = np.minimum(undrawn + 1, undrawn * (1 + 1 / n)) / self.population
        return floats(super().radius_at_level_one(n) * np.sqrt(correction))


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
        """Build the bound for values of which the i-th lies in [lows[i], highs[i]]."""
        widths = floats(highs) - floats(lows)
        require(widths >= 0, "each range needs its lower endpoint first")
        widest = widths.max()
        require_scale("the widest range", widest)
        # Dividing by the widest range first keeps the squares from overflowing.
        root_mean_square = widest * np.sqrt(np.mean((widths / widest) ** 2))
        return cls(
            high=root_mean_square,
            count=widths.size,
            mean_width=widths.mean(),
            tail=tail,
        )

    @property
    def assumes(self) -> str:
        return (
            f"{self.count} independent values, each in its own range (root "
            f"mean square width {format_parameter(self.high)})"
        )

    @property
    def max_deviation(self) -> Numbers:
        return self.mean_width

    @property
    def sample_size_step(self) -> int:
        return self.count
