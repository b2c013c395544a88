"""What every way of comparing two samples has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from catoni_cli.intervals.comparing.two_samples import TwoSamples, contrast_of
from catoni_cli.intervals.method import ArmMethod
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.unconditional import Counts, lower_ends
from catoni_cli.model.level import Level
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, quiet


@quiet
def rough_contrast(first: Numbers, second: Numbers, ratio: bool) -> Array:
    """Of a lower end and an upper one, where NaN is no end. It may be off by rounding."""
    first, second = np.fmax(first, -np.inf), np.fmin(second, np.inf)
    if not ratio:
        return floats(first - second)
    return np.where(first > 0, first / np.maximum(second, 0), 0.0)


@quiet
def inverse(lower: Array) -> Array:
    """The upper end of a ratio, from the lower end of its reciprocal."""
    return floats((1 + 2 * ULP) / lower)


@dataclass(frozen=True)
class ContrastMethod(ABC):
    """Bounds first - second, or first / second. `base` is the method for one sample."""

    base: ArmMethod[Any]
    ratio: bool

    method: ClassVar[str]
    idea: ClassVar[str]
    statement: ClassVar[str]
    source: ClassVar[str]

    @abstractmethod
    def lower_ends(self, data: TwoSamples, level: Level) -> Array:
        """Each fails with probability at most `level.per_end`."""

    def upper_ends(self, data: TwoSamples, level: Level) -> Array:
        """The lower ends of the opposite contrasts, turned round."""
        opposite = self.lower_ends(_swapped(data), level)
        return inverse(opposite) if self.ratio else floats(0.0 - opposite)

    def for_each_arm(self, level: Level) -> Level:
        """The level of an arm's own ends, if a contrast is to follow from them alone."""
        return level.for_each_of_two()

    def rests_on_own_ends(self, data: TwoSamples, level: Level) -> Array:
        """Where it needs them, so that the lack of one is worth a note."""
        return np.ones(len(data), dtype=bool)

    def working(self, data: TwoSamples, level: Level) -> Working:
        n1, n2 = data.sizes[0]
        return Working(
            self, {"n1": n1, "n2": n2, "eps1": level.per_end, "L": level.log}
        )


def _swapped(data: TwoSamples) -> TwoSamples:
    return TwoSamples(data.arms, data.seconds, data.firsts)


class FromEnds(ContrastMethod):
    """Each end is a contrast of two arms' ends, which are taken as the decimals typed."""

    @abstractmethod
    def worst_ends(self, data: TwoSamples, level: Level) -> Array:
        """Two rows: the first's lower ends, and the second's upper ends, that go together."""

    def own_ends(self, data: TwoSamples, level: Level) -> Array:
        ends = self.base.checked_ends(data.arms, self.for_each_arm(level))
        return floats([ends.lower[data.firsts], ends.upper[data.seconds]])

    def lower_ends(self, data: TwoSamples, level: Level) -> Array:
        lower, upper = self._filled_in(self.worst_ends(data, level))
        ends = contrast_of(lower, upper, self.ratio)
        return np.where(self.ratio & (lower == 0), 0.0, ends)

    def upper_ends(self, data: TwoSamples, level: Level) -> Array:
        lower, upper = self._filled_in(self.worst_ends(_swapped(data), level))
        return contrast_of(upper, lower, self.ratio)  # 0/0 is NaN, and so no end

    def _filled_in(self, ends: Array) -> Array:
        """An absent end is infinite, and a ratio's ends are cut at 0."""
        ends = np.where(np.isnan(ends), [[-np.inf], [np.inf]], ends)
        return np.where(self.ratio & (ends <= 0), 0.0, ends)


class Union(FromEnds):
    method = "union"
    idea = "The two samples may depend on each other, so each gets half of the risk."
    statement = (
        "the lower end is the contrast between the first sample's lower end and the second's "
        "upper end, each at failure probability {eps1}/2; the upper end mirrors it"
    )
    source = "the union bound"

    def for_each_arm(self, level: Level) -> Level:
        return level.shared(2)

    def worst_ends(self, data: TwoSamples, level: Level) -> Array:
        return self.own_ends(data, level)


class Unconditional(ContrastMethod):
    method = "unconditional"
    idea = (
        "Rank all the pairs of counts that could have come up, and rule out each pair "
        "of true rates that would make a result as high as this one rare."
    )
    statement = (
        "the lower end is the least contrast of two rates at which counts out of {n1} and "
        "{n2} rank at least as high as those seen with probability above 0.99 * {eps1}, "
        "among the rates that Clopper and Pearson's ends allow at {eps1}/400; "
        "the upper end mirrors it"
    )
    source = (
        "Buehler's bound with Berger and Boos's restriction, both cited second-hand"
    )

    LARGEST_SAMPLE = 1e7
    # Nearer 1/2 the interval is all but a point, and slow to pin down.
    LEVELS = (1e-12, 0.25)

    @classmethod
    def serves(cls, largest: float, level: Level) -> bool:
        return (
            largest <= cls.LARGEST_SAMPLE
            and cls.LEVELS[0] <= level.per_end <= cls.LEVELS[1]
        )

    def lower_ends(self, data: TwoSamples, level: Level) -> Array:
        arms = _counts(data.arms)
        pairs = [
            (arms[i], arms[j]) for i, j in zip(data.firsts, data.seconds, strict=True)
        ]
        return lower_ends(pairs, level.per_end, ratio=self.ratio)


def _counts(samples: Samples) -> list[Counts]:
    n = samples.n
    least, most = (np.rint(n * bound.mean) for bound in (samples.low, samples.high))
    rows = np.column_stack([n, least, most - least]).astype(int)
    return [Counts(*row) for row in rows.tolist()]
