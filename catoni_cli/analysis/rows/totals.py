"""Whether rows of successes and trials are separate counts that share one rate.

These checks only withhold answers.
"""

import numpy as np

from catoni_cli.analysis.rows.batch_means import is_beyond_chance
from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.analysis.rows.transform import Values
from catoni_cli.analysis.rows.trends import Trends
from catoni_cli.numerics.arrays import Array, quiet

_EXPECTED = 5  # successes, and failures, in each cell of Pearson's test
_FEWEST_RUNNING_ROWS = 5
MAY_BE_RUNNING = (
    "the trials always rise and the successes never fall, so the rows may be running "
    "totals, which count each trial many times; keep only the last row, or pass "
    "--independent if each row counts separate trials"
)


class RunningTotals:
    """Notices rows that may be cumulative, such as 9/10, 18/20, 27/30, 35/40, 44/50."""

    def __init__(self) -> None:
        self._trials, self._successes = Trends(), Trends()

    def add(self, rates: Values) -> None:
        """`rates` holds each row's rate, with its trials as the count."""
        assert rates.counts is not None
        trials = rates.counts
        if rates.missing is not None:
            trials = np.where(rates.missing, np.nan, trials)
        successes = np.round(rates.least * trials)
        self._trials = self._trials.extended(trials, rates.groups)
        self._successes = self._successes.extended(successes, rates.groups)

    def suspected(self, groups: Array) -> Array:
        """Whether the rows of each of these groups may be running totals."""
        trials = self._trials
        always_rise = (trials.falls == 0) & (trials.ties == 0)
        enough = trials.rises + 1 >= _FEWEST_RUNNING_ROWS
        return np.asarray(always_rise & enough & (self._successes.falls == 0))[groups]


@quiet
def dispersions(part: Arranged) -> Array:
    """For each sample, Pearson's chi-square over its freedom; or 1 where it does not count.

    `part` holds each row's rate, with its trials as the count.
    """
    count = part.sizes.size
    if part.counts is None:
        return np.ones(count)
    seen = slice(None) if part.most is None else part.least == part.most
    owners = np.repeat(np.arange(count), part.sizes)[seen]
    trials, successes = part.counts[seen], (part.least * part.counts)[seen]
    rates = np.bincount(owners, successes, count) / np.bincount(owners, trials, count)
    starts = _cells(owners, trials, (_EXPECTED / np.minimum(rates, 1 - rates))[owners])
    if not starts.size:
        return np.ones(count)
    owners = owners[starts]
    trials, successes = (np.add.reduceat(one, starts) for one in (trials, successes))
    expected = trials * rates[owners]
    squares = (successes - expected) ** 2 / (expected * (1 - rates[owners]))
    freedom = np.bincount(owners, minlength=count) - 1
    factors = np.bincount(owners, squares, count) / freedom
    return np.where(
        (freedom > 0) & is_beyond_chance(factors, freedom, count), factors, 1
    )


def _cells(owners: Array, trials: Array, needed: Array) -> Array:
    """Where each run of rows starts that has the trials needed. A short last one is merged."""
    before = np.r_[0, np.cumsum(trials)]
    ends = np.searchsorted(owners, owners, side="right")
    nexts = np.maximum(
        np.searchsorted(before, before[:-1] + needed), np.arange(owners.size) + 1
    )
    enough_left = before[ends] - before[np.minimum(nexts, ends)] >= needed
    following = np.where(enough_left, nexts, ends).tolist()
    starts, row = [], 0
    while row < owners.size:
        starts.append(row)
        row = following[row]
    return np.array(starts, dtype=int)
