"""Rows that are kept in order: cut them into blocks, number their clusters, or average those."""

import numpy as np

from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.numerics import decimals
from catoni_cli.numerics.arrays import Array, floats
from catoni_cli.numerics.key_encoding import PairEncoder

_ROWS_AT_ONCE = 1 << 18


def numbered(part: Arranged, block: int | None) -> tuple[Array, Array]:
    """Each row's cluster, and each group's number of them.

    They are numbered through all the groups, in the order of their first rows.
    """
    groups = np.repeat(np.arange(part.sizes.size), part.sizes)
    places, starts = np.arange(groups.size), np.cumsum(part.sizes) - part.sizes
    if block and part.units is not None:
        # The blocks were numbered before some rows were skipped, so close any gaps.
        is_first = np.diff(part.units, prepend=-1) > 0
        counts = np.bincount(groups[is_first], minlength=part.sizes.size)
        return np.cumsum(is_first) - 1, counts
    if block:
        # A short last block joins the one before.
        counts = np.where(part.sizes > 0, np.maximum(part.sizes // block, 1), 0)
        own = np.minimum((places - starts[groups]) // block, counts[groups] - 1)
        return own + (np.cumsum(counts) - counts)[groups], counts
    assert part.units is not None
    coder, cells = PairEncoder(), np.empty(groups.size, dtype=np.int32)
    for start in range(0, groups.size, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        cells[rows] = coder.encode(groups[rows], part.units[rows])
    firsts = np.full(coder.count, groups.size)
    np.minimum.at(firsts, cells, places)
    numbers = np.argsort(np.argsort(firsts))
    return numbers[cells], np.bincount(groups[firsts], minlength=part.sizes.size)


def averaged(part: Arranged, clusters: Array, sizes: Array) -> Arranged:
    """Each cluster's average, exact to the last digit, since a quantile would show it."""

    def averages(values: Array) -> Array:
        return decimals.group_averages(values, clusters, part.counts)

    units = None
    if part.units is not None:
        units = np.empty(sizes.sum(), dtype=part.units.dtype)
        units[clusters] = part.units
    most = None if part.most is None else averages(part.most)
    return Arranged(sizes, floats(averages(part.least)), most, None, units)
