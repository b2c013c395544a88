"""Stand in for a long sample by about a thousand weighted points."""

import numpy as np

from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.blocks import BLOCK, blocks, in_parallel, sort

_CELL = 1 / 64  # a cell's width over its distance from the median
_RUN = 4 * BLOCK


@quiet
def condensed(values: Array, exact: int) -> tuple[Array, Array]:
    """Points and weights with the same sums as the sample, for functions smooth on the scale of a cell.

    The `exact` smallest and largest values are kept. The rest are cut into narrow cells, and each cell
    becomes the two points that share its first three moments (Gauss's rule), so the error is of order
    `_CELL` to the fourth power. A cell with one or two distinct values is reproduced exactly.
    """
    # Each run is sorted alone, which fits the cache and uses every core.
    runs = blocks(values, _RUN)
    in_parallel(sort, runs)
    lowest = np.sort(np.concatenate([run[:exact] for run in runs]))[:exact]
    highest = np.sort(np.concatenate([run[-exact:] for run in runs]))[-exact:]
    bottom, top = lowest[-1], highest[0]
    tails = np.r_[lowest[lowest < bottom], highest[highest > top]]
    points, weights = _gauss_rules(runs, _edges(values, bottom, top, exact))
    points, weights = np.r_[tails, points], np.r_[np.ones(tails.size), weights]
    distinct, index = np.unique(points[weights > 0], return_inverse=True)
    return distinct, np.bincount(index, weights[weights > 0])


def _edges(values: Array, bottom: float, top: float, exact: int) -> Array:
    """Where each cell starts, and the last stops. `bottom` and `top` get cells of their own."""
    some = np.sort(values[::63])
    median = some[some.size // 2]
    reach = max(median - bottom, top - median)
    core = np.sqrt(exact / values.size)
    steps = np.arange(0, np.arcsinh(1 / core), _CELL)
    edges = median + reach * core * np.sinh(np.r_[-steps[:0:-1], steps])
    inner = edges[(bottom < edges) & (edges < top)]
    return np.sort(np.r_[inner, bottom, top, np.nextafter([bottom, top], np.inf)])


def _gauss_rules(runs: list[Array], edges: Array) -> tuple[Array, Array]:
    cuts = [np.searchsorted(run, edges) for run in runs]
    low, high = np.full(edges.size - 1, np.inf), np.full(edges.size - 1, -np.inf)
    for run, cut in zip(runs, cuts, strict=True):
        held = np.diff(cut) > 0
        low[held] = np.minimum(low[held], run[cut[:-1][held]])
        high[held] = np.maximum(high[held], run[cut[1:][held] - 1])
    width = np.where(high > low, high - low, 1)

    def power_sums(index: int) -> Array:
        """For each cell, scaled to run from 0 to 1, the sums of powers 0 to 3."""
        cut, sizes = cuts[index], np.diff(cuts[index])
        unit = runs[index][cut[0] : cut[-1]] - np.repeat(low, sizes)
        unit /= np.repeat(width, sizes)
        squares, held = unit * unit, sizes > 0
        sums = np.zeros((4, sizes.size))
        sums[0] = sizes
        for power, terms in enumerate((unit, squares, squares * unit), 1):
            sums[power, held] = np.add.reduceat(terms, cut[:-1][held] - cut[0])
        return sums

    count, *sums = np.sum(in_parallel(power_sums, range(len(runs))), axis=0)
    mean, second, third = floats(sums) / np.maximum(count, 1)
    variance = np.where(high > low, second - mean**2, 1)  # any will do for equal values
    skew = (third - 3 * mean * second + 2 * mean**3) / (2 * variance)
    half_gap = np.sqrt(skew**2 + variance)
    upper_share = np.clip((1 - skew / half_gap) / 2, 0, 1)
    points = np.clip(low + width * (mean + skew + [-half_gap, half_gap]), low, high)
    return points.ravel(), np.r_[count * (1 - upper_share), count * upper_share]
