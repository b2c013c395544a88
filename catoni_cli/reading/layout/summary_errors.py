"""Word the errors that refuse a summary row, such as a total among the measurements.

Each error says how to drop the row, and how to keep it if it is data after all.
"""

import re
from collections.abc import Callable

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.layout.summary_labels import BENCHMARK_AGGREGATE

_HOW_TO_KEEP = "or keep it with --skip-footer 0"
_MAX_FILTERS_SUGGESTED = 8


class SummaryErrors:
    """Builds the errors for one table. A `location` is a text such as "line 12".

    `footer_flag` takes a location, and returns the --skip-footer flag that drops that
    row and all below it, or None if no such flag is suitable.
    """

    def __init__(
        self, column_names: list[str], footer_flag: Callable[[str], str | None]
    ) -> None:
        self._column_names = column_names
        self._footer_flag = footer_flag

    def labelled_row(self, location: str, column: int, labels: list[str]) -> InputError:
        """The error for a row labelled `labels[0]`. Its remedy drops all the `labels`."""
        # Google Benchmark's JSON has a field that marks the measurements.
        run_types = [name for name in self._column_names if name.endswith("run_type")]
        if not re.fullmatch(BENCHMARK_AGGREGATE, labels[0]):
            suggested = labels[:_MAX_FILTERS_SUGGESTED]
            filters = (self._where_flag(column, label) for label in suggested)
            drop = f"drop every row that has such a label with {' '.join(filters)}"
        elif run_types:
            drop = f"drop such rows with --where {run_types[0]}=iteration"
        else:
            drop = "drop such rows with grep -vE '_(mean|median|stddev|cv|BigO|RMS)\\b'"
        return InputError(
            f"{location} is labelled {quoted(labels[0])} and looks like a summary of other "
            f"rows, such as a total; {drop}, {_HOW_TO_KEEP}"
        )

    def outer_row(
        self, location: str, column: int, label: str, cause: str
    ) -> InputError:
        """The error for the first or last row of the table."""
        if flag := self._footer_flag(location):
            drop = f"drop it with {flag}"
        else:
            drop = f"drop every row that has such a label with {self._where_flag(column, label)}"
        return InputError(
            f"{location} is labelled {quoted(label)}, {cause}; {drop}, {_HOW_TO_KEEP}"
        )

    def pandas_description(self, location: str) -> InputError:
        """The error for a table of statistics that pandas's `describe()` printed."""
        return InputError(
            f"{location} is labelled 'std' under 'mean', as in a summary by "
            f"describe(); give the rows that it describes, {_HOW_TO_KEEP}"
        )

    def _where_flag(self, column: int, label: str) -> str:
        """Return the --where flag that drops every row with this label."""
        import shlex  # only errors need it, so it is kept out of the start-up time

        condition = f"{self._column_names[column]}!={label}"
        return f"--where {shlex.quote(condition)}"
