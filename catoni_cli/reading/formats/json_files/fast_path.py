"""Parse a piece of JSON Lines with PyArrow, which is far quicker than Python's `json`.

A piece is a run of whole lines. PyArrow is given a schema, guessed from the file's first
records. The piece is *declined*, by returning None, unless each line is one object that fits
the schema, with no array on the path to a needed field. Python then parses it instead, so
declining costs only time.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import json as arrow_json

from catoni_cli.reading.formats.common import arrow
from catoni_cli.reading.formats.json_files.paths import FieldPath
from catoni_cli.reading.raw_rows import CellPool, RawColumn, RawRows, TextCells
from catoni_cli.reading.request import ReadRequest
from catoni_cli.reading.text.lines import TextPiece

_BOOLEAN_CELLS = CellPool(["false", "true", ""])  # the last is for null
_BLOCK_BYTES = 1 << 19  # PyArrow parses blocks of this size in parallel


def parse_with_arrow(
    piece: TextPiece,
    paths: list[FieldPath],
    examples: dict[FieldPath, list[Any]],
    request: ReadRequest,
    watched: list[int],
) -> RawRows | None:
    """Return the rows of the piece, or None to decline it.

    `paths` has the path of each column, and `examples` its values in the first records.
    `watched` lists the columns to return as text, besides those of the request.
    """
    raw = np.frombuffer(piece.data, np.uint8)
    line_starts = np.r_[0, np.flatnonzero(raw[:-1] == ord("\n")) + 1]
    # A line may be blank, a comment, or a bare `null`, which crashes some versions of PyArrow.
    if (raw[line_starts] != ord("{")).any():
        return None
    text_columns = {*request.text_columns, *watched}
    # If the number column was guessed, a new field further down, as in {"x": 1, "y": 2} below
    # {"x": 1}, may be a rival. So all known fields are listed, and any other is an error.
    needed = (
        range(len(paths))
        if request.columns_are_guessed
        else {*request.number_columns, *text_columns}
    )
    types = {
        paths[index]: _choose_type(
            examples.get(paths[index], []), index in text_columns
        )
        for index in needed
    }
    if None in types.values() or (fields := _schema_fields(types)) is None:
        return None
    try:
        table = arrow_json.read_json(
            pa.BufferReader(piece.data),
            arrow_json.ReadOptions(block_size=_BLOCK_BYTES),
            arrow_json.ParseOptions(
                explicit_schema=pa.schema(fields),
                unexpected_field_behavior="error"
                if request.columns_are_guessed
                else "ignore",
            ),
        )
    except pa.ArrowException:  # such as {"x": "NA"} or {"x": [1, 2]} below {"x": 1}
        return None
    # PyArrow accepts {"x": 1} {"x": 2} on one line, which we refuse.
    if len(table) != line_starts.size:
        return None
    texts = {
        index: _to_text_cells(_field_at(table, paths[index])) for index in text_columns
    }
    numbers = [
        _to_raw_column(_field_at(table, paths[index]))
        for index in request.number_columns
    ]
    return RawRows.numbered(numbers, texts, "line", piece.line)


def _choose_type(examples: list[Any], as_text: bool) -> Any:
    """Return the Arrow type for a field, from its first example that is not null.

    Returns None if the field is a label such as 1.0, which Arrow would print as "1" where
    Python prints "1.0".
    """
    default = "" if as_text else 0.0
    python_type = type(
        next((value for value in examples if value is not None), default)
    )
    if python_type is bool:
        return pa.bool_()
    if python_type is str:
        return pa.string()
    if as_text:
        return pa.int64() if python_type is int else None
    return pa.float64()


def _schema_fields(types: dict[FieldPath, Any]) -> list[Any] | None:
    """Return the fields of an Arrow schema that has these types, nested as their paths are.

    Returns None if a field is both a value and an object, as in {"a": 1} and {"a": {"b": 2}}.
    """
    types_by_key: dict[str, dict[FieldPath, Any]] = {}
    for path, arrow_type in types.items():
        types_by_key.setdefault(path[0], {})[path[1:]] = arrow_type
    fields = []
    for key, child_types in types_by_key.items():
        if list(child_types) == [()]:  # the only path through this key ends at it
            fields.append((key, child_types[()]))
        elif () in child_types or (children := _schema_fields(child_types)) is None:
            return None
        else:
            fields.append((key, pa.struct(children)))
    return fields


def _field_at(table: Any, path: FieldPath) -> Any:
    """Return the Arrow array of the field at this path."""
    array = arrow.as_one_chunk(table[path[0]])
    for key in path[1:]:
        array = array.flatten()[array.type.get_field_index(key)]
    return array


def _to_text_cells(array: Any) -> TextCells:
    """Convert an array of booleans, integers or strings to text. A null is an empty cell."""
    if array.type == pa.bool_():
        entries = arrow.to_numpy(array.cast(pa.int32()), np.int32, null=2)
        return TextCells(_BOOLEAN_CELLS, entries)
    return arrow.to_text_cells(array.cast(pa.string()).dictionary_encode())


def _to_raw_column(array: Any) -> RawColumn:
    """Convert a number column. Booleans and strings become text, which is parsed later."""
    if array.type in (pa.bool_(), pa.string()):
        return _to_text_cells(array)
    return arrow.to_raw_column(array)
