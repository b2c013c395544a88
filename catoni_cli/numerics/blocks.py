"""Process long arrays in blocks that fit the CPU cache, on several cores.

NumPy makes a temporary array for each operation, so a long formula is faster on small blocks
than on the whole array. It also releases the interpreter lock, so threads can share the blocks.
"""

import math
import os
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from catoni_cli.numerics.arrays import Array, floats, quiet

BLOCK_SIZE = 1 << 15  # elements, which is 256 KiB of float64
_MIN_ITEMS_FOR_THREADS = 8
_MAX_THREADS = 4
_SUBSAMPLE_STEP = 127
Item = TypeVar("Item")
Result = TypeVar("Result")


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return `work(item)` for each item, in order, using threads if there are many items."""
    if len(items) < _MIN_ITEMS_FOR_THREADS:
        return [work(item) for item in items]
    # Imported here to save start-up time, since a small input never gets this far.
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        # A new thread does not inherit the setting that silences NumPy's warnings.
        return list(pool.map(quiet(work), items))


def sort_in_place(values: Array) -> None:
    """Sort the values in place, unless they are sorted already.

    The check is worth its cost because NumPy's sort is no faster on sorted input.
    """
    if (values[1:] < values[:-1]).any():
        values.sort()


def split_into_blocks(values: Array, size: int = 2 * BLOCK_SIZE) -> list[Array]:
    """Split an array along its first axis into views of at most `size` rows."""
    return [values[start : start + size] for start in range(0, len(values), size)]


def map_blocks(
    work: Callable[[Array], Result], values: Array, size: int = 2 * BLOCK_SIZE
) -> list[Result]:
    """Return `work(block)` for each block of at most `size` rows, in order."""
    return parallel_map(work, split_into_blocks(values, size))


def select_order_statistics(values: Array, indices: Array) -> Array:
    """Return `np.sort(values)[indices]`, usually without a full sort. It may reorder the values.

    A sorted subsample gives two values that probably bracket the wanted ones, and only what
    lies between them is sorted. If the bracket misses, everything is sorted, so the result is
    always exact. NumPy's `partition` uses one core, and is 20 times slower where most values tie.
    """
    subsample = np.r_[-np.inf, np.sort(values[::_SUBSAMPLE_STEP]), np.inf]
    # This is six standard errors of a rank in the subsample, if the values are in random order.
    margin = 3 * math.isqrt(subsample.size)
    first = indices.min() // _SUBSAMPLE_STEP - margin
    last = indices.max() // _SUBSAMPLE_STEP + margin
    low, high = subsample.take([first, last], mode="clip")

    def in_bracket(block: Array) -> Array:
        return np.asarray(block[(low <= block) & (block <= high)])

    # A bracket that holds an eighth of the values or more would make a large copy.
    if 8 * in_bracket(subsample).size < subsample.size:
        per_block = map_blocks(
            lambda block: (np.count_nonzero(block < low), in_bracket(block)), values
        )
        bracketed = np.sort(np.concatenate([inside for _, inside in per_block]))
        count_below = sum(count for count, _ in per_block)
        shifted_indices: Array = indices - count_below
        if shifted_indices.min() >= 0 and shifted_indices.max() < bracketed.size:
            return floats(bracketed[shifted_indices])
    sort_in_place(values)
    return floats(values[indices])


def map_elementwise(work: Callable[..., Array], *arrays: Array) -> Array:
    """Apply an elementwise function to arrays, a block at a time.

    The arrays are broadcast together, and the result has their common shape. `work` receives
    one-dimensional slices of equal length, one from each array.
    """
    broadcast = np.broadcast_arrays(*arrays)
    flattened = [array.ravel() for array in broadcast]
    # Empty input still gets one block, so that there is something to concatenate.
    starts = range(0, max(flattened[0].size, 1), BLOCK_SIZE)
    results = parallel_map(
        lambda start: work(*(array[start : start + BLOCK_SIZE] for array in flattened)),
        starts,
    )
    return floats(np.concatenate(results).reshape(broadcast[0].shape))
