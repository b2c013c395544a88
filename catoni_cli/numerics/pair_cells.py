"""Stand in for many pairs (x, y) by a few points, for every p x + q y at once."""

from math import comb
from typing import NamedTuple

import numpy as np

from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.blocks import BLOCK, in_parallel

_STEPS = 16  # of the grid, from 0 to the furthest that a pair may lie on each axis
_SHAPE = (2 * _STEPS + 1, _STEPS + 1)
_CELLS = _SHAPE[0] * _SHAPE[1]
_LEAST_VARIANCE = 1e-12  # of a step squared; above what rounding leaves
_TINY = 1e-300


class PairCells(NamedTuple):
    """The cells of a grid in (u, v), where (x, y) = `axes` @ (u, v)."""

    axes: Array
    centres: Array
    counts: Array
    moments: Array  # [i, j] is the mean of du^i dv^j, about each cell's centre

    @quiet
    def rule(self, p: Array, q: Array, least: Array) -> tuple[Array, Array]:
        """Points and weights, a row for each p and q, at which no p x + q y is below `least`.

        Each cell gives the two that share the first three moments of p x + q y (Gauss's rule).
        """
        slopes = np.column_stack([p, q]) @ self.axes
        step = np.abs(slopes).max(axis=1, keepdims=True) + _TINY
        by_u, by_v = np.hsplit(slopes / step, 2)
        mean, second, third = (
            sum(
                comb(order, i)
                * by_u**i
                * by_v ** (order - i)
                * self.moments[i, order - i]
                for i in range(order + 1)
            )
            for order in (1, 2, 3)
        )
        variance = np.maximum(second - mean**2, _LEAST_VARIANCE)
        skew = (third - 3 * mean * second + 2 * mean**3) / (2 * variance)
        half_gap = np.sqrt(skew**2 + variance)
        upper_share = (1 - skew / half_gap) / 2
        middle = slopes @ self.centres + step * (mean + skew)
        lower, upper = middle - step * half_gap, middle + step * half_gap
        # Rounding can put a point too low. Raise it, but keep the cell's mean.
        upper -= (
            np.maximum(least - lower, 0) * (1 - upper_share) / (upper_share + _TINY)
        )
        return (
            np.maximum(np.hstack([lower, upper]), least),
            np.hstack([self.counts * (1 - upper_share), self.counts * upper_share]),
        )


@quiet
def condensed_pairs(
    pairs: Array, counts: Array | None, rarity: float
) -> tuple[Array, PairCells]:
    """For pairs that are not negative: the places of those to keep exact, and cells for the rest.

    Whatever p and q are, no pair in a cell has over 4 / `rarity` of the cells' sum of (p x + q y)^2.
    """
    exact = np.empty(0, dtype=int)
    while True:
        found, share, cells = _one_round(pairs, counts, exact, rarity)
        exact = np.union1d(exact, found)
        # Otherwise those just found had set the scale, and the rest need their own.
        if not share > 0.5:
            return exact, cells


def _one_round(
    pairs: Array, counts: Array | None, exact: Array, rarity: float
) -> tuple[Array, float, PairCells]:
    """The pairs of high leverage, their leverages' sum, and the cells of the others."""
    starts = range(0, pairs.shape[1], BLOCK)

    def block(start: int) -> tuple[Array, Array | None, Array]:
        """Its pairs, with 0 for the exact ones; its counts; and where the exact ones are."""
        own = pairs[:, start : start + BLOCK]
        gone = exact[slice(*np.searchsorted(exact, [start, start + BLOCK]))] - start
        if gone.size:
            own = own.copy()
            own[:, gone] = 0
        return own, None if counts is None else counts[start : start + BLOCK], gone

    def triangle(start: int) -> Array:
        own, weights, _ = block(start)
        return _triangle(own if weights is None else own * np.sqrt(weights))

    # In u and v, the sum of products is 0, and each sum of squares is rarity * _STEPS^2.
    axes = _triangle(np.hstack(in_parallel(triangle, starts)))
    axes /= _STEPS * np.sqrt(rarity)
    (x_by_u, x_by_v), (_, y_by_v) = axes

    def tally(start: int) -> tuple[Array, float, Array]:
        (x, y), weights, gone = block(start)
        v = y / (y_by_v + _TINY)
        u = (x - x_by_v * v) / (x_by_u + _TINY)
        far = np.flatnonzero((np.abs(u) > _STEPS) | (v > _STEPS))
        squares = (u[far] ** 2 + v[far] ** 2) * (1 if weights is None else weights[far])
        row, column = np.rint(u), np.rint(v)
        cell = ((row + _STEPS) * _SHAPE[1] + column).astype(int)
        cell[far] = cell[gone] = _CELLS
        u -= row
        v -= column
        sums, by_u = np.zeros((4, 4, _CELLS)), weights
        for i in range(4):
            terms = by_u = _times(by_u, u) if i else by_u
            for j in range(4 - i):
                terms = _times(terms, v) if j else terms
                sums[i, j] = np.bincount(cell, terms, _CELLS + 1)[:-1]
        return start + far, squares.sum() / (rarity * _STEPS**2), sums

    found, shares, each = zip(*in_parallel(tally, starts), strict=True)
    sums = np.sum(each, axis=0)
    held = np.flatnonzero(sums[0, 0])
    centres = floats(np.unravel_index(held, _SHAPE)) - [[_STEPS], [0]]
    sizes = sums[0, 0, held]
    cells = PairCells(axes, centres, sizes, sums[..., held] / sizes)
    return np.concatenate(found), sum(shares), cells


def _times(weights: Array | None, values: Array) -> Array:
    return values if weights is None else weights * values


def _triangle(pairs: Array) -> Array:
    """The upper triangular T with T T' = pairs pairs'. Nothing overflows, and no squares cancel."""
    scales = np.abs(pairs).max(axis=1, keepdims=True) + _TINY
    x, y = pairs / scales
    length = np.sqrt(np.einsum("i,i", y, y))
    along = np.einsum("i,i", x, y) / (length + _TINY)
    x -= along / (length + _TINY) * y
    # The floor keeps what is only rounding inside the grid.
    across = np.sqrt(np.einsum("i,i", x, x)) + 1e-10 * along
    return floats(scales * [[across, along], [0, length]])
