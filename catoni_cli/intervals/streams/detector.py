"""Raise an alarm when a stream's mean has passed a limit V, even if it did so only late on.

This serves `watch --alarm-above` and `--alarm-below`. A single bet from the first value would
lose so much while the mean is acceptable that it could not recover. So a reserve of 1 is paid
out gradually, and each value X_t adds a deposit w_t from it to the bet:

    R_t = (R_(t-1) + w_t) (1 + c (X_t - V) / (V - a)),    R_0 = 0

Here c is a betting fraction, and a is the endpoint of the range at which the bet loses most.
The alarm is raised when the average of R_t over 12 betting fractions reaches 1 / eps. If the mean
never passes V, that has probability at most eps. See "The alarm" in docs/theorems/streams.md.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from catoni_cli.model.applied_theorem import DERIVED_HERE, AppliedTheorem
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, floats, format_parameter, quiet, require

# The betting fractions c, as a column. The small ones detect small changes, slowly.
_FRACTIONS = 2 ** (-(3 * np.arange(12)[:, None] + 1) / 4)
FRACTION_COUNT = _FRACTIONS.size
NO_ALARM = -1
# After t values, (1 + t / _HORIZON)^(-_DECAY) of the reserve is left. That falls so slowly that
# a late change is still detected soon.
_HORIZON = 1000
_DECAY = 0.25
# The largest fraction can lose this many times in a row without underflow.
_VALUES_AT_ONCE = 256
_MAX_RETURN = 1e300  # which keeps a factor finite; capping it can only delay the alarm
_ROUNDING_ALLOWANCE = 1 + 1e-9


@dataclass(frozen=True)
class ChangeDetector:
    """The settings of one alarm. The caller keeps each stream's statistics R_t."""

    assumptions: Assumptions
    direction: Literal["above", "below"]  # the side of the limit that raises the alarm
    limit: float  # V

    method = "alarm"
    idea = (
        "At every value, start a small new bet that the mean has passed the limit, and "
        "raise the alarm once the winnings are too large to be due to chance."
    )
    statement = (
        "R_t = (R_(t-1) + w_t)(1 + c (X_t - {V})/({V} - {a})) from R_0 = 0, where the "
        "weights w_t add up to 1; the alarm is raised when the average of R_t over 12 "
        "betting fractions c, from 0.0028 to 0.84, reaches exp({L})"
    )
    source = DERIVED_HERE

    def __post_init__(self) -> None:
        """Refuse assumptions that an alarm cannot use, and a limit outside the range."""
        low, high, binary = (
            self.assumptions.low,
            self.assumptions.high,
            self.assumptions.binary,
        )
        flag = f"--alarm-{self.direction}"
        needed_endpoint = "low" if self.direction == "above" else "high"
        require(
            math.isfinite(self._losing_endpoint),
            f"{flag} needs --binary, or a --range with a finite {needed_endpoint} endpoint",
        )
        require(
            self.assumptions == Assumptions(low=low, high=high, binary=binary),
            f"{flag} uses only the range; drop the variance and any other assumption",
        )
        # `--binary --alarm-above 30` probably means 30%. The guess only adds a hint.
        looks_like_percentage = binary and 1 < self.limit < 100
        hint = f"; for a percentage, write {self.limit:g}%"
        require(
            low < self.limit < high,
            f"{flag} needs a limit strictly between {format_parameter(low)} and {format_parameter(high)}"
            + (hint if looks_like_percentage else ""),
        )

    @property
    def _losing_endpoint(self) -> float:
        """The endpoint a of the range, at which a bet loses most."""
        return (
            self.assumptions.low if self.direction == "above" else self.assumptions.high
        )

    def applied_theorem(self, level: Level) -> AppliedTheorem:
        """Return the theorem with this alarm's numbers, for --explain."""
        numbers = {"V": self.limit, "a": self._losing_endpoint, "L": level.log}
        return AppliedTheorem(self, numbers)

    @quiet
    def advance(
        self, statistics: Array, n: Array, values: Array, lengths: Array, eps: Array
    ) -> tuple[Array, Array]:
        """Feed new values to a batch of streams. Each array has a row for each stream.

        Args:
            statistics: R_n for each betting fraction, divided by the number of fractions.
            n: the number of values that the stream has had.
            values: its new values, followed by any padding.
            lengths: the number of its new values.
            eps: its probability of a false alarm.

        Returns:
            The updated statistics, and the index in `values` at which each stream raises its
            alarm, or `NO_ALARM`. After an alarm, a stream's statistics are of no further use.
        """
        columns = np.arange(values.shape[1])
        is_value = columns < lengths[:, None]
        returns = (values - self.limit) / (self.limit - self._losing_endpoint)
        # Padding has no return and no deposit, so it leaves the statistics as they are.
        returns = np.where(is_value, np.minimum(returns, _MAX_RETURN), 0)
        # A deposit is the reserve times the proportion by which it falls at this value. As
        # a difference of two reserves, it would lose its digits to cancellation.
        shifted_times = n[:, None] + _HORIZON + columns
        reserves = (shifted_times / _HORIZON) ** -_DECAY
        proportions_paid = -np.expm1(-_DECAY * np.log1p(1 / shifted_times))
        deposits = proportions_paid * (reserves / FRACTION_COUNT) * is_value
        totals = np.empty(values.shape)
        for start in range(0, columns.size, _VALUES_AT_ONCE):
            block = slice(start, start + _VALUES_AT_ONCE)
            factors = 1 + _FRACTIONS * returns[:, None, block]
            paths = _solve_recurrence(statistics, deposits[:, None, block], factors)
            totals[:, block] = paths.sum(axis=1)
            statistics = paths[..., -1]
        raised = is_value & (totals >= _ROUNDING_ALLOWANCE / eps[:, None])
        return statistics, np.where(raised.any(axis=1), raised.argmax(axis=1), NO_ALARM)


def _solve_recurrence(initial: Array, deposits: Array, factors: Array) -> Array:
    """Return R_t = (R_(t-1) + deposit_t) * factor_t at every t, without a Python loop.

    `factors`, which gets overwritten, and the result have shape (streams, fractions, values).
    Let P_t be what the initial amount and the first deposit alone have grown to. Each later
    deposit then adds deposit_t / P_(t-1) to the multiple R_t / P_t. Since P_t is at most R_t,
    it can overflow only once the alarm is due.
    """
    factors[..., 0] *= initial + deposits[..., 0]
    growth = factors.cumprod(axis=-1)
    added_multiples = np.ones_like(factors)
    np.divide(deposits[..., 1:], growth[..., :-1], out=added_multiples[..., 1:])
    return floats(growth * added_multiples.cumsum(axis=-1))
