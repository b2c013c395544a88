"""The exact confidence interval for a rate, from 0/1 values drawn without replacement.

If a population of N values holds K ones, the number of ones among n draws is hypergeometric.
The interval holds each K/N under which the observed count k is in neither tail of probability
exp(-L), the failure probability of one limit. See "Intervals from a sample" in docs/theorems/means.md.
"""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Self

import numpy as np

from catoni_cli.intervals.method import ConfidenceLimits, IntervalMethod
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, Numbers, floats, require
from catoni_cli.numerics.discrete import log_hypergeometric_tail

_LARGEST_SAMPLE = 1e9  # since the tails are summed term by term


@dataclass(frozen=True, eq=False)
class Hypergeometric(IntervalMethod):
    """The exact confidence interval for the proportion of ones among `population` 0/1 values."""

    population: int

    method = "hypergeometric"
    family = "mean"
    for_finite_population = True
    adapts_to_variance = True
    idea = "Keep each number of ones in the population under which this sample would not be unlikely."
    statement = (
        "K/{N} is kept if P(H >= k) and P(H <= k) are both above exp(-{L}), where H counts "
        "the ones among {n} drawn from {N} values with K ones, and k = {n} * {M}"
    )
    source = "the hypergeometric distribution itself"

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions) -> list[Self]:
        if assumptions.binary and assumptions.population:
            return [cls(assumptions, int(assumptions.population))]
        return []

    @property
    def needs(self) -> str:
        return f"a uniform draw without replacement from {self.population} values, each 0 or 1"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"N": self.population}

    def raw_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        """Return the limits. The upper comes from the lower limit for the number of zeros."""
        require(
            samples.n <= self.population, "the sample is larger than its population"
        )
        require(
            samples.n <= _LARGEST_SAMPLE,
            "for more than 1e9 draws, give --range 0:1 in place of --binary",
        )
        ones = np.round(samples.n * samples.mean).astype(int).tolist()
        draws = list(zip(ones, samples.n.astype(int).tolist(), strict=True))
        lower = [self._min_plausible_ones(k, n, level) for k, n in draws]
        upper = [
            self.population - self._min_plausible_ones(n - k, n, level)
            for k, n in draws
        ]
        return ConfidenceLimits(samples.mean, *floats([lower, upper]) / self.population)

    def shows_rate(self, ones: Array, n: Array, rate: float, level: Level) -> Array:
        """Whether each count of ones, among n draws, has a lower limit of at least `rate`.

        It has if it rejects the largest number of ones in the population that falls short.
        """
        population = self.population
        min_reaching = bisect_left(
            range(population + 1), True, key=lambda count: count / population >= rate
        )
        max_short = min_reaching - 1

        def rejects(k: int, drawn: int) -> bool:
            if k * population <= max_short * drawn:  # k is not above its mean
                return False
            log_p = log_hypergeometric_tail(k, drawn, max_short, population)
            return log_p <= -level.log

        return np.array(
            list(map(rejects, ones.astype(int).tolist(), n.astype(int).tolist()))
        )

    def _min_plausible_ones(self, k: int, n: int, level: Level) -> int:
        """Return the fewest ones in the population under which k ones in n draws are not rare."""

        def is_plausible(marked: int) -> bool:
            return log_hypergeometric_tail(k, n, marked, self.population) > -level.log

        # The answer lies between the k ones that were seen and the estimate k N / n, rounded up.
        estimate = -(-k * self.population // n)
        return k + bisect_left(range(k, estimate), True, key=is_plausible)
