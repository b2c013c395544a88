"""CSV, TSV, JSON and single fields, at full precision."""

import json
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.report.model import WHOLE_NUMBERS, Field, Records, record_count
from catoni_cli.report.text import for_spreadsheet, printable

_ROWS_AT_ONCE = 20_000


def _rows(
    records: Records, null: str, quote: Callable[[str], str]
) -> Iterator[Iterator[tuple[str, ...]]]:
    @cache
    def word(value: str | bool | None) -> str:
        return (
            null
            if value is None
            else quote(value)
            if isinstance(value, str)
            else "true"
            if value
            else "false"
        )

    def cells(name: Field, start: int) -> list[str]:
        values = records[name][start : start + _ROWS_AT_ONCE]
        if values.dtype.kind in "Ob":
            return list(map(word, values.tolist()))
        distinct, index = np.unique(values, return_inverse=True)
        spelled = np.array(
            list(
                map(
                    "{:.0f}".format if name in WHOLE_NUMBERS else repr,
                    distinct.tolist(),
                )
            ),
            dtype=object,
        )
        spelled[~np.isfinite(distinct)] = null
        return list(spelled[index])

    for start in range(0, record_count(records), _ROWS_AT_ONCE):
        yield zip(*(cells(name, start) for name in records), strict=True)


def delimited(
    records: Records, delimiter: str, *, header: bool = True
) -> Iterator[str]:
    quote = partial(for_spreadsheet, delimiter=delimiter)
    if header:
        yield delimiter.join(map(quote, records)) + "\n"
    for rows in _rows(records, "", quote):
        yield "\n".join(map(delimiter.join, rows)) + "\n"


def _objects(records: Records) -> Iterator[Iterator[str]]:
    template = (
        "{"
        + ", ".join(json.dumps(name).replace("%", "%%") + ": %s" for name in records)
        + "}"
    )
    return (map(template.__mod__, rows) for rows in _rows(records, "null", json.dumps))


def json_array(records: Records) -> Iterator[str]:
    for index, objects in enumerate(_objects(records)):
        yield (",\n" if index else "[\n") + ",\n".join(objects)
    yield "\n]\n"


def json_lines(records: Records) -> Iterator[str]:
    return ("\n".join(objects) + "\n" for objects in _objects(records))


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
    return (
        "\n".join(row[0] for row in rows) + "\n"
        for rows in _rows({name: values}, "", printable)
    )
