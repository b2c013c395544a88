"""Send a report where the flags ask: the screen, files and pictures."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import IO

import typer

from catoni_cli.cli.messages import aside, tell, tell_notices
from catoni_cli.cli.options.flag import at_most_one
from catoni_cli.cli.options.output import OutputOptions, TextOptions
from catoni_cli.errors import InputError
from catoni_cli.model.choices import Format
from catoni_cli.report import data_formats
from catoni_cli.report.files import StagedFiles, is_replaced, open_descriptor
from catoni_cli.report.formats import FOR_PEOPLE, render
from catoni_cli.report.model import Report
from catoni_cli.report.sheet import notes_of
from catoni_cli.report.tables import wants_colour, wrapped
from catoni_cli.report.text import printable

_EXTENSIONS: dict[str, Format] = {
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


def _can_hold_a_picture(path: str) -> bool:
    """A pipe or a device needs no extension, and gets SVG."""
    extension = _extension(path)
    return extension in _PICTURES if extension else not is_replaced(path)


def format_of(options: TextOptions, *, streaming: bool = False) -> Format:
    at_most_one({"--format": options.format, "--get": options.get})
    extension = _extension(options.output or "")
    if options.get is not None:
        return "csv"
    if options.format or not extension:
        return options.format or "table"
    if streaming and extension == "jsonl":
        return "json"
    if extension not in _EXTENSIONS:
        known = ", .".join(_EXTENSIONS)
        raise InputError(
            f"-o: .{extension} names no format; use .{known}, or pass --format"
        )
    return _EXTENSIONS[extension]


def output_file(options: TextOptions) -> str | None:
    """None for standard output, by any of its names."""
    path = options.output
    return None if path is None or open_descriptor(path) == 1 else path


def write_out(chunks: Iterable[str], *, data: bool) -> None:
    """Data is UTF-8 in any locale. Text for people is escaped where the locale cannot show it."""
    encoding = "utf-8" if data else sys.stdout.encoding
    for chunk in chunks:
        sys.stdout.buffer.write(chunk.encode(encoding, "backslashreplace"))
    sys.stdout.buffer.flush()


def write_to(stream: IO[bytes], chunks: Iterable[str]) -> None:
    stream.writelines(chunk.encode() for chunk in chunks)
    stream.flush()  # it may be a pipe


def check_paths(outputs: Iterable[str | None], inputs: Sequence[str | None]) -> None:
    """Before any work, so that a slip costs neither time nor data."""
    sources = [
        path for path in (*inputs, "/dev/stdin") if path and os.path.exists(path)
    ]
    seen = set()
    for path in filter(None, outputs):
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
            raise InputError(
                f"cannot write {path}: it is a folder, or its folder does not exist; check the path"
            )
        if not is_replaced(path):
            continue
        if os.path.exists(path) and any(
            os.path.samefile(path, other) for other in sources
        ):
            raise InputError(
                f"{path} is the input, and would be overwritten; choose another name"
            )
        if os.path.realpath(path) in seen:
            raise InputError(f"{path} is named for two outputs; choose another name")
        seen.add(os.path.realpath(path))


class Delivery:
    """Made before the work, so that its flags are checked first."""

    def __init__(
        self,
        options: OutputOptions,
        inputs: Sequence[str | None] = (),
        side_file: str | None = None,
    ) -> None:
        self._options, self._text, self._side_file = options, options.text, side_file
        self._format = format_of(options.text)
        picture = options.plot_file
        if picture and not _can_hold_a_picture(picture):
            raise InputError("--plot-file needs a name that ends in .svg, .png or .pdf")
        self._bare_table = options.no_caption and self._format in ("markdown", "latex")
        if options.no_caption and not (picture or self._bare_table):
            raise InputError(
                "--no-caption is for a --plot-file, or a Markdown or LaTeX table"
            )
        check_paths([options.text.output, picture, side_file], inputs)

    def send(self, report: Report, notices: Sequence[str] = ()) -> None:
        """Exits 1 if a gate is not met."""
        path = output_file(self._text) if report.passed else None
        on_screen = self._format == "table" and path is None
        if self._text.get is not None:
            chunks = data_formats.one_field(report.records, self._text.get)
        else:
            encoding = sys.stdout.encoding if on_screen else "utf-8"
            chunks = render(
                report,
                self._format,
                terminal=on_screen and sys.stdout.isatty(),
                encoding=encoding,
                caption=not self._bare_table,
            )
        extras = (
            [wrapped(map(printable, report.explain()))] if self._text.explain else []
        )
        with StagedFiles() as staged:
            extras += self._draw(report, staged, on_screen)
            self._write_side_file(report, staged)
            if path is not None:
                with staged.open(path) as stream:
                    write_to(stream, chunks)
            if report.passed:
                staged.commit()
        tell_notices([*notices, *report.notices])
        if path is None:
            write_out(chunks, data=not on_screen)
        if self._format not in FOR_PEOPLE or path is not None or self._bare_table:
            unnoted = self._text.get is not None or self._bare_table
            notes = notes_of(report.records) if unnoted else []
            for message in filter(None, [*notes, report.verdict, *report.warnings]):
                tell(message)
        for extra in extras:
            if on_screen:
                write_out([f"\n{extra}"], data=False)
            else:
                aside(f"\n{extra}")
        if not report.passed:
            raise typer.Exit(1)

    def _write_side_file(self, report: Report, staged: StagedFiles) -> None:
        if self._side_file and report.side_records and report.passed:
            kind = _EXTENSIONS.get(_extension(self._side_file), "csv")
            chunks = render(
                replace(report, records=report.side_records),
                "csv" if kind in FOR_PEOPLE else kind,
            )
            with staged.open(self._side_file) as stream:
                write_to(stream, chunks)

    def _draw(self, report: Report, staged: StagedFiles, on_screen: bool) -> list[str]:
        options = self._options
        if not (options.plot or options.plot_file):
            return []
        if report.picture is None:
            raise InputError("this result has no picture; drop --plot and --plot-file")
        picture = report.picture()
        if options.plot_file and report.passed:
            from catoni_cli.report.figure import to_file

            if options.no_caption:
                report.notices += picture.left_out
                picture = picture._replace(title="", notes=(), left_out=())
            elif not picture.title:
                notes = [*report.warnings, *(picture.notes or report.terms)]
                picture = picture._replace(title=" ".join(report.answer), notes=notes)
            with staged.open(options.plot_file) as stream:
                to_file(picture, stream, _extension(options.plot_file) or "svg")
        elif options.plot_file:
            report.notices.append("wrote no --plot-file, since the gate is not met")
        if not options.plot:
            return []
        from catoni_cli.report.terminal_plot import in_terminal

        screen = sys.stdout if on_screen else sys.stderr
        if screen is None:
            return []
        colour = screen.isatty() and wants_colour()
        return [in_terminal(picture, colour=colour, encoding=screen.encoding)]
