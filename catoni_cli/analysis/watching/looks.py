"""The series of a stream, as they stand at some rows."""

from typing import NamedTuple, TypeAlias

import numpy as np

from catoni_cli.intervals.streams.rules import Rules
from catoni_cli.model.gate import Gate
from catoni_cli.numerics.arrays import Array

Key: TypeAlias = tuple[int, int]  # the places of a group and a column


class Looks(NamedTuple):
    """Series at some moments. Each array has an entry for each."""

    row: Array
    group: Array
    column: Array
    n: Array
    missing: Array
    value: Array
    variance: Array  # the larger of two arms'
    lower: Array
    upper: Array
    current_lower: Array
    current_upper: Array
    replaced: Array  # the ends are the current ones
    widened: Array
    drifted: Array
    margin: Array  # about how far the mean may be off, in whatever order the rows came
    baseline_n: Array
    baseline_value: Array

    def take(self, places: Array) -> "Looks":
        return Looks(*(one[places] for one in self))

    def series(self) -> list[Key]:
        return list(zip(self.group.tolist(), self.column.tolist(), strict=True))

    def mean(self, comparing: bool) -> Array:
        return self.value - self.baseline_value if comparing else self.value

    def verdicts(self, gate: Gate) -> Array:
        return gate.verdicts(self.lower, self.upper)

    def near(self, rules: Rules, comparing: bool) -> list[Array]:
        """The mean less its margin, and plus it."""
        mean = self.mean(comparing)
        return [rules.within_range(mean + sign * self.margin) for sign in (-1, 1)]

    def in_any_order(
        self, gate: Gate, rules: Rules, comparing: bool
    ) -> tuple["Looks", Array]:
        """With wider ends where a verdict rests on the rows' order, and where that is.

        It stands if the mean is its margin clear of the gate. The current ends will do
        too, but not those of a comparison, since the order chose its pairs.
        """
        lower, upper = self.current_lower, self.current_upper
        near, verdicts = self.near(rules, comparing), self.verdicts(gate)
        fragile = (verdicts != "undecided") & (gate.verdicts(*near) != verdicts)
        if comparing:
            lower, upper = np.minimum(lower, near[0]), np.maximum(upper, near[1])
        fragile &= gate.verdicts(lower, upper) != verdicts
        return self._replace(
            lower=np.where(fragile, lower, self.lower),
            upper=np.where(fragile, upper, self.upper),
        ), fragile
