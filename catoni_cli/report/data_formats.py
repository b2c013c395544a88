"""CSV, TSV, JSON and single fields, at full precision."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import Array
from catoni_cli.report.model import WHOLE_NUMBERS, Records, record_count
from catoni_cli.report.text import for_spreadsheet, need_no_escape, printable

_ROWS_AT_ONCE = 20_000
# A part of every line: a text for each line, or one text for them all.
_Part: TypeAlias = list[str] | str


def _numbers(values: Array, null: str, *, whole: bool) -> _Part:
    distinct, places = np.unique(values, return_inverse=True)
    spell: Callable[[Any], str] = "{:.0f}".format if whole else repr
    spelled = np.array(list(map(spell, distinct.tolist())), dtype=object)
    spelled[~np.isfinite(distinct)] = null
    part: _Part = spelled[0] if distinct.size == 1 else spelled[places].tolist()
    return part


def _words(values: list[Any], null: str, quote: Callable[[str], str]) -> list[_Part]:
    def word(value: str | bool | None) -> str:
        if isinstance(value, str):
            return quote(value)
        return {None: null, True: "true", False: "false"}[value]

    if values[-1] == values[0] and values.count(values[0]) == len(values):
        return [word(values[0])]
    if set(map(type, values)) == {str} and need_no_escape(values):
        mark = quote("")[:1]  # what the format puts around any text
        return [mark, values, mark]
    spelled = {value: word(value) for value in set(values)}
    return [list(map(spelled.__getitem__, values))]


def _joined(parts: list[_Part], rows: int) -> str:
    """All the lines in one join, with no work in Python for a line or a cell."""
    merged: list[_Part] = []
    for part in parts:
        if merged and isinstance(part, str) and isinstance(merged[-1], str):
            merged[-1] += part
        else:
            merged.append(part)
    pieces = [part if isinstance(part, str) else "" for part in merged] * rows
    for place, part in enumerate(merged):
        if isinstance(part, list):
            pieces[place :: len(merged)] = part
    return "".join(pieces)


def _lines(
    records: Records,
    openings: Sequence[str],
    ending: str,
    null: str,
    quote: Callable[[str], str],
) -> Iterator[str]:
    """Many lines at a time. Each cell follows its field's opening."""
    count = record_count(records)
    for start in range(0, count, _ROWS_AT_ONCE):
        parts: list[_Part] = []
        # Spelling floats is most of the work, and the estimate is often the mean.
        spelled: dict[tuple[bytes, str, bool], _Part] = {}
        for opening, (name, column) in zip(openings, records.items(), strict=True):
            values, whole = column[start : start + _ROWS_AT_ONCE], name in WHOLE_NUMBERS
            if values.dtype.kind in "Ob":
                parts += [opening, *_words(values.tolist(), null, quote)]
                continue
            key = (values.tobytes(), values.dtype.str, whole)
            if key not in spelled:
                spelled[key] = _numbers(values, null, whole=whole)
            parts += [opening, spelled[key]]
        yield _joined([*parts, ending], min(_ROWS_AT_ONCE, count - start))


def delimited(
    records: Records, delimiter: str, *, header: bool = True
) -> Iterator[str]:
    quote = partial(for_spreadsheet, delimiter=delimiter)
    if header:
        yield delimiter.join(map(quote, records)) + "\n"
    openings = [delimiter if place else "" for place in range(len(records))]
    yield from _lines(records, openings, "\n", "", quote)


def _objects(records: Records, before: str, after: str) -> Iterator[str]:
    import json  # here, since start-up time counts

    first, *others = (f"{json.dumps(name)}: " for name in records)
    openings = [before + "{" + first, *(f", {key}" for key in others)]
    return _lines(records, openings, "}" + after, "null", json.dumps)


def json_array(records: Records) -> Iterator[str]:
    chunks = _objects(records, ",\n", "")
    yield "[" + next(chunks, "").removeprefix(",")
    yield from chunks
    yield "\n]\n"


def json_lines(records: Records) -> Iterator[str]:
    return _objects(records, "", "\n")


def one_field(records: Records, wanted: str) -> Iterator[str]:
    """Checked before anything is written, so a failure prints no partial answer."""
    name = next((field for field in records if field == wanted), None)
    if name is None:
        raise InputError(
            f"--get: there is no field {wanted!r} here; choose from {', '.join(records)}"
        )
    values = records[name]
    nulls = (
        np.equal(values, np.array(None))
        if values.dtype == object
        else ~np.isfinite(values)
    )
    if nulls.any():
        note = records["note"][nulls.argmax()] if "note" in records else None
        raise InputError(
            f"--get {name}: the value is null; {note or 'run without --get to see why'}"
        )
    return _lines({name: values}, [""], "\n", "", printable)
