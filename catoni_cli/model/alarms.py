"""The state of an alarm, for each series of a stream."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from catoni_cli.model.claim import Subject, confidence
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Alarms:
    """`alarm` is True where the true mean is shown to have been `past` its limit at some time.

    All the series share `eps`. False shows nothing. `str` gives the answer as a sentence.
    """

    past: str  # such as "above 0.1"
    subject: Subject
    eps: float
    working: Working
    notices: tuple[str, ...] = ()

    column: Array
    group: Array
    n: Array
    missing: Array
    mean: Array  # of all the values so far
    alarm: Array
    assumes: Array

    def take(self, places: Array) -> "Alarms":
        arrays: dict[str, Any] = {
            name: values[places]
            for name, values in vars(self).items()
            if isinstance(values, np.ndarray)
        }
        return replace(self, **arrays)

    def __str__(self) -> str:
        if not self.alarm.any():
            return f"No alarm. That does not show that the true {self.subject.noun} was never {self.past}."
        at = int(self.alarm.argmax())
        about = self.subject.words(self.column[at], self.group[at])
        return (
            f"Alarm at value {self.n[at]:.0f}: with {confidence(self.eps)}, "
            f"{about} has been {self.past} at some time."
        )
