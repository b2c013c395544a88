"""Stand in for a long sample by a few bins, with which a sum can be bounded on either side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.sample import Sample
from catoni_cli.numerics.arrays import Array, floats, run_starts


class Bins(NamedTuple):
    """Each holds `counts` values from `least` to `most`.

    Move `raised` of them to `most` and the rest to `least`, and their mean is unchanged.
    That can only raise the sum of a convex function.
    """

    least: Array
    most: Array
    counts: Array
    raised: Array

    @classmethod
    def of_distances(cls, sample: Sample, sign: int, end: float, bins: int) -> "Bins":
        """Of sign * (X - end), in this many bins or one more. Fewer distinct values stay exact."""
        values = sign * (sample.in_order()[::sign] - end)
        counts = (
            np.ones(values.size) if sample.counts is None else sample.counts[::sign]
        )
        starts = run_starts(values)
        values, counts = values[starts], np.add.reduceat(counts, starts)
        if values.size <= bins:
            return cls(values, values, counts, np.zeros(values.size))
        # Bins as dense as the root of the values' density move the values least.
        steps = np.sqrt(np.diff(values)) * np.sqrt(counts[1:] + counts[:-1])
        places = np.r_[0, np.cumsum(steps)]
        starts = run_starts(np.floor(bins * places / places[-1]))
        sizes = np.diff(starts, append=values.size)
        least, most = values[starts], values[starts + sizes - 1]
        widths = np.repeat(np.where(most > least, most - least, 1), sizes)
        raised = counts * ((values - np.repeat(least, sizes)) / widths)
        return cls(least, most, *np.add.reduceat([counts, raised], starts, axis=1))

    @classmethod
    def stacked(cls, rows: Sequence["Bins"]) -> "Bins":
        """A row for each sample; empty bins at 0 pad the short ones."""
        table = np.zeros((4, len(rows), max(row.counts.size for row in rows)))
        for index, row in enumerate(rows):
            table[:, index, : row.counts.size] = row
        return cls(*table)

    def take(self, rows: Array) -> "Bins":
        return Bins(*(table[rows] for table in self))

    def times(self, scales: Array) -> "Bins":
        return self._replace(least=self.least * scales, most=self.most * scales)

    @property
    def spread_out(self) -> tuple[Array, Array]:
        """Points and their counts, with every value moved to an edge of its bin."""
        points = np.concatenate([self.least, self.most], axis=-1)
        return points, np.concatenate([self.counts - self.raised, self.raised], axis=-1)

    @property
    def n(self) -> Array:
        return floats(self.counts.sum(axis=-1))

    @property
    def mean(self) -> Array:
        points, counts = self.spread_out
        return floats((points * (counts / self.n[..., None])).sum(axis=-1))
