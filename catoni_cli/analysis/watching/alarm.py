"""Run `catoni watch --alarm-above` and `--alarm-below`, for a true mean that may change.

Each series (a column of a group) has a change detector, and the stream stops at the first row
that shows one true mean to have passed the limit. See "The alarm" in docs/theorems/streams.md.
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
from catoni_cli.analysis.watching.group_runs import GroupRuns, sort_into_runs
from catoni_cli.analysis.watching.records import stream_caveat
from catoni_cli.intervals.streams.detector import (
    FRACTION_COUNT,
    NO_ALARM,
    ChangeDetector,
)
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
_FILLED = (
    "; missing cells are filled with the endpoint of the range that raises no alarm"
)


# Everything that is remembered about a series between chunks. A new series is all zeros.
_STATE = np.dtype(
    [
        ("sums", float, 3),  # n, the number of missing cells, and the values' total
        ("statistics", float, FRACTION_COUNT),  # the detector's
        ("raised", bool),
        ("reported", bool),  # whether its latest row got a record
    ]
)


class _ChunkEffect(NamedTuple):
    """What a chunk does to the series of the groups that occur in it."""

    groups: Array
    states: Array  # the new `_STATE` of each series, with shape (those groups, columns)
    sums: Array  # a series' sums just after each cell, with shape (rows, columns, 3)
    is_due: Array  # whether each cell gets a record, with shape (rows, columns)
    alarm_row: int | None  # the first row to raise an alarm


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
        # These have a row for each group, and may have spare rows for groups to come.
        self._states: Array = np.zeros((0, len(self.transform.names)), _STATE)
        self._eps: Array = np.zeros(0)  # of each of a group's series
        self._has_rows = np.zeros(0, dtype=bool)
        self._group_count = 0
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
        self._add_new_groups()
        # A transform counts the values that it clips, so a trial run needs a copy.
        transform = copy(self.transform)
        effect = self._advance_all(transform.compute_values(chunk), row_groups, every)
        if effect.alarm_row is not None:
            # Redo the chunk, so that the state holds nothing from past the alarm's row.
            transform = copy(self.transform)
            through_alarm = slice(effect.alarm_row + 1)
            values = transform.compute_values(chunk.subset(through_alarm))
            effect = self._advance_all(values, row_groups[through_alarm], every)
        self._states[effect.groups] = effect.states
        self._has_rows[effect.groups] = True
        self.transform, self.stopped = transform, effect.alarm_row is not None
        if self.stopped:
            # The records of the alarm's row are withheld here, for every column.
            effect.is_due[effect.alarm_row] = False
            self._states["reported"][row_groups[effect.alarm_row]] = False
        rows, columns = np.nonzero(effect.is_due)
        if rows.size:
            raised = np.zeros(rows.size, dtype=bool)
            sums = effect.sums[rows, columns]
            yield self._build_records(row_groups[rows], columns, sums, raised)

    def _add_new_groups(self) -> None:
        """Give a state and an eps to each group that was registered since the last call."""
        count = len(self._registry.names)
        if count > len(self._states):
            # Growing by more than is needed avoids a copy for each new group.
            self._states, self._eps, self._has_rows = (
                np.concatenate(
                    [array, np.zeros((count, *array.shape[1:]), array.dtype)]
                )
                for array in (self._states, self._eps, self._has_rows)
            )
        for group in range(self._group_count, count):
            self._eps[group] = self._registry.level(group).eps
        self._group_count = count

    def _advance_all(
        self, columns: list[ChunkValues], row_groups: Array, every: int
    ) -> _ChunkEffect:
        """Work out the effect of a chunk, without storing it."""
        groups, runs = sort_into_runs(row_groups)
        states = self._states[groups]
        sums = np.empty((row_groups.size, len(columns), 3))
        is_due = np.empty((row_groups.size, len(columns)), dtype=bool)
        alarm_rows = []
        for column, values in enumerate(columns):
            missing = (
                np.zeros(row_groups.size, dtype=bool)
                if values.missing is None
                else values.missing
            )
            counted = ~missing | self.transform.missing_rule.fills
            midpoints = np.where(counted, (values.lowest + values.highest) / 2, 0)
            increments = np.column_stack([counted, missing, midpoints])
            column_states = states[:, column]  # a view, which is updated in place

            alarm_rows += self._detect(
                column_states, self._eps[groups], values, runs.keeping(counted)
            )
            sums[:, column] = runs.running_sums(column_states["sums"], increments)
            n = sums[:, column, 0].astype(np.int64)
            is_due[:, column] = counted & (n % every == 0)
            column_states["sums"] = sums[runs.last_rows, column]
            column_states["reported"] = is_due[runs.last_rows, column]
        return _ChunkEffect(groups, states, sums, is_due, min(alarm_rows, default=None))

    def _detect(
        self, states: Array, eps: Array, values: ChunkValues, runs: GroupRuns
    ) -> list[int]:
        """Update the statistics of one column's series, and return the rows that raise alarms."""
        # A filled cell must never be evidence, so it takes its least alarming value.
        cautious = (
            values.lowest if self._detector.direction == "above" else values.highest
        )
        alarm_rows = []
        for batch, rows, _ in runs.tables():
            states["statistics"][batch], alarm_indices = self._detector.advance(
                states["statistics"][batch],
                states["sums"][batch, 0],
                cautious[rows],
                runs.lengths[batch],
                eps[batch],
            )
            states["raised"][batch] = raised = alarm_indices != NO_ALARM
            alarm_rows += rows[raised, alarm_indices[raised]].tolist()
        return alarm_rows

    def final_records(self) -> tuple[Alarms, Array] | None:
        """Return a final record for each series, or None if there is no series yet.

        With the records comes a mask of those that do not repeat one already yielded.
        """
        # A group that first occurs after the alarm's row is registered, but has no rows.
        has_rows = np.broadcast_to(self._has_rows[:, None], self._states.shape)
        groups, columns = np.nonzero(has_rows)
        if not groups.size:
            return None
        states = self._states[groups, columns]
        records = self._build_records(groups, columns, states["sums"], states["raised"])
        notices = self.transform.notices(records.missing.sum())
        return replace(records, notices=notices), ~states["reported"]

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
    def _build_records(
        self, groups: Array, columns: Array, sums: Array, raised: Array
    ) -> Alarms:
        """Return an output record for each entry of these arrays."""
        n, missing, total = sums.T
        detector, transform, registry = self._detector, self.transform, self._registry
        subject = transform.subject
        assumes = f"{_ASSUMES}, {transform.assumptions.describe_range()}{stream_caveat(transform)}"
        return Alarms(
            past=f"{detector.direction} {with_unit(format_parameter(detector.limit), subject.unit)}",
            subject=subject,
            eps=registry.requested_level.eps,
            applied_theorem=detector.applied_theorem(registry.level(int(groups[0]))),
            column=object_array(transform.names)[columns],
            group=object_array(registry.names)[groups],
            n=n,
            missing=missing,
            mean=total / n,
            alarm=raised,
            assumes=object_array([assumes, assumes + self.missing_caveat])[
                (missing > 0).astype(int)
            ],
        )
