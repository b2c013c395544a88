"""A question about samples, as it stands before any value is seen."""

from dataclasses import dataclass
from typing import NamedTuple

from catoni_cli.model.assumptions import NOTHING_KNOWN, Assumptions
from catoni_cli.model.choices import Family, Side
from catoni_cli.model.gate import NO_GATE, Gate
from catoni_cli.model.level import Level
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.model.quantity import (
    Contrast,
    Mean,
    Quantity,
    RatioOfTotals,
    Total,
    in_each_sample,
)
from catoni_cli.numerics.arrays import require


class Choice(NamedTuple):
    """A textbook command's methods, in place of the tightest."""

    family: Family
    name: str | None = None  # or "all"
    alpha: float | None = None  # the scale of Catoni's estimate, set by hand


@dataclass(frozen=True, kw_only=True, eq=False)
class Question:
    quantities: tuple[Quantity, ...] = (Mean(),)  # all of one kind
    # Its range describes the cells, and its spread the final values.
    known: Assumptions = NOTHING_KNOWN
    eps: tuple[float, ...] = (DEFAULT_EPS,)
    side: Side | None = None
    gate: Gate = NO_GATE
    percentages: tuple[str, ...] = ()  # the gate's flags that were typed with %
    joint: bool = False
    choice: Choice | None = None

    def __post_init__(self) -> None:
        require(isinstance(self.known, Assumptions), "known must be an Assumptions")
        require(bool(self.quantities), "give at least one q")
        for eps in self.eps:
            Level(eps, self.side or "both")
        require(
            not self.gate or self.side in (None, self.gate.side),
            f"this gate sets the side to {self.gate.side}; drop --side",
        )

    @property
    def contrast(self) -> Contrast | None:
        first = self.quantities[0]
        return first if isinstance(first, Contrast) else None

    @property
    def versus(self) -> str | None:
        return self.contrast.baseline if self.contrast else None

    @property
    def shares_eps(self) -> bool:
        """One false refutation among many records would fail a build."""
        return self.joint or self.gate.fail_on == "refuted"

    @property
    def side_asked(self) -> Side:
        return self.gate.side if self.gate else self.side or "both"

    def require_gate_fits(self, *, of_shares: bool) -> None:
        """A ratio of two shares is no share. One of totals may be, or may be above 1."""
        ratio = self.contrast is not None and self.contrast.ratio
        own = in_each_sample(self.quantities[0])
        if isinstance(own, RatioOfTotals) and not ratio:
            return
        plain = not (ratio or isinstance(own, Total))
        in_unit_range = plain and (self.known.low, self.known.high) == (0, 1)
        percentages = () if in_unit_range else self.percentages
        self.gate.require_fits(percentages, of_shares=of_shares and plain)
