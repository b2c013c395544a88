"""A run of data rows as every format hands it over: by column, and not yet checked."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.reading.settings import Array

Cell: TypeAlias = str | float  # a float is a number that the format itself has typed


LONGEST_KEY = 48  # bytes; room for a UUID
_FIRST_ROWS = 1000
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], dtype=np.uint64)


class RowError(InputError):
    """A fault in one of a run's rows. The table adds where that row stands."""

    def __init__(self, row: int, column: int, message: str) -> None:
        super().__init__(message)
        self.row, self.column = row, column


class Pool:
    """The cells that a column's rows point to."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        self._cells = cells

    def __len__(self) -> int:
        return len(self._cells)

    def cells(self, entries: Array) -> list[Cell]:
        return [self._cells[entry] for entry in entries.tolist()]

    def packed(self) -> tuple[Array, Array]:
        """Where each cell ends, after a 0, and the cells' bytes run together."""
        cells = [str(cell).encode(errors="replace") for cell in self._cells]
        return np.cumsum([0, *map(len, cells)]), np.frombuffer(
            b"".join(cells), np.uint8
        )

    @cached_property
    def words(self) -> list[Array]:
        """Each cell's first bytes, eight to a word, and zeros past its end."""
        ends, raw = self.packed()
        lengths = np.diff(ends)
        padded = np.concatenate([raw, np.zeros(LONGEST_KEY + 8, np.uint8)])
        at_any_byte: Array = np.ndarray(
            padded.size - 7, "<u8", padded.data, strides=(1,)
        )
        offsets = range(0, int(np.clip(lengths.max(initial=0), 1, LONGEST_KEY)), 8)
        return [
            at_any_byte[ends[:-1] + offset]
            & _FIRST_BYTES[np.clip(lengths - offset, 0, 8)]
            for offset in offsets
        ]

    def matching(self, pattern: str) -> Array:
        """For each entry, whether it holds the pattern, in either letter case."""
        search = re.compile(pattern, re.IGNORECASE | re.ASCII).search
        cells = self.cells(np.arange(len(self)))
        return np.array([bool(search(str(cell))) for cell in cells], dtype=bool)

    def wordy(self) -> "Pool":
        """At least those cells that do not both start and end with a digit."""
        return self

    def floats(self, entries: Array) -> Array | None:
        """The cells' values, if they are very many and all plain, with a decimal point."""
        return None

    @property
    def shapes(self) -> "Shapes | None":
        """A quicker way to read the cells, where there are very many."""
        return None


class Distinct(NamedTuple):
    """The cells that occur, in the order in which they first do."""

    cells: list[Cell]
    first_rows: Array
    indices: Array  # for each row, its cell's place in `cells`


class Texts:
    """A column of cells. The pool may hold some that no row points to."""

    def __init__(self, pool: Pool, entries: Array) -> None:
        self.pool, self.entries = pool, entries

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> "Texts":
        seen: dict[Cell, int] = {}
        entries = [seen.setdefault(cell, len(seen)) for cell in cells]
        return cls(Pool(list(seen)), np.array(entries, dtype=np.int32))

    def __len__(self) -> int:
        return self.entries.size

    def __getitem__(self, rows: Array) -> "Texts":
        return Texts(self.pool, self.entries[rows])

    def at(self, row: int) -> Cell:
        return self.pool.cells(self.entries[[row]])[0]

    def rows_matching(self, pattern: str) -> Array:
        matches = self.pool.matching(pattern)
        return np.flatnonzero(matches[self.entries] if matches.any() else False)

    @cached_property
    def distinct(self) -> Distinct:
        first_rows = np.full(len(self.pool), len(self))
        for stop in (_FIRST_ROWS, len(self)):  # a few words all show near the top
            entries = self.entries[:stop]
            np.minimum.at(first_rows, entries, np.arange(entries.size))
            if (first_rows < len(self)).all():
                break
        order = np.argsort(first_rows)[: np.count_nonzero(first_rows < len(self))]
        places = np.empty(len(self.pool), dtype=np.int32)
        places[order] = np.arange(order.size)
        return Distinct(
            self.pool.cells(order), first_rows[order], places.take(self.entries)
        )

    @cached_property
    def blurred(self) -> "Texts":
        """The cells' shapes where the pool knows them, and else the cells."""
        shapes = self.pool.shapes
        return self if shapes is None else shapes.texts[self.entries]


class Shapes(NamedTuple):
    """For each entry of a pool, its text with the digits blurred, and those digits."""

    texts: Texts
    digits: Array  # run together as one whole number


Cells: TypeAlias = Texts | Array  # an array holds plain numbers, and NaN for missing
# One for each rule of the request. Very many plain columns are the rows of one array.
Numbers: TypeAlias = list[Array] | Array


class Rows:
    """`texts` are by column, and a watched one with nothing to see may be absent.

    `place_of` gives a row's place, such as "line 12". `text_at` takes a row and a
    column, and may be slow.
    """

    def __init__(
        self,
        numbers: list[Cells] | Array,
        texts: dict[int, Texts],
        place_of: Callable[[int], str],
        text_at: Callable[[int, int], str],
    ) -> None:
        self.numbers, self.texts = numbers, texts
        self.place_of, self.text_at = place_of, text_at

    @classmethod
    def numbered(
        cls, numbers: list[Cells], texts: dict[int, Texts], noun: str, first: int
    ) -> "Rows":
        return cls(
            numbers,
            texts,
            lambda row: f"{noun} {first + row}",
            lambda row, column: str(texts[column].at(row)),
        )

    def __len__(self) -> int:
        return len(self.numbers[0])

    def __getitem__(self, kept: Array) -> "Rows":
        numbers = self.numbers
        return Rows(
            numbers[:, kept]
            if isinstance(numbers, np.ndarray)
            else [cells[kept] for cells in numbers],
            {column: texts[kept] for column, texts in self.texts.items()},
            lambda row: self.place_of(int(kept[row])),
            lambda row, column: self.text_at(int(kept[row]), column),
        )
