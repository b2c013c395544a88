"""Follow a stream, and print its records as they come."""

import math
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import typer

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.source import Stretch
from catoni_cli.analysis.watching import DRIFTED, Look, Watch
from catoni_cli.cli.delivery import check_paths, format_of, output_file, write_out
from catoni_cli.cli.messages import aside, tell, tell_notices
from catoni_cli.cli.options.output import TextOptions
from catoni_cli.cli.options.question import GateOptions
from catoni_cli.cli.samples import holds_shares, with_gate
from catoni_cli.cli.sources import Files
from catoni_cli.errors import InputError
from catoni_cli.model.interval import Intervals
from catoni_cli.report import wording
from catoni_cli.report.files import StagedFiles
from catoni_cli.report.intervals import (
    claim_of,
    explained,
    interval_records,
    interval_terms,
    scope_of,
    subject_of,
)
from catoni_cli.report.live import LiveTable
from catoni_cli.report.model import Heading
from catoni_cli.report.tables import wrapped
from catoni_cli.report.text import printable

_ROWS_PER_WRITE = 2000


def follow(
    files: Files,
    question: Question,
    gates: GateOptions,
    every: int | None,
    output: TextOptions,
) -> None:
    if (format_name := format_of(output, streaming=True)) in ("markdown", "latex"):
        raise InputError(
            "watch prints as it goes; choose the format table, csv, tsv or json"
        )
    check_paths([output.output], files.paths)
    path = output_file(output)
    on_screen = format_name == "table" and path is None
    with StagedFiles() as staged, ExitStack() as cleanup:
        write: Callable[[Iterable[str]], None] = partial(write_out, data=not on_screen)
        if path is not None:
            stream = cleanup.enter_context(staged.open(path))
            write = lambda chunks: stream.writelines(chunk.encode() for chunk in chunks)  # noqa: E731
        source, _ = cleanup.enter_context(files.opened())
        question = with_gate(question, gates, of_shares=holds_shares(files, source))
        watch = Watch(source, files.shaping, question)
        printer = _Printer(
            watch, output, write, redraw=on_screen and sys.stdout.isatty()
        )
        try:
            printer.follow(source.stretches, every or 1)
        finally:
            printer.finish()
        last = watch.intervals([one.look() for one in watch])
        if not last.n.any():
            raise InputError(
                "the stream ended with no values; check the step that made it"
            )
        if all(one.drifted for one in watch):
            raise InputError(DRIFTED)
        tell_notices([*files.loader.notices, *last.notices])
        for note in dict.fromkeys(filter(None, last.note)):
            tell(note)
        if sentence := wording.verdict_sentence(
            last.gate, last.verdict.tolist(), subject_of(last)
        ):
            write(["\n" + wrapped([printable(sentence)])]) if on_screen else tell(
                sentence
            )
        cleanup.close()
        if not last.passed:
            raise typer.Exit(1)
        staged.commit()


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


class _Printer:
    def __init__(
        self,
        watch: Watch,
        output: TextOptions,
        write: Callable[[Iterable[str]], None],
        *,
        redraw: bool,
    ) -> None:
        self._watch, self._output, self._write, self._redraw = (
            watch,
            output,
            write,
            redraw,
        )
        self._due: list[Look] = []
        self._table: LiveTable | None = None

    def follow(self, stretches: Iterable[Stretch], every: float) -> None:
        for stretch in stretches:
            with _interrupt_deferred() as interrupts:
                for one, due in self._watch.take(
                    stretch, math.inf if self._redraw else every
                ):
                    if due:
                        self._due.append(one.report())
                    if interrupts or self._watch.decided(one):
                        return
                    if len(self._due) >= _ROWS_PER_WRITE:
                        self._flush()
                self._flush()

    def finish(self) -> None:
        """A last record for each series, unless it would repeat the one before."""
        if isinstance(sys.exception(), InputError):
            return
        for one in self._watch:
            if one.reported is None or one.reported[2:4] != one.look()[2:4]:
                one.renew()
                self._due.append(one.report())
        self._flush()

    def _flush(self) -> None:
        looks, self._due = (
            [one.look() for one in self._watch] if self._redraw else self._due,
            [],
        )
        if looks:
            found = self._watch.intervals(looks)
            self._table = self._table or self._live_table(found)
            self._write(self._table.render(interval_records(found)))

    def _live_table(self, found: Intervals) -> LiveTable:
        format_name, names = (
            format_of(self._output, streaming=True),
            self._watch.shaper.names,
        )
        claim = claim_of(
            found,
            found.subject.words(names[0] if len(names) == 1 else None),
            " at all times at once",
        )
        if self._watch.grouped or len(names) > 1:
            claim += f" {scope_of(found.joint)}"
        heading = [claim, *interval_terms(found)]
        if self._output.explain and format_name == "table":
            heading += explained(found)
        elif self._output.explain:
            aside(wrapped(explained(found)))
        headings = [Heading("column")] if len(names) > 1 else []
        headings += [Heading("group")] if self._watch.grouped else []
        headings += [Heading("n"), Heading("mean", "nearest")]
        headings += [
            end
            for end in (Heading("lower", "down"), Heading("upper", "up"))
            if found.side in (end.field, "both")
        ]
        headings += [Heading("verdict")] if found.gate else []
        return LiveTable(
            format_name,
            self._output.get,
            heading,
            headings,
            found.gate.thresholds,
            redraw=self._redraw,
        )
