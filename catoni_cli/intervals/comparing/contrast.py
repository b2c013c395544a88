"""The interface of the methods that compare two samples, and the two shortest such methods.

A contrast is the first sample's true value minus the second's, or the first over the
second. Each of the two samples is called an arm. A method only has to find lower confidence
limits: an upper limit follows from the lower limit with the arms exchanged.

See "Two samples" in docs/theorems/comparisons.md.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from catoni_cli.intervals.comparing.two_samples import TwoSamples, decimal_contrast
from catoni_cli.intervals.method import ArmMethod
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.unconditional import Counts, lower_limits
from catoni_cli.model.applied_theorem import AppliedTheorem
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, quiet


@quiet
def float_contrast(first_lower: Numbers, second_upper: Numbers, ratio: bool) -> Array:
    """Return the contrast of the first arm's lower limit and the second's upper limit.

    NaN stands for an absent limit, and a ratio is never below 0. This is for searches:
    it is quick, but may be off by a rounding error.
    """
    first_lower = np.fmax(first_lower, -np.inf)
    second_upper = np.fmin(second_upper, np.inf)
    if not ratio:
        return floats(first_lower - second_upper)
    return np.where(first_lower > 0, first_lower / np.maximum(second_upper, 0), 0.0)


@quiet
def reciprocal_rounded_up(lower: Array) -> Array:
    """Turn a lower confidence limit for b / a into an upper one for a / b."""
    return floats((1 + 2 * ULP) / lower)


@dataclass(frozen=True)
class ContrastMethod(ABC):
    """A way to find confidence limits for first - second or, with `ratio`, first / second."""

    # The method for one arm alone. The type of its data is that of `TwoSamples.arms`.
    base: ArmMethod[Any]
    ratio: bool

    # The name in the output, and the three texts that --explain prints.
    method: ClassVar[str]
    idea: ClassVar[str]
    statement: ClassVar[str]
    source: ClassVar[str]

    @abstractmethod
    def lower_limits(self, data: TwoSamples, level: Level) -> Array:
        """Return each comparison's lower confidence limit.

        Each is wrong with probability at most `level.per_limit`.
        """

    def upper_limits(self, data: TwoSamples, level: Level) -> Array:
        """Return each comparison's upper limit, from the lower limit with its arms exchanged."""
        swapped_lower = self.lower_limits(data.swapped(), level)
        if self.ratio:
            return reciprocal_rounded_up(swapped_lower)
        return floats(0.0 - swapped_lower)  # plain negation would turn 0 into -0

    def arm_level(self, level: Level) -> Level:
        """Return the level for each arm at which both arms' limits hold together at `level`."""
        return level.for_each_of_two()

    def needs_arm_limits(self, data: TwoSamples, level: Level) -> Array:
        """Return a mask of the comparisons that need each arm to have a limit of its own.

        Only these get a note when an arm is too small to have one.
        """
        return np.ones(len(data), dtype=bool)

    def applied_theorem(self, data: TwoSamples, level: Level) -> AppliedTheorem:
        """Return the theorem with the numbers of the first comparison, for --explain."""
        n1, n2 = data.sizes[0]
        return AppliedTheorem(
            self, {"n1": n1, "n2": n2, "eps1": level.per_limit, "L": level.log}
        )


class ContrastOfLimits(ContrastMethod):
    """A method whose confidence limit is the contrast of one limit from each arm.

    A subclass chooses the two limits. They are then subtracted or divided in decimal
    arithmetic, since they are often values that the user typed, such as order statistics.
    """

    @abstractmethod
    def worst_case_limits(self, data: TwoSamples, level: Level) -> Array:
        """Return the arms' limits whose contrast is each comparison's lower limit.

        The shape is (2, comparisons). Row 0 has the first arms' lower limits, and row 1
        the second arms' upper limits. NaN stands for an absent limit.
        """

    def separate_limits(self, data: TwoSamples, level: Level) -> Array:
        """Return the simplest valid `worst_case_limits`: each arm's limit at `arm_level`."""
        limits = self.base.compute_limits(data.arms, self.arm_level(level))
        return floats(
            [limits.lower[data.first_indices], limits.upper[data.second_indices]]
        )

    def lower_limits(self, data: TwoSamples, level: Level) -> Array:
        """Set the first arm's lower limit against the second's upper limit."""
        first_lower, second_upper = self._limits_to_contrast(data, level)
        limits = decimal_contrast(first_lower, second_upper, self.ratio)
        # A ratio is at least 0, even where the division was 0/0.
        return np.where(self.ratio & (first_lower == 0), 0.0, limits)

    def upper_limits(self, data: TwoSamples, level: Level) -> Array:
        """Set the first arm's upper limit against the second's lower limit."""
        second_lower, first_upper = self._limits_to_contrast(data.swapped(), level)
        # Here 0/0 stays NaN, which means that there is no upper limit.
        return decimal_contrast(first_upper, second_lower, self.ratio)

    def _limits_to_contrast(self, data: TwoSamples, level: Level) -> Array:
        """Return `worst_case_limits` with absent ones infinite and, for a ratio, none below 0."""
        limits = self.worst_case_limits(data, level)
        limits = np.where(np.isnan(limits), [[-np.inf], [np.inf]], limits)
        return np.where(self.ratio & (limits <= 0), 0.0, limits)


class Union(ContrastOfLimits):
    """Compares two arms that may be dependent, with a Bonferroni correction."""

    method = "union"
    idea = "The two samples may depend on each other, so each gets half of eps (a Bonferroni correction)."
    statement = (
        "the lower limit is the contrast between the first sample's lower limit and the second's "
        "upper limit, each at failure probability {eps1}/2; the upper limit mirrors it"
    )
    source = "the union bound"

    def arm_level(self, level: Level) -> Level:
        return level.split_among(2)

    def worst_case_limits(self, data: TwoSamples, level: Level) -> Array:
        return self.separate_limits(data, level)


class Unconditional(ContrastMethod):
    """Compares the rates of two independent 0/1 samples by an exact unconditional test.

    The computation is in the package `intervals.unconditional`.
    """

    method = "unconditional"
    idea = (
        "Rank all the pairs of counts that could have come up, and rule out each pair "
        "of true rates that would make a result as high as this one rare."
    )
    statement = (
        "the lower limit is the smallest contrast of two rates at which counts out of {n1} and "
        "{n2} rank at least as high as those seen with probability above 0.99 * {eps1}, "
        "among the rates that Clopper and Pearson's limits allow at {eps1}/400; "
        "the upper limit mirrors it"
    )
    source = (
        "Buehler's bound with Berger and Boos's restriction, both cited second-hand"
    )

    # The computation's accuracy has been checked up to this size, and down to this
    # failure probability for one limit.
    LARGEST_SAMPLE = 1e7
    SMALLEST_EPS = 1e-12
    # Nearer 1/2 the interval is almost a single point, and slow to find.
    LARGEST_EPS = 0.25

    @classmethod
    def supports(cls, largest_size: float, level: Level) -> bool:
        """Return whether the method can be used at this sample size and level."""
        return (
            largest_size <= cls.LARGEST_SAMPLE
            and cls.SMALLEST_EPS <= level.per_limit <= cls.LARGEST_EPS
        )

    def lower_limits(self, data: TwoSamples, level: Level) -> Array:
        """Reduce each arm to its counts, and find the exact lower limits from those."""
        arm_counts = _count_ones(data.arms)
        count_pairs = [
            (arm_counts[first], arm_counts[second])
            for first, second in zip(
                data.first_indices, data.second_indices, strict=True
            )
        ]
        return lower_limits(count_pairs, level.per_limit, ratio=self.ratio)


def _count_ones(samples: Samples) -> list[Counts]:
    """Return each 0/1 sample's size, its number of ones, and its number of missing values."""
    n = samples.n
    # `low` has every missing value filled in with 0, and `high` with 1.
    fewest_ones = np.rint(n * samples.low.mean)
    most_ones = np.rint(n * samples.high.mean)
    rows = np.column_stack([n, fewest_ones, most_ones - fewest_ones]).astype(int)
    return [Counts(*row) for row in rows.tolist()]
