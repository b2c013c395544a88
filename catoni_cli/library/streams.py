"""Follow a stream of values that arrives in batches, and look at the result at any time.

This is `catoni watch` for Python; see docs/watch.md. `Watcher` gives anytime-valid confidence
intervals (a confidence sequence) for a constant mean. `Alarm` detects that a changing mean has
passed a limit. Both feed their batches to the same `StreamMonitor` classes as the command does.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Generic

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.chunks.history import ReadingHistory
from catoni_cli.analysis.rows.chunks.row_source import RowSource
from catoni_cli.analysis.rows.grouping.groups import GroupCoder
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.analysis.watching.alarm import AlarmMonitor, alarm_question
from catoni_cli.analysis.watching.interval_monitor import NEVER, IntervalMonitor
from catoni_cli.analysis.watching.monitor import MonitorRecords, StreamMonitor
from catoni_cli.library.observations import open_observations
from catoni_cli.model.alarms import Alarms
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Side
from catoni_cli.model.gate import NO_GATE, Gate
from catoni_cli.model.interval import Intervals
from catoni_cli.model.quantity import Mean, with_baseline
from catoni_cli.model.supported_ranges import DEFAULT_EPS
from catoni_cli.numerics.arrays import require


class _BatchFeeder(Generic[MonitorRecords]):
    """Feeds batches of rows to one `StreamMonitor`, as if they were one continuous file.

    The monitor needs to know the columns, so it is made when the first batch arrives. The type
    parameter is that of its results.
    """

    def __init__(
        self,
        make_monitor: Callable[[RowSource, Question], StreamMonitor[MonitorRecords]],
        question: Question,
    ) -> None:
        self._make_monitor: Callable[
            [RowSource, Question], StreamMonitor[MonitorRecords]
        ] = make_monitor
        self._question = question
        self._monitor: StreamMonitor[MonitorRecords] | None = None
        self._first_batch_format: object = None
        self._history: ReadingHistory | None = None

    @property
    def stopped(self) -> bool:
        """Whether the alarm is raised, the gate is decided, or every series has drifted.

        After that, no more rows are accepted.
        """
        return self._monitor is not None and self._monitor.stopped

    def _feed(self, values: Any) -> tuple[MonitorRecords | None, RowSource]:
        """Process a batch. Return the latest result, if there is one yet, and the batch's source."""
        require(not self.stopped, "this watcher has stopped; start a new one")
        with open_observations(values, self._question, self._history) as source:
            self._history = source.history
            monitor = self._monitor_for(source)
            groups = GroupCoder(source.label_decoders)
            chunks = iter(source.chunks)
            for chunk in chunks:
                # This is a generator, so it must be exhausted. No interim results are wanted.
                list(monitor.process_chunk(chunk, groups, NEVER))
                if monitor.stopped:
                    # The rest of the batch may contradict the verdict, so it is checked too.
                    monitor.check_verdict(chunks, groups, whole=True)
                    break
        latest = monitor.final_records()
        if latest is None:
            return None, source
        result, _ = latest
        notices = tuple(source.closing_notices()) + result.notices
        return replace(result, notices=notices), source

    def _monitor_for(self, source: RowSource) -> StreamMonitor[MonitorRecords]:
        """Return the monitor, making it for the first batch. Refuse a batch of another format."""
        # The labels say which group a row is in, whatever their column is called.
        column_names = source.columns.names(
            *(role for role in ColumnRole if role is not ColumnRole.BY)
        )
        batch_format = source.steps, column_names, source.holds_booleans
        if self._monitor is None:
            self._monitor = self._make_monitor(source, self._question)
            self._first_batch_format = batch_format
        require(
            batch_format == self._first_batch_format,
            "every batch needs the columns, types and options of the first",
        )
        return self._monitor


class Watcher(_BatchFeeder[Intervals]):
    """Anytime-valid confidence intervals for the true mean of each column and group of a stream.

    With probability at least 1 - eps, each interval holds after every call of `extend`, if
    the values are independent, have the same mean, come in arrival order and satisfy the
    assumptions in `known`. So you may look, and stop, whenever you like: the intervals form a
    confidence sequence. The numbers are those of `catoni watch`, however the rows are batched.

    Args:
        known: `Assumptions` with a finite range, a variance above 0, or both.
        eps: the chance that an interval ever misses (alpha).
        side: "lower" or "upper" gives a one-sided interval, with only that confidence limit;
            "both" by default.
        gate: a `Gate` (a pass/fail test), which sets the side and is tested at every row.
        joint: apply a Bonferroni correction, so that all the intervals hold at once.
        versus: the label of a baseline group. The intervals are then for each other group's
            mean minus the baseline's.
            The labels must be independent of the values, and each arm's mean constant.

    >>> watcher = Watcher(Assumptions(binary=True), gate=Gate(at_least=0), versus="A")
    >>> intervals = watcher.extend(Observations([0, 1, 1, 1] * 50, by=["A", "B"] * 100))
    >>> intervals["B"].verdict, watcher.stopped
    ('shown', True)
    """

    def __init__(
        self,
        known: Assumptions,
        eps: float = DEFAULT_EPS,
        side: Side | None = None,
        *,
        gate: Gate = NO_GATE,
        joint: bool = False,
        versus: object = None,
    ) -> None:
        question = Question(
            assumptions=known,
            eps=(eps,),
            side=side,
            gate=gate,
            joint=joint,
            quantities=with_baseline([Mean()], versus),
        )
        super().__init__(IntervalMonitor, question)

    def extend(self, values: Any) -> Intervals | None:
        """Add the next rows, and return the intervals; None while only the baseline has rows.

        A series whose mean has drifted has NaN for its confidence limits, and a `note`. A gate's
        verdict is for all the rows and groups given so far, as it would be for a file.

        With a gate, each of these raises `InputError`: drift after the row that decided it; an
        assumed variance that the values reject; and autocorrelation strong enough to change the
        verdict, unless the rows are marked `independent`.

        Args:
            values: `Observations`, or anything that it takes, in the same form each time.
        """
        intervals, source = self._feed(values)
        watch = self._monitor
        assert isinstance(watch, IntervalMonitor)
        # The caller may act on a pass, so run the checks that end a file before returning one.
        if intervals is not None and self._question.gate and intervals.passed:
            if not watch.stopped:  # otherwise `_feed` has run this check
                watch.check_verdict((), GroupCoder(source.label_decoders), whole=True)
            watch.require_all_matched()
            source.history.refuse_unmatched_flags()
        return intervals


class Alarm(_BatchFeeder[Alarms]):
    """Raise an alarm at the first row that shows that a stream's true mean has passed a limit.

    The mean may change as it likes. While it stays within the limit, the chance of ever
    raising the alarm is at most eps, if the values are independent, come in arrival order
    and satisfy the assumptions in `known`. That chance is for all columns and groups together.

    Args:
        known: `Assumptions` with a range: `above` needs its `low`, and `below` its `high`.
        eps: the chance of ever raising a false alarm.
        above, below: the limit; give one of them.

    >>> alarm = Alarm(Assumptions(binary=True), above=0.1)
    >>> alarm.extend([0] * 1000).alarm.tolist()
    [False]
    >>> print(alarm.extend([1, 0] * 50))
    Alarm at value 1025: with 95% confidence, the true rate has been above 0.1 at some time.
    """

    def __init__(
        self,
        known: Assumptions,
        eps: float = DEFAULT_EPS,
        *,
        above: float | None = None,
        below: float | None = None,
    ) -> None:
        super().__init__(AlarmMonitor, alarm_question(known, eps, above, below))

    def extend(self, values: Any) -> Alarms:
        """Add the next rows, stopping at any that raises the alarm, and return the status.

        The result has the arrays `column`, `group`, `n`, `missing`, `mean`, `alarm` and
        `assumes`, with an entry for each series.

        Args:
            values: `Observations`, or anything that it takes, in the same form each time.
        """
        alarms, source = self._feed(values)
        assert alarms is not None  # an empty batch is refused
        if self.stopped:
            source.history.refuse_unmatched_flags()
        return alarms
