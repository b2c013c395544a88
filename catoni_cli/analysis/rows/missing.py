"""What becomes of a missing cell, and how the claim says so."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.choices import MissingPolicy
from catoni_cli.model.wording import count_with_noun
from catoni_cli.numerics.arrays import Array

PRESENT_ONLY = "; the claim is about the values present, not the missing ones"
WORST_FILLED = "; missing cells are filled with the least favourable end of the range"
COMPLETE_ONLY = (
    "; the claim is about the complete rows, and not those with a missing cell"
)


class MissingRule(NamedTuple):
    asked: MissingPolicy | None
    gated: bool = False

    @property
    def policy(self) -> MissingPolicy:
        return self.asked or ("error" if self.gated else "skip")

    @property
    def fills(self) -> bool:
        return self.asked == "worst"

    @property
    def caveat(self) -> str:
        return WORST_FILLED if self.fills else PRESENT_ONLY

    def notices(self, count: float, noun: str, rest: str = "") -> tuple[str, ...]:
        verb = "filled in" if self.fills else "skipped"
        return (f"{verb} {count_with_noun(int(count), noun)}{rest}",) if count else ()

    def remedy(self, *, can_fill: bool) -> str | None:
        """None unless a missing cell is an error."""
        if self.policy != "error":
            return None
        remedy = "fill it in, or pass --missing skip"
        if can_fill:
            remedy += " or --missing worst"
        return remedy if self.asked else f"a gate does not skip it unasked: {remedy}"


@dataclass(frozen=True, eq=False)
class Matrix:
    """Columns whose rows are used whole or not at all."""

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
        return MissingRule("skip").notices(self.dropped, "row", " with a missing cell")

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
