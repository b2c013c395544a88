"""A gate: a pass/fail test of a claim such as "the true mean is at least 0.9".

The claim is `shown` if the whole confidence interval satisfies it, `refuted` if none of the
interval does, and otherwise `undecided`. The command line turns that into its exit code.
"""

import math
from dataclasses import dataclass
from numbers import Real
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.errors import InputError
from catoni_cli.model.choices import FailOn, Side, Verdict
from catoni_cli.model.wording import with_unit
from catoni_cli.numerics.arrays import Array, floats, require
from catoni_cli.numerics.spellings import spell_number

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
            all(
                isinstance(value, Real) and math.isfinite(value)
                for value in self.thresholds
            ),
            "a gate's thresholds must be finite numbers",
        )
        require(
            bool(self) or self.fail_on == "undecided",
            "--fail-on needs a gate: --at-least or --at-most",
        )
        require(
            self._lowest_passing <= self._highest_passing,
            "--at-least is above --at-most, so nothing can pass; swap them",
        )

    def __bool__(self) -> bool:
        """Whether there is a threshold. A gate with none stands for no gate."""
        return bool(self.thresholds)

    def __str__(self) -> str:
        return self.in_words()

    def in_words(self, unit: str = "") -> str:
        """The claim's condition, such as "at most 12 ms"."""
        if self.at_least is not None and self.at_least == self.at_most:
            return f"exactly {self.spell_threshold(self.at_least, unit)}"
        thresholds = {"at least": self.at_least, "at most": self.at_most}
        return " and ".join(
            f"{words} {self.spell_threshold(threshold, unit)}"
            for words, threshold in thresholds.items()
            if threshold is not None
        )

    def spell_threshold(self, threshold: float, unit: str = "") -> str:
        """A threshold as it was typed, with its unit."""
        return with_unit(spell_number(threshold, percent=not unit), unit)

    @property
    def thresholds(self) -> tuple[float, ...]:
        """The thresholds that were given, the lower one first."""
        return tuple(
            threshold
            for threshold in (self.at_least, self.at_most)
            if threshold is not None
        )

    @property
    def side(self) -> Side:
        """Which confidence limits it takes to show the claim.

        Two thresholds need both limits, and so split eps between them: two separate tests at
        eps could err up to twice as often.
        """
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
        """Return each interval's verdict, as a flat array of strings. NaN is an absent limit.

        Pass both limits even for one threshold, since the opposite limit is what refutes it.
        Each must be at the level of the side that is needed.
        """
        # fmax and fmin turn NaN into the infinite limit, which decides nothing.
        lower, upper = np.fmax(floats(lower), -np.inf), np.fmin(floats(upper), np.inf)
        refuted = (upper < self._lowest_passing) | (lower > self._highest_passing)
        shown = (lower >= self._lowest_passing) & (upper <= self._highest_passing)
        verdict_indices = np.ravel(np.where(refuted, 2, shown))
        return np.array(_VERDICTS, dtype=object).take(verdict_indices)

    def passed(self, verdicts: Array) -> bool:
        """Whether these verdicts, taken together, pass the gate. With no gate, they do."""
        if self.fail_on == "refuted":
            return not (verdicts == "refuted").any()
        return not self or bool((verdicts == "shown").all())

    def refuse_fail_on(self, reason: str) -> None:
        """Refuse --fail-on refuted where it is not supported. `reason` ends the message."""
        require(self.fail_on == "undecided", f"--fail-on refuted {reason}")

    def verdict(self, lower: float, upper: float) -> Verdict:
        """Return the verdict for one interval."""
        verdict: Verdict = self.verdicts(lower, upper)[0]
        return verdict

    @property
    def _lowest_passing(self) -> float:
        return -math.inf if self.at_least is None else self.at_least

    @property
    def _highest_passing(self) -> float:
        return math.inf if self.at_most is None else self.at_most


def _never_fails(flag: str, threshold: float, extreme: float) -> InputError:
    """The error for a threshold at or past `extreme`, the furthest that the truth can be."""
    is_upper = flag == "--at-most"
    beyond, inside = ("above", "below") if is_upper else ("below", "above")
    return InputError(
        f"{flag} {spell_number(threshold)} could never fail, since under these assumptions the "
        f"true value cannot be {beyond} {extreme:.12g}; give a threshold {inside} that"
    )


NO_GATE = Gate()
