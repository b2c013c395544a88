"""Rows as they stream through the analysis."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from catoni_cli.analysis.rows.steps import Steps
from catoni_cli.numerics.arrays import Array

Labelling: TypeAlias = Callable[[Array], list[str]]  # from codes to their labels


class Stretch(NamedTuple):
    """Consecutive rows, whose cells are checked numbers. A missing one is NaN."""

    columns: list[Array]
    minus: Array | None = None
    counts: Array | None = None
    keys: tuple[Array, ...] = ()  # codes, for each labelling
    units: Array | None = None  # codes of clusters or pairs

    def subset(self, rows: Array | slice) -> "Stretch":
        minus, counts, units = (
            None if part is None else part[rows]
            for part in (self.minus, self.counts, self.units)
        )
        columns = [cells[rows] for cells in self.columns]
        return Stretch(
            columns, minus, counts, tuple(key[rows] for key in self.keys), units
        )


@dataclass(frozen=True, kw_only=True)
class Source:
    """Rows that are yet to be read. Labels and notices come to be known as they are."""

    stretches: Iterable[Stretch]
    steps: Steps  # with the table's own names for the columns; "" if one has none
    truths: bool  # the cells are True and False
    labellings: tuple[Labelling, ...]
    notices: list[str] = field(default_factory=list)
