"""Whether a stream's values are too autocorrelated for a gate's verdict to stand."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.rows.batch_counts import BatchCounts, bin_cuts
from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.analysis.rows.order import (
    FEWEST_SORTED_LEVELS,
    SHORTEST_HEAD,
    longest_ranked,
    variance_factors,
)
from catoni_cli.analysis.rows.stretch import Stretch
from catoni_cli.analysis.rows.transform import Values
from catoni_cli.analysis.rows.trends import Trends, values_before_above
from catoni_cli.analysis.watching.looks import Key, Looks
from catoni_cli.analysis.watching.roster import Roster
from catoni_cli.intervals.batches import places_of_each
from catoni_cli.numerics.arrays import Array, floats


class _Series(NamedTuple):
    """One column of one group: its latest values, and counts of those before them."""

    latest: Array = np.empty(0)
    earlier: BatchCounts | None = None

    def extended(self, values: Array, room: int) -> "_Series":
        """With these further values. No more than `room` are kept as they are."""
        series = _Series(np.concatenate([self.latest, values]), self.earlier)
        return (
            series if series.latest.size <= room else _Series(earlier=series.counts())
        )

    def counts(self) -> BatchCounts:
        # The cuts come from a fixed number of values, so that they do not depend on how
        # many happened to arrive together.
        earlier = self.earlier or BatchCounts.empty(
            bin_cuts(self.latest[:SHORTEST_HEAD])
        )
        return earlier.extended(self.latest)


@dataclass(frozen=True)
class OrderHistory:
    """What the check on row order needs of every value so far, in bounded memory."""

    series: Mapping[Key, _Series] = field(default_factory=dict)
    trends: Mapping[int, Trends] = field(default_factory=dict)  # for each column

    def extended(
        self, stretch: Stretch, values: list[Values], places: Array
    ) -> "OrderHistory":
        """With these rows. `values` are their final values, and `places` their groups."""
        series = dict(self.series)
        for rows in places_of_each(places):
            for column, cells in enumerate(values):
                # A value that was filled in is no evidence.
                seen = rows if cells.missing is None else rows[~cells.missing[rows]]
                key = int(places[rows[0]]), column
                before = series.setdefault(key, _Series())
                room = longest_ranked(len(series))
                series[key] = before.extended(cells.least[seen], room)
        trends = {
            column: self.trends.get(column, Trends()).extended(
                values_before_above(stretch, column), places
            )
            for column in range(len(values))
        }
        return OrderHistory(series, trends)

    def factors(self, looks: Looks, roster: Roster) -> Array:
        """Each series' variance factor; for a comparison, the larger of its arms'."""
        by_key = dict(zip(self.series, self._factors_of_arms(), strict=True))
        return floats(
            [
                max(
                    by_key[group, column],
                    by_key.get((roster.baseline(group), column), 1),
                )
                for group, column in looks.series()
            ]
        )

    def _factors_of_arms(self) -> Array:
        count = len(self.series)
        kept = [
            np.empty(0) if series.earlier else series.latest
            for series in self.series.values()
        ]
        groups, columns = np.array(list(self.series)).T
        levels = np.zeros(count, dtype=int)
        for column, trends in self.trends.items():
            levels[columns == column] = trends.sorted_levels(groups[columns == column])
        room = longest_ranked(count)
        ranked = [values if values.size <= room else values[:0] for values in kept]
        sizes = np.array([values.size for values in ranked])
        part = Arranged(sizes, np.concatenate(ranked), sorted_levels=levels)
        (factors,) = variance_factors([part], [None], gated=True)
        for place, series in enumerate(self.series.values()):
            too_long = series.earlier or series.latest.size > room
            if too_long and levels[place] < FEWEST_SORTED_LEVELS:
                factors[place] = series.counts().factor_of_bins(count)
        return floats(factors)
