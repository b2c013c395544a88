"""Rank the possible outcomes (k1, k2) of two binomial samples, for an exact test of their rates.

An outcome ranks by T = c1 - c2 - sqrt((c1 - l1)^2 + (u2 - c2)^2), which is an approximate
lower confidence limit for the contrast. For k ones out of n, c is the median of the Jeffreys
distribution Beta(k + 1/2, n - k + 1/2), and l and u are its quantiles at eps and 1 - eps. For
a ratio of rates, all three are in logs.

T rises with c1 and l1 and falls with c2 and u2, so it rises with k1 and falls with k2. See the
proof of `unconditional` in docs/theorems/comparisons.md.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.unconditional.box import RateScale
from catoni_cli.intervals.unconditional.quantiles import (
    QUANTILE_ERROR,
    jeffreys_quantiles,
)
from catoni_cli.numerics.arrays import Array


class Counts(NamedTuple):
    """A 0/1 sample: of `n` values, `ones` are known to be 1, and `unknown` are missing."""

    n: int
    ones: int
    unknown: int = 0

    @property
    def most_ones(self) -> int:
        """The number of ones if every missing value is a 1."""
        return self.ones + self.unknown


class StatisticTerms(NamedTuple):
    """What one sample contributes to T, at each of a range of counts."""

    median: Array  # c
    margin: Array  # c - l for the first sample, and u - c for the second
    error: Array  # the most that rounding in the other two can move T


@dataclass(frozen=True)
class OutcomeOrdering:
    """The statistic T for one comparison, and the outcomes that rank as high as the one observed.

    Missing values count as 0 in the first sample and as 1 in the second, which can only
    lower the observed T.
    """

    first: Counts
    second: Counts
    eps: float
    scale: RateScale

    def observed_terms(self) -> tuple[StatisticTerms, StatisticTerms]:
        """Return both samples' terms at the observed counts, as arrays of one entry."""
        ones1, ones2 = self.first.ones, self.second.most_ones
        return self._both_terms(range(ones1, ones1 + 1), range(ones2, ones2 + 1))

    def thresholds(self, counts1: range, counts2: range) -> Array:
        """Return, for each k2 in `counts2`, the smallest k1 in `counts1` whose T reaches the observed T.

        If there is none, it is the first count past `counts1`. A T that is within rounding of
        the observed one counts as reaching it, which can only raise the p-value.
        """
        observed1, observed2 = self.observed_terms()
        observed_margin = np.hypot(observed1.margin, observed2.margin)
        observed_t = observed1.median - observed2.median - observed_margin
        terms1, terms2 = self._both_terms(counts1, counts2)
        target = observed_t - observed1.error - observed2.error - terms2.error

        # For every k2 at once, bisect for the index of the last k1 whose T is surely below
        # the target. T rises with k1, so all the counts before it are below too.
        last_below = np.full(len(counts2), -1)
        for power in reversed(range(len(counts1).bit_length())):
            trial = np.minimum(last_below + 2**power, len(counts1) - 1)
            margin = np.hypot(terms1.margin[trial], terms2.margin)
            t = terms1.median[trial] - terms2.median - margin
            last_below = np.where(t + terms1.error[trial] < target, trial, last_below)
        return np.asarray(counts1.start + last_below + 1)

    def _both_terms(
        self, counts1: range, counts2: range
    ) -> tuple[StatisticTerms, StatisticTerms]:
        return (
            self._terms(self.first.n, counts1, upper=False),
            self._terms(self.second.n, counts2, upper=True),
        )

    def _terms(self, n: int, counts: range, *, upper: bool) -> StatisticTerms:
        """Return one sample's terms, with the margin to u if `upper`, and otherwise to l."""
        median = jeffreys_quantiles(n, counts, 0.5)
        limit = jeffreys_quantiles(n, counts, self.eps, upper=upper)
        larger = np.maximum(median, limit)
        scaled = self.scale.of_rate
        return StatisticTerms(
            median=scaled(median),
            margin=np.abs(scaled(limit) - scaled(median)),
            error=scaled(larger * (1 + QUANTILE_ERROR)) - scaled(larger),
        )
