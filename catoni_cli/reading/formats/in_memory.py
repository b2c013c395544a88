"""Arrays, Series and lists as a table. Their cells are read as those of a Parquet file are."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from operator import attrgetter
from typing import Any

import numpy as np

from catoni_cli.errors import InputError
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

    def __init__(self, name: str, cells: Any) -> None:
        self._description = f"column {quoted(name)}" if name else "the column"
        self._cells = cells

    @cached_property
    def _plain(self) -> Any:
        return plain_numbers(self._cells)

    @cached_property
    def _typed(self) -> Any:
        from catoni_cli.reading.formats.python_cells import to_arrow

        return to_arrow(self._cells)

    @contextmanager
    def _arrow_errors_reported(self) -> Iterator[None]:
        """Arrow has many types, and each of its functions accepts only some."""
        import pyarrow as pa

        try:
            yield
        except pa.ArrowException as error:
            raise InputError(
                f"PyArrow cannot read {self._description}; "
                f"convert it to plain numbers or text ({error})"
            ) from None

    def numbers(self, rows: slice, only_matched: bool) -> Cells:
        """A column that is only matched, as by `equals`, may hold labels instead."""
        if self._plain is not None:
            return np.asarray(self._plain[rows])
        from catoni_cli.reading.formats import typed

        with self._arrow_errors_reported():
            kind = typed.value_type(self._typed.type)
            if typed.is_bytes(kind) or not (cause := typed.why_not_numbers(kind)):
                return typed.numbers_of(self._typed[rows])
        if only_matched:
            return self.labels(rows)
        raise InputError(f"{self._description} {cause}")

    def labels(self, rows: slice) -> Texts:
        from catoni_cli.reading.formats import typed

        with self._arrow_errors_reported():
            return typed.labels_of(self._typed[rows])

    def holds_truths(self) -> bool:
        if self._plain is not None:
            return getattr(self._cells, "dtype", None) == np.dtype(bool)
        from catoni_cli.reading.formats import typed

        with self._arrow_errors_reported():
            kind = typed.value_type(self._typed.type)
            if not (typed.is_text(kind) or kind == "bool"):
                return False
            head = islice(filter(attrgetter("is_valid"), self._typed), _HEAD_ROWS)
            return are_truths(str(cell.as_py()) for cell in head)


def label_of(value: object) -> str:
    """The text that a cell with this value has, for comparing it with a column's cells."""
    return str(_Column("the value to match", [value]).labels(slice(1)).at(0))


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
        self._columns = [_Column(name, cells) for name, cells in columns]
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
        for start in range(0, self._height, _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            yield Rows.numbered(
                [
                    self._columns[rule.column].numbers(part, bool(rule.text_columns))
                    for rule in request.numbers
                ],
                {at: self._columns[at].labels(part) for at in request.text_columns},
                "position",
                start,
            )
