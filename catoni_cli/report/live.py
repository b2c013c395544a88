"""Render a stream's records as they come."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeAlias

from catoni_cli.errors import InputError
from catoni_cli.report import data_formats
from catoni_cli.report.formats import DELIMITERS
from catoni_cli.report.model import Field, Heading, Records, Report, record_count
from catoni_cli.report.sheet import cells_of
from catoni_cli.report.tables import aligned, wrapped
from catoni_cli.report.text import printable

Write: TypeAlias = Callable[[Iterable[str]], None]

# A stream's table cannot wait to measure its cells.
_WIDTHS: dict[Field, int] = {"n": 9, "baseline_n": 9, "verdict": 9}
_USUAL_WIDTH = 10
_WORDS: tuple[Field, ...] = ("column", "group", "verdict", "alarm")


class Display(Protocol):
    def show(self, report: Report) -> None: ...


def heading_of(report: Report, explain: bool) -> list[str]:
    lines = [*report.answer, *report.terms, *(report.explain() if explain else ())]
    return list(map(printable, lines))


def is_numeric(heading: Heading) -> bool:
    return heading.field not in _WORDS


def rows_of(records: Records, report: Report) -> list[list[str]]:
    cells = cells_of(records, report.headings, report.thresholds)
    return [list(row) for row in zip(*cells, strict=True)]


class PlainTable:
    """A line for each record."""

    def __init__(self, explain: bool, write: Write) -> None:
        self._explain, self._write, self._started = explain, write, False

    def show(self, report: Report) -> None:
        headings, rows = report.headings, rows_of(report.records, report)
        widths = [_WIDTHS.get(one.field, _USUAL_WIDTH) for one in headings]
        numeric, text = list(map(is_numeric, headings)), ""
        if not self._started:
            text = wrapped(heading_of(report, self._explain)) + "\n"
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

    def show(self, report: Report) -> None:
        records = report.records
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
