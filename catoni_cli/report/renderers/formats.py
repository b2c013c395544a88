"""Choose the renderer for the output format that the user asked for."""

from collections.abc import Iterator

from catoni_cli.report.model import Report
from catoni_cli.report.renderers import data_formats
from catoni_cli.report.renderers.sheet import build_sheet, collect_user_labels
from catoni_cli.report.renderers.text_table import render_for_terminal, render_plain

HUMAN_FORMATS = ("table", "markdown", "latex")
DELIMITERS = {"csv": ",", "tsv": "\t"}


def render(
    report: Report,
    format_name: str,
    *,
    terminal: bool = False,
    encoding: str = "utf-8",
    caption: bool = True,
) -> Iterator[str]:
    """Return the text of a report in the named format, as a series of chunks.

    Args:
        terminal: Whether the output is a terminal, where a table is coloured and fitted to
        the width.
        encoding: The output's encoding. Characters that it lacks are escaped in a table.
        caption: If false, Markdown and LaTeX give only the table, with its labels in full.
    """
    if format_name in DELIMITERS:
        return data_formats.delimited_lines(report.records, DELIMITERS[format_name])
    if format_name == "json":
        return data_formats.json_array(report.records)
    sheet = build_sheet(report, encoding, whole_labels=not caption)
    if format_name == "table":
        return render_for_terminal(sheet, encoding) if terminal else render_plain(sheet)
    # Imported here, so that the other formats do not pay for it in start-up time.
    from catoni_cli.report.renderers.documents import render_latex, render_markdown

    if not caption:
        sheet = sheet._replace(verdict="", answer=[], footer=[])
    typeset = render_markdown if format_name == "markdown" else render_latex
    return typeset(sheet, collect_user_labels(report) | set(sheet.shared_label_lines))
