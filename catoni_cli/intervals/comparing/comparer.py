"""Compare two samples, by each assumption that helps."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from catoni_cli.intervals.comparing.combined import Combined
from catoni_cli.intervals.comparing.contrast import ContrastMethod, Unconditional, Union
from catoni_cli.intervals.comparing.exact_ranks import ExactRanks
from catoni_cli.intervals.comparing.two_samples import TwoSamples, contrast_of
from catoni_cli.intervals.delta import Welch
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.means.shared import Shared, intersection
from catoni_cli.intervals.method import ArmMethod, Ends, Method, merged_notes, wherever
from catoni_cli.intervals.quantiles.quantile import OfQuantile, OrderStatistics
from catoni_cli.intervals.sample_size import size_to_decide
from catoni_cli.model.choices import Side
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import Array, floats, quiet

_NO_ENDS = "the samples are too small, or too constant, to bound this"
_IN_BASELINE = "in the baseline, "
_OPPOSITE: dict[Side, Side] = {"lower": "upper", "upper": "lower", "both": "both"}


@dataclass(frozen=True)
class Comparer(Method[TwoSamples]):
    """`base` is the method for one sample. With several assumptions, the contrasts share eps."""

    base: ArmMethod[Any]
    contrasts: tuple[ContrastMethod, ...]
    ratio: bool

    def __post_init__(self) -> None:
        names = dict.fromkeys(contrast.method for contrast in self.contrasts)
        object.__setattr__(self, "method", "+".join(names))
        object.__setattr__(self, "guaranteed", self.base.guaranteed)

    @classmethod
    def of(
        cls, base: ArmMethod[Any], ratio: bool, largest: float, level: Level
    ) -> "Comparer":
        if not base.guaranteed:
            return cls(base, (Welch(base, ratio),), ratio)
        if isinstance(base, OrderStatistics) and largest <= ExactRanks.LARGEST_SAMPLE:
            return cls(base, (ExactRanks(base, ratio),), ratio)
        parts = base.parts if isinstance(base, Shared) else (base,)
        exact = base.known.binary and Unconditional.serves(
            largest, level.shared(len(parts))
        )
        contrasts = tuple(
            Unconditional(part, ratio)
            if exact and isinstance(part, Gaffke)
            else Combined(part, ratio)
            for part in parts
        )
        return cls(base, contrasts, ratio)

    @property
    def assumes(self) -> str:
        if isinstance(self.contrasts[0], Union):
            return f"two samples that may depend on each other, each of {self.base.assumes}"
        return f"two independent samples, each of {self.base.assumes}"

    def workings_for(self, data: TwoSamples, level: Level) -> list[Working]:
        share = level.shared(len(self.contrasts))
        return [contrast.working(data, share) for contrast in self.contrasts]

    def checked_ends(self, data: TwoSamples, level: Level) -> Ends:
        alone = self._alone(data, level)
        arms = alone.estimate[data.firsts], alone.estimate[data.seconds]
        estimate = contrast_of(*arms, self.ratio)
        notes = _of_both_arms(alone.notes, data)
        belied = {at: notes[at] for at in _of_both_arms(alone.contradictions, data)}
        if isinstance(self.base, OfQuantile):
            notes = self._too_few(self.base, data, level)
        sound = np.setdiff1d(np.arange(len(data)), list(belied))
        each = np.full((len(self.contrasts), 2, len(data)), np.nan)
        if sound.size:
            each[..., sound] = self._ends_of_each(
                data.take(sound), level.shared(len(each))
            )
        found = intersection([Ends(estimate, *ends) for ends in each])
        lower = np.where(found.lower == -np.inf, np.nan, found.lower)
        upper = np.where(found.upper == np.inf, np.nan, found.upper)
        notes = wherever(np.isnan(lower) & np.isnan(upper), _NO_ENDS) | notes
        estimate = np.where(
            estimate < lower, lower, np.where(estimate > upper, upper, estimate)
        )
        notes = merged_notes(notes, found.notes)
        return Ends(estimate, lower, upper, notes, belied, floats(arms))

    def _alone(self, data: TwoSamples, level: Level) -> Ends:
        """Each arm's own estimate, and what it says against the assumptions."""
        if not self.guaranteed:
            centres = self.base.centre(data.arms)
            return Ends(centres, centres, centres)
        return self.base.checked_ends(data.arms, self.contrasts[0].for_each_arm(level))

    def _too_few(
        self, base: OfQuantile, data: TwoSamples, level: Level
    ) -> dict[int, str]:
        """An upper end takes the group's upper end, and the baseline's lower one."""
        each = self.contrasts[0].for_each_arm(level)
        own = base.too_few(data.sizes[:, 0], each)
        other = base.too_few(data.sizes[:, 1], each.on(_OPPOSITE[level.side]))
        notes = merged_notes(own, {at: _IN_BASELINE + other[at] for at in other})
        bears = self.contrasts[0].rests_on_own_ends(data, level)
        return {at: note for at, note in notes.items() if bears[at]}

    def _ends_of_each(self, data: TwoSamples, share: Level) -> Array:
        return floats(
            [
                [one.lower_ends(data, share), one.upper_ends(data, share)]
                for one in self.contrasts
            ]
        )

    def passes(self, data: TwoSamples, gate: Gate, level: Level) -> Array:
        """Only the ends that the gate needs are worked out."""
        share = level.shared(len(self.contrasts))
        lower, upper = np.full((2, len(data)), np.nan)
        for contrast in self.contrasts:
            if gate.at_least is not None:
                lower = np.fmax(lower, contrast.lower_ends(data, share))
            if gate.at_most is not None:
                upper = np.fmin(upper, contrast.upper_ends(data, share))
        return np.asarray(gate.verdicts(lower, upper) == "shown")

    @quiet
    def size_to_decide(
        self, data: TwoSamples, ends: Ends, gate: Gate, level: Level
    ) -> Array:
        if data.arms.filled:
            return np.full(len(data), np.nan)
        errors = self.base.standard_errors(data.arms)
        if self.ratio:
            errors = errors / self.base.centre(data.arms)
        error = np.hypot(errors[data.firsts], errors[data.seconds])
        n, adapts = data.arms.n[data.firsts], self.base.adapts
        return size_to_decide(
            n, ends, error, gate, level, adapts=adapts, ratio=self.ratio
        )


def _of_both_arms(notes: dict[int, str], data: TwoSamples) -> dict[int, str]:
    def of_arms(arms: Array, opening: str) -> dict[int, str]:
        return {
            at: opening + notes[arm]
            for at, arm in enumerate(arms.tolist())
            if arm in notes
        }

    return merged_notes(of_arms(data.firsts, ""), of_arms(data.seconds, _IN_BASELINE))
