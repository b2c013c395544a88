"""Convert PyArrow's arrays to NumPy arrays and `TextCells`, with as little copying as possible.

The functions read Arrow's buffers directly. An Arrow array has a validity bitmap, with a 0
bit for each null, and a buffer of values. For text, the values are run together as bytes,
and a buffer of offsets says where each one starts.
"""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.raw_rows import (
    Cell,
    CellPool,
    DigitPatterns,
    RawColumn,
    TextCells,
)
from catoni_cli.reading.values.cells import MISSING_TOKENS, is_digits

# The type of a text column that stores each distinct cell once.
DICTIONARY_OF_BYTES = pa.dictionary(pa.int32(), pa.binary())
# The commonest spellings of a missing value, for PyArrow's CSV parser. They also come with
# a leading space, as in "1, NA". Any other spelling makes the caller read the cells as text.
NULL_SPELLINGS = [
    padding + token
    for token in (
        *MISSING_TOKENS,
        "nan",
        "n/a",
        "NULL",
        "-",
        "--",
        "---",
        "*",
        "**",
        "***",
    )
    for padding in ("", " ")
]

# For a pool with fewer cells, Python is quicker than importing Arrow's compute functions.
_MIN_CELLS_FOR_ARROW = 1000


def as_one_chunk(array: Any) -> Any:
    """Return an Arrow array or chunked array as one contiguous array."""
    if not isinstance(array, pa.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def to_numpy(array: Any, dtype: type, null: float) -> Array:
    """Return an Arrow array of numbers, stored as `dtype`, with `null` in place of each null.

    Arrow's own `to_numpy` would import pandas where that is installed, which is slow.
    """
    validity, data = array.buffers()
    window = slice(array.offset, array.offset + len(array))
    values: Array = np.frombuffer(data or b"", dtype, window.stop)[window]
    if not array.null_count:
        return values
    is_valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")
    return np.where(is_valid[window].view(bool), values, null)


def has_nan(array: Any) -> bool:
    """Whether some cell was parsed as the float NaN, as opposed to a null."""
    if array.type != pa.float64():
        return False
    is_nan_or_null = np.isnan(to_numpy(as_one_chunk(array), np.float64, np.nan))
    return bool(np.count_nonzero(is_nan_or_null) > array.null_count)


def is_blank(array: Any) -> bool:
    """Whether every cell of a text array is empty or white space."""
    _, raw = _unpack_text(as_one_chunk(array))
    return not bytes(raw).strip()


def to_raw_column(array: Any) -> RawColumn:
    """Convert an array of float64 or int64 to NumPy floats, and one of text to `TextCells`."""
    array = as_one_chunk(array)
    if array.type == pa.float64():
        return to_numpy(array, np.float64, np.nan)
    if array.type == pa.int64():
        return to_numpy(array, np.int64, np.nan).astype(np.float64, copy=False)
    return to_text_cells(array)


def to_text_cells(array: Any) -> TextCells:
    """Convert strings or bytes, dictionary-encoded or not. A null becomes an empty cell."""
    array = as_one_chunk(array)
    if not pa.types.is_dictionary(array.type):
        return TextCells(_ArrowPool(array), np.arange(len(array)))
    cells, indices = array.dictionary, array.indices
    if indices.type != pa.int32():
        indices = indices.cast(pa.int32())
    # Null rows point to an extra, empty cell at the end of the pool.
    entries = to_numpy(indices, np.int32, null=len(cells))
    if array.null_count:
        cells = pa.concat_arrays([cells, pa.nulls(1, cells.type)])
    return TextCells(_ArrowPool(cells), entries)


def _unpack_text(cells: Any) -> tuple[Array, Array]:
    """Return a text array's offsets and bytes: cell i is `raw[offsets[i] : offsets[i + 1]]`."""
    _, offset_buffer, data = cells.buffers()
    # The array may be a slice of a longer one, whose buffers it shares.
    offsets = np.frombuffer(offset_buffer, np.int32)[cells.offset :][: len(cells) + 1]
    raw = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    return offsets - offsets[0], raw


def _pack_text(offsets: Array, raw: Array) -> Any:
    """Build an Arrow binary array from offsets and bytes, which undoes `_unpack_text`."""
    buffers = [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(raw)]
    return pa.Array.from_buffers(pa.binary(), offsets.size - 1, buffers)


class _ArrowPool(CellPool):
    """A pool whose cells stay in Arrow's buffers, and become Python strings only on demand."""

    def __init__(self, cells: Any) -> None:
        if cells.type not in (pa.binary(), pa.string()):
            cells = cells.cast(pa.binary())
        self._offsets, self._raw = _unpack_text(cells)
        self._masks_by_pattern: dict[str, Array] = {}

    def __len__(self) -> int:
        return self._offsets.size - 1

    def cells_at(self, entries: Array) -> list[Cell]:
        """Decode the cells at these indices."""
        data = self._raw.data
        starts = self._offsets[entries].tolist()
        stops = self._offsets[entries + 1].tolist()
        # Parquet's binary columns may hold any bytes, so invalid UTF-8 is escaped.
        return [
            str(data[start:stop], "utf-8", "backslashreplace")
            for start, stop in zip(starts, stops, strict=True)
        ]

    def packed_bytes(self) -> tuple[Array, Array]:
        return self._offsets, self._raw

    def match_mask(self, pattern: str) -> Array:
        """Return which cells contain the pattern. A large pool remembers the answer."""
        if len(self) < _MIN_CELLS_FOR_ARROW:
            return super().match_mask(pattern)
        if pattern not in self._masks_by_pattern:
            from pyarrow import compute  # slow to import, and small pools do without it

            cells = _pack_text(self._offsets, self._raw)
            match_bits = compute.match_substring_regex(cells, pattern, ignore_case=True)
            match_bytes = to_numpy(match_bits.cast(pa.uint8()), np.uint8, 0)
            self._masks_by_pattern[pattern] = match_bytes.view(bool)
        return self._masks_by_pattern[pattern]

    def possible_words(self) -> CellPool:
        """Return a pool without repeats, or cells that both start and end with a digit."""
        offsets, raw = self._offsets, self._raw
        if len(self) < _MIN_CELLS_FOR_ARROW or not raw.size:
            return self
        is_digit = raw - np.uint8(ord("0")) < 10  # bytes below "0" wrap around
        # An empty last cell starts past the last byte, so the index is clipped.
        starts_with_digit = is_digit.take(offsets[:-1], mode="clip")
        ends_with_digit = is_digit.take(offsets[1:] - 1)
        is_empty = offsets[1:] == offsets[:-1]
        entries = np.flatnonzero(~(starts_with_digit & ends_with_digit) | is_empty)
        return _ArrowPool(self._take(entries).unique())

    def _take(self, entries: Array) -> Any:
        """Return the cells at these indices as an Arrow array."""
        index_buffer = pa.py_buffer(entries.astype(np.int64))
        indices = pa.Array.from_buffers(pa.int64(), entries.size, [None, index_buffer])
        return _pack_text(self._offsets, self._raw).take(indices)

    def parse_plain_floats(self, entries: Array) -> Array | None:
        """Parse these cells with Arrow, or return None unless all are plain, finite numbers.

        This serves a column such as 0.5, timeout, 0.7, which had to be read as text, once
        --where has dropped the rows with words.
        """
        if len(self) < _MIN_CELLS_FOR_ARROW or not entries.size:
            return None
        # If the first cell is something like "$5", the cast is not worth trying.
        first_cell = str(self.cells_at(entries[:1])[0])
        if not is_digits(first_cell.removeprefix("-")):
            return None
        try:
            values = to_numpy(
                self._take(entries).cast(pa.float64()), np.float64, np.nan
            )
        except pa.ArrowInvalid:
            return None
        return values if np.isfinite(values).all() else None

    @cached_property
    def digit_patterns(self) -> DigitPatterns | None:
        """Each cell split into a pattern and digits: "$20.75" into "$11.11" and 2075."""
        if len(self) < _MIN_CELLS_FOR_ARROW or not self._raw.size:
            return None
        is_digit = (self._raw >= ord("0")) & (self._raw <= ord("9"))
        digits = self._digits_as_numbers(is_digit)
        return DigitPatterns(self._mask_digits(is_digit), digits)

    def _mask_digits(self, is_digit: Array) -> TextCells:
        """Return the cells with each digit replaced by 1. `is_digit` has an item per byte.

        A 0 that starts a run of digits is kept, since it can change how a number reads:
        "1,234" may have a thousands separator, but "0,234" cannot.
        """
        offsets, raw = self._offsets, self._raw
        # This has a spare item at the end, which the last offset points to.
        may_start_run = np.r_[True, ~is_digit[:-1], False]
        may_start_run[offsets] = True
        is_leading_zero = may_start_run[:-1] & (raw == ord("0"))
        masked = np.where(is_digit & ~is_leading_zero, np.uint8(ord("1")), raw)
        return to_text_cells(_pack_text(offsets, masked).dictionary_encode())

    def _digits_as_numbers(self, is_digit: Array) -> Array:
        """Return each cell's digits run together as a whole number; NaN if it has none."""
        # Build an Arrow string array from the digits alone, and let Arrow parse it.
        digit_offsets = np.r_[0, np.cumsum(is_digit, dtype=np.int32)][self._offsets]
        validity = np.packbits(np.diff(digit_offsets) > 0, bitorder="little")
        buffers = [
            pa.py_buffer(validity),
            pa.py_buffer(digit_offsets.astype(np.int32)),
            pa.py_buffer(self._raw[is_digit]),
        ]
        digit_strings = pa.Array.from_buffers(pa.string(), len(self), buffers)
        return to_numpy(digit_strings.cast(pa.float64()), np.float64, np.nan)
