"""Checks and conversions for columns in memory that need only NumPy, and not PyArrow.

A column is a list, or a one-dimensional array or Series from any library.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from catoni_cli.numerics.arrays import Array, floats, require

UNEQUAL_LENGTHS = "each array must have one entry for each row"


def require_same_rows(columns: Sequence[tuple[str, Any]]) -> None:
    """Refuse (name, cells) columns that are empty, or that do not line up row by row."""
    require(len({len(cells) for _, cells in columns}) == 1, UNEQUAL_LENGTHS)
    require(len(columns[0][1]) > 0, "a sample needs at least one value")
    # pandas would match rows by index, so a user may expect that of us.
    indexes = [cells.index for _, cells in columns if hasattr(cells, "iloc")]
    require(
        all(index.equals(indexes[0]) for index in indexes),
        "rows are matched by position, and these Series have different indexes; align them",
    )


def as_plain_floats(cells: Any) -> Array | None:
    """Return a column as float64 if a simple cast is all that it needs, and else None.

    That holds for Python's ints and floats, and NumPy's integers, float64 and booleans.
    A cast would drop the mask of a masked array, and turn a float32 0.3 into 0.30000001.
    """
    is_python_sequence = isinstance(cells, list | tuple | range)
    if is_python_sequence and set(map(type, cells)) <= {int, float}:
        return floats(cells)
    dtype = getattr(cells, "dtype", None)
    is_masked = isinstance(cells, np.ndarray) and hasattr(cells, "mask")
    if not isinstance(dtype, np.dtype) or is_masked:
        return None
    return floats(cells) if dtype.kind in "biu" or dtype == np.float64 else None
