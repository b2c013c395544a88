"""Refuse a table's first or last row if it is a total, whatever its label says.

No list of words covers every language, so these two rows are judged mainly by whether
they equal the sum of all the others. The rules are listed under "Summary rows" in
docs/tables.md. In the examples, " / " separates rows.
"""

import re
from collections import Counter, deque
from typing import NamedTuple

import numpy as np

from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.layout.footnotes import MARKED_NOTE
from catoni_cli.reading.layout.summary_errors import SummaryErrors
from catoni_cli.reading.layout.summary_labels import (
    CATEGORY_MIN_ROWS,
    SUM,
    SUM_OR_MEAN,
    TOTAL,
    is_labelled,
    label_at,
)
from catoni_cli.reading.layout.summary_sums import ColumnSums, is_sum_of, sum_rows
from catoni_cli.reading.raw_rows import ParsedColumns, RawRows
from catoni_cli.reading.values.cells import is_missing, is_word, normalize_label


class _RowReference(NamedTuple):
    """One row of a chunk, kept so that its cells can be looked up later."""

    chunk: RawRows
    row: int

    def label(self, column: int) -> str:
        return label_at(self.chunk, self.row, column)

    @property
    def location(self) -> str:
        return self.chunk.location_of(self.row)


class OuterRows:
    """Remembers the first two and last two rows of a table, and judges the outermost.

    `sample` is the table's first rows as text. `values_are_counts` says that the number
    columns hold counts, such as successes and trials.
    """

    def __init__(
        self,
        label_columns: list[int],
        sample: list[list[str]],
        number_column_count: int,
        values_are_counts: bool,
        errors: SummaryErrors,
    ) -> None:
        self._label_columns = label_columns
        self._sample = sample
        self._values_are_counts = values_are_counts
        self._errors = errors
        self._first_two: list[_RowReference] = []
        self._last_two = deque[_RowReference](maxlen=2)
        self._first_values = ColumnSums.of_no_rows(number_column_count)
        self._last_values = ColumnSums.of_no_rows(number_column_count)
        # For each number column, how many of its values are above 0 and below 0.
        self._positives = np.zeros(number_column_count, dtype=int)
        self._negatives = np.zeros(number_column_count, dtype=int)

    def add_rows(self, rows: RawRows, numbers: ParsedColumns) -> None:
        """Take in the table's next chunk of rows, with their values."""
        if not self._first_two:
            self._first_values = sum_rows(numbers, stop=1)
        self._last_values = sum_rows(numbers, start=-1)
        indices = range(len(rows))
        still_needed = 2 - len(self._first_two)
        self._first_two += [_RowReference(rows, row) for row in indices[:still_needed]]
        self._last_two += [_RowReference(rows, row) for row in indices[-2:]]
        self._positives += [np.count_nonzero(values > 0) for values in numbers]
        self._negatives += [np.count_nonzero(values < 0) for values in numbers]

    def latest_label(self, column: int) -> str:
        """Return the label of the last row so far, or "" if there is no row yet."""
        return self._last_two[-1].label(column) if self._last_two else ""

    def refuse_summaries(
        self, all_rows: ColumnSums, label_counts: Counter[str]
    ) -> None:
        """After the last chunk, raise an error if an outer row is a total or a footnote.

        `label_counts` says how often each label that names a statistic has come.
        """
        if len(self._last_two) < 2:
            return
        self._refuse_footnote()
        self._refuse_total(all_rows, label_counts, is_last=True)
        self._refuse_total(all_rows, label_counts, is_last=False)

    def _refuse_footnote(self) -> None:
        """Refuse a last row such as "Source: census,2020", which has the shape of data."""
        above, last = self._last_two
        if 0 not in self._label_columns or 0 not in last.chunk.texts:
            return
        label = last.label(0)
        is_note = re.match(MARKED_NOTE, label, re.IGNORECASE)
        # In "source: web,1 / source: shop,2", that is simply how the rows are labelled.
        above_is_note = re.match(MARKED_NOTE, above.label(0), re.IGNORECASE)
        if is_note and not above_is_note:
            raise self._errors.outer_row(last.location, 0, label, "like a footnote")

    def _refuse_total(
        self, all_rows: ColumnSums, label_counts: Counter[str], *, is_last: bool
    ) -> None:
        """Refuse the last row, or else the first, if it is the total of the others."""
        row, neighbour = reversed(self._last_two) if is_last else self._first_two
        values = self._last_values if is_last else self._first_values
        others = all_rows.minus(values)

        # Each of these has one entry for each number column. The counts of positive and
        # negative values include the row itself.
        adds_up = self._columns_that_add_up(row, values, others)
        sums_two_values = adds_up & (self._positives + self._negatives > 2)
        sums_three_positives = adds_up & (self._positives > 3) & (self._negatives == 0)
        if not sums_two_values.any():
            return  # a,1 / b,0 / c,1 is only a repeated value

        for column in self._label_columns:
            label, neighbour_label = row.label(column), neighbour.label(column)
            if is_missing(label):
                # a,1 / b,2 / ,3 ends in a total, unless other rows lack a label too.
                is_total = not is_missing(neighbour_label)
            elif is_labelled(f"{TOTAL}|{SUM}|{SUM_OR_MEAN}", label):
                # A label that is frequent enough to be a category needs more evidence.
                is_rare = label_counts[label] < CATEGORY_MIN_ROWS
                is_total = is_rare or sums_three_positives.any()
            elif not self._is_unique_word(label, neighbour_label, column):
                is_total = False
            elif self._values_are_counts:
                # Counts add up in every column, and a total under two rows is usual:
                # mon,9,100 / tue,12,110 / Everyone,21,210.
                all_zero = values.sums + others.sums == 0
                is_total = (adds_up | all_zero).all() and (
                    sums_three_positives.any() or is_last
                )
            else:
                # a,2 / b,2 / c,2 / Yhteensä,6. Of very many columns, one may add up by
                # chance, so half of them must.
                is_total = 2 * sums_three_positives.sum() >= values.value_counts.sum()
            if is_total:
                cause = "and equals the total of the other rows"
                raise self._errors.outer_row(row.location, column, label, cause)

    def _columns_that_add_up(
        self, row: _RowReference, values: ColumnSums, others: ColumnSums
    ) -> Array:
        """For each number column, whether the row's value is the total of the others."""
        adds_up = is_sum_of(values, others)
        # SQL's grand total lacks all its k labels, and subtotals stand among the rows:
        # East,a,1 / East,b,2 / East,NULL,3 / NULL,NULL,3. The other rows then add up to
        # k times the total after ROLLUP, and to 2**k - 1 times after CUBE.
        missing_labels = sum(
            is_missing(row.label(column)) for column in self._label_columns
        )
        if missing_labels > 1:
            for multiple in (missing_labels, 2**missing_labels - 1):
                multiplied = values._replace(sums=multiple * values.sums)
                adds_up |= is_sum_of(multiplied, others)
        return adds_up

    def _is_unique_word(self, label: str, neighbour_label: str, column: int) -> bool:
        """Whether a label could be an unknown word for "total".

        A number, a lone letter or a repeated label cannot: a,1 / b,2 / c,3 / d,6 is data.
        """
        if not is_word(label) or re.fullmatch("[a-zA-Z]", label):
            return False
        times_in_sample = sum(
            normalize_label(row[column]) == label for row in self._sample
        )
        return label != neighbour_label and times_in_sample <= 1
