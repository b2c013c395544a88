"""Flags that say where an answer goes, and in what form. `cli/outputs/` acts on them.

Each `Annotated` alias declares one flag, and each `@group` class a set of flags, for a
command to take as a parameter.
"""

from typing import Annotated, Literal

from catoni_cli.cli.options.flag import OUTPUT, group
from catoni_cli.cli.parsing import parsers
from catoni_cli.model.choices import OutputFormat

_StreamFormat = Literal["table", "csv", "tsv", "json"]


@group
class TextOptions:
    """The format and the destination of the records."""

    format: Annotated[
        OutputFormat | None,
        OUTPUT.choice("--format", OutputFormat, "A table by default."),
    ] = None
    get: Annotated[
        str | None,
        OUTPUT.flag(
            "--get FIELD", str, "Print only this field, one line for each record."
        ),
    ] = None
    output: Annotated[
        str | None,
        OUTPUT.flag(
            "-o --output FILE",
            parsers.path,
            "Write to this file, in its extension's format, only on exit 0.",
        ),
    ] = None
    explain: Annotated[
        bool,
        OUTPUT.switch("--explain", "Add the idea, and the theorem with your numbers."),
    ] = False


@group
class StreamOptions(TextOptions):
    """The same for `watch`, with only the formats that can be written a record at a time."""

    format: Annotated[
        _StreamFormat | None,
        OUTPUT.choice("--format", _StreamFormat, "A table by default."),
    ] = None


@group
class OutputOptions:
    """All the output flags of a command that prints one report: its text and its plots."""

    text: TextOptions
    plot: Annotated[
        bool, OUTPUT.switch("--plot", "Also draw the result in the terminal.")
    ] = False
    plot_file: Annotated[
        str | None,
        OUTPUT.flag(
            "--plot-file FILE", parsers.path, "Draw it in an .svg, .png or .pdf file."
        ),
    ] = None
    no_caption: Annotated[
        bool,
        OUTPUT.switch(
            "--no-caption",
            "Leave the sentences out of a --plot-file, or of a Markdown or LaTeX table.",
        ),
    ] = False


@group
class IntervalOutputOptions(OutputOptions):
    """The same for a command that gives confidence intervals, which have two more styles."""

    percent: Annotated[
        bool,
        OUTPUT.switch(
            "--percent",
            "Show rates in percent, differences in points, and a --ratio as a change.",
        ),
    ] = False
    wide: Annotated[
        bool,
        OUTPUT.switch(
            "--wide",
            "With two labels: a two-way table, with the last label as its columns.",
        ),
    ] = False
