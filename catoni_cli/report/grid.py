"""Lay a report's records out as rows of printable text."""

import math
from typing import Any, NamedTuple

import numpy as np

from catoni_cli.model.rounding import DIGITS, digits_to_tell_apart, rounded
from catoni_cli.report.model import (
    WHOLE_NUMBERS,
    Field,
    Heading,
    Records,
    Report,
    record_count,
    varies,
)
from catoni_cli.report.text import printable

_INTERVAL_FIELDS: tuple[Field, ...] = (
    "estimate",
    "lower",
    "upper",
    "approx_lower",
    "approx_upper",
)
_VACUOUS = "* vacuous: it says no more than the assumptions alone."
_MOST_NOTES = 20


class Grid(NamedTuple):
    heading: list[str]
    titles: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    footer: list[str]

    def showable_in(self, encoding: str) -> "Grid":
        """With what the encoding lacks escaped, before the columns are measured."""

        def escaped(texts: list[str]) -> list[str]:
            return [
                text
                if text.isascii()
                else text.encode(encoding, "backslashreplace").decode(encoding)
                for text in texts
            ]

        rows = list(map(escaped, self.rows))
        return Grid(
            escaped(self.heading),
            escaped(self.titles),
            self.numeric,
            rows,
            escaped(self.footer),
        )


def cell_text(value: Any, column: Heading, digits: int = DIGITS) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return printable(value) or "(blank)"
    if math.isinf(value):
        return str(value)
    return rounded(
        value, "exact" if column.field in WHOLE_NUMBERS else column.rounding, digits
    )


def cells_of(
    records: Records, columns: list[Heading], thresholds: tuple[float, ...] = ()
) -> list[list[str]]:
    """A list of texts for each column."""
    ends = [records[name].tolist() for name in _INTERVAL_FIELDS if name in records]
    digits = [digits_to_tell_apart(row, thresholds) for row in zip(*ends, strict=True)]
    plain = [DIGITS] * record_count(records)
    return [
        [
            cell_text(value, column, own)
            for value, own in zip(
                records[column.field].tolist(),
                digits
                if digits and column.field in (*_INTERVAL_FIELDS, "mean")
                else plain,
                strict=True,
            )
        ]
        for column in columns
    ]


def grid_of(report: Report) -> Grid:
    records, columns = report.shown or report.records, report.headings
    cells = cells_of(records, columns, report.thresholds)
    titles = [printable(column.title or column.field) for column in columns]
    numeric = [records[column.field].dtype.kind in "fi" for column in columns]
    footer = []
    if "vacuous" in records and records["vacuous"].any():
        marked = max(index for index, is_number in enumerate(numeric) if is_number)
        cells[marked] = [
            text + " *"[bool(flag)]
            for text, flag in zip(cells[marked], records["vacuous"], strict=True)
        ]
        footer.append(_VACUOUS)
    rows = [list(row) for row in zip(*cells, strict=True)]
    if report.across:
        spread: dict[tuple[str, ...], dict[str, str]] = {}
        (heads,) = cells_of(records, [Heading(report.across)])
        for row, head in zip(rows, heads, strict=True):
            spread.setdefault(tuple(row[:-1]), {})[head] = row[-1]
        heads = list(dict.fromkeys(heads))
        name = "x" if report.across == "deviation" else report.across
        rows = [
            [*key, *(row.get(head, "") for head in heads)]
            for key, row in spread.items()
        ]
        titles = [
            *titles[:-1],
            *(head if name == "method" else f"{name}={head}" for head in heads),
        ]
        numeric = [*numeric[:-1], *[True] * len(heads)]
    footer += [*notes_of(records), *report.warnings, *report.terms, *report.advice]
    heading = filter(None, [report.verdict, *report.answer])
    return Grid(
        list(map(printable, heading)),
        titles,
        numeric,
        rows,
        list(map(printable, footer)),
    )


def notes_of(records: Records) -> list[str]:
    """Each distinct note once, with the records that it belongs to."""
    if "note" not in records:
        return []
    if not (noted := np.flatnonzero(records["note"]).tolist()):
        return []
    labels: tuple[Field, ...] = ("column", "group", "q", "method")
    keys = [name for name in labels if name in records and varies(records[name])]
    owners: dict[str, dict[str, None]] = {}
    for index in noted:
        owner = " ".join(str(records[key][index]) or "(blank)" for key in keys)
        owners.setdefault(records["note"][index], {})[owner] = None
    lines = []
    for note, names in list(owners.items())[:_MOST_NOTES]:
        who = ", ".join(list(names)[:8]) + (
            f" and {len(names) - 8} more" if len(names) > 8 else ""
        )
        lines.append(f"Note ({who}): {note}." if who else f"Note: {note}.")
    more = len(owners) - _MOST_NOTES
    return lines + [f"There are {more} more notes; --format csv has them all."] * (
        more > 0
    )
