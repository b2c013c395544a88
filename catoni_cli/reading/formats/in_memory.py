"""Arrays, Series and lists as a table. Their cells are read as those of a Parquet file are."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from catoni_cli.model.choices import Missing
from catoni_cli.model.wording import quoted
from catoni_cli.reading.arrays import Columns, plain_numbers, require_same_rows
from catoni_cli.reading.cells import are_truths
from catoni_cli.reading.numbers import NumberColumn
from catoni_cli.reading.rows import Cells, Rows, Texts
from catoni_cli.reading.settings import Request, Settings
from catoni_cli.reading.table import Table

_ROWS_AT_ONCE = 1 << 18
_HEAD_ROWS = 1000


class _Column:
    """PyArrow is loaded only for labels, and for cells that are not plain numbers."""

    def __init__(self, cells: Any) -> None:
        self._cells = cells

    @cached_property
    def _plain(self) -> Any:
        return plain_numbers(self._cells)

    @cached_property
    def _typed(self) -> Any:
        from catoni_cli.reading.formats import typed

        return typed.from_python(self._cells)

    def numbers(self, rows: slice) -> Cells:
        if self._plain is not None:
            return np.asarray(self._plain[rows])
        from catoni_cli.reading.formats import typed

        return typed.numbers_of(self._typed[rows])

    def labels(self, rows: slice) -> Texts:
        from catoni_cli.reading.formats import typed

        return typed.labels_of(self._typed[rows])

    @property
    def time_unit(self) -> str:
        return "" if self._plain is not None else getattr(self._typed.type, "unit", "")

    def holds_truths(self) -> bool:
        if self._plain is not None:
            return getattr(self._cells, "dtype", None) == np.dtype(bool)
        head = self._typed.drop_null()[:_HEAD_ROWS].to_pylist()
        return are_truths(map(str, head))


class ArrayTable(Table):
    """Names may repeat, so a column is found by its index, as a string."""

    has_header = False  # so two samples' names need not agree

    def __init__(
        self, columns: Columns, missing: Missing = "error", literal: bool = False
    ) -> None:
        require_same_rows(columns)
        # Nothing in memory is a footer.
        super().__init__(
            [name for name, _ in columns],
            [],
            Settings(skip_footer=0, missing=missing, literal=literal),
        )
        self._columns = [_Column(cells) for _, cells in columns]
        self._height = len(columns[0][1])

    def find(self, wanted: str) -> int:
        return int(wanted)

    def title(self, index: int) -> str:
        return self._given_names[index]

    def cell_at(self, place: str, index: int) -> str:
        name = self.title(index)
        return f"{place} of {quoted(name)}" if name else place

    def holds_truths(self, index: int) -> bool:
        return self._columns[index].holds_truths()

    def rows(
        self, request: Request, watched: list[int], columns: list[NumberColumn]
    ) -> Iterator[Rows]:
        for column in columns:
            column.typed_unit = self._columns[column.rule.column].time_unit
        for start in range(0, self._height, _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            yield Rows.numbered(
                [self._columns[at].numbers(part) for at in request.number_columns],
                {at: self._columns[at].labels(part) for at in request.text_columns},
                "position",
                start,
            )
