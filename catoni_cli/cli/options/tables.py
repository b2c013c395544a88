"""Flags that say how a file is read, and how its rows become values."""

from typing import Annotated, Literal

import typer

from catoni_cli.cli import parsers
from catoni_cli.cli.options.flag import (
    QUESTION,
    READING,
    ROWS,
    choice,
    flag,
    group,
    switch,
)
from catoni_cli.model.choices import Missing
from catoni_cli.model.where import Where

Quote = Literal['"', "none"]
DecimalMark = Literal[".", ","]

Files = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="FILE...",
        parser=parsers.path,
        help="A table, or - for standard input. Each of several is a group.",
        rich_help_panel=QUESTION,
    ),
]
File = Annotated[
    str | None,
    typer.Argument(
        metavar="FILE",
        parser=parsers.path,
        help="A table, or - for standard input.",
        rich_help_panel=QUESTION,
    ),
]
MissingOption = Annotated[
    Missing | None,
    choice(
        "--missing",
        Missing,
        ROWS,
        "Missing cells are skipped, or under a gate an error. worst fills in the range's ends.",
    ),
]
_SkipOrError = Literal["skip", "error"]
SkipOrError = Annotated[
    _SkipOrError | None,
    choice(
        "--missing",
        _SkipOrError,
        ROWS,
        "A row with a missing cell is skipped by default.",
    ),
]


@group
class TableOptions:
    column: Annotated[
        list[str] | None,
        flag(
            "-c --column",
            "COL",
            parsers.name,
            QUESTION,
            "A column's name, or its position from 1. Repeatable.",
        ),
    ] = None
    where: Annotated[
        list[Where] | None,
        flag(
            "--where",
            "COL=TEXT",
            parsers.where,
            ROWS,
            "Keep these rows; COL!=TEXT keeps the others. Repeatable.",
        ),
    ] = None
    delimiter: Annotated[
        str | None,
        flag(
            "--delimiter",
            "CHAR",
            parsers.delimiter,
            READING,
            "The separator, or tab or space.",
        ),
    ] = None
    decimal: Annotated[
        DecimalMark | None,
        choice("--decimal", DecimalMark, READING, "The decimal mark."),
    ] = None
    quote: Annotated[
        Quote | None,
        choice(
            "--quote",
            Quote,
            READING,
            "Whether quotes enclose cells, or are plain text.",
        ),
    ] = None
    encoding: Annotated[
        str | None,
        flag(
            "--encoding",
            "NAME",
            parsers.encoding,
            READING,
            "If not UTF-8, UTF-16 or Windows-1252.",
        ),
    ] = None
    header: Annotated[
        bool | None,
        switch("--header/--no-header", READING, "Whether there is a row of names."),
    ] = None
    skip: Annotated[
        int | None,
        flag("--skip", "N", parsers.whole(0), READING, "Skip the first N lines."),
    ] = None
    skip_footer: Annotated[
        int | None,
        flag(
            "--skip-footer",
            "N",
            parsers.whole(0),
            READING,
            "Skip the last N lines; 0 keeps a total's row.",
        ),
    ] = None
    na: Annotated[
        list[str] | None,
        flag(
            "--na",
            "TOKEN",
            parsers.name,
            READING,
            "Another spelling of a missing value. Repeatable.",
        ),
    ] = None


@group
class RowOptions:
    by: Annotated[
        list[str] | None,
        flag(
            "--by",
            "COL",
            parsers.name,
            ROWS,
            "A group for each label here. Repeatable.",
        ),
    ] = None
    equals: Annotated[
        str | None,
        flag(
            "--equals",
            "TEXT",
            parsers.name,
            ROWS,
            "A cell is 1 if it is this, and else 0.",
        ),
    ] = None
    clip: Annotated[
        bool, switch("--clip", ROWS, "Move values outside --range to its ends.")
    ] = False
    minus: Annotated[
        str | None,
        flag(
            "--minus",
            "COL",
            parsers.name,
            ROWS,
            "Subtract this column, row by row. --range describes each column; a variance, the difference.",
        ),
    ] = None
    above: Annotated[
        float | None,
        flag(
            "--above",
            "T",
            parsers.number,
            ROWS,
            "A value is 1 if it is above T, and else 0.",
        ),
    ] = None
    missing: MissingOption = None


@group
class TallyOptions:
    count: Annotated[
        str | None,
        flag(
            "--count",
            "COL",
            parsers.name,
            ROWS,
            "Each row stands for this many equal values.",
        ),
    ] = None
    cluster: Annotated[
        str | None,
        flag(
            "--cluster",
            "COL",
            parsers.name,
            ROWS,
            "Rows that share this label are dependent: average them.",
        ),
    ] = None


@group
class SampleOptions:
    table: TableOptions
    rows: RowOptions
    tallies: TallyOptions
