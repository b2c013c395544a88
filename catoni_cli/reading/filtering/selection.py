"""Apply all the --where conditions to the rows of a table, before any value is checked.

Two `=` conditions on one column keep the rows that meet either, and all other conditions
must hold together. A row that lacks the cell which is tested follows the --missing policy.
"""

import shlex

import numpy as np

from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.filtering.filters import RowFilter
from catoni_cli.reading.raw_rows import RawColumn, RawRows, RowError, TextCells
from catoni_cli.reading.request import FilterOnColumn, NumberRule, ReadRequest
from catoni_cli.reading.settings import ReadSettings
from catoni_cli.reading.values.matching import MatchingRule
from catoni_cli.reading.values.numbers import NumberConverter

# What to say, under each --missing policy, of a row that lacks the number which is tested.
_IF_NUMBER_IS_MISSING = {
    "error": "--where cannot tell whether to keep its row: fill it in, or pass --missing skip",
    "worst": "--missing worst cannot tell whether --where keeps its row; fill it in",
}


class RowSelector:
    """Keeps the rows that meet a request's conditions.

    `converters` read the columns that numeric conditions test. The table must hand those
    columns over after the request's own numbers. `trust_point` is passed on to them.
    """

    def __init__(
        self,
        request: ReadRequest,
        settings: ReadSettings,
        matching: MatchingRule,
        trust_point: bool,
    ) -> None:
        self._request = request
        self._matching = matching
        self._missing_policy = settings.missing
        self._text_conditions = [
            condition for condition in request.where if not condition.filter.is_numeric
        ]
        self._numeric_conditions = [
            condition for condition in request.where if condition.filter.is_numeric
        ]
        remedy = _IF_NUMBER_IS_MISSING.get(settings.missing)
        rules = [
            NumberRule(
                column, missing_remedy=remedy, kind="limit", unit=row_filter.unit
            )
            for column, row_filter in self._numeric_conditions
        ]
        self.converters = [
            NumberConverter(rule, settings, trust_point) for rule in rules
        ]
        # For a column that a numeric condition tests, the column that holds its units.
        self.unit_columns: dict[int, int] = {}

    @property
    def unmatched_filters(self) -> list[RowFilter]:
        """The `=` and `!=` filters whose text no cell has matched so far."""
        return [
            row_filter
            for _, row_filter in self._text_conditions
            if not row_filter.matcher.spellings
        ]

    def select(self, rows: RawRows) -> RawRows:
        """Return the rows that are kept, without the extra columns that `converters` read."""
        request = self._request
        if not (request.where and len(rows)):
            return rows
        kept = np.arange(len(rows))  # the indices of the rows that are not ruled out
        gaps: dict[FilterOnColumn, Array] = {}
        if self._text_conditions:
            is_possible, gaps = self._apply_text_conditions(rows.texts)
            kept = np.flatnonzero(is_possible)
        if self._numeric_conditions and kept.size:
            kept = self._apply_numeric_conditions(rows, kept)
        # A gap matters only in a row that no other condition has ruled out.
        for condition, is_gap in gaps.items():
            self._report_undecidable(rows, kept[is_gap[kept]], condition)
            kept = kept[~is_gap[kept]]
        if request.dropped_groups is not None:
            columns = request.labels[: request.group_column_count]
            request.dropped_groups.add([rows.texts[index] for index in columns], kept)
        rows.numbers = rows.numbers[: len(request.numbers)]
        return rows[kept]

    def _apply_text_conditions(
        self, cells_by_column: dict[int, TextCells]
    ) -> tuple[Array, dict[FilterOnColumn, Array]]:
        """Return a mask of the rows that no `=` or `!=` rules out, and where the gaps are.

        A row that lacks a cell which an `=` tests is not ruled out yet. The second result
        has a mask of those rows for each such column, under the first condition on it.
        """
        conditions, matching = self._text_conditions, self._matching
        # By column and relation, an array for each condition: 1, 0, or NaN for missing.
        matches: dict[tuple[int, str], list[Array]] = {}
        for column, row_filter in conditions:
            verdicts = row_filter.match_text(cells_by_column[column], matching, column)
            matches.setdefault((column, row_filter.where.relation), []).append(verdicts)
        # `--where suite=` or `--where suite!=` says what is to become of a missing suite.
        columns_with_rule_for_gaps = {
            column
            for column, row_filter in conditions
            if matching.is_missing(row_filter.where.text)
            and (row_filter.where.relation == "=" or not row_filter.where.text.strip())
        }
        keep_masks, gaps = [], {}
        for (column, relation), all_verdicts in matches.items():
            is_match = np.logical_or.reduce(
                [verdicts == 1 for verdicts in all_verdicts]
            )
            if relation == "!=":
                keep_masks.append(~is_match)
                continue
            if (
                column not in columns_with_rule_for_gaps
                and (is_gap := np.isnan(all_verdicts[0])).any()
            ):
                first_condition = next(
                    condition for condition in conditions if condition.column == column
                )
                gaps[first_condition] = is_gap
                is_match |= is_gap
            keep_masks.append(is_match)
        return np.asarray(np.logical_and.reduce(keep_masks)), gaps

    def _apply_numeric_conditions(self, rows: RawRows, kept: Array) -> Array:
        """Return those of the `kept` indices whose rows meet every numeric condition."""
        candidates = rows if kept.size == len(rows) else rows[kept]
        tested_cells = candidates.numbers[len(self._request.numbers) :]
        keep_masks = []
        for converter, (column, row_filter), cells in zip(
            self.converters, self._numeric_conditions, tested_cells, strict=True
        ):
            if column in self.unit_columns:
                converter.unit_cells = candidates.texts[self.unit_columns[column]]
            converter.infer_decimal_mark(cells)
            converter.assume_point_if_safe()
            try:
                numbers = converter.convert(cells)
            except RowError as error:
                error.row = int(kept[error.row])  # the caller counts among all the rows
                raise
            row_filter.skipped_rows += int(np.count_nonzero(np.isnan(numbers)))
            texts = candidates.texts.get(column)
            keep_masks.append(row_filter.within_limit(numbers, texts))
        return np.asarray(kept[np.logical_and.reduce(keep_masks)])

    def _report_undecidable(
        self, rows: RawRows, indices: Array, condition: FilterOnColumn
    ) -> None:
        """Count or refuse, by --missing, the rows that lack the cell which `condition` tests.

        A row with no value either loses nothing, and is dropped in silence. An example is
        `{"event": "start"}` in a log whose other records are like `{"suite": "a", "ms": 3}`.
        """
        rules = self._request.numbers
        if not rules[0].missing_is_zero:  # Otherwise every row has a value.
            value_columns = rows[indices].numbers[: len(rules)]
            has_value = np.any(list(map(self._is_present, value_columns)), axis=0)
            indices = indices[has_value]
        condition.filter.skipped_rows += indices.size
        if not indices.size or self._missing_policy == "skip":
            return
        drop_gaps = shlex.quote(f"{condition.filter.where.column}!=")
        raise RowError(
            int(indices[0]),
            condition.column,
            "the cell is a missing value, so --where cannot tell whether to keep its row; fill "
            f"it in, drop such rows with --where {drop_gaps}, or pass --missing skip",
        )

    def _is_present(self, cells: RawColumn) -> Array:
        """Return a mask of the cells that are not missing values."""
        if not isinstance(cells, TextCells):
            return np.asarray(~np.isnan(cells))
        distinct_cells, _, indices = cells.distinct
        is_missing = [self._matching.is_missing(str(cell)) for cell in distinct_cells]
        return np.asarray(~np.array(is_missing, dtype=bool)[indices])
