"""Run `catoni watch`: read a stream, and print its records as they are computed.

The statistics are done by a `StreamMonitor`, which turns chunks of rows into confidence
intervals or alarms. This module connects it to the input and to a display, and sets the
exit code. A series is one column of one group, and has records of its own.
"""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NoReturn

import typer

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.chunks.row_source import RowSource
from catoni_cli.analysis.rows.grouping.groups import GroupCoder
from catoni_cli.analysis.watching.interval_monitor import IntervalMonitor
from catoni_cli.analysis.watching.monitor import MonitorRecords, StreamMonitor
from catoni_cli.cli.inputs.samples import open_files
from catoni_cli.cli.options.output import TextOptions
from catoni_cli.cli.options.tables import SampleOptions
from catoni_cli.cli.outputs.delivery import (
    check_paths,
    choose_format,
    output_file,
    write_file,
    write_stdout,
)
from catoni_cli.cli.outputs.messages import print_message, print_notices, write_stderr
from catoni_cli.errors import InputError
from catoni_cli.reading.text.pipes import ReadAhead
from catoni_cli.report.builders.streams import StreamReportBuilder, final_verdict
from catoni_cli.report.renderers.formats import render_explanation
from catoni_cli.report.renderers.sheet import note_lines
from catoni_cli.report.renderers.text_table import render_verdict
from catoni_cli.report.staged_files import StagedFiles
from catoni_cli.report.streaming.displays import (
    DataLines,
    PlainTable,
    StreamDisplay,
    WriteChunks,
)
from catoni_cli.report.text import escape_controls


def follow(
    make_follower: Callable[[RowSource, Question], StreamMonitor[MonitorRecords]],
    paths: list[str],
    sample: SampleOptions,
    question: Question,
    every: int,
    output: TextOptions,
) -> None:
    """Print a record after each `every` values, until the stream ends or the monitor stops.

    If the gate is not met or an alarm goes off, this exits 1 and the file of -o is not
    kept.
    """
    if (format_name := choose_format(output, streaming=True)) in ("markdown", "latex"):
        raise InputError(
            "watch prints as it goes; choose the format table, csv, tsv or json"
        )
    check_paths([output.output], paths)
    path = output_file(output)
    read_ahead = ReadAhead()  # hands over the rows as they arrive
    on_screen = format_name == "table" and path is None
    with _unwind_on_closed_pipe(), StagedFiles() as staged:
        with ExitStack() as cleanup:
            write: WriteChunks = partial(write_stdout, data=not on_screen)
            if path is not None:
                write = partial(write_file, cleanup.enter_context(staged.open(path)))
            source = cleanup.enter_context(
                open_files(paths, sample, question, read_ahead=read_ahead)
            )
            monitor = make_follower(source, source.question)
            layout = StreamReportBuilder(
                monitor.transform.names, monitor.grouped, question.versus
            )
            display: StreamDisplay
            if format_name != "table":
                display = DataLines(format_name, output.get, write)
            elif on_screen and sys.stdout.isatty():
                # This loads Rich, which only a terminal needs.
                from catoni_cli.report.streaming.redrawn_table import RedrawnTable

                display = RedrawnTable(output.explain, cleanup)
            else:
                display = PlainTable(output.explain, write)

            def show(records: MonitorRecords) -> None:
                display.show(layout.build_report(records))

            final = monitor.require_answer(
                _show_records(monitor, source, read_ahead, every, show)
            )
        print_notices(source.closing_notices() + list(final.notices))
        if final.missing.any() and format_name == "table":
            print_message(monitor.missing_caveat.removeprefix("; "))
        report = layout.build_report(final)
        verdict, passed = final_verdict(final)
        for note in note_lines(report.records):
            print_message(note)
        if output.explain and format_name != "table":
            write_stderr(render_explanation(report, stream=sys.stderr))
        if verdict and on_screen:
            terminal = sys.stdout.isatty()
            write(["\n", render_verdict(escape_controls(verdict), terminal=terminal)])
        elif verdict:
            print_message(escape_controls(verdict))
        if not passed:
            raise typer.Exit(1)
        staged.commit()


def _show_records(
    monitor: StreamMonitor[MonitorRecords],
    source: RowSource,
    read_ahead: ReadAhead,
    every: int,
    show: Callable[[MonitorRecords], None],
) -> MonitorRecords | None:
    """Feed the rows to the monitor and show its records. Return the last one of each series."""
    chunks = iter(source.chunks)
    groups = GroupCoder(source.label_decoders)
    try:
        for chunk in chunks:
            for records in monitor.process_chunk(chunk, groups, every):
                show(records)
            if monitor.stopped:
                break
        # The verdict must also stand up to the rows that can be read without waiting: the
        # rest of a file, or what is already in the pipe.
        monitor.check_verdict(
            read_ahead.without_waiting(chunks), groups, whole=read_ahead.is_regular_file
        )
        source.history.refuse_unmatched_flags()
        if (
            isinstance(monitor, IntervalMonitor)
            and monitor.row_count
            and read_ahead.ended
        ):
            monitor.require_all_matched()
    except KeyboardInterrupt:
        # After Ctrl-C, show where things stand. If the monitor has stopped, that would
        # show a verdict whose checks were interrupted.
        if not monitor.stopped:
            _show_last(monitor, show)
        raise
    return _show_last(monitor, show)


def _show_last(
    monitor: StreamMonitor[MonitorRecords], show: Callable[[MonitorRecords], None]
) -> MonitorRecords | None:
    """Return the last record of each series, and show those that have not been shown yet."""
    if (final := monitor.final_records()) is None:
        return None
    records, is_new = final
    if is_new.any():
        show(records.take(is_new))
    return records


@contextmanager
def _unwind_on_closed_pipe() -> Iterator[None]:
    """Turn SIGPIPE into an exception, since dying at once would leave the draft of -o behind."""

    def exit_on_signal(signal_number: int, frame: object) -> NoReturn:
        signal.signal(signal_number, signal.SIG_IGN)
        raise SystemExit(128 + signal_number)

    if not hasattr(signal, "SIGPIPE"):
        yield
        return
    previous_handler = signal.signal(signal.SIGPIPE, exit_on_signal)
    try:
        yield
    finally:
        signal.signal(signal.SIGPIPE, previous_handler)
