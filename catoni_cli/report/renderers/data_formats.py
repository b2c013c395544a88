"""Write records for other programs, at full precision: CSV, TSV, JSON, or one field (`--get`).

There may be millions of records, so the text is built a column at a time, in chunks of
rows, and each distinct value in a column is formatted only once.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import Array
from catoni_cli.report.model import WHOLE_NUMBERS, Records, record_count
from catoni_cli.report.text import (
    escape_controls,
    escape_for_spreadsheet,
    is_safe_unescaped,
)

_ROWS_AT_ONCE = 20_000
# One position within the lines of a chunk, such as a cell or a delimiter. It is either a
# list with a text for each line, or a single text that is the same on every line.
_Segment: TypeAlias = list[str] | str


def _format_numbers(values: Array, null: str, *, whole: bool) -> _Segment:
    """Format a numeric column. NaN and infinities become `null`; `whole` drops the decimals."""
    distinct, indices = np.unique(values, return_inverse=True)
    format_number: Callable[[Any], str] = "{:.0f}".format if whole else repr
    distinct_texts = np.array(list(map(format_number, distinct.tolist())), dtype=object)
    distinct_texts[~np.isfinite(distinct)] = null
    segment: _Segment = (
        distinct_texts[0] if distinct.size == 1 else distinct_texts[indices].tolist()
    )
    return segment


def _format_words(
    values: list[Any], null: str, quote: Callable[[str], str]
) -> list[_Segment]:
    """Format a column of strings, booleans and Nones. `quote` escapes one string."""

    def format_value(value: str | bool | None) -> str:
        if isinstance(value, str):
            return quote(value)
        return {None: null, True: "true", False: "false"}[value]

    if values[-1] == values[0] and values.count(values[0]) == len(values):
        return [format_value(values[0])]
    if set(map(type, values)) == {str} and is_safe_unescaped(values):
        quote_mark = quote("")[:1]  # what the format puts around any text
        return [quote_mark, values, quote_mark]
    text_by_value = {value: format_value(value) for value in set(values)}
    return [list(map(text_by_value.__getitem__, values))]


def _join_segments(segments: list[_Segment], line_count: int) -> str:
    """Assemble the text of all the lines in one join, with no Python loop over lines or cells."""
    merged: list[_Segment] = []
    for segment in segments:
        if merged and isinstance(segment, str) and isinstance(merged[-1], str):
            merged[-1] += segment
        else:
            merged.append(segment)
    # Repeat the constant segments for every line, then fill in each varying one by slicing.
    pieces = [
        segment if isinstance(segment, str) else "" for segment in merged
    ] * line_count
    for position, segment in enumerate(merged):
        if isinstance(segment, list):
            pieces[position :: len(merged)] = segment
    return "".join(pieces)


def _record_lines(
    records: Records,
    prefixes: Sequence[str],
    line_ending: str,
    null: str,
    quote: Callable[[str], str],
) -> Iterator[str]:
    """Yield the records as text, one line for each, many lines at a time.

    Each cell follows its field's prefix, such as a delimiter or a JSON key. `null` is the
    text of an absent value, and `quote` escapes one string.
    """
    count = record_count(records)
    for start in range(0, count, _ROWS_AT_ONCE):
        segments: list[_Segment] = []
        # Formatting floats is most of the work, so columns with the same values (often the
        # estimate and the mean) share the result.
        formatted: dict[tuple[bytes, str, bool], _Segment] = {}
        for prefix, (name, column) in zip(prefixes, records.items(), strict=True):
            values = column[start : start + _ROWS_AT_ONCE]
            whole = name in WHOLE_NUMBERS
            if values.dtype.kind in "Ob":
                segments += [prefix, *_format_words(values.tolist(), null, quote)]
                continue
            key = (values.tobytes(), values.dtype.str, whole)
            if key not in formatted:
                formatted[key] = _format_numbers(values, null, whole=whole)
            segments += [prefix, formatted[key]]
        yield _join_segments(
            [*segments, line_ending], min(_ROWS_AT_ONCE, count - start)
        )


def delimited_lines(
    records: Records, delimiter: str, *, header: bool = True
) -> Iterator[str]:
    """Yield the records as CSV or TSV."""
    quote = partial(escape_for_spreadsheet, delimiter=delimiter)
    if header:
        yield delimiter.join(map(quote, records)) + "\n"
    prefixes = [delimiter if position else "" for position in range(len(records))]
    yield from _record_lines(records, prefixes, "\n", "", quote)


def _json_objects(records: Records, before: str, after: str) -> Iterator[str]:
    """Yield each record as a JSON object, between the texts `before` and `after`."""
    import json  # here, since start-up time counts

    first_key, *other_keys = (f"{json.dumps(name)}: " for name in records)
    prefixes = [before + "{" + first_key, *(f", {key}" for key in other_keys)]
    return _record_lines(records, prefixes, "}" + after, "null", json.dumps)


def json_array(records: Records) -> Iterator[str]:
    """Yield the records as one JSON array, with an object on each line."""
    chunks = _json_objects(records, ",\n", "")
    yield "[" + next(chunks, "").removeprefix(",")
    yield from chunks
    yield "\n]\n"


def json_lines(records: Records) -> Iterator[str]:
    """Yield the records as JSON Lines, which suits a stream since it needs no closing bracket."""
    return _json_objects(records, "", "\n")


def single_field_lines(records: Records, wanted: str) -> Iterator[str]:
    """Return the values of one field, one on each line, for `--get`.

    An unknown field or a null value is refused before any text is produced, so that a
    failure prints no partial answer.
    """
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
    return _record_lines({name: values}, [""], "\n", "", escape_controls)
