"""One renderer per format."""

from collections.abc import Iterator

from catoni_cli.report import data_formats, tables
from catoni_cli.report.grid import grid_of, users_words
from catoni_cli.report.model import Report

FOR_PEOPLE = ("table", "markdown", "latex")
DELIMITERS = {"csv": ",", "tsv": "\t"}


def render(
    report: Report, format_name: str, *, terminal: bool = False, encoding: str = "utf-8"
) -> Iterator[str]:
    if format_name in DELIMITERS:
        return data_formats.delimited(report.records, DELIMITERS[format_name])
    if format_name == "json":
        return data_formats.json_array(report.records)
    grid = grid_of(report, encoding)
    if format_name == "table":
        return tables.for_terminal(grid, encoding) if terminal else tables.plain(grid)
    from catoni_cli.report import documents

    typeset = documents.markdown if format_name == "markdown" else documents.latex
    return typeset(grid, users_words(report))
