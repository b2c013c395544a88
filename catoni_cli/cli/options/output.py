"""Flags that say where an answer goes, and in what form."""

from typing import Annotated, Literal

from catoni_cli.cli import parsers
from catoni_cli.cli.options.flag import OUTPUT, choice, flag, group, switch
from catoni_cli.model.choices import Format

_Streamed = Literal["table", "csv", "tsv", "json"]


@group
class TextOptions:
    format: Annotated[
        Format | None, choice("--format", Format, OUTPUT, "A table by default.")
    ] = None
    get: Annotated[
        str | None,
        flag("--get", "FIELD", str, OUTPUT, "Print this field alone, a line a record."),
    ] = None
    output: Annotated[
        str | None,
        flag(
            "-o --output",
            "FILE",
            parsers.path,
            OUTPUT,
            "Write here, in the extension's format, only on exit 0.",
        ),
    ] = None
    explain: Annotated[
        bool,
        switch("--explain", OUTPUT, "Add the idea, and the theorem with your numbers."),
    ] = False


@group
class StreamOptions(TextOptions):
    format: Annotated[
        _Streamed | None, choice("--format", _Streamed, OUTPUT, "A table by default.")
    ] = None


@group
class OutputOptions:
    text: TextOptions
    plot: Annotated[
        bool, switch("--plot", OUTPUT, "Also draw the result in the terminal.")
    ] = False
    plot_file: Annotated[
        str | None,
        flag(
            "--plot-file",
            "FILE",
            parsers.path,
            OUTPUT,
            "Draw it in an .svg, .png or .pdf file.",
        ),
    ] = None
