"""What the user knows about the values before seeing them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from catoni_cli.errors import MAX_SCALE
from catoni_cli.numerics.arrays import require, require_scale, shown

if TYPE_CHECKING:
    from catoni_cli.bounds.laws import Law


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    """Each field is a known bound. None may be taken from the data."""

    low: float = -math.inf
    high: float = math.inf
    variance: float | None = None
    bound: float | None = None  # on |X - EX|
    moment: tuple[float, float] | None = None  # (p, v): E|X - EX|^p <= v
    kurtosis: float | None = None
    law: Law | None = None

    def __post_init__(self) -> None:
        require(self.low < self.high, "a range needs its low end below its high end")
        ends = [abs(end) for end in (self.low, self.high) if math.isfinite(end)]
        require(
            max(ends, default=0) <= MAX_SCALE,
            f"a range's ends must be within {MAX_SCALE:g}, or inf",
        )
        if self.bounded:
            require_scale("the width of a range", self.width)
        if self.variance is not None:
            require_scale("a variance", self.variance, zero=True, power=2)
        if self.bound is not None:
            require_scale("a bound", self.bound, zero=True)
        if self.moment is not None:
            require(
                1 < self.moment[0] <= 2,
                "a moment's order must be above 1 and at most 2",
            )
            require_scale("a moment", self.moment[1], zero=True)
        if self.kurtosis is not None:
            require(
                1 <= self.kurtosis <= MAX_SCALE,
                "a kurtosis is at least 1 (a normal law has 3)",
            )

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.width)

    @property
    def has_range(self) -> bool:
        return math.isfinite(self.low) or math.isfinite(self.high)

    @property
    def reach(self) -> float:
        """How far a value can be from its mean."""
        return self.width if self.bound is None else min(self.bound, self.width)

    @property
    def implied_variance(self) -> float | None:
        """The stated variance, or else the largest that the range allows."""
        return (
            (self.width / 2) ** 2
            if self.variance is None and self.bounded
            else self.variance
        )

    def range_words(self) -> str:
        if self.bounded:
            return f"each in [{shown(self.low)}, {shown(self.high)}]"
        return (
            f"each >= {shown(self.low)}"
            if math.isfinite(self.low)
            else f"each <= {shown(self.high)}"
        )
