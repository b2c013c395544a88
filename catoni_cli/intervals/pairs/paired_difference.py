"""A confidence interval for the difference of two means, from matched pairs (X, Y).

The differences X - Y form one sample, whose true mean is E X - E Y. So any method for
a single mean applies, and this module only adapts such a method to paired data.
"""

from dataclasses import dataclass, replace

from catoni_cli.intervals.method import ConfidenceLimits, IntervalMethod, Method
from catoni_cli.intervals.pairs.paired_samples import PairedSamples
from catoni_cli.model.applied_theorem import AppliedTheorem
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array


@dataclass(frozen=True)
class PairedDifference(Method[PairedSamples]):
    """Applies a method for one mean to the differences within the pairs."""

    base: IntervalMethod  # its assumptions describe the differences

    def __post_init__(self) -> None:
        # Take on the base's name and guarantee. A frozen dataclass allows no plain assignment.
        object.__setattr__(self, "method", self.base.method)
        object.__setattr__(self, "guaranteed", self.base.guaranteed)

    @property
    def assumes(self) -> str:
        return self.base.assumes

    def compute_limits(self, data: PairedSamples, level: Level) -> ConfidenceLimits:
        """Return the confidence limits of the mean difference, with the means of X and of Y."""
        limits = self.base.compute_limits(data.differences, level)
        return replace(limits, arm_estimates=data.means)

    def applied_theorems_for(
        self, data: PairedSamples, level: Level
    ) -> list[AppliedTheorem]:
        """Return the base's theorems, for --explain."""
        return self.base.applied_theorems_for(data.differences, level)

    def size_to_decide(
        self, data: PairedSamples, ends: ConfidenceLimits, gate: Gate, level: Level
    ) -> Array:
        """Estimate the number of pairs that would decide the gate."""
        return self.base.size_to_decide(data.differences, ends, gate, level)
