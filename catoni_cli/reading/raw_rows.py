"""The form in which every input format hands over its rows: by column, and unchecked.

A `RawRows` is a run of consecutive data rows. Each of its columns is either a NumPy array,
if the format could already read it as plain numbers, or a `TextCells`.

Text is dictionary-encoded, so that a cell which repeats is examined only once. A `CellPool`
holds the cells, and each row holds an *entry*, which is an index into that pool. The column
a, b, a is the pool ["a", "b"] with the entries [0, 1, 0].
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import Array

Cell: TypeAlias = str | float  # a float is a number that the format itself has typed

# How many bytes of a cell `CellPool.uint64_words` keeps. This leaves room for a UUID.
MAX_KEY_BYTES = 48
# How many rows to search first for the distinct cells of a column.
_FIRST_ROWS = 1000
# Item k is the bit mask that keeps the first k bytes of a little-endian 64-bit word.
_BYTE_MASKS = np.array([(1 << 8 * count) - 1 for count in range(9)], dtype=np.uint64)


class RowError(InputError):
    """An error in one cell of a `RawRows`.

    `row` is an index into those rows. The code that catches the error turns it into a
    location that the user knows, such as "line 12".
    """

    def __init__(self, row: int, column: int, message: str) -> None:
        super().__init__(message)
        self.row, self.column = row, column


class CellPool:
    """The cells that the rows of a text column point to. The same cell may come twice.

    This class holds them in a Python list. A subclass in `formats/common/arrow.py` leaves
    them in PyArrow's buffers, and overrides the last three methods, which are shortcuts for
    large pools.
    """

    def __init__(self, cells: Sequence[Cell]) -> None:
        self._cells = cells

    def __len__(self) -> int:
        return len(self._cells)

    def cells_at(self, entries: Array) -> list[Cell]:
        """Return the cells at these indices."""
        return [self._cells[entry] for entry in entries.tolist()]

    def packed_bytes(self) -> tuple[Array, Array]:
        """Return offsets and UTF-8 bytes: cell i is `raw[offsets[i] : offsets[i + 1]]`."""
        encoded = [str(cell).encode(errors="replace") for cell in self._cells]
        offsets = np.cumsum([0, *map(len, encoded)])
        return offsets, np.frombuffer(b"".join(encoded), np.uint8)

    @cached_property
    def uint64_words(self) -> list[Array]:
        """The cells as 64-bit integers, so that NumPy can hash and compare labels.

        Array k has bytes 8k to 8k + 7 of every cell, with zeros past the cell's end. There
        are as many arrays as the longest cell needs, up to `MAX_KEY_BYTES` bytes.
        """
        offsets, raw = self.packed_bytes()
        lengths = np.diff(offsets)
        padded = np.concatenate([raw, np.zeros(MAX_KEY_BYTES + 8, np.uint8)])
        # With a stride of one byte, item i of this view is the word that starts at byte i.
        word_at_byte: Array = np.ndarray(
            padded.size - 7, "<u8", padded.data, strides=(1,)
        )
        key_bytes = int(np.clip(lengths.max(initial=0), 1, MAX_KEY_BYTES))
        return [
            word_at_byte[offsets[:-1] + skipped]
            & _BYTE_MASKS[np.clip(lengths - skipped, 0, 8)]
            for skipped in range(0, key_bytes, 8)
        ]

    def match_mask(self, pattern: str) -> Array:
        """Return, for each cell, whether it contains the regular expression, ignoring case."""
        search = re.compile(pattern, re.IGNORECASE | re.ASCII).search
        cells = self.cells_at(np.arange(len(self)))
        return np.array([bool(search(str(cell))) for cell in cells], dtype=bool)

    def possible_words(self) -> "CellPool":
        """Return a pool that may omit cells which both start and end with a digit."""
        return self

    def parse_plain_floats(self, entries: Array) -> Array | None:
        """Parse these cells all at once as plain numbers, whose decimal mark is a point.

        Returns None if the caller must parse them itself.
        """
        return None

    @property
    def digit_patterns(self) -> "DigitPatterns | None":
        """The cells' digit patterns, or None if it is as quick to read the cells."""
        return None


class DistinctCells(NamedTuple):
    """The cells that a column's rows use, in order of first appearance.

    Each entry of the pool is listed once, so a cell repeats here only if it does there.
    """

    cells: list[Cell]
    first_rows: Array  # for each of `cells`, the first row that has it
    indices: Array  # for each row, the index of its cell in `cells`


class TextCells:
    """A column of text, whose row i is the cell at index `entries[i]` of `pool`.

    The pool may hold cells that no row points to, as it does after rows are filtered out.
    """

    def __init__(self, pool: CellPool, entries: Array) -> None:
        self.pool, self.entries = pool, entries

    @classmethod
    def from_cells(cls, cells: Iterable[Cell]) -> "TextCells":
        """Build a column from one cell for each row."""
        entry_of: dict[Cell, int] = {}
        entries = [entry_of.setdefault(cell, len(entry_of)) for cell in cells]
        return cls(CellPool(list(entry_of)), np.array(entries, dtype=np.int32))

    def __len__(self) -> int:
        return self.entries.size

    def __getitem__(self, rows: Array) -> "TextCells":
        return TextCells(self.pool, self.entries[rows])

    def cell_at(self, row: int) -> Cell:
        """Return the cell of one row."""
        return self.pool.cells_at(self.entries[[row]])[0]

    def rows_matching(self, pattern: str) -> Array:
        """Return the indices of the rows that contain the regular expression, ignoring case."""
        matches = self.pool.match_mask(pattern)
        return np.flatnonzero(matches[self.entries] if matches.any() else False)

    @cached_property
    def distinct(self) -> DistinctCells:
        """The cells that the rows use, in order of first appearance."""
        unused = len(self)  # stands for the first row of an entry that no row has
        first_rows = np.full(len(self.pool), unused)
        # A column such as PASS/FAIL shows all its cells near the top, so try there first.
        for stop in (_FIRST_ROWS, len(self)):
            entries = self.entries[:stop]
            np.minimum.at(first_rows, entries, np.arange(entries.size))
            if (first_rows < unused).all():
                break
        used_entries = np.argsort(first_rows)[: np.count_nonzero(first_rows < unused)]
        index_of_entry = np.empty(len(self.pool), dtype=np.int32)
        index_of_entry[used_entries] = np.arange(used_entries.size)
        return DistinctCells(
            self.pool.cells_at(used_entries),
            first_rows[used_entries],
            index_of_entry.take(self.entries),
        )

    @cached_property
    def as_digit_patterns(self) -> "TextCells":
        """The column with each cell replaced by its digit pattern, if the pool has them.

        Otherwise it is the column itself. Either one shows how the cells are spelled.
        """
        digit_patterns = self.pool.digit_patterns
        return self if digit_patterns is None else digit_patterns.patterns[self.entries]


class DigitPatterns(NamedTuple):
    """Each cell of a pool, split into how it is spelled and which digits it has.

    "$1,234.50" has the pattern "$1,111.11" and the digits 123450. A million prices have only
    a few patterns, so the slow parsing of units and separators is done once for each pattern.
    """

    patterns: (
        TextCells  # each digit is replaced by 1, except a 0 that starts a run of digits
    )
    digits: Array  # run together as one whole number; NaN if the cell has none


# A column that is to be read as numbers. An array is already parsed, with NaN for missing.
RawColumn: TypeAlias = TextCells | Array
# Parsed columns, one for each `NumberRule` of a request. For a very wide table, they are
# the rows of one 2-D array.
ParsedColumns: TypeAlias = list[Array] | Array


class RawRows:
    """Consecutive data rows of a table, stored by column and not yet checked.

    Attributes:
        numbers: A column for each `NumberRule` of the request, in order. For a very wide
            table, it is one array of shape (columns, rows).
        texts: The columns needed as text, by their index in the table. A column that is
            only watched for summary labels such as "Total" may be absent if it has none.
        location_of: Takes a row, and returns where the user can find it, such as "line 12".
        text_at: Takes a row and a column, and returns that cell's text. It may be slow.
    """

    def __init__(
        self,
        numbers: list[RawColumn] | Array,
        texts: dict[int, TextCells],
        location_of: Callable[[int], str],
        text_at: Callable[[int, int], str],
    ) -> None:
        self.numbers, self.texts = numbers, texts
        self.location_of, self.text_at = location_of, text_at

    @classmethod
    def numbered(
        cls,
        numbers: list[RawColumn],
        texts: dict[int, TextCells],
        noun: str,
        first: int,
    ) -> "RawRows":
        """Build rows whose locations count up from `first`, as in "row 1", "row 2"."""
        return cls(
            numbers,
            texts,
            lambda row: f"{noun} {first + row}",
            lambda row, column: str(texts[column].cell_at(row)),
        )

    def __len__(self) -> int:
        return len(self.numbers[0])

    def __getitem__(self, kept: Array) -> "RawRows":
        """Return the rows at these indices, which keep their locations."""
        numbers = self.numbers
        return RawRows(
            numbers[:, kept]
            if isinstance(numbers, np.ndarray)
            else [cells[kept] for cells in numbers],
            {column: texts[kept] for column, texts in self.texts.items()},
            lambda row: self.location_of(int(kept[row])),
            lambda row, column: self.text_at(int(kept[row]), column),
        )
