"""The exact interval for 0/1 values drawn without replacement."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Self

import numpy as np

from catoni_cli.intervals.method import Ends, IntervalMethod
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, Numbers, floats, require
from catoni_cli.numerics.discrete import log_hypergeometric_tail

_LARGEST_SAMPLE = 1e9  # its tails are summed term by term


@dataclass(frozen=True, eq=False)
class Hypergeometric(IntervalMethod):
    population: int

    method = "hypergeometric"
    family = "mean"
    adapts = True
    idea = (
        "Keep each number of ones in the population that would not make this draw rare."
    )
    statement = (
        "K/{N} is kept if P(H >= k) and P(H <= k) are both above exp(-{L}), where H counts "
        "the ones among {n} drawn from {N} values with K ones, and k = {n} * {M}"
    )
    source = "the hypergeometric law itself"

    @classmethod
    def given(cls, known: Assumptions) -> list[Self]:
        if known.binary and known.population:
            return [cls(known, int(known.population))]
        return []

    @property
    def needs(self) -> str:
        return f"a uniform draw without replacement from {self.population} values, each 0 or 1"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"N": self.population}

    def ends(self, samples: Samples, level: Level) -> Ends:
        require(
            samples.n <= self.population, "the sample is larger than its population"
        )
        require(
            samples.n <= _LARGEST_SAMPLE,
            "past 1e9 draws, give --range 0:1 in place of --binary",
        )
        ones = np.round(samples.n * samples.mean).astype(int).tolist()
        draws = list(zip(ones, samples.n.astype(int).tolist(), strict=True))
        lower = [self._fewest(k, n, level) for k, n in draws]
        upper = [self.population - self._fewest(n - k, n, level) for k, n in draws]
        return Ends(samples.mean, *floats([lower, upper]) / self.population)

    def shows_rate(self, ones: Array, n: Array, rate: float, level: Level) -> Array:
        """Whether each count of ones among n gives a lower end of `rate` or more."""
        size = self.population
        enough = bisect_left(range(size + 1), True, key=lambda k: k / size >= rate)
        short = enough - 1

        def shows(k: int, drawn: int) -> bool:
            if k * size <= short * drawn:  # not above the mean
                return False
            return log_hypergeometric_tail(k, drawn, short, size) <= -level.log

        return np.array(
            list(map(shows, ones.astype(int).tolist(), n.astype(int).tolist()))
        )

    def _fewest(self, k: int, n: int, level: Level) -> int:
        """The least number of ones in the population that k in the sample leave plausible."""

        def plausible(marked: int) -> bool:
            return log_hypergeometric_tail(k, n, marked, self.population) > -level.log

        return k + bisect_left(
            range(k, -(-k * self.population // n)), True, key=plausible
        )
