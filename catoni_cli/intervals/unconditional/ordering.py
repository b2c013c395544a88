"""The order of outcomes, by T = c1 - c2 - sqrt((c1 - l1)^2 + (u2 - c2)^2).

c is the median of a count's Jeffreys law, and l and u are its quantiles at eps and
1 - eps, all on the contrast's scale. T rises with c1 and l1 and falls with c2 and u2,
so it rises with the first count and falls with the second.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.unconditional.box import Scale
from catoni_cli.intervals.unconditional.quantiles import QUANTILE_ERROR, jeffreys
from catoni_cli.numerics.arrays import Array


class Counts(NamedTuple):
    """Of `n` values, `ones` are known to be 1, and `unknown` may each be 0 or 1."""

    n: int
    ones: int
    unknown: int = 0

    @property
    def most_ones(self) -> int:
        return self.ones + self.unknown


class Terms(NamedTuple):
    """One sample's part in T, for each of a run of counts."""

    centre: Array
    reach: Array
    error: Array  # the most that rounding in the other two can move T


@dataclass(frozen=True)
class Ordering:
    """T for two samples, observed with the first filled low and the second high."""

    first: Counts
    second: Counts
    eps: float
    scale: Scale

    def observed(self) -> tuple[Terms, Terms]:
        ones1, ones2 = self.first.ones, self.second.most_ones
        return self._both(range(ones1, ones1 + 1), range(ones2, ones2 + 1))

    def thresholds(self, counts1: range, counts2: range) -> Array:
        """For each second count, the least of `counts1` whose T may reach the observed T.

        Where none does, it is the count after them. Doubt is settled as a tie.
        """
        seen1, seen2 = self.observed()
        observed = seen1.centre - seen2.centre - np.hypot(seen1.reach, seen2.reach)
        one, two = self._both(counts1, counts2)
        needed = observed - seen1.error - seen2.error - two.error

        # Bisect for the last count that is surely short: so are all those before it.
        short = np.full(len(counts2), -1)
        for power in reversed(range(len(counts1).bit_length())):
            trial = np.minimum(short + 2**power, len(counts1) - 1)
            t = one.centre[trial] - two.centre - np.hypot(one.reach[trial], two.reach)
            short = np.where(t + one.error[trial] < needed, trial, short)
        return np.asarray(counts1.start + short + 1)

    def _both(self, counts1: range, counts2: range) -> tuple[Terms, Terms]:
        return (
            self._terms(self.first.n, counts1, upper=False),
            self._terms(self.second.n, counts2, upper=True),
        )

    def _terms(self, n: int, counts: range, *, upper: bool) -> Terms:
        median = jeffreys(n, counts, 0.5)
        limit = jeffreys(n, counts, self.eps, upper=upper)
        larger = np.maximum(median, limit)
        scaled = self.scale.of_rate
        return Terms(
            centre=scaled(median),
            reach=np.abs(scaled(limit) - scaled(median)),
            error=scaled(larger * (1 + QUANTILE_ERROR)) - scaled(larger),
        )
