"""Simultaneous confidence intervals for the ranks of K candidates' true means.

Rank 1 is the best. A candidate's rank is at least 1 + (those shown to beat it), and at
most K - (those that it is shown to beat). A win is shown by a paired test if the
candidates were measured on the same rows, and otherwise by confidence intervals that do
not overlap. See "Ranks", under "Selecting and ranking" in docs/theorems/ranking.md.
"""

from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.ranking.candidates import Candidates
from catoni_cli.intervals.inversion import GaffkeTests, solve_limits
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import ConfidenceLimits
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import ULP, Array, quiet

MAX_PAIRED_CANDIDATES = 1000  # since every pair of them is tested


class RankLimits(NamedTuple):
    """The best (`lower`) and the worst (`upper`) rank that each candidate can hold."""

    lower: Array
    upper: Array


class Holm:
    """What --explain says about `ranks_by_differences`."""

    method = "holm"
    idea = (
        "Test every pair, in both directions, on its row-by-row differences. A candidate ranks "
        "below those shown to beat it, and above those that it is shown to beat."
    )
    statement = (
        "sort Gaffke's one-sided p-values (on 0/1 data, McNemar's exact ones) for the "
        "{P} ordered pairs; the i-th smallest shows a win if it is at most "
        "{eps} / ({P} - i + 1), and all before it do"
    )
    source = "S. Holm's step-down procedure (1979), cited second-hand"


class Overlap:
    """What --explain says about `ranks_by_intervals`."""

    method = "overlap"
    idea = "A candidate beats another if its interval is wholly on the better side."
    statement = "a rank is from 1 + (those that beat it) to {K} - (those that it beats)"
    source = "the union bound (a Bonferroni correction), by which all the intervals hold at once"


def ranks_by_intervals(losses: ConfidenceLimits) -> RankLimits:
    """Bound the ranks from confidence intervals that all hold at once. Smaller is better."""
    # A missing limit is NaN, which fmax and fmin turn into an infinite one.
    lower, upper = np.fmax(losses.lower, -np.inf), np.fmin(losses.upper, np.inf)
    surely_better = np.sort(upper).searchsorted(lower)
    not_surely_worse = np.sort(lower).searchsorted(upper, "right")  # counts itself
    return RankLimits(1 + surely_better, not_surely_worse)


def ranks_by_differences(
    candidates: Candidates, level: Level, maximize: bool
) -> RankLimits:
    """Bound the ranks by Holm's step-down procedure, over all ordered pairs of candidates.

    A p-value is costly, so it is computed only where its cheap bounds do not settle a step.
    """
    # In these (K, K) arrays, entry [i, j] is about the claim that mean i exceeds mean j.
    log_p_floor, log_p_ceiling = log_p_bounds(candidates)
    count = len(log_p_floor)
    shown_larger = np.zeros((count, count), dtype=bool)
    while True:
        # Each round is a Bonferroni correction over the claims that are not yet shown.
        open_claims = count * (count - 1) - int(shown_larger.sum())
        log_cutoff = -level.on_side("lower").split_among(open_claims).log
        unsettled = (log_p_floor <= log_cutoff) & (log_p_ceiling > log_cutoff)
        if unsettled.any():
            firsts, seconds = unsettled.nonzero()
            log_p = log_p_values(candidates, firsts, seconds, -log_cutoff)
            log_p_floor[unsettled] = log_p_ceiling[unsettled] = log_p
        significant = log_p_ceiling <= log_cutoff
        if np.array_equal(significant, shown_larger):
            break
        shown_larger = significant
    beats = shown_larger if maximize else shown_larger.T
    return RankLimits(1 + beats.sum(axis=0), count - beats.sum(axis=1))


def log_p_values(
    candidates: Candidates, firsts: Array, seconds: Array, log_inverse_eps: float
) -> Array:
    """Return the log of Gaffke's p-value against "the first's mean is at most the second's".

    `firsts` and `seconds` index the candidates of each pair. The results are accurate for
    p-values down to about exp(-`log_inverse_eps`).
    """
    method = Gaffke(candidates.samples.assumptions.for_differences())

    def test_mean_of_zero(tests: GaffkeTests) -> Array:
        return method.log_p_values(tests, np.zeros(tests.n.size))

    # `solve_limits` prepares the samples' tests, and returns whatever its callback computes.
    # Taking `low` fills each missing cell against the win.
    log_p_by_batch = [
        solve_limits(differences.low, log_inverse_eps, [1], test_mean_of_zero)[0]
        for differences in candidates.differences(firsts, seconds)
    ]
    return np.concatenate(log_p_by_batch)


@quiet
def log_p_bounds(candidates: Candidates) -> tuple[Array, Array]:
    """Return a cheap floor and ceiling for `log_p_values`, for every pair: each is (K, K).

    They need only the sum of a pair's differences and of their squares, in units of the range.
    Only the ceiling can show a win, and it is a theorem: Chernoff's bound. The floor is a
    saddle-point estimate for the lightest tail that these sums allow, less a margin. If it
    erred, a win would be missed, and an interval of ranks would only be wider.
    """
    sums, squares, rounding_error = candidates.difference_sums()
    # Gaffke's test adds one difference of -1, hence the 1 in each sum. The rounding error is
    # applied in the direction that moves each bound outwards.
    low_sum = np.maximum(sums - 1 - rounding_error, 0)
    high_squares = squares + 1 + rounding_error
    ceiling = high_squares * np.log1p(low_sum / high_squares) - low_sum * (1 - 8 * ULP)

    high_sum = np.maximum(sums - 1 + rounding_error, 0)
    low_squares = np.maximum(squares - rounding_error, 0) + 1
    sum_per_square = np.minimum(high_sum / low_squares, 1)
    exponent = np.maximum(-low_squares * np.log1p(-sum_per_square) - high_sum, 0)
    floor = -exponent - np.log1p(4 * np.pi * exponent) / 2 - 1
    return floor, ceiling
