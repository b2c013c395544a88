"""A joint confidence region for the true means of K independent samples.

A candidate mean for sample k has the cost -log q_k, where q_k is its two-sided p-value in
Gaffke's test on that sample alone. As in Fisher's method of combining p-values, the region
holds the vectors of means whose costs add up to at most a budget. For the search in
`least_sum.py`, each mean's range is cut into cells, each with a lower bound on its cost.

The values here have been weighted, and shifted so that none is negative. See "The region"
in the proof of `pooled` in docs/theorems/populations.md.
"""

import math
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.batches import batch_by_width, indices_by_label
from catoni_cli.intervals.bins import Bins
from catoni_cli.intervals.inversion import GaffkeTests, stack_tests
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.numerics.arrays import ULP, Array, floats, padded
from catoni_cli.numerics.blocks import parallel_map
from catoni_cli.numerics.solve import bracket_root

CELLS_PER_SIDE = 12  # on each side of a sample's mean
_POINTS_AT_ONCE = 8000  # in one parallel job
# A p-value without counts needs no logarithms. So it is quicker to list every value, unless the
# average bin holds this many.
_MAX_REPEATS = 8
_REACH_TOLERANCE = 1e-2  # relative; the solver errs outwards, so it can be loose
_NON_NEGATIVE_GAFFKE = Gaffke(Assumptions(low=0))


class CostBudget(NamedTuple):
    """The largest costs that the means of the region may have."""

    total: float  # for their sum; C in the proof
    per_sample: float  # for any one of them; G in the proof

    @classmethod
    def for_samples(cls, sample_count: int, log_level: float) -> "CostBudget":
        """Return a budget that the true means exceed with probability at most exp(-log_level).

        At the true means, each cost is at worst a unit exponential, so their sum is at worst
        a Gamma(sample_count) variable.
        """
        total = _gamma_upper_quantile(sample_count, log_level)
        halved_log_level = log_level + math.log(2)
        per_sample = halved_log_level + math.log(sample_count)  # by the union bound
        if total < 2 * per_sample:
            return cls(total, total)
        # With many samples, one small sample could spend the budget of all the others. So
        # half of the failure probability pays for a cap on each cost.
        return cls(_gamma_upper_quantile(sample_count, halved_log_level), per_sample)


def _gamma_upper_quantile(shape: int, log_level: float) -> float:
    """Return a value that a Gamma(shape) variable exceeds with probability at most exp(-log_level)."""
    orders = np.arange(shape)
    log_factorials = floats([math.lgamma(order + 1) for order in range(shape)])

    def excess(c: Array) -> Array:
        # For a whole shape, P(Gamma > c) = exp(-c) * (the sum of c^j / j! over j < shape).
        log_tail = np.logaddexp.reduce(orders * np.log(c) - log_factorials) - c
        return floats(-log_tail - log_level)

    quantile = bracket_root(excess, shape + log_level, tolerance=1e-9).above
    return float(padded(quantile, 1e3))  # raised past the rounding of a long sum


class CostProfile(NamedTuple):
    """How the cost grows as a candidate mean moves to one side of each sample's mean."""

    # The shape is (samples,). No mean in the region is further from the sample's mean.
    reach: Array
    # The shape is (samples, CELLS_PER_SIDE). A mean that is j / CELLS_PER_SIDE of the reach
    # away, or more, costs at least costs[:, j].
    costs: Array


def cost_profile_towards_zero(
    bins: Bins, sample_means: Array, max_cost: float
) -> CostProfile:
    """Return the costs of means below each sample's mean, out to where they pass `max_cost`.

    `bins` has a row for each sample. Each value is rounded down to the bottom of its bin,
    which is safe: it can only raise a p-value, and so lower a cost.
    """

    def profile_of(rows: Array) -> tuple[Array, Array]:
        means = sample_means[rows]
        tests = _rounded_down_tests(bins.take(rows), repeat_ties=few_ties[rows[0]])
        # Here and below, log 2 converts between a one-sided and a two-sided p-value.
        lower_limits = _NON_NEGATIVE_GAFFKE.lower_limits(
            tests, max_cost + math.log(2), _REACH_TOLERANCE
        )
        reach = np.maximum(means - lower_limits, 0)
        costs = np.zeros((rows.size, CELLS_PER_SIDE))
        for step in range(1, CELLS_PER_SIDE):
            candidates = means - reach * step / CELLS_PER_SIDE
            # The test needs a candidate above 0. Any other gets a dummy, and the cost 0.
            testable = candidates > 0
            log_p = tests.log_p_value(
                tests.points - candidates[:, None],
                np.where(testable, -candidates, -1.0),
            )
            costs[:, step] = np.where(testable, -log_p - math.log(2), 0)
        # Lengthening the reach moves each cell's edge outwards, past its rounding error.
        padded_reach = reach + 8 * CELLS_PER_SIDE * ULP * means
        return padded_reach, np.clip(costs, 0, max_cost)

    bin_counts = np.count_nonzero(bins.counts, axis=1)
    few_ties = bins.n < _MAX_REPEATS * bin_counts
    widths = np.where(few_ties, bins.n, bin_counts).astype(int)
    jobs = [
        rows[batch]
        for rows in indices_by_label(few_ties)
        for batch in batch_by_width(widths[rows], _POINTS_AT_ONCE)
    ]
    profile = CostProfile(
        np.empty(sample_means.size), np.empty((sample_means.size, CELLS_PER_SIDE))
    )
    for rows, result in zip(jobs, parallel_map(profile_of, jobs), strict=True):
        profile.reach[rows], profile.costs[rows] = result
    return profile


def _rounded_down_tests(bins: Bins, repeat_ties: bool) -> GaffkeTests:
    """Stack a test for each row of `bins`, with every value at the bottom of its bin.

    Equal values are listed one by one if `repeat_ties` is true, and are otherwise counted.
    """
    atoms = [
        (points.repeat(counts.astype(int)), None)
        if repeat_ties
        else (points[counts > 0], counts[counts > 0])
        for points, counts in zip(bins.lowest, bins.counts, strict=True)
    ]
    means = (bins.lowest * (bins.counts / bins.n[:, None])).sum(axis=1)
    return stack_tests(atoms, bins.n, means, np.ones(1))


class MeanCells(NamedTuple):
    """The possible means of each sample, cut into 2 * CELLS_PER_SIDE intervals.

    Cell j of sample k runs from edges[k, j] to edges[k, j + 1], and every mean in it costs
    at least costs[k, j].
    """

    edges: Array
    costs: Array

    @classmethod
    def from_profiles(
        cls,
        below: CostProfile,
        sample_means: Array,
        above: CostProfile,
        max_sums: Array,
    ) -> "MeanCells":
        """Return cells that cover every vector of means in the region with a sum up to a maximum.

        `max_sums` has that maximum for each problem. The samples are divided equally among the
        problems, in order.
        """
        fractions = np.arange(CELLS_PER_SIDE + 1) / CELLS_PER_SIDE
        lower_edges = sample_means[:, None] - below.reach[:, None] * fractions[::-1]
        lower_edges = np.maximum(lower_edges, 0)

        # A mean can be no higher than its sum allows when all the others are at their lowest.
        lowest_means = lower_edges[:, 0].reshape(max_sums.size, -1)
        room = np.maximum(max_sums - lowest_means.sum(axis=1), 0)
        caps = padded(lowest_means + room[:, None]).ravel()
        upper_reach = np.clip(caps - sample_means, 0, above.reach)
        upper_edges = sample_means[:, None] + upper_reach[:, None] * fractions[1:]

        # Where the cap shortens the reach, the cells are narrower than the profile's steps.
        # Each takes the cost of the last step at or before its inner edge, which is no higher.
        shrinkage = np.where(upper_reach < above.reach, upper_reach / above.reach, 1)
        steps = (shrinkage[:, None] * np.arange(CELLS_PER_SIDE)).astype(int)
        upper_costs = np.take_along_axis(above.costs, steps, axis=1)

        edges = np.minimum(np.hstack([lower_edges, upper_edges]), caps[:, None])
        return cls(edges, np.hstack([below.costs[:, ::-1], upper_costs]))

    @property
    def edge_costs(self) -> Array:
        """A cost for each edge: that of the cheaper of the cells on either side of it."""
        costs = np.pad(self.costs, ((0, 0), (1, 1)), mode="edge")
        return floats(np.minimum(costs[:, :-1], costs[:, 1:]))
