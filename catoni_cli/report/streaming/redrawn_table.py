"""The table that `catoni watch` redraws in place on a terminal.

Only output to a terminal imports this file, since Rich is slow to load.
"""

import sys
from contextlib import ExitStack

import numpy as np
from rich import box
from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from catoni_cli.report.model import ColumnHeading, Report
from catoni_cli.report.streaming.displays import (
    format_rows,
    is_numeric,
    render_introduction,
)
from catoni_cli.report.terminal_style import FAINT, VERDICT_COLOURS, wants_colour

# An alarm that is raised looks like a refuted gate.
_CELL_COLOURS = VERDICT_COLOURS | {"no": "", "yes": VERDICT_COLOURS["refuted"]}
_REDRAWS_A_SECOND = 10
_SPARE_LINES = 4  # the titles, their rule, a caption and the cursor


class RedrawnTable:
    """A table with the latest record of each group and column, redrawn until `cleanup` closes."""

    def __init__(self, explain: bool, cleanup: ExitStack) -> None:
        self._explain = explain
        self._cleanup = cleanup
        self._console = Console(color_system="standard" if wants_colour() else None)
        self._headings: list[ColumnHeading] = []
        # The latest cells of each series, by (group, column).
        self._rows: dict[tuple[str | None, str | None], list[str]] = {}
        self._closing = False

    def show(self, report: Report) -> None:
        """Update the rows from a batch of records. Rich's thread draws them at its next refresh."""
        is_first_batch = not self._headings
        records = report.records
        self._headings = report.headings
        series = zip(records["group"].tolist(), records["column"].tolist(), strict=True)
        last_index_by_series = {key: index for index, key in enumerate(series)}
        indices = np.array(list(last_index_by_series.values()))
        rows = format_rows(
            {name: values[indices] for name, values in records.items()}, report
        )
        # A new dict, since Rich's thread may be reading the old one.
        self._rows = self._rows | dict(zip(last_index_by_series, rows, strict=True))
        if is_first_batch:
            self._start(report)

    def _start(self, report: Report) -> None:
        """Print the sentences above the table, and start Rich's redrawing thread."""
        screen = sys.stdout
        introduction = render_introduction(report, self._explain, screen)
        screen.write(self._text(introduction).plain + "\n")
        screen.flush()
        live = Live(
            console=self._console,
            get_renderable=self._table,
            refresh_per_second=_REDRAWS_A_SECOND,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        # Callbacks run in reverse order, so `_close` comes before the final drawing.
        self._cleanup.callback(live.stop)
        self._cleanup.callback(self._close)
        live.start(refresh=True)

    def _text(self, text: str, style: str = "") -> Text:
        """Return text that Rich will not read as markup, escaped where the encoding lacks it."""
        encoding = self._console.encoding
        return Text(text.encode(encoding, "backslashreplace").decode(encoding), style)

    def _close(self) -> None:
        self._closing = True

    def _table(self) -> Table:
        """Build the table for one refresh.

        Lines that scroll off the screen cannot be redrawn, so only the final drawing has
        all the rows.
        """
        rows = list(self._rows.values())
        max_rows = len(rows) if self._closing else self._console.height - _SPARE_LINES
        table = Table(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, border_style=FAINT
        )
        if len(rows) > max_rows:
            table.caption = f"and {len(rows) - max_rows} more"
        for heading in self._headings:
            # A long label folds; a number is never cut.
            table.add_column(
                heading.title or heading.field,
                justify="right" if is_numeric(heading) else "left",
                no_wrap=heading.field not in ("group", "column"),
                overflow="fold",
            )
        for row in rows[:max_rows]:
            table.add_row(*map(self._cell, row, self._headings))
        return table

    def _cell(self, text: str, heading: ColumnHeading) -> Text:
        """Return one cell, coloured if it is a verdict or an alarm."""
        coloured = heading.field in ("verdict", "alarm")
        return self._text(text, _CELL_COLOURS[text] if coloured else "")
