"""What every format of table offers: named columns, filtered and converted in one way."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.wording import listed, quoted
from catoni_cli.reading.cells import (
    FAMILIAR_UNIT,
    are_truths,
    is_missing,
    is_word,
    name_key,
    spelling,
)
from catoni_cli.reading.filters import filters_on, meets_all
from catoni_cli.reading.labels import Labels
from catoni_cli.reading.layout.columns import counts_rows, holds_numbers, shares_a_unit
from catoni_cli.reading.matching import Matching
from catoni_cli.reading.numbers import NumberColumn
from catoni_cli.reading.rows import Rows
from catoni_cli.reading.scan import Scan
from catoni_cli.reading.settings import MAX_COLUMNS, Batch, Condition, Request, Settings

_CELLS_INSPECTED = 100_000
_UNIT_NAMES = ("unit", "units")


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

    @property
    def split_by_spaces(self) -> bool:
        return False

    def trusts_point(self) -> bool:
        """Whether 1.234 is a decimal, if nothing in its column says otherwise."""
        return True

    @property
    def decimal_marks(self) -> str:
        """Both, if the table leaves its own in doubt."""
        return self.settings.decimal or ("." if self.trusts_point() else ".,")

    def footer_flag(self, place: str) -> str | None:
        """The flag that drops the row at this place and the margins below it, if any does."""
        return None

    def unit_column(self, index: int) -> int | None:
        """The column that holds this one's units, if any does."""
        neighbours = [
            other
            for other in (index + 1, index + 2, index - 1)
            if 0 <= other < len(self.names) and self._stands_as_unit(other, index)
        ]
        # JMH's columns are Score, Score Error, Unit, so such a name counts anywhere.
        for other in (*neighbours, *self._columns_named_unit):
            if other != index and self._holds_units_of(other, index):
                return other
        return None

    @cached_property
    def _columns_named_unit(self) -> list[int]:
        indices = range(len(self.names))
        return [index for index in indices if self._last_name(index) in _UNIT_NAMES]

    def _holds_units_of(self, other: int, index: int) -> bool:
        cells = {row[other].strip() for row in self.sample if not is_word(row[index])}
        words = set(filter(is_word, cells))
        units = {word for word in words if re.fullmatch(FAMILIAR_UNIT, word)}
        # A single letter, such as m or g, is a weak sign of a unit.
        has_clear_unit = any(len(unit) > 1 for unit in units)
        is_named_unit = other in self._columns_named_unit
        if units != words:  # the labels us and eu are regions, though us is also a unit
            return has_clear_unit and is_named_unit
        return bool(units) and (has_clear_unit or is_named_unit or self.split_by_spaces)

    def first_unit(self, index: int, where: Sequence[Condition] = ()) -> str:
        """The unit of the column's first number, among the first rows that `where` may keep."""
        unit_column = self.unit_column(index)
        matching = Matching(literal=self.settings.literal)
        for row in self.sample:
            number = spelling(row[index])
            # A bare 0 fits any unit.
            if not number.readable or (number.with_point == 0 and not number.unit):
                continue
            if all(
                meets_all(row[column], filters_on(column, where), matching)
                for column, _ in where
            ):
                beside = "" if unit_column is None else row[unit_column].strip()
                return number.unit or beside
        return ""

    def _stands_as_unit(self, at: int, index: int) -> bool:
        """As in "900 ms", or by its name: beside the value, or as time_unit is to real_time."""
        kind, named, _ = self._last_name(at).partition("unit")
        if at == index + 1:
            return bool(named) or self.split_by_spaces
        if at > index:
            return bool(named and kind) and kind.strip("_ ") in self._last_name(index)
        return bool(named) and not (at and self.holds_numbers(at - 1))

    def _last_name(self, index: int) -> str:
        return self.names[index].casefold().rpartition(".")[2]

    def beside(self, request: Request) -> Sequence[int]:
        """The columns that could label the rows of this request."""
        return range(len(self.names))

    def title(self, index: int) -> str:
        """What a result calls the column."""
        return self.names[index]

    def cell_at(self, place: str, index: int) -> str:
        return f"{place}, column {quoted(self.names[index])}"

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
        # Then reading will say what is wrong.
        if len(self.names) == 1 or not self.sample:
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
        name = self._given_names[index]
        if index and not (self.has_header and name):
            return False
        return counts_rows(name, self._head_of(index), self.has_header)

    def _head_of(self, index: int) -> list[str]:
        rows = self.sample[: max(3, _CELLS_INSPECTED // len(self.names))]
        if not (tokens := self.settings.na_tokens):
            return [row[index] for row in rows]
        return [
            "" if row[index].strip().casefold() in tokens else row[index]
            for row in rows
        ]

    def holds_truths(self, index: int) -> bool:
        """Whether the column starts with nothing but True and False."""
        return are_truths(self._head_of(index))

    def batches(
        self, request: Request, labels: list[Labels] | None = None
    ) -> Iterator[Batch]:
        """With `labels` from another table, the same label gets the same code."""
        self.labels = labels or [Labels() for _ in request.labels]
        return Scan(self, request).batches()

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
