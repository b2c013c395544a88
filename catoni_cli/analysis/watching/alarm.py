"""Run `catoni watch --alarm-above` and `--alarm-below`, for a true mean that may change.

Each series (a column of a group) has a change detector, and the stream stops at the first row
that shows one true mean to have passed the limit. See "The alarm" in docs/theorems.md.
"""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.chunks.row_source import RowChunk, RowSource
from catoni_cli.analysis.rows.chunks.transform import ChunkValues, ValueTransform
from catoni_cli.analysis.rows.grouping.groups import GroupCoder
from catoni_cli.analysis.watching.group_registry import NO_VALUES, GroupRegistry
from catoni_cli.analysis.watching.records import stream_caveat
from catoni_cli.analysis.watching.snapshots import SeriesKey
from catoni_cli.intervals.batches import indices_by_label
from catoni_cli.intervals.streams.detector import INITIAL_STATISTICS, ChangeDetector
from catoni_cli.model.alarms import Alarms
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import NO_GATE, Gate
from catoni_cli.model.percentage import refuse_percentage
from catoni_cli.model.wording import with_unit
from catoni_cli.numerics.arrays import (
    Array,
    format_parameter,
    object_array,
    quiet,
    require,
)

_ASSUMES = "independent values, whose mean may change, in arrival order"
_FILLED = "; missing cells are filled with the end of the range that raises no alarm"


# A snapshot describes one series just after one row. It is a row of a float array, with the
# columns (row index, group, column, n, missing cells, total, alarm raised).
_SNAPSHOT_WIDTH = 7
_ROW, _KEY, _SUMS = 0, slice(1, 3), slice(3, 6)


class _AlarmState(NamedTuple):
    """Everything that is remembered about a series between chunks."""

    sums: Array = np.zeros(3)  # n, the number of missing cells, and the values' total
    statistics: Array = (
        INITIAL_STATISTICS  # the detector's, one for each betting fraction
    )
    raised: bool = False
    reported: bool = False  # whether its latest row got a record


def alarm_question(
    known: Assumptions, eps: float, above: float | None, below: float | None
) -> Question:
    """Return the `Question` for an alarm with one limit, `above` or `below`.

    The limit is stored as a gate, which the alarm refutes. That also has the rows read as
    strictly as a gate's.
    """
    require(
        (above is None) != (below is None),
        "an alarm takes one limit: --alarm-above or --alarm-below",
    )
    return Question(assumptions=known, eps=(eps,), gate=Gate(below, above), joint=True)


class AlarmMonitor:
    """A `StreamMonitor` that stops when some true mean is shown to have passed a limit.

    `question` comes from `alarm_question`. A union bound splits its eps among the series.
    """

    def __init__(self, source: RowSource, question: Question) -> None:
        self.transform = ValueTransform(source, replace(question, gate=NO_GATE))
        assumptions = self.transform.assumptions
        (limit,) = question.gate.thresholds
        above = question.gate.at_most is not None
        has_unit_range = (assumptions.low, assumptions.high) == (0, 1)
        if not has_unit_range and not self.transform.cell_assumptions.binary:
            refuse_percentage("--alarm-above" if above else "--alarm-below", limit)
        self._detector = ChangeDetector(
            assumptions, "above" if above else "below", limit
        )
        self._registry = GroupRegistry(question, source)
        self.grouped = bool(source.label_decoders)
        self._series: dict[SeriesKey, _AlarmState] = {}
        self.stopped = False

    def process_chunk(
        self, chunk: RowChunk, groups: GroupCoder, every: int
    ) -> Iterator[Alarms]:
        """Consume a chunk, and yield a record each time a series gains `every` values.

        It goes no further than the alarm's row, whose records are left to `final_records`.
        """
        self.transform.source.history.refuse_near_spellings()
        row_groups = self._registry.register_rows(chunk, groups)
        self._registry.require_within_limit()
        # A transform counts the values that it clips, so a trial run needs a copy.
        transform = copy(self.transform)
        updated, due, alarm_row = self._advance_all(
            transform.compute_values(chunk), row_groups, every
        )
        if alarm_row is not None:
            # Redo the chunk, so that the state holds nothing from past the alarm's row.
            transform = copy(self.transform)
            through_alarm = slice(alarm_row + 1)
            columns = transform.compute_values(chunk.subset(through_alarm))
            updated, due, _ = self._advance_all(
                columns, row_groups[through_alarm], every
            )
        self._series |= updated
        self.transform, self.stopped = transform, alarm_row is not None
        if due.size:
            yield self._build_records(due)

    def _advance_all(
        self, columns: list[ChunkValues], row_groups: Array, every: int
    ) -> tuple[dict[SeriesKey, _AlarmState], Array, int | None]:
        """Work out the effect of a chunk, without storing it.

        Returns the new state of each series in the chunk; the snapshots that get records, in
        row order and without their row indices; and the first row to raise an alarm, if any.
        """
        updated, due_by_series, alarm_rows = {}, [], []
        for rows in indices_by_label(row_groups):
            for column, values in enumerate(columns):
                key = int(row_groups[rows[0]]), column
                updated[key], due, alarm_row = self._advance_series(
                    key, values, rows, every
                )
                due_by_series.append(due)
                if alarm_row is not None:
                    alarm_rows.append(alarm_row)
        due = np.concatenate(due_by_series)
        first_alarm = min(alarm_rows, default=None)
        if first_alarm is not None:
            # The records of the alarm's row are withheld here, for every column.
            due = due[due[:, _ROW] < first_alarm]
            for column in range(len(columns)):
                key = int(row_groups[first_alarm]), column
                updated[key] = updated[key]._replace(reported=False)
        row_order = due[:, _ROW].argsort(kind="stable")
        return updated, due[row_order, _ROW + 1 :], first_alarm

    def _advance_series(
        self, key: SeriesKey, column_values: ChunkValues, rows: Array, every: int
    ) -> tuple[_AlarmState, Array, int | None]:
        """Return a series' state after its `rows`, its due snapshots, and any alarm's row."""
        before = self._series.get(key, _AlarmState())
        n_before = before.sums[0]
        values = column_values.subset(rows)
        missing = (
            np.zeros(rows.size, dtype=bool)
            if values.missing is None
            else values.missing
        )
        counted = ~missing | self.transform.missing_rule.fills
        midpoints = np.where(counted, (values.lowest + values.highest) / 2, 0)
        increments = [counted, missing, midpoints]
        # Shape (3, rows): the series' sums after each of its rows.
        sums = np.column_stack([before.sums, increments]).cumsum(axis=1)[:, 1:]

        # A filled cell must never be evidence, so it takes its least alarming value.
        cautious = (
            values.lowest if self._detector.direction == "above" else values.highest
        )
        statistics, alarm_index = self._detector.advance(
            before.statistics, n_before, cautious[counted], self._registry.level(key[0])
        )
        alarm_row = None if alarm_index is None else rows[counted][alarm_index]

        due = np.flatnonzero(counted)[every - 1 - int(n_before) % every :: every]
        snapshots = np.zeros((due.size, _SNAPSHOT_WIDTH))
        snapshots[:, _ROW] = rows[due]
        snapshots[:, _KEY] = key
        snapshots[:, _SUMS] = sums[:, due].T
        reported = due.size > 0 and due[-1] == rows.size - 1
        after = _AlarmState(
            sums[:, -1].copy(), statistics, alarm_row is not None, reported
        )
        return after, snapshots, alarm_row

    def final_records(self) -> tuple[Alarms, Array] | None:
        """Return a final record for each series, or None if there is no series yet.

        With the records comes a mask of those that do not repeat one already yielded.
        """
        if not (series := sorted(self._series.items())):
            return None
        records = self._build_records(
            np.array([[*key, *state.sums, state.raised] for key, state in series])
        )
        notices = self.transform.notices(records.missing.sum())
        is_new = np.array([not state.reported for _, state in series])
        return replace(records, notices=notices), is_new

    def check_verdict(
        self, further: Iterable[RowChunk], groups: GroupCoder, *, whole: bool
    ) -> None:
        """Read the remaining chunks, so that the reader can raise any error in them.

        For example, only a table's end may show that its first row was a total.
        """
        for _ in further:
            pass

    def require_answer(self, last: Alarms | None) -> Alarms:
        """Return the final records, or raise `InputError` if the stream had no values."""
        require(last is not None and last.n.any(), NO_VALUES)
        assert last is not None
        return last

    @property
    def missing_caveat(self) -> str:
        """The clause that tells the user how missing cells were treated."""
        rule = self.transform.missing_rule
        return _FILLED if rule.fills else rule.caveat

    @quiet
    def _build_records(self, snapshots: Array) -> Alarms:
        """Return an output record for each snapshot, given without its row index."""
        groups, columns, n, missing, total, raised = snapshots.T
        detector, transform, registry = self._detector, self.transform, self._registry
        subject = transform.subject
        assumes = f"{_ASSUMES}, {transform.assumptions.describe_range()}{stream_caveat(transform)}"
        return Alarms(
            past=f"{detector.direction} {with_unit(format_parameter(detector.limit), subject.unit)}",
            subject=subject,
            eps=registry.requested_level.eps,
            applied_theorem=detector.applied_theorem(registry.level(int(groups[0]))),
            column=object_array(transform.names)[columns.astype(int)],
            group=object_array(registry.names)[groups.astype(int)],
            n=n,
            missing=missing,
            mean=total / n,
            alarm=raised > 0,
            assumes=object_array([assumes, assumes + self.missing_caveat])[
                (missing > 0).astype(int)
            ],
        )
