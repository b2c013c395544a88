"""A population that samples can be drawn from, and whose true mean and spread are known."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Self, TypeAlias

import numpy as np

from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.rounding import format_rounded
from catoni_cli.model.supported_ranges import MAX_SCALE
from catoni_cli.numerics.arrays import Array, floats, quiet, require

# From a random generator and a count, to that many independent values.
Sampler: TypeAlias = Callable[[np.random.Generator, int], Array]

# The fields of `Assumptions` that can be checked against a population.
_CHECKED_FIELDS = (
    "low", "high", "binary", "variance", "sigma", "bound", "moment", "kurtosis",
)  # fmt: skip
# An exact statement must survive rounding, as --sigma 0.3 does for a rate of 0.1.
_ROUNDING = 1 + 1e-12


@dataclass(frozen=True, kw_only=True, eq=False)
class Population:
    """A distribution to simulate. `low` and `high` are its extreme values, and may be infinite."""

    name: str
    draw: Sampler
    mean: float
    variance: float
    low: float
    high: float
    is_zero_one: bool
    # These two are functions because they are slow, and only a stated assumption needs them.
    kurtosis: Callable[[], float]
    absolute_moment: Callable[[float], float]  # from p to E|X - EX|^p

    @classmethod
    def from_sample(cls, sample: Samples, name: str) -> Self:
        """Build the population that is one sample's values, drawn with replacement."""
        values, counts = sample[0].sorted_values(), sample.counts
        size, mean, sd = sample.n.item(), sample.mean.item(), sample.sd.item()
        cumulative_counts = None if counts is None else np.cumsum(counts)

        def draw(generator: np.random.Generator, count: int) -> Array:
            indices = generator.integers(int(size), size=count)
            if cumulative_counts is not None:
                indices = np.searchsorted(cumulative_counts, indices, side="right")
            return floats(values[indices])

        @quiet
        def absolute_moment(order: float) -> float:
            return float(np.average(np.abs(values - mean) ** order, weights=counts))

        return cls(
            name=name,
            draw=draw,
            mean=mean,
            variance=sd * sd * (size - 1) / size,
            low=sample.smallest.item(),
            high=sample.largest.item(),
            is_zero_one=bool(np.isin(values, (0, 1)).all()),
            kurtosis=lambda: sample.kurtosis.item(),
            absolute_moment=absolute_moment,
        )

    def true_assumptions(self) -> Assumptions:
        """Return the true range and variance, as far as they are finite."""
        variance = self.variance if self.variance <= MAX_SCALE**2 else None
        if self.is_zero_one:
            return Assumptions(binary=True, variance=variance)
        if self.low == self.high:  # a range must have some width
            return Assumptions(variance=variance)
        return Assumptions(low=self.low, high=self.high, variance=variance)

    def require_satisfies(self, stated: Assumptions) -> None:
        """Refuse an assumption that is false here, since no guarantee would apply under it."""
        for field in fields(stated):
            require(
                field.name in _CHECKED_FIELDS
                or getattr(stated, field.name) == field.default,
                f"a simulation cannot check the assumption {field.name}; leave it out",
            )
        stated.refuse_percentages()
        require(
            self.is_zero_one or not stated.binary,
            f"--binary is false for {self.name}, which has values other than 0 and 1; drop it",
        )
        require(
            stated.low <= self.low and self.high <= stated.high,
            f"--range is false for {self.name}; widen it to at least "
            f"{_exact_text(self.low)}:{_exact_text(self.high)}",
        )
        if stated.variance is not None:
            self._require_at_most("variance", self.variance, stated.variance)
        if stated.bound is not None:
            require(
                stated.variance is not None,
                "--bound needs a variance (--variance or --sigma)",
            )
            distance = max(self.high - self.mean, self.mean - self.low)
            self._require_at_most("bound on |X - EX|", distance, stated.bound)
        if stated.kurtosis is not None:
            self._require_at_most("kurtosis", self.kurtosis(), stated.kurtosis)
        if stated.moment is not None:
            order, moment = stated.moment
            # By Jensen's inequality, the moment is at most variance^(order / 2).
            if self.variance ** (order / 2) > moment * _ROUNDING:
                self._require_at_most("moment", self.absolute_moment(order), moment)

    def _require_at_most(self, what: str, true_value: float, stated: float) -> None:
        """Refuse a stated upper bound that is below the true value."""
        remedy = "it is infinite, so drop that assumption"
        if math.isfinite(true_value):
            remedy = f"raise it to at least {format_rounded(true_value, 'up', 6)}"
        require(
            true_value <= stated * _ROUNDING,
            f"the stated {what} ({stated:.12g}) is too small for {self.name}; {remedy}",
        )


def _exact_text(value: float) -> str:
    """Write a number with all its digits, so that it can be typed back unchanged."""
    return repr(float(value)).removesuffix(".0")
