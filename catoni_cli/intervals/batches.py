"""Sort rows of many widths into batches that need little padding."""

import numpy as np

from catoni_cli.numerics.arrays import Array
from catoni_cli.numerics.blocks import blocks

_CELLS_AT_ONCE = 15_000  # which keeps a batch in the cache


def places_of_each(labels: Array) -> list[Array]:
    """For each distinct label, the places where it stands."""
    order = np.argsort(labels, kind="stable")
    starts = np.unique(labels[order], return_index=True)[1]
    return np.split(order, starts)[1:]


def width_class(widths: Array) -> Array:
    return np.asarray(2 * np.log2(widths + 8), dtype=int)


def batches(widths: Array, cells: int = _CELLS_AT_ONCE) -> list[Array]:
    """The places of the rows, in batches of like width."""
    return [
        batch
        for alike in places_of_each(width_class(widths))
        for batch in blocks(alike, max(cells // (widths[alike].max() + 8), 1))
    ]
