"""The settings of a confidence sequence, which are all fixed before its first value.

They are the bets to make, which follow from the assumptions, and the schedule of looks. A look
is a sample size at which the confidence limits are recomputed. The limits are valid at every
size, so looking less often only saves time. See "Streams" in docs/theorems/streams.md.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from catoni_cli.intervals.method import INDEPENDENT
from catoni_cli.intervals.streams.bets import Bets, RangeBets, VarianceBets
from catoni_cli.model.applied_theorem import AppliedTheorem
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.model.supported_ranges import MAX_N
from catoni_cli.numerics.arrays import Array, floats, format_parameter, require

# A stream is said to have drifted when its intervals at this level have no mean in common.
DRIFT_LEVEL = Level(1e-6, "both")
_GROWTH_BETWEEN_LOOKS = 1.02


def _schedule_looks() -> Array:
    """Return every sample size up to 50, and then each size at which n has grown by 2%."""
    sizes = [1]
    while sizes[-1] < MAX_N:
        sizes.append(math.floor(sizes[-1] * _GROWTH_BETWEEN_LOOKS) + 1)
    return np.array(sizes)


LOOKS = _schedule_looks()
# Drift is large by the time that it shows at all, so every eighth look from the 24th will do.
DRIFT_LOOKS = LOOKS[23::8]


@dataclass(frozen=True)
class SequenceRules:
    """What to compute for each stream that is being followed."""

    assumptions: Assumptions
    bets: tuple[Bets, ...]  # one mixture for a finite range, and one for a variance
    # Means that are tested after every value and not only at looks, such as those of a gate.
    thresholds: tuple[float, ...] = ()
    # Whether to check only for drift, which is much quicker than finding the intervals too.
    drift_only: bool = False

    @classmethod
    def from_assumptions(
        cls,
        assumptions: Assumptions,
        thresholds: tuple[float, ...] = (),
        *,
        differences: bool = False,
    ) -> Self:
        """Choose the bets that the assumptions allow, or raise InputError if there are none.

        With `differences`, the stream is of differences between two arms, and the assumptions
        describe each arm. Thresholds outside the range need no test, and are dropped.
        """
        require(isinstance(assumptions, Assumptions), "known must be an Assumptions")
        require(
            assumptions.bounded or bool(assumptions.variance),
            "watch needs --binary, a --range with two finite endpoints, or a variance above 0",
        )
        require(
            assumptions.population is None,
            "a stream's values must be independent, so it takes no population",
        )
        # A variance that the range implies would cost half of eps, and add nothing.
        useful_variance = assumptions.without_implied().variance or None
        assumptions = assumptions.with_variance(useful_variance)
        if differences:
            doubled_variance = assumptions.variance and 2 * assumptions.variance
            assumptions = assumptions.for_differences().with_variance(doubled_variance)
        bets: list[Bets] = []
        if assumptions.bounded:
            bets.append(RangeBets(assumptions, differences=differences))
        if assumptions.variance:
            bets.append(VarianceBets(assumptions.variance, differences=differences))
        distinct_thresholds = dict.fromkeys(
            threshold
            for threshold in thresholds
            if assumptions.low <= threshold <= assumptions.high
        )
        return cls(assumptions, tuple(bets), tuple(distinct_thresholds))

    def for_drift_only(self) -> "SequenceRules":
        """Return rules with the same bets that only check for drift."""
        return SequenceRules(self.assumptions, self.bets, drift_only=True)

    def clip_to_range(self, means: Array | float) -> Array:
        """Clip running means to the range, since rounding can take them just outside it."""
        return floats(np.clip(means, self.assumptions.low, self.assumptions.high))

    def log_level(self, level: Level) -> float:
        """Return L, the -log of one limit's failure probability, for each mixture of bets.

        The mixtures divide eps equally, by the Bonferroni correction.
        """
        return level.split_among(len(self.bets)).log

    def applied_theorems(self, level: Level) -> tuple[AppliedTheorem, ...]:
        """Return each mixture's theorem with its L, for --explain."""
        return tuple(
            AppliedTheorem(bets, {"L": self.log_level(level)}) for bets in self.bets
        )

    @property
    def method(self) -> str:
        """The method's name in the output, such as "betting+catoni-sequence"."""
        return "+".join(bets.method for bets in self.bets)

    @property
    def assumes(self) -> str:
        """The assumptions, as they are printed beside the interval."""
        phrases = [INDEPENDENT, "in arrival order"]
        if self.assumptions.variance:
            phrases.append(f"variance <= {format_parameter(self.assumptions.variance)}")
        if self.assumptions.has_range:
            phrases.append(self.assumptions.describe_range())
        return ", ".join(phrases)
