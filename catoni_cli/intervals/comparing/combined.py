"""Compare any two independent samples (arms), by combining a p-value from each.

Giving each arm a fixed part of the failure probability is wasteful, because independent
arms are rarely both far off. This method considers a whole arc of ways to split it
(`arcs.py`), and takes the split with the smallest contrast of the first arm's lower
confidence limit and the second's upper limit (`arc_search.py`). A contrast is a difference
or a ratio. See the proof of `combined` in docs/theorems/comparisons.md.
"""

from typing import Any

import numpy as np

from catoni_cli.intervals.comparing.arc_search import minimise_along_arcs
from catoni_cli.intervals.comparing.arcs import Arcs, solve_arcs
from catoni_cli.intervals.comparing.contrast import ContrastOfLimits, float_contrast
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.method import LimitFamily
from catoni_cli.model.applied_theorem import DERIVED_HERE, AppliedTheorem
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.blocks import split_into_blocks
from catoni_cli.numerics.normal import levels_from_scores

# Below this, the failure probabilities at the endpoints of an arc would underflow.
_SMALLEST_EPS = 1e-200
_COMPARISONS_AT_ONCE = 2000  # which bounds the memory of a search


class Combined(ContrastOfLimits):
    """The general method for two independent arms, on top of any method for one arm."""

    method = "combined"
    idea = (
        "Two independent samples are rarely both far off, so bound their two errors jointly, "
        "and take the worst way of dividing the error between them."
    )
    statement = (
        "the lower limit is the minimum, over 0 <= t <= pi/2, of the contrast between the first "
        "sample's lower limit at failure probability Phi({d1} - {r} cos t) and the second's "
        "upper limit at Phi({d2} - {r} sin t); where a method or a sample's size allows no "
        "more, each just gets 1 - sqrt(1 - {eps1}). The upper limit mirrors it"
    )
    source = DERIVED_HERE

    def worst_case_limits(self, data: TwoSamples, level: Level) -> Array:
        """Search the arc of each comparison that has one, and split eps evenly in the others."""
        limits = np.empty((2, len(data)))
        for batch in split_into_blocks(np.arange(len(data)), _COMPARISONS_AT_ONCE):
            rows_with_arc, arcs = self._usable_arcs(data.sizes[batch], level)
            with_arc = batch[rows_with_arc]
            without_arc = np.delete(batch, rows_with_arc)
            if with_arc.size:
                limits[:, with_arc] = self._search_arcs(data, with_arc, arcs, level)
            if without_arc.size:
                limits[:, without_arc] = self.separate_limits(
                    data.take(without_arc), level
                )
        return limits

    def applied_theorem(self, data: TwoSamples, level: Level) -> AppliedTheorem:
        """Return the theorem for --explain, with the first comparison's arc if it has one."""
        numbers = dict(super().applied_theorem(data, level).numbers)
        rows_with_arc, arcs = self._usable_arcs(data.sizes[:1], level)
        if rows_with_arc.size:
            numbers |= {
                "d1": arcs.first_offset.item(),
                "d2": arcs.second_offset.item(),
                "r": arcs.radius.item(),
            }
        return AppliedTheorem(self, numbers)

    def _usable_arcs(self, sizes: Array, level: Level) -> tuple[Array, Arcs]:
        """Return the indices of the rows (n1, n2) of `sizes` that can use an arc, and their arcs.

        An arc is usable if the arms' method offers one, and each arm has a limit even at
        the smallest failure probability that the arc gives it.
        """
        distinct_sizes, distinct_index = np.unique(sizes, axis=0, return_inverse=True)
        distinct_index = distinct_index.ravel()
        offsets = floats(
            [self.base.arc_offset(min(pair)) or 0 for pair in distinct_sizes.tolist()]
        )
        usable = (offsets > 0) & (level.per_limit >= _SMALLEST_EPS)
        n1, n2 = distinct_sizes.T
        arcs = solve_arcs(n1, n2, offsets, max(level.per_limit, _SMALLEST_EPS))
        # The -log of each arm's smallest failure probability, at one endpoint of the arc.
        strictest1, strictest2 = levels_from_scores(arcs.radius - arcs.offsets)
        for index in np.flatnonzero(usable):
            usable[index] = self.base.has_limit(
                n1.item(index), 1, strictest1.item(index)
            ) and self.base.has_limit(n2.item(index), -1, strictest2.item(index))
        rows_with_arc = np.flatnonzero(usable[distinct_index])
        return rows_with_arc, arcs.take(distinct_index[rows_with_arc])

    @quiet
    def _search_arcs(
        self, data: TwoSamples, comparisons: Array, arcs: Arcs, level: Level
    ) -> Array:
        """Return `worst_case_limits` for the comparisons at these indices, given their arcs."""
        first_estimates, first_lower = self._prepare_arms(
            data.arms, data.first_indices[comparisons], 1, level
        )
        second_estimates, second_upper = self._prepare_arms(
            data.arms, data.second_indices[comparisons], -1, level
        )
        estimates = float_contrast(first_estimates, second_estimates, self.ratio)
        return minimise_along_arcs(
            arcs, first_lower, second_upper, self.ratio, estimates
        )

    def _prepare_arms(
        self, arms: Any, arm_indices: Array, sign: int, level: Level
    ) -> tuple[Array, LimitFamily]:
        """Return the estimates of one arm of each comparison, and a function for its limits.

        The function takes positions in `arm_indices` and normal scores. It returns lower
        limits if `sign` is 1, and upper limits if it is -1.
        """
        distinct_indices, arm_of_comparison = np.unique(
            arm_indices, return_inverse=True
        )
        distinct_arms = arms.take(distinct_indices)
        # The estimates come first, since finding one may reorder the values.
        estimates = self.base.centre(
            distinct_arms.low if sign > 0 else distinct_arms.high
        )
        signed_lower_limits = self.base.limit_family(distinct_arms, sign, level)

        def limits_at(comparisons: Array, scores: Array) -> Array:
            # Comparisons that share a baseline often ask it for the same score. Packing
            # (arm, score) into a complex number lets np.unique remove the repeats.
            requests = arm_of_comparison[comparisons] + 1j * scores
            distinct, request_index = np.unique(requests, return_inverse=True)
            signed = signed_lower_limits(distinct.real.astype(int), distinct.imag)
            return sign * floats(signed[request_index])

        return estimates[arm_of_comparison], limits_at
