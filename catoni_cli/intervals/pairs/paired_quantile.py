"""A confidence interval for a quantile of the differences, or ratios, within matched pairs (X, Y).

If the pairs are independent and identically distributed, so are the values X - Y, or X / Y. So
the interval for a quantile of one sample applies to them. A quantile of the differences is not
the difference of the two groups' quantiles.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from catoni_cli.intervals.comparing.two_samples import decimal_contrast
from catoni_cli.intervals.method import ConfidenceLimits, Method
from catoni_cli.intervals.pairs.paired_samples import PairedSamples
from catoni_cli.intervals.quantiles.quantile import OrderStatistics, sample_quantiles
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.applied_theorem import AppliedTheorem
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.supported_ranges import MAX_SCALE
from catoni_cli.numerics.arrays import Array, floats


@dataclass(frozen=True)
class PairedQuantile(Method[PairedSamples]):
    """Applies the method for one quantile to the pairs' differences or ratios."""

    base: OrderStatistics  # its assumptions describe the differences or the ratios
    ratio: bool

    method = OrderStatistics.method

    @property
    def assumes(self) -> str:
        return self.base.assumes

    def compute_limits(self, data: PairedSamples, level: Level) -> ConfidenceLimits:
        """Return the confidence limits, with the same quantile of X and of Y beside them."""
        limits = self.base.compute_limits(self._contrasts(data), level)
        arm_quantiles = [
            sample_quantiles(Samples(midpoints, data.offsets, data.counts), self.base.q)
            for midpoints in (data.lowest + data.highest) / 2
        ]
        return replace(limits, arm_estimates=floats(arm_quantiles))

    def applied_theorems_for(
        self, data: PairedSamples, level: Level
    ) -> list[AppliedTheorem]:
        """Return the base's theorem, for --explain."""
        return self.base.applied_theorems_for(self._contrasts(data), level)

    def size_to_decide(
        self, data: PairedSamples, ends: ConfidenceLimits, gate: Gate, level: Level
    ) -> Array:
        """Estimate the number of pairs that would decide the gate."""
        return self.base.size_to_decide(self._contrasts(data), ends, gate, level)

    def _contrasts(self, data: PairedSamples) -> Samples:
        """Return each pair's difference or ratio."""
        bounds = data.quotient_bounds if self.ratio else data.difference_bounds
        # Rounding must not put a value outside the range.
        low, high = self.base.assumptions.low, self.base.assumptions.high
        lowest, highest = (np.clip(values, low, high) for values in bounds)
        return Samples.from_bounds(lowest, highest, data.offsets, data.counts)


@lru_cache(maxsize=64)  # samples are solved together if they get the same object
def paired_quantile(assumptions: Assumptions, q: float, ratio: bool) -> PairedQuantile:
    """Return the method for the q quantile. `assumptions` describe each value of a pair."""
    endpoints = floats([assumptions.low, assumptions.high])
    low, high = decimal_contrast(endpoints, endpoints[::-1], ratio).tolist()
    if ratio and assumptions.low <= 0:  # a baseline may then be arbitrarily near 0
        low, high = 0 if assumptions.low == 0 else -math.inf, math.inf
    if high > MAX_SCALE:
        high = math.inf
    return PairedQuantile(OrderStatistics(assumptions.with_range(low, high), q), ratio)
