"""The one rule for the shapes of data in memory: a row for each observation."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import Array, floats, require
from catoni_cli.reading.settings import NumberRule, Request

Columns = list[tuple[str, Any]]  # each with its name, or ""

_ONE_ENTRY_A_ROW = "each array must have one entry for each row"


def columns_of(data: Any) -> Columns:
    """A lone column may have no name, and those of a 2-D array count from 1."""
    require(
        not hasattr(type(data), "collect") and not hasattr(type(data), "ngroups"),
        "give the rows themselves: collect a lazy table, and pass groups as --by",
    )
    if (names := _names_of(data)) is not None:
        require(
            len(set(map(str, names))) == len(names) > 0,
            "the columns need distinct names",
        )
        columns = [(str(name), data[name]) for name in names]
    elif (nested := _nested_columns(data)) is not None:
        columns = [(str(place), cells) for place, cells in enumerate(nested, 1)]
    else:
        name = getattr(data, "name", None)
        columns = [("" if name is None else str(name), data)]
    require(
        all(_dimensions(cells) == 1 for _, cells in columns),
        "expected an array, a Series, a list or a table, with a row for each observation",
    )
    return columns


def _names_of(data: Any) -> list[Any] | None:
    # One of SciPy's sparse formats is a dict too.
    if isinstance(data, Mapping) and not hasattr(data, "toarray"):
        return list(data)
    if isinstance(data, np.ndarray):
        return list(data.dtype.names) if data.dtype.names else None
    if hasattr(type(data), "column_names"):  # PyArrow's `columns` are the arrays
        index = (data.schema.pandas_metadata or {}).get("index_columns", [])
        return [name for name in data.column_names if name not in index]
    return list(data.columns) if hasattr(type(data), "columns") else None


def _nested_columns(data: Any) -> list[Any] | None:
    """A list of lists holds rows, as it does for NumPy. A list of arrays holds columns."""
    if _dimensions(data) != 2:
        return None
    if hasattr(data, "ndim"):  # NumPy's array, or another library's
        return list(np.asanyarray(data).T)
    require(
        all(_dimensions(one) == 1 and len(one) == len(data[0]) for one in data),
        _ONE_ENTRY_A_ROW,
    )
    holds_rows = isinstance(data[0], list | tuple)
    columns = list(zip(*data, strict=True)) if holds_rows else list(data)
    require(
        0 < len(columns) <= len(columns[0]),
        "a list of lists holds rows, and a list of arrays columns, but this one would have "
        "more columns than rows; pass a dict of columns, or a 2-D array of rows",
    )
    return columns


def _dimensions(data: Any) -> int:
    require(
        not hasattr(type(data), "toarray"),
        "a sparse matrix is not read; convert it with .toarray()",
    )
    if isinstance(data, list | tuple):
        return 1 + (_dimensions(data[0]) if data else 0)
    ordered = hasattr(data, "__getitem__") and hasattr(data, "__len__")
    return int(
        getattr(data, "ndim", ordered and not isinstance(data, str | bytes | Mapping))
    )


def require_same_rows(columns: Columns) -> None:
    require(len({len(cells) for _, cells in columns}) == 1, _ONE_ENTRY_A_ROW)
    require(len(columns[0][1]) > 0, "a sample needs at least one value")
    # pandas would match rows by index, so a user may expect that of us.
    indexes = [cells.index for _, cells in columns if hasattr(cells, "iloc")]
    require(
        all(index.equals(indexes[0]) for index in indexes),
        "rows are matched by position, and these Series have different indexes; align them",
    )


def plain_numbers(cells: Any) -> Array | None:
    """None unless the cells are NumPy's own integers, doubles or booleans, with no mask."""
    if isinstance(cells, list | tuple | range) and set(map(type, cells)) <= {
        int,
        float,
    }:
        return floats(cells)
    kind = getattr(cells, "dtype", None)
    if not isinstance(kind, np.dtype) or (
        hasattr(cells, "mask") and isinstance(cells, np.ndarray)
    ):
        return None
    return floats(cells) if kind.kind in "biu" or kind == np.float64 else None


def matrix_of(*tables: Any, gaps: bool = False) -> Array:
    """The tables' columns side by side, as numbers. Only with `gaps` may any be missing."""
    columns = [column for table in tables for column in columns_of(table)]
    require_same_rows(columns)
    plain = [own for _, cells in columns if (own := plain_numbers(cells)) is not None]
    if len(plain) == len(columns) and (
        gaps or all(np.isfinite(own).all() for own in plain)
    ):
        return floats(plain).T if len(plain) > 1 else plain[0][:, None]
    from catoni_cli.reading.formats.in_memory import ArrayTable

    rules = (
        NumberRule(at, missing_remedy=None if gaps else "drop it")
        for at in range(len(columns))
    )
    return floats(ArrayTable(columns).read(Request(tuple(rules))).numbers).T


def sample_of(values: Any) -> Array:
    matrix = matrix_of(values)
    if matrix.shape[1] > 1:
        raise InputError("a sample is a one-dimensional array")
    return matrix[:, 0]
