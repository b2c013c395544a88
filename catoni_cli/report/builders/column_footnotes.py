"""The lines under a table whose columns have ranges, and so assumptions, of their own."""

from catoni_cli.model.interval import Intervals
from catoni_cli.report.builders import wording


def footnotes_by_column(intervals: Intervals) -> list[str]:
    """Return a line for each column's assumptions, and then one that names the methods."""
    distinct = dict.fromkeys(zip(intervals.column, intervals.assumes, strict=True))
    # A record with missing values has a caveat added to its column's text, which covers both.
    by_column = [
        (column, text)
        for column, text in distinct
        if not any(
            name == column and longer.startswith(f"{text};")
            for name, longer in distinct
        )
    ]
    methods = list(dict.fromkeys(intervals.method))
    return [
        *wording.assumption_lines(by_column),
        wording.method_line(methods, wording.sidedness(intervals.side)),
    ]
