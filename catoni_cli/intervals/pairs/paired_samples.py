"""The data for a batch of samples of matched pairs (X, Y), and their summary statistics.

A pair may be two models' scores on one question, or one row's clicks and views. The samples
of a batch are stored end to end, so that a method can treat them all at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catoni_cli.intervals.sample import Samples, join_offsets_and_counts, locate_rows
from catoni_cli.model.supported_ranges import MAX_VALUE
from catoni_cli.numerics import decimals
from catoni_cli.numerics.arrays import Array, floats, quiet


@dataclass(frozen=True, eq=False)
class PairedSamples:
    """Several samples of pairs. Sample i is the columns offsets[i]:offsets[i + 1].

    `lowest` and `highest` have shape (2, columns), with X in row 0 and Y in row 1. They
    differ only where a value is missing: there they hold the least and the most that it
    could be. Each column stands for `counts` equal pairs, or for one if that is None.
    """

    lowest: Array
    highest: Array
    offsets: Array
    counts: Array | None = None

    # Other kinds of batch say here whether their values look like 0/1 data.
    zero_one = False

    @classmethod
    def joined(cls, parts: Sequence["PairedSamples"]) -> "PairedSamples":
        """Return one batch with the samples of several, in order."""
        if len(parts) == 1:
            return parts[0]
        lowest = np.hstack([batch.lowest for batch in parts])
        highest = lowest
        if any(batch.filled for batch in parts):
            highest = np.hstack([batch.highest for batch in parts])
        return cls(lowest, highest, *join_offsets_and_counts(parts))

    def __len__(self) -> int:
        return self.offsets.size - 1

    @cached_property
    def n(self) -> Array:
        """The number of pairs in each sample."""
        if self.counts is None:
            return floats(np.diff(self.offsets))
        return floats(np.add.reduceat(self.counts, self.offsets[:-1]))

    @property
    def sizes(self) -> Array:
        """The same as `n`, under the name that every kind of batch has."""
        return self.n

    @cached_property
    def filled(self) -> bool:
        """Whether any value is missing, and so known only to lie between two bounds."""
        return self.highest is not self.lowest and not np.array_equal(
            self.lowest, self.highest
        )

    @property
    def low(self) -> "PairedSamples":
        """The samples with each missing X at its lowest and each missing Y at its highest."""
        return self._fill_missing(x_from=self.lowest, y_from=self.highest)

    @property
    def high(self) -> "PairedSamples":
        """The samples with each missing X at its highest and each missing Y at its lowest."""
        return self._fill_missing(x_from=self.highest, y_from=self.lowest)

    @cached_property
    def means(self) -> Array:
        """The means of X and of Y, with shape (2, samples). A missing value counts as its midpoint."""
        pairs = self._midpoints
        if self.counts is not None:
            pairs = pairs * self.counts
        return floats(np.add.reduceat(pairs, self.offsets[:-1], axis=1) / self.n)

    @property
    @quiet
    def ratios(self) -> Array:
        """Each sample's mean of X over its mean of Y, or NaN if that is not finite."""
        ratios = self.means[0] / self.means[1]
        return np.where(np.isfinite(ratios), ratios, np.nan)

    @property
    @quiet
    def ratio_errors(self) -> Array:
        """The standard error of each ratio R by the delta method: sd(X - R Y) / (sqrt(n) |mean Y|)."""
        x, y = self._midpoints
        # X - R Y is built in place, since the arrays may be very long.
        residuals = np.repeat(-np.nan_to_num(self.ratios), np.diff(self.offsets))
        residuals *= y
        residuals += x
        residual_sd = Samples(residuals, self.offsets, self.counts).sd
        errors = residual_sd / np.sqrt(self.n) / np.abs(self.means[1])
        return np.where(np.isnan(self.ratios), np.nan, errors)

    @cached_property
    def differences(self) -> Samples:
        """The samples of X - Y."""
        return self.scaled_differences(1.0)

    @property
    def difference_bounds(self) -> tuple[Array, Array]:
        """The least and the most that each pair's X - Y can be, in the order of the pairs."""
        return (
            decimals.difference(self.lowest[0], self.highest[1]),
            decimals.difference(self.highest[0], self.lowest[1]),
        )

    @cached_property
    def quotient_bounds(self) -> tuple[Array, Array]:
        """The least and the most that each pair's X / Y can be. Y must not be negative.

        The division is in decimal arithmetic, so that 0.3 / 0.1 is 3.
        """

        def divide(x: Array, y: Array) -> Array:
            quotients = decimals.apply_to_decimals(decimals.PRECISE.divide, x, y)
            return np.clip(quotients, -MAX_VALUE, MAX_VALUE)

        if not self.filled:
            quotients = divide(*self.lowest)
            return quotients, quotients
        # Which Y gives the extreme depends on the sign of X.
        y_bounds = self.lowest[1], self.highest[1]
        return (
            np.minimum(*(divide(self.lowest[0], y) for y in y_bounds)),
            np.maximum(*(divide(self.highest[0], y) for y in y_bounds)),
        )

    def scaled_differences(self, factor: float) -> Samples:
        """Return the samples of X - factor * Y, for a factor that is not negative.

        The subtraction is in decimal arithmetic, so that 0.4 - 0.3 is 0.1.
        """
        lowest = decimals.difference(self.lowest[0], factor * self.highest[1])
        highest = decimals.difference(self.highest[0], factor * self.lowest[1])
        return Samples.from_bounds(lowest, highest, self.offsets, self.counts)

    def take(self, indices: Array) -> "PairedSamples":
        """Return the batch of the samples at these indices."""
        if np.array_equal(indices, np.arange(len(self))):
            return self
        columns, offsets = locate_rows(self.offsets, indices)
        lowest = self.lowest[:, columns]
        highest = self.highest[:, columns] if self.filled else lowest
        counts = None if self.counts is None else self.counts[columns]
        return PairedSamples(lowest, highest, offsets, counts)

    def constant_at(
        self, value: float, opposite: float, min_size: float
    ) -> "PairedSamples":
        """Return an extreme version of a single sample, to see if a gate can be refuted.

        Every pair in it is (value, opposite), and it has at least `min_size` pairs.
        """
        pair = floats([[value], [opposite]])
        return PairedSamples(pair, pair, np.array([0, 1]), np.maximum(self.n, min_size))

    def _fill_missing(self, x_from: Array, y_from: Array) -> "PairedSamples":
        """Return samples with nothing missing, taking X from one bound and Y from the other."""
        if not self.filled:
            return self
        pairs = np.stack([x_from[0], y_from[1]])
        return PairedSamples(pairs, pairs, self.offsets, self.counts)

    @property
    def _midpoints(self) -> Array:
        """The pairs, with each missing value halfway between its bounds."""
        return (self.lowest + self.highest) / 2 if self.filled else self.lowest
