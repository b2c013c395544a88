"""Summarise a long sample by about a thousand weighted points.

Gaffke's test sums smooth functions over the sample many times. Those sums barely change if the
values in a narrow cell are replaced by the two weighted points that have the same first three
moments (the two-point Gauss rule), and they then cost the same however long the sample is.
"""

import numpy as np

from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.blocks import (
    BLOCK_SIZE,
    parallel_map,
    sort_in_place,
    split_into_blocks,
)

# Away from the median, this is a cell's width divided by its distance from the median.
_RELATIVE_CELL_WIDTH = 1 / 64
_RUN_LENGTH = 4 * BLOCK_SIZE
_SUBSAMPLE_STEP = 63  # for a rough median


@quiet
def condense_sample(values: Array, exact_count: int) -> tuple[Array, Array]:
    """Return sorted, distinct points and their weights, which stand in for the values.

    The `exact_count` smallest and largest values are kept as they are, and so is any cell with
    one or two distinct values. For a function that is smooth on the scale of a cell, the error
    of a sum is of the order of `_RELATIVE_CELL_WIDTH` to the fourth power. The values are
    reordered in place.
    """
    # Each run is sorted separately, which fits the cache and uses every core.
    runs = split_into_blocks(values, _RUN_LENGTH)
    parallel_map(sort_in_place, runs)
    smallest = np.sort(np.concatenate([run[:exact_count] for run in runs]))
    largest = np.sort(np.concatenate([run[-exact_count:] for run in runs]))
    smallest, largest = smallest[:exact_count], largest[-exact_count:]
    # The cells cover bottom to top inclusive, so that values tied with those are counted once.
    bottom, top = smallest[-1], largest[0]
    tails = np.r_[smallest[smallest < bottom], largest[largest > top]]
    points, weights = _gauss_rules(runs, _cell_edges(values, bottom, top, exact_count))
    points, weights = np.r_[tails, points], np.r_[np.ones(tails.size), weights]
    distinct, point_indices = np.unique(points[weights > 0], return_inverse=True)
    return distinct, np.bincount(point_indices, weights[weights > 0])


def _cell_edges(values: Array, bottom: float, top: float, exact_count: int) -> Array:
    """Return the edges of half-open cells that cover `bottom` to `top`.

    The edges follow sinh, so cells have about equal widths near the median, and grow in
    proportion to their distance further out. `bottom` and `top` get cells of their own.
    """
    subsample = np.sort(values[::_SUBSAMPLE_STEP])
    median = subsample[subsample.size // 2]
    reach = max(median - bottom, top - median)
    # The fraction of the reach within which the cells have about equal widths.
    core = np.sqrt(exact_count / values.size)
    steps = np.arange(0, np.arcsinh(1 / core), _RELATIVE_CELL_WIDTH)
    edges = median + reach * core * np.sinh(np.r_[-steps[:0:-1], steps])
    inner = edges[(bottom < edges) & (edges < top)]
    return np.sort(np.r_[inner, bottom, top, np.nextafter([bottom, top], np.inf)])


def _gauss_rules(runs: list[Array], edges: Array) -> tuple[Array, Array]:
    """Return two points and two weights for each cell, from the values in the sorted runs.

    All the lower points come first, then the upper ones. An empty cell has weights of 0.
    """
    # In run r, cell c holds the values from index run_offsets[r][c] up to run_offsets[r][c + 1].
    run_offsets = [np.searchsorted(run, edges) for run in runs]
    # Find the smallest and the largest value in each cell.
    low, high = np.full(edges.size - 1, np.inf), np.full(edges.size - 1, -np.inf)
    for run, offsets in zip(runs, run_offsets, strict=True):
        occupied = np.diff(offsets) > 0
        low[occupied] = np.minimum(low[occupied], run[offsets[:-1][occupied]])
        high[occupied] = np.maximum(high[occupied], run[offsets[1:][occupied] - 1])
    width = np.where(high > low, high - low, 1)

    def power_sums(run_index: int) -> Array:
        """Return one run's sums of powers 0 to 3, as (4, cells), with each cell scaled to [0, 1]."""
        offsets = run_offsets[run_index]
        sizes = np.diff(offsets)
        scaled = runs[run_index][offsets[0] : offsets[-1]] - np.repeat(low, sizes)
        scaled /= np.repeat(width, sizes)
        squares, occupied = scaled * scaled, sizes > 0
        starts = offsets[:-1][occupied] - offsets[0]
        sums = np.zeros((4, sizes.size))
        sums[0] = sizes
        for power, terms in enumerate((scaled, squares, squares * scaled), 1):
            sums[power, occupied] = np.add.reduceat(terms, starts)
        return sums

    count, *sums = np.sum(parallel_map(power_sums, range(len(runs))), axis=0)
    mean, second, third = floats(sums) / np.maximum(count, 1)
    # If a cell's values are all equal, any variance will do, as its points are clipped below.
    variance = np.where(high > low, second - mean**2, 1)
    # The two points are mean + shift - half_gap and mean + shift + half_gap.
    shift = (third - 3 * mean * second + 2 * mean**3) / (2 * variance)
    half_gap = np.sqrt(shift**2 + variance)
    upper_weight = np.clip((1 - shift / half_gap) / 2, 0, 1)
    points = np.clip(low + width * (mean + shift + [-half_gap, half_gap]), low, high)
    return points.ravel(), np.r_[count * (1 - upper_weight), count * upper_weight]
