"""A question about samples, and what follows from it before any value is seen."""

import math
from dataclasses import dataclass

from catoni_cli.errors import InputError
from catoni_cli.model.assumptions import NOTHING_KNOWN, Assumptions
from catoni_cli.model.choices import Family, Side
from catoni_cli.model.gate import NO_GATE, Gate
from catoni_cli.model.level import Level
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.numerics.arrays import require


@dataclass(frozen=True)
class Choice:
    """Which methods are wanted. By default, the tightest that the assumptions allow."""

    family: Family = "mean"
    name: str | None = None  # or "all"
    alpha: float | None = None  # the scale of Catoni's estimate, set by hand


TIGHTEST = Choice()


@dataclass(frozen=True, kw_only=True)
class Question:
    # Its range describes the cells, and its spread the final values.
    known: Assumptions = NOTHING_KNOWN
    eps: tuple[float, ...] = (DEFAULT_EPS,)
    side: Side | None = None
    gate: Gate = NO_GATE
    joint: bool = False
    quantiles: tuple[float, ...] = ()  # none asks about the mean
    choice: Choice = TIGHTEST
    versus: str | None = None
    ratio: bool = False

    def __post_init__(self) -> None:
        for eps in self.eps:
            Level(eps, self.side or "both")
        if self.gate and self.side not in (None, self.gate.side):
            raise InputError(
                f"this gate sets the side to {self.gate.side}; drop --side"
            )
        require(
            self.versus is not None or not self.ratio,
            "--ratio needs --versus, the baseline",
        )

    @property
    def side_asked(self) -> Side:
        return self.gate.side if self.gate else self.side or "both"

    def side_under(self, known: Assumptions) -> Side:
        """Alone, a half-open range gives a mean one end, which then gets all of eps."""
        has_one_end = known.has_range and not known.bounded and not known.has_spread
        if (
            self.quantiles
            or not has_one_end
            or self.choice.family not in ("mean", "compare")
        ):
            return self.side_asked
        possible: Side = "lower" if math.isfinite(known.low) else "upper"
        if self.side_asked != possible and (self.gate or self.side_asked != "both"):
            raise InputError(
                f"a half-open --range gives only the {possible} end; close the range, "
                "or add a variance"
            )
        return possible

    def levels(self, side: Side, claims: int) -> list[Level]:
        """For each eps, the level of one among so many claims."""
        return [
            Level(eps, side).shared(claims if self.joint else 1) for eps in self.eps
        ]
