"""Turn the data given to a Python function into columns, a matrix or a sample.

The data may be a list, a dict of columns, or an array, Series or table from NumPy, pandas,
polars or PyArrow. All follow one rule: there is a row for each observation. Types from the
last three libraries are recognised by their attributes, so that none has to be imported.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import Array, floats, require
from catoni_cli.reading.formats.memory.columns import (
    UNEQUAL_LENGTHS,
    as_plain_floats,
    require_same_rows,
)
from catoni_cli.reading.request import NumberRule, ReadRequest

NamedColumns = list[
    tuple[str, Any]
]  # each column's name, or "" if it has none, and its cells


def split_into_columns(data: Any) -> NamedColumns:
    """Split data into named one-dimensional columns, without converting any cell.

    The columns of a 2-D array are named "1", "2" and so on. A lone column may have no name.
    """
    # A polars LazyFrame has `collect`, and the result of pandas's groupby has `ngroups`.
    require(
        not hasattr(type(data), "collect") and not hasattr(type(data), "ngroups"),
        "give the rows themselves: collect a lazy table, and pass groups as --by",
    )
    if (names := _column_names(data)) is not None:
        require(
            len(set(map(str, names))) == len(names) > 0,
            "the columns need distinct names",
        )
        columns = [(str(name), data[name]) for name in names]
    elif (unnamed := _unnamed_columns(data)) is not None:
        columns = [(str(position), cells) for position, cells in enumerate(unnamed, 1)]
    else:
        name = getattr(data, "name", None)
        columns = [("" if name is None else str(name), data)]
    require(
        all(_count_dimensions(cells) == 1 for _, cells in columns),
        "expected an array, a Series, a list or a table, with a row for each observation",
    )
    return columns


def _column_names(data: Any) -> list[Any] | None:
    """Return the keys that select the columns of a dict or a table; None for other data."""
    # SciPy's sparse dok_matrix is a dict too.
    if isinstance(data, Mapping) and not hasattr(data, "toarray"):
        return list(data)
    if isinstance(data, np.ndarray):  # only a structured array has names
        return list(data.dtype.names) if data.dtype.names else None
    if hasattr(type(data), "column_names"):  # PyArrow, whose `columns` are the arrays
        # A table made from a pandas DataFrame may store the index, which is not data.
        index_names = (data.schema.pandas_metadata or {}).get("index_columns", [])
        return [name for name in data.column_names if name not in index_names]
    return list(data.columns) if hasattr(type(data), "columns") else None


def _unnamed_columns(data: Any) -> list[Any] | None:
    """Return the columns of a 2-D array or a nested list; None if the data are not 2-D."""
    if _count_dimensions(data) != 2:
        return None
    if hasattr(data, "ndim"):  # NumPy's array, or another library's
        return list(np.asanyarray(data).T)
    require(
        all(
            _count_dimensions(item) == 1 and len(item) == len(data[0]) for item in data
        ),
        UNEQUAL_LENGTHS,
    )
    # [[1, 2], [3, 4], [5, 6]] is three rows, as it is for NumPy. But [x, y], where x and y
    # are arrays or Series, is two columns.
    holds_rows = isinstance(data[0], list | tuple)
    columns = list(zip(*data, strict=True)) if holds_rows else list(data)
    # [[1, 2, 3], [4, 5, 6]] may well be meant as two columns, so it is refused.
    require(
        0 < len(columns) <= len(columns[0]),
        "a list of lists holds rows, and a list of arrays columns, but this one would have "
        "more columns than rows; pass a dict of columns, or a 2-D array of rows",
    )
    return columns


def _count_dimensions(data: Any) -> int:
    """Return 0 for a scalar or a string, 1 for a column, 2 for a matrix, and so on.

    A nested list is judged by its first item. A sparse matrix is refused.
    """
    require(
        not hasattr(type(data), "toarray"),
        "a sparse matrix is not read; convert it with .toarray()",
    )
    if isinstance(data, list | tuple):
        return 1 + (_count_dimensions(data[0]) if data else 0)
    is_indexable = hasattr(data, "__getitem__") and hasattr(data, "__len__")
    is_sequence = is_indexable and not isinstance(data, str | bytes | Mapping)
    return int(getattr(data, "ndim", is_sequence))


def read_matrix(*tables: Any, allow_missing: bool = False) -> Array:
    """Return the tables' columns side by side, as floats of shape (rows, columns).

    A missing cell is an error, unless `allow_missing` is set; then it becomes NaN.
    """
    columns = [column for table in tables for column in split_into_columns(table)]
    require_same_rows(columns)
    plain = [
        values for _, cells in columns if (values := as_plain_floats(cells)) is not None
    ]
    if len(plain) == len(columns) and (
        allow_missing or all(np.isfinite(values).all() for values in plain)
    ):
        return floats(plain).T if len(plain) > 1 else plain[0][:, None]
    # The table reader converts other cells, or says which is wrong. It is imported late
    # to save start-up time, since most data are plain numbers.
    from catoni_cli.reading.formats.memory.table import ArrayTable

    rules = (
        NumberRule(index, missing_remedy=None if allow_missing else "drop it")
        for index in range(len(columns))
    )
    return floats(ArrayTable(columns).read(ReadRequest(tuple(rules))).numbers).T


def read_sample(values: Any) -> Array:
    """Return one column as a 1-D array of floats. A missing value is an error."""
    matrix = read_matrix(values)
    if matrix.shape[1] > 1:
        raise InputError("a sample is a one-dimensional array")
    return matrix[:, 0]
