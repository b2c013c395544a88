"""Extract the columns of a table from parsed JSON records.

A column is named by a path of keys, such as `results.times`. A path passes through arrays,
and each item of an array makes a row. So with the paths `name` and `times`, the record
{"name": "a", "times": [1, 2]} makes the two rows (a, 1) and (a, 2).
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.raw_rows import Cell, RawColumn, TextCells
from catoni_cli.reading.values.cells import is_missing

FieldPath: TypeAlias = tuple[str, ...]  # the keys that lead to a field, outermost first

_MAX_DEPTH = 50  # an object nested deeper than this is treated as a single value
_MAX_DOTS = 6  # each dot in a name doubles the number of paths that it may mean
_ITEMS_INSPECTED = 200


def walk_leaves(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Yield each scalar under a JSON value, with its path, to discover which fields exist.

    Only the first items of a long array are visited. An empty array counts as one null.
    """
    if isinstance(value, dict) and len(path) < _MAX_DEPTH:
        for key, child in value.items():
            yield from walk_leaves(child, (*path, key))
    elif isinstance(value, list):
        for item in value[:_ITEMS_INSPECTED] or [None]:
            yield from walk_leaves(item, path)
    else:
        yield path, value


def to_text(value: Any) -> str:
    """Return a JSON value as a label: a string as it is, a null as "", and others as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def to_cell(value: Any) -> Cell:
    """Return a JSON number as a float, so that --decimal cannot affect it, and others as text."""
    if isinstance(value, float):
        return value
    # By way of text, a huge integer becomes infinity instead of raising OverflowError.
    return float(str(value)) if type(value) is int else to_text(value)


def to_raw_column(values: list[Any]) -> RawColumn:
    """Return an array of floats for values such as [1, null, "NA"], and else `TextCells`."""
    types = set(map(type, values))
    if str in types:
        strings = {value for value in values if type(value) is str}
        if all(map(is_missing, strings)):
            values = [None if type(value) is str else value for value in values]
            types.remove(str)
    if types <= {float, int, bool, type(None)}:
        with suppress(OverflowError):
            return np.array(values, dtype=np.float64)
    return TextCells.from_cells(map(to_cell, values))


def candidate_paths(name: str) -> list[FieldPath]:
    """Return the paths that a dotted name may mean, the most deeply nested first.

    A key may itself hold dots, so "a.b" fits both {"a": {"b": 1}} and {"a.b": 1}.
    """
    first_key, *later_keys = name.split(".", _MAX_DOTS)
    paths: list[FieldPath] = [(first_key,)]
    for key in later_keys:
        nested = [(*path, key) for path in paths]
        joined = [(*path[:-1], f"{path[-1]}.{key}") for path in paths]
        paths = nested + joined
    return paths


class FlattenedRecords(NamedTuple):
    """The rows that some paths make of a list of records."""

    columns: list[list[Any]]  # one for each path, all of the same length
    # For each row, the record that it came from. It is a `range` if no path met an array.
    record_indices: Sequence[int]
    repeated_columns: set[int]  # those whose values were repeated for an array's items


def flatten_records(records: list[Any], paths: list[FieldPath]) -> FlattenedRecords:
    """Return a column for each path. A field outside an array is repeated for each item."""
    columns = [_follow_path(records, path) for path in paths]
    if not any(list in set(map(type, column)) for column in columns):
        return FlattenedRecords(columns, range(len(records)), set())
    # Some path met an array, so the records are flattened one at a time, which is slower.
    columns = [[] for _ in paths]
    record_indices: list[int] = []
    repeated_columns: set[int] = set()
    paths_by_column = dict(enumerate(paths))
    for record_index, record in enumerate(records):
        record_columns, _ = _flatten_value(record, paths_by_column, repeated_columns)
        for index, cells in record_columns.items():
            columns[index] += cells
        record_indices += [record_index] * len(record_columns[0])
    return FlattenedRecords(columns, record_indices, repeated_columns)


def _follow_path(records: list[Any], path: FieldPath) -> list[Any]:
    """Return each record's value at the path, or the first array on the way, or else None."""
    values = records
    for key in path:
        values = [
            value.get(key)
            if isinstance(value, dict)
            else (value if type(value) is list else None)
            for value in values
        ]
    return values


def _flatten_value(
    value: Any, paths: dict[int, FieldPath], repeated_columns: set[int]
) -> tuple[dict[int, list[Any]], bool]:
    """Return the cells of each column under one value, and whether any path met an array.

    `paths` maps each column's index to the keys that remain to be followed from this value.
    The index of any column whose cell has to be repeated is added to `repeated_columns`.
    """
    if isinstance(value, list):
        return _flatten_array(value, paths, repeated_columns), True
    columns: dict[int, list[Any]] = {}
    paths_by_key: dict[str, dict[int, FieldPath]] = {}
    for index, path in paths.items():
        if path and isinstance(value, dict):
            paths_by_key.setdefault(path[0], {})[index] = path[1:]
        else:  # the path ends here, or else it leads nowhere and its cell is missing
            columns[index] = [None if path else value]
    array_lengths: dict[str, int] = {}
    for key, child_paths in paths_by_key.items():
        child_columns, met_array = _flatten_value(
            value.get(key), child_paths, repeated_columns
        )
        columns |= child_columns
        if met_array:
            array_lengths[key] = len(next(iter(child_columns.values())))
    # Arrays side by side, as in {"x": [1, 2], "y": [3, 4]}, are matched by position.
    if len(set(array_lengths.values())) > 1:
        raise InputError(
            f"the arrays {' and '.join(map(quoted, array_lengths))} differ in length, "
            "so they make no table; use one of them at a time"
        )
    row_count = max(array_lengths.values(), default=1)
    for index, cells in columns.items():
        if len(cells) < row_count:
            columns[index] = cells * row_count
            repeated_columns.add(index)
    return columns, bool(array_lengths)


def _flatten_array(
    array: list[Any], paths: dict[int, FieldPath], repeated_columns: set[int]
) -> dict[int, list[Any]]:
    """Return the cells of each column under an array: its items' rows, one after another."""
    items = array or [None]  # an empty array is a missing value
    # If every path ends at an array such as [1, 2, 3], its items are the cells already.
    if not any(paths.values()) and list not in set(map(type, items)):
        return dict.fromkeys(paths, items)
    columns: dict[int, list[Any]] = {index: [] for index in paths}
    for item in items:
        item_columns, _ = _flatten_value(item, paths, repeated_columns)
        for index, cells in item_columns.items():
            columns[index] += cells
    return columns
