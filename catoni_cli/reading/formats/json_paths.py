"""From JSON values to the columns of a table. A path passes through arrays."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.cells import is_missing
from catoni_cli.reading.rows import Cell, Cells, Texts

Path: TypeAlias = tuple[str, ...]

_DEEPEST = 50
_MOST_DOTS = 6
_ITEMS_INSPECTED = 200


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each path that ends in a plain value, with that value."""
    if isinstance(value, dict) and len(path) < _DEEPEST:
        for key, inner in value.items():
            yield from leaves(inner, (*path, key))
    elif isinstance(value, list):
        for item in value[:_ITEMS_INSPECTED] or [None]:
            yield from leaves(item, path)
    else:
        yield path, value


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def as_cell(value: Any) -> Cell:
    """JSON's own numbers need no reading, and have no decimal comma."""
    if isinstance(value, float):
        return value
    return float(str(value)) if type(value) is int else as_text(value)


def as_cells(values: list[Any]) -> Cells:
    """Plain numbers, if any text among them is only a missing value."""
    kinds = set(map(type, values))
    if str in kinds:
        words = {value for value in values if type(value) is str}
        if all(map(is_missing, words)):
            values = [None if type(value) is str else value for value in values]
            kinds.remove(str)
    if kinds <= {float, int, bool, type(None)}:
        with suppress(OverflowError):
            return np.array(values, dtype=np.float64)
    return Texts.of(map(as_cell, values))


def spellings(name: str) -> list[Path]:
    """The paths that have this name, since a key may itself hold dots."""
    first, *rest = name.split(".", _MOST_DOTS)
    paths: list[Path] = [(first,)]
    for key in rest:
        joined = [(*path[:-1], f"{path[-1]}.{key}") for path in paths]
        paths = [*((*path, key) for path in paths), *joined]
    return paths


class Spread(NamedTuple):
    columns: list[list[Any]]  # one for each path, all of one length
    owners: Sequence[int]  # for each row, the record that it came from
    repeated: set[int]  # the paths whose values were repeated beside an array


def spread(records: list[Any], paths: list[Path]) -> Spread:
    """The rows that the paths make of the records. Outer fields repeat."""
    columns = [_follow(records, path) for path in paths]
    if not any(list in set(map(type, column)) for column in columns):
        return Spread(columns, range(len(records)), set())
    found = Spread([[] for _ in paths], [], set())
    owners: list[int] = []
    for owner, record in enumerate(records):
        parts = _spread(record, dict(enumerate(paths)), found.repeated)[0]
        for index, part in parts.items():
            found.columns[index] += part
        owners += [owner] * len(parts[0])
    return found._replace(owners=owners)


def _follow(values: list[Any], path: Path) -> list[Any]:
    """The value at the path in each, or else the first array on the way."""
    for key in path:
        values = [
            value.get(key)
            if isinstance(value, dict)
            else value
            if type(value) is list
            else None
            for value in values
        ]
    return values


def _spread(
    value: Any, paths: dict[int, Path], repeated: set[int]
) -> tuple[dict[int, list[Any]], bool]:
    """The columns under one value, and whether they came through an array."""
    columns: dict[int, list[Any]] = {index: [] for index in paths}
    if isinstance(value, list):
        items = value or [None]  # an empty array is a missing value
        if not any(paths.values()) and list not in set(map(type, items)):
            return dict.fromkeys(paths, items), True
        for item in items:
            for index, part in _spread(item, paths, repeated)[0].items():
                columns[index] += part
        return columns, True
    branches: dict[str, dict[int, Path]] = {}
    for index, path in paths.items():
        if path and isinstance(value, dict):
            branches.setdefault(path[0], {})[index] = path[1:]
        else:
            columns[index] = [None if path else value]
    lengths: dict[str, int] = {}
    for key, inner in branches.items():
        parts, through_array = _spread(value.get(key), inner, repeated)
        columns |= parts
        if through_array:
            lengths[key] = len(next(iter(parts.values())))
    if len(set(lengths.values())) > 1:
        raise InputError(
            f"the arrays {' and '.join(map(quoted, lengths))} differ in length, "
            "so they make no table; use one of them at a time"
        )
    length = max(lengths.values(), default=1)
    for index, column in columns.items():
        if len(column) < length:
            columns[index] = column * length
            repeated.add(index)
    return columns, bool(lengths)
