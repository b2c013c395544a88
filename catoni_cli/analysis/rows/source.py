"""The one entrance: from tables, in files or in memory, to stretches of rows."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.columns import Places, conditions, places_in
from catoni_cli.analysis.rows.history import LabelColumn, ReadingHistory
from catoni_cli.analysis.rows.percentages import in_percentage_points
from catoni_cli.analysis.rows.steps import Steps
from catoni_cli.analysis.rows.stretch import Labelling, Source, Stretch
from catoni_cli.errors import InputError
from catoni_cli.model.limits import MAX_N
from catoni_cli.model.wording import listed
from catoni_cli.numerics.arrays import require
from catoni_cli.reading.cells import name_key
from catoni_cli.reading.dropped_groups import DroppedGroups
from catoni_cli.reading.filters import Filter, filters_on
from catoni_cli.reading.labels import JointCodes, Labels
from catoni_cli.reading.matching import Sought
from catoni_cli.reading.settings import Batch, NumberRule, Request, Unit
from catoni_cli.reading.table import Table


class Input(NamedTuple):
    name: str
    table: Callable[[], AbstractContextManager[Table]]


@contextmanager
def opened(
    inputs: Sequence[Input],
    steps: Steps,
    question: Question,
    history: ReadingHistory | None = None,
) -> Iterator[Source]:
    """Each of several inputs is a group, and they share their labels.

    A `history` carries on from an earlier batch of the same stream.
    """
    require(
        len({one.name for one in inputs}) == len(inputs),
        "a FILE is given twice; each is a group of its own, so give it once",
    )
    with ExitStack() as cleanup:
        with _errors_placed(inputs, 0):
            first = cleanup.enter_context(inputs[0].table())
            reader = _Reader(inputs, first, steps, question, history)
        yield Source(
            stretches=cleanup.enter_context(closing(reader.stretches())),
            steps=reader.with_own_names(),
            truths=reader.truths,
            labellings=reader.labellings(),
            notices=reader.notices,
            question=reader.question,
            history=reader.history,
            decimal_marks=first.decimal_marks,
        )


class _Reader:
    """The first table names the columns, and says whether they hold True and False."""

    def __init__(
        self,
        inputs: Sequence[Input],
        first: Table,
        steps: Steps,
        question: Question,
        history: ReadingHistory | None,
    ) -> None:
        self._inputs, self._first = inputs, first
        self._places = places = places_in(first, steps)
        alike = places.cells + (
            [places.companion] if steps.proxy and places.companion is not None else []
        )
        self.truths = not (steps.of_matches or steps.per or steps.label) and all(
            map(first.holds_truths, alike)
        )
        self._groups = len(places.by) - len(steps.strata)
        self.history = history or _new_history(first, places, steps, question)
        self._labels = [column.labels for column in self.history.label_columns]
        self._as_typed = question, steps
        where = conditions(first, self.history.filters)
        is_measured = not (steps.of_matches or steps.totals)
        if is_measured and first.first_unit(places.values[0], where) == "%":
            question, steps = in_percentage_points(question, steps)
        self.question, self._steps = question, steps
        self._cells = steps.known_of_cells(question.known, truths=self.truths)
        self._units = JointCodes(len(places.unit))
        self.notices: list[str] = []

    def _require_units_as_assumed(self) -> None:
        """The first rows settled what a % sign means, so later rows must not say otherwise."""
        for unit in self.history.unit_names:
            as_meant = self._as_typed
            if unit == "%":
                as_meant = in_percentage_points(*as_meant)
            question, steps = as_meant
            require(
                (question.known, question.gate, steps.above)
                == (self.question.known, self.question.gate, self._steps.above),
                "some values are percentages and the first are not, or the reverse, so a % "
                "sign in a flag is ambiguous; write its number in the data's own units",
            )
        if self.question.versus is not None:
            self.history.require_comparable_units(self.question.versus)

    def with_own_names(self) -> Steps:
        def name(index: int | None) -> str | None:
            return None if index is None else self._first.title(index)

        steps, places = self._steps, self._places
        unit = tuple(map(self._first.title, places.unit))
        return replace(
            steps,
            columns=tuple(map(self._first.title, places.values)),
            matches=name(places.matches),
            minus=name(places.minus),
            per=None if steps.per is None else name(places.companion),
            proxy=steps.proxy and name(places.companion),
            strata=tuple(map(self._first.title, places.by[self._groups :])),
            label=None if steps.label is None else name(places.companion),
            count=name(places.counts),
            cluster=steps.cluster and unit,
            average=steps.average and unit,
            pair=steps.pair and unit,
        )

    def labellings(self) -> tuple[Labelling, ...]:
        by = tuple(labels.names for labels in self._labels[: len(self._places.by)])
        if len(self._inputs) == 1:
            return by
        return (lambda codes: [self._inputs[at].name for at in codes], *by)

    def stretches(self) -> Generator[Stretch, None, None]:
        for number, one in enumerate(self._inputs):
            with _errors_placed(self._inputs, number), ExitStack() as cleanup:
                table = cleanup.enter_context(one.table()) if number else self._first
                places = places_in(table, self._steps) if number else self._places
                self._require_same_columns(table, places)
                request = self._request(table, places, one.name)
                try:
                    for batch in table.batches(request, self._labels):
                        self._require_units_as_assumed()
                        if table.settings.live:  # a stream may never end
                            self.history.refuse_case_variants(is_complete=False)
                        yield self._stretch(batch, places, number)
                finally:  # a stream may be left before its end
                    self.notices += [
                        _placed(self._inputs, number, one) for one in table.notices
                    ]
        self.history.refuse_case_variants(is_complete=True)

    def _require_same_columns(self, table: Table, places: Places) -> None:
        names, own = self._places.names_in(self._first), places.names_in(table)
        same = len(own) == len(names)
        if table.has_header and self._first.has_header:
            same = list(map(name_key, own)) == list(map(name_key, names))
        require(
            same,
            f"its columns in use are {listed(own)}, not {listed(names)}; name them with -c, or rename them",
        )

    def _request(self, table: Table, places: Places, input_name: str) -> Request:
        steps, cells, history = self._steps, self._cells, self.history
        ends = (-math.inf, math.inf) if steps.clip else (cells.low, cells.high)
        can_fill = cells.bounded or steps.above is not None
        remedy = steps.missing.remedy(
            can_fill=can_fill and not (steps.proxy or steps.classes)
        )
        plain = NumberRule(0, *ends, remedy, "binary" if cells.binary else "any")
        matched = plain._replace(
            equals=history.equals, matches=places.matches, may_be_words=True
        )
        own, beside = (matched, plain) if steps.companion is None else (plain, plain)
        if steps.label is not None:
            beside = matched._replace(low=0, high=1, kind="label")
        if steps.proxy is not None:
            own, beside = matched._replace(missing_remedy=None), matched
        if steps.classes:  # as numbers, they only say which cells are missing
            own = beside = plain._replace(equals=Sought("any class"))
        if steps.totals:
            own = NumberRule(0, 0, MAX_N, remedy, "count", at_most=len(places.cells))
        rules = [
            own._replace(column=index, unit=unit)
            for index, unit in zip(places.cells, history.value_units, strict=True)
        ]
        if places.companion is not None:
            rules.append(
                beside._replace(column=places.companion, unit=history.companion_unit)
            )
        if places.counts is not None:
            rules.append(
                NumberRule(
                    places.counts, 0, MAX_N, "every row needs its count", "count"
                )
            )
        group_columns, dropped_groups = len(history.group_columns), None
        may_drop_groups = not steps.missing.gated or steps.missing.asked == "skip"
        if steps.where and group_columns and not may_drop_groups:
            dropped_groups = history.dropped_groups.setdefault(
                input_name, DroppedGroups(group_columns)
            )
        return Request(
            numbers=tuple(rules),
            labels=(*places.by, *places.unit),
            filled_labels=(*places.by[self._groups :], *places.unit),
            where=conditions(table, history.filters),
            group_columns=group_columns,
            dropped_groups=dropped_groups,
            guessed=not steps.columns and not steps.of_matches,
        )

    def _stretch(self, batch: Batch, places: Places, number: int) -> Stretch:
        numbers = iter(batch.numbers)
        columns = [next(numbers) for _ in places.values]
        minus, companion, counts = (
            None if place is None else next(numbers)
            for place in (places.minus, places.companion, places.counts)
        )
        if self._steps.totals and counts is not None:  # each row's rate, so often
            columns = [successes / np.maximum(counts, 1) for successes in columns]
        keys = batch.codes[: len(places.by)]
        if len(self._inputs) > 1:
            keys.insert(0, np.full(columns[0].size, number, dtype=np.int32))
        units = self._units.codes(batch.codes[len(places.by) :])
        return Stretch(columns, minus, counts, tuple(keys), units, companion)


def _new_history(
    table: Table, places: Places, steps: Steps, question: Question
) -> ReadingHistory:
    filters = [Filter(condition) for condition in steps.where]
    where = conditions(table, filters)
    classes = 2 if steps.classes else 0
    flags = ["--by"] * (len(places.by) - len(steps.strata) - classes)
    flags += ["--strata"] * len(steps.strata) + [""] * classes
    dependence = (
        "--pair" if steps.pair else "--average" if steps.average else "--cluster"
    )
    flags += [dependence] * len(places.unit)
    # Columns that are subtracted or ranked share a unit, as each does across tables.
    shared = Unit() if steps.minus or steps.proxy or steps.all_columns else None
    value_units = [shared or Unit() for _ in places.cells]
    if steps.sizes and steps.sizes.unit:
        for unit in value_units:
            unit.name = steps.sizes.unit
    return ReadingHistory(
        steps=steps,
        versus=question.versus,
        header=table.names if table.has_header else [],
        filters=filters,
        equals=None if steps.equals is None else Sought(steps.equals),
        label_columns=[
            LabelColumn(flag, table.title(index), Labels(), filters_on(index, where))
            for flag, index in zip(flags, (*places.by, *places.unit), strict=True)
        ],
        value_units=value_units,
        companion_unit=shared or Unit(),
    )


def _placed(inputs: Sequence[Input], number: int, message: str) -> str:
    if len(inputs) == 1 or message.startswith("cannot read"):
        return message
    return f"{inputs[number].name}: {message}"


@contextmanager
def _errors_placed(inputs: Sequence[Input], number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(_placed(inputs, number, error.message)) from None
