"""Both ends of one weighted sum of two means or more."""

import math
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.bins import Bins
from catoni_cli.intervals.pooled.bound import Programme
from catoni_cli.intervals.pooled.region import (
    STEPS,
    Budget,
    Cells,
    Flank,
    flank_towards_zero,
)
from catoni_cli.intervals.pooled.weighted_samples import WeightedSamples
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array

_REGION_SHARE = 1 / 20  # of each end's eps; the test gets the rest
_BINS = 64
_TINY = 1e-280  # below this, s could overflow


class _View(NamedTuple):
    """The terms, each measured from one end of its range, where it is `bounded`."""

    bounded: Array
    bins: Bins
    centres: Array
    flank: Flank


def budget_at(samples: int, level: Level) -> Budget:
    return Budget.of(samples, level.log - math.log(_REGION_SHARE))


def level_of_test(level: Level) -> float:
    return level.log - math.log1p(-_REGION_SHARE)


def programmes(record: WeightedSamples, level: Level) -> list[Programme | None]:
    """For how far the random terms must be above their least, and then below their most.

    None where that is all but 0, or where a range has no such end.
    """
    budget = budget_at(int(record.random.sum()), level)
    views = [_view(record, sign, budget.each) for sign in (1, -1)]
    found: list[Programme | None] = []
    for own, other in views, views[::-1]:
        total = float(own.bins.mean.sum())
        if own.bounded.all() and _TINY < total < math.inf:
            cells = Cells.between(own.flank, own.centres, other.flank, total)
            found.append(Programme(own.bins, cells, budget.total, level_of_test(level)))
        else:
            found.append(None)
    return found


def _view(record: WeightedSamples, sign: int, most_cost: float) -> _View:
    samples, terms = record.samples, np.flatnonzero(record.random)
    members, weights = record.members[terms], sign * record.weights[terms]
    ends = np.where(weights > 0, record.low[terms], record.high[terms])
    bounded = np.isfinite(ends)
    ends = np.where(bounded, ends, 0)
    rows = [
        Bins.of_distances(samples.low[member], 1, end, _BINS)
        if weight > 0
        else Bins.of_distances(samples.high[member], -1, end, _BINS)
        for member, weight, end in zip(members, weights, ends, strict=True)
    ]
    bins = Bins.stacked(rows).times(np.abs(weights)[:, None])
    centres = weights * (samples.middle[members] - ends)
    flank = Flank(np.full(terms.size, np.inf), np.zeros((terms.size, STEPS)))
    if bounded.any():
        flank.reach[bounded], flank.costs[bounded] = flank_towards_zero(
            bins.take(bounded), centres[bounded], most_cost
        )
    return _View(bounded, bins, centres, flank)
