"""catoni watch"""

import math
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from catoni_cli.commands import wording
from catoni_cli.commands.delivery import format_of, tell, tell_notices, write_out
from catoni_cli.commands.flags import assumptions_of, has_sample, single_eps
from catoni_cli.commands.gates import gate_of, side_of
from catoni_cli.commands.loading import missing_policy, table_of
from catoni_cli.commands.options import Options
from catoni_cli.commands.sample_report import CLAIMS, missing_words
from catoni_cli.commands.series import Selection
from catoni_cli.commands.streaming import DRIFTED, Watched
from catoni_cli.errors import InputError
from catoni_cli.intervals.streams import confidence_sequence
from catoni_cli.reading.settings import Batch
from catoni_cli.reading.table import Table
from catoni_cli.report.files import StagedFiles
from catoni_cli.report.live import LiveTable
from catoni_cli.report.model import Column, records_from_rows
from catoni_cli.report.tables import wrapped
from catoni_cli.report.text import printable

_ROWS_PER_WRITE = 2000


def run(options: Options) -> int:
    if not has_sample(options):
        raise InputError("watch needs a stream: pipe one in, as in tail -f log | catoni watch --range 0:1")
    with StagedFiles() as staged, ExitStack() as streams:
        on_screen = format_of(options) == "table" and options.output in (None, "-")

        def write(chunks: Iterator[str]) -> None:
            if stream:
                stream.writelines(chunk.encode() for chunk in chunks)
            else:
                write_out(chunks, data=not on_screen)

        stream = (
            streams.enter_context(staged.open(options.output)) if options.output and options.output != "-" else None
        )
        session = _Session(options, write, redraw=on_screen and sys.stdout.isatty())
        try:
            with table_of(options, live=True) as table:
                session.follow(table)
        except KeyboardInterrupt:
            session.finish()
            raise
        session.finish()
        passed = session.conclude(on_screen=on_screen)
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


class _Session:
    def __init__(self, options: Options, write: Callable[[Iterator[str]], None], *, redraw: bool) -> None:
        self._options, self._write, self._redraw = options, write, redraw
        self._known, self._eps, self._gate = assumptions_of(options), single_eps(options), gate_of(options)
        if not (self._known.bounded or self._known.variance):
            raise InputError(
                "watch needs a --range with two finite ends, or a variance above 0 (--variance or --sigma)"
            )
        if format_of(options) in ("markdown", "latex"):
            raise InputError("watch prints as it goes; choose the format table, csv, tsv or json")
        self._side = side_of(options, self._known)
        self._model = confidence_sequence(self._known, self._eps, self._side)
        self._watched: dict[tuple[int, int], Watched] = {}
        self._due: list[dict[str, Any]] = []
        self._subject = "the true mean"
        self._table: LiveTable | None = None

    def follow(self, table: Table) -> None:
        selection = Selection(table, self._options)
        self._table = self._live_table(selection.names)
        tell_notices(table.notices)
        for batch in table.batches(selection.request):
            with _interrupt_deferred() as interrupts:
                for _ in self._take(batch, selection, table):
                    if interrupts or self._decided(selection):
                        return
                self._flush()

    def _live_table(self, names: list[str]) -> LiveTable:
        options = self._options
        self._subject = wording.true_mean_of(names)
        scope = " and for all series" if options.joint else ""
        claim = f"{self._subject} {CLAIMS[self._side]}"
        heading = [
            wording.title([self._model.method], wording.sidedness(self._side, "end")),
            f"With probability at least 1 - {self._eps!r}, at all times at once{scope}, {claim}.",
            f"Assumes {self._model.assumes}{missing_words(options, missing_policy(options) != 'error')}.",
        ]
        if options.explain:
            lines = wording.explanation(self._model, {"L": self._model.level})
            if format_of(options) == "table":
                heading += lines[:-1]
            else:
                print(wrapped(lines), end="", file=sys.stderr)
        columns = [Column("column")] * (len(names) > 1) + [Column("group")] * (options.by is not None)
        columns += [Column("n"), Column("mean", "nearest")]
        columns += [Column("lower", "down")] * (self._side != "upper") + [Column("upper", "up")] * (
            self._side != "lower"
        )
        columns += [Column("verdict")] * bool(self._gate.thresholds)
        return LiveTable(format_of(options), options.get, heading, columns, self._gate.thresholds, redraw=self._redraw)

    def _take(self, batch: Batch, selection: Selection, table: Table) -> Iterator[None]:
        every = math.inf if self._redraw else self._options.every or 1
        codes = np.zeros(batch.numbers[0].size, dtype=int) if batch.codes is None else batch.codes
        order = np.argsort(codes, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
        labels = list(table.labels)
        for index, (least, most, filled) in enumerate(selection.values(batch)):
            for rows in groups:
                code = int(codes[rows[0]])
                if (index, code) not in self._watched:
                    # The number of groups is not known in advance, and these shares add up to 1 however many come.
                    share = (
                        (1 / ((code + 1) * (code + 2)) if labels else 1) / len(selection.names)
                        if self._options.joint
                        else 1
                    )
                    self._watched[index, code] = Watched(
                        self._options,
                        self._known,
                        self._gate,
                        self._side,
                        self._eps,
                        share,
                        selection.names[index],
                        labels[code] if labels else None,
                    )
                one = self._latest = self._watched[index, code]
                for due in one.feed(least[rows], most[rows], None if filled is None else filled[rows], every):
                    if due:
                        self._due.append(one.record())
                    if len(self._due) >= _ROWS_PER_WRITE:
                        self._flush()
                    yield

    def _decided(self, selection: Selection) -> bool:
        """One failure decides. Success needs every series, and with --by a new one may always come."""
        if self._latest.drifted or self._latest.verdict == "refuted":
            return True
        complete = self._options.by is None and len(self._watched) == len(selection.names)
        return complete and all(one.verdict == "shown" for one in self._watched.values())

    def _flush(self) -> None:
        changed = any(one.state != one.reported for one in self._watched.values()) if self._redraw else False
        rows, self._due = [one.record() for one in self._watched.values()] if changed else self._due, []
        if rows and self._table:
            self._write(self._table.render(records_from_rows(rows)))

    def finish(self) -> None:
        """A last record for each series, unless it would repeat the one before."""
        for one in self._watched.values():
            if one.reported is None or one.reported[:2] != one.state[:2]:
                one.finish()
                if not self._redraw:
                    self._due.append(one.record())
        self._flush()

    def conclude(self, *, on_screen: bool) -> bool:
        if not any(one.state[0] for one in self._watched.values()):
            raise InputError("the stream ended with no values; check the step that made it")
        if any(one.drifted for one in self._watched.values()):
            raise InputError(DRIFTED)
        tell_notices(self._options.notices)
        for doubt in dict.fromkeys(one.doubt for one in self._watched.values() if one.doubt):
            tell(doubt)
        verdicts = [one.verdict for one in self._watched.values()]
        if sentence := self._gate.sentence(verdicts, self._subject):
            if on_screen:
                self._write(iter(["\n" + wrapped([printable(sentence)])]))
            else:
                tell(sentence)
        return all(verdict in (None, "shown") for verdict in verdicts)
