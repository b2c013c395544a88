"""Cells that come with a type, from Parquet or from memory, as numbers or as labels."""

import re
import uuid
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import TIMES_TO_NUMBERS
from catoni_cli.reading.formats import arrow, pandas_types
from catoni_cli.reading.rows import Cells, Pool, Texts

_DECIMAL_PLACES = {"s": 0, "ms": 3, "us": 6, "ns": 9}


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


def is_bytes(kind: Any) -> bool:
    return kind in (pa.binary(), pa.large_binary(), pa.binary_view())


def value_type(kind: Any) -> Any:
    """The type of the cells themselves, however the column is encoded."""
    is_encoded = pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind)
    return kind.value_type if is_encoded else kind


def why_not_numbers(kind: Any) -> str | None:
    """The cause and the remedy, if cells of this type cannot be read as numbers."""
    if is_numeric(kind) or is_text(kind) or pa.types.is_null(kind):
        return None
    # A time is stored as a count of some unit, which the user seldom chose.
    if pa.types.is_temporal(kind):
        return f"holds {kind}, not numbers; {TIMES_TO_NUMBERS}"
    name = pandas_types.type_name(kind) or getattr(kind, "type_name", kind)
    return (
        f"holds {name}, not numbers; convert it to numbers, or choose another with -c"
    )


def numbers_of(array: Any) -> Cells:
    """A column of numbers as floats. Booleans and text are left for the caller to parse."""
    array = _without_runs(array)
    if pa.types.is_dictionary(array.type):
        if not is_numeric(array.type.value_type):
            return labels_of(array)
        array = array.dictionary_decode()
    if pa.types.is_boolean(array.type) or is_text(array.type) or is_bytes(array.type):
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
    """The text of each cell, which does not depend on its storage. A null is empty."""
    array = _without_runs(array)
    if pa.types.is_dictionary(array.type):
        kind = array.type.value_type
        if is_text(kind) or is_bytes(kind):
            return arrow.texts_of(array)
        if not pandas_types.type_name(kind):
            array = array.dictionary_decode()
    if pandas_types.type_name(value_type(array.type)):
        return pandas_types.labels_of(array)
    is_uuid = getattr(array.type, "extension_name", "") == "arrow.uuid"
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    if pa.types.is_nested(array.type) or pa.types.is_interval(array.type):
        raise InputError(
            f"a column of {array.type} gives no labels; convert it to text, or choose another"
        )
    if array.type in (pa.string_view(), pa.binary_view(), pa.null()):
        array = array.cast(pa.binary())
    coded = array.dictionary_encode()
    values = coded.dictionary
    if is_text(values.type) or is_bytes(values.type):
        return arrow.texts_of(coded)
    if pa.types.is_duration(values.type):
        labels = _duration_labels(values)
    elif pa.types.is_temporal(values.type):
        labels = _time_labels(values)
    elif pa.types.is_fixed_size_binary(values.type):
        labels = [
            str(uuid.UUID(bytes=value)) if is_uuid else value.hex()
            for value in values.to_pylist()
        ]
    elif values.type in (pa.float16(), pa.float32()):  # so that 0.3 is 0.3
        labels = list(
            map(str, arrow.view(values, values.type.to_pandas_dtype(), np.nan))
        )
    else:
        labels = list(map(str, values.to_pylist()))
    entries = arrow.view(coded.indices.cast(pa.int32()), np.int32, len(labels))
    return Texts(Pool([*labels, ""]), entries)


def _without_runs(array: Any) -> Any:
    """Expand a run-length encoded array, which few of Arrow's functions accept."""
    if not pa.types.is_run_end_encoded(array.type):
        return array
    from pyarrow import compute

    return compute.run_end_decode(array)


def _duration_labels(values: Any) -> list[str]:
    """Each duration in exact seconds, such as "1.5s"."""
    places = _DECIMAL_PLACES[values.type.unit]
    counts = values.view(pa.int64()).to_pylist()
    return [f"{Decimal(f'{count}e-{places}').normalize():f}s" for count in counts]


def _time_labels(values: Any) -> list[str]:
    """Dates and times, formatted by Arrow since Python's own stop at microseconds."""
    try:
        texts = values.cast(pa.string()).to_pylist()
    except pa.ArrowInvalid:  # a time zone that this machine does not know
        in_utc = values.cast(pa.timestamp(values.type.unit)).cast(pa.string())
        texts = [f"{text}+0000" for text in in_utc.to_pylist()]
    return [re.sub(r"\.(\d+)", _fraction_of_second, text) for text in texts]


def _fraction_of_second(match: re.Match[str]) -> str:
    """No digits, six or nine, as pandas prints. Arrow prints as many as the unit has."""
    digits = match[1].rstrip("0")
    return digits and "." + digits.ljust(6 if len(digits) <= 6 else 9, "0")
