"""Check that rows of successes and trials are separate counts that share one rate.

They are not if they are running totals, or if their rates differ by more than chance allows
(overdispersion). These checks only withhold answers. See "Checks on the rows" in
docs/theorems/checks.md.
"""

import numpy as np

from catoni_cli.analysis.rows.chunks.transform import ChunkValues
from catoni_cli.analysis.rows.grouping.value_stores import GroupedValues
from catoni_cli.analysis.rows.independence.batch_means import is_beyond_chance
from catoni_cli.analysis.rows.independence.trends import Trends
from catoni_cli.numerics.arrays import Array, quiet

_FEWEST_EXPECTED = 5  # successes, and failures, in each cell of Pearson's test
_FEWEST_RUNNING_ROWS = 5
MAY_BE_RUNNING = (
    "the trials always rise and the successes never fall, so the rows may be running "
    "totals, which count each trial many times; keep only the last row, or pass "
    "--independent if each row counts separate trials"
)


class RunningTotalsCheck:
    """Notices rows that may be cumulative, such as 9/10, 18/20, 27/30, 35/40, 44/50."""

    def __init__(self) -> None:
        self._trials, self._successes = Trends(), Trends()

    def add(self, rates: ChunkValues) -> None:
        """Take in more rows. `rates` holds each row's rate, with its trials as the count."""
        assert rates.counts is not None
        trials = rates.counts
        if rates.missing is not None:
            trials = np.where(rates.missing, np.nan, trials)
        successes = np.round(rates.lowest * trials)
        self._trials = self._trials.extended(trials, rates.group_codes)
        self._successes = self._successes.extended(successes, rates.group_codes)

    def suspected(self, groups: Array) -> Array:
        """Whether the rows of each of these groups may be running totals."""
        trials = self._trials
        always_rise = (trials.falls == 0) & (trials.ties == 0)
        enough = trials.rises + 1 >= _FEWEST_RUNNING_ROWS
        return np.asarray(always_rise & enough & (self._successes.falls == 0))[groups]


@quiet
def dispersions(rows: GroupedValues) -> Array:
    """Return each sample's Pearson chi-square over its degrees of freedom; 1 if insignificant.

    `rows` holds each row's rate, with its trials as the count.
    """
    samples = rows.sizes.size
    if rows.counts is None:
        return np.ones(samples)
    # A rate that was filled in is no evidence.
    observed = slice(None) if rows.highest is None else rows.lowest == rows.highest
    sample_of_row = np.repeat(np.arange(samples), rows.sizes)[observed]
    trials, successes = rows.counts[observed], (rows.lowest * rows.counts)[observed]
    rates = np.bincount(sample_of_row, successes, samples) / np.bincount(
        sample_of_row, trials, samples
    )
    # The chi-square approximation needs several successes and failures in each term.
    trials_needed = _FEWEST_EXPECTED / np.minimum(rates, 1 - rates)
    starts = _merged_row_starts(sample_of_row, trials, trials_needed[sample_of_row])
    if not starts.size:
        return np.ones(samples)
    sample_of_row = sample_of_row[starts]
    trials, successes = (
        np.add.reduceat(array, starts) for array in (trials, successes)
    )
    expected = trials * rates[sample_of_row]
    squares = (successes - expected) ** 2 / (expected * (1 - rates[sample_of_row]))
    degrees_of_freedom = np.bincount(sample_of_row, minlength=samples) - 1
    factors = np.bincount(sample_of_row, squares, samples) / degrees_of_freedom
    return np.where(
        (degrees_of_freedom > 0)
        & is_beyond_chance(factors, degrees_of_freedom, samples),
        factors,
        1,
    )


def _merged_row_starts(sample_of_row: Array, trials: Array, needed: Array) -> Array:
    """Merge consecutive rows until each run has the trials needed, and return the runs' starts.

    Each argument has an element for each row. A run stays within its sample, and a short last
    run joins the one before.
    """
    trials_before = np.r_[0, np.cumsum(trials)]
    sample_stops = np.searchsorted(sample_of_row, sample_of_row, side="right")
    # For a run that starts at each row: the first row after it has enough trials.
    run_stops = np.maximum(
        np.searchsorted(trials_before, trials_before[:-1] + needed),
        np.arange(sample_of_row.size) + 1,
    )
    enough_left = (
        trials_before[sample_stops] - trials_before[np.minimum(run_stops, sample_stops)]
        >= needed
    )
    next_start = np.where(enough_left, run_stops, sample_stops).tolist()
    starts, row = [], 0
    while row < sample_of_row.size:
        starts.append(row)
        row = next_start[row]
    return np.array(starts, dtype=int)
