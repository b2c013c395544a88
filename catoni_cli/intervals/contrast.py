"""What every way of comparing two independent samples has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from catoni_cli.intervals.approximate import student_quantile
from catoni_cli.intervals.method import IntervalMethod
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.two_samples import TwoSamples
from catoni_cli.intervals.unconditional import Counts, lower_ends
from catoni_cli.model.level import Level
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, quiet


@quiet
def least_contrast(first: Numbers, second: Numbers, ratio: bool) -> Array:
    """From a lower end of the first and an upper end of the second; NaN is no end."""
    first, second = np.fmax(first, -np.inf), np.fmin(second, np.inf)
    if not ratio:
        return floats(first - second)
    return np.where(first > 0, first / np.maximum(second, 0) * (1 - 2 * ULP), 0.0)


@quiet
def inverse(lower: Array) -> Array:
    """The upper end of a ratio, from the lower end of its reciprocal."""
    return floats((1 + 2 * ULP) / lower)


@dataclass(frozen=True)
class ContrastMethod(ABC):
    """Bounds first - second, or first / second. `base` is the method for one sample."""

    base: IntervalMethod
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
        swapped = TwoSamples(data.arms, data.seconds, data.firsts)
        opposite = self.lower_ends(swapped, level)
        return inverse(opposite) if self.ratio else floats(0.0 - opposite)

    def working(self, data: TwoSamples, level: Level) -> Working:
        n1, n2 = data.sizes[0]
        return Working(
            self, {"n1": n1, "n2": n2, "eps1": level.per_end, "L": level.log}
        )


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
