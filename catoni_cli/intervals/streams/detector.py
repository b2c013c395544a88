"""Evidence that a stream's mean has passed a limit, from any row on."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.model.working import DERIVED, Working
from catoni_cli.numerics.arrays import Array, floats, quiet, require, shown

# As shares of the most that can be staked. Small ones catch small changes, slowly.
_STAKES = 2 ** (-(3 * np.arange(12)[:, None] + 1) / 4)
NO_WEALTH = np.zeros(_STAKES.size)
# After t values, (1 + t/1000)^(-1/4) of the purse is left, so a late change is still seen soon.
_HORIZON, _DECAY = 1000, 0.25
_VALUES_AT_ONCE = 256  # the top stake can lose so often in a row, and not underflow
_LARGEST_GAIN = 1e300
_PAD = 1 + 1e-9


@dataclass(frozen=True)
class Detector:
    known: Assumptions
    direction: Literal["above", "below"]
    limit: float

    method = "alarm"
    idea = (
        "At every value, start a small new bet that the mean has passed the limit, and "
        "raise the alarm once the winnings are too large to be luck."
    )
    statement = (
        "R_t = (R_(t-1) + w_t)(1 + c (X_t - {V})/({V} - {a})) from R_0 = 0, where the "
        "weights w_t add up to 1; the alarm is raised when the average of R_t over 12 "
        "stakes c, from 0.0028 to 0.84, reaches exp({L})"
    )
    source = DERIVED

    def __post_init__(self) -> None:
        known, flag = self.known, f"--alarm-{self.direction}"
        needed = "low" if self.direction == "above" else "high"
        require(
            math.isfinite(self._end),
            f"{flag} needs --binary, or a --range with a finite {needed} end",
        )
        require(
            known == Assumptions(low=known.low, high=known.high, binary=known.binary),
            f"{flag} uses only the range; drop the variance, or what else is stated",
        )
        slip = known.binary and 1 < self.limit < 100
        require(
            known.low < self.limit < known.high,
            f"{flag} needs a limit strictly between {shown(known.low)} and {shown(known.high)}"
            + (f"; for a percentage, write {self.limit:g}%" if slip else ""),
        )

    @property
    def _end(self) -> float:
        """The end of the range at which a bet loses most."""
        return self.known.low if self.direction == "above" else self.known.high

    def working(self, level: Level) -> Working:
        return Working(self, {"V": self.limit, "a": self._end, "L": level.log})

    @quiet
    def advance(
        self, wealth: Array, n: float, values: Array, level: Level
    ) -> tuple[Array, int | None]:
        """From each stake's wealth after n values: that after these, or which raises the alarm."""
        gains = np.minimum(
            (values - self.limit) / (self.limit - self._end), _LARGEST_GAIN
        )
        # Each stake's part of what leaves the purse, in a form that does not cancel.
        times = n + _HORIZON + np.arange(values.size)
        deposits = -np.expm1(-_DECAY * np.log1p(1 / times))
        deposits *= (times / _HORIZON) ** -_DECAY / _STAKES.size
        for start in range(0, values.size, _VALUES_AT_ONCE):
            part = slice(start, start + _VALUES_AT_ONCE)
            course = _wealths(wealth, deposits[part], 1 + _STAKES * gains[part])
            raised = course.sum(axis=0) >= _PAD / level.eps
            if raised.any():
                return wealth, start + int(raised.argmax())
            wealth = course[:, -1].copy()
        return wealth, None


def _wealths(wealth: Array, deposits: Array, factors: Array) -> Array:
    """R_t = (R_(t-1) + deposit_t) factor_t, as the first holding's growth times the shares held.

    That growth is at most R_t, so it overflows only once the alarm is due.
    """
    factors[:, 0] *= wealth + deposits[0]
    growth, shares = factors.cumprod(axis=1), np.ones_like(factors)
    np.divide(deposits[1:], growth[:, :-1], out=shares[:, 1:])
    return floats(growth * shares.cumsum(axis=1))
