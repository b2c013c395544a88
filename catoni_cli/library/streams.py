"""`catoni watch`, for Python."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Generic

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.group import Groups
from catoni_cli.analysis.rows.history import ReadingHistory
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.analysis.rows.stretch import Source
from catoni_cli.analysis.watching.alarm import AlarmWatch, alarm_question
from catoni_cli.analysis.watching.follower import Follower, Found
from catoni_cli.analysis.watching.watch import NEVER, Watch
from catoni_cli.library.observations import rows_of
from catoni_cli.model.alarms import Alarms
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Side
from catoni_cli.model.gate import NO_GATE, Gate
from catoni_cli.model.interval import Intervals
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.model.quantity import Mean, compared
from catoni_cli.numerics.arrays import require


class _Batches(Generic[Found]):
    """Hands batches of rows to one follower, which the first of them sets up."""

    def __init__(
        self, kind: Callable[[Source, Question], Follower[Found]], question: Question
    ) -> None:
        self._kind: Callable[[Source, Question], Follower[Found]] = kind
        self._question = question
        self._watch: Follower[Found] | None = None
        self._form: object = None
        self._history: ReadingHistory | None = None

    @property
    def stopped(self) -> bool:
        """Whether the alarm is raised, the gate decided, or every series has drifted.

        No more rows are taken.
        """
        return self._watch is not None and self._watch.stopped

    def _fed(self, values: Any) -> tuple[Found | None, Source]:
        require(not self.stopped, "this watcher has stopped; start a new one")
        with rows_of(values, self._question, self._history) as source:
            self._history = source.history
            # The labels say which group a row is in, whatever their column is called.
            names = source.columns.names(
                *(role for role in ColumnRole if role is not ColumnRole.BY)
            )
            form = source.steps, names, source.truths
            if self._watch is None:
                self._watch, self._form = self._kind(source, self._question), form
            require(
                form == self._form,
                "every batch needs the columns, types and options of the first",
            )
            watch, groups = self._watch, Groups(source.labellings)
            stretches = iter(source.stretches)
            for stretch in stretches:
                list(watch.take(stretch, groups, NEVER))
                if watch.stopped:
                    watch.check(stretches, groups, whole=True)
                    break
        if (last := watch.last()) is None:
            return None, source
        notices = tuple(source.closing_notices()) + last[0].notices
        return replace(last[0], notices=notices), source


class Watcher(_Batches[Intervals]):
    """Intervals for the true mean of each column and group of a stream, at all times at once.

    With probability at least 1 - eps, each interval holds after every call of `extend`, if
    the values are independent, share a mean, come in arrival order and are as `known` says.
    So you may look, and stop, whenever you like. The numbers are those of `catoni watch`,
    however the rows are batched.

    Args:
        known: `Assumptions` with a finite range, a variance above 0, or both.
        eps: the chance that an interval ever misses.
        side: "lower" or "upper" spends all of eps on that end; "both" by default.
        gate: a `Gate`, which sets the side and is tested at every row.
        joint: share eps, so that all the intervals hold at once.
        versus: the label of a group. Each other group's mean less this one's is bounded.
            The labels must be independent of the values, and each arm's mean constant.

    >>> watcher = Watcher(Assumptions(binary=True), gate=Gate(at_least=0), versus="A")
    >>> found = watcher.extend(Observations([0, 1, 1, 1] * 50, by=["A", "B"] * 100))
    >>> found["B"].verdict, watcher.stopped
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
            known=known,
            eps=(eps,),
            side=side,
            gate=gate,
            joint=joint,
            quantities=compared([Mean()], versus),
        )
        super().__init__(Watch, question)

    def extend(self, values: Any) -> Intervals | None:
        """Take the next rows, and return the intervals; None while only a baseline has come.

        A series that has drifted has NaN for its ends, and a `note`. A gate answers for all
        the rows and groups given so far, as for a file. Drift past the row that decides
        it, a variance that the values reject, or neighbouring rows so alike that its verdict
        could change (unless they are marked `independent`), raises `InputError`.

        Args:
            values: `Observations`, or anything that it takes, in the same form each time.
        """
        (found, source), watch = self._fed(values), self._watch
        assert isinstance(watch, Watch)
        if found is not None and self._question.gate and found.passed:
            if not watch.stopped:
                watch.check((), Groups(source.labellings), whole=True)
            watch.require_all_matched()
            source.history.refuse_misses()
        return found


class Alarm(_Batches[Alarms]):
    """Stop at the row that shows a stream's true mean to have passed a limit at some time.

    The mean may change as it likes. While it stays within the limit, the chance of ever
    raising the alarm is at most eps, if the values are independent, come in arrival order
    and are as `known` says. Columns and groups share eps.

    Args:
        known: `Assumptions` with a range: `above` needs its low end, and `below` its high.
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
        super().__init__(AlarmWatch, alarm_question(known, eps, above, below))

    def extend(self, values: Any) -> Alarms:
        """Take the next rows, up to any that raises the alarm.

        The result has the arrays `column`, `group`, `n`, `missing`, `mean`, `alarm` and
        `assumes`, with an entry for each series.

        Args:
            values: `Observations`, or anything that it takes, in the same form each time.
        """
        found, source = self._fed(values)
        assert found is not None  # an empty batch is refused
        if self.stopped:
            source.history.refuse_misses()
        return found
