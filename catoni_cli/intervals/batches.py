"""Group rows of different widths into batches that can each be stacked into one array.

Solving many samples at once means padding the short ones to the width of the longest. Batching
rows of similar width keeps that padding small.
"""

from itertools import pairwise

import numpy as np

from catoni_cli.numerics.arrays import Array, run_starts
from catoni_cli.numerics.blocks import split_into_blocks

_CELLS_PER_BATCH = 15_000  # few enough for a batch to stay in the CPU cache
_ROW_OVERHEAD = 8  # a row's fixed cost, counted as this many more cells


def indices_by_label(labels: Array) -> list[Array]:
    """Return, for each distinct label in increasing order, the indices at which it occurs.

    For example, the labels [7, 3, 7] give the arrays [1] and [0, 2].
    """
    order = np.argsort(labels, kind="stable")
    starts = run_starts(labels[order]).tolist() if labels.size else []
    return [order[start:stop] for start, stop in pairwise([*starts, labels.size])]


def width_class(widths: Array) -> Array:
    """Label each width, so that rows with one label differ in cost by under a factor of sqrt(2)."""
    return np.asarray(2 * np.log2(widths + _ROW_OVERHEAD), dtype=int)


def batch_by_width(widths: Array, max_cells: int = _CELLS_PER_BATCH) -> list[Array]:
    """Return the indices of the rows, split into batches of similar width.

    A batch has at most `max_cells` cells once it is padded, unless it is a single row.
    """
    index_batches = []
    for indices in indices_by_label(width_class(widths)):
        rows_per_batch = max(max_cells // (widths[indices].max() + _ROW_OVERHEAD), 1)
        index_batches += split_into_blocks(indices, rows_per_batch)
    return index_batches
