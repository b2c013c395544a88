"""Find the records, one for each row, in a parsed JSON document.

Besides a single record, a document may have any layout that pandas's `to_json` writes:

    records   [{"x": 5}, {"x": 6}]
    values    [[5], [6]]
    split     {"columns": ["x"], "index": [0, 1], "data": [[5], [6]]}
    table     {"schema": {...}, "data": [{"index": 0, "x": 5}, {"index": 1, "x": 6}]}
    columns   {"x": {"0": 5, "1": 6}}
    index     {"0": {"x": 5}, "1": {"x": 6}}
    a Series  {"0": 5, "1": 6}

Throughout, `wanted` holds the column names that the user gave, which help to tell them apart.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quote_list
from catoni_cli.reading.formats.json_files.paths import to_text, walk_leaves
from catoni_cli.reading.values.cells import is_word, name_key


class DocumentRecords(NamedTuple):
    """The records of a document, each a dict."""

    records: list[Any]
    # How many leading fields hold pandas's index. A position such as -c 1 skips them.
    index_fields: int = 0


def may_be_whole_table(value: Any) -> bool:
    """Whether a JSON value is an object in one of pandas's layouts, and so not just one row."""
    if not isinstance(value, dict) or not value:
        return False
    has_row_numbers = all(map(str.isdecimal, value))
    return (
        _has_split_layout(value)
        or _has_table_layout(value)
        or has_row_numbers
        or _is_grid(value)
    )


def extract_records(document: Any, wanted: Sequence[str]) -> DocumentRecords:
    """Return the records of a document, whichever layout it has."""
    if isinstance(document, list):
        return DocumentRecords([_as_record(item) for item in document])
    if not may_be_whole_table(document):
        return DocumentRecords([document])
    if _has_table_layout(document):
        return _from_table_layout(document)
    if _has_split_layout(document):
        return _from_split_layout(document, wanted)
    if all(isinstance(value, dict) for value in document.values()):
        return _from_nested_objects(document, wanted)
    return DocumentRecords([{"1": value} for value in document.values()])  # a Series


def _has_split_layout(document: dict[str, Any]) -> bool:
    """Whether the object has a list of column names, and rows of that length."""
    if document.keys() - {"index", "name"} != {"columns", "data"}:
        return False
    names, rows = document["columns"], document["data"]
    if not (isinstance(names, list) and isinstance(rows, list)):
        return False
    return all(isinstance(row, list) and len(row) == len(names) for row in rows)


def _has_table_layout(document: dict[str, Any]) -> bool:
    """Whether the object has a schema, and a list of records."""
    if document.keys() - {"index", "name"} != {"schema", "data"}:
        return False
    rows = document["data"]
    if not (isinstance(document["schema"], dict) and isinstance(rows, list) and rows):
        return False
    return all(isinstance(row, dict) for row in rows)


def _is_grid(document: dict[str, Any]) -> bool:
    """Whether the object's values are all objects, with the same keys."""
    children = list(document.values())
    return all(
        isinstance(child, dict) and child.keys() == children[0].keys()
        for child in children
    )


def _from_table_layout(document: dict[str, Any]) -> DocumentRecords:
    """Return the records under "data". If pandas wrote them, the primary key is its index."""
    schema, records = document["schema"], document["data"]
    index_names = schema.get("primaryKey") if "pandas_version" in schema else None
    if isinstance(index_names, list):
        leading_names = list(records[0])[: len(index_names)]
        if leading_names == index_names:
            return DocumentRecords(records, len(index_names))
    return DocumentRecords(records)


def _from_split_layout(
    document: dict[str, Any], wanted: Sequence[str]
) -> DocumentRecords:
    """Return a record for each row under "data", keyed by the names under "columns"."""
    names = list(map(to_text, document["columns"]))
    if len(set(names)) < len(names):  # ["x", "x"] cannot be keys, so positions are used
        names = [str(position) for position in range(1, len(names) + 1)]
    records = [dict(zip(names, row, strict=True)) for row in document["data"]]
    return _with_index(records, document.get("index"), wanted)


def _from_nested_objects(
    document: dict[str, Any], wanted: Sequence[str]
) -> DocumentRecords:
    """Return the records of an object of objects, where either level may be the columns."""
    outer_keys, inner_keys = list(document), list(next(iter(document.values())))
    # The 2 of -c 2 may be a position, so it says nothing about which level has the names.
    key_count = max(len(outer_keys), len(inner_keys))
    positions = {str(position) for position in range(1, key_count + 1)}
    names = set(map(name_key, wanted)) - positions
    paths = {name_key(".".join(path)) for path, _ in walk_leaves(document)}
    # With -c a.x, the document {"a": {"x": 1}, "b": {"x": 2}} is one record.
    if names & (paths - set(map(name_key, outer_keys))):
        return DocumentRecords([document])
    outer_are_rows = _are_outer_keys_rows(outer_keys, inner_keys, names, paths)
    # In {"0": {"x": 1}, "1": {"y": 2}}, the inner keys differ, so they cannot be the rows.
    if outer_are_rows or not _is_grid(document):
        return _with_index(list(document.values()), outer_keys, wanted)
    records = [{name: document[name][key] for name in outer_keys} for key in inner_keys]
    return _with_index(records, inner_keys, wanted)


def _are_outer_keys_rows(
    outer_keys: list[str], inner_keys: list[str], names: set[str], paths: set[str]
) -> bool:
    """Whether the outer keys of an object of objects are its rows. Refuses if nothing tells.

    `names` are those that the user gave, and `paths` the dotted names of all the values.
    """
    outer_numbered = all(map(str.isdecimal, outer_keys))
    inner_numbered = all(map(str.isdecimal, inner_keys))
    both_numbered = outer_numbered and inner_numbered
    outer_named = bool(names & set(map(name_key, outer_keys)))
    inner_named = bool(names & set(map(name_key, inner_keys)))
    # The level with the name is the columns: -c x on {"a": {"x": 1}, "b": {"x": 2}}. But
    # -c 0 on {"0": {"1": 5, "2": 6}} shows nothing, since row numbers also start at 0.
    if outer_named != inner_named and not (both_numbered and "0" in names):
        return inner_named
    # Otherwise the level with numbers is the rows: {"0": {"x": 1}, "1": {"x": 2}}.
    if outer_numbered != inner_numbered:
        return outer_numbered
    # Either {"x": {"x": 1, "y": 2}} with -c x, or {"0": {"0": 1, "1": 2}}.
    if outer_named or (both_numbered and inner_keys):
        raise InputError(
            "the JSON has numbers, or the same name, for keys at both levels, so either may be the columns; "
            'write it with orient="records" or orient="split"'
        )
    # The choice does not matter for the one value of {"a": {"x": 1}}, or for a name that is
    # at neither level, which is refused later with a list of the columns.
    if len(paths) < 2 or names:
        return True
    raise InputError(
        "the JSON may be one record, or a table by rows or by columns; use -c to name a column "
        f"({quote_list([*outer_keys[:4], *inner_keys[:4]])}) or one field ({quote_list(sorted(paths), 2)})"
    )


def _with_index(
    records: list[Any], index: Any, wanted: Sequence[str]
) -> DocumentRecords:
    """Add the row labels in `index` to the records as a first field, if they may be needed."""
    if not isinstance(index, list) or len(index) != len(records) or not records:
        return DocumentRecords(records)
    name = "rownames" if "index" in records[0] else "index"
    labels = list(map(to_text, index))
    # The index [0, 1, 2] matters only if it is asked for. But in ["a", "b", "Total"], a word
    # may mark a summary row, which must be noticed.
    if name not in map(name_key, wanted) and not any(map(is_word, labels)):
        return DocumentRecords(records)
    pairs = zip(labels, records, strict=True)
    labelled = [{name: label} | record for label, record in pairs]
    return DocumentRecords(labelled, index_fields=1)


def _as_record(item: Any) -> Any:
    """Return an array's item as a record: [5, 6] is {"1": 5, "2": 6}, and 5 is {"1": 5}."""
    if isinstance(item, dict):
        return item
    cells = item if isinstance(item, list) else [item]
    return {str(position): cell for position, cell in enumerate(cells, 1)}
