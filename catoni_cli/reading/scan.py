"""One pass over a table: filter, look for summaries and rivals, and convert."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.labels import Matcher
from catoni_cli.reading.layout.columns import refuse_rivals
from catoni_cli.reading.layout.summaries import Summaries, label_columns
from catoni_cli.reading.matching import Matching
from catoni_cli.reading.numbers import NumberColumn, convert_all
from catoni_cli.reading.rows import Numbers, RowError, Rows
from catoni_cli.reading.selection import RowSelector
from catoni_cli.reading.settings import Array, Batch, NumberRule, Request

if TYPE_CHECKING:
    from catoni_cli.reading.table import Table

_ROWS_TO_SETTLE = 100_000  # how far to look for a cell that shows the decimal mark


class Scan:
    def __init__(self, table: "Table", request: Request) -> None:
        self._table, self._request = table, request
        settings, used = table.settings, set(request.number_columns)
        trust_point = table.trusts_point()
        self._columns = [
            NumberColumn(rule, settings, trust_point) for rule in request.numbers
        ]
        marks = table.decimal_marks
        self._matching = Matching(marks, settings.literal, settings.na_tokens)
        self._matcher = Matcher(self._matching)
        self._selector = RowSelector(request, settings, self._matching, trust_point)
        # Beside counts, the words that are matched may well label a total.
        counted = any(rule.kind == "count" for rule in request.numbers)
        words = {
            rule.column for rule in request.numbers if counted and rule.text_columns
        }
        others = sorted({*table.beside(request)} - used | words)
        self._labelling = (
            [] if settings.skip_footer == 0 else label_columns(table.sample, others)
        )
        self._summaries = Summaries(
            table.names,
            self._labelling,
            table.sample,
            len(self._columns),
            table.footer_flag,
            settings.live,
            all(rule.kind == "count" or rule.text_columns for rule in request.numbers)
            and counted,
        )
        named = used | {*request.text_columns, *(one.column for one in request.where)}
        self._rivals = [
            index
            for index in range(
                table.unnumbered, len(table.names) if request.guessed else 0
            )
            if index not in named
            and not (table.holds_numbers(index) and table.counts_rows(index))
        ]
        self._units = list(map(self._unit_column, request.numbers))
        self._seen = self._kept = 0

    def _unit_column(self, rule: NumberRule) -> int | None:
        """The column whose cells give the unit that all of this rule's numbers must have."""
        column = self._table.unit_column(rule.column) if rule.is_measurement else None
        labels = self._request.labels
        if column not in labels or column in self._request.filled_labels:
            return column
        # It is a --by column, so values in different units are not pooled.
        if rule.unit is not None:
            rule.unit.by_group = self._table.labels[labels.index(column)]
        return None

    def batches(self) -> Iterator[Batch]:
        try:
            yield from self._batches()
        finally:  # a stream may be left before its end
            self._note()

    def _batches(self) -> Iterator[Batch]:
        watched = [*self._labelling, *self._rivals]
        held: list[Rows] = []
        units = (at for at in self._units if at is not None)
        tested = self._selector.tested_numbers
        request = self._request._replace(
            numbers=(*self._request.numbers, *(one.rule for one in tested)),
            labels=(*self._request.labels, *units),
        )
        read = self._table.rows(request, watched, self._columns + tested)
        for rows in map(self._filtered, read):
            if not len(rows):
                continue
            for column, cells in zip(self._columns, rows.numbers, strict=True):
                column.study(cells)
            held.append(rows)
            waiting = any(column.in_doubt for column in self._columns)
            patient = (
                not self._table.settings.live and sum(map(len, held)) < _ROWS_TO_SETTLE
            )
            if not (waiting and patient):
                yield from self._released(held)
        yield from self._released(held)
        self._conclude()

    def _filtered(self, rows: Rows) -> Rows:
        self._seen += len(rows)
        try:
            rows = self._selector.select(rows)
        except RowError as error:
            raise self._placed(rows, error) from None
        self._kept += len(rows)
        return rows

    def _placed(self, rows: Rows, error: RowError) -> InputError:
        cell = self._table.cell_at(rows.place_of(error.row), error.column)
        return InputError(f"{cell}: {error.message}")

    def _released(self, held: list[Rows]) -> Iterator[Batch]:
        for column in self._columns:
            column.stop_waiting()
        while held:
            yield from self._up_to_fault(held.pop(0))

    def _up_to_fault(self, rows: Rows) -> Iterator[Batch]:
        """The rows before a fault come out first, as they would from a slow pipe."""
        found = self._summaries.first_certain(rows)
        if found is None:
            try:
                batch = self._converted(rows)
            except RowError as error:
                summary = self._summaries.behind_fault(rows, error.row)
                found = error.row, summary or self._placed(rows, error)
            else:
                yield batch
                return
        row, fault = found
        if row:
            yield from self._up_to_fault(rows[np.arange(row)])
        raise fault

    def _converted(self, rows: Rows) -> Batch:
        refuse_rivals(rows, self._rivals)
        for column, at in zip(self._columns, self._units, strict=True):
            column.units_beside = None if at is None else rows.texts[at]
        if any(column.rule.text_columns for column in self._columns):
            numbers: Numbers = [
                self._matched(column, rows)
                if column.rule.text_columns
                else column.convert(cells)
                for column, cells in zip(self._columns, rows.numbers, strict=True)
            ]
        else:
            numbers = convert_all(self._columns, rows.numbers)
        for column, own in zip(self._columns, numbers, strict=True):
            if (place := column.rule.at_most) is not None:
                column.require_at_most(own, numbers[place])
        if self._labelling and self._table.settings.takes_words:
            # What a cell matches says nothing of sums and means.
            unknown = np.broadcast_to(np.nan, len(rows))
            kinds = (column.rule.kind for column in self._columns)
            counts = [
                own if kind == "count" else unknown
                for kind, own in zip(kinds, numbers, strict=True)
            ]
            self._summaries.take(rows, counts)
        elif self._labelling:
            self._summaries.take(rows, numbers)
        codes = []
        for labels, index in zip(self._table.labels, self._request.labels, strict=True):
            codes.append(labels.codes(rows.texts[index]))
            if index not in self._request.filled_labels:
                continue
            if (row := labels.first_missing(codes[-1], self._matching)) is not None:
                label = str(rows.texts[index].at(row))
                cause = f"{quoted(label)} is a missing label; fill it in, or pass --literal if it is a real one"
                raise RowError(
                    row,
                    index,
                    cause if label.strip() else "the label is empty; fill it in",
                )
        return Batch(list(numbers), codes)

    def _matched(self, column: NumberColumn, rows: Rows) -> Array:
        rule, cells = column.rule, rows.texts[column.rule.column]
        if rule.equals:
            values = rule.equals.found_in(cells, self._matching, rule.column)
        else:
            assert rule.matches is not None
            values = self._matcher.matches(cells, rows.texts[rule.matches], rule.column)
            gaps = np.flatnonzero(np.isnan(values) & bool(rule.missing_remedy))
            if gaps.size and not self._matching.is_missing(str(cells.at(gaps[0]))):
                cause = f"the cell is a missing value; {rule.missing_remedy}"
                raise RowError(int(gaps[0]), rule.matches, cause)
        column.require_allowed(cells, values)
        return values

    def _conclude(self) -> None:
        self._summaries.finish()
        if not self._seen:
            raise InputError("the table has no data rows; check the step that made it")
        if not self._kept:
            seen = {
                f"; column {quoted(one.name)} has {one.sought.seen}": None
                for _, one in self._selector.by_text
                if not one.sought.spellings
            }
            raise InputError(
                f"--where keeps no row{''.join(seen) or '; check its conditions'}"
            )

    def _note(self) -> None:
        self._table.notices += [
            f"no row has {quoted(one.where.text)} in column {quoted(one.name)}"
            for _, one in self._selector.by_text
            if not one.sought.spellings
        ]
        respelled = [column.respelled for column in self._columns if column.respelled]
        self._table.notices += respelled[:2]
