"""Summarise a long sample by a few bins, from which a sum over its values can be bounded safely.

Binning is usually an approximation. Here each bin keeps its smallest value, its largest and its
mean, which is enough to bound the sum of a convex function from above, and that of a concave
function from below. So a confidence limit computed from the bins is still valid.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.sample import SampleView
from catoni_cli.numerics.arrays import Array, floats, run_starts


class Bins(NamedTuple):
    """The bins of one sample, as arrays of shape (bins,), or of several, as (samples, bins).

    Attributes:
        lowest: the smallest value in each bin.
        highest: the largest value in each bin.
        counts: the number of values in each bin.
        counts_at_highest: how many of them to move to `highest`, with the others moved to
            `lowest`, so that the bin keeps its mean. It need not be a whole number.
    """

    lowest: Array
    highest: Array
    counts: Array
    counts_at_highest: Array

    @classmethod
    def from_distances(
        cls, sample: SampleView, sign: int, endpoint: float, bin_count: int
    ) -> "Bins":
        """Bin the distances sign * (X - endpoint) of the values from an endpoint of their range.

        `sign` is 1 for the lower endpoint and -1 for the upper. There are at most bin_count + 1
        bins. A sample with no more than `bin_count` distinct values is kept exactly.
        """
        # A step of -1 reverses the order, so the distances increase for either sign.
        values = sign * (sample.sorted_values()[::sign] - endpoint)
        counts = (
            np.ones(values.size) if sample.counts is None else sample.counts[::sign]
        )
        starts = run_starts(values)
        values, counts = values[starts], np.add.reduceat(counts, starts)
        if values.size <= bin_count:
            return cls(values, values, counts, np.zeros(values.size))
        # The values move least if the density of bins follows the square root of the values'
        # density. So integrate that square root, and cut the integral into equal parts.
        increments = np.sqrt(np.diff(values)) * np.sqrt(counts[1:] + counts[:-1])
        integral = np.r_[0, np.cumsum(increments)]
        starts = run_starts(np.floor(bin_count * integral / integral[-1]))
        sizes = np.diff(starts, append=values.size)
        lowest, highest = values[starts], values[starts + sizes - 1]
        # A value that is a fraction f of the way up its bin sends f of its count to the top.
        widths = np.repeat(np.where(highest > lowest, highest - lowest, 1), sizes)
        moved_up = counts * ((values - np.repeat(lowest, sizes)) / widths)
        return cls(
            lowest, highest, *np.add.reduceat([counts, moved_up], starts, axis=1)
        )

    @classmethod
    def stacked(cls, rows: Sequence["Bins"]) -> "Bins":
        """Stack several samples' bins, one to a row. Short rows are padded with empty bins at 0."""
        table = np.zeros((4, len(rows), max(row.counts.size for row in rows)))
        for index, row in enumerate(rows):
            table[:, index, : row.counts.size] = row
        return cls(*table)

    def take(self, rows: Array) -> "Bins":
        """Return the stacked bins of the samples at these indices."""
        return Bins(*(table[rows] for table in self))

    def scaled(self, scales: Array) -> "Bins":
        """Return the bins of the values multiplied by `scales`, which must not be negative."""
        return self._replace(lowest=self.lowest * scales, highest=self.highest * scales)

    @property
    def spread_out(self) -> tuple[Array, Array]:
        """Points and their counts, with every value moved to an edge of its bin.

        The mean is unchanged, so by Jensen's inequality the sum of a convex function can only
        rise, and that of a concave function can only fall.
        """
        points = np.concatenate([self.lowest, self.highest], axis=-1)
        return points, np.concatenate(
            [self.counts - self.counts_at_highest, self.counts_at_highest], axis=-1
        )

    @property
    def n(self) -> Array:
        """The number of values in each sample."""
        return floats(self.counts.sum(axis=-1))

    @property
    def mean(self) -> Array:
        """The mean of each sample's binned values."""
        points, counts = self.spread_out
        return floats((points * (counts / self.n[..., None])).sum(axis=-1))
