"""The discrete distribution that a plan supposes the data to have, and samples from it.

A planned sample may have up to 1e15 values. On a few points, a sample of any size is
just a count for each point, so the real interval methods can be run on it cheaply.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from catoni_cli.intervals.sample import Samples, SampleView
from catoni_cli.model.gate import Gate
from catoni_cli.numerics.arrays import Array, floats, run_starts

_MEAN_BINS = 64  # enough to keep the variance to a fraction of a percent
_QUANTILE_BINS = 1000


class SupposedDistribution(NamedTuple):
    """A probability distribution on a few points."""

    points: Array  # in increasing order
    masses: Array  # the probability of each point

    @classmethod
    def without_zero_masses(cls, points: Array, masses: Array) -> Self:
        """Build the distribution, leaving out the points that cannot occur."""
        return cls(points[masses > 0], masses[masses > 0])

    @classmethod
    def bernoulli(cls, rate: float) -> Self:
        """Build the distribution that is 1 with probability `rate`, and otherwise 0."""
        return cls.without_zero_masses(floats([0, 1]), floats([1 - rate, rate]))

    @classmethod
    def normal(cls, mean: float, sd: float, cutoff: float) -> Self:
        """Discretise a normal distribution, out to `cutoff` standard deviations each way."""
        z_scores = np.linspace(-cutoff, cutoff, _MEAN_BINS + 1)
        densities = np.exp(-(z_scores**2) / 2)
        return cls(mean + sd * z_scores, densities / densities.sum())

    @classmethod
    def from_pilot(cls, pilot: SampleView, gate: Gate, *, for_quantiles: bool) -> Self:
        """Build a pilot sample's empirical distribution, binned if it has many distinct values."""
        values = pilot.sorted_values()
        counts = np.ones(values.size) if pilot.counts is None else pilot.counts
        starts = run_starts(values)
        points, counts = values[starts], np.add.reduceat(counts, starts)
        bins = _QUANTILE_BINS if for_quantiles else _MEAN_BINS
        if points.size > bins:
            # A gate on a quantile depends on the proportion on each side of its thresholds.
            boundaries = gate.thresholds if for_quantiles else ()
            points, counts = _merge_into_bins(points, counts, pilot.n, bins, boundaries)
        return cls(points, counts / pilot.n)

    @property
    def mean(self) -> float:
        return float(self.points @ self.masses)

    @property
    def sd(self) -> float:
        """The standard deviation."""
        # Dividing by the range keeps the squares from overflowing or underflowing.
        scale = float(np.ptp(self.points)) or 1.0
        scaled_deviations = (self.points - self.mean) / scale
        return scale * math.sqrt(self.masses @ scaled_deviations**2)

    def quantile(self, q: float) -> float:
        """Return the smallest point at which the cumulative probability reaches q."""
        # The sum of the masses can round to just below q.
        index = int(np.searchsorted(np.cumsum(self.masses), q * (1 - 1e-12)))
        return float(self.points[min(index, self.points.size - 1)])

    def proportional_sample(self, n: float, *, whole_counts: bool) -> Samples:
        """Return one sample of size n that holds each point in proportion to its mass.

        With fractional counts, the width of the sample's interval is smooth in n.
        """
        # Counts are multiples of a power of two, so that they add up to n exactly.
        grain = 1.0 if whole_counts else 2.0 ** min(math.floor(math.log2(n)) - 50, 0)
        cumulative = np.minimum(np.round(np.cumsum(self.masses) * n / grain) * grain, n)
        counts = np.diff(np.r_[0, cumulative[:-1], n])
        return Samples(self.points[counts > 0], counts=counts[counts > 0])

    def samples_with_counts(self, counts: Array) -> Samples:
        """Return a batch of samples, in which sample i holds point j counts[i, j] times."""
        sample_indices, point_indices = np.nonzero(counts)
        offsets = np.r_[0, np.cumsum(np.bincount(sample_indices))]
        nonzero_counts = floats(counts[sample_indices, point_indices])
        return Samples(self.points[point_indices], offsets, nonzero_counts)


def _merge_into_bins(
    points: Array, counts: Array, n: float, bins: int, boundaries: Sequence[float]
) -> tuple[Array, Array]:
    """Merge sorted points into about `bins` bins, and return each bin's mean and count.

    The bins are equally wide in the logit of the cumulative proportion, so the fewest
    values are merged in the tails, which matter most. No bin straddles a boundary.
    """
    proportion_below = (np.cumsum(counts) - counts / 2) / n
    logits = np.log(proportion_below / (1 - proportion_below))
    bin_numbers = np.floor((logits - logits[0]) / np.ptp(logits) * (bins - 1))
    for boundary in boundaries:
        bin_numbers += np.sign(points - boundary)
    firsts = run_starts(bin_numbers)
    lasts = np.r_[firsts[1:], points.size] - 1
    bin_counts = np.add.reduceat(counts, firsts)
    bin_means = np.add.reduceat(points * (counts / n), firsts) / (bin_counts / n)
    # Rounding must not move a mean out of its bin.
    return np.clip(bin_means, points[firsts], points[lasts]), bin_counts
