"""Lay a report's records out as columns of printable text."""

from typing import Any, NamedTuple

import numpy as np

from catoni_cli.model.limits import MIN_EPS
from catoni_cli.model.rounding import (
    DIGITS,
    READABLE_DIGITS,
    all_rounded,
    digits_by_row,
    digits_to_tell_apart,
    rounded,
    rounded_chance,
)
from catoni_cli.numerics.arrays import Array
from catoni_cli.report.labels import factored
from catoni_cli.report.model import (
    WHOLE_NUMBERS,
    Field,
    Heading,
    Records,
    Report,
    record_count,
    varying,
)
from catoni_cli.report.text import is_plain, printable, showable, width_of

NO_VALUE = "-"
VACUOUS_MARK = "*"
GAP = "  "

_INTERVAL_FIELDS: tuple[Field, ...] = (
    "estimate",
    "lower",
    "upper",
    "approx_lower",
    "approx_upper",
)
_USERS_FIELDS: tuple[Field, ...] = ("column", "group", "baseline", "term", "class")
_VACUOUS = f"{VACUOUS_MARK} vacuous: it says no more than the assumptions alone."
_LONGEST_EPS = len("1.2345678e-100")
_MOST_NOTES = 20
_MOST_OWNERS = 8
_ROWS_AT_ONCE = 50_000  # whose working arrays stay in the processor's cache


class SheetColumn(NamedTuple):
    field: Field
    title: str
    cells: list[str]
    numeric: bool
    width: int  # on a screen, with the title


class Sheet(NamedTuple):
    verdict: str
    answer: list[str]
    columns: list[SheetColumn]
    footer: list[str]
    keys: int  # with two axes, how many columns name the row; else 0
    shared: list[str]  # what the labels have in common, and so leave out

    @property
    def heading(self) -> list[str]:
        return [*filter(None, [self.verdict]), *self.answer, *self.shared]

    def blocks(self, room: int) -> list[list[SheetColumn]]:
        """As many tables as it takes to fit, each with the rows' names."""
        if not self.keys:
            return [self.columns]
        keys = self.columns[: self.keys]
        blocks = [[*keys, self.columns[self.keys]]]
        for column in self.columns[self.keys + 1 :]:
            if sum(one.width + len(GAP) for one in blocks[-1]) + column.width > room:
                blocks.append(list(keys))
            blocks[-1].append(column)
        return blocks


def _word(value: str | bool | None) -> str:
    if isinstance(value, str):
        return printable(value) or "(blank)"
    return {None: NO_VALUE, True: "yes", False: "no"}[value]


def _words(values: list[Any]) -> list[str]:
    if set(map(type, values)) == {str} and all(values) and is_plain("".join(values)):
        return values
    spelled = {value: _word(value) for value in set(values)}
    return list(map(spelled.__getitem__, values))


def _numbers(values: Array, rounding: str, digits: Array) -> list[str]:
    cells = np.empty(values.size, dtype=object)
    finite = np.isfinite(values)
    cells[~finite] = NO_VALUE
    cells[values == np.inf], cells[values == -np.inf] = "inf", "-inf"
    for count in np.flatnonzero(np.bincount(digits)).tolist():
        own = finite & (digits == count)
        cells[own] = all_rounded(values[own], rounding, count)
    spelled: list[str] = cells.tolist()
    return spelled


def cells_of(
    records: Records, columns: list[Heading], thresholds: tuple[float, ...] = ()
) -> list[list[str]]:
    """A list of texts for each column."""
    usual = np.full(record_count(records), DIGITS, dtype=np.int8)
    apart = usual.copy()
    if ends := [records[name] for name in _INTERVAL_FIELDS if name in records]:
        for start in range(0, apart.size, _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            apart[rows] = digits_by_row([end[rows] for end in ends], thresholds)
    cells = []
    for field, rounding, _ in columns:
        values = records[field]
        if values.dtype.kind not in "fiu":
            cells.append(_words(values.tolist()))
            continue
        digits = apart if field in (*_INTERVAL_FIELDS, "mean") else usual
        if field.startswith("center."):  # close centres must not look the same
            digits = np.full_like(
                usual, digits_to_tell_apart([values.min(), values.max()])
            )
        exact = field in WHOLE_NUMBERS
        cells.append(_numbers(values, "exact" if exact else rounding, digits))
        if field == "eps" and rounding == "exact":  # such as 0.05/3
            cells[-1] = list(map(_readable_eps, cells[-1]))
        if field == "eps" and "log_eps" in records:
            for row in np.flatnonzero((values > 0) & (values < MIN_EPS)).tolist():
                cells[-1][row] = rounded_chance(values[row], records["log_eps"][row])
    return cells


def _readable_eps(cell: str) -> str:
    if len(cell) <= _LONGEST_EPS or {"^", "/", "%"} & set(cell):  # as it was typed
        return cell
    return rounded(float(cell), "up", READABLE_DIGITS)


def _column(
    field: Field, title: str, cells: list[str], numeric: bool, encoding: str
) -> SheetColumn:
    title = showable(title, encoding)
    if numeric or "".join(cells).isascii():
        width = max(map(len, cells))
    else:
        cells = [showable(cell, encoding) for cell in cells]
        width = max(map(width_of, cells))
    return SheetColumn(field, title, cells, numeric, max(width, width_of(title)))


def sheet_of(
    report: Report, encoding: str = "utf-8", *, whole_labels: bool = False
) -> Sheet:
    records, headings = report.shown or report.records, report.headings
    cells = cells_of(records, headings, report.thresholds)
    numeric = [records[one.field].dtype.kind in "fiu" for one in headings]
    footer, shared = [], []
    for place, one in enumerate(headings):
        if one.field in ("column", "group", "baseline") and not whole_labels:
            compared = report.compared if one.field == "group" else None
            cells[place], lines = factored(
                cells[place], one.title or one.field, compared
            )
            shared += lines
    if "vacuous" in records and records["vacuous"].any():
        marked = max(place for place, is_number in enumerate(numeric) if is_number)
        cells[marked] = [
            text + (VACUOUS_MARK if vacuous else " ")
            for text, vacuous in zip(cells[marked], records["vacuous"], strict=True)
        ]
        footer.append(_VACUOUS)
    columns = [
        _column(one.field, one.title or one.field, own, is_number, encoding)
        for one, own, is_number in zip(headings, cells, numeric, strict=True)
    ]
    if report.across:
        columns = _spread(columns, records, report.across, encoding)
    footer += [*notes_of(records), *report.warnings, *report.terms, *report.advice]
    return Sheet(
        showable(report.verdict, encoding),
        [showable(text, encoding) for text in report.answer],
        columns,
        [showable(text, encoding) for text in footer],
        len(headings) - 1 if report.across else 0,
        [showable(text, encoding) for text in shared],
    )


def _spread(
    columns: list[SheetColumn], records: Records, across: Field, encoding: str
) -> list[SheetColumn]:
    """The last column, dealt out into one for each value of `across`."""
    *keys, last = columns
    (heads,) = cells_of(records, [Heading(across)])
    names = list(zip(*(key.cells for key in keys), strict=True)) or [()] * len(heads)
    rows = list(dict.fromkeys(names))
    cell_at = dict(zip(zip(names, heads, strict=True), last.cells, strict=True))
    prefix = {"method": "", "deviation": "x="}.get(across, f"{across}=")
    if {key.field for key in keys} & set(heads):  # kl is both a quantity and a method
        prefix = f"{across}="
    spread = [
        key._replace(cells=[row[place] for row in rows])
        for place, key in enumerate(keys)
    ]
    for head in dict.fromkeys(heads):
        cells = [cell_at.get((row, head), "") for row in rows]
        spread.append(_column(last.field, prefix + head, cells, True, encoding))
    return spread


def users_words(report: Report) -> set[str]:
    """The labels and names that a sentence or a title may hold."""
    words = set(report.names)
    for field in _USERS_FIELDS:
        if field in report.records:
            words.update(report.records[field].tolist())
    return set(map(printable, filter(None, words)))


def notes_of(records: Records) -> list[str]:
    """Each distinct note once, with the records that it belongs to."""
    if "note" not in records:
        return []
    noted = np.flatnonzero(records["note"])
    if not noted.size:
        return []
    labels: tuple[Field, ...] = ("column", "group", "class", "metric", "q", "method")
    keys = varying(records, labels)
    notes = records["note"][noted]
    distinct = list(dict.fromkeys(notes.tolist()))
    lines = []
    for note in distinct[:_MOST_NOTES]:
        own = noted[notes == note]
        who = _owners([records[key][own] for key in keys])
        lines.append(f"Note ({who}): {note}." if who else f"Note: {note}.")
    if (more := len(distinct) - _MOST_NOTES) > 0:
        lines.append(f"There are {more} more notes; --format csv has them all.")
    return lines


def _owners(labels: list[Array]) -> str:
    owners = list(dict.fromkeys(zip(*(one.tolist() for one in labels), strict=True)))
    named = ", ".join(
        " ".join(str(part) or "(blank)" for part in owner if part is not None)
        for owner in owners[:_MOST_OWNERS]
    )
    more = len(owners) - _MOST_OWNERS
    return f"{named} and {more} more" if more > 0 else named
