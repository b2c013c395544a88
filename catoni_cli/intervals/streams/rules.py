"""What is settled before the first value: the bets, their levels, and when to look."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from catoni_cli.intervals.method import INDEPENDENT
from catoni_cli.intervals.streams.bets import Bets, RangeBets, VarianceBets
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.model.limits import MAX_N
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import Array, floats, require, shown

DRIFT = Level(1e-6, "both")
_GROWTH = 1.02


def _schedule() -> Array:
    sizes = [1]
    while sizes[-1] < MAX_N:
        sizes.append(math.floor(sizes[-1] * _GROWTH) + 1)
    return np.array(sizes)


# The sizes at which the ends are renewed: each at first, then whenever n has grown by 2%.
LOOKS = _schedule()
# Drift is gross when it shows at all, so every eighth look from the 24th will do.
DRIFT_LOOKS = LOOKS[23::8]


@dataclass(frozen=True)
class Rules:
    """With `drift_only`, no interval is worked out, which is much quicker."""

    known: Assumptions
    bets: tuple[Bets, ...]
    thresholds: tuple[float, ...] = ()  # means that are tested at every value
    drift_only: bool = False

    @classmethod
    def of(
        cls,
        known: Assumptions,
        thresholds: tuple[float, ...] = (),
        *,
        differences: bool = False,
    ) -> Self:
        """With `differences`, for those between two arms that are each as `known` says."""
        require(isinstance(known, Assumptions), "known must be an Assumptions")
        require(
            known.bounded or bool(known.variance),
            "watch needs --binary, a --range with two finite ends, or a variance above 0",
        )
        require(
            known.population is None,
            "a stream's values must be independent, so it takes no population",
        )
        known = known.with_variance(known.without_implied().variance or None)
        if differences:
            variance = known.variance and 2 * known.variance
            known = known.of_differences().with_variance(variance)
        bets: list[Bets] = []
        if known.bounded:
            bets.append(RangeBets(known, differences=differences))
        if known.variance:
            bets.append(VarianceBets(known.variance, differences=differences))
        inside = (one for one in thresholds if known.low <= one <= known.high)
        return cls(known, tuple(bets), tuple(dict.fromkeys(inside)))

    def for_drift(self) -> "Rules":
        return Rules(self.known, self.bets, drift_only=True)

    def within_range(self, means: Array | float) -> Array:
        """Rounding can take a running mean just outside."""
        return floats(np.clip(means, self.known.low, self.known.high))

    def log(self, level: Level) -> float:
        """L for each of the bets, which share eps."""
        return level.shared(len(self.bets)).log

    def workings(self, level: Level) -> tuple[Working, ...]:
        return tuple(Working(bets, {"L": self.log(level)}) for bets in self.bets)

    @property
    def method(self) -> str:
        return "+".join(bets.method for bets in self.bets)

    @property
    def assumes(self) -> str:
        parts = [INDEPENDENT, "in arrival order"]
        if self.known.variance:
            parts.append(f"variance <= {shown(self.known.variance)}")
        if self.known.has_range:
            parts.append(self.known.range_words())
        return ", ".join(parts)
