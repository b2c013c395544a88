"""Follow a stream's rows, up to the one that shows a mean to have passed a limit."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.group import Groups
from catoni_cli.analysis.rows.stretch import Source, Stretch
from catoni_cli.analysis.rows.transform import Transform, Values
from catoni_cli.analysis.watching.looks import Key
from catoni_cli.analysis.watching.records import stream_caveat
from catoni_cli.analysis.watching.roster import NO_VALUES, Roster
from catoni_cli.intervals.batches import places_of_each
from catoni_cli.intervals.streams.detector import NO_WEALTH, Detector
from catoni_cli.model.alarms import Alarms
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import NO_GATE, Gate
from catoni_cli.model.percentage import refuse_percentage
from catoni_cli.model.wording import with_unit
from catoni_cli.numerics.arrays import Array, quiet, require, shown, texts

_ASSUMES = "independent values, whose mean may change, in arrival order"
_FILLED = "; missing cells are filled with the end of the range that raises no alarm"


class _Series(NamedTuple):
    sums: Array = np.zeros(3)  # n, the missing cells, and the values' total
    wealth: Array = NO_WEALTH
    raised: bool = False
    told: bool = False  # its latest row got a record


def alarm_question(
    known: Assumptions, eps: float, above: float | None, below: float | None
) -> Question:
    """An alarm refutes a gate at its limit, and its rows are read as strictly as a gate's."""
    require(
        (above is None) != (below is None),
        "an alarm takes one limit: --alarm-above or --alarm-below",
    )
    return Question(known=known, eps=(eps,), gate=Gate(below, above), joint=True)


class AlarmWatch:
    """`question` is an `alarm_question`. The series share its eps."""

    def __init__(self, source: Source, question: Question) -> None:
        self.transform = Transform(source, replace(question, gate=NO_GATE))
        known, (limit,) = self.transform.known, question.gate.thresholds
        above = question.gate.at_most is not None
        if (known.low, known.high) != (0, 1) and not self.transform.cells.binary:
            refuse_percentage("--alarm-above" if above else "--alarm-below", limit)
        self._detector = Detector(known, "above" if above else "below", limit)
        self._roster = Roster(question, source)
        self.grouped = bool(source.labellings)
        self._series: dict[Key, _Series] = {}
        self.stopped = False

    def take(self, stretch: Stretch, groups: Groups, every: int) -> Iterator[Alarms]:
        """The records that fall due. Those of the alarm's row are left to `last`."""
        places = self._roster.places(stretch, groups)
        self._roster.require_few()
        transform = copy(self.transform)  # it counts what it clips
        moved, due, stop = self._step(transform.values(stretch), places, every)
        if stop is not None:
            transform, part = copy(self.transform), slice(stop + 1)
            values = transform.values(stretch.subset(part))
            moved, due, _ = self._step(values, places[part], every)
        self._series |= moved
        self.transform, self.stopped = transform, stop is not None
        if due.size:
            yield self._records(due)

    def _step(
        self, columns: list[Values], places: Array, every: int
    ) -> tuple[dict[Key, _Series], Array, int | None]:
        """The series that these rows move, the looks that fall due, and the alarm's row."""
        moved, looks, stops = {}, [], []
        for rows in places_of_each(places):
            for column, values in enumerate(columns):
                key = int(places[rows[0]]), column
                moved[key], due, stop = self._advance(key, values, rows, every)
                looks.append(due)
                stops += stop
        due = np.concatenate(looks)
        if stops:
            due = due[due[:, 0] < min(stops)]
            for column in range(len(columns)):
                key = int(places[min(stops)]), column
                moved[key] = moved[key]._replace(told=False)
        in_order = due[due[:, 0].argsort(kind="stable"), 1:]
        return moved, in_order, min(stops, default=None)

    def _advance(
        self, key: Key, values: Values, rows: Array, every: int
    ) -> tuple[_Series, Array, list[int]]:
        before = self._series.get(key, _Series())
        own = values.subset(rows)
        missing = (
            np.zeros(rows.size, dtype=bool) if own.missing is None else own.missing
        )
        kept = ~missing | self.transform.missing.fills
        steps = [kept, missing, np.where(kept, (own.least + own.most) / 2, 0)]
        sums = np.column_stack([before.sums, steps]).cumsum(axis=1)[:, 1:]
        # A filled cell must never be evidence.
        quietest = own.least if self._detector.direction == "above" else own.most
        wealth, at = self._detector.advance(
            before.wealth, before.sums[0], quietest[kept], self._roster.level(key[0])
        )
        due = np.flatnonzero(kept)[every - 1 - int(before.sums[0]) % every :: every]
        looks = np.zeros((due.size, 7))
        looks[:, 0], looks[:, 1:3], looks[:, 3:6] = rows[due], key, sums[:, due].T
        told = due.size > 0 and due[-1] == rows.size - 1
        after = _Series(sums[:, -1].copy(), wealth, at is not None, told)
        return after, looks, [] if at is None else [rows[kept][at]]

    def last(self) -> tuple[Alarms, Array] | None:
        """Each series as it stands, and whether that is news since its last record."""
        if not (series := sorted(self._series.items())):
            return None
        found = self._records(
            np.array([[*key, *one.sums, one.raised] for key, one in series])
        )
        notices = self.transform.notices(found.missing.sum())
        news = np.array([not one.told for _, one in series])
        return replace(found, notices=notices), news

    def check(self, further: Iterable[Stretch], groups: Groups, *, whole: bool) -> None:
        """Read the rows at hand: only a table's end may show that its first row is a total."""
        for _ in further:
            pass

    def conclude(self, last: Alarms | None) -> Alarms:
        require(last is not None and last.n.any(), NO_VALUES)
        assert last is not None
        return last

    @property
    def missing_caveat(self) -> str:
        rule = self.transform.missing
        return _FILLED if rule.fills else rule.caveat

    @quiet
    def _records(self, looks: Array) -> Alarms:
        groups, columns, n, missing, total, raised = looks.T
        detector, transform, roster = self._detector, self.transform, self._roster
        subject = transform.subject
        assumes = (
            f"{_ASSUMES}, {transform.known.range_words()}{stream_caveat(transform)}"
        )
        return Alarms(
            past=f"{detector.direction} {with_unit(shown(detector.limit), subject.unit)}",
            subject=subject,
            eps=roster.asked.eps,
            working=detector.working(roster.level(int(groups[0]))),
            column=texts(transform.names)[columns.astype(int)],
            group=texts(roster.names)[groups.astype(int)],
            n=n,
            missing=missing,
            mean=total / n,
            alarm=raised > 0,
            assumes=texts([assumes, assumes + self.missing_caveat])[
                (missing > 0).astype(int)
            ],
        )
