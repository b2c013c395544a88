"""Apply --percent and --wide, which change how people are shown confidence intervals."""

from catoni_cli.cli.options.flag import refuse
from catoni_cli.cli.options.output import IntervalOutputOptions, OutputOptions
from catoni_cli.model.choices import OutputFormat
from catoni_cli.report.model import PLAIN_STYLE, Report, TableStyle
from catoni_cli.report.renderers.formats import HUMAN_FORMATS


def choose_style(options: OutputOptions, format_name: OutputFormat) -> TableStyle:
    """Return the style that the flags ask for, and refuse one in a format that programs read."""
    if not isinstance(options, IntervalOutputOptions):
        return PLAIN_STYLE
    style = TableStyle(options.percent, options.wide)
    if format_name not in HUMAN_FORMATS:
        refuse(
            "is for a table, Markdown or LaTeX, and not for CSV, TSV, JSON or --get; drop it",
            _flags_of(style),
        )
    return style


def apply_style(report: Report, style: TableStyle) -> Report:
    """Return the report in this style, and refuse a style that it does not have."""
    if report.in_style is not None and style != PLAIN_STYLE:
        return report.in_style(style)
    refuse("is for the confidence intervals of a sample; drop it", _flags_of(style))
    return report


def _flags_of(style: TableStyle) -> dict[str, bool]:
    return {"--percent": style.percent, "--wide": style.wide}
