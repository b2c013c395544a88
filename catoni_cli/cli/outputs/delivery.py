"""Send a finished report where the output flags ask: to the screen, files and plots.

A command makes a `Delivery` before its work, so that a bad path fails early, and calls
`send` at the end. Files are staged under temporary names, and replace their targets only
if the report's gate (its pass/fail test, if it has one) is met. `watch` prints as it
goes, and uses only the functions here.
"""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import IO

import typer

from catoni_cli.cli.options.flag import allow_at_most_one
from catoni_cli.cli.options.output import OutputOptions, TextOptions
from catoni_cli.cli.outputs.messages import print_message, print_notices, write_stderr
from catoni_cli.cli.outputs.styles import apply_style, choose_style
from catoni_cli.errors import InputError
from catoni_cli.model.choices import OutputFormat
from catoni_cli.model.wording import join_sentences
from catoni_cli.report.model import Report
from catoni_cli.report.renderers import data_formats
from catoni_cli.report.renderers.formats import (
    DOCUMENT_FORMATS,
    HUMAN_FORMATS,
    render,
    render_explanation,
)
from catoni_cli.report.renderers.sheet import note_lines
from catoni_cli.report.staged_files import (
    StagedFiles,
    descriptor_number,
    is_replaceable,
)
from catoni_cli.report.terminal_style import wants_colour

_FORMAT_BY_EXTENSION: dict[str, OutputFormat] = {
    "csv": "csv",
    "tsv": "tsv",
    "json": "json",
    "md": "markdown",
    "tex": "latex",
    "txt": "table",
}
_IMAGE_EXTENSIONS = ("svg", "png", "pdf")


def _extension(path: str) -> str:
    """Return the path's extension in lower case, without the dot."""
    return os.path.splitext(path)[1][1:].lower()


def _can_hold_an_image(path: str) -> bool:
    """Whether --plot-file accepts this path. A pipe or a device needs no extension, and gets SVG."""
    extension = _extension(path)
    return extension in _IMAGE_EXTENSIONS if extension else not is_replaceable(path)


def choose_format(options: TextOptions, *, streaming: bool = False) -> OutputFormat:
    """Return the output format: that of --format, else of the extension of -o, else a table.

    --get counts as CSV. A stream writes JSON a record to a line, so it also takes .jsonl.
    """
    allow_at_most_one({"--format": options.format, "--get": options.get})
    extension = _extension(options.output or "")
    if options.get is not None:
        return "csv"
    if options.format or not extension:
        return options.format or "table"
    if streaming and extension == "jsonl":
        return "json"
    if extension not in _FORMAT_BY_EXTENSION:
        extensions = ", .".join(_FORMAT_BY_EXTENSION)
        raise InputError(
            f"-o: .{extension} names no format; use .{extensions}, or pass --format"
        )
    return _FORMAT_BY_EXTENSION[extension]


def output_file(options: TextOptions) -> str | None:
    """Return the path given to -o, or None for standard output by any name, such as /dev/stdout."""
    path = options.output
    return None if path is None or descriptor_number(path) == 1 else path


def write_stdout(chunks: Iterable[str], *, data: bool) -> None:
    """Write text to standard output, and flush it.

    `data`, for programs, is UTF-8 in any locale. Text for people is in the encoding of
    the locale, with escapes for what that cannot show.
    """
    encoding = "utf-8" if data else sys.stdout.encoding
    for chunk in chunks:
        sys.stdout.buffer.write(chunk.encode(encoding, "backslashreplace"))
    sys.stdout.buffer.flush()


def write_file(stream: IO[bytes], chunks: Iterable[str]) -> None:
    """Write text to an open file as UTF-8."""
    stream.writelines(chunk.encode() for chunk in chunks)
    stream.flush()  # it may be a pipe


def check_paths(outputs: Iterable[str | None], inputs: Sequence[str | None]) -> None:
    """Refuse an output path that cannot be written, is also an input, or is named twice.

    This is called before any work, so that a typo costs neither time nor data.
    """
    input_paths = [
        path for path in (*inputs, "/dev/stdin") if path and os.path.exists(path)
    ]
    seen_outputs = set()
    for path in filter(None, outputs):
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
            raise InputError(
                f"cannot write {path}: it is a folder, or its folder does not exist; check the path"
            )
        # A device or a pipe is written in place, and may well be named twice.
        if not is_replaceable(path):
            continue
        if os.path.exists(path) and any(
            os.path.samefile(path, input_path) for input_path in input_paths
        ):
            raise InputError(
                f"{path} is the input, and would be overwritten; choose another name"
            )
        if os.path.realpath(path) in seen_outputs:
            raise InputError(f"{path} is named for two outputs; choose another name")
        seen_outputs.add(os.path.realpath(path))


class Delivery:
    """The checked destinations of one command's report.

    `inputs` are the paths that must not be overwritten. `side_file` is the path for a
    second table that some commands write, such as the labels of `fit kmeans`.
    """

    def __init__(
        self,
        options: OutputOptions,
        inputs: Sequence[str | None] = (),
        side_file: str | None = None,
    ) -> None:
        """Refuse output flags that conflict, and paths that cannot be written."""
        self._options = options
        self._text = options.text
        self._side_file = side_file
        self._format = choose_format(options.text)
        self._style = choose_style(options, self._format)
        plot_file = options.plot_file
        if plot_file and not _can_hold_an_image(plot_file):
            raise InputError("--plot-file needs a name that ends in .svg, .png or .pdf")
        # A Markdown or LaTeX table without its caption.
        self._bare_table = options.no_caption and self._format in DOCUMENT_FORMATS
        if options.no_caption and not (plot_file or self._bare_table):
            raise InputError(
                "--no-caption is for a --plot-file, or a Markdown or LaTeX table"
            )
        check_paths([options.text.output, plot_file, side_file], inputs)

    def send(self, report: Report, notices: Sequence[str] = ()) -> None:
        """Write the report, its files and its plots, and exit 1 if its gate is not met.

        In that case no file is written, and the report goes to standard output instead.
        `notices` are remarks from reading the input, for stderr.
        """
        report = apply_style(report, self._style)
        path = output_file(self._text) if report.passed else None
        on_screen = self._format == "table" and path is None
        chunks = self._render(report, on_screen)
        # The explanation is part of a Markdown or LaTeX document. Otherwise it and the
        # terminal plot follow a table on the screen, or go to stderr, so that they cannot
        # corrupt the data.
        extras = []
        if self._text.explain and self._format in DOCUMENT_FORMATS:
            chunks = chain(chunks, ["\n", render_explanation(report, self._format)])
        elif self._text.explain:
            screen = sys.stdout if on_screen else sys.stderr
            extras.append(render_explanation(report, stream=screen))
        with StagedFiles() as staged:
            extras += self._draw(report, staged, on_screen)
            self._write_side_file(report, staged)
            if path is not None:
                with staged.open(path) as stream:
                    write_file(stream, chunks)
            if report.passed:
                staged.commit()
        print_notices([*notices, *report.notices])
        if path is None:
            write_stdout(chunks, data=not on_screen)
        if self._format not in HUMAN_FORMATS or path is not None or self._bare_table:
            self._print_caveats(report)
        for extra in extras:
            if on_screen:
                write_stdout([f"\n{extra}"], data=False)
            else:
                write_stderr(f"\n{extra}")
        if not report.passed:
            raise typer.Exit(1)

    def _render(self, report: Report, on_screen: bool) -> Iterable[str]:
        """Return the text of the report in the chosen format, or just the field of --get."""
        if self._text.get is not None:
            return data_formats.single_field_lines(report.records, self._text.get)
        return render(
            report,
            self._format,
            terminal=on_screen and sys.stdout.isatty(),
            encoding=sys.stdout.encoding if on_screen else "utf-8",
            caption=not self._bare_table,
        )

    def _print_caveats(self, report: Report) -> None:
        """Print the verdict and warnings on stderr, for output in which nobody would see them."""
        output_lacks_notes = self._text.get is not None or self._bare_table
        notes = note_lines(report.records) if output_lacks_notes else []
        verdict = [report.verdict, report.restriction] if report.verdict else []
        for message in filter(None, [*notes, *verdict, *report.warnings]):
            print_message(message)

    def _write_side_file(self, report: Report, staged: StagedFiles) -> None:
        """Stage the report's second table, as CSV unless the extension says TSV or JSON."""
        if self._side_file and report.side_records and report.passed:
            side_format = _FORMAT_BY_EXTENSION.get(_extension(self._side_file), "csv")
            chunks = render(
                replace(report, records=report.side_records),
                "csv" if side_format in HUMAN_FORMATS else side_format,
            )
            with staged.open(self._side_file) as stream:
                write_file(stream, chunks)

    def _draw(self, report: Report, staged: StagedFiles, on_screen: bool) -> list[str]:
        """Stage the image of --plot-file, and return the text of --plot in a list, if it is
        wanted.

        The plotting libraries are slow to import, so each is loaded only for its own
        flag.
        """
        options = self._options
        if not (options.plot or options.plot_file):
            return []
        if report.picture is None:
            raise InputError("this result has no picture; drop --plot and --plot-file")
        picture = report.picture()
        if options.plot_file and report.passed:
            from catoni_cli.report.plots.image_file import write_image

            if options.no_caption:
                report.notices += picture.omissions
                picture = picture._replace(title="", notes=(), omissions=())
            elif not picture.title:
                notes = [*report.warnings, *(picture.notes or report.footnotes)]
                title = join_sentences(*report.answer, report.restriction)
                picture = picture._replace(title=title, notes=notes)
            with staged.open(options.plot_file) as stream:
                write_image(picture, stream, _extension(options.plot_file) or "svg")
        elif options.plot_file:
            report.notices.append("wrote no --plot-file, since the gate is not met")
        if not options.plot:
            return []
        from catoni_cli.report.plots.terminal_plot import render_terminal_plot

        screen = sys.stdout if on_screen else sys.stderr
        if screen is None:
            return []
        colour = screen.isatty() and wants_colour()
        return [render_terminal_plot(picture, colour=colour, encoding=screen.encoding)]
