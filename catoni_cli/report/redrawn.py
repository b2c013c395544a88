"""A stream's table on a terminal. Only a terminal pays for importing this."""

from contextlib import ExitStack

import numpy as np
from rich import box
from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from catoni_cli.report.live import heading_of, is_numeric, rows_of
from catoni_cli.report.model import Heading, Report
from catoni_cli.report.tables import wrapped

_COLOURS = {"shown": "green", "refuted": "red", "undecided": "yellow"}
_COLOURS |= {"no": "", "yes": "red"}  # an alarm
_REDRAWS_A_SECOND = 10
_SPARE_LINES = 4  # the titles, their rule, a caption and the cursor


class RedrawnTable:
    """The latest record of each series, redrawn in place until `cleanup` closes."""

    def __init__(self, explain: bool, cleanup: ExitStack) -> None:
        self._explain, self._cleanup, self._console = explain, cleanup, Console()
        self._headings: list[Heading] = []
        self._rows: dict[tuple[str | None, str | None], list[str]] = {}
        self._closing = False

    def show(self, report: Report) -> None:
        first, records = not self._headings, report.records
        self._headings = report.headings
        series = zip(records["group"].tolist(), records["column"].tolist(), strict=True)
        latest = {key: place for place, key in enumerate(series)}
        places = np.array(list(latest.values()))
        rows = rows_of({name: own[places] for name, own in records.items()}, report)
        # A new dict, since Rich's thread may be reading the old one.
        self._rows = self._rows | dict(zip(latest, rows, strict=True))
        if first:
            self._start(report)

    def _start(self, report: Report) -> None:
        heading = wrapped(heading_of(report, self._explain), self._console.width)
        self._console.print(self._text(heading), soft_wrap=True)
        live = Live(
            console=self._console,
            get_renderable=self._table,
            refresh_per_second=_REDRAWS_A_SECOND,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._cleanup.callback(live.stop)
        self._cleanup.callback(self._close)
        live.start(refresh=True)

    def _text(self, text: str, style: str = "") -> Text:
        """Never read as markup, and escaped where the locale cannot show it."""
        encoding = self._console.encoding
        return Text(text.encode(encoding, "backslashreplace").decode(encoding), style)

    def _close(self) -> None:
        self._closing = True

    def _table(self) -> Table:
        """What scrolls off cannot be redrawn, so only the last drawing has every row."""
        rows = list(self._rows.values())
        room = len(rows) if self._closing else self._console.height - _SPARE_LINES
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        if len(rows) > room:
            table.caption = f"and {len(rows) - room} more"
        for one in self._headings:
            # A long label folds; a number is never cut.
            table.add_column(
                one.title or one.field,
                justify="right" if is_numeric(one) else "left",
                no_wrap=one.field not in ("group", "column"),
                overflow="fold",
            )
        for row in rows[:room]:
            table.add_row(*map(self._cell, row, self._headings))
        return table

    def _cell(self, text: str, heading: Heading) -> Text:
        coloured = heading.field in ("verdict", "alarm")
        return self._text(text, _COLOURS[text] if coloured else "")
