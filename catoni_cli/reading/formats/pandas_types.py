"""Label pandas's periods and intervals as pandas prints them.

Arrow stores a period as a count from 1970, and an interval as a pair of endpoints. It
marks each as an extension type, which only pandas can interpret.
"""

from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa

from catoni_cli.errors import InputError
from catoni_cli.reading.formats import arrow
from catoni_cli.reading.rows import Pool, Texts

_NAMES = ("pandas.period", "pandas.interval")


def type_name(kind: Any) -> str | None:
    """The name of an Arrow type, if it is pandas's period or interval."""
    name = getattr(kind, "extension_name", None)
    return name if name in _NAMES else None


def stored_type_name(field: Any) -> str | None:
    """The same for a field of a file that was opened before pandas registered its types.

    Such a field has a plain type, and names the extension type in its metadata.
    """
    name = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode("latin-1")
    return name if name in _NAMES else None


def restore(array: Any, field: Any) -> Any:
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
    schema = pa.ipc.read_schema(pa.schema([field]).serialize())
    return schema.field(0).type.wrap_array(array)


def labels_of(array: Any) -> Texts:
    """The labels of an array of periods or intervals. A null is an empty cell."""
    if pa.types.is_dictionary(array.type):  # as from pandas.cut
        distinct = array.dictionary.to_pandas()
        codes = arrow.view(array.indices.cast(pa.int32()), np.int32, -1)
    else:
        codes, distinct = array.to_pandas().factorize()
    labels = [*map(str, distinct), ""]
    return Texts(Pool(labels), np.where(codes < 0, len(distinct), codes))
