"""From PyArrow's columns to checked NumPy arrays. On any doubt, the careful path takes over."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from catoni_cli.errors import InputError
from catoni_cli.reading.cells import NumberColumn
from catoni_cli.reading.settings import Column
from catoni_cli.reading.source import decoded

CODED_BYTES = pa.dictionary(pa.int32(), pa.binary())
TROUBLE = (pa.ArrowException, InputError)


def _one_chunk(array: Any) -> Any:
    if not isinstance(array, pa.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def _view(array: Any, dtype: type, null: float) -> Column:
    # Array.to_numpy would import pandas where that is installed.
    validity, data = array.buffers()
    window = slice(array.offset, array.offset + len(array))
    values: Column = np.frombuffer(data or b"", dtype, window.stop)[window]
    if not array.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[
        window
    ].view(bool)
    return np.where(valid, values, null)


def texts_of(array: Any) -> tuple[list[str], Column]:
    """The distinct texts of a column, and each row's index among them."""
    array = _one_chunk(array)
    if not pa.types.is_dictionary(array.type):
        array = array.dictionary_encode()
    texts = [
        decoded(text) if isinstance(text, bytes) else label_text(text)
        for text in array.dictionary.to_pylist()
    ]
    indices = (
        array.indices
        if array.indices.type == pa.int32()
        else array.indices.cast(pa.int32())
    )
    return texts + [""] * bool(array.null_count), _view(indices, np.int32, len(texts))


def label_text(value: object) -> str:
    return "" if value is None else str(value)


def numbers_of(array: Any, column: NumberColumn) -> Column:
    array = _one_chunk(array)
    if array.type == pa.float64():
        values = _view(array, np.float64, np.nan)
    elif array.type == pa.int64():
        values = _view(array, np.int64, np.nan).astype(np.float64, copy=False)
    elif (
        pa.types.is_integer(array.type)
        or pa.types.is_floating(array.type)
        or pa.types.is_boolean(array.type)
    ):
        values = _view(array.cast(pa.float64(), safe=False), np.float64, np.nan)
    else:
        many = (
            array.type == CODED_BYTES
            and len(array.dictionary) > 1000
            and not column.tokens
        )
        if many and (distinct := _by_shape(array.dictionary, column)) is not None:
            return _checked(distinct[_view(array.indices, np.int32, 0)], column)
        texts, indices = texts_of(array)
        return np.array([column.value(text) for text in texts])[indices]
    return _checked(values, column)


def _by_shape(cells: Any, column: NumberColumn) -> Column | None:
    """Cells such as $1,234.50 come in few shapes. One of each is read with care, and vouches for the rest."""
    count, (_, offsets, data) = len(cells), cells.buffers()
    ends = np.frombuffer(offsets, np.int32, count + 1)
    raw = np.frombuffer(data, np.uint8, ends[-1])
    digits = (raw >= 48) & (raw <= 57)
    blurred = pa.py_buffer(
        np.where(digits, np.minimum(raw, 49), raw)
    )  # a leading 0 can change the reading
    shapes, kinds = texts_of(
        pa.Array.from_buffers(pa.binary(), count, [None, offsets, blurred])
    )
    if any(re.search(r"\d.*[eE]|[^\D01]", shape) for shape in shapes):
        return None
    examples = np.empty(len(shapes), dtype=int)
    examples[kinds] = np.arange(count)
    values = np.array(
        [column.value(decoded(cells[index].as_py())) for index in examples]
    )[kinds]
    numeric = np.array([bool(re.search("[01]", shape)) for shape in shapes])[kinds]
    marks = raw == ord(column.mark or ".")
    kept = digits | marks
    new_ends = np.r_[0, np.cumsum(kept)].astype(np.int32)[ends]
    buffers = [
        np.packbits(numeric, bitorder="little"),
        new_ends,
        np.where(marks, np.uint8(46), raw)[kept],
    ]
    plain = pa.Array.from_buffers(
        pa.string(), count, list(map(pa.py_buffer, buffers))
    ).cast(pa.float64())
    return np.where(
        numeric, np.copysign(_view(plain, np.float64, np.nan), values), values
    )


def _checked(values: Column, column: NumberColumn) -> Column:
    if column.sentinels:
        values = np.where(np.isin(values, column.sentinels), np.nan, values)
    if (values < column.low).any() or (values > column.high).any():
        raise InputError("a value is out of range")
    if column.request.missing_remedy and np.isnan(values).any():
        raise InputError("a value is missing")
    return values


def nested(table: Any, path: tuple[str, ...]) -> Any:
    array = _one_chunk(table[path[0]])
    for key in path[1:]:
        array = array.flatten()[array.type.get_field_index(key)]
    return array
