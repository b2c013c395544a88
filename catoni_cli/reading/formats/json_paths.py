"""From JSON values to the columns of a table. A path passes through arrays."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.cells import name_key
from catoni_cli.reading.rows import Cell

Path: TypeAlias = tuple[str, ...]

_DEEPEST = 50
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


def is_frame(value: Any) -> bool:
    """Whether a lone object has one of the shapes that pandas's to_json writes."""
    if not isinstance(value, dict) or not value:
        return False
    if value.keys() - {"index", "name"} in ({"columns", "data"}, {"schema", "data"}):
        return isinstance(value["data"], list)
    if all(key.isdecimal() for key in value):
        return True
    inner = list(value.values())
    return all(isinstance(one, dict) and one.keys() == inner[0].keys() for one in inner)


def records_of(document: Any, wanted: Sequence[str]) -> list[Any]:
    """The document as records."""
    if isinstance(document, list):
        return [_by_position(item) for item in document]
    if not is_frame(document):
        return [document]
    if isinstance(document.get("data"), list):
        if "schema" in document:
            return list(document["data"])
        names = list(map(as_text, document["columns"]))
        if len(set(names)) < len(names):
            names = [str(position) for position in range(1, len(names) + 1)]
        return [dict(zip(names, row, strict=False)) for row in document["data"]]
    inner = list(document.values())
    if not all(isinstance(one, dict) for one in inner):
        return [{"1": value} for value in inner]
    named = set(map(name_key, wanted))
    if named & {name_key(".".join(path)) for path, _ in leaves(document)} - {
        *map(name_key, document)
    }:
        return [document]
    by_row = all(key.isdecimal() for key in document) and not all(
        map(str.isdecimal, inner[0])
    )
    names_rows = named & set(map(name_key, document))
    if by_row or (named and not names_rows):
        return [{"index": key} | record for key, record in document.items()]
    return [
        {name: column[key] for name, column in document.items()} for key in inner[0]
    ]


def _by_position(item: Any) -> Any:
    if isinstance(item, dict):
        return item
    cells = item if isinstance(item, list) else [item]
    return {str(position): cell for position, cell in enumerate(cells, 1)}
