"""Whether streams, of which only counts are left, reject a stated variance."""

import math

import numpy as np

from catoni_cli.intervals.means.evidence import first_rejection
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.streams.bets import VarianceBets
from catoni_cli.intervals.streams.tallies import NOTHING, Tally
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.numerics.arrays import Array, quiet


class VarianceEvidence:
    def __init__(self, variance: float) -> None:
        self._known, self._bets = Assumptions(variance=variance), VarianceBets(variance)

    @quiet
    def extended(self, tally: Tally, values: Array) -> Tally:
        """With more of the values that were really seen."""
        return tally.extended(self._bets.split(values), 0, NOTHING)[0]

    def first_rejection(
        self, tallies: list[Tally], sizes: list[int]
    ) -> tuple[int, str] | None:
        """The first stream that rejects it, and why. A size includes any filled values."""
        places = [place for place, tally in enumerate(tallies) if tally.points.size]
        if not places:
            return None
        samples = [self._sample(tallies[place], sizes[place]) for place in places]
        found = first_rejection(Samples.joined(samples), self._known)
        return found and (places[found[0]], found[1])

    def _sample(self, tally: Tally, n: int) -> Samples:
        counts = np.diff(tally.recent.cumsum().round(), prepend=0)
        mean = tally.points @ (counts / counts.sum())
        # The spread that the grid added is no evidence, and nor is a filled value.
        points = mean + (tally.points - mean) / math.sqrt(self._bets.inflation)
        points, counts = np.r_[points, mean], np.r_[counts, n - counts.sum()]
        return Samples(points[counts > 0], counts=counts[counts > 0])
