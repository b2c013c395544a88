"""The way to compare two samples that the assumptions and the sizes call for."""

import math
from dataclasses import dataclass

import numpy as np

from catoni_cli.intervals.combined import Combined
from catoni_cli.intervals.contrast import Contrast, Unconditional, Welch
from catoni_cli.intervals.gaffke import Gaffke
from catoni_cli.intervals.method import Ends, IntervalMethod, merged_notes
from catoni_cli.intervals.quantile import OrderStatistics
from catoni_cli.intervals.registry import tightest_for_two
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.shared import intersection, parts_of
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import Array, floats, quiet

_NO_ENDS = "the samples are too small, or too constant, to bound this"


@quiet
def contrast_of(first: Array, second: Array, ratio: bool) -> Array:
    return floats(first / second if ratio else first - second)


@dataclass(frozen=True)
class Comparer:
    """`base` is the method for one sample. With several assumptions, the contrasts share eps."""

    base: IntervalMethod
    contrasts: tuple[Contrast, ...]
    level: Level
    ratio: bool

    @classmethod
    def of(
        cls,
        known: Assumptions,
        n1: float,
        n2: float,
        level: Level,
        q: float | None,
        ratio: bool,
    ) -> "Comparer":
        base = (
            tightest_for_two(known, n1, n2, level)
            if q is None
            else OrderStatistics(known, q)
        )
        if not base.guaranteed:
            return cls(base, (Welch(base, ratio),), level, ratio)
        parts = parts_of(base)
        exact = known.binary and Unconditional.serves(
            max(n1, n2), level.shared(len(parts))
        )
        kinds = [
            Unconditional if exact and isinstance(part, Gaffke) else Combined
            for part in parts
        ]
        return cls(
            base,
            tuple(kind(part, ratio) for kind, part in zip(kinds, parts, strict=True)),
            level,
            ratio,
        )

    @property
    def method(self) -> str:
        return "+".join(dict.fromkeys(contrast.method for contrast in self.contrasts))

    @property
    def assumes(self) -> str:
        return f"two independent samples, each of {self.base.assumes}"

    @property
    def _share(self) -> Level:
        return self.level.shared(len(self.contrasts))

    def workings(self, first: Samples, second: Samples) -> list[Working]:
        return [
            contrast.working(first, second, self._share) for contrast in self.contrasts
        ]

    def alone(self, sample: Samples) -> Ends:
        """One sample's own estimate, and what it says against the assumptions."""
        if not self.base.guaranteed:
            return Ends(sample.mean, sample.mean, sample.mean)
        return self.base.checked_ends(sample, self.level.for_each_of_two())

    def ends(
        self, first: Samples, second: Samples, alone: tuple[Ends, Ends] | None = None
    ) -> Ends:
        own, other = alone or (self.alone(first), self.alone(second))
        estimate = contrast_of(own.estimate, other.estimate, self.ratio)
        notes = merged_notes(
            own.notes,
            {at: f"in the baseline, {why}" for at, why in other.notes.items()},
        )
        if own.contradictions or other.contradictions:
            return Ends(estimate, floats([np.nan]), floats([np.nan]), notes, notes)
        each = [
            floats(contrast.ends(first, second, self._share))
            for contrast in self.contrasts
        ]
        found = intersection([Ends(estimate, ends[:1], ends[1:]) for ends in each])
        lower = np.where(found.lower == -np.inf, np.nan, found.lower)
        upper = np.where(found.upper == np.inf, np.nan, found.upper)
        if np.isnan(lower) and np.isnan(upper) and not notes:
            notes = {0: _NO_ENDS}
        estimate = np.where(
            estimate < lower, lower, np.where(estimate > upper, upper, estimate)
        )
        return Ends(estimate, lower, upper, merged_notes(notes, found.notes))

    def needed_ends(self, first: Samples, second: Samples) -> tuple[float, float]:
        """Only those on the level's side, with no checks: enough to see whether a gate passes."""
        lower, upper = -math.inf, math.inf
        for contrast in self.contrasts:
            if self.level.side != "upper":
                lower = max(lower, contrast.lower_end(first, second, self._share))
            if self.level.side != "lower":
                upper = min(upper, contrast.upper_end(first, second, self._share))
        return lower, upper
