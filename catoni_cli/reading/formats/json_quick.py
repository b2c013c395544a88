"""The fast path for JSON Lines. It takes a piece only if each line is one flat record."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import json as arrow_json

from catoni_cli.reading.formats import arrow
from catoni_cli.reading.formats.json_paths import Path
from catoni_cli.reading.lines import Piece
from catoni_cli.reading.rows import Cells, Pool, Rows, Texts
from catoni_cli.reading.settings import Request

_TRUTHS = Pool(["false", "true", ""])


def quick_rows(
    piece: Piece,
    paths: list[Path],
    examples: dict[Path, list[Any]],
    request: Request,
    watched: list[int],
) -> Rows | None:
    raw = np.frombuffer(piece.data, np.uint8)
    starts = np.r_[0, np.flatnonzero(raw[:-1] == ord("\n")) + 1]
    if (raw[starts] != ord("{")).any():  # some versions of PyArrow crash on a bare null
        return None
    as_text = {*request.text_columns, *watched}
    # With a guessed column, a field that the head lacks needs the careful path's eye.
    needed = (
        range(len(paths)) if request.guessed else {*request.number_columns, *as_text}
    )
    types = {
        paths[at]: _type_of(examples.get(paths[at], []), at in as_text) for at in needed
    }
    if None in types.values() or (fields := _fields(types)) is None:
        return None
    try:
        table = arrow_json.read_json(
            pa.BufferReader(piece.data),
            arrow_json.ReadOptions(block_size=1 << 19),
            arrow_json.ParseOptions(
                explicit_schema=pa.schema(fields),
                unexpected_field_behavior="error" if request.guessed else "ignore",
            ),
        )
    except pa.ArrowException:
        return None
    if len(table) != starts.size:
        return None

    def column(index: int) -> Any:
        array = arrow.one_chunk(table[paths[index][0]])
        for key in paths[index][1:]:
            array = array.flatten()[array.type.get_field_index(key)]
        return array

    texts = {index: _texts(column(index)) for index in as_text}
    return Rows(
        [_numbers(column(index)) for index in request.number_columns],
        texts,
        lambda row: f"line {piece.line + row}",
        lambda row, index: str(texts[index].at(row)),
    )


def _type_of(examples: list[Any], as_text: bool) -> Any:
    """None for a label that is a float, whose text only Python knows."""
    kind = type(
        next((value for value in examples if value is not None), "" if as_text else 0.0)
    )
    if kind in (bool, str):
        return pa.bool_() if kind is bool else pa.string()
    if as_text:
        return pa.int64() if kind is int else None
    return pa.float64()


def _fields(types: dict[Path, Any]) -> list[Any] | None:
    """A schema's fields; None if one path ends where another goes on."""
    branches: dict[str, dict[Path, Any]] = {}
    for path, kind in types.items():
        branches.setdefault(path[0], {})[path[1:]] = kind
    fields = []
    for key, inner in branches.items():
        if list(inner) == [()]:
            fields.append((key, inner[()]))
        elif () in inner or (nested := _fields(inner)) is None:
            return None
        else:
            fields.append((key, pa.struct(nested)))
    return fields


def _texts(array: Any) -> Texts:
    if array.type == pa.bool_():
        return Texts(_TRUTHS, arrow.view(array.cast(pa.int32()), np.int32, 2))
    return arrow.texts_of(array.cast(pa.string()).dictionary_encode())


def _numbers(array: Any) -> Cells:
    return (
        _texts(array)
        if array.type in (pa.bool_(), pa.string())
        else arrow.cells_of(array)
    )
