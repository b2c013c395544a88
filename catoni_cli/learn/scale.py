"""Choose the scale alpha of Catoni's estimate of a mean loss.

Catoni's estimate down-weights the losses that are further than about 1 / alpha from it.
The usual choice is alpha = sqrt(2 L / n) / sd, where n is the number of losses, sd is
their standard deviation, and L = log(2 / eps). When the user states no variance, sd is
estimated from the losses by the rule in intervals/robust_scale.py, which is one reason
why a fit is not a guarantee.
"""

import math
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.robust_scale import alpha_for_sd, unit_alpha, winsorised_count
from catoni_cli.model.checks import log_level
from catoni_cli.numerics.arrays import Array, quiet, require

# The `sd_floor` for losses such as distances and squared residuals, whose standard
# deviation is rarely far below their median.
NONNEGATIVE_LOSS_SD_FLOOR = 0.05


class ScaleRule(NamedTuple):
    """The settings from which alpha is computed for any array of losses."""

    eps: float
    sd: float | None = None  # as stated by the user; None to estimate it
    # The smallest sd, as a fraction of the median loss. On a few rows, a fit can make
    # its losses all but equal, such as 1, 1, 1, and alpha would then grow without end.
    sd_floor: float = 1e-6

    @classmethod
    @quiet
    def from_variance(
        cls, eps: float, variance: float | None, unit: float = 1.0, power: int = 1
    ) -> "ScaleRule":
        """Build the rule from the user's eps and variance, which may be None.

        The variance is in the data's units. A fit that divides the data by `unit`, and
        whose loss is a distance to the given `power`, divides its losses by unit^power.
        """
        log_level(eps)  # called only to refuse a bad eps
        if variance is None:
            return cls(eps)
        require(
            0 < variance < math.inf,
            "the variance of a loss must be above 0; leave it out to have it estimated",
        )
        sd = math.sqrt(variance) / np.float64(unit) ** power
        return cls(eps, float(np.clip(sd, 1e-150, 1e150)))

    def clip_count(self, n: int) -> int:
        """How many of n values to treat as outliers on each side: L, or at most a fifth."""
        return int(winsorised_count(n, self.eps))

    def unit_alpha(self, n: int) -> float:
        """The alpha for n losses whose standard deviation is 1."""
        return float(unit_alpha(n, self.eps))

    def alpha(self, losses: Array) -> float:
        """The scale for these losses, from the stated sd or else from a robust estimate."""
        n = losses.size
        clipped = self.clip_count(n)
        median, low, high = _order_statistics(
            losses, (n // 2, clipped, n - 1 - clipped)
        )
        smallest_sd = self.sd_floor * abs(median)
        if self.sd is not None:
            return self.unit_alpha(n) / max(self.sd, smallest_sd)
        sd = max(_winsorised_sd(losses, low, high), smallest_sd)
        # With all but a few losses at 0, such as nine zeros and a 5, sd is still 0. A
        # tiny fraction of the largest loss then stands in.
        largest = max(-float(losses.min()), float(losses.max())) or 1.0
        sd = sd or 1e-16 * largest
        return float(alpha_for_sd(n, self.eps, sd, largest))


def _order_statistics(values: Array, ranks: tuple[int, ...]) -> list[float]:
    """The values that would be at these indices after a sort."""
    partitioned = values.copy()
    statistics = []
    # One rank at a time is NumPy's fast case.
    for rank in ranks:
        partitioned.partition(rank)
        statistics.append(float(partitioned[rank]))
    return statistics


def _winsorised_sd(values: Array, low: float, high: float) -> float:
    """The standard deviation of the values after clipping them to [low, high]."""
    if high > low:
        # Rescaling to [0, 1] first keeps the squares from overflowing.
        width = high - low
        return width * float(np.std((np.clip(values, low, high) - low) / width))
    return 0.0
