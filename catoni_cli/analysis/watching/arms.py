"""The running statistics of one arm of a stream, which is one column of one group.

`ArmState` is what is remembered between chunks of rows. `ArmChunk` and `LimitHistory` describe
one chunk, and give the arm's sums and confidence limits after any row of it.

A missing cell is either skipped or filled. A filled one has a lowest and a highest possible
value, and counts midway between them in the mean.
"""

from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.rows.chunks.transform import ChunkValues
from catoni_cli.analysis.watching.pairing import Arrivals, UnpairedValues
from catoni_cli.intervals.streams.advancing import (
    FeedResult,
    RunningLimits,
    StreamState,
)
from catoni_cli.intervals.streams.tallies import EMPTY_ARRAY, GridTally
from catoni_cli.numerics.arrays import Array, floats, quiet

NO_ROWS = np.empty(0, dtype=int)
NO_ARRIVALS = Arrivals(NO_ROWS, EMPTY_ARRAY, EMPTY_ARRAY)


class ArmSums(NamedTuple):
    """Names for an arm's running sums. Each is a number, or an array for several rows."""

    n: Array  # the number of values, including filled ones
    missing: Array
    total: Array
    fill_slack: Array  # how far the filled values can move the total, either way
    # The rest cover only values that were observed. Each is shifted by the arm's first
    # value, so that the variance is accurate even if the mean is far from 0.
    observed_count: Array
    shifted_total: Array
    shifted_squares: Array

    @property
    def mean(self) -> Array:
        return floats(self.total / self.n)

    @property
    def variance(self) -> Array:
        """The sample variance, in which a filled value counts as lying at the mean."""
        correction = self.shifted_total * self.shifted_total / self.observed_count
        return floats((self.shifted_squares - correction) / np.maximum(self.n - 1, 1))


class ArmState(NamedTuple):
    """Everything that is remembered about an arm between chunks."""

    stream: StreamState  # the state of its confidence sequence
    sums: Array = np.zeros(len(ArmSums._fields))  # in the order of `ArmSums`
    first_value: float | None = None  # the shift in `ArmSums`
    # For testing a stated variance. It is kept only under a gate.
    variance_tally: GridTally = GridTally()
    # A baseline's latest values, to be paired with those of a group that has yet to arrive.
    backlog: UnpairedValues = UnpairedValues()


class ArmChunk(NamedTuple):
    """One arm's part of a chunk of rows."""

    rows: Array  # the indices of its rows in the chunk
    # Shape (fields of `ArmSums`, 1 + rows): the sums before the chunk, then after each row.
    sums: Array
    first_value: float | None  # the first that the arm ever had
    arrivals: Arrivals  # its values, without the skipped cells
    observed: Array  # its values, without the skipped or the filled cells

    @staticmethod
    def empty(arm: ArmState) -> "ArmChunk":
        """Return the part of an arm that has no row in the chunk."""
        return ArmChunk(
            NO_ROWS, arm.sums[:, None], arm.first_value, NO_ARRIVALS, EMPTY_ARRAY
        )

    def sums_at(self, rows: Array) -> Array:
        """Return a column of sums for each of these rows, which may be other arms' rows."""
        return self.sums[:, self.rows.searchsorted(rows, side="right")]

    def due_rows(self, every: int) -> Array:
        """Return the rows at which the arm's size reaches a multiple of `every`."""
        n_before = int(self.sums[0, 0])
        return self.arrivals.rows[every - 1 - n_before % every :: every]


@quiet
def extract_arm_chunk(
    arm: ArmState, values: ChunkValues, rows: Array, *, fills_missing: bool
) -> ArmChunk:
    """Select an arm's `rows` from a column's `values`, and continue its sums over them."""
    lowest = values.lowest[rows]
    highest = lowest if values.highest is values.lowest else values.highest[rows]
    # Column 0 holds the sums so far, and each later column what one row adds to them.
    terms = np.zeros((len(ArmSums._fields), 1 + rows.size))
    terms[:, 0] = arm.sums
    increments = ArmSums(
        *terms[:, 1:]
    )  # these are views, so writing to them fills `terms`

    present: Array | slice = slice(None)
    if values.missing is not None:
        increments.missing[:] = values.missing[rows]
        present = ~values.missing[rows]
    observed = lowest[present]
    arrivals = Arrivals(rows, lowest, highest)
    if not fills_missing:
        arrivals = Arrivals(rows[present], observed, observed)
    counted = slice(None) if fills_missing else present
    increments.n[counted] = 1
    increments.total[counted] = (arrivals.lowest + arrivals.highest) / 2
    increments.fill_slack[counted] = (arrivals.highest - arrivals.lowest) / 2

    first_value = arm.first_value
    if first_value is None and observed.size:
        first_value = float(observed[0])
    increments.observed_count[present] = 1
    increments.shifted_total[present] = observed - (first_value or 0)
    increments.shifted_squares[:] = increments.shifted_total**2
    return ArmChunk(rows, terms.cumsum(axis=1), first_value, arrivals, observed)


class LimitHistory(NamedTuple):
    """A confidence sequence's limits during one chunk, looked up by row."""

    feed_result: FeedResult  # the limits, looked up by sample size
    rows: Array = NO_ROWS  # the rows that brought the sequence's new values

    def limits_at(self, rows: Array) -> RunningLimits:
        """Return the limits just after each of these rows."""
        n_before = self.feed_result.stream.n - self.rows.size
        sizes = n_before + self.rows.searchsorted(rows, side="right")
        return self.feed_result.limits_at(sizes)
