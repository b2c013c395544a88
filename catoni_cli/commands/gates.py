"""Gates: which ends of an interval are needed, and what they show."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from catoni_cli.bounds import Assumptions
from catoni_cli.commands.options import Direction, Options
from catoni_cli.errors import InputError


class Gate(NamedTuple):
    least: float | None
    most: float | None

    @property
    def thresholds(self) -> tuple[float, ...]:
        return tuple(value for value in self if value is not None)

    def verdict(self, lower: float, upper: float) -> str | None:
        """From both ends, each at the level of the side that the gate needs. NaN is no end."""
        if not self.thresholds:
            return None
        if (self.least is not None and upper < self.least) or (
            self.most is not None and lower > self.most
        ):
            return "refuted"
        cleared = (self.least is None or lower >= self.least) and (
            self.most is None or upper <= self.most
        )
        return "shown" if cleared else "undecided"

    def sentence(self, verdicts: Sequence[str | None], subject: str) -> str:
        if not self.thresholds:
            return ""
        limits = [
            f"{word} {value:.12g}"
            for word, value in zip(("at least", "at most"), self, strict=True)
            if value is not None
        ]
        claim, counts = f"{subject} is {' and '.join(limits)}", Counter(verdicts)
        if counts["shown"] == len(verdicts):
            return f"Shown: {claim}{', in every record' * (len(verdicts) > 1)}."
        if len(verdicts) > 1:
            return (
                f"Not met. Of {len(verdicts)} records, the claim that {claim} is shown in {counts['shown']}, "
                f"shown false in {counts['refuted']}, and has too few samples to tell in {counts['undecided']}."
            )
        if counts["refuted"]:
            return f"Refuted: it is shown false that {claim}."
        return f"Undecided: too few samples to tell whether {claim}."


def gate_of(options: Options) -> Gate:
    if (
        options.at_least is not None
        and options.at_most is not None
        and options.at_least > options.at_most
    ):
        raise InputError(
            "--at-least is above --at-most, so no mean can pass; swap them"
        )
    return Gate(options.at_least, options.at_most)


def side_of(options: Options, known: Assumptions) -> Direction:
    """The ends to report: those that a gate needs, else --side, else all that the assumptions give."""
    side = options.side
    if options.at_least is not None or options.at_most is not None:
        needed: Direction = (
            "upper"
            if options.at_least is None
            else "lower"
            if options.at_most is None
            else "both"
        )
        if side not in (None, needed):
            raise InputError(f"this gate sets the side to {needed}; drop --side")
        side = needed
    spread_known = known.variance is not None or known.moment or known.kurtosis
    if (
        known.has_range
        and not known.bounded
        and not spread_known
        and options.command in ("mean", "compare")
    ):
        possible: Direction = "lower" if math.isfinite(known.low) else "upper"
        if side not in (None, possible) and (side != "both" or options.side is None):
            raise InputError(
                f"a half-open --range gives only the {possible} end; close the range, or add a variance"
            )
        return possible
    return side or "both"
