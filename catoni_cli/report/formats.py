"""One renderer per format."""

from collections.abc import Iterator

from catoni_cli.report import data_formats, tables
from catoni_cli.report.model import Report
from catoni_cli.report.sheet import sheet_of, users_words

FOR_PEOPLE = ("table", "markdown", "latex")
DELIMITERS = {"csv": ",", "tsv": "\t"}


def render(
    report: Report,
    format_name: str,
    *,
    terminal: bool = False,
    encoding: str = "utf-8",
    caption: bool = True,
) -> Iterator[str]:
    if format_name in DELIMITERS:
        return data_formats.delimited(report.records, DELIMITERS[format_name])
    if format_name == "json":
        return data_formats.json_array(report.records)
    sheet = sheet_of(report, encoding, whole_labels=not caption)
    if format_name == "table":
        return tables.for_terminal(sheet, encoding) if terminal else tables.plain(sheet)
    from catoni_cli.report import documents

    if not caption:
        sheet = sheet._replace(verdict="", answer=[], footer=[])
    typeset = documents.markdown if format_name == "markdown" else documents.latex
    return typeset(sheet, users_words(report) | set(sheet.shared))
