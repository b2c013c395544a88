"""Set up the two minimisations behind the confidence limits of a weighted sum of means.

The pooled test needs values that are not negative. So for the lower limit, each term's
values are measured as distances from the endpoint of their range that makes the term
smallest, times the size of its weight. The upper limit is the lower limit of the negated sum.

Each limit's failure probability is split between that test (`least_sum.py`) and a confidence
region for the samples' means (`region.py`). See the proof of `pooled` in docs/theorems/populations.md.
"""

import math
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.bins import Bins
from catoni_cli.intervals.pooled.least_sum import LeastSumProblems
from catoni_cli.intervals.pooled.region import (
    CELLS_PER_SIDE,
    CostBudget,
    CostProfile,
    MeanCells,
    cost_profile_towards_zero,
)
from catoni_cli.intervals.pooled.weighted_samples import WeightedSamples
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, padded

_REGION_FRACTION = 1 / 20  # of each limit's eps; the pooled test gets the remainder
_BINS = 64  # a sample with more distinct values is summarised in about this many bins
_SMALLEST_SUM = 1e-280  # below this, the solver's parameter s could overflow


class _ShiftedTerms(NamedTuple):
    """Estimated terms, each measured from the endpoint at which it is smallest."""

    bounded: Array  # whether that endpoint is finite; if not, 0 stands in for it
    bins: Bins  # the weighted distances, in a row for each term
    means: Array  # their means, with each missing value at its midpoint


def region_budget(sample_count: int, level: Level) -> CostBudget:
    """Return the budget of the confidence region, at its part of the failure probability."""
    return CostBudget.for_samples(sample_count, level.log - math.log(_REGION_FRACTION))


def pooled_log_level(level: Level) -> float:
    """Return -log of the pooled test's part of the failure probability."""
    return level.log - math.log1p(-_REGION_FRACTION)


def proven_distances(sums: WeightedSamples, level: Level) -> Array:
    """Return how far the pooled test moves each limit inwards from what the ranges alone allow.

    The shape is (2, sums), for the lower limits and then the upper. Every sum must have the same
    number of estimated terms.
    """
    problems, solvable = build_problems(sums, level)
    distances = np.zeros(solvable.size)
    if solvable.any():
        problems = problems.take(solvable)
        # A problem covers only sums up to its estimate, so its bound is valid only that far.
        distances[solvable] = padded(
            np.minimum(problems.solve(), problems.estimates), -1
        )
    return distances.reshape(2, -1)


def build_problems(
    sums: WeightedSamples, level: Level
) -> tuple[LeastSumProblems, Array]:
    """Return the problems for every sum's lower limit and then its upper, and which are solvable.

    Every sum must have the same number of estimated terms. The first problems bound how far those
    terms are above the smallest total that their ranges allow, and the others how far they are
    below the largest. A problem is not solvable if that total is infinite, or if the data are
    almost exactly at it.
    """
    sample_count = int(sums.is_estimated.sum()) // len(sums)
    budget = region_budget(sample_count, level)
    bounded, bins, means = _shift_terms(sums)

    # With no finite endpoint there is no test, so a mean may be any distance away at no cost.
    below = CostProfile(
        np.full(means.size, np.inf), np.zeros((means.size, CELLS_PER_SIDE))
    )
    below.reach[bounded], below.costs[bounded] = cost_profile_towards_zero(
        bins.take(bounded), means[bounded], budget.per_sample
    )
    # Each term's mirror image is in the other half of the rows, and moving that mean towards 0
    # moves this one up.
    above = CostProfile(*(np.roll(table, means.size // 2, axis=0) for table in below))
    # Sums above the estimate need no cells, because no lower limit above it is ever reported.
    estimates = bins.mean.reshape(-1, sample_count).sum(axis=1)
    cells = MeanCells.from_profiles(below, means, above, estimates)

    solvable = bounded.reshape(-1, sample_count).all(axis=1)
    solvable &= (estimates > _SMALLEST_SUM) & (estimates < math.inf)
    problems = LeastSumProblems(
        sample_count, bins, cells, budget.total, pooled_log_level(level)
    )
    return problems, solvable


def _shift_terms(sums: WeightedSamples) -> _ShiftedTerms:
    """Measure the estimated terms of the sums, and then those of the negated sums."""
    samples = sums.samples
    terms = np.tile(np.flatnonzero(sums.is_estimated), 2)
    sample_indices = sums.sample_indices[terms]
    weights = np.repeat([1, -1], terms.size // 2) * sums.weights[terms]
    endpoints = np.where(weights > 0, sums.low[terms], sums.high[terms])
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
    return _ShiftedTerms(bounded, bins, means)
