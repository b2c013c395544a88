"""The interface through which the command and the Python library feed rows to `watch`.

`IntervalMonitor` (confidence sequences) and `AlarmMonitor` (a change alarm) implement it.
"""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

from catoni_cli.analysis.rows.chunks.row_source import RowChunk
from catoni_cli.analysis.rows.chunks.transform import ValueTransform
from catoni_cli.analysis.rows.grouping.groups import GroupCoder
from catoni_cli.model.alarms import Alarms
from catoni_cli.model.interval import Intervals
from catoni_cli.numerics.arrays import Array

# The kind of output record that a monitor produces.
MonitorRecords = TypeVar("MonitorRecords", Intervals, Alarms)


class StreamMonitor(Protocol[MonitorRecords]):
    """Consumes a stream in chunks, and reports on each series (a column of a group).

    Call `process_chunk` until the rows end or `stopped` is true. Then call `check_verdict`,
    `final_records` and `require_answer`, in that order.
    """

    transform: ValueTransform  # turns cells into the values that are analysed
    grouped: bool  # whether --by splits the rows into groups
    stopped: bool  # whether the outcome is settled, so that no more rows are wanted

    @property
    def missing_caveat(self) -> str:
        """The clause that tells the user how missing cells were treated."""

    def process_chunk(
        self, chunk: RowChunk, groups: GroupCoder, every: int
    ) -> Iterator[MonitorRecords]:
        """Consume a chunk, and yield a record each time a series gains `every` values."""

    def check_verdict(
        self, further: Iterable[RowChunk], groups: GroupCoder, *, whole: bool
    ) -> None:
        """Raise `InputError` if the rows that are available undermine the outcome.

        `further` holds the unread chunks, and `whole` says that they are all that remains.
        """

    def final_records(self) -> tuple[MonitorRecords, Array] | None:
        """Return a final record for each series, or None if there is no series yet.

        With the records comes a mask of those that do not repeat one already yielded.
        """

    def require_answer(self, last: MonitorRecords | None) -> MonitorRecords:
        """Return the final records, or raise `InputError` if they hold no answer."""
