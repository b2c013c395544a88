"""Follow a stream, and print its records as they come."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NoReturn

import typer

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.group import Groups
from catoni_cli.analysis.rows.stretch import Source
from catoni_cli.analysis.watching.follower import Follower, Found
from catoni_cli.analysis.watching.watch import Watch
from catoni_cli.cli.delivery import (
    check_paths,
    format_of,
    output_file,
    write_out,
    write_to,
)
from catoni_cli.cli.messages import aside, tell, tell_notices
from catoni_cli.cli.options.output import TextOptions
from catoni_cli.cli.options.tables import SampleOptions
from catoni_cli.cli.samples import rows_in
from catoni_cli.errors import InputError
from catoni_cli.reading.tap import Tap
from catoni_cli.report.files import StagedFiles
from catoni_cli.report.live import DataLines, Display, PlainTable, Write
from catoni_cli.report.sheet import notes_of
from catoni_cli.report.streams import StreamLayout, verdict_of
from catoni_cli.report.tables import wrapped
from catoni_cli.report.text import printable


def follow(
    kind: Callable[[Source, Question], Follower[Found]],
    paths: list[str],
    sample: SampleOptions,
    question: Question,
    every: int,
    output: TextOptions,
) -> None:
    if (format_name := format_of(output, streaming=True)) in ("markdown", "latex"):
        raise InputError(
            "watch prints as it goes; choose the format table, csv, tsv or json"
        )
    check_paths([output.output], paths)
    path, tap = output_file(output), Tap()
    on_screen = format_name == "table" and path is None
    with _closed_pipe_unwinds(), StagedFiles() as staged:
        with ExitStack() as cleanup:
            write: Write = partial(write_out, data=not on_screen)
            if path is not None:
                write = partial(write_to, cleanup.enter_context(staged.open(path)))
            source = cleanup.enter_context(rows_in(paths, sample, question, tap=tap))
            watch = kind(source, source.question)
            layout = StreamLayout(watch.transform.names, watch.grouped, question.versus)
            display: Display
            if format_name != "table":
                display = DataLines(format_name, output.get, write)
            elif on_screen and sys.stdout.isatty():
                from catoni_cli.report.redrawn import RedrawnTable

                display = RedrawnTable(output.explain, cleanup)
            else:
                display = PlainTable(output.explain, write)

            def show(found: Found) -> None:
                display.show(layout.report(found))

            last = watch.conclude(_show_records(watch, source, tap, every, show))
        tell_notices(source.closing_notices() + list(last.notices))
        if last.missing.any() and format_name == "table":
            tell(watch.missing_caveat.removeprefix("; "))
        report, (verdict, passed) = layout.report(last), verdict_of(last)
        for note in notes_of(report.records):
            tell(note)
        if output.explain and format_name != "table":
            aside(wrapped(report.explain()))
        if verdict and on_screen:
            write(["\n" + wrapped([printable(verdict)])])
        elif verdict:
            tell(printable(verdict))
        if not passed:
            raise typer.Exit(1)
        staged.commit()


def _show_records(
    watch: Follower[Found],
    source: Source,
    tap: Tap,
    every: int,
    show: Callable[[Found], None],
) -> Found | None:
    """Returns each series as it stands at the end."""
    stretches, groups = iter(source.stretches), Groups(source.labellings)
    try:
        for stretch in stretches:
            for found in watch.take(stretch, groups, every):
                show(found)
            if watch.stopped:
                break
        watch.check(tap.at_hand(stretches), groups, whole=tap.regular)
        source.history.refuse_misses()
        if isinstance(watch, Watch) and watch.rows and tap.ended:
            watch.require_all_matched()
    except KeyboardInterrupt:
        if not watch.stopped:  # a verdict is not given unchecked
            _show_last(watch, show)
        raise
    return _show_last(watch, show)


def _show_last(watch: Follower[Found], show: Callable[[Found], None]) -> Found | None:
    """A last record for each series, unless it would repeat the one before."""
    if (last := watch.last()) is None:
        return None
    found, news = last
    if news.any():
        show(found.take(news))
    return found


@contextmanager
def _closed_pipe_unwinds() -> Iterator[None]:
    """SIGPIPE would end the process on the spot, and leave a draft of -o behind."""

    def leave(number: int, frame: object) -> NoReturn:
        signal.signal(number, signal.SIG_IGN)
        raise SystemExit(128 + number)

    if not hasattr(signal, "SIGPIPE"):
        yield
        return
    previous = signal.signal(signal.SIGPIPE, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGPIPE, previous)
