"""The steps from a table's rows to values, in the order in which they apply."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from catoni_cli.analysis.rows.missing import MissingRule
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.where import Where
from catoni_cli.numerics.arrays import require

if TYPE_CHECKING:
    from catoni_cli.analysis.rows.sizes import Sizes


@dataclass(frozen=True, kw_only=True)
class Steps:
    """Each has the name of its flag. Columns are named as `Table.find` takes them."""

    columns: tuple[str, ...] = ()
    all_columns: bool = False  # with none named, take every one that holds numbers
    where: tuple[Where, ...] = ()
    by: tuple[str, ...] = ()
    strata: tuple[str, ...] = ()
    sizes: "Sizes | None" = None
    equals: str | None = None
    matches: str | None = None
    literal: bool = False
    clip: bool = False
    minus: str | None = None
    above: float | None = None
    per: str | None = None
    proxy: str | None = None
    label: str | None = None  # the truth beside a score; then it is what is matched
    classes: bool = False  # the column and its label are words: the last two labellings
    count: str | None = None
    totals: bool = False  # each value is the number of successes among `count` trials
    cluster: tuple[str, ...] = ()
    block: int | None = None
    average: tuple[str, ...] = ()
    pair: tuple[str, ...] = ()
    independent: bool = False
    missing: MissingRule

    def __post_init__(self) -> None:
        ways = ("cluster", "block", "average", "pair")
        given = [f"--{name}" for name in ways if getattr(self, name)]
        require(
            len(given) < 2,
            f"{' and '.join(given)} each say which rows are dependent; give one of them",
        )
        require(
            self.block is None or (self.block >= 1 and self.block % 1 == 0),
            "--block is a whole number of rows, from 1",
        )
        require(
            self.above is None or math.isfinite(self.above),
            "--above must be a finite number",
        )
        require(
            self.equals is None or self.matches is None,
            "--equals and --matches do not go together; give one of them",
        )
        changes = "equals", "matches", "minus", "above"
        if self.totals:
            require(len(self.columns) == 1, "--successes takes one column of successes")
            self._refuse_beside(
                "--successes",
                "its columns are counts",
                *changes,
                "clip",
                "per",
                "proxy",
            )
        if self.per is not None:
            self._refuse_beside("--per", "it takes two columns as they are", *changes)
            sum_first = (
                "its rows are the independent units, so add up those that are not"
            )
            self._refuse_beside("--per", sum_first, *ways)
        if self.proxy is not None:
            self._refuse_beside(
                "--proxy",
                "it takes two columns of like values",
                "matches",
                "minus",
                "per",
            )
            self._refuse_beside(
                "--proxy", "it needs independent rows", *ways, "strata", "count"
            )
            require(
                not self.missing.fills,
                "--missing worst does not go with --proxy, where a missing cell was not measured",
            )
        if self.of_matches:
            gives = f"{'--matches' if self.equals is None else '--equals'}, which gives 0 or 1"
            require(not self.clip, f"--clip does not go with {gives}")
            require(
                self.above is None or self.minus is not None,
                f"--above does not go with {gives} already",
            )

    @property
    def of_matches(self) -> bool:
        """Whether each cell becomes 1 or 0, by what it matches."""
        matched = self.equals is not None or self.matches is not None
        return self.classes or (matched and self.label is None)

    @property
    def keeps_unit(self) -> bool:
        """Whether what is bounded has the cells' unit, as a proportion or a ratio does not."""
        others = self.above, self.per, self.label
        return not (self.of_matches or self.totals) and others == (None, None, None)

    @property
    def companion(self) -> str | None:
        """A second column, whose cells stay beside the values."""
        return self.per or self.proxy or self.label

    def _refuse_beside(self, flag: str, reason: str, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            unset = value is None or value is False or value == ()
            require(unset, f"--{name} does not go with {flag}: {reason}")

    @property
    def unit(self) -> tuple[str, ...]:
        """The columns whose labels say which rows are dependent."""
        return self.cluster or self.average or self.pair

    @property
    def unit_name(self) -> str:
        """Empty if the rows are independent."""
        return "block" if self.block else "/".join(self.unit)

    @property
    def other_columns(self) -> list[str]:
        named = [
            *self.by,
            *self.strata,
            self.matches,
            self.minus,
            self.companion,
            self.count,
            *self.unit,
        ]
        return [name for name in named if name is not None]

    def known_of_cells(self, known: Assumptions, *, truths: bool) -> Assumptions:
        """What holds of each cell, once matched or clipped. `truths` are True and False."""
        if self.of_matches or self.totals:
            return replace(known, binary=True)
        if known.binary and self.above is not None and not (truths or self.clip):
            known = known.within(-math.inf, math.inf)  # that describes the result
        if self.sizes and not truths:
            known = self.sizes.hull(known)
        if self.clip:
            require(
                known.has_range and not known.binary,
                "--clip needs a --range to clip to",
            )
            return known
        if truths and known.low <= 0 and known.high >= 1:
            return replace(known, low=0, high=1, binary=True)
        return known
