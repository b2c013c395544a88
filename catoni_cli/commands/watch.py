"""catoni watch"""

import math
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from catoni_cli.commands import wording
from catoni_cli.commands.delivery import format_of, write_out
from catoni_cli.commands.flags import assumptions_of, has_sample, single_eps
from catoni_cli.commands.gates import gate_of, side_of
from catoni_cli.commands.loading import missing_notice, missing_policy, table_of
from catoni_cli.commands.messages import tell, tell_notices
from catoni_cli.commands.options import Options
from catoni_cli.commands.sample_report import CLAIMS, missing_words
from catoni_cli.commands.series import Selection
from catoni_cli.commands.streaming import DRIFTED, Plan, Watched, Watchlist
from catoni_cli.errors import InputError
from catoni_cli.intervals.streams import confidence_sequence
from catoni_cli.reading.table import Table
from catoni_cli.report.files import StagedFiles
from catoni_cli.report.live import LiveTable
from catoni_cli.report.model import Column, records_from_rows
from catoni_cli.report.tables import wrapped
from catoni_cli.report.text import printable

_ROWS_PER_WRITE = 2000


def run(options: Options) -> int:
    if not has_sample(options):
        raise InputError(
            "watch needs a stream: pipe one in, as in tail -f log | catoni watch --range 0:1"
        )
    with StagedFiles() as staged, ExitStack() as streams:
        on_screen = format_of(options) == "table" and options.output in (None, "-")

        def write(chunks: Iterator[str]) -> None:
            if stream:
                stream.writelines(chunk.encode() for chunk in chunks)
            else:
                write_out(chunks, data=not on_screen)

        stream = (
            streams.enter_context(staged.open(options.output))
            if options.output and options.output != "-"
            else None
        )
        watcher = _Watcher(options, write, redraw=on_screen and sys.stdout.isatty())
        try:
            with table_of(options, live=True) as table:
                watcher.follow(table)
        except KeyboardInterrupt:
            watcher.finish()
            raise
        watcher.finish()
        passed = watcher.conclude(on_screen=on_screen)
        streams.close()
        if passed:
            staged.commit()
    return 0 if passed else 1


@contextmanager
def _interrupt_deferred() -> Iterator[list[int]]:
    """Ctrl-C in the middle of an update would leave a sequence half changed."""
    caught: list[int] = []
    previous = signal.signal(signal.SIGINT, lambda number, frame: caught.append(number))
    try:
        yield caught
    finally:
        signal.signal(signal.SIGINT, previous)
    if caught:
        raise KeyboardInterrupt


class _Watcher:
    def __init__(
        self, options: Options, write: Callable[[Iterator[str]], None], *, redraw: bool
    ) -> None:
        self._write, self._redraw = write, redraw
        known, eps, gate = (
            assumptions_of(options),
            single_eps(options),
            gate_of(options),
        )
        if not (known.bounded or known.variance):
            raise InputError(
                "watch needs a --range with two finite ends, or a variance above 0 (--variance or --sigma)"
            )
        if format_of(options) in ("markdown", "latex"):
            raise InputError(
                "watch prints as it goes; choose the format table, csv, tsv or json"
            )
        self._plan = Plan(options, known, gate, side_of(options, known), eps)
        self._model = confidence_sequence(known, eps, self._plan.side)
        self._watched: Iterable[Watched] = ()
        self._due: list[dict[str, Any]] = []
        self._subject = "the true mean"
        self._table: LiveTable | None = None

    def follow(self, table: Table) -> None:
        selection = Selection(table, self._plan.options)
        self._table = self._live_table(selection.names)
        tell_notices(table.notices)
        batches = table.batches(selection.request)
        labels = table.labels[0].names if table.labels else []
        watchlist = self._watched = Watchlist(self._plan, selection, labels)
        every = math.inf if self._redraw else self._plan.options.every or 1
        for batch in batches:
            with _interrupt_deferred() as interrupts:
                for one, due in watchlist.take(batch, every):
                    if due:
                        self._due.append(one.record())
                    if interrupts or watchlist.decided(one):
                        return
                    if len(self._due) >= _ROWS_PER_WRITE:
                        self._flush()
                self._flush()

    def _live_table(self, names: list[str]) -> LiveTable:
        options, _, gate, side, eps = self._plan
        self._subject = wording.true_mean_of(names)
        scope = " and for all series" if options.joint else ""
        claim = f"{self._subject} {CLAIMS[side]}"
        heading = [
            wording.title([self._model.method], wording.sidedness(side, "end")),
            f"With probability at least 1 - {eps!r}, at all times at once{scope}, {claim}.",
            f"Assumes {self._model.assumes}{missing_words(options, missing_policy(options) != 'error')}.",
        ]
        if options.explain:
            lines = wording.explanation(self._model, {"L": self._model.level})
            if format_of(options) == "table":
                heading += lines[:-1]
            else:
                print(wrapped(lines), end="", file=sys.stderr)
        columns = [Column("column")] * (len(names) > 1) + [Column("group")] * (
            options.by is not None
        )
        columns += [Column("n"), Column("mean", "nearest")]
        ends = {"lower": Column("lower", "down"), "upper": Column("upper", "up")}
        columns += [end for name, end in ends.items() if side in (name, "both")]
        columns += [Column("verdict")] * bool(gate.thresholds)
        return LiveTable(
            format_of(options),
            options.get,
            heading,
            columns,
            gate.thresholds,
            redraw=self._redraw,
        )

    def _flush(self) -> None:
        changed = (
            any(one.state != one.reported for one in self._watched)
            if self._redraw
            else False
        )
        rows, self._due = (
            [one.record() for one in self._watched] if changed else self._due,
            [],
        )
        if rows and self._table:
            self._write(self._table.render(records_from_rows(rows)))

    def finish(self) -> None:
        """A last record for each series, unless it would repeat the one before."""
        for one in self._watched:
            if one.reported is None or one.reported[:2] != one.state[:2]:
                one.finish()
                if not self._redraw:
                    self._due.append(one.record())
        self._flush()

    def conclude(self, *, on_screen: bool) -> bool:
        if not any(one.state[0] for one in self._watched):
            raise InputError(
                "the stream ended with no values; check the step that made it"
            )
        if all(one.drifted for one in self._watched):
            raise InputError(DRIFTED)
        if missing := sum(one.missing for one in self._watched):
            self._plan.options.notices.append(
                missing_notice(missing, filled=self._plan.options.missing == "worst")
            )
        tell_notices(self._plan.options.notices)
        for note in dict.fromkeys(one.note for one in self._watched if one.note):
            tell(note)
        verdicts = [one.verdict for one in self._watched]
        if sentence := self._plan.gate.sentence(verdicts, self._subject):
            if on_screen:
                self._write(iter(["\n" + wrapped([printable(sentence)])]))
            else:
                tell(sentence)
        return all(verdict in (None, "shown") for verdict in verdicts)
