"""The result of watching a stream for a change: whether each series has raised its alarm.

A series is one column of one group. See "Streams" in docs/theorems/streams.md.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from catoni_cli.model.applied_theorem import AppliedTheorem
from catoni_cli.model.claim_wording import Subject, describe_confidence
from catoni_cli.model.wording import join_sentences
from catoni_cli.numerics.arrays import Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Alarms:
    """The state of the alarm, as arrays with an entry for each series.

    `alarm` is True where the true mean is shown to have been `past` its limit at some time.
    False shows nothing. `eps` is the probability of a false alarm in any series. `str` gives
    the answer as a sentence.
    """

    past: str  # such as "above 0.1"
    subject: Subject
    eps: float
    applied_theorem: AppliedTheorem  # for --explain
    notices: tuple[str, ...] = ()

    column: Array
    group: Array
    n: Array
    missing: Array
    mean: Array  # of all the values so far
    alarm: Array
    assumes: Array

    def take(self, indices: Array) -> "Alarms":
        """Keep only the series at these indices."""
        arrays: dict[str, Any] = {
            name: values[indices]
            for name, values in vars(self).items()
            if isinstance(values, np.ndarray)
        }
        return replace(self, **arrays)

    def __str__(self) -> str:
        return join_sentences(self._describe_state(), self.subject.restriction)

    def _describe_state(self) -> str:
        if not self.alarm.any():
            return f"No alarm. That does not show that the true {self.subject.noun} was never {self.past}."
        first_alarm = int(self.alarm.argmax())
        about = self.subject.describe_sample(
            self.column[first_alarm], self.group[first_alarm]
        )
        return (
            f"Alarm at value {self.n[first_alarm]:.0f}: with {describe_confidence(self.eps)}, "
            f"{about} has been {self.past} at some time."
        )
