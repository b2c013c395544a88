"""Set up the two minimisations behind the confidence limits of a weighted sum of means.

The pooled test needs values that are not negative. So for the lower limit, each term's
values are measured as distances from the endpoint of their range that makes the term
smallest, times the size of its weight. The upper limit is the lower limit of the negated sum.

Each limit's failure probability is split between that test (`least_sum.py`) and a confidence
region for the samples' means (`region.py`). See the proof of `pooled` in docs/theorems.md.
"""

import math
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.bins import Bins
from catoni_cli.intervals.pooled.least_sum import LeastSumProblem
from catoni_cli.intervals.pooled.region import (
    CELLS_PER_SIDE,
    CostBudget,
    CostProfile,
    MeanCells,
    cost_profile_towards_zero,
)
from catoni_cli.intervals.pooled.weighted_samples import WeightedSamples
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array

_REGION_FRACTION = 1 / 20  # of each limit's eps; the pooled test gets the remainder
_BINS = 64  # a sample with more distinct values is summarised in about this many bins
_SMALLEST_SUM = 1e-280  # below this, the solver's parameter s could overflow


class _ShiftedTerms(NamedTuple):
    """The estimated terms of a sum, each measured from the endpoint at which it is smallest."""

    bounded: Array  # whether that endpoint is finite; if not, 0 stands in for it
    bins: Bins  # the weighted distances, in a row for each term
    means: Array  # their means, with each missing value at its midpoint
    profile: CostProfile  # the costs of true means between those and 0


def region_budget(sample_count: int, level: Level) -> CostBudget:
    """Return the budget of the confidence region, at its part of the failure probability."""
    return CostBudget.for_samples(sample_count, level.log - math.log(_REGION_FRACTION))


def pooled_log_level(level: Level) -> float:
    """Return -log of the pooled test's part of the failure probability."""
    return level.log - math.log1p(-_REGION_FRACTION)


def build_problems(
    weighted_sum: WeightedSamples, level: Level
) -> tuple[LeastSumProblem | None, LeastSumProblem | None]:
    """Return the problems for the lower and the upper limit of a batch of one sum.

    The first bounds how far the estimated terms are above the smallest total that their
    ranges allow, and the second how far they are below the largest. A problem is None if
    that total is infinite, or if the data are almost exactly at it.
    """
    budget = region_budget(int(weighted_sum.is_estimated.sum()), level)

    def build(terms: _ShiftedTerms, mirrored: _ShiftedTerms) -> LeastSumProblem | None:
        estimate = float(terms.bins.mean.sum())
        if not (terms.bounded.all() and _SMALLEST_SUM < estimate < math.inf):
            return None
        # Moving a mirrored mean towards 0 moves this one up. Sums above the estimate need
        # no cells, because the caller never reports a lower limit above it.
        cells = MeanCells.from_profiles(
            terms.profile, terms.means, mirrored.profile, estimate
        )
        return LeastSumProblem(terms.bins, cells, budget.total, pooled_log_level(level))

    from_below = _shift_terms(weighted_sum, 1, budget.per_sample)
    from_above = _shift_terms(weighted_sum, -1, budget.per_sample)
    return build(from_below, from_above), build(from_above, from_below)


def _shift_terms(
    weighted_sum: WeightedSamples, sign: int, max_cost: float
) -> _ShiftedTerms:
    """Measure the estimated terms of sign * sum from the endpoints at which they are smallest."""
    samples = weighted_sum.samples
    terms = np.flatnonzero(weighted_sum.is_estimated)
    sample_indices = weighted_sum.sample_indices[terms]
    weights = sign * weighted_sum.weights[terms]
    endpoints = np.where(weights > 0, weighted_sum.low[terms], weighted_sum.high[terms])
    bounded = np.isfinite(endpoints)
    endpoints = np.where(bounded, endpoints, 0)
    # Missing values are filled in towards the endpoint, which can only lower the limit.
    distances = [
        Bins.from_distances(samples.low[index], 1, endpoint, _BINS)
        if weight > 0
        else Bins.from_distances(samples.high[index], -1, endpoint, _BINS)
        for index, weight, endpoint in zip(
            sample_indices, weights, endpoints, strict=True
        )
    ]
    bins = Bins.stacked(distances).scaled(np.abs(weights)[:, None])
    means = weights * (samples.middle[sample_indices] - endpoints)
    # With no finite endpoint there is no test, so a mean may be any distance away at no cost.
    reach = np.full(terms.size, np.inf)
    costs = np.zeros((terms.size, CELLS_PER_SIDE))
    if bounded.any():
        reach[bounded], costs[bounded] = cost_profile_towards_zero(
            bins.take(bounded), means[bounded], max_cost
        )
    return _ShiftedTerms(bounded, bins, means, CostProfile(reach, costs))
