"""From a JSON document to records, in each of the shapes that pandas's to_json writes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from catoni_cli.errors import InputError
from catoni_cli.model.wording import listed
from catoni_cli.reading.cells import is_word, name_key
from catoni_cli.reading.formats.json_paths import as_text, leaves


class Frame(NamedTuple):
    records: list[Any]
    unnumbered: int = 0  # leading fields that hold the index


def is_frame(value: Any) -> bool:
    """Whether a lone object has one of those shapes."""
    if not isinstance(value, dict) or not value:
        return False
    if _is_split(value) or _has_schema(value) or all(map(str.isdecimal, value)):
        return True
    return _is_grid(value)


def frame_of(document: Any, wanted: Sequence[str]) -> Frame:
    if isinstance(document, list):
        return Frame([_by_position(item) for item in document])
    if not is_frame(document):
        return Frame([document])
    if _has_schema(document):
        schema, records = document["schema"], document["data"]
        keys = schema.get("primaryKey") if "pandas_version" in schema else None
        leading = isinstance(keys, list) and list(records[0])[: len(keys)] == keys
        return Frame(records, len(keys or ()) if leading else 0)
    if _is_split(document):
        names = list(map(as_text, document["columns"]))
        if len(set(names)) < len(names):
            names = [str(position) for position in range(1, len(names) + 1)]
        records = [dict(zip(names, row, strict=True)) for row in document["data"]]
        return _indexed(records, document.get("index"), wanted)
    if all(isinstance(one, dict) for one in document.values()):
        return _from_grid(document, wanted)
    return Frame([{"1": value} for value in document.values()])


def _is_split(value: dict[str, Any]) -> bool:
    if value.keys() - {"index", "name"} != {"columns", "data"}:
        return False
    names, rows = value["columns"], value["data"]
    if not (isinstance(names, list) and isinstance(rows, list)):
        return False
    return all(isinstance(row, list) and len(row) == len(names) for row in rows)


def _has_schema(value: dict[str, Any]) -> bool:
    if value.keys() - {"index", "name"} != {"schema", "data"}:
        return False
    rows = value["data"]
    if not (isinstance(value["schema"], dict) and isinstance(rows, list) and rows):
        return False
    return all(isinstance(row, dict) for row in rows)


def _is_grid(value: dict[str, Any]) -> bool:
    inner = list(value.values())
    return all(isinstance(one, dict) and one.keys() == inner[0].keys() for one in inner)


def _from_grid(document: dict[str, Any], wanted: Sequence[str]) -> Frame:
    """Objects in an object: either level may be the columns, or it may be one record."""
    outer, inner = list(document), list(next(iter(document.values())))
    # A small number may be a position, so it shows nothing.
    positions = {str(at + 1) for at in range(max(len(outer), len(inner)))}
    named = set(map(name_key, wanted)) - positions
    paths = {name_key(".".join(path)) for path, _ in leaves(document)}
    if named & paths - set(map(name_key, outer)):
        return Frame([document])
    counted = [all(map(str.isdecimal, keys)) for keys in (outer, inner)]
    across, down = (bool(named & set(map(name_key, keys))) for keys in (outer, inner))
    if across != down and not (all(counted) and "0" in named):
        by_row = down
    elif counted[0] != counted[1]:
        by_row = counted[0]
    elif across or (all(counted) and inner):
        raise InputError(
            "the JSON has numbers, or the same name, for keys at both levels, so either may be the columns; "
            'write it with orient="records" or orient="split"'
        )
    elif len(paths) < 2 or (named and not across):
        by_row = True  # one value, or a name that will not be found
    else:
        raise InputError(
            "the JSON may be one record, or a table either way up; name with -c a column "
            f"({listed([*outer[:4], *inner[:4]])}) or one field ({listed(sorted(paths), 2)})"
        )
    if by_row or not _is_grid(document):
        return _indexed(list(document.values()), outer, wanted)
    records = [{name: document[name][key] for name in outer} for key in inner]
    return _indexed(records, inner, wanted)


def _indexed(records: list[Any], index: Any, wanted: Sequence[str]) -> Frame:
    """With the index as a first field, if it is asked for or may label a total."""
    if not isinstance(index, list) or len(index) != len(records) or not records:
        return Frame(records)
    name = "rownames" if "index" in records[0] else "index"
    labels = list(map(as_text, index))
    if name not in map(name_key, wanted) and not any(map(is_word, labels)):
        return Frame(records)
    pairs = zip(labels, records, strict=True)
    return Frame([{name: label} | record for label, record in pairs], unnumbered=1)


def _by_position(item: Any) -> Any:
    if isinstance(item, dict):
        return item
    cells = item if isinstance(item, list) else [item]
    return {str(position): cell for position, cell in enumerate(cells, 1)}
