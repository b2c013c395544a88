"""Decide whether rows labelled "Total", "Mean" or the like are summaries or data.

Such a row is called a suspect. Its label may be an ordinary category: a loss can be
"partial" or "total". So the suspects are judged after the whole table has been read, by
how often the label comes and whether the numbers agree with it. The rules are listed
under "Summary rows" in docs/tables.md. In the examples, " / " separates rows.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from catoni_cli.reading.layout.summary_errors import SummaryErrors
from catoni_cli.reading.layout.summary_labels import (
    CATEGORY_MIN_ROWS,
    CLOSING_SUMMARY,
    TOTAL,
    is_labelled,
)
from catoni_cli.reading.layout.summary_sums import (
    ColumnSums,
    matches_its_label,
    sum_rows,
)
from catoni_cli.reading.values.cells import normalize_label, parse_number

_COLUMNS_INSPECTED = 100


class Suspect(NamedTuple):
    """A row whose label names a statistic."""

    location: str  # such as "line 12"
    label_column: int
    label: str
    values: ColumnSums  # of this row alone
    above: ColumnSums  # of all the rows above it

    @property
    def down_to_here(self) -> ColumnSums:
        """The sums of this row and all those above it."""
        return self.above.plus(self.values)


class SuspectJudge:
    """Compares a table's suspects, given in row order, with the rows around them.

    `all_rows` are the sums of the whole table, and `sample` is its first rows as text.
    """

    def __init__(
        self, suspects: list[Suspect], all_rows: ColumnSums, sample: list[list[str]]
    ) -> None:
        self._suspects = suspects
        self._all_rows = all_rows
        self._sample = sample
        self._ordinary_rows = all_rows
        for suspect in suspects:
            self._ordinary_rows = self._ordinary_rows.minus(suspect.values)

    def refuse_summaries(self, errors: SummaryErrors) -> None:
        """Raise an error for the first label that turns out to mark a summary."""
        indices_by_label = defaultdict(list)
        for index, suspect in enumerate(self._suspects):
            indices_by_label[suspect.label_column, suspect.label].append(index)
        # If "Mean" is a summary, a lone "Median" is likely one too, so the remedy drops both.
        lone_labels = [
            label
            for (_, label), indices in indices_by_label.items()
            if len(indices) == 1
        ]
        for (column, label), indices in indices_by_label.items():
            if self._are_summaries(indices):
                labels = list(dict.fromkeys([label, *lone_labels]))
                location = self._suspects[indices[0]].location
                raise errors.labelled_row(location, column, labels)

    def _are_summaries(self, indices: list[int]) -> bool:
        """Whether the suspects at these indices, which share a label, are summaries."""
        first = self._suspects[indices[0]]
        # A rare "Total" needs no other evidence: a,2 / Total,1 / b,2.
        if is_labelled(TOTAL, first.label) and (
            len(indices) < CATEGORY_MIN_ROWS or self._matches_in_any_column(first)
        ):
            return True
        if len(indices) == 1:
            return self._is_lone_summary(indices[0])
        return self._are_repeated_summaries(indices)

    def _is_lone_summary(self, index: int) -> bool:
        """Judge a suspect whose label comes only once."""
        suspect = self._suspects[index]
        rows_above = suspect.above.row_count
        is_last = rows_above == self._all_rows.row_count - 1
        # A closing mean may be rounded or weighted past recognition:
        # cat,0.9 / dog,0.4 / fox,0.1 / weighted avg,0.8.
        if is_last and rows_above > 1 and is_labelled(CLOSING_SUMMARY, suspect.label):
            return True
        rows_it_may_summarise = (
            self._all_rows.minus(suspect.values),  # a,1 / All,4 / b,3
            self._ordinary_rows,  # a,1 / Max,3 / All,4 / b,3
            suspect.above,  # a,1 / b,3 / All,4 / c,9
            *self._adjacent_blocks(index),  # East total,4 / a,1 / b,3 / Max,3 / c,9
        )
        return any(
            matches_its_label(suspect.label, suspect.values, others)
            for others in rows_it_may_summarise
        ) or self._matches_in_any_column(suspect)

    def _are_repeated_summaries(self, indices: list[int]) -> bool:
        """Judge the suspects that share a label which comes more than once."""
        label = self._suspects[indices[0]].label
        is_total = is_labelled(TOTAL, label)
        rows = [self._suspects[index].values for index in indices]
        # A frequent label with a constant value is a category, whatever agrees with it:
        # a,1 / b,1 / mean,1, three times over.
        constant = all((row.sums == rows[0].sums).all() for row in rows)
        if constant and not is_total and len(rows) >= CATEGORY_MIN_ROWS:
            return False
        # The first or the last may cover the whole table: All,2 / a,1 / b,4 / All,7.
        for row in (rows[0], rows[-1]):
            if matches_its_label(label, row, self._all_rows.minus(row)):
                return True
        # Or each covers its own block: a,1 / b,2 / Sum,3 / c,4 / d,5 / Sum,9. The blocks
        # must be all above or all below. For "Total", a majority is evidence enough.
        matches_needed = len(rows) // 2 + 1 if is_total else len(rows)
        blocks_above, blocks_below = zip(
            *map(self._adjacent_blocks, indices), strict=True
        )
        for blocks in (blocks_above, blocks_below):
            matches = sum(
                matches_its_label(label, row, block)
                for row, block in zip(rows, blocks, strict=True)
            )
            if matches >= matches_needed:
                return True
        return False

    def _adjacent_blocks(self, index: int) -> tuple[ColumnSums, ColumnSums]:
        """Sum the rows back to the previous suspect, and those down to the next one."""
        suspects = self._suspects
        block_above = suspects[index].above
        if index > 0:
            block_above = block_above.minus(suspects[index - 1].down_to_here)
        has_next = index + 1 < len(suspects)
        above_next = suspects[index + 1].above if has_next else self._all_rows
        return block_above, above_next.minus(suspects[index].down_to_here)

    def _matches_in_any_column(self, suspect: Suspect) -> bool:
        """Whether any column, even an unused one, shows the statistic of the rows above.

        A count adds up where a rate does not: a,90,20 / b,10,200 / Aggregated,100,38.
        Unused columns are known only in the sample, so the label must occur there.
        """
        labels = [normalize_label(row[suspect.label_column]) for row in self._sample]
        if suspect.label not in labels:
            return False
        down_to_suspect = self._sample[: labels.index(suspect.label) + 1]
        columns = list(zip(*down_to_suspect, strict=True))
        for cells in columns[:_COLUMNS_INSPECTED]:
            numbers = [parse_number(cell).with_point for cell in cells]
            values = np.array(numbers, dtype=float)
            # A constant equals its own mean, and the counter 1, 2, 3 ends in its own sum.
            evenly_spaced = np.unique(np.diff(values)).size < 2
            row, above = sum_rows([values], start=-1), sum_rows([values], stop=-1)
            if not evenly_spaced and matches_its_label(suspect.label, row, above):
                return True
        return False
