"""Stand in for a long sorted sample by about a thousand weighted points."""

import numpy as np

from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.blocks import blocks

_CELL = 1 / 64  # a cell's width over its distance from the median


@quiet
def condensed(ordered: Array, exact: int) -> tuple[Array, Array]:
    """Points and weights with the same sums as the sample, for functions smooth on the scale of a cell.

    The `exact` smallest and largest values are kept. The rest are cut into narrow cells, and each cell
    becomes the two points that share its first three moments (Gauss's rule), so the error is of order
    `_CELL` to the fourth power. A cell with one or two distinct values is reproduced exactly.
    """
    bulk = ordered[exact:-exact]
    median = bulk[bulk.size // 2]
    reach = max(median - bulk[0], bulk[-1] - median)
    core = np.sqrt(exact / ordered.size)
    steps = np.arange(0, np.arcsinh(1 / core), _CELL)
    edges = median + reach * core * np.sinh(np.r_[-steps[:0:-1], steps])
    cuts = np.unique(np.r_[0, np.searchsorted(bulk, edges), bulk.size])
    rules = [
        _gauss_rule(block)
        for cell in np.split(bulk, cuts[1:-1])
        for block in blocks(cell)
    ]
    points, weights = np.concatenate(rules, axis=1)
    points = np.r_[ordered[:exact], points, ordered[-exact:]]
    weights = np.r_[np.ones(exact), weights, np.ones(exact)]
    distinct, index = np.unique(points[weights > 0], return_inverse=True)
    return distinct, np.bincount(index, weights[weights > 0])


def _gauss_rule(cell: Array) -> Array:
    count, low, width = cell.size, cell[0], cell[-1] - cell[0]
    if width == 0:
        return floats([[low], [count]])
    unit = (cell - low) / width
    mean = unit.sum() / count
    unit -= mean
    squares = unit * unit
    variance = squares.sum() / count
    skew = squares @ unit / (2 * count * variance)
    half_gap = (skew * skew + variance) ** 0.5
    upper_share = min(max((1 - skew / half_gap) / 2, 0), 1)
    places = (max(mean + skew - half_gap, 0), min(mean + skew + half_gap, 1))
    return floats(
        [
            [low + width * place for place in places],
            [count * (1 - upper_share), count * upper_share],
        ]
    )
