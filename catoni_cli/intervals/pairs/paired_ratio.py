"""The ratio of two means, from matched values in a range."""

from dataclasses import dataclass

import numpy as np

from catoni_cli.intervals.comparing.contrast import inverse
from catoni_cli.intervals.inversion import FINE, SOURCE
from catoni_cli.intervals.method import (
    ARC_OFFSET,
    ArmMethod,
    EndFamily,
    Ends,
    require_in_range,
    wherever,
)
from catoni_cli.intervals.pairs.paired_samples import PairedSamples
from catoni_cli.intervals.pairs.ratio_inversion import RatioInversion
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.sample_size import size_to_decide
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.working import DERIVED, Working
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.normal import level_of

_COARSE = 2e-4  # a relative tolerance, far inside that of a comparison


@dataclass(frozen=True)
class RatioMethod(ArmMethod[PairedSamples]):
    """A way to bound the first values' true mean over the second's."""

    adapts = True

    def arc_offset(self, n: float) -> float:
        return ARC_OFFSET

    def centre(self, data: PairedSamples) -> Array:
        return data.ratios

    def standard_errors(self, data: PairedSamples) -> Array:
        return data.ratio_errors

    @quiet
    def size_to_decide(
        self, data: PairedSamples, ends: Ends, gate: Gate, level: Level
    ) -> Array:
        if data.filled:
            return np.full(len(data), np.nan)
        errors = data.ratio_errors
        return size_to_decide(data.n, ends, errors, gate, level, adapts=self.adapts)


class PairedRatio(RatioMethod):
    method = "gaffke-ratio"
    idea = "At the true ratio r, the differences X - r Y have mean 0, so test that for each r."
    statement = (
        "the lower end is the least r at which P(D_0 * ({a} - r * {b}) + sum D_i (X_i - r Y_i) "
        "<= 0) is above exp(-{L}), for {n} + 1 random weights D that are uniform on the "
        "simplex; the upper end mirrors it"
    )
    source = f"{DERIVED}. It rests on {SOURCE}"

    @property
    def assumes(self) -> str:
        return f"independent pairs with common means, {self.known.range_words()}"

    def workings_for(self, data: PairedSamples, level: Level) -> list[Working]:
        ends = {"a": self.known.low, "b": self.known.high}
        return [Working(self, {**ends, "n": data.sizes[0], "L": level.log})]

    @quiet
    def checked_ends(self, data: PairedSamples, level: Level) -> Ends:
        extremes = floats([data.least.min(), data.most.max()])
        require_in_range(Samples(extremes), self.known)
        low = high = RatioInversion(data.low, self.known, level.log)
        if data.filled:
            high = RatioInversion(data.high, self.known, level.log)
        every, levels = np.arange(len(data)), np.full(len(data), level.log)
        lower = low.lower_ends(every, 1, levels, FINE)
        upper = inverse(high.lower_ends(every, -1, levels, FINE))
        notes = wherever(
            high.data.middles[1] == 0,
            "no denominator is known to be above 0, so the ratio of the totals has no upper end",
        )
        upper[np.isinf(upper)] = np.nan
        return Ends(data.ratios, lower, upper, notes, arms=data.middles)

    def end_family(self, data: PairedSamples, sign: int, level: Level) -> EndFamily:
        """The lower ends of sign * ratio at any levels, all from one p-value for each sample."""
        # The far end of an arc is at most a few times as deep as its level.
        own = data.low if sign > 0 else data.high
        inversion = RatioInversion(own, self.known, level.log + 10)

        def ends(members: Array, scores: Array) -> Array:
            found = inversion.lower_ends(members, sign, level_of(scores), _COARSE)
            return found if sign > 0 else -inverse(found)

        return ends
