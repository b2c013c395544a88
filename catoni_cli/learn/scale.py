"""Choose the scale alpha of Catoni's estimate for a set of losses."""

import math
from typing import NamedTuple

import numpy as np

from catoni_cli.model.checks import log_level
from catoni_cli.numerics.arrays import Array, quiet, require

# For losses that are sizes, whose spread is rarely far below their median.
SIZE_FLOOR = 0.05


class ScaleRule(NamedTuple):
    """alpha = sqrt(2 L / (n v)), where v is stated, or else is the variance with the extremes clipped."""

    eps: float
    sd: float | None = None
    # The least sd, as a share of the median loss. On a few rows, a fit can make its
    # losses all but equal, and alpha would then grow without end.
    floor: float = 1e-6

    @classmethod
    @quiet
    def of(
        cls, eps: float, variance: float | None, unit: float = 1.0, power: int = 1
    ) -> "ScaleRule":
        """For losses that are the `power` of a distance measured in `unit`s."""
        log_level(eps)
        if variance is None:
            return cls(eps)
        require(
            0 < variance < math.inf,
            "the variance of a loss must be above 0; leave it out to have it estimated",
        )
        sd = math.sqrt(variance) / np.float64(unit) ** power
        return cls(eps, float(np.clip(sd, 1e-150, 1e150)))

    def clip_count(self, n: int) -> int:
        return min(math.ceil(math.log(2 / self.eps)), n // 5)

    def unit_alpha(self, n: int) -> float:
        return math.sqrt(2 * math.log(2 / self.eps) / n)

    def alpha(self, losses: Array) -> float:
        n, count = losses.size, self.clip_count(losses.size)
        ordered = losses.copy()
        picked = []
        # One rank at a time is NumPy's fast case.
        for rank in (n // 2, count, n - 1 - count):
            ordered.partition(rank)
            picked.append(float(ordered[rank]))
        median, low, high = picked
        if self.sd is not None:
            return self.unit_alpha(n) / max(self.sd, self.floor * abs(median))
        sd, width = 0.0, high - low
        if high > low:
            sd = width * float(np.std((np.clip(losses, low, high) - low) / width))
        sd = max(sd, self.floor * abs(median))
        # With all but a few losses at 0, a tiny share of the largest one stands in.
        largest = max(-float(losses.min()), float(losses.max())) or 1.0
        return self.unit_alpha(n) / max(sd or 1e-16 * largest, 1e-250 * largest, 1e-280)
