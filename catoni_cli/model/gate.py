"""A gate: which ends of an interval it needs, and what they show."""

import math
from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.errors import InputError
from catoni_cli.model.choices import FailOn, Side, Verdict
from catoni_cli.model.wording import with_unit
from catoni_cli.numerics.arrays import Array, floats, require
from catoni_cli.numerics.typed import spelled

_VERDICTS: tuple[Verdict, ...] = ("undecided", "shown", "refuted")


@dataclass(frozen=True)
class Gate:
    """A claim to be shown: that the true value is at least one number, at most one, or both.

    A verdict of `shown` or `refuted` is wrong with probability at most eps.

    Args:
        at_least, at_most: the thresholds, in the data's own units.
        fail_on: with "refuted", an undecided verdict passes too. The intervals then share
            eps, and one that no values could refute is an error.

    >>> mean_interval(Successes(1000, 950), gate=Gate(at_least=0.93)).verdict
    'shown'
    """

    at_least: float | None = None
    at_most: float | None = None
    fail_on: FailOn = "undecided"

    def __post_init__(self) -> None:
        require(
            self.fail_on in get_args(FailOn), '--fail-on is "undecided" or "refuted"'
        )
        require(
            np.isfinite(self.thresholds), "a gate's thresholds must be finite numbers"
        )
        require(
            bool(self) or self.fail_on == "undecided",
            "--fail-on needs a gate: --at-least or --at-most",
        )
        require(
            self._least <= self._most,
            "--at-least is above --at-most, so nothing can pass; swap them",
        )

    def __bool__(self) -> bool:
        return bool(self.thresholds)

    def __str__(self) -> str:
        return self.in_words()

    def in_words(self, unit: str = "") -> str:
        """The claim's condition, such as "at most 12 ms"."""
        limits = {"at least": self.at_least, "at most": self.at_most}
        return " and ".join(
            f"{words} {with_unit(spelled(limit, percent=not unit), unit)}"
            for words, limit in limits.items()
            if limit is not None
        )

    @property
    def thresholds(self) -> tuple[float, ...]:
        return tuple(one for one in (self.at_least, self.at_most) if one is not None)

    @property
    def side(self) -> Side:
        """Two thresholds split eps: two separate tests at eps could err up to twice as often."""
        if self.at_most is None:
            return "lower"
        return "upper" if self.at_least is None else "both"

    @property
    def by_flag(self) -> dict[str, float]:
        """The thresholds that were given, by the names of their flags."""
        thresholds = {"--at-least": self.at_least, "--at-most": self.at_most}
        return {flag: value for flag, value in thresholds.items() if value is not None}

    def require_can_fail(self, lowest: float, highest: float) -> None:
        """Refuse a threshold that every true value from `lowest` to `highest` satisfies.

        Such a gate would pass whatever the data, so it cannot be what its author meant.
        """
        if self.at_least is not None and self.at_least <= lowest:
            raise _never_fails("--at-least", self.at_least, lowest)
        if self.at_most is not None and self.at_most >= highest:
            raise _never_fails("--at-most", self.at_most, highest)

    def verdicts(self, lower: ArrayLike, upper: ArrayLike) -> Array:
        """From both ends, each at the level of the side that is needed. NaN is no end."""
        lower, upper = np.fmax(floats(lower), -np.inf), np.fmin(floats(upper), np.inf)
        refuted = (upper < self._least) | (lower > self._most)
        shown = (lower >= self._least) & (upper <= self._most)
        return np.array(_VERDICTS, dtype=object).take(
            np.ravel(np.where(refuted, 2, shown))
        )

    def passed(self, verdicts: Array) -> bool:
        if self.fail_on == "refuted":
            return not (verdicts == "refuted").any()
        return not self or bool((verdicts == "shown").all())

    def refuse_fail_on(self, reason: str) -> None:
        require(self.fail_on == "undecided", f"--fail-on refuted {reason}")

    def verdict(self, lower: float, upper: float) -> Verdict:
        verdict: Verdict = self.verdicts(lower, upper)[0]
        return verdict

    @property
    def _least(self) -> float:
        return -math.inf if self.at_least is None else self.at_least

    @property
    def _most(self) -> float:
        return math.inf if self.at_most is None else self.at_most


def _never_fails(flag: str, threshold: float, extreme: float) -> InputError:
    is_upper = flag == "--at-most"
    beyond, inside = ("above", "below") if is_upper else ("below", "above")
    return InputError(
        f"{flag} {spelled(threshold)} could never fail, since under these assumptions the "
        f"true value cannot be {beyond} {extreme:.12g}; give a threshold {inside} that"
    )


NO_GATE = Gate()
