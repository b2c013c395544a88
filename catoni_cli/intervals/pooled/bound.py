"""The least sum of means in the region that the pooled test does not reject, from below.

The values have been weighted, and shifted so that none is negative. The symbols are those of
docs/theorems.md.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catoni_cli.intervals.bins import Bins
from catoni_cli.intervals.pooled.region import Cells
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.blocks import blocks

_NODES = np.r_[0, np.geomspace(0.01, 100, 60)]  # of t / s
_STRIDE = 1.15  # in s; half of it from the best s costs 0.3% of the margin
_SAMPLES_AT_ONCE = 32  # which keeps their tables in the cache


@dataclass(frozen=True, eq=False)
class Programme:
    bins: Bins
    cells: Cells
    budget: float  # C
    level: float  # the test rejects at p <= exp(-level)

    @cached_property
    def largest_step(self) -> float:
        """B: how far below 0 a value's r can be, for any means in the cells."""
        return float((self.cells.edges[:, -1] / self.bins.n).max())

    @quiet
    def least_sum(self) -> float:
        """Every s gives a bound, so climb from the one that would suit normal values."""
        bins, step = self.bins, self.largest_step
        gaps = (bins.least - bins.mean[:, None]) / (step * bins.n[:, None])
        error = step * math.sqrt(1 + (bins.counts * gaps**2).sum())
        largest = (1 - 1e-6) / step
        s = min(math.sqrt(2 * self.level) / _STRIDE / error, largest)
        best = self.bound_at(s)
        for stride in _STRIDE, 1 / _STRIDE:
            start = s
            while (found := self.bound_at(min(s * stride, largest))) > best:
                s, best = min(s * stride, largest), found
            if s != start:
                break
        return max(best, float(self.cells.edges[:, 0].sum()))

    def bound_at(self, s: float) -> float:
        parts = blocks(np.arange(self.bins.n.size), _SAMPLES_AT_ONCE)
        exponents = np.vstack([self.exponents(s, rows) for rows in parts])
        decay = np.sum([self.decay(s, rows) for rows in parts], axis=0)
        needed = -self.level - math.log(prefactor(decay, s * self.largest_step))
        centres = self.bins.mean
        sums = s * (self.cells.edges - centres[:, None])
        costs = self.cells.edge_costs
        return float(
            centres.sum() + dual_bound(sums, exponents, needed, costs, self.budget) / s
        )

    def exponents(self, s: float, rows: Array) -> Array:
        """f at each edge, from above."""
        bins = self.bins.take(rows)
        points, counts = bins.spread_out
        gaps = points[:, None, :] - self.cells.edges[rows, :, None]
        logs = np.log1p(gaps * (s / bins.n)[:, None, None])
        return floats(-np.einsum("kep,kp->ke", logs, counts))

    def decay(self, s: float, rows: Array) -> Array:
        """At each node, the sum of log(1 + (t rho)^2) / 2 on each sample's worst cell, from below."""
        bins, edges = self.bins.take(rows), self.cells.edges[rows, :, None]
        nearest = np.maximum(bins.least[:, None, :] - edges[:, 1:], 0)
        nearest += np.minimum(bins.most[:, None, :] - edges[:, :-1], 0)
        nearest *= (s / bins.n)[:, None, None]
        squares = (nearest / (1 + nearest)) ** 2
        second = np.einsum("kcp,kp->kc", squares, bins.counts)[..., None]
        fourth = np.einsum("kcp,kp->kc", squares**2, bins.counts)[..., None]
        # log(1 + t^2 x) / x is convex in x, so Jensen's inequality needs only these two sums.
        typical = fourth / second
        logs = second / typical * np.log1p(_NODES**2 * typical)
        return floats(np.where(fourth > 1e-200, logs, 0).min(axis=1).sum(axis=0) / 2)


def prefactor(decay: Array, sb: float) -> float:
    """A, from above. The integrand is convex in t^2, so it lies under those chords."""
    heights = np.exp(-decay) / (np.hypot(1, _NODES) * np.hypot(1 - sb, _NODES * sb))
    left, right = _NODES[:-1], _NODES[1:]
    chords = heights[:-1] + np.diff(heights) * (right + 2 * left) / (3 * (right + left))
    tail = np.exp(-decay[-1]) / (_NODES[-1] * sb)
    return min(float(chords @ (right - left) + tail) / math.pi * (1 + 1e-6), 1.0)


def dual_bound(
    values: Array, gains: Array, needed: float, costs: Array, budget: float
) -> float:
    """From below, the least total of one value from each row, or of mixtures of them, among
    those whose gains add up to `needed` and whose costs stay within `budget`.

    Any two prices that are not negative give a bound. It is concave in them, so the
    ellipsoid method finds good ones.
    """
    rows, best = np.arange(len(values)), -math.inf
    prices, shape = np.array([1.0, 0.1]), np.diag([400.0, 25.0])
    for _ in range(300):
        if prices.min() < 0:
            slope = floats(prices < 0)
        else:
            picks = rows, (values - prices[0] * gains + prices[1] * costs).argmin(1)
            slope = floats([needed - gains[picks].sum(), costs[picks].sum() - budget])
            best = max(best, float(values[picks].sum() + prices @ slope))
        step = shape @ slope
        room = slope @ step  # the square of what may still be gained
        if not room > 1e-9 and prices.min() >= 0:
            break
        step /= np.sqrt(room)
        prices = prices + step / 3
        shape = 4 / 3 * (shape - 2 / 3 * step[:, None] * step)
    return best
