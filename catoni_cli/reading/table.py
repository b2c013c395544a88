"""What every format of table offers: named columns, chosen and converted in one way."""

import os
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from catoni_cli.errors import MAX_RECORDS, InputError
from catoni_cli.reading.cells import (
    NumberColumn,
    UndecidedMark,
    is_number,
    is_word,
    quoted,
    readings,
)
from catoni_cli.reading.settings import MAX_COLUMNS, Batch, Column, Request, Settings

Item = TypeVar("Item")
Result = TypeVar("Result")

_COUNTER_NAMES = {"id", "index", "row", "rownames", "unnamed: 0", "#"}


def name_key(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 12} more" if len(names) > 12 else ""
    return ", ".join(map(quoted, names[:12])) + more


def ahead(
    work: Callable[[Item], Result], items: Iterator[Item]
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, worked out a few items ahead on other cores."""
    from concurrent.futures import Future, ThreadPoolExecutor

    workers = min(os.cpu_count() or 1, 4)
    queue = deque[tuple[Item, Future[Result]]]()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            queue.append((item, pool.submit(work, item)))
            if len(queue) > workers + 1:
                yield queue[0][0], queue.popleft()[1].result()
        for item, future in queue:
            yield item, future.result()


class Table:
    """`sample` holds the first rows as text. `labels` and `notices` grow as the batches are read."""

    place = "line"

    def __init__(
        self, names: list[str], sample: list[list[str]], settings: Settings
    ) -> None:
        if len(names) > MAX_COLUMNS:
            raise InputError(
                f"the table has {len(names)} columns, past the limit of {MAX_COLUMNS}; transpose or cut it"
            )
        self.names, self.sample, self.settings = names, sample, settings
        self.notices: list[str] = []
        self.labels: dict[str, int] = {}
        self.unnumbered = 0  # leading columns that positions do not count
        self._codes: dict[str, int] = {}
        self._columns: list[NumberColumn] = []

    def find(self, wanted: str) -> int:
        """The column with this name, or else at this position."""
        matches = self._by_name.get(name_key(wanted), [])
        matches = [
            index for index in matches if self.names[index] == wanted.strip()
        ] or matches
        if len(matches) > 1:
            positions = " or ".join(
                str(index + 1 - self.unnumbered) for index in matches[:5]
            )
            raise InputError(
                f"several columns are called {quoted(wanted)}; choose by position: {positions}"
            )
        if matches:
            return matches[0]
        if (
            wanted.strip().isdecimal()
            and len(wanted) < 9
            and 1 <= int(wanted) <= len(self.names) - self.unnumbered
        ):
            return int(wanted) - 1 + self.unnumbered
        garbled = "; if these look garbled, set --encoding" * (not wanted.isascii())
        raise InputError(
            f"no column is called {quoted(wanted)}; choose from {listed(self.names)}{garbled}"
        )

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            places.setdefault(name_key(name), []).append(index)
        return places

    def numeric(self, besides: Sequence[int] = ()) -> list[int]:
        """The columns that hold numbers, less a row counter if there is any other."""
        tokens = self.settings.na_tokens
        rows = self.sample[: max(3, 100_000 // len(self.names))]
        found: list[int] = []
        counters: list[int] = []
        for index in range(self.unnumbered, len(self.names)):
            cells = [row[index].strip() for row in rows]
            numbers = sum(map(is_number, cells))
            words = sum(
                is_word(cell) and cell.casefold() not in tokens for cell in cells
            )
            if index not in besides and (
                len(self.names) == 1 or (numbers and numbers >= words)
            ):
                found.append(index)
                if not counters and self._counts_rows(index, cells):
                    counters.append(index)
        return [index for index in found if index not in counters] or found

    def _counts_rows(self, index: int, cells: list[str]) -> bool:
        """Whether the column runs 0, 1, 2 or 1, 2, 3, but for an odd cell or a total at the end."""
        numbers = {
            row: value
            for row, cell in enumerate(cells)
            if (value := readings(cell)[0]) is not None
        }
        if len(numbers) < max(2, len(cells) - 2):
            return False
        if name_key(self.names[index]) in _COUNTER_NAMES:
            return len(set(numbers.values())) == len(numbers) and all(
                value % 1 == 0 for value in numbers.values()
            )
        allowed = len(cells) // 10 > 0
        return any(
            sum(value != row + first for row, value in numbers.items()) <= allowed
            for first in (0, 1)
        )

    def batches(self, request: Request) -> Iterator[Batch]:
        self._columns = [self._column(index, request) for index in request.numbers]
        yield from self._batches(request)
        examples = [column.respelled for column in self._columns if column.respelled]
        self.notices += [
            f"read {quoted(cell)} as {value:.12g}" for cell, value in examples[:2]
        ]

    def read(self, request: Request) -> Batch:
        """All the rows at once."""
        # A bytearray grows in place, so the peak stays near the size of the result.
        stores = [bytearray() for _ in range(len(request.numbers) + 1)]
        for batch in self.batches(request):
            for store, part in zip(stores, [*batch.numbers, batch.codes], strict=True):
                if part is not None:
                    store += np.ascontiguousarray(part).data
        if not stores[0]:
            raise InputError("the table has no data rows; check the step that made it")
        codes = None if request.label is None else np.frombuffer(stores[-1], np.int32)
        return Batch([np.frombuffer(store, np.float64) for store in stores[:-1]], codes)

    def _batches(self, request: Request) -> Iterator[Batch]:
        raise NotImplementedError

    def _column(self, index: int, request: Request) -> NumberColumn:
        return NumberColumn(self.names[index], self.settings, request)

    def _code(self, label: str) -> int:
        if (code := self._codes.get(label)) is None:
            tidy = unicodedata.normalize("NFC", label.strip()).replace("\r\n", "\n")
            code = self._codes[label] = self.labels.setdefault(tidy, len(self.labels))
            if code >= MAX_RECORDS:
                raise InputError(
                    f"there are more than {MAX_RECORDS} groups, the limit on records; check --by"
                )
        return code

    def _from_cells(
        self,
        places: Sequence[int],
        cells: Sequence[Sequence[Any]],
        labels: Sequence[str] | None,
    ) -> Batch:
        """The careful path, which can say where a cell is wrong."""
        numbers = []
        for column, own in zip(self._columns, cells, strict=True):
            if column.mark is None:
                column.settle([cell for cell in own if isinstance(cell, str)])
            values: list[float] = []
            try:
                values.extend(map(column.value, own))
            except InputError as error:
                kind = UndecidedMark if isinstance(error, UndecidedMark) else InputError
                raise kind(
                    f"{self.place} {places[len(values)]}, column {quoted(column.name)}: {error}"
                ) from None
            numbers.append(np.array(values, dtype=np.float64))
        return Batch(
            numbers,
            None if labels is None else self._coded(labels, np.arange(len(labels))),
        )

    def _coded(self, labels: Sequence[str], indices: Column) -> Column:
        return np.array([self._code(label) for label in labels], dtype=np.int32)[
            indices
        ]
