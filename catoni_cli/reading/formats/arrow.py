"""From PyArrow's columns to the cells of a run of rows."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from catoni_cli.reading.cells import MISSING, is_digits
from catoni_cli.reading.rows import Cell, Cells, Pool, Shapes, Texts
from catoni_cli.reading.settings import Array

CODED_BYTES = pa.dictionary(pa.int32(), pa.binary())
NULLS = [
    padding + token
    for token in (*MISSING, "nan", "n/a", "NULL", "-", "--", "---", "*", "**", "***")
    for padding in ("", " ")
]

# Distinct cells; with fewer, Python is quicker than importing Arrow's kernels.
_MANY = 1000


def one_chunk(array: Any) -> Any:
    if not isinstance(array, pa.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def view(array: Any, dtype: type, null: float) -> Array:
    # Array.to_numpy would import pandas where that is installed.
    validity, data = array.buffers()
    window = slice(array.offset, array.offset + len(array))
    values: Array = np.frombuffer(data or b"", dtype, window.stop)[window]
    if not array.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")
    return np.where(valid[window].view(bool), values, null)


def has_nan(array: Any) -> bool:
    """Whether a cell was read as NaN, and not as null."""
    if array.type != pa.float64():
        return False
    nans = np.isnan(view(one_chunk(array), np.float64, np.nan))
    return bool(np.count_nonzero(nans) > array.null_count)


def is_blank(array: Any) -> bool:
    return not bytes(_bytes_of(one_chunk(array))[1]).strip()


def cells_of(array: Any) -> Cells:
    """Plain numbers for a column of floats or integers, and else its text."""
    array = one_chunk(array)
    if array.type == pa.float64():
        return view(array, np.float64, np.nan)
    if array.type == pa.int64():
        return view(array, np.int64, np.nan).astype(np.float64, copy=False)
    return texts_of(array)


def texts_of(array: Any) -> Texts:
    """From strings or bytes, coded or not. A null is an empty cell."""
    array = one_chunk(array)
    if not pa.types.is_dictionary(array.type):
        return Texts(_BytesPool(array), np.arange(len(array)))
    cells, indices = array.dictionary, array.indices
    if indices.type != pa.int32():
        indices = indices.cast(pa.int32())
    entries = view(indices, np.int32, len(cells))
    if array.null_count:
        cells = pa.concat_arrays([cells, pa.nulls(1, cells.type)])
    return Texts(_BytesPool(cells), entries)


def _bytes_of(cells: Any) -> tuple[Array, Array]:
    """Where each cell ends, after a 0, and the cells' bytes run together."""
    _, offsets, data = cells.buffers()
    ends = np.frombuffer(offsets, np.int32)[cells.offset :][: len(cells) + 1]
    return ends - ends[0], np.frombuffer(data or b"", np.uint8)[ends[0] : ends[-1]]


def _from_bytes(ends: Array, raw: Array) -> Any:
    buffers = [None, pa.py_buffer(ends.astype(np.int32)), pa.py_buffer(raw)]
    return pa.Array.from_buffers(pa.binary(), ends.size - 1, buffers)


class _BytesPool(Pool):
    """Cells that stay in PyArrow until they are asked for."""

    def __init__(self, cells: Any) -> None:
        if cells.type not in (pa.binary(), pa.string()):
            cells = cells.cast(pa.binary())
        self._ends, self._raw = _bytes_of(cells)
        self._matches: dict[str, Array] = {}

    def __len__(self) -> int:
        return self._ends.size - 1

    def cells(self, entries: Array) -> list[Cell]:
        data = self._raw.data
        spans = zip(
            self._ends[entries].tolist(), self._ends[entries + 1].tolist(), strict=True
        )
        # Parquet's binary columns may hold any bytes.
        return [
            str(data[start:end], "utf-8", "backslashreplace") for start, end in spans
        ]

    def packed(self) -> tuple[Array, Array]:
        return self._ends, self._raw

    def matching(self, pattern: str) -> Array:
        if len(self) < _MANY:
            return super().matching(pattern)
        if pattern not in self._matches:
            from pyarrow import compute

            cells = _from_bytes(self._ends, self._raw)
            found = compute.match_substring_regex(cells, pattern, ignore_case=True)
            self._matches[pattern] = view(found.cast(pa.uint8()), np.uint8, 0).view(
                bool
            )
        return self._matches[pattern]

    def wordy(self) -> Pool:
        ends, raw = self._ends, self._raw
        if len(self) < _MANY or not raw.size:
            return self
        digit = raw - np.uint8(ord("0")) < 10
        plain = digit.take(ends[:-1], mode="clip") & digit.take(ends[1:] - 1)
        others = np.flatnonzero(~plain | (ends[1:] == ends[:-1]))
        return _BytesPool(self._taken(others).unique())

    def _taken(self, entries: Array) -> Any:
        places = pa.py_buffer(entries.astype(np.int64))
        indices = pa.Array.from_buffers(pa.int64(), entries.size, [None, places])
        return _from_bytes(self._ends, self._raw).take(indices)

    def floats(self, entries: Array) -> Array | None:
        # Such cells are what --where leaves of a column with words in it.
        if len(self) < _MANY or not entries.size:
            return None
        if not is_digits(str(self.cells(entries[:1])[0]).removeprefix("-")):
            return None
        try:
            values = view(self._taken(entries).cast(pa.float64()), np.float64, np.nan)
        except pa.ArrowInvalid:
            return None
        return values if np.isfinite(values).all() else None

    @cached_property
    def shapes(self) -> Shapes | None:
        if len(self) < _MANY or not self._raw.size:
            return None
        raw, ends = self._raw, self._ends
        digit = (raw >= ord("0")) & (raw <= ord("9"))
        # Of all the digits, only a leading 0 can change how a number reads.
        leading = np.r_[True, ~digit[:-1], False]
        leading[ends] = True
        blurred = np.where(
            digit & ~(leading[:-1] & (raw == ord("0"))), np.uint8(ord("1")), raw
        )
        digit_ends = np.r_[0, np.cumsum(digit, dtype=np.int32)][ends]
        any_digit = pa.py_buffer(
            np.packbits(np.diff(digit_ends) > 0, bitorder="little")
        )
        buffers = [
            any_digit,
            pa.py_buffer(digit_ends.astype(np.int32)),
            pa.py_buffer(raw[digit]),
        ]
        digits = pa.Array.from_buffers(pa.string(), len(self), buffers).cast(
            pa.float64()
        )
        texts = texts_of(_from_bytes(ends, blurred).dictionary_encode())
        return Shapes(texts, view(digits, np.float64, np.nan))
