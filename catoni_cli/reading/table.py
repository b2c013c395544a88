"""What every format of table offers: named columns, filtered and converted in one way."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.wording import listed, quoted
from catoni_cli.reading.cells import is_missing, name_key
from catoni_cli.reading.labels import Filter, Labels
from catoni_cli.reading.layout.columns import (
    counts_rows,
    holds_numbers,
    refuse_rivals,
    shares_a_unit,
)
from catoni_cli.reading.layout.summaries import Summaries, label_columns
from catoni_cli.reading.numbers import NumberColumn
from catoni_cli.reading.rows import RowError, Rows
from catoni_cli.reading.settings import MAX_COLUMNS, Batch, Request, Settings

_ROWS_TO_SETTLE = 100_000  # how far to look for a cell that shows the decimal mark
_CELLS_INSPECTED = 100_000


class Table(ABC):
    """`sample` holds the first rows as text. `labels` and `notices` grow as it is read."""

    has_header = True
    unnumbered = 0  # leading columns that positions do not count

    def __init__(
        self, names: list[str], sample: list[list[str]], settings: Settings
    ) -> None:
        if len(names) > MAX_COLUMNS:
            raise InputError(
                f"the table has {len(names)} columns, past the limit of {MAX_COLUMNS}; "
                "transpose or cut it"
            )
        self._given_names = names
        self.names = [
            name or str(position)
            for position, name in enumerate(names, 1 - self.unnumbered)
        ]
        self.sample, self.settings = sample, settings
        self.notices: list[str] = []
        self.labels: list[Labels] = []

    @abstractmethod
    def rows(
        self, request: Request, watched: list[int], columns: list[NumberColumn]
    ) -> Iterator[Rows]:
        """The cells asked for, and the `watched` columns as text."""

    def trusts_point(self) -> bool:
        """Whether 1.234 is a decimal, if nothing in its column says otherwise."""
        return True

    def beside(self, request: Request) -> Sequence[int]:
        """The columns that could label the rows of this request."""
        return range(len(self.names))

    def find(self, wanted: str) -> int:
        """The column with this name, or else at this position."""
        matches = self._by_name.get(name_key(wanted), [])
        matches = [at for at in matches if self.names[at] == wanted.strip()] or matches
        if len(matches) > 1:
            positions = " or ".join(str(at + 1 - self.unnumbered) for at in matches[:5])
            raise InputError(
                f"several columns are called {quoted(wanted)}; choose by position: {positions}"
            )
        if matches:
            return matches[0]
        position = int(wanted) if wanted.strip().isdecimal() and len(wanted) < 9 else 0
        if 1 <= position <= len(self.names) - self.unnumbered:
            return position - 1 + self.unnumbered
        raise no_such_column(wanted, self.names)

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            places.setdefault(name_key(name), []).append(index)
        return places

    def numeric(self, besides: Sequence[int] = ()) -> list[int]:
        """The columns that hold numbers, less the row counters."""
        columns = sorted({*range(self.unnumbered, len(self.names))} - {*besides})
        if (
            len(self.names) == 1 or not self.sample
        ):  # then reading will say what is wrong
            return columns[:1]
        found = [index for index in columns if self.holds_numbers(index)]
        measured = [index for index in found if not self.counts_rows(index)]
        with_units = (index for index in columns if shares_a_unit(self._head_of(index)))
        return measured or list(with_units) or ([] if self.has_header else found)

    def holds_numbers(self, index: int) -> bool:
        cells = self._head_of(index)
        # A stream cannot wait to see whether an empty column fills up.
        awaited = self.settings.live and self.has_header and all(map(is_missing, cells))
        return awaited or holds_numbers(cells)

    def counts_rows(self, index: int) -> bool:
        if index and not (self.has_header and self._given_names[index]):
            return False
        return counts_rows(
            self._given_names[index], self._head_of(index), self.has_header
        )

    def _head_of(self, index: int) -> list[str]:
        rows = self.sample[: max(3, _CELLS_INSPECTED // len(self.names))]
        tokens = self.settings.na_tokens
        return [
            "" if row[index].strip().casefold() in tokens else row[index]
            for row in rows
        ]

    def holds_truths(self, index: int) -> bool:
        """Whether the column starts with nothing but True and False."""
        cells = {
            cell.strip().casefold()
            for cell in self._head_of(index)
            if not is_missing(cell)
        }
        return bool(cells) and cells <= {"true", "false"}

    def batches(
        self, request: Request, labels: list[Labels] | None = None
    ) -> Iterator[Batch]:
        """With `labels` from another table, the same label gets the same code."""
        self.labels = labels or [Labels() for _ in request.labels]
        return _Reading(self, request).batches()

    def read(self, request: Request) -> Batch:
        """All the rows at once."""
        # A bytearray grows in place, so the peak stays near the size of the result.
        numbers = [bytearray() for _ in request.numbers]
        codes = [bytearray() for _ in request.labels]
        for batch in self.batches(request):
            for store, part in zip(
                numbers + codes, batch.numbers + batch.codes, strict=True
            ):
                store += np.ascontiguousarray(part).data
        return Batch(
            [np.frombuffer(store, np.float64) for store in numbers],
            [np.frombuffer(store, np.int32) for store in codes],
        )


def no_such_column(wanted: str, names: Sequence[str]) -> InputError:
    """Offers the names that hold the wanted one first."""
    likely = sorted(names, key=lambda name: name_key(wanted) not in name_key(name))
    garbled = "" if wanted.isascii() else "; if these look garbled, set --encoding"
    return InputError(
        f"no column is called {quoted(wanted)}; choose from {listed(likely, 20)}{garbled}"
    )


class _Reading:
    """One pass over a table: filter, look for summaries and rivals, and convert."""

    def __init__(self, table: Table, request: Request) -> None:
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
            table.names, self._labelling, table.sample, len(self._columns)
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
        self._seen = self._kept = 0

    def batches(self) -> Iterator[Batch]:
        watched = [*self._labelling, *self._rivals]
        held: list[Rows] = []
        for rows in self._table.rows(self._request, watched, self._columns):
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
                name = quoted(self._table.names[error.column])
                place = rows.place_of(error.row)
                found = error.row, InputError(f"{place}, column {name}: {error}")
            else:
                yield batch
                return
        row, fault = found
        if row:
            yield from self._up_to_fault(rows[np.arange(row)])
        raise fault

    def _converted(self, rows: Rows) -> Batch:
        refuse_rivals(rows, self._rivals)
        pairs = zip(self._columns, rows.numbers, strict=True)
        numbers = [column.convert(cells) for column, cells in pairs]
        if self._labelling:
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
        return Batch(numbers, codes)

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
