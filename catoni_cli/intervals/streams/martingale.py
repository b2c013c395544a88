"""Evaluate the test martingale of a stream, and find the means that it rules out.

The martingale against a candidate mean is a weighted sum of one product of betting factors
for each betting fraction (see `bets.py`). The mean is ruled out once that sum reaches exp(L),
where L is called the log level. A `sign` of 1 rules out means from below, and -1 from above.

It can be computed for any mean from a tally, which is a stream's counts on a grid. For a mean
that is known in advance, it can also be followed value by value. See "Streams" in docs/theorems/streams.md.
"""

from itertools import pairwise

import numpy as np

from catoni_cli.intervals.streams.bets import Bets
from catoni_cli.intervals.streams.tallies import GridSplit, TallyBatch
from catoni_cli.numerics.arrays import Array, floats
from catoni_cli.numerics.solve import bracket_root

_POINTS_AT_ONCE = 2048  # with a row for each betting fraction, this stays in the cache
_TOLERANCE = 1e-5  # as a fraction of a limit's distance from the centre
_FIRST_STRIDE = 1.15  # about the factor by which a first guess is off
# A log martingale is lowered by these, so that rounding never rules out a mean.
_ROUNDING_ALLOWANCE = 1e-9
_ROUNDING_ALLOWANCE_PER_VALUE = 1e-14


def _mixture_excess(
    log_components: Array, log_levels: Array | float, n: Array
) -> Array:
    """Return log(martingale) - L, which rules a mean out if it is 0 or more.

    `log_components` has shape (betting fractions, tests), and includes the mixture's weights.
    """
    largest = log_components.max(axis=0)
    # `sum` would add in a different order for one column than for several, and the result
    # would then depend on the batch.
    total = np.exp(log_components - largest).cumsum(axis=0)[-1]
    excess = largest + np.log(total) - log_levels
    return floats(excess - _ROUNDING_ALLOWANCE - _ROUNDING_ALLOWANCE_PER_VALUE * n)


def log_excess(
    bets: Bets, tallies: TallyBatch, means: Array, log_levels: Array, sign: int
) -> Array:
    """Return log(martingale) - L for each tally, against its own mean and at its own log level."""
    offsets = tallies.offsets
    mean_of_point = means.repeat(tallies.lengths)
    log_products = np.empty((bets.log_weights.size, means.size))
    # Work through blocks of whole tallies, with about _POINTS_AT_ONCE points in each.
    block_of_tally = offsets[:-1] // _POINTS_AT_ONCE
    block_starts = np.flatnonzero(np.diff(block_of_tally, prepend=-1))
    for first, stop in pairwise([*block_starts.tolist(), means.size]):
        block = slice(offsets[first], offsets[stop])
        log_gains = bets.log_gains(tallies.points[block], mean_of_point[block], sign)
        log_gains *= tallies.counts[block]
        starts_in_block = offsets[first:stop] - offsets[first]
        log_products[:, first:stop] = np.add.reduceat(
            log_gains, starts_in_block, axis=1
        )
    log_products -= tallies.n * bets.log_costs(tallies.relative_variances)
    log_components = log_products + bets.log_weights[:, None]
    return _mixture_excess(log_components, log_levels, tallies.n)


def solve_signed_limits(
    bets: Bets, tallies: TallyBatch, log_levels: Array, sign: int
) -> Array:
    """Return each tally's lower confidence limit or, for a sign of -1, minus its upper limit.

    A limit is a mean that is itself ruled out, so the solver's error is on the safe side. It
    is -inf if no mean is ruled out. It does not depend on the other tallies in the batch.
    """
    if not log_levels.size:
        return log_levels
    start = bets.search_start(tallies, log_levels, sign)
    last_steps = np.full(log_levels.size, np.nan)
    last_excess = np.empty(log_levels.size)

    def excess_at(steps: Array) -> Array:
        # The solver repeats the steps of tallies that have converged, so reuse their answers.
        moved = steps != last_steps
        means = bets.means_at(start.centres[moved], steps[moved], sign)
        last_excess[moved] = log_excess(
            bets, tallies.take(moved), means, log_levels[moved], sign
        )
        last_steps[:] = steps
        return last_excess.copy()

    steps = bracket_root(
        excess_at,
        start.steps,
        limit=start.max_steps,
        tolerance=_TOLERANCE,
        stride=_FIRST_STRIDE,
    ).above
    signed_limits = sign * bets.means_at(start.centres, steps, sign)
    return np.where(np.isfinite(steps), signed_limits, -np.inf)


def follow_martingale(
    bets: Bets,
    log_components: Array,
    split: GridSplit,
    relative_variances: Array | None,
    mean: float,
    sign: int,
    log_level: float,
    n: int,
) -> tuple[Array, int | None]:
    """Test one mean after every new value in `split`, stopping if it is ruled out.

    `log_components` has the log of each betting fraction's part of the martingale, after the
    `n` earlier values. `relative_variances` is as in `Bets.log_costs`, and None means all 1.

    Returns the updated components and None, or else the sample size at which the mean was
    first ruled out. In that case the components are of no further use.
    """
    for start in range(0, split.left.size, _POINTS_AT_ONCE):
        block = slice(start, start + _POINTS_AT_ONCE)
        left, right, right_weight = (field[block] for field in split)
        # The shape is (betting fractions, values).
        log_factors = bets.log_gains(left, mean, sign) * (1 - right_weight)
        if right_weight.any():
            log_factors += bets.log_gains(right, mean, sign) * right_weight
        log_factors -= bets.log_costs(
            np.ones(1) if relative_variances is None else relative_variances[block]
        )
        log_factors[:, 0] += log_components
        paths = log_factors.cumsum(axis=1)
        log_components = paths[:, -1].copy()

        # A sum is at most its largest term times the number of terms. That is quick to check,
        # and leaves few values at which the whole sum is needed.
        cutoff = log_level - np.log(log_components.size)
        candidates = np.flatnonzero(paths.max(axis=0) >= cutoff)
        sizes = n + start + 1 + candidates
        ruled_out = _mixture_excess(paths[:, candidates], log_level, sizes) >= 0
        if ruled_out.any():
            return log_components, int(sizes[ruled_out][0])
    return log_components, None
