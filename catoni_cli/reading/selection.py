"""Apply all the --where conditions to the rows of a table, before any value is checked."""

import shlex

import numpy as np

from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.filters import kept_by_text
from catoni_cli.reading.matching import Matching
from catoni_cli.reading.numbers import NumberColumn
from catoni_cli.reading.rows import Cells, RowError, Rows, Texts
from catoni_cli.reading.settings import Condition, NumberRule, Request, Settings

# What to say, under each --missing policy, of a row that lacks the number which is tested.
_IF_NUMBER_IS_MISSING = {
    "error": "--where cannot tell whether to keep its row: fill it in, or pass --missing skip",
    "worst": "--missing worst cannot tell whether --where keeps its row; fill it in",
}


class RowSelector:
    """Keeps the rows that meet a request's conditions."""

    def __init__(
        self,
        request: Request,
        settings: Settings,
        matching: Matching,
        trust_point: bool,
    ) -> None:
        self._request, self._matching = request, matching
        self._missing_policy = settings.missing
        self.by_text = [each for each in request.where if not each.filter.by_number]
        self._by_number = [each for each in request.where if each.filter.by_number]
        remedy = _IF_NUMBER_IS_MISSING.get(settings.missing)
        # The table hands these columns over after the request's own.
        self.tested_numbers = [
            NumberColumn(
                NumberRule(column, missing_remedy=remedy, kind="limit", unit=test.unit),
                settings,
                trust_point,
            )
            for column, test in self._by_number
        ]

    def select(self, rows: Rows) -> Rows:
        """Return the rows that are kept, without the columns in `tested_numbers`."""
        request = self._request
        if not (request.where and len(rows)):
            return rows
        kept = np.arange(len(rows))
        lacking: dict[Condition, Array] = {}
        if self.by_text:
            is_possible, lacking = kept_by_text(
                self.by_text, rows.texts, self._matching
            )
            kept = np.flatnonzero(is_possible)
        if self._by_number and kept.size:
            kept = self._within_limits(rows, kept)
        for condition, is_lacking in lacking.items():
            self._report_undecidable(rows, kept[is_lacking[kept]], condition)
            kept = kept[~is_lacking[kept]]
        if request.dropped_groups is not None:
            columns = request.labels[: request.group_columns]
            request.dropped_groups.add([rows.texts[index] for index in columns], kept)
        rows.numbers = rows.numbers[: len(request.numbers)]
        return rows[kept]

    def _within_limits(self, rows: Rows, kept: Array) -> Array:
        """Return those of the `kept` positions whose rows meet every numeric condition."""
        candidates = rows if kept.size == len(rows) else rows[kept]
        tested_cells = candidates.numbers[len(self._request.numbers) :]
        verdicts = []
        for converter, (column, test), cells in zip(
            self.tested_numbers, self._by_number, tested_cells, strict=True
        ):
            converter.study(cells)
            converter.stop_waiting()
            try:
                numbers = converter.convert(cells)
            except RowError as error:
                error.row = int(kept[error.row])
                raise
            test.skipped += int(np.count_nonzero(np.isnan(numbers)))
            verdicts.append(test.within_limit(numbers, candidates.texts.get(column)))
        return np.asarray(kept[np.logical_and.reduce(verdicts)])

    def _report_undecidable(
        self, rows: Rows, positions: Array, condition: Condition
    ) -> None:
        """Count or refuse, by --missing, the rows that lack the cell which `condition` tests.

        A row with no value either, such as another kind of record in a log, loses nothing.
        """
        value_columns = rows[positions].numbers[: len(self._request.numbers)]
        positions = positions[
            np.any(list(map(self._is_present, value_columns)), axis=0)
        ]
        condition.filter.skipped += positions.size
        if not positions.size or self._missing_policy == "skip":
            return
        drop = shlex.quote(f"{condition.filter.where.column}!=")
        raise RowError(
            int(positions[0]),
            condition.column,
            "the cell is a missing value, so --where cannot tell whether to keep its row; fill "
            f"it in, drop such rows with --where {drop}, or pass --missing skip",
        )

    def _is_present(self, cells: Cells) -> Array:
        if not isinstance(cells, Texts):
            return np.asarray(~np.isnan(cells))
        distinct_cells, _, indices = cells.distinct
        is_missing = [self._matching.is_missing(str(cell)) for cell in distinct_cells]
        return np.asarray(~np.array(is_missing, dtype=bool)[indices])
