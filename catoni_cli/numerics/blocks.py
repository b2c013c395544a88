"""Work on long arrays in cache-sized blocks, on several cores."""

import math
import os
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from catoni_cli.numerics.arrays import Array, floats, quiet

BLOCK = 1 << 15
_GUIDE_STEP = 127
Item = TypeVar("Item")
Result = TypeVar("Result")


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on each item, in order. NumPy releases the interpreter lock, so threads pay."""
    if len(items) < 8:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        return list(pool.map(quiet(work), items))


def sort(values: Array) -> None:
    """In place. NumPy would take as long again over values that are in order already."""
    if (values[1:] < values[:-1]).any():
        values.sort()


def blocks(values: Array, size: int = 2 * BLOCK) -> list[Array]:
    return [values[start : start + size] for start in range(0, len(values), size)]


def over_blocks(
    work: Callable[[Array], Result], values: Array, size: int = 2 * BLOCK
) -> list[Result]:
    return in_parallel(work, blocks(values, size))


def select(values: Array, places: Array) -> Array:
    """What `values[places]` would be after a sort. The values may get reordered.

    A sorted few bracket the places, and only what lies in the bracket is sorted.
    NumPy's `partition` uses one core, and is 20 times slower where most values tie.
    """
    guide = np.r_[-np.inf, np.sort(values[::_GUIDE_STEP]), np.inf]
    margin = 3 * math.isqrt(guide.size)  # six standard errors, in a random order
    ends = [places.min() // _GUIDE_STEP - margin, places.max() // _GUIDE_STEP + margin]
    low, high = guide.take(ends, mode="clip")

    def within(block: Array) -> Array:
        return np.asarray(block[(low <= block) & (block <= high)])

    if 8 * within(guide).size < guide.size:  # else the copy would be large
        parts = over_blocks(
            lambda block: (np.count_nonzero(block < low), within(block)), values
        )
        near = np.sort(np.concatenate([inside for _, inside in parts]))
        among_near: Array = places - sum(below for below, _ in parts)
        if among_near.min() >= 0 and among_near.max() < near.size:
            return floats(near[among_near])
    sort(values)
    return floats(values[places])


def cellwise(work: Callable[..., Array], *arrays: Array) -> Array:
    """An elementwise function of broadcast arrays, a block at a time."""
    cells = np.broadcast_arrays(*arrays)
    flat = [cell.ravel() for cell in cells]
    starts = range(0, max(flat[0].size, 1), BLOCK)
    parts = in_parallel(
        lambda start: work(*(cell[start : start + BLOCK] for cell in flat)), starts
    )
    return floats(np.concatenate(parts).reshape(cells[0].shape))
