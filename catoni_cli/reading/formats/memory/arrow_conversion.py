"""Convert a column in memory (a list, or a NumPy, pandas or polars array) to Arrow.

Its cells can then be read by the same code as those of a Parquet file. PyArrow does the
conversion wherever it is exact; this module steers around the cases where it is not.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa

from catoni_cli.errors import InputError
from catoni_cli.reading.formats.common import arrow

# The types of None, pandas.NA, pandas.NaT and numpy.ma.masked, by name to avoid imports.
_MISSING_TYPES = ("NoneType", "NAType", "NaTType", "MaskedConstant")
_ARROW_TIME_UNITS = ("s", "ms", "us", "ns")
# What PyArrow raises for cells that have no Arrow type.
_CONVERSION_ERRORS = (pa.ArrowException, OverflowError, TypeError, ValueError)


def to_arrow(cells: Any) -> Any:
    """Return the cells as one Arrow array, in which masked cells, NaN, NaT and None are nulls.

    Cells of mixed types, or of a type that Arrow lacks, become the text that they print as.
    """
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return arrow.as_one_chunk(cells)
    dtype = getattr(cells, "dtype", np.dtype(object))
    if hasattr(cells, "to_arrow"):  # polars
        # An Object column would export its cells' memory addresses.
        if str(dtype) != "Object":
            with suppress(*_CONVERSION_ERRORS):
                return arrow.as_one_chunk(cells.to_arrow())
    elif str(dtype) != "object":
        with suppress(*_CONVERSION_ERRORS):
            return _convert_with_arrow(cells)
    return _convert_objects(cells)


def _convert_with_arrow(cells: Any) -> Any:
    """Let PyArrow convert the cells, after giving durations a unit that it has."""
    is_duration = isinstance(cells, np.ndarray) and cells.dtype.kind == "m"
    if is_duration and np.datetime_data(cells.dtype)[0] not in _ARROW_TIME_UNITS:
        cells = cells.astype("timedelta64[s]", casting="safe")
    return arrow.as_one_chunk(pa.array(cells, from_pandas=True))


def _convert_objects(cells: Any) -> Any:
    """Convert cells that are each a Python object, and so may be of any type."""
    cells = list(cells)
    types = set(map(type, cells)) - {type(None)}
    # In [True, pandas.NA], only the missing value has another type, so it becomes None.
    if not _can_mix_safely(types):
        cells = [None if _is_missing(cell) else cell for cell in cells]
        types = set(map(type, cells)) - {type(None)}
    if len(types) == 1 or _can_mix_safely(types):
        with suppress(*_CONVERSION_ERRORS):
            if types == {np.timedelta64}:
                return _convert_with_arrow(np.array(cells, dtype="timedelta64"))
            # PyArrow would drop the nanoseconds of a list of pandas's times.
            if any(cell_type.__module__.startswith("pandas") for cell_type in types):
                return _convert_with_arrow(import_module("pandas").array(cells))
            return _convert_with_arrow(cells)
    try:
        return pa.array(list(map(_cell_text, cells)), pa.string())
    except InputError:  # it is a ValueError too, but already has its message
        raise
    except ValueError as error:
        # The cell has a lone surrogate, or is an integer of thousands of digits.
        raise InputError(f"a cell cannot be read as text; fix it ({error})") from None


def _can_mix_safely(types: set[type]) -> bool:
    """Whether PyArrow either converts cells of these types exactly, or raises an error.

    It forces some mixtures into one type: [datetime(2020, 1, 1), 5] becomes two dates.
    """
    return types <= {int, float, np.int64, np.float64} or types <= {str, float}


def _is_missing(cell: Any) -> bool:
    """Whether a cell is None, NaN, or NumPy's or pandas's marker for a missing value."""
    if isinstance(cell, float | np.floating | np.timedelta64 | np.datetime64):
        return bool(cell != cell)  # only NaN and NaT differ from themselves
    return type(cell).__name__ in _MISSING_TYPES


def _cell_text(cell: Any) -> str | None:
    """Return the text of one cell, or refuse it if that would not stand for a single value."""
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, complex | np.complexfloating):  # 2j would be read as 2, in "j"
        raise InputError(
            "a cell holds a complex number; pass the real parts or the absolute values"
        )
    text = str(cell)
    # An object with no text of its own prints its memory address.
    if isinstance(cell, Collection) or re.search(r" at 0x[0-9a-fA-F]+>", text):
        raise InputError(
            f"a cell of type {type(cell).__name__} is not a number or a label; "
            "convert each cell to one number or one string"
        )
    return text
