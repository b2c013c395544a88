"""Summarise many pairs (x, y) by a few weighted points, for every combination p x + q y at once.

The confidence limits for a ratio of means test x - rho y at many ratios rho. To avoid a pass
over all the pairs for each one, the pairs are put on a grid once, and each cell keeps its
moments up to the third. Pairs of high leverage, which could dominate some p x + q y, are left
out of the grid and kept exact. See "`gaffke-ratio`" in docs/theorems/comparisons.md.

The grid's coordinates (u, v) are a linear map of (x, y), in which each cell is a unit square.
An array of pairs has the shape (2, pairs).
"""

from math import comb
from typing import NamedTuple

import numpy as np

from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.blocks import BLOCK_SIZE, parallel_map

# The grid covers |u| <= _GRID_RADIUS and 0 <= v <= _GRID_RADIUS.
_GRID_RADIUS = 16
_GRID_SHAPE = (2 * _GRID_RADIUS + 1, _GRID_RADIUS + 1)
_CELL_COUNT = _GRID_SHAPE[0] * _GRID_SHAPE[1]
# A floor on the variance within a cell, in the grid's units. It is above what rounding leaves.
_MIN_VARIANCE = 1e-12
_TINY = 1e-300  # added to a divisor that may be 0


class PairCells(NamedTuple):
    """The cells of the grid that hold any pairs.

    Attributes:
        axes: the (2, 2) matrix with (x, y) = axes @ (u, v).
        centres: each cell's centre (u, v), of shape (2, cells).
        counts: the number of pairs in each cell.
        moments: of shape (4, 4, cells). Entry [i, j] is the mean of du^i dv^j, for i + j <= 3,
            where du and dv are measured from the cell's centre.
    """

    axes: Array
    centres: Array
    counts: Array
    moments: Array

    @quiet
    def gauss_rule(self, p: Array, q: Array, floor: Array) -> tuple[Array, Array]:
        """Return points and weights that stand in for the values of p x + q y.

        Each cell gives the two points that match its first three moments of p x + q y, which
        is the two-point Gauss rule. Both results have a row for each (p, q), and two columns
        for each cell. `floor` is the smallest value that p x + q y can take in each row.
        """
        # p x + q y = unit * (u_slope * u + v_slope * v), with the larger slope of size 1.
        slopes = np.column_stack([p, q]) @ self.axes
        unit = np.abs(slopes).max(axis=1, keepdims=True) + _TINY
        u_slope, v_slope = np.hsplit(slopes / unit, 2)
        # The moments of u_slope * du + v_slope * dv, by the binomial theorem: (rows, cells).
        mean, second, third = (
            sum(
                comb(order, i)
                * u_slope**i
                * v_slope ** (order - i)
                * self.moments[i, order - i]
                for i in range(order + 1)
            )
            for order in (1, 2, 3)
        )
        # The two points are mean + shift - half_gap and mean + shift + half_gap.
        variance = np.maximum(second - mean**2, _MIN_VARIANCE)
        shift = (third - 3 * mean * second + 2 * mean**3) / (2 * variance)
        half_gap = np.sqrt(shift**2 + variance)
        upper_weight = (1 - shift / half_gap) / 2
        middle = slopes @ self.centres + unit * (mean + shift)
        lower, upper = middle - unit * half_gap, middle + unit * half_gap
        # Rounding can put the lower point below the floor. It is raised to the floor, so the
        # upper point comes down to keep the cell's mean.
        shortfall = np.maximum(floor - lower, 0)
        upper -= shortfall * (1 - upper_weight) / (upper_weight + _TINY)
        return (
            np.maximum(np.hstack([lower, upper]), floor),
            np.hstack([self.counts * (1 - upper_weight), self.counts * upper_weight]),
        )


@quiet
def condense_pairs(
    pairs: Array, counts: Array | None, rarity: float
) -> tuple[Array, PairCells]:
    """Return the indices of the pairs to keep exact, and grid cells that summarise the others.

    No x or y may be negative. `counts` says how many times each pair occurs, or is None for once.
    A larger `rarity` keeps more pairs exact: whatever p and q are, no pair in a cell has over
    4 / `rarity` of the cells' sum of (p x + q y)^2.
    """
    exact = np.empty(0, dtype=int)
    while True:
        outliers, leverage, cells = _fill_grid(pairs, counts, exact, rarity)
        exact = np.union1d(exact, outliers)
        # With more leverage than this, the new outliers had set the grid's scale, and the
        # other pairs need a grid of their own.
        if not leverage > 0.5:
            return exact, cells


def _fill_grid(
    pairs: Array, counts: Array | None, exact: Array, rarity: float
) -> tuple[Array, float, PairCells]:
    """Fit a grid to the pairs, leaving out those at the sorted indices `exact`.

    Returns the indices of the pairs that fall outside the grid, the sum of their leverages, and
    the cells of those inside.
    """
    starts = range(0, pairs.shape[1], BLOCK_SIZE)

    def read_block(start: int) -> tuple[Array, Array | None, Array]:
        """Return a block's pairs with the exact ones zeroed, its counts, and where those are."""
        block = pairs[:, start : start + BLOCK_SIZE]
        first, stop = np.searchsorted(exact, [start, start + BLOCK_SIZE])
        excluded = exact[first:stop] - start
        if excluded.size:
            block = block.copy()
            block[:, excluded] = 0
        weights = None if counts is None else counts[start : start + BLOCK_SIZE]
        return block, weights, excluded

    def factor_block(start: int) -> Array:
        block, weights, _ = read_block(start)
        return _triangular_factor(
            block if weights is None else block * np.sqrt(weights)
        )

    # Choose the axes so that the sum of u v is 0, and the sums of u^2 and of v^2 are each
    # rarity * _GRID_RADIUS^2. A pair's leverage is then u^2 + v^2 divided by that number.
    axes = _triangular_factor(np.hstack(parallel_map(factor_block, starts)))
    axes /= _GRID_RADIUS * np.sqrt(rarity)
    (x_per_u, x_per_v), (_, y_per_v) = axes

    def tally_block(start: int) -> tuple[Array, float, Array]:
        """Return a block's outliers, their total leverage, and each cell's sums of du^i dv^j."""
        (x, y), weights, excluded = read_block(start)
        v = y / (y_per_v + _TINY)
        u = (x - x_per_v * v) / (x_per_u + _TINY)
        outside = np.flatnonzero((np.abs(u) > _GRID_RADIUS) | (v > _GRID_RADIUS))
        outside_weights = 1 if weights is None else weights[outside]
        squares = (u[outside] ** 2 + v[outside] ** 2) * outside_weights
        row, column = np.rint(u), np.rint(v)
        cell = ((row + _GRID_RADIUS) * _GRID_SHAPE[1] + column).astype(int)
        # Pairs that stay exact go to one extra cell, which is dropped below.
        cell[outside] = cell[excluded] = _CELL_COUNT
        u -= row
        v -= column
        power_sums = np.zeros((4, 4, _CELL_COUNT))
        u_terms = weights  # weights * du^i
        for i in range(4):
            if i:
                u_terms = _weighted(u_terms, u)
            terms = u_terms  # weights * du^i * dv^j
            for j in range(4 - i):
                if j:
                    terms = _weighted(terms, v)
                power_sums[i, j] = np.bincount(cell, terms, _CELL_COUNT + 1)[:-1]
        leverage = squares.sum() / (rarity * _GRID_RADIUS**2)
        return start + outside, leverage, power_sums

    outliers, leverages, block_sums = zip(
        *parallel_map(tally_block, starts), strict=True
    )
    sums = np.sum(block_sums, axis=0)
    occupied = np.flatnonzero(sums[0, 0])
    centres = floats(np.unravel_index(occupied, _GRID_SHAPE)) - [[_GRID_RADIUS], [0]]
    sizes = sums[0, 0, occupied]
    cells = PairCells(axes, centres, sizes, sums[..., occupied] / sizes)
    return np.concatenate(outliers), sum(leverages), cells


def _weighted(weights: Array | None, values: Array) -> Array:
    return values if weights is None else weights * values


def _triangular_factor(pairs: Array) -> Array:
    """Return the upper triangular (2, 2) matrix T with T T' = pairs pairs'.

    It uses one Gram-Schmidt step on rescaled rows, so nothing overflows and no squares cancel.
    """
    scales = np.abs(pairs).max(axis=1, keepdims=True) + _TINY
    x, y = pairs / scales
    y_length = np.sqrt(np.einsum("i,i", y, y))
    x_along_y = np.einsum("i,i", x, y) / (y_length + _TINY)
    x -= x_along_y / (y_length + _TINY) * y
    # If x is proportional to y, only rounding error is left of it. The added term stops the
    # grid from magnifying that error until pairs look like outliers.
    x_across_y = np.sqrt(np.einsum("i,i", x, x)) + 1e-10 * x_along_y
    return floats(scales * [[x_across_y, x_along_y], [0, y_length]])
