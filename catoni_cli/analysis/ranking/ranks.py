"""The places that each candidate can hold, where 1 is best. They hold for all at once."""

from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.ranking.candidates import Candidates
from catoni_cli.intervals.inversion import Tests, both_ends
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import Ends
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import ULP, Array, quiet

MOST_MATCHED = 1000  # candidates, since every pair is tested


class Ranks(NamedTuple):
    lower: Array
    upper: Array


class Holm:
    method = "holm"
    idea = (
        "Test every pair, each way, on its row-by-row differences. A candidate ranks "
        "below those shown to beat it, and above those that it is shown to beat."
    )
    statement = (
        "sort Gaffke's one-sided p-values (on 0/1 data, McNemar's exact ones) for the "
        "{P} ordered pairs; the i-th least shows a win if it is at most "
        "{eps} / ({P} - i + 1), and all before it do"
    )
    source = "S. Holm's step-down procedure (1979), cited second-hand"


class Overlap:
    method = "overlap"
    idea = "A candidate beats another if its interval is wholly on the better side."
    statement = "a rank is from 1 + (those that beat it) to {K} - (those that it beats)"
    source = "the union bound, by which all the intervals hold at once"


def ranks_by_intervals(losses: Ends) -> Ranks:
    lower, upper = np.fmax(losses.lower, -np.inf), np.fmin(losses.upper, np.inf)
    return Ranks(
        1 + np.sort(upper).searchsorted(lower),
        np.sort(lower).searchsorted(upper, "right"),
    )


def ranks_by_differences(candidates: Candidates, level: Level, maximize: bool) -> Ranks:
    """Holm's procedure. A p-value is worked out only where its bounds do not settle a step."""
    floor, ceiling = log_p_bounds(candidates)
    count = len(floor)
    larger = np.zeros((count, count), dtype=bool)  # the row's mean than the column's
    while True:
        still_open = count * (count - 1) - int(larger.sum())
        log = level.on("lower").shared(still_open).log
        close = (floor <= -log) & (ceiling > -log)
        if close.any():
            firsts, seconds = close.nonzero()
            floor[close] = ceiling[close] = log_p_values(
                candidates, firsts, seconds, log
            )
        if np.array_equal(shown := ceiling <= -log, larger):
            break
        larger = shown
    beats = larger if maximize else larger.T
    return Ranks(1 + beats.sum(axis=0), count - beats.sum(axis=1))


def log_p_values(
    candidates: Candidates, firsts: Array, seconds: Array, log: float
) -> Array:
    """Against a first's mean being at most its second's; accurate down to about -`log`."""
    method = Gaffke(candidates.units.known.of_differences())

    def at_zero(tests: Tests) -> Array:
        return method.log_p_values(tests, np.zeros(tests.n.size))

    batches = candidates.differences(firsts, seconds)
    return np.concatenate([both_ends(one.low, log, [1], at_zero)[0] for one in batches])


@quiet
def log_p_bounds(candidates: Candidates) -> tuple[Array, Array]:
    """Below and above each of `log_p_values`, from the differences' sum and sum of squares.

    The ceiling is Chernoff's bound. The floor is a saddle-point estimate for the lightest
    tail that these sums allow, less a margin: if it erred, a range would only be wider.
    """
    sums, squares, error = candidates.difference_sums()
    # Gaffke's test adds one difference of -1.
    lead, spread = np.maximum(sums - 1 - error, 0), squares + 1 + error
    ceiling = spread * np.log1p(lead / spread) - lead * (1 - 8 * ULP)
    lead, spread = np.maximum(sums - 1 + error, 0), np.maximum(squares - error, 0) + 1
    rate = np.maximum(-spread * np.log1p(-np.minimum(lead / spread, 1)) - lead, 0)
    return -rate - np.log1p(4 * np.pi * rate) / 2 - 1, ceiling
