"""A finite population's total, from its mean."""

from dataclasses import dataclass, replace

import numpy as np

from catoni_cli.intervals.method import Ends, IntervalMethod, Method
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.working import Working
from catoni_cli.numerics import decimals
from catoni_cli.numerics.arrays import ULP, Array


@dataclass(frozen=True)
class TimesPopulation(Method[Samples]):
    of_mean: IntervalMethod
    size: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "method", self.of_mean.method)

    @property
    def assumes(self) -> str:
        return f"{self.of_mean.assumes}; the total is {self.size:.0f} times their mean"

    def workings_for(self, samples: Samples, level: Level) -> list[Working]:
        return self.of_mean.workings_for(samples, level)

    def checked_ends(self, samples: Samples, level: Level) -> Ends:
        found = _times(self.of_mean.checked_ends(samples, level), self.size)
        lower = found.lower - 2 * ULP * np.abs(found.lower)
        upper = found.upper + 2 * ULP * np.abs(found.upper)
        if self.of_mean.known.binary:  # the total is a whole number
            lower, upper = np.ceil(lower), np.floor(upper)
        elif not samples.filled:
            for at in np.flatnonzero(samples.n == self.size).tolist():
                lower[at] = upper[at] = decimals.total(
                    samples[at].values, samples[at].counts
                )
        return replace(found, lower=lower, upper=upper)

    def size_to_decide(
        self, samples: Samples, ends: Ends, gate: Gate, level: Level
    ) -> Array:
        least, most = (one and one / self.size for one in (gate.at_least, gate.at_most))
        return self.of_mean.size_to_decide(
            samples, _times(ends, 1 / self.size), Gate(least, most), level
        )


def _times(ends: Ends, factor: float) -> Ends:
    return replace(
        ends,
        estimate=factor * ends.estimate,
        lower=factor * ends.lower,
        upper=factor * ends.upper,
    )
