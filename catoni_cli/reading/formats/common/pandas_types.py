"""Label pandas's periods and intervals as pandas prints them.

Arrow stores a period as a count from 1970, and an interval as a pair of endpoints. It
marks each as an extension type, which only pandas can interpret.
"""

from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa

from catoni_cli.errors import InputError
from catoni_cli.reading.formats.common import arrow
from catoni_cli.reading.raw_rows import CellPool, TextCells

_EXTENSION_NAMES = ("pandas.period", "pandas.interval")


def type_name(arrow_type: Any) -> str | None:
    """Return the name of an Arrow type if it is pandas's period or interval, and else None."""
    name = getattr(arrow_type, "extension_name", None)
    return name if name in _EXTENSION_NAMES else None


def stored_type_name(field: Any) -> str | None:
    """Return the name of pandas's period or interval type, if a field's metadata has one.

    In a file that was opened before pandas registered its types with PyArrow, such a field
    has a plain type, and names the extension type only in its metadata.
    """
    name = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode("latin-1")
    return name if name in _EXTENSION_NAMES else None


def restore_extension_type(array: Any, field: Any) -> Any:
    """Give a plain array the extension type that its field's metadata describes."""
    try:
        pandas = import_module("pandas")
    except ImportError:
        raise InputError(
            f"column {field.name!r} holds {stored_type_name(field)} values, which only "
            "pandas can label; install pandas, or save the column as text with .astype(str)"
        ) from None
    # pandas registers both types with PyArrow when it first converts either one.
    pa.array(pandas.interval_range(0, 1).array)
    # Reading the field back from its serialised form then gives it the registered type.
    schema = pa.ipc.read_schema(pa.schema([field]).serialize())
    return schema.field(0).type.wrap_array(array)


def to_labels(array: Any) -> TextCells:
    """Return an array of periods or intervals as text. A null becomes an empty cell."""
    if pa.types.is_dictionary(array.type):  # as from pandas.cut
        distinct = array.dictionary.to_pandas()
        codes = arrow.to_numpy(array.indices.cast(pa.int32()), np.int32, -1)
    else:
        codes, distinct = array.to_pandas().factorize()
    # A null has the code -1, and is pointed at an extra, empty label.
    labels = [*map(str, distinct), ""]
    return TextCells(CellPool(labels), np.where(codes < 0, len(distinct), codes))
