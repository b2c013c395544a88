"""Render a stream's records as they come."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.interval import Intervals
from catoni_cli.model.wording import listed
from catoni_cli.report import data_formats, wording
from catoni_cli.report.formats import DELIMITERS
from catoni_cli.report.intervals import (
    OTHER_END,
    claim_of,
    explained,
    interval_records,
    interval_terms,
    scope_of,
    subject_of,
)
from catoni_cli.report.model import Field, Heading, Records, record_count
from catoni_cli.report.sheet import cells_of
from catoni_cli.report.tables import aligned, wrapped
from catoni_cli.report.text import printable

Write: TypeAlias = Callable[[Iterable[str]], None]

# A stream's table cannot wait to measure its cells.
_WIDTHS: dict[Field, int] = {"n": 9, "baseline_n": 9, "verdict": 9}
_USUAL_WIDTH = 10
_WORDS: tuple[Field, ...] = ("column", "group", "verdict")
_FIRST = np.zeros(1, dtype=int)


class Display(Protocol):
    def show(self, found: Intervals) -> None: ...


@dataclass(frozen=True, kw_only=True)
class StreamTable:
    """What a table says besides its numbers. It follows from the first record alone."""

    columns: list[str | None]
    grouped: bool
    versus: str | None
    explain: bool

    def heading(self, found: Intervals) -> list[str]:
        first = found.take(_FIRST)
        column = self.columns[0] if len(self.columns) == 1 else None
        subject = first.subject.contrasted(column, None, self.versus)
        claim = claim_of(first, subject, " at all times at once")
        if self.grouped or len(self.columns) > 1:
            claim += f" {scope_of(first.joint)}"
        lines = [claim, *interval_terms(first)]
        return list(map(printable, lines + explained(first) if self.explain else lines))

    def headings(self, found: Intervals) -> list[Heading]:
        headings = [Heading("column")] if len(self.columns) > 1 else []
        if self.grouped:
            headings.append(Heading("group"))
        headings.append(Heading("n"))
        if self.versus is None:
            headings.append(Heading("mean", "nearest"))
        else:
            headings.append(Heading("baseline_n", title="n base"))
            headings.append(Heading("estimate", "nearest"))
        if found.side != "upper":
            headings.append(Heading("lower", "down"))
        if found.side != "lower":
            headings.append(Heading("upper", "up"))
        if found.gate:
            headings.append(Heading("verdict"))
        return headings


def is_numeric(heading: Heading) -> bool:
    return heading.field not in _WORDS


def rows_of(found: Intervals, headings: list[Heading]) -> list[list[str]]:
    cells = cells_of(interval_records(found), headings, found.gate.thresholds)
    return [list(row) for row in zip(*cells, strict=True)]


def verdict_of(last: Intervals) -> str:
    """Comparisons are named, since more groups might have come."""
    sentence = wording.verdict_sentence(
        last.gate, last.verdict.tolist(), subject_of(last)
    )
    if sentence and last.baseline is not None and last.passed:
        pairs = zip(last.group, last.baseline, strict=True)
        names = dict.fromkeys(f"{group} - {baseline}" for group, baseline in pairs)
        sentence += f" The comparisons seen so far: {listed(list(names))}."
    if last.side != "both" and (last.verdict == "refuted").any():
        sentence += f" {OTHER_END}"
    return printable(sentence)


class PlainTable:
    """A line for each record."""

    def __init__(self, layout: StreamTable, write: Write) -> None:
        self._layout, self._write, self._started = layout, write, False

    def show(self, found: Intervals) -> None:
        headings = self._layout.headings(found)
        widths = [_WIDTHS.get(one.field, _USUAL_WIDTH) for one in headings]
        numeric, rows = list(map(is_numeric, headings)), rows_of(found, headings)
        text = ""
        if not self._started:
            text = wrapped(self._layout.heading(found)) + "\n"
            titles = [one.title or one.field for one in headings]
            rows = [titles, ["-" * width for width in widths], *rows]
        text += "".join(aligned(row, widths, numeric) + "\n" for row in rows)
        self._started = True
        self._write([text])


class DataLines:
    """JSON lines, CSV or TSV; or one field of each record."""

    def __init__(self, format_name: str, field: str | None, write: Write) -> None:
        self._format, self._field, self._write = format_name, field, write
        self._started = False

    def show(self, found: Intervals) -> None:
        records = interval_records(found)
        first, self._started = not self._started, True
        if self._field is not None:
            self._write(_up_to_a_null(records, self._field))
        elif self._format == "json":
            self._write(data_formats.json_lines(records))
        else:
            delimiter = DELIMITERS[self._format]
            self._write(data_formats.delimited(records, delimiter, header=first))


def _up_to_a_null(records: Records, field: str) -> Iterator[str]:
    """The values before a null come out first, as they would from a slow pipe."""
    try:
        yield from data_formats.one_field(records, field)
    except InputError:
        for place in range(record_count(records)):
            one = {name: values[place : place + 1] for name, values in records.items()}
            yield from data_formats.one_field(one, field)
