"""Test whether the values of a stream contradict the variance that the user stated.

A confidence sequence that rests on too small a variance is not valid, so `watch` checks the
variance when it has a gate. The test is the one for finished samples, in `means/assumption_checks.py`.
A stream keeps only a tally, which is its counts on a grid, so a sample is rebuilt from that.
"""

import math

import numpy as np

from catoni_cli.intervals.means.assumption_checks import first_rejection
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.streams.bets import VarianceBets
from catoni_cli.intervals.streams.tallies import EMPTY_ARRAY, GridTally
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.numerics.arrays import Array, quiet


class VarianceEvidence:
    """Tallies streams' values, and tests a stated variance against the tallies."""

    def __init__(self, variance: float) -> None:
        self._assumptions = Assumptions(variance=variance)
        self._bets = VarianceBets(variance)  # used only for its grid

    @quiet
    def add_values(self, tally: GridTally, values: Array) -> GridTally:
        """Return the tally with these values added. They must be observed ones, and not filled in."""
        # With no looks, the size so far is not needed, and every count stays in `recent`.
        split = self._bets.split_on_grid(values)
        new_tally, _ = tally.add_values(split, n=0, look_sizes=EMPTY_ARRAY)
        return new_tally

    def first_rejection(
        self, tallies: list[GridTally], sizes: list[int]
    ) -> tuple[int, str] | None:
        """Return the index of the first stream that rejects the variance and a message, or None.

        `sizes` has each stream's number of values, including any that were filled in.
        """
        indices = [index for index, tally in enumerate(tallies) if tally.points.size]
        if not indices:
            return None
        samples = [self._to_sample(tallies[index], sizes[index]) for index in indices]
        rejection = first_rejection(Samples.joined(samples), self._assumptions)
        if rejection is None:
            return None
        position, message = rejection
        return indices[position], message

    def _to_sample(self, tally: GridTally, n: int) -> Samples:
        """Rebuild a sample of `n` values from a tally."""
        # Rounding the cumulative counts makes them whole numbers with the right total.
        counts = np.diff(tally.recent.cumsum().round(), prepend=0)
        mean = tally.points @ (counts / counts.sum())
        # The spread that the grid added is no evidence against the variance, so shrink it away.
        points = mean + (tally.points - mean) / math.sqrt(self._bets.variance_inflation)
        # Nor is a missing value, so each of those is put at the mean.
        points = np.r_[points, mean]
        counts = np.r_[counts, n - counts.sum()]
        return Samples(points[counts > 0], counts=counts[counts > 0])
