"""Send a report where the flags ask: the screen, files and pictures."""

import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace

from catoni_cli.commands.messages import tell, tell_notices
from catoni_cli.commands.options import Options
from catoni_cli.errors import InputError
from catoni_cli.report import data_formats
from catoni_cli.report.files import StagedFiles
from catoni_cli.report.formats import FOR_PEOPLE, render
from catoni_cli.report.grid import notes_of
from catoni_cli.report.model import Report
from catoni_cli.report.tables import wrapped
from catoni_cli.report.text import printable

_EXTENSIONS = {
    "csv": "csv",
    "tsv": "tsv",
    "json": "json",
    "md": "markdown",
    "tex": "latex",
    "txt": "table",
}
_PICTURES = ("svg", "png", "pdf")


def _extension(path: str) -> str:
    return os.path.splitext(path)[1][1:].lower()


def format_of(options: Options) -> str:
    """The format's name, or "get" for a single field."""
    options.at_most_one("format get")
    if options.get is not None:
        return "get"
    extension = _extension(options.output or "")
    if extension == "jsonl" and options.command == "watch":
        extension = "json"
    if options.format is None and extension and extension not in _EXTENSIONS:
        raise InputError(
            f"-o: .{extension} names no format; use .{', .'.join(_EXTENSIONS)}, or pass --format"
        )
    return options.format or _EXTENSIONS.get(extension, "table")


def write_out(chunks: Iterable[str], *, data: bool) -> None:
    """Data is UTF-8 in any locale. Text for people is escaped where the locale cannot show it."""
    encoding = "utf-8" if data else sys.stdout.encoding
    for chunk in chunks:
        sys.stdout.buffer.write(chunk.encode(encoding, "backslashreplace"))
    sys.stdout.buffer.flush()


def _check_paths(options: Options) -> None:
    """Before any work, so that a slip costs neither time nor data."""
    if options.plot_file and _extension(options.plot_file) not in _PICTURES:
        raise InputError("--plot-file needs a name that ends in .svg, .png or .pdf")
    outputs = [
        options.output,
        options.plot_file,
        options.weights,
        options.predictions,
        options.labels,
    ]
    inputs = [options.file, options.law, options.ranges, "/dev/stdin"]
    seen = set()
    for path in filter(None, outputs):
        if path == "-" and path == options.output:
            continue
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
            raise InputError(
                f"cannot write {path}: it is a folder, or its folder does not exist; check the path"
            )
        if os.path.isfile(path) and any(
            other and os.path.exists(other) and os.path.samefile(path, other)
            for other in inputs
        ):
            raise InputError(
                f"{path} is the input, and would be overwritten; choose another name"
            )
        if os.path.realpath(path) in seen:
            raise InputError(f"{path} is named for two outputs; choose another name")
        seen.add(os.path.realpath(path))


def deliver(run: Callable[[Options], Report | int], options: Options) -> int:
    """Run a command and send out its report. A command that streams returns its exit code instead."""
    format_name = format_of(options)
    _check_paths(options)
    report = run(options)
    if isinstance(report, int):
        return report
    to_file = options.output not in (None, "-") and report.passed
    on_screen = format_name == "table" and not to_file
    if options.get is not None:
        chunks = data_formats.one_field(report.records, options.get)
    else:
        encoding = sys.stdout.encoding if on_screen else "utf-8"
        chunks = render(
            report,
            format_name,
            terminal=on_screen and sys.stdout.isatty(),
            encoding=encoding,
        )
    aside = sys.stdout if on_screen else sys.stderr
    extras = [wrapped(map(printable, report.explain()))] if options.explain else []

    with StagedFiles() as staged:
        if options.plot or options.plot_file:
            extras += _draw(
                report,
                options,
                staged,
                colour=aside.isatty() and not os.environ.get("NO_COLOR"),
            )
        for path, records in report.files.items():
            with staged.open(path) as stream:
                kind = (
                    _extension(path) if _extension(path) in ("tsv", "json") else "csv"
                )
                stream.writelines(
                    chunk.encode()
                    for chunk in render(replace(report, records=records), kind)
                )
        if to_file and options.output:
            with staged.open(options.output) as stream:
                stream.writelines(chunk.encode() for chunk in chunks)
        if report.passed:
            staged.commit()
    tell_notices(options.notices)
    if not to_file:
        write_out(chunks, data=not on_screen)
    if format_name not in FOR_PEOPLE or to_file:
        notes = notes_of(report.records) if format_name == "get" else []
        for message in filter(None, [*notes, *report.warnings, report.verdict]):
            tell(message)
    for extra in extras:
        aside.buffer.write(f"\n{extra}".encode(aside.encoding, "backslashreplace"))
    aside.buffer.flush()
    return 0 if report.passed else 1


def _draw(
    report: Report, options: Options, staged: StagedFiles, *, colour: bool
) -> list[str]:
    from catoni_cli.report import plots

    if report.picture is None:
        raise InputError("this result has no picture; drop --plot and --plot-file")
    picture = report.picture()
    if options.plot_file:
        title = wrapped(
            map(printable, [report.heading[0], *report.heading[2:]]), 110
        ).rstrip()
        with staged.open(options.plot_file) as stream:
            plots.to_file(picture, title, stream, _extension(options.plot_file))
    return [plots.in_terminal(picture, colour=colour)] if options.plot else []
