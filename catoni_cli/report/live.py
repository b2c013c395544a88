"""Render records as they come, for a stream."""

import shutil
from collections.abc import Iterator

from catoni_cli.report import data_formats
from catoni_cli.report.formats import DELIMITERS
from catoni_cli.report.grid import cells_of
from catoni_cli.report.model import Heading, Records
from catoni_cli.report.tables import aligned, wrapped
from catoni_cli.report.text import printable

_WIDTHS = {"n": 9, "verdict": 9}


class LiveTable:
    """With `redraw`, each call's rows replace the last call's on the terminal."""

    def __init__(
        self,
        format_name: str,
        field: str | None,
        heading: list[str],
        columns: list[Heading],
        thresholds: tuple[float, ...],
        *,
        redraw: bool,
    ) -> None:
        self._format, self._field, self._heading = format_name, field, heading
        self._columns, self._thresholds, self._redraw = columns, thresholds, redraw
        self._started, self._drawn = False, 0

    def render(self, records: Records) -> Iterator[str]:
        first, self._started = not self._started, True
        if self._field is not None:
            return data_formats.one_field(records, self._field)
        if self._format == "json":
            return data_formats.json_lines(records)
        if self._format in DELIMITERS:
            return data_formats.delimited(
                records, DELIMITERS[self._format], header=first
            )
        return self._table(records, first)

    def _table(self, records: Records, first: bool) -> Iterator[str]:
        widths = [_WIDTHS.get(column.field, 10) for column in self._columns]
        numeric = [records[column.field].dtype != object for column in self._columns]
        if first:
            yield wrapped(map(printable, self._heading)) + "\n"
            for row in (
                [str(column.field) for column in self._columns],
                ["-" * width for width in widths],
            ):
                yield aligned(row, widths, numeric) + "\n"
        cells = zip(*cells_of(records, self._columns, self._thresholds), strict=True)
        lines = [aligned(list(row), widths, numeric) for row in cells]
        if self._redraw:
            room = shutil.get_terminal_size()
            yield f"\x1b[{self._drawn}F\x1b[J" if self._drawn else ""
            self._drawn = min(
                sum(1 + (len(line) - 1) // room.columns for line in lines),
                room.lines - 1,
            )
        yield "\n".join(lines) + "\n"
