"""Read an Arrow array of any type as numbers or as labels.

Parquet files and data in memory both arrive as typed arrays. The result must not depend on
how a value happens to be stored: a float32 0.3 is the number 0.3, and a duration has the same
label in any unit. See "Formats" in docs/tables.md.
"""

import re
import uuid
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import TIMES_TO_NUMBERS
from catoni_cli.reading.formats.common import arrow, pandas_types
from catoni_cli.reading.raw_rows import CellPool, RawColumn, TextCells

# For each of Arrow's time units, the decimal place of a second that it counts.
_DECIMAL_PLACES = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def is_text(arrow_type: Any) -> bool:
    """Whether this is one of Arrow's string types."""
    return arrow_type in (pa.string(), pa.large_string(), pa.string_view())


def is_numeric(arrow_type: Any) -> bool:
    """Whether cells of this type are numbers. Booleans count, as 0 and 1."""
    checks = (
        pa.types.is_integer,
        pa.types.is_floating,
        pa.types.is_decimal,
        pa.types.is_boolean,
    )
    return any(check(arrow_type) for check in checks)


def is_bytes(arrow_type: Any) -> bool:
    """Whether this is one of Arrow's binary types of variable length."""
    return arrow_type in (pa.binary(), pa.large_binary(), pa.binary_view())


def value_type(arrow_type: Any) -> Any:
    """Return the type of the cells themselves, however the column is encoded."""
    is_encoded = pa.types.is_dictionary(arrow_type) or pa.types.is_run_end_encoded(
        arrow_type
    )
    return arrow_type.value_type if is_encoded else arrow_type


def why_not_numbers(arrow_type: Any) -> str | None:
    """Return the cause and the remedy if this type cannot be read as numbers, and else None."""
    if is_numeric(arrow_type) or is_text(arrow_type) or pa.types.is_null(arrow_type):
        return None
    # A time is stored as a count of some unit, which the user seldom chose.
    if pa.types.is_temporal(arrow_type):
        return f"holds {arrow_type}, not numbers; {TIMES_TO_NUMBERS}"
    name = pandas_types.type_name(arrow_type) or getattr(
        arrow_type, "type_name", arrow_type
    )
    return (
        f"holds {name}, not numbers; convert it to numbers, or choose another with -c"
    )


def to_numbers(array: Any) -> RawColumn:
    """Return an array as floats. Booleans and text become `TextCells`, to be parsed later."""
    array = _decode_runs(array)
    if pa.types.is_dictionary(array.type):
        if not is_numeric(array.type.value_type):
            return to_labels(array)
        array = array.dictionary_decode()
    if pa.types.is_boolean(array.type) or is_text(array.type) or is_bytes(array.type):
        return to_labels(array)
    # Narrow floats and decimals go by way of text, so that 0.3 is 0.3, and not 0.30000001.
    if array.type == pa.float16():
        distinct, indices = np.unique(
            arrow.to_numpy(array, np.float16, np.nan), return_inverse=True
        )
        return np.asarray(distinct.astype(str).astype(float)[indices])
    if array.type == pa.float32() or pa.types.is_decimal(array.type):
        array = array.cast(pa.string())
    # Without safe=False, Arrow refuses an integer beyond 2**53 instead of rounding it.
    return arrow.to_raw_column(array.cast(pa.float64(), safe=False))


def to_labels(array: Any) -> TextCells:
    """Return each cell as text that does not depend on its storage. A null is an empty cell."""
    array = _decode_runs(array)
    if pa.types.is_dictionary(array.type):
        arrow_type = array.type.value_type
        if is_text(arrow_type) or is_bytes(arrow_type):
            return arrow.to_text_cells(array)
        # The intervals from pandas.cut stay encoded, for `pandas_types` to label.
        if not pandas_types.type_name(arrow_type):
            array = array.dictionary_decode()
    if pandas_types.type_name(value_type(array.type)):
        return pandas_types.to_labels(array)
    is_uuid = getattr(array.type, "extension_name", "") == "arrow.uuid"
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    if pa.types.is_nested(array.type) or pa.types.is_interval(array.type):
        raise InputError(
            f"a column of {array.type} gives no labels; convert it to text, or choose another"
        )
    if array.type in (pa.string_view(), pa.binary_view(), pa.null()):
        array = array.cast(pa.binary())
    encoded = array.dictionary_encode()
    distinct = encoded.dictionary
    if is_text(distinct.type) or is_bytes(distinct.type):
        return arrow.to_text_cells(encoded)
    labels = _format_values(distinct, is_uuid)
    # Null rows point to an extra, empty label at the end.
    entries = arrow.to_numpy(
        encoded.indices.cast(pa.int32()), np.int32, null=len(labels)
    )
    return TextCells(CellPool([*labels, ""]), entries)


def _format_values(values: Any, is_uuid: bool) -> list[str]:
    """Return a label for each value of an array that has no nulls, and is not text."""
    if pa.types.is_duration(values.type):
        return _duration_labels(values)
    if pa.types.is_temporal(values.type):
        return _time_labels(values)
    if pa.types.is_fixed_size_binary(values.type):
        return [
            str(uuid.UUID(bytes=value)) if is_uuid else value.hex()
            for value in values.to_pylist()
        ]
    if values.type in (pa.float16(), pa.float32()):
        # NumPy prints a narrow 0.3 as "0.3". A Python float would show the rounding error.
        narrow_floats = arrow.to_numpy(values, values.type.to_pandas_dtype(), np.nan)
        return list(map(str, narrow_floats))
    return list(map(str, values.to_pylist()))


def _decode_runs(array: Any) -> Any:
    """Expand a run-length encoded array, which few of Arrow's functions accept."""
    if not pa.types.is_run_end_encoded(array.type):
        return array
    from pyarrow import compute  # slow to import, and seldom needed

    return compute.run_end_decode(array)


def _duration_labels(values: Any) -> list[str]:
    """Return each duration in exact seconds, such as "1.5s"."""
    places = _DECIMAL_PLACES[values.type.unit]
    counts = values.view(pa.int64()).to_pylist()
    return [f"{Decimal(f'{count}e-{places}').normalize():f}s" for count in counts]


def _time_labels(values: Any) -> list[str]:
    """Return dates and times as text. Arrow formats them, as Python's stop at microseconds."""
    try:
        texts = values.cast(pa.string()).to_pylist()
    except pa.ArrowInvalid:  # a time zone that this machine does not know
        in_utc = values.cast(pa.timestamp(values.type.unit)).cast(pa.string())
        texts = [f"{text}+0000" for text in in_utc.to_pylist()]
    return [re.sub(r"\.(\d+)", _normalise_fraction, text) for text in texts]


def _normalise_fraction(match: re.Match[str]) -> str:
    """Rewrite a fraction of a second with no digits, six or nine, as pandas prints it.

    Arrow prints as many as the unit has, so one time could end in ".500" or in ".500000000".
    """
    digits = match[1].rstrip("0")
    return digits and "." + digits.ljust(6 if len(digits) <= 6 else 9, "0")
