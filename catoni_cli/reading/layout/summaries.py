"""Find rows that summarise other rows, such as a total at the foot of a spreadsheet.

Read as a measurement, such a row would silently change the answer. It has the shape of
data, so it is never dropped on a guess: it is refused, and the user decides.

This module follows a table as it is read. It refuses at once what a label alone gives
away, and keeps running sums for the two checks that need the whole table: those of
`summary_suspects.py` and `summary_outer_rows.py`. The rules are listed under "Summary
rows" in docs/tables.md.
"""

from collections import Counter
from collections.abc import Callable, Iterator

from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.layout.summary_errors import SummaryErrors
from catoni_cli.reading.layout.summary_labels import (
    ANY_STATISTIC,
    SUMMARY_LIKE,
    TOTAL,
    is_benchmark_aggregate,
    is_labelled,
    label_at,
)
from catoni_cli.reading.layout.summary_outer_rows import OuterRows
from catoni_cli.reading.layout.summary_sums import ColumnSums, is_sum_of, sum_rows
from catoni_cli.reading.layout.summary_suspects import Suspect, SuspectJudge
from catoni_cli.reading.raw_rows import ParsedColumns, RawRows, RowError, TextCells
from catoni_cli.reading.values.cells import normalize_label

# A "suspect" is a row whose label names a statistic. This bounds how many are remembered.
_MAX_SUSPECTS = 200


class SummaryDetector:
    """Looks for summary rows in one table, which is given to it chunk by chunk.

    For each chunk, call `find_summary_by_label` and then `add_rows`. Call `finish` after
    the last. `sample` is the table's first rows as text, and `live` says that the table
    is a stream which may never end. `footer_flag` is as in `SummaryErrors`.
    """

    def __init__(
        self,
        column_names: list[str],
        label_columns: list[int],
        sample: list[list[str]],
        number_column_count: int,
        footer_flag: Callable[[str], str | None],
        live: bool,
        of_counts: bool,
    ) -> None:
        self._label_columns = label_columns
        self._sample = sample
        self._live = live
        self._errors = SummaryErrors(column_names, footer_flag)
        self._outer_rows = OuterRows(
            label_columns, sample, number_column_count, of_counts, self._errors
        )
        self._rows_so_far = ColumnSums.of_no_rows(number_column_count)
        self._suspects: list[Suspect] = []
        self._label_counts = Counter[str]()  # of the suspects

    def find_summary_by_label(self, rows: RawRows) -> tuple[int, InputError] | None:
        """Return the first row whose label alone makes it a summary, and its error."""
        summaries = []
        for column, texts, matching_rows in self._summary_like_cells(rows):
            cells, first_indices, _ = texts[matching_rows].distinct
            first_rows = matching_rows[first_indices].tolist()
            for cell, row in zip(cells, first_rows, strict=True):
                label = normalize_label(str(cell))
                if error := self._error_from_label(label, rows, row, column):
                    summaries.append((row, error))
                    break
        return min(summaries, key=lambda summary: summary[0], default=None)

    def error_if_total(self, rows: RawRows, row: int) -> InputError | None:
        """Return a better error for a row whose value was refused, if it is a total.

        Under --range 0:1, the trouble with "Total,17" is the row and not the range.
        """
        for column in rows.texts.keys() & self._label_columns:
            label = label_at(rows, row, column)
            if is_labelled(TOTAL, label):
                return self._errors.labelled_row(rows.location_of(row), column, [label])
        return None

    def add_rows(self, rows: RawRows, numbers: ParsedColumns) -> None:
        """Take in the table's next chunk of rows, with their values."""
        for row, (column, label) in sorted(self._find_suspects(rows).items()):
            values = sum_rows(numbers, start=row, stop=row + 1)
            above = self._rows_so_far.plus(sum_rows(numbers, stop=row))
            # A stream cannot wait for its end, so a total of the rows above is refused
            # at once. It takes two values above, and a 1 may be one 0/1 outcome.
            if self._live and is_labelled(TOTAL, label):
                is_telling = (above.value_counts > 1) & (values.sums != 1)
                if (is_sum_of(values, above) & is_telling).any():
                    raise RowError(row, column, "it is a total")
            location = rows.location_of(row)
            self._suspects.append(Suspect(location, column, label, values, above))
        self._rows_so_far = self._rows_so_far.plus(sum_rows(numbers))
        self._outer_rows.add_rows(rows, numbers)

    def finish(self) -> None:
        """After the last chunk, raise an error if the numbers show a summary row."""
        judge = SuspectJudge(self._suspects, self._rows_so_far, self._sample)
        judge.refuse_summaries(self._errors)
        self._outer_rows.refuse_summaries(self._rows_so_far, self._label_counts)

    def _error_from_label(
        self, label: str, rows: RawRows, row: int, column: int
    ) -> InputError | None:
        """Return an error if this label and the one above it prove a summary."""
        label_above = (
            label_at(rows, row - 1, column)
            if row > 0
            else self._outer_rows.latest_label(column)
        )
        if is_benchmark_aggregate(label, label_above):  # "pack_mean" under "pack"
            return self._errors.labelled_row(rows.location_of(row), column, [label])
        if (label_above, label) == ("mean", "std"):
            return self._errors.pandas_description(rows.location_of(row))
        return None

    def _find_suspects(self, rows: RawRows) -> dict[int, tuple[int, str]]:
        """Count a chunk's suspects, and return the label's column and text by row."""
        suspects: dict[int, tuple[int, str]] = {}
        for column, texts, matching_rows in self._summary_like_cells(rows):
            cells, _, cell_indices = texts[matching_rows].distinct
            for index, cell in enumerate(cells):
                label = normalize_label(str(cell))
                # Each word for "total" has an allowance to itself, so that thousands of
                # rows in a category "total" cannot hide one "Grand total".
                if is_labelled(TOTAL, label):
                    room = _MAX_SUSPECTS - self._label_counts[label]
                else:
                    room = _MAX_SUSPECTS - self._label_counts.total()
                if room > 0 and is_labelled(ANY_STATISTIC, label):
                    labelled_rows = matching_rows[cell_indices == index][:room].tolist()
                    for row in labelled_rows:
                        suspects.setdefault(row, (column, label))
                    self._label_counts[label] += len(labelled_rows)
        return suspects

    def _summary_like_cells(
        self, rows: RawRows
    ) -> Iterator[tuple[int, TextCells, Array]]:
        """Yield each label column, its cells, and its rows that match `SUMMARY_LIKE`."""
        for column in self._label_columns:
            if column in rows.texts:
                matching_rows = rows.texts[column].rows_matching(SUMMARY_LIKE)
                if matching_rows.size:
                    yield column, rows.texts[column], matching_rows
