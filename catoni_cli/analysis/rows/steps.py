"""The steps from a table's rows to values, in the order in which they apply."""

import math
from dataclasses import dataclass, replace

from catoni_cli.analysis.rows.missing import MissingRule
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.where import Where
from catoni_cli.numerics.arrays import require


@dataclass(frozen=True, kw_only=True)
class Steps:
    """Each has the name of its flag. Columns are named as `Table.find` takes them."""

    columns: tuple[str, ...] = ()
    all_columns: bool = False  # with none named, take every one that holds numbers
    where: tuple[Where, ...] = ()
    by: tuple[str, ...] = ()
    equals: str | None = None
    clip: bool = False
    minus: str | None = None
    above: float | None = None
    count: str | None = None
    cluster: str | None = None
    pair: str | None = None
    missing: MissingRule

    def __post_init__(self) -> None:
        require(
            self.cluster is None or self.pair is None,
            "--cluster does not go with --pair, which averages dependent rows itself; "
            "pair on the cluster's column",
        )
        require(
            self.above is None or math.isfinite(self.above),
            "--above must be a finite number",
        )
        if self.equals is not None:
            require(
                not self.clip, "--clip does not go with --equals, which gives 0 or 1"
            )
            require(
                self.above is None or self.minus is not None,
                "--above does not go with --equals, which gives 0 or 1 already",
            )

    @property
    def unit(self) -> str | None:
        """The column whose labels say which rows are averaged."""
        return self.pair if self.cluster is None else self.cluster

    @property
    def other_columns(self) -> list[str]:
        named = [*self.by, self.minus, self.count, self.unit]
        return [name for name in named if name is not None]

    def known_of_cells(self, known: Assumptions, *, truths: bool) -> Assumptions:
        """What holds of each cell, once matched or clipped. `truths` are True and False."""
        if self.equals is not None:
            return replace(known, binary=True)
        if self.clip:
            require(
                known.has_range and not known.binary,
                "--clip needs a --range to clip to",
            )
            return known
        if truths and known.low <= 0 and known.high >= 1:
            return replace(known, low=0, high=1, binary=True)
        if known.binary and self.above is not None:  # that describes the result
            return known.within(-math.inf, math.inf)
        return known
