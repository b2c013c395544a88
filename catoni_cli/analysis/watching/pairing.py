"""Match a group's values with its baseline's, by a rule that sees only the labels."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from catoni_cli.numerics.arrays import Array, floats

# A pair takes at most one more value from an arm for each so many that it has waiting,
# so that the first few pairs do not use up a whole batch.
_WAITING_PER_EXTRA = 32
MOST_WAITING = 4096  # beyond this the oldest are dropped, so that memory is constant


class Queue(NamedTuple):
    """One arm's values that are in no pair yet, each at its least and its most."""

    values: tuple[tuple[float, float], ...] = ()
    arrived: int = 0  # all that the arm has had


class Arrivals(NamedTuple):
    """One arm's values, and the rows that brought them."""

    rows: Array
    least: Array
    most: Array
    # Each one's variance, as a share of the most that it can be; None if all are 1.
    variance_shares: Array | None = None

    def listed(self) -> list[tuple[float, float]]:
        return list(zip(self.least.tolist(), self.most.tolist(), strict=True))


def lengthened(queue: Queue, arrivals: Arrivals) -> Queue:
    """The queue of an arm that nothing has been matched with."""
    kept = slice(-MOST_WAITING, None)
    latest = Arrivals(arrivals.rows[kept], arrivals.least[kept], arrivals.most[kept])
    values = (*queue.values, *latest.listed())[kept]
    return Queue(values, queue.arrived + arrivals.rows.size)


def paired(
    waiting: tuple[Queue, Queue], pairs: int, group: Arrivals, baseline: Arrivals
) -> tuple[tuple[Queue, Queue], Arrivals]:
    """What is left waiting, and the differences that follow so many earlier pairs.

    A pair forms once both arms have a value, so the arm that closes it gives just one.
    """
    queues = [deque(queue.values, MOST_WAITING) for queue in waiting]
    arrived = [queue.arrived for queue in waiting]
    rows = np.concatenate([group.rows, baseline.rows])
    values = group.listed() + baseline.listed()
    closers, counts, least, most = [], [], [], []
    for place in rows.argsort().tolist():
        arm = int(place >= group.rows.size)
        other = 1 - arm
        arrived[arm] += 1
        if not queues[other]:
            queues[arm].append(values[place])
            continue
        count = _count(arrived[other], arrived[arm], len(queues[other]), pairs)
        own, base = values[place], _average(queues[other], count)
        if arm:
            own, base = base, own
        pairs += 1
        closers.append(place)
        counts.append(count)
        least.append(own[0] - base[1])
        most.append(own[1] - base[0])
    lowest = floats(least)
    differences = Arrivals(
        rows[closers],
        lowest,
        lowest if most == least else floats(most),
        (1 + 1 / floats(counts)) / 2,  # v (1/1 + 1/k), of 2v
    )
    left = [Queue(tuple(one), n) for one, n in zip(queues, arrived, strict=True)]
    return (left[0], left[1]), differences


def _count(arrived: int, others: int, waiting: int, pairs: int) -> int:
    """How many waiting values a pair takes: the ratio of the arms' counts so far.

    It is rounded up and down in turn, so that a ratio of 1.5 takes 1, 2, 1, 2.
    """
    ratio = arrived * (pairs + 1) // others - arrived * pairs // others
    return max(1, min(ratio, 1 + waiting // _WAITING_PER_EXTRA))


def _average(queue: deque[tuple[float, float]], count: int) -> tuple[float, float]:
    """Of the oldest values, which leave the queue."""
    if count == 1:
        return queue.popleft()
    least, most = zip(*[queue.popleft() for _ in range(count)], strict=True)
    return _mean(least), _mean(most)


def _mean(values: tuple[float, ...]) -> float:
    # Rounding must not take it out of the range.
    return min(max(math.fsum(values) / len(values), min(values)), max(values))
