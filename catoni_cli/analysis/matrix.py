"""Columns whose rows are used whole or not at all."""

from dataclasses import dataclass

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.wording import counted
from catoni_cli.numerics.arrays import Array

COMPLETE_ONLY = (
    "; the claim is about the complete rows, and not those with a missing cell"
)


@dataclass(frozen=True)
class Matrix:
    names: list[str]
    cells: Array  # a row for each column, with NaN where a cell is missing
    complete: Array  # for each row of the table

    @classmethod
    def of(cls, names: list[str], cells: Array) -> "Matrix":
        complete = ~np.isnan(cells.min(axis=0))
        if not complete.any():
            raise InputError(
                "every row has a missing cell; choose other columns with -c"
            )
        return cls(names, cells, complete)

    @property
    def n(self) -> int:
        return int(np.count_nonzero(self.complete))

    @property
    def dropped(self) -> int:
        return self.complete.size - self.n

    @property
    def caveat(self) -> str:
        return COMPLETE_ONLY if self.dropped else ""

    @property
    def notices(self) -> tuple[str, ...]:
        return (
            (f"skipped {counted(self.dropped, 'row')} with a missing cell",)
            if self.dropped
            else ()
        )

    def kept(self) -> Array:
        return self.cells[:, self.complete] if self.dropped else self.cells

    def refuse_partial_rows(self) -> None:
        if self.dropped and (
            error := partial_row_error(self.names, np.isnan(self.cells))
        ):
            raise error

    def for_every_row(self, values: Array) -> Array:
        """Values for the complete rows, with NaN for each row that was dropped."""
        spread = np.full(self.complete.size, np.nan)
        spread[self.complete] = values
        return spread


def partial_row_error(
    names: list[str], absent: Array, rows_before: int = 0
) -> InputError | None:
    """Dropping a row that has some of its values would change the other columns' claims."""
    partial = np.flatnonzero(absent.any(axis=0) & ~absent.all(axis=0))
    if not partial.size:
        return None
    return InputError(
        f"data row {rows_before + partial[0] + 1} lacks {names[absent[:, partial[0]].argmax()]!r}, "
        "and dropping it would change the other columns too; pass --missing skip "
        "for a claim about complete rows, or --missing worst"
    )
