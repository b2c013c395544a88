"""Print the records of `catoni watch` as they arrive, one line for each.

A display is given a new `Report` for each batch of records. The two here only append text,
so they suit a file or a pipe. The table that a terminal redraws is in `redrawn_table.py`.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TextIO, TypeAlias

from catoni_cli.errors import InputError
from catoni_cli.report.model import ColumnHeading, Field, Records, Report, record_count
from catoni_cli.report.renderers import data_formats
from catoni_cli.report.renderers.formats import DELIMITERS, render_explanation
from catoni_cli.report.renderers.sheet import format_cells
from catoni_cli.report.renderers.text_table import (
    align_row,
    prose_width,
    wrap_paragraphs,
)
from catoni_cli.report.terminal_style import FAINT, STRONG, make_painter
from catoni_cli.report.text import escape_controls

# Sends chunks of text to the output.
WriteChunks: TypeAlias = Callable[[Iterable[str]], None]

# The widths are fixed, since the first rows are printed before the later ones exist.
_WIDTHS: dict[Field, int] = {"n": 9, "baseline_n": 9, "verdict": 9}
_DEFAULT_WIDTH = 10
_TEXT_FIELDS: tuple[Field, ...] = ("column", "group", "verdict", "alarm")


class StreamDisplay(Protocol):
    """Anything that can show a stream's reports, one batch of records after another."""

    def show(self, report: Report) -> None: ...


def render_introduction(
    report: Report, explain: bool, terminal: TextIO | None = None
) -> str:
    """Return the text that comes once, above a stream's table, styled if it is for a `terminal`."""
    on_terminal = terminal is not None
    paint, width = make_painter(on_terminal), prose_width(on_terminal)

    def styled(sentences: list[str], style: str) -> str:
        return paint(wrap_paragraphs(map(escape_controls, sentences), width), style)

    text = (
        styled(report.answer[:1], STRONG)
        + styled(report.answer[1:], "")
        + styled(report.footnotes, FAINT)
    )
    return f"{text}\n{render_explanation(report, stream=terminal)}" if explain else text


def is_numeric(heading: ColumnHeading) -> bool:
    return heading.field not in _TEXT_FIELDS


def format_rows(records: Records, report: Report) -> list[list[str]]:
    """Format the records under the report's headings, and return a list of cells for each row."""
    cells = format_cells(records, report.headings, report.gate_thresholds)
    return [list(row) for row in zip(*cells, strict=True)]


class PlainTable:
    """A text table that grows by one line for each record."""

    def __init__(self, explain: bool, write: WriteChunks) -> None:
        self._explain = explain
        self._write = write
        self._started = False

    def show(self, report: Report) -> None:
        """Append the report's rows. The first call also writes the sentences and the titles."""
        headings = report.headings
        rows = format_rows(report.records, report)
        widths = [_WIDTHS.get(heading.field, _DEFAULT_WIDTH) for heading in headings]
        numeric = list(map(is_numeric, headings))
        text = ""
        if not self._started:
            text = render_introduction(report, self._explain) + "\n"
            titles = [heading.title or heading.field for heading in headings]
            rows = [titles, ["-" * width for width in widths], *rows]
        text += "".join(align_row(row, widths, numeric) + "\n" for row in rows)
        self._started = True
        self._write([text])


class DataLines:
    """A stream for other programs: JSON Lines, CSV or TSV, or just one `field` of each record."""

    def __init__(self, format_name: str, field: str | None, write: WriteChunks) -> None:
        self._format = format_name
        self._field = field
        self._write = write
        self._started = False

    def show(self, report: Report) -> None:
        """Append the report's records. Only the first call writes a CSV or TSV header."""
        records = report.records
        is_first_batch = not self._started
        self._started = True
        if self._field is not None:
            self._write(_values_until_null(records, self._field))
        elif self._format == "json":
            self._write(data_formats.json_lines(records))
        else:
            delimiter = DELIMITERS[self._format]
            self._write(
                data_formats.delimited_lines(records, delimiter, header=is_first_batch)
            )


def _values_until_null(records: Records, field: str) -> Iterator[str]:
    """Yield one field of each record, and raise the usual error on reaching a null.

    The values before the null still come out, so the output does not depend on how the
    records happened to be batched.
    """
    try:
        yield from data_formats.single_field_lines(records, field)
    except InputError:
        for index in range(record_count(records)):
            record = {
                name: values[index : index + 1] for name, values in records.items()
            }
            yield from data_formats.single_field_lines(record, field)
