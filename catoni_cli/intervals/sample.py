"""A sample and its stable summary statistics."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.bounds.inequality import checked_size
from catoni_cli.errors import MAX_VALUE, InputError
from catoni_cli.numerics.arrays import Array, floats, require
from catoni_cli.numerics.blocks import BLOCK, over_blocks
from catoni_cli.numerics.quadrature import condensed

_DIRECT = 4096  # up to here, sums run over the values themselves


class Sample:
    """With `overwrite`, the caller's array may be reordered, which saves a copy."""

    n: int
    mean: float
    smallest: float
    largest: float

    def __init__(self, values: ArrayLike, *, overwrite: bool = False) -> None:
        values = floats(values)
        if values.ndim != 1 or values.size == 0:
            raise InputError(
                "a sample is a one-dimensional array with at least one value"
            )
        self.values, self.n, self._overwrite = values, values.size, overwrite
        self._in_order = False
        if (
            self.n <= 2 * BLOCK
        ):  # cheap at this size, and row order then changes not even the last bit
            self._sort()
            self.smallest, self.largest = float(self.values[0]), float(self.values[-1])
            self._check()
            mean = float(self.values.sum()) / self.n
        else:
            lows, highs, sums = floats(
                over_blocks(lambda x: (x.min(), x.max(), x.sum()), values)
            ).T
            self.smallest, self.largest = float(lows.min()), float(highs.max())
            self._check()
            mean = math.fsum(sums / BLOCK) / self.n * BLOCK
        self.mean = min(max(mean, self.smallest), self.largest)

    def _check(self) -> None:
        if not -MAX_VALUE <= self.smallest <= self.largest <= MAX_VALUE:
            raise InputError(
                f"a sample's values must be numbers of size at most {MAX_VALUE:g}"
            )

    def _sort(self) -> None:
        if not self._in_order:
            self.values = self.values if self._overwrite else self.values.copy()
            self.values.sort()
            self._in_order = True

    @property
    def constant(self) -> bool:
        return self.smallest == self.largest

    def _scaled_moment(self, squarings: int) -> float:
        """The mean of ((x - mean) / spread)^(2^squarings), which cannot overflow."""

        def total(block: Array) -> float:
            terms = (block - self.mean) / (self.largest - self.smallest)
            for _ in range(squarings):
                terms *= terms
            return float(terms.sum())

        return math.fsum(over_blocks(total, self.values)) / self.n

    @cached_property
    def sd(self) -> float:
        """The root of the unbiased variance; 0 for a single value."""
        if self.constant:
            return 0.0
        return (self.largest - self.smallest) * math.sqrt(
            self._scaled_moment(1) * self.n / (self.n - 1)
        )

    @cached_property
    def kurtosis(self) -> float:
        return (
            1.0
            if self.constant
            else self._scaled_moment(2) / self._scaled_moment(1) ** 2
        )

    def atoms(self, level: float) -> tuple[Array, Array | None]:
        """Sorted points and their counts (None for one each) that stand for the sample in Gaffke's test.

        At level L the test is far from linear in at most about 2 L extreme values, so more are kept exact.
        """
        self._sort()
        exact = 256 + int(16 * level)
        if self.n > max(_DIRECT, 4 * exact):
            return condensed(self.values, exact)
        starts = np.flatnonzero(self.values[1:] != self.values[:-1]) + 1
        if 8 * (starts.size + 1) > self.n:
            return self.values, None
        edges = np.concatenate(([0], starts, [self.n]))
        return self.values[edges[:-1]], floats(edges[1:] - edges[:-1])


class Summary(Sample):
    """A sample known only by its size and mean."""

    def __init__(self, n: float, mean: float) -> None:
        self.n = int(checked_size(n))
        self.mean = self.smallest = self.largest = mean
        self._check()


class Successes(Sample):
    """A sample of zeros and ones, known by their counts."""

    def __init__(self, n: float, successes: float) -> None:
        self.n, self._successes = int(checked_size(n)), successes
        require(
            0 <= successes <= n and successes % 1 == 0,
            "successes must be a whole number from 0 to n",
        )
        self.mean, self.smallest, self.largest = (
            successes / n,
            float(successes == n),
            float(successes > 0),
        )

    def _scaled_moment(self, squarings: int) -> float:
        p, power = self.mean, 2**squarings
        return float(p * (1 - p) ** power + (1 - p) * p**power)

    def atoms(self, level: float) -> tuple[Array, Array | None]:
        return floats([0, 1]), floats([self.n - self._successes, self._successes])
