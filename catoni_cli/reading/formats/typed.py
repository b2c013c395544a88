"""Cells that come with a type, from Parquet or from memory, as numbers or as labels."""

import re
import uuid
from typing import Any

import numpy as np
import pyarrow as pa

from catoni_cli.errors import InputError
from catoni_cli.reading.formats import arrow
from catoni_cli.reading.rows import Cells, Pool, Texts


def from_python(cells: Any) -> Any:
    """A mask, NaN, NaT and None all become nulls. Cells of mixed types become text."""
    if hasattr(cells, "to_arrow"):  # polars
        cells = cells.to_arrow()
    # Arrow would count a period from 1970.
    if str(getattr(cells, "dtype", "")).startswith("period"):
        cells = [_as_text(cell) for cell in cells]
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return arrow.one_chunk(cells)
    try:
        return arrow.one_chunk(pa.array(cells, from_pandas=True))
    except (pa.ArrowException, OverflowError):
        return pa.array([_as_text(cell) for cell in cells], pa.string())


def _as_text(cell: Any) -> str | None:
    # pandas's NA cannot even be compared with itself.
    absent = (
        type(cell).__name__ in ("NoneType", "NAType", "MaskedConstant") or cell != cell
    )
    return None if absent else str(cell)


def is_text(kind: Any) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def is_numeric(kind: Any) -> bool:
    checks = (
        pa.types.is_integer,
        pa.types.is_floating,
        pa.types.is_decimal,
        pa.types.is_boolean,
    )
    return any(check(kind) for check in checks)


def numbers_of(array: Any) -> Cells:
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_boolean(array.type):
        return labels_of(array)
    if pa.types.is_temporal(array.type):  # in its own unit
        array = array.view(pa.int64() if array.type.bit_width == 64 else pa.int32())
    elif not (is_numeric(array.type) or pa.types.is_null(array.type)):
        return labels_of(array)
    if array.type == pa.float16():
        halves, indices = np.unique(
            arrow.view(array, np.float16, np.nan), return_inverse=True
        )
        return np.asarray(halves.astype(str).astype(float)[indices])
    if array.type == pa.float32() or pa.types.is_decimal(array.type):
        array = array.cast(pa.string())  # so that 0.3 is 0.3, and not 0.30000001
    return arrow.cells_of(array.cast(pa.float64(), safe=False))


def labels_of(array: Any) -> Texts:
    if pa.types.is_nested(array.type):
        raise InputError(f"a column of {array.type} gives no labels; choose another")
    is_uuid = getattr(array.type, "extension_name", "") == "arrow.uuid"
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    if array.type == pa.string_view() or pa.types.is_null(array.type):
        array = array.cast(pa.string())
    coded = array if pa.types.is_dictionary(array.type) else array.dictionary_encode()
    values = coded.dictionary
    if is_text(values.type) or values.type in (pa.binary(), pa.large_binary()):
        return arrow.texts_of(coded)
    if pa.types.is_temporal(values.type):
        labels = _times(values)
    elif pa.types.is_fixed_size_binary(values.type):
        labels = [
            str(uuid.UUID(bytes=one)) if is_uuid else one.hex()
            for one in values.to_pylist()
        ]
    elif values.type == pa.float32():  # so that 0.3 is 0.3
        labels = list(map(str, arrow.view(values, np.float32, np.nan)))
    else:
        labels = list(map(str, values.to_pylist()))
    entries = arrow.view(coded.indices.cast(pa.int32()), np.int32, len(labels))
    return Texts(Pool([*labels, ""]), entries)


def _times(values: Any) -> list[str]:
    """Through text, since Python's own times stop at microseconds."""
    try:
        texts = values.cast(pa.string()).to_pylist()
    except pa.ArrowInvalid:  # a time zone that this machine does not know
        in_utc = values.cast(pa.timestamp(values.type.unit)).cast(pa.string())
        texts = [f"{text}+0000" for text in in_utc.to_pylist()]
    return [re.sub(r"\.0+(?!\d)", "", text) for text in texts]
