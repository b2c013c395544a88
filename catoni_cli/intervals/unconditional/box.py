"""The rectangle of rates (p1, p2) to be searched, and the curves of constant contrast across it.

The contrast is p1 - p2 for a difference, and log p1 - log p2 for a ratio, so one search
serves both. The rectangle, or box, holds the true rates with very high probability. See the
proof of `unconditional` in docs/theorems/comparisons.md.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from catoni_cli.numerics.arrays import Array, Numbers, floats


@dataclass(frozen=True)
class RateScale:
    """A transformation of rates, and its inverse, under which the contrast is a difference."""

    of_rate: Callable[[Numbers], Array]
    to_rate: Callable[[Numbers], Array]

    def contrast(self, rates1: Array, rates2: Array) -> Array:
        return floats(self.of_rate(rates1) - self.of_rate(rates2))

    def shifted(self, rates: Numbers, contrast: Array) -> Array:
        """Return the rates that exceed these by `contrast` on this scale, clipped to [0, 1]."""
        return floats(np.clip(self.to_rate(self.of_rate(rates) + contrast), 0, 1))


DIFFERENCE = RateScale(floats, floats)
RATIO = RateScale(lambda rate: np.log(floats(rate)), lambda log: np.exp(floats(log)))


@dataclass(frozen=True)
class RateBox:
    """One box for each comparison: p1 lies in [low1, high1], and p2 in [low2, high2]."""

    scale: RateScale
    low1: Array
    high1: Array
    low2: Array
    high2: Array

    def take(self, indices: Array) -> "RateBox":
        sides = self.low1, self.high1, self.low2, self.high2
        return RateBox(self.scale, *(side[indices] for side in sides))

    @property
    def min_contrast(self) -> Array:
        """The smallest contrast at any point of each box."""
        return self.scale.contrast(self.low1, self.high2)

    def cropped_to(self, max_contrast: Array) -> "RateBox":
        """Return the smallest boxes that keep every point with at most this contrast."""
        return replace(
            self,
            high1=np.minimum(self.high1, self.scale.shifted(self.high2, max_contrast)),
            low2=np.maximum(self.low2, self.scale.shifted(self.low1, -max_contrast)),
        )

    def curve(self, contrast: Array, positions: Array) -> tuple[Array, Array]:
        """Return the rates (p1, p2) at positions on the curve that has this contrast.

        The curve enters the box at position 0 and leaves it at 1, with both rates rising.
        For any point of the box with a smaller contrast, the curve has a point whose p1 is
        no lower and whose p2 is no higher. So ruling out the curve rules out those too.
        """
        scale = self.scale
        # The range of p2, on the scale, over which both rates are inside the box.
        start = np.maximum(
            scale.of_rate(self.low2), scale.of_rate(self.low1) - contrast
        )
        stop = np.minimum(
            scale.of_rate(self.high2), scale.of_rate(self.high1) - contrast
        )
        rates2 = np.clip(scale.to_rate(start + positions * (stop - start)), 0, 1)
        return scale.shifted(rates2, contrast), rates2
