"""A pilot's shape, and samples of any size that have it."""

import math
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.sample import Sample, Samples
from catoni_cli.model.gate import Gate
from catoni_cli.numerics.arrays import Array, floats, run_starts

_BINS = 64  # for a mean, whose variance they keep to a fraction of a percent
_QUANTILE_BINS = 1000


class Shape(NamedTuple):
    """A law on a few sorted points."""

    points: Array
    masses: Array

    @classmethod
    def of(cls, points: Array, masses: Array) -> "Shape":
        return cls(points[masses > 0], masses[masses > 0])

    @classmethod
    def of_rate(cls, rate: float) -> "Shape":
        return cls.of(floats([0, 1]), floats([1 - rate, rate]))

    @classmethod
    def normal(cls, mean: float, sd: float, reach: float) -> "Shape":
        """Cut off at `reach` standard deviations."""
        scores = np.linspace(-reach, reach, _BINS + 1)
        masses = np.exp(-(scores**2) / 2)
        return cls(mean + sd * scores, masses / masses.sum())

    @classmethod
    def of_pilot(cls, pilot: Sample, gate: Gate, *, for_quantiles: bool) -> "Shape":
        """Neighbouring values are merged, and the fewest in the tails, which matter most."""
        values = pilot.in_order()
        counts = np.ones(values.size) if pilot.counts is None else pilot.counts
        starts = run_starts(values)
        points, counts = values[starts], np.add.reduceat(counts, starts)
        bins = _QUANTILE_BINS if for_quantiles else _BINS
        if points.size > bins:
            below = (np.cumsum(counts) - counts / 2) / pilot.n
            logits = np.log(below / (1 - below))
            owners = np.floor((logits - logits[0]) / np.ptp(logits) * (bins - 1))
            for limit in gate.thresholds if for_quantiles else ():
                owners += np.sign(points - limit)  # keeps the share on each side
            starts = run_starts(owners)
            totals = np.add.reduceat(counts, starts)
            means = np.add.reduceat(points * (counts / pilot.n), starts) / (
                totals / pilot.n
            )
            lasts = np.r_[starts[1:], points.size] - 1
            points, counts = np.clip(means, points[starts], points[lasts]), totals
        return cls(points, counts / pilot.n)

    @property
    def mean(self) -> float:
        return float(self.points @ self.masses)

    @property
    def sd(self) -> float:
        spread = float(np.ptp(self.points)) or 1.0
        return spread * math.sqrt(
            self.masses @ ((self.points - self.mean) / spread) ** 2
        )

    def quantile(self, q: float) -> float:
        place = int(np.searchsorted(np.cumsum(self.masses), q * (1 - 1e-12)))
        return float(self.points[min(place, self.points.size - 1)])

    def scaled_to(self, n: float, *, whole: bool) -> Samples:
        """Each point in its proportion. Counts that need not be whole make margins smooth in n."""
        # A power of two, so that sums stay exact.
        grain = 1.0 if whole else 2.0 ** min(math.floor(math.log2(n)) - 50, 0)
        running = np.minimum(np.round(np.cumsum(self.masses) * n / grain) * grain, n)
        counts = np.diff(np.r_[0, running[:-1], n])
        return Samples(self.points[counts > 0], counts=counts[counts > 0])

    def samples(self, counts: Array) -> Samples:
        """One for each row of counts."""
        rows, places = np.nonzero(counts)
        edges = np.r_[0, np.cumsum(np.bincount(rows))]
        return Samples(self.points[places], edges, floats(counts[rows, places]))
