"""`catoni watch`, for Python."""

from dataclasses import replace
from typing import Any

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.group import Groups
from catoni_cli.analysis.watching.watch import NEVER, Watch
from catoni_cli.library.observations import rows_of
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Side
from catoni_cli.model.gate import NO_GATE, Gate
from catoni_cli.model.interval import Intervals
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.model.quantity import Mean, compared
from catoni_cli.numerics.arrays import require
from catoni_cli.reading.matching import Sought


class Watcher:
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
        self._question = Question(
            known=known,
            eps=(eps,),
            side=side,
            gate=gate,
            joint=joint,
            quantities=compared([Mean()], versus),
        )
        self._watch: Watch | None = None
        self._form: object = None
        self._sought: Sought | None = None

    @property
    def stopped(self) -> bool:
        """Whether the gate is decided, or every series has drifted. No more rows are taken."""
        return self._watch is not None and self._watch.stopped

    def extend(self, values: Any) -> Intervals | None:
        """Take the next rows, and return the intervals; None while only a baseline has come.

        A series that has drifted has NaN for its ends, and a `note`. A gate answers for all
        the rows and groups given so far, as for a file. Drift past the row that decides
        it, or a variance that the values reject, raises `InputError`.

        Args:
            values: `Observations`, or anything that it takes, in the same form each time.
        """
        require(not self.stopped, "this watcher has stopped; start a new one")
        with rows_of(values, self._question, self._sought) as source:
            self._sought = source.sought
            form = source.steps, source.truths
            if self._watch is None:
                self._watch, self._form = Watch(source, self._question), form
            require(
                form == self._form,
                "every batch needs the columns, types and options of the first",
            )
            watch, groups = self._watch, Groups(source.labellings)
            stretches = iter(source.stretches)
            for stretch in stretches:
                list(watch.take(stretch, groups, NEVER))
                if watch.stopped:
                    break
            if watch.stopped:
                watch.check(stretches, groups, whole=True)
        if (last := watch.last()) is None:
            return None
        found = last[0]
        if self._question.gate and found.passed:
            if not watch.stopped:
                watch.check((), groups, whole=True)
            watch.require_all_matched()
            source.refuse_unmatched()
        return replace(found, notices=(*source.closing_notices(), *found.notices))
