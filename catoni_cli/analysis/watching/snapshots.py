"""The statistics and confidence limits of a stream's series at chosen rows.

A series is one column of one group. When groups are compared (`--versus`), its limits are for
the group's mean minus its baseline's. Snapshots are used to decide when to stop, and are then
turned into output records. See "Streams" in docs/theorems/streams.md, especially "Order".
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from catoni_cli.intervals.streams.rules import SequenceRules
from catoni_cli.model.gate import Gate
from catoni_cli.numerics.arrays import Array

SeriesKey: TypeAlias = tuple[int, int]  # (group index, column index)


class Snapshots(NamedTuple):
    """Parallel arrays, in which each entry describes one series just after one row."""

    row: Array  # the row's index within its chunk
    group: Array
    column: Array
    n: Array  # the number of the group's values so far
    missing: Array  # the number of missing cells, including the baseline's
    group_mean: Array
    variance: Array  # the sample variance; in a comparison, the larger of the two
    # The reported limits: as a rule, the intersection of all the intervals so far.
    lower: Array
    upper: Array
    # The limits of the latest interval alone.
    current_lower: Array
    current_upper: Array
    replaced: Array  # the intersection excludes the mean, so the latest is reported
    widened: Array  # the latest excluded it too, and was widened to hold it
    drifted: Array  # no single true mean fits the values
    margin: Array  # about how far the mean may be off, in whatever order the rows came
    baseline_n: Array  # 0 if there is no comparison
    baseline_mean: Array  # NaN if there is no comparison

    def take(self, selection: Array) -> "Snapshots":
        """Return the snapshots that an array of indices, or a mask, selects."""
        return Snapshots(*(field[selection] for field in self))

    def series_keys(self) -> list[SeriesKey]:
        """Return the series that each snapshot describes."""
        return list(zip(self.group.tolist(), self.column.tolist(), strict=True))

    def mean(self, comparing: bool) -> Array:
        """Return the sample mean, or in a comparison the difference of the two means."""
        return self.group_mean - self.baseline_mean if comparing else self.group_mean

    def verdicts(self, gate: Gate) -> Array:
        """Return "shown", "refuted" or "undecided" for each reported interval."""
        return gate.verdicts(self.lower, self.upper)

    def margin_limits(self, rules: SequenceRules, comparing: bool) -> list[Array]:
        """Return [mean - margin, mean + margin], clipped to the stated range."""
        mean = self.mean(comparing)
        return [rules.clip_to_range(mean + sign * self.margin) for sign in (-1, 1)]

    def widen_order_dependent(
        self, gate: Gate, rules: SequenceRules, comparing: bool
    ) -> tuple["Snapshots", Array]:
        """Widen the intervals whose verdict rests on row order, and return a mask of them.

        A file with all its successes first, for example, passes a gate on its early rows.
        A verdict is kept if the mean clears the gate by its margin. The latest interval may
        confirm it instead, but not in a comparison, where the order chose the pairs.
        """
        margin_lower, margin_upper = self.margin_limits(rules, comparing)
        verdicts = self.verdicts(gate)
        lower, upper = self.current_lower, self.current_upper
        if comparing:
            lower = np.minimum(lower, margin_lower)
            upper = np.maximum(upper, margin_upper)
        order_dependent = (
            (verdicts != "undecided")
            & (gate.verdicts(margin_lower, margin_upper) != verdicts)
            & (gate.verdicts(lower, upper) != verdicts)
        )
        widened = self._replace(
            lower=np.where(order_dependent, lower, self.lower),
            upper=np.where(order_dependent, upper, self.upper),
        )
        return widened, order_dependent
