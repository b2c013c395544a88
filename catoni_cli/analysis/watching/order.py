"""Measure the autocorrelation of each arm (a column of a group) of a stream.

The measure is the variance factor: how many times as much the means of consecutive batches vary
as they would if the values were independent. A large one can void a gate's verdict. A stream may
be endless, so a long arm is kept only as counts for each batch. See "Checks on the rows" in
docs/theorems/checks.md.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.rows.chunks.row_source import RowChunk
from catoni_cli.analysis.rows.chunks.transform import ChunkValues
from catoni_cli.analysis.rows.grouping.value_stores import GroupedValues
from catoni_cli.analysis.rows.independence.autocorrelation import (
    FEWEST_SORTED_LEVELS,
    SHORTEST_HEAD,
    autocorrelation_factors,
    longest_ranked,
)
from catoni_cli.analysis.rows.independence.batch_counts import BatchCounts, bin_cuts
from catoni_cli.analysis.rows.independence.trends import Trends, values_before_above
from catoni_cli.analysis.watching.group_registry import GroupRegistry
from catoni_cli.analysis.watching.snapshots import SeriesKey, Snapshots
from catoni_cli.intervals.batches import indices_by_label
from catoni_cli.numerics.arrays import Array, floats


class _ArmHistory(NamedTuple):
    """One arm's observed values: the latest as they are, and earlier ones as counts."""

    latest: Array = np.empty(0)
    earlier: BatchCounts | None = None

    def with_values(self, values: Array, max_kept: int) -> "_ArmHistory":
        """Append values, and reduce them all to counts if there are more than `max_kept`."""
        history = _ArmHistory(np.concatenate([self.latest, values]), self.earlier)
        if history.latest.size <= max_kept:
            return history
        return _ArmHistory(earlier=history.counts())

    def counts(self) -> BatchCounts:
        """Return the counts, by batch and by bin, of all the arm's values."""
        # The cuts come from a fixed number of values, so that they do not depend on how
        # many happened to arrive together.
        earlier = self.earlier or BatchCounts.empty(
            bin_cuts(self.latest[:SHORTEST_HEAD])
        )
        return earlier.extended(self.latest)


@dataclass(frozen=True)
class OrderHistory:
    """What the autocorrelation check needs of every value so far, in bounded memory."""

    arms: Mapping[SeriesKey, _ArmHistory] = field(default_factory=dict)
    # For each column, whether each group's values have been in sorted order so far.
    trends: Mapping[int, Trends] = field(default_factory=dict)

    def with_rows(
        self, chunk: RowChunk, columns: list[ChunkValues], row_groups: Array
    ) -> "OrderHistory":
        """Return the history with a chunk of rows appended.

        `columns` has the chunk's transformed values, and `row_groups` each row's group index.
        """
        arms = dict(self.arms)
        for rows in indices_by_label(row_groups):
            for column, values in enumerate(columns):
                # A value that was filled in is no evidence.
                observed = (
                    rows if values.missing is None else rows[~values.missing[rows]]
                )
                key = int(row_groups[rows[0]]), column
                history = arms.setdefault(key, _ArmHistory())
                max_kept = longest_ranked(len(arms))
                arms[key] = history.with_values(values.lowest[observed], max_kept)
        trends = {
            column: self.trends.get(column, Trends()).extended(
                values_before_above(chunk, column), row_groups
            )
            for column in range(len(columns))
        }
        return OrderHistory(arms, trends)

    def series_factors(self, snapshots: Snapshots, registry: GroupRegistry) -> Array:
        """Return each snapshot's variance factor; for a comparison, the larger of its arms'."""
        factor_by_arm = dict(zip(self.arms, self._arm_factors(), strict=True))
        return floats(
            [
                max(
                    factor_by_arm[group, column],
                    factor_by_arm.get((registry.baseline(group), column), 1),
                )
                for group, column in snapshots.series_keys()
            ]
        )

    def _arm_factors(self) -> Array:
        """Return each arm's variance factor: from its ranks if short, or else its counts."""
        arm_count = len(self.arms)
        groups, columns = np.array(list(self.arms)).T
        # For an arm whose values are sorted, a count of the distinct ones.
        sorted_levels = np.zeros(arm_count, dtype=int)
        for column, trends in self.trends.items():
            in_column = columns == column
            sorted_levels[in_column] = trends.sorted_levels(groups[in_column])

        max_ranked = longest_ranked(arm_count)
        histories = list(self.arms.values())
        is_long = [
            bool(arm.earlier) or arm.latest.size > max_ranked for arm in histories
        ]
        # A long arm takes part here as an empty sample, so that the indices line up.
        samples = [
            np.empty(0) if long else arm.latest
            for arm, long in zip(histories, is_long, strict=True)
        ]
        sizes = np.array([sample.size for sample in samples])
        arranged = GroupedValues(
            sizes, np.concatenate(samples), sorted_levels=sorted_levels
        )
        (factors,) = autocorrelation_factors([arranged], [None], gated=True)
        for index, arm in enumerate(histories):
            # Sorted ratings (1, 1, 2, 2, 3, 3) are exempt. Two sorted values (1, 1, 0, 0)
            # are not, because that is what an outage snapshots like.
            if is_long[index] and sorted_levels[index] < FEWEST_SORTED_LEVELS:
                factors[index] = arm.counts().factor_of_bins(arm_count)
        return floats(factors)
