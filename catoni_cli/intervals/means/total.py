"""The confidence interval for a finite population's total: that for its mean, times its size."""

from dataclasses import dataclass, replace

import numpy as np

from catoni_cli.intervals.method import ConfidenceLimits, IntervalMethod, Method
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.applied_theorem import AppliedTheorem
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.numerics import decimals
from catoni_cli.numerics.arrays import ULP, Array


@dataclass(frozen=True)
class PopulationTotal(Method[Samples]):
    """Bounds the total of `population` values, by scaling the interval from `mean_method`."""

    mean_method: IntervalMethod
    population: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "method", self.mean_method.method)

    @property
    def assumes(self) -> str:
        return f"{self.mean_method.assumes}; the total is {self.population:.0f} times their mean"

    def applied_theorems_for(
        self, samples: Samples, level: Level
    ) -> list[AppliedTheorem]:
        return self.mean_method.applied_theorems_for(samples, level)

    def compute_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        """Return the limits for each total, widened for the rounding of the product."""
        limits = _scale_limits(
            self.mean_method.compute_limits(samples, level), self.population
        )
        lower = limits.lower - 2 * ULP * np.abs(limits.lower)
        upper = limits.upper + 2 * ULP * np.abs(limits.upper)
        if self.mean_method.assumptions.binary:  # the total is a whole number
            lower, upper = np.ceil(lower), np.floor(upper)
        elif not samples.filled:
            # A census has an exact total. It is summed in decimals, so that 0.1 + 0.2 is 0.3.
            for index in np.flatnonzero(samples.n == self.population).tolist():
                census = samples[index]
                lower[index] = upper[index] = decimals.total(
                    census.values, census.counts
                )
        return replace(limits, lower=lower, upper=upper)

    def size_to_decide(
        self, samples: Samples, limits: ConfidenceLimits, gate: Gate, level: Level
    ) -> Array:
        """Return roughly the n that would decide the gate, by restating it for the mean."""
        # A threshold of None stays None.
        at_least, at_most = (
            threshold and threshold / self.population
            for threshold in (gate.at_least, gate.at_most)
        )
        mean_limits = _scale_limits(limits, 1 / self.population)
        return self.mean_method.size_to_decide(
            samples, mean_limits, Gate(at_least, at_most), level
        )


def _scale_limits(limits: ConfidenceLimits, factor: float) -> ConfidenceLimits:
    """Multiply the estimates and both limits by a positive factor."""
    return replace(
        limits,
        estimate=factor * limits.estimate,
        lower=factor * limits.lower,
        upper=factor * limits.upper,
    )
