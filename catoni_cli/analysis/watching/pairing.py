"""Match a group's values with its baseline's, by a rule that sees only the labels."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from catoni_cli.numerics.arrays import Array, floats

# A pair takes one more value from an arm for each so many that it has waiting. An even
# split then seldom averages, and an uneven one settles at its own ratio.
_WAITING_PER_EXTRA = 32
MOST_WAITING = 4096  # beyond this the oldest are dropped, so that memory is constant

Queue = tuple[tuple[float, float], ...]  # each value at its least and its most


class Arrivals(NamedTuple):
    """One arm's values, and the rows that brought them."""

    rows: Array
    least: Array
    most: Array

    def listed(self) -> list[tuple[float, float]]:
        return list(zip(self.least.tolist(), self.most.tolist(), strict=True))


def lengthened(queue: Queue, arrivals: Arrivals) -> Queue:
    """The queue of an arm that nothing has been matched with."""
    latest = Arrivals(*(one[-MOST_WAITING:] for one in arrivals))
    return (*queue, *latest.listed())[-MOST_WAITING:]


def paired(
    waiting: tuple[Queue, Queue], group: Arrivals, baseline: Arrivals
) -> tuple[tuple[Queue, Queue], Arrivals]:
    """What is left waiting, and the differences. A pair forms once both arms have a value."""
    own, other = queues = [deque(queue, MOST_WAITING) for queue in waiting]
    rows = np.concatenate([group.rows, baseline.rows])
    values = group.listed() + baseline.listed()
    closers, least, most = [], [], []
    for place in rows.argsort().tolist():
        queues[place >= group.rows.size].append(values[place])
        if own and other:
            (own_least, own_most), (other_least, other_most) = map(_average, queues)
            closers.append(place)
            least.append(own_least - other_most)
            most.append(own_most - other_least)
    lowest = floats(least)
    differences = Arrivals(
        rows[closers], lowest, lowest if most == least else floats(most)
    )
    return (tuple(own), tuple(other)), differences


def _average(queue: deque[tuple[float, float]]) -> tuple[float, float]:
    """Of the values that the next pair takes from this queue."""
    if len(queue) < _WAITING_PER_EXTRA:
        return queue.popleft()
    count = 1 + len(queue) // _WAITING_PER_EXTRA
    least, most = zip(*[queue.popleft() for _ in range(count)], strict=True)
    return _mean(least), _mean(most)


def _mean(values: tuple[float, ...]) -> float:
    # Rounding must not take it out of the range.
    return min(max(math.fsum(values) / len(values), min(values)), max(values))
