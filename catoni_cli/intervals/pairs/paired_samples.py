"""Samples of matched pairs, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catoni_cli.intervals.sample import Samples, edges_and_counts, rows_of
from catoni_cli.numerics import decimals
from catoni_cli.numerics.arrays import Array, floats, quiet


@dataclass(frozen=True, eq=False)
class PairedSamples:
    """Sample i is columns edges[i]:edges[i + 1]. Each column bounds the two values of a pair.

    It stands for `counts` equal pairs, or for one.
    """

    least: Array
    most: Array
    edges: Array
    counts: Array | None = None

    zero_one = False

    @classmethod
    def joined(cls, parts: Sequence["PairedSamples"]) -> "PairedSamples":
        if len(parts) == 1:
            return parts[0]
        least = most = np.hstack([part.least for part in parts])
        if any(part.filled for part in parts):
            most = np.hstack([part.most for part in parts])
        return cls(least, most, *edges_and_counts(parts))

    def __len__(self) -> int:
        return self.edges.size - 1

    @cached_property
    def n(self) -> Array:
        if self.counts is None:
            return floats(np.diff(self.edges))
        return floats(np.add.reduceat(self.counts, self.edges[:-1]))

    @property
    def sizes(self) -> Array:
        return self.n

    @cached_property
    def filled(self) -> bool:
        return self.most is not self.least and not np.array_equal(self.least, self.most)

    @property
    def low(self) -> "PairedSamples":
        """The filling that makes the first values least, beside the second."""
        return self._filling(self.least, self.most)

    @property
    def high(self) -> "PairedSamples":
        return self._filling(self.most, self.least)

    @cached_property
    def middles(self) -> Array:
        """The means of the first values, and those of the second."""
        pairs = self._midway if self.counts is None else self._midway * self.counts
        return floats(np.add.reduceat(pairs, self.edges[:-1], axis=1) / self.n)

    @property
    @quiet
    def ratios(self) -> Array:
        """The first total over the second; NaN if that is no number."""
        ratios = self.middles[0] / self.middles[1]
        return np.where(np.isfinite(ratios), ratios, np.nan)

    @property
    @quiet
    def ratio_errors(self) -> Array:
        """The standard errors of `ratios`, by the delta method."""
        first, second = self._midway
        residuals = np.repeat(-np.nan_to_num(self.ratios), np.diff(self.edges))
        residuals *= second
        residuals += first
        spread = Samples(residuals, self.edges, self.counts).sd
        errors = spread / np.sqrt(self.n) / np.abs(self.middles[1])
        return np.where(np.isnan(self.ratios), np.nan, errors)

    @cached_property
    def differences(self) -> Samples:
        return self.less(1.0)

    def less(self, times: float) -> Samples:
        """Each first value, less so many times the second."""
        least = decimals.difference(self.least[0], times * self.most[1])
        most = decimals.difference(self.most[0], times * self.least[1])
        return Samples.between(least, most, self.edges, self.counts)

    def take(self, indices: Array) -> "PairedSamples":
        if np.array_equal(indices, np.arange(len(self))):
            return self
        rows, edges = rows_of(self.edges, indices)
        least = self.least[:, rows]
        most = self.most[:, rows] if self.filled else least
        counts = None if self.counts is None else self.counts[rows]
        return PairedSamples(least, most, edges, counts)

    def constant_at(
        self, value: float, opposite: float, least: float
    ) -> "PairedSamples":
        """For one sample: another, no smaller than `least`, in which every pair is this."""
        pair = floats([[value], [opposite]])
        return PairedSamples(pair, pair, np.array([0, 1]), np.maximum(self.n, least))

    def _filling(self, firsts: Array, seconds: Array) -> "PairedSamples":
        if not self.filled:
            return self
        pairs = np.stack([firsts[0], seconds[1]])
        return PairedSamples(pairs, pairs, self.edges, self.counts)

    @property
    def _midway(self) -> Array:
        return (self.least + self.most) / 2 if self.filled else self.least
