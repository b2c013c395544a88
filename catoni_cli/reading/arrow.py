"""From PyArrow's columns to checked NumPy arrays. On any doubt, the careful path takes over."""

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
    valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[window].view(bool)
    return np.where(valid, values, null)


def texts_of(array: Any) -> tuple[list[str], Column]:
    """The distinct texts of a column, and each row's index among them."""
    array = _one_chunk(array)
    if not pa.types.is_dictionary(array.type):
        array = array.dictionary_encode()
    texts = [decoded(text) if isinstance(text, bytes) else label_text(text) for text in array.dictionary.to_pylist()]
    indices = array.indices if array.indices.type == pa.int32() else array.indices.cast(pa.int32())
    return texts + [""] * bool(array.null_count), _view(indices, np.int32, len(texts))


def label_text(value: object) -> str:
    return "" if value is None else str(value)


def numbers_of(array: Any, column: NumberColumn) -> Column:
    array = _one_chunk(array)
    if array.type == pa.float64():
        values = _view(array, np.float64, np.nan)
    elif array.type == pa.int64():
        values = _view(array, np.int64, np.nan).astype(np.float64, copy=False)
    elif pa.types.is_integer(array.type) or pa.types.is_floating(array.type) or pa.types.is_boolean(array.type):
        values = _view(array.cast(pa.float64(), safe=False), np.float64, np.nan)
    else:
        texts, indices = texts_of(array)
        return np.array([column.value(text) for text in texts])[indices]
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
