"""Which candidates cannot have the best true mean, and how far from the best each can be.

Everything here is in terms of losses, so a smaller mean is better. A candidate's excess is
an upper confidence limit on its true mean less the best true mean. See "fit select", under
"Selecting and ranking" in docs/theorems/ranking.md.
"""

from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.ranking.candidates import Candidates
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import ConfidenceLimits
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import ULP, Array, floats, quiet

# The most paired comparisons to compute, though each candidate gets at least one.
_MAX_PAIRS = 1000


class Standings(NamedTuple):
    """For each candidate, whether it is shown not to be the best, and its excess (or NaN)."""

    ruled_out: Array
    excess: Array


@quiet
def standings_by_intervals(losses: ConfidenceLimits) -> Standings:
    """Judge the candidates by confidence intervals for their means, which all hold at once."""
    # A missing limit is NaN, which fmax and fmin turn into an infinite one.
    lower, upper = np.fmax(losses.lower, -np.inf), np.fmin(losses.upper, np.inf)
    ruled_out = lower > upper.min()
    return Standings(ruled_out, _as_excess(upper - _smallest_of_the_others(lower)))


@quiet
def standings_by_differences(
    candidates: Candidates, losses: ConfidenceLimits, level: Level, maximize: bool
) -> Standings:
    """Judge candidates that were measured on the same rows, by their row-by-row differences.

    Each candidate is compared with each leader: those with the best estimates, as many as
    `_MAX_PAIRS` allows. The remaining pairs are judged by `losses`, which must be Gaffke's
    confidence limits for each mean. `maximize` says that the raw values are scores.
    """
    count = losses.estimate.size
    leaders = np.argsort(losses.estimate, kind="stable")[: max(1, _MAX_PAIRS // count)]
    is_leader = np.isin(np.arange(count), leaders)
    behind, ahead = _gaps_to_leaders(candidates, losses, leaders, level, maximize)

    # The best candidate is either a leader or one of the followers.
    best_other_follower = _smallest_of_the_others(
        np.where(is_leader, np.inf, losses.lower)
    )
    largest_gaps = np.maximum(behind.max(axis=1), losses.upper - best_other_follower)
    largest_gaps[leaders] = ahead.max(axis=0)  # a leader was compared with everyone

    # A negative upper limit on a difference shows which of the two is better.
    ruled_out = (ahead < 0).any(axis=1) | (losses.lower > losses.upper.min())
    ruled_out[leaders] |= (behind < 0).any(axis=0)
    return Standings(ruled_out, _as_excess(largest_gaps))


def _gaps_to_leaders(
    candidates: Candidates,
    losses: ConfidenceLimits,
    leaders: Array,
    level: Level,
    maximize: bool,
) -> tuple[Array, Array]:
    """Bound how far each candidate can be behind each leader, and how far ahead of it.

    Both results have shape (candidates, leaders). behind[s, j] is an upper confidence limit
    on the mean loss of candidate s less that of leader j, and ahead[s, j] on the reverse.
    """
    count = losses.estimate.size
    # Start from the separate intervals, and replace the pairs that are worth computing.
    behind = losses.upper[:, None] - losses.lower[leaders]
    ahead = losses.upper[leaders] - losses.lower[:, None]

    indices = np.arange(count)[:, None]
    is_itself = indices == leaders
    # Two leaders meet twice in these arrays, and are compared only once.
    is_repeat = np.isin(indices, leaders) & (indices < leaders)
    to_compute = ~is_itself & ~is_repeat
    if count > _MAX_PAIRS:  # skip the candidates that the intervals already rule out
        to_compute &= ahead >= 0
    rows, columns = np.nonzero(to_compute)
    if rows.size:
        # The difference of two losses is that of the scores, taken the other way round.
        firsts, seconds = rows, leaders[columns]
        if maximize:
            firsts, seconds = seconds, firsts
        # Only the count - 1 limits against one best candidate have to hold together.
        pair_level = level.on_side("upper").split_among(count - 1)
        lower, upper = _limits_of_differences(candidates, firsts, seconds, pair_level)
        behind[rows, columns], ahead[rows, columns] = upper, -lower

    # Give each comparison of two leaders to its repeat.
    behind[leaders], ahead[leaders] = (
        np.minimum(behind[leaders], ahead[leaders].T),
        np.minimum(ahead[leaders], behind[leaders].T),
    )
    behind[is_itself], ahead[is_itself] = 0, 0
    return behind, ahead


def _limits_of_differences(
    candidates: Candidates, firsts: Array, seconds: Array, level: Level
) -> tuple[Array, Array]:
    """Return Gaffke's lower and upper limits for each first's mean less its second's."""
    method = Gaffke(candidates.samples.assumptions.for_differences())
    limits_by_batch = (
        method.compute_limits(differences, level)
        for differences in candidates.differences(firsts, seconds)
    )
    lower, upper = np.concatenate(
        [[limits.lower, limits.upper] for limits in limits_by_batch], axis=1
    )
    return lower, upper


def _smallest_of_the_others(values: Array) -> Array:
    """Return, for each position, the smallest value at any other position."""
    smallest, runner_up = np.argsort(values)[:2]
    is_smallest = np.arange(values.size) == smallest
    return floats(np.where(is_smallest, values[runner_up], values[smallest]))


def _as_excess(gaps: Array) -> Array:
    """Raise each gap to at least 0, and past its rounding error. An infinite one becomes NaN."""
    return np.where(np.isfinite(gaps), np.maximum(gaps, 0.0) * (1 + 2 * ULP), np.nan)
