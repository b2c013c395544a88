"""One pass over a table: filter, look for summaries and rivals, and convert."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.wording import listed, quoted
from catoni_cli.reading.labels import Filter
from catoni_cli.reading.layout.columns import refuse_rivals
from catoni_cli.reading.layout.summaries import Summaries, label_columns
from catoni_cli.reading.numbers import NumberColumn, convert_all
from catoni_cli.reading.rows import RowError, Rows
from catoni_cli.reading.settings import Batch, Request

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
        self._filters = [Filter(one, table.names[one.column]) for one in request.where]
        others = [index for index in table.beside(request) if index not in used]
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
        )
        named = used | set(request.text_columns)
        self._rivals = [
            index
            for index in range(
                table.unnumbered, len(table.names) if request.guessed else 0
            )
            if index not in named
            and not (table.holds_numbers(index) and table.counts_rows(index))
        ]
        beside = map(table.unit_column, request.number_columns)
        self._units = [None if at in request.labels else at for at in beside]
        self._seen = self._kept = 0

    def batches(self) -> Iterator[Batch]:
        try:
            yield from self._batches()
        finally:  # a stream may be left before its end
            self._note()

    def _batches(self) -> Iterator[Batch]:
        watched = [*self._labelling, *self._rivals]
        held: list[Rows] = []
        units = (at for at in self._units if at is not None)
        request = self._request._replace(labels=(*self._request.labels, *units))
        for rows in self._table.rows(request, watched, self._columns):
            if not len(rows := self._filtered(rows)):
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
        if self._filters and len(rows):
            masks = [
                one.keeps(rows.texts[one.condition.column]) for one in self._filters
            ]
            rows = rows[np.flatnonzero(np.logical_and.reduce(masks))]
        self._kept += len(rows)
        return rows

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
                cell = self._table.cell_at(rows.place_of(error.row), error.column)
                summary = self._summaries.behind_fault(rows, error.row)
                found = error.row, summary or InputError(f"{cell}: {error.message}")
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
        numbers = convert_all(self._columns, rows.numbers)
        if self._labelling and self._table.settings.takes_words:
            # What a cell matches says nothing of sums and means.
            self._summaries.take(
                rows, np.broadcast_to(np.nan, (len(numbers), len(rows)))
            )
        elif self._labelling:
            self._summaries.take(rows, numbers)
        codes = []
        for labels, index in zip(self._table.labels, self._request.labels, strict=True):
            codes.append(labels.codes(rows.texts[index]))
            if (
                index in self._request.filled_labels
                and (blank := labels.is_blank(codes[-1])).any()
            ):
                raise RowError(
                    int(blank.argmax()), index, "the label is empty; fill it in"
                )
        return Batch(list(numbers), codes)

    def _conclude(self) -> None:
        self._summaries.finish()
        if not self._seen:
            raise InputError("the table has no data rows; check the step that made it")
        if not self._kept:
            failed = [
                one for one in self._filters if one.matched == one.condition.negated
            ]
            choices = "; ".join(one.choices for one in failed or self._filters)
            raise InputError(f"--where keeps no row; {choices}")

    def _note(self) -> None:
        notices = self._table.notices
        for column in self._columns:
            if column.rule.equals is not None and not column.matched:
                seen = (
                    f"; the first are {listed(column.examples)}"
                    if column.examples
                    else ""
                )
                notices.append(f"no cell equals {quoted(column.rule.equals)}{seen}")
        notices += [one.unmatched for one in self._filters if not one.matched]
        notices += [column.respelled for column in self._columns if column.respelled][
            :2
        ]
