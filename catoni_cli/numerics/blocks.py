"""Work on long arrays in cache-sized blocks, on several cores."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from catoni_cli.numerics.arrays import Array, floats, quiet

BLOCK = 1 << 15
Item = TypeVar("Item")
Result = TypeVar("Result")


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on each item, in order. NumPy releases the interpreter lock, so threads pay."""
    if len(items) < 8:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        return list(pool.map(quiet(work), items))


def blocks(values: Array, size: int = 2 * BLOCK) -> list[Array]:
    return [values[start : start + size] for start in range(0, len(values), size)]


def over_blocks(
    work: Callable[[Array], Result], values: Array, size: int = 2 * BLOCK
) -> list[Result]:
    return in_parallel(work, blocks(values, size))


def cellwise(work: Callable[..., Array], *arrays: Array) -> Array:
    """An elementwise function of broadcast arrays, a block at a time."""
    cells = np.broadcast_arrays(*arrays)
    flat = [cell.ravel() for cell in cells]
    starts = range(0, max(flat[0].size, 1), BLOCK)
    parts = in_parallel(
        lambda start: work(*(cell[start : start + BLOCK] for cell in flat)), starts
    )
    return floats(np.concatenate(parts).reshape(cells[0].shape))
