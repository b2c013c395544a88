"""The rates still in question, and the curves of constant contrast across them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from catoni_cli.numerics.arrays import Array, Numbers, floats


@dataclass(frozen=True)
class Scale:
    """A scale for rates on which the contrast is a difference."""

    of_rate: Callable[[Numbers], Array]
    to_rate: Callable[[Numbers], Array]

    def contrast(self, first: Array, second: Array) -> Array:
        return floats(self.of_rate(first) - self.of_rate(second))

    def shifted(self, rates: Numbers, contrast: Array) -> Array:
        """The rates that exceed these by `contrast`, kept within [0, 1]."""
        return floats(np.clip(self.to_rate(self.of_rate(rates) + contrast), 0, 1))


DIFFERENCE = Scale(floats, floats)
RATIO = Scale(lambda rate: np.log(floats(rate)), lambda log: np.exp(floats(log)))


@dataclass(frozen=True)
class Box:
    """For each comparison, the first rate is in [low1, high1], and the second in [low2, high2]."""

    scale: Scale
    low1: Array
    high1: Array
    low2: Array
    high2: Array

    def take(self, owners: Array) -> "Box":
        sides = self.low1, self.high1, self.low2, self.high2
        return Box(self.scale, *(side[owners] for side in sides))

    @property
    def least_contrast(self) -> Array:
        return self.scale.contrast(self.low1, self.high2)

    def up_to(self, contrast: Array) -> "Box":
        """The least box that keeps every point with at most this contrast."""
        return replace(
            self,
            high1=np.minimum(self.high1, self.scale.shifted(self.high2, contrast)),
            low2=np.maximum(self.low2, self.scale.shifted(self.low1, -contrast)),
        )

    def curve(self, contrast: Array, places: Array) -> tuple[Array, Array]:
        """Both rates along the curve of this contrast, which crosses from place 0 to 1.

        Any point of the box with a smaller contrast has a point of the curve whose
        first rate is no lower, and whose second is no higher.
        """
        scale = self.scale
        start = np.maximum(
            scale.of_rate(self.low2), scale.of_rate(self.low1) - contrast
        )
        stop = np.minimum(
            scale.of_rate(self.high2), scale.of_rate(self.high1) - contrast
        )
        second = np.clip(scale.to_rate(start + places * (stop - start)), 0, 1)
        return scale.shifted(second, contrast), second
