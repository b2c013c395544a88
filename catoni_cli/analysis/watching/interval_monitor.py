"""Run `catoni watch` without an alarm: a confidence sequence for each series of a stream.

A series is one column of one group, or under `--versus` its comparison with a baseline. This
file decides which records to output, stops at the row that decides a gate (a pass/fail test on
the true mean), and has that verdict checked against later rows. See docs/watch.md.
"""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.chunks.row_source import RowChunk, RowSource
from catoni_cli.analysis.rows.chunks.transform import ValueTransform
from catoni_cli.analysis.rows.grouping.groups import GroupCoder
from catoni_cli.analysis.watching.arms import ArmSums
from catoni_cli.analysis.watching.group_registry import NO_VALUES, GroupRegistry
from catoni_cli.analysis.watching.order import OrderHistory
from catoni_cli.analysis.watching.records import (
    DRIFTED,
    ORDER_DEPENDENT,
    build_interval_records,
)
from catoni_cli.analysis.watching.snapshots import SeriesKey, Snapshots
from catoni_cli.analysis.watching.state import MonitorConfig, MonitorState
from catoni_cli.analysis.watching.stopping import find_stopping_row
from catoni_cli.analysis.watching.transition import Transition
from catoni_cli.analysis.watching.verdict_checks import VerdictChecker
from catoni_cli.model.gate import Gate
from catoni_cli.model.interval import Intervals
from catoni_cli.model.supported_ranges import MAX_N
from catoni_cli.numerics.arrays import Array, object_array, require

NEVER = int(MAX_N) + 1  # a value of `every` at which no record is ever due
# A chunk is processed in steps. They start short and roughly double, so that an early
# decision wastes little work. Their lengths change no result.
_FIRST_STEP_ROWS_PER_GROUP = 256
_MAX_CELLS_PER_STEP = 1 << 16


class IntervalMonitor:
    """A `StreamMonitor` that gives anytime-valid confidence intervals, and tests a gate.

    Its records and its stopping row depend on the rows alone, not on how they are chunked.
    """

    def __init__(self, source: RowSource, question: Question) -> None:
        question.gate.refuse_fail_on("is for a finished sample; use mean")
        self.transform = ValueTransform(source, question)
        self._question = question
        self.grouped = bool(source.label_decoders)
        require(
            self.grouped or question.versus is None, "--versus needs groups: give --by"
        )
        self._config = MonitorConfig.from_question(question, self.transform)
        self._registry = GroupRegistry(question, source)
        self._checker = VerdictChecker(
            question.gate,
            self._config,
            self._registry,
            list(self.transform.names),
            self.grouped,
        )
        self._state = MonitorState()
        checks_order = question.gate and not source.steps.independent
        self._order = OrderHistory() if checks_order else None
        self._max_step_rows = max(_MAX_CELLS_PER_STEP // len(source.value_names), 1)
        self.stopped = False  # by a gate, or because every series has drifted
        # The part of the last chunk that follows the stopping row, with its group indices.
        self._unread: list[tuple[RowChunk, Array]] = []
        self._last_reported: dict[
            SeriesKey, tuple[object, ...]
        ] = {}  # see `_fingerprints`

    @property
    def row_count(self) -> int:
        """The number of rows consumed so far."""
        return self._state.row_count

    @property
    def missing_caveat(self) -> str:
        """The clause that tells the user how missing cells were treated."""
        return self.transform.missing_rule.caveat

    def process_chunk(
        self, chunk: RowChunk, groups: GroupCoder, every: int
    ) -> Iterator[Intervals]:
        """Consume a chunk, and yield a record each time a series gains `every` values.

        It goes no further than a stopping row, whose records are left to `final_records`.
        """
        row_groups = self._registry.register_rows(chunk, groups)
        # The rows before the first group too many are still processed, and may stop us.
        over_limit = row_groups >= self._registry.max_groups
        usable_rows = int(np.argmax(np.r_[over_limit, True]))
        start = 0
        while start < usable_rows and not self.stopped:
            length = self.row_count + _FIRST_STEP_ROWS_PER_GROUP * len(
                self._registry.names
            )
            step = slice(
                start, min(start + length, start + self._max_step_rows, usable_rows)
            )
            rows_before = self.row_count
            due = self._advance(chunk.subset(step), row_groups[step], min(every, NEVER))
            start += self.row_count - rows_before
            if due is not None:
                yield self._build_records(due)
                self._last_reported |= _fingerprints(due, self._question.gate)
        if self.stopped:
            self._unread = [(chunk.subset(slice(start, None)), row_groups[start:])]
        elif usable_rows < row_groups.size:
            self._registry.require_within_limit()

    def _advance(
        self, chunk: RowChunk, row_groups: Array, every: int
    ) -> Snapshots | None:
        """Consume rows up to any stopping row; return the snapshots due, in output order."""
        gate = self._question.gate
        apply_rows = partial(Transition, self._config, self._registry, self._state)
        # A transform counts the values that it clips, so a trial run needs a copy.
        transform = copy(self.transform)
        columns = transform.compute_values(chunk)
        # A gate needs the confidence limits at every row.
        transition = apply_rows(columns, row_groups, 1 if gate else every)
        stop = find_stopping_row(transition, gate, grouped=self.grouped)
        due = _due_snapshots(transition, every, stop)
        if stop is not None:
            # Redo the step, so that the state holds nothing from past the stopping row.
            chunk, row_groups = chunk.subset(slice(stop + 1)), row_groups[: stop + 1]
            transform = copy(self.transform)
            columns = transform.compute_values(chunk)
            transition = apply_rows(columns, row_groups, NEVER)
        order = self._order and self._order.with_rows(chunk, columns, row_groups)
        self._state, self._order, self.transform = transition.after, order, transform
        self.stopped = stop is not None
        return due

    def _scheduled_snapshots(self) -> Snapshots | None:
        """Return every series, with its limits as they were last computed."""
        transition = Transition.without_rows(self._config, self._registry, self._state)
        return transition.latest_snapshots()

    def _refreshed_snapshots(self, state: MonitorState) -> Snapshots | None:
        """Return every series of `state`, with limits that use all of its values."""
        transition = Transition.without_rows(self._config, self._registry, state)
        transition.refresh_limits()
        return transition.latest_snapshots()

    def final_records(self) -> tuple[Intervals, Array] | None:
        """Return a final record for each series, or None if there is no series yet.

        With the records comes a mask of those that do not repeat one already yielded.
        """
        if (snapshots := self._refreshed_snapshots(self._state)) is None:
            return None
        gate = self._question.gate
        order_dependent = np.zeros(snapshots.n.size, dtype=bool)
        if gate and not self.stopped:
            snapshots, order_dependent = self._checker.widen_order_dependent(snapshots)
        elif gate and (at_stop := self._scheduled_snapshots()):
            # Refreshing the limits must not overturn the verdict that stopped the stream.
            changed = snapshots.verdicts(gate) != at_stop.verdicts(gate)
            keep_old = changed & ~snapshots.drifted
            fields = zip(at_stop, snapshots, strict=True)
            snapshots = Snapshots(
                *(np.where(keep_old, old, new) for old, new in fields)
            )
        is_new = [
            self._last_reported.get(key) != fingerprint
            for key, fingerprint in _fingerprints(snapshots, gate).items()
        ]
        missing = sum(ArmSums(*arm.sums).missing for arm in self._state.arms.values())
        records = self._build_records(snapshots)
        records = replace(
            records,
            note=np.where(order_dependent, ORDER_DEPENDENT, records.note),
            notices=self.transform.notices(float(missing)),
        )
        return records, np.array(is_new)

    def check_verdict(
        self, further: Iterable[RowChunk], groups: GroupCoder, *, whole: bool
    ) -> None:
        """Raise `InputError` if the rows that are available undermine the gate's verdict.

        `further` holds the chunks past the stopping row. If they are the `whole` remainder
        of the input, and neither contradict nor confirm the verdict, then the stop is undone
        and the answer covers every row.
        """
        at_stop = self._scheduled_snapshots()
        if at_stop is None or not self._question.gate:
            return
        if self.stopped and at_stop.drifted.all():
            return
        checker, state, order = self._checker, self._state, self._order
        if self.stopped:
            state, order, transform = self._read_ahead(further, groups)
            later = self._refreshed_snapshots(state)
            assert later is not None  # it has the series of `at_stop`, and perhaps more
            checker.refuse_contradicted(
                at_stop, later, self.row_count, can_resume=whole
            )
            if not whole:
                checker.refuse_new_groups(at_stop, later, self.row_count)
            elif not checker.is_confirmed(at_stop, later):
                self._state, self._order, self.transform = state, order, transform
                self.stopped = False
        checker.refuse_rejected_variance(state)
        if order:
            later = self._refreshed_snapshots(state)
            assert later is not None
            reported = (
                at_stop if self.stopped else checker.widen_order_dependent(later)[0]
            )
            checker.refuse_autocorrelated(reported, later, order)

    def _read_ahead(
        self, further: Iterable[RowChunk], groups: GroupCoder
    ) -> tuple[MonitorState, OrderHistory | None, ValueTransform]:
        """Return what the state would be after the unread rows, without adopting it."""
        state, order, transform = self._state, self._order, copy(self.transform)
        config, registry = self._config.without_thresholds(), self._registry
        new_chunks = (
            (chunk, registry.register_rows(chunk, groups)) for chunk in further
        )
        for chunk, row_groups in chain(self._unread, new_chunks):
            registry.require_within_limit()
            for start in range(0, row_groups.size, self._max_step_rows):
                step = slice(start, start + self._max_step_rows)
                step_rows, step_groups = chunk.subset(step), row_groups[step]
                columns = transform.compute_values(step_rows)
                order = order and order.with_rows(step_rows, columns, step_groups)
                state = Transition(
                    config, registry, state, columns, step_groups, NEVER
                ).after
        return state, order, transform

    def require_all_matched(self) -> None:
        """Under a gate, refuse a group with no baseline, or a baseline with no group.

        Call this once the rows have ended. `--missing skip` turns the check off.
        """
        missing_rule = self.transform.missing_rule
        if not self._question.gate or missing_rule.requested == "skip":
            return
        if comparisons := self._registry.match_baselines():
            comparisons.require_baselines(
                object_array(self._registry.names), missing_rule
            )

    def require_answer(self, last: Intervals | None) -> Intervals:
        """Return the final records, or raise `InputError` if they hold no answer.

        That is so if there were no values, nothing to compare, or only series that drifted.
        """
        require(any(arm.stream.n for arm in self._state.arms.values()), NO_VALUES)
        self._registry.match_baselines()
        assert last is not None  # there are values, and not only a baseline's
        require((last.note != DRIFTED).any(), DRIFTED)
        return last

    def _build_records(self, snapshots: Snapshots) -> Intervals:
        return build_interval_records(
            snapshots, self._config, self._registry, self.transform, self._question
        )


def _due_snapshots(
    transition: Transition, every: int, stop: int | None
) -> Snapshots | None:
    """Return the snapshots that get records before row `stop`, by row and then by column."""
    rows_by_key = {}
    for key in transition.changed_series:
        rows = transition.due_rows(key, every)
        if stop is not None:
            rows = rows[rows < stop]
        if rows.size:
            rows_by_key[key] = rows
    if not rows_by_key:
        return None
    snapshots = transition.snapshots_at(rows_by_key)
    return snapshots.take(np.lexsort((snapshots.column, snapshots.row)))


def _fingerprints(
    snapshots: Snapshots, gate: Gate
) -> dict[SeriesKey, tuple[object, ...]]:
    """Summarise each series' latest snapshot, so that a repeated record can be recognised."""
    fields = (
        snapshots.n,
        snapshots.missing,
        snapshots.baseline_n,
        snapshots.drifted,
        snapshots.verdicts(gate),
    )
    fingerprints = zip(*(field.tolist() for field in fields), strict=True)
    return dict(zip(snapshots.series_keys(), fingerprints, strict=True))
