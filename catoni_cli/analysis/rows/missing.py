"""What becomes of a missing cell, and how the claim says so.

There are three policies: "error" refuses the cell, "skip" leaves it out, and "worst" fills in
whichever endpoint of the range is least favourable to the claim. `--missing zero` is the policy
"error" with one exception: a missing value is read as 0, and so is never missing at all.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.choices import MissingChoice, MissingPolicy
from catoni_cli.model.wording import count_with_noun
from catoni_cli.numerics.arrays import Array

PRESENT_ONLY = "; the claim is about the values present, not the missing ones"
WORST_FILLED = (
    "; missing cells are filled with the least favourable endpoint of the range"
)
COMPLETE_ONLY = (
    "; the claim is about the complete rows, and not those with a missing cell"
)


class MissingRule(NamedTuple):
    """The policy for missing cells in one run, and the words that go with it."""

    requested: MissingPolicy | None  # the value of --missing, if it was given
    gated: bool = False  # whether the run has a gate, which is a pass/fail test
    reads_as_zero: bool = False

    @classmethod
    def from_choice(cls, choice: MissingChoice | None, *, gated: bool) -> "MissingRule":
        """Return the rule for a value of --missing, or for None if the flag was not given."""
        if choice == "zero":
            return cls("error", gated, reads_as_zero=True)
        return cls(choice, gated)

    @property
    def policy(self) -> MissingPolicy:
        """The policy in force. Unless one is asked for, a gate refuses and other runs skip."""
        return self.requested or ("error" if self.gated else "skip")

    @property
    def fills(self) -> bool:
        return self.requested == "worst"

    @property
    def caveat(self) -> str:
        """What to add to the stated assumptions if any value was missing."""
        return WORST_FILLED if self.fills else PRESENT_ONLY

    def notices(self, count: float, noun: str, suffix: str = "") -> tuple[str, ...]:
        """Return a notice such as `skipped 3 missing values`, or none if the count is 0."""
        verb = "filled in" if self.fills else "skipped"
        return (f"{verb} {count_with_noun(int(count), noun)}{suffix}",) if count else ()

    def remedy(self, *, can_fill: bool) -> str | None:
        """Return the advice for the error about a missing cell, or None if that is no error."""
        if self.policy != "error":
            return None
        remedy = "fill it in, or pass --missing skip"
        if can_fill:
            remedy += " or --missing worst"
        return (
            remedy
            if self.requested
            else f"a gate does not skip it unless asked to: {remedy}"
        )


@dataclass(frozen=True, eq=False)
class ColumnMatrix:
    """Columns of numbers whose rows are used whole or not at all, as in a regression."""

    names: list[str]
    cells: Array  # shape (columns, rows), with NaN where a cell is missing
    is_complete: Array  # for each row of the table, whether it has all its cells

    @classmethod
    def from_cells(cls, names: list[str], cells: Array) -> "ColumnMatrix":
        """Return the matrix of these cells. It is an error if no row is complete."""
        complete = ~np.isnan(cells.min(axis=0))
        if not complete.any():
            raise InputError(
                "every row has a missing cell; choose other columns with -c"
            )
        return cls(names, cells, complete)

    @property
    def n(self) -> int:
        """The number of complete rows."""
        return int(np.count_nonzero(self.is_complete))

    @property
    def dropped_rows(self) -> int:
        """The number of rows with a missing cell."""
        return self.is_complete.size - self.n

    @property
    def caveat(self) -> str:
        return COMPLETE_ONLY if self.dropped_rows else ""

    @property
    def notices(self) -> tuple[str, ...]:
        return MissingRule("skip").notices(
            self.dropped_rows, "row", " with a missing cell"
        )

    def complete_cells(self) -> Array:
        """Return the cells of the complete rows."""
        return self.cells[:, self.is_complete] if self.dropped_rows else self.cells

    def refuse_partial_rows(self) -> None:
        """Refuse a row that has some of its cells, but not all."""
        if self.dropped_rows and (
            error := partial_row_error(self.names, np.isnan(self.cells))
        ):
            raise error

    def spread_over_rows(self, values: Array) -> Array:
        """Spread values for the complete rows over all the rows, with NaN for a dropped one."""
        spread = np.full(self.is_complete.size, np.nan)
        spread[self.is_complete] = values
        return spread


def partial_row_error(
    names: list[str], absent: Array, rows_before: int = 0
) -> InputError | None:
    """Return the error for the first row that has only some of its cells, if there is one.

    Dropping such a row would change the other columns' claims. `absent` has shape (columns,
    rows), and `rows_before` is the number of the table's rows that came before these.
    """
    partial = np.flatnonzero(absent.any(axis=0) & ~absent.all(axis=0))
    if not partial.size:
        return None
    return InputError(
        f"data row {rows_before + partial[0] + 1} lacks {names[absent[:, partial[0]].argmax()]!r}, "
        "and dropping it would change the other columns too; pass --missing skip "
        "for a claim about complete rows, or --missing worst"
    )
