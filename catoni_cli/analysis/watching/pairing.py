"""Turn the values of two arms, a group and its baseline, into a stream of differences.

Each difference comes from a pair: one value from the arm that is behind, and the average of one
or more from the arm that is ahead. The rule sees only which arm each row is in, and uses no
value twice, so the differences are independent. See "Pairs" in docs/theorems/streams.md.

A value is carried as (lowest, highest). The two differ only if a missing cell was filled in.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from catoni_cli.numerics.arrays import Array, floats

# A pair may average one extra value for each 32 that are buffered, so that the first few
# pairs do not use up a whole batch.
_BUFFERED_PER_EXTRA_VALUE = 32
MAX_UNPAIRED = 4096  # beyond this the oldest are dropped, so that memory is constant
_GROUP, _BASELINE = 0, 1  # the two arms' indices


class UnpairedValues(NamedTuple):
    """The buffer of one arm's values that are in no pair yet, oldest first."""

    values: tuple[tuple[float, float], ...] = ()
    total_arrived: int = 0  # how many values the arm has had, paired or not


class Arrivals(NamedTuple):
    """New values of one arm, or new differences, with the index of the row of each."""

    rows: Array
    lowest: Array
    highest: Array
    # Each one's variance bound, as a fraction of the largest possible; None if all are 1.
    relative_variances: Array | None = None

    def as_tuples(self) -> list[tuple[float, float]]:
        """Return (lowest, highest) for each value."""
        return list(zip(self.lowest.tolist(), self.highest.tolist(), strict=True))


def buffer_arrivals(buffer: UnpairedValues, arrivals: Arrivals) -> UnpairedValues:
    """Return the buffer with these values appended, and none of them paired."""
    newest = slice(-MAX_UNPAIRED, None)
    kept = Arrivals(
        arrivals.rows[newest], arrivals.lowest[newest], arrivals.highest[newest]
    )
    values = (*buffer.values, *kept.as_tuples())[newest]
    return UnpairedValues(values, buffer.total_arrived + arrivals.rows.size)


def form_pairs(
    buffers: tuple[UnpairedValues, UnpairedValues],
    pair_count: int,
    group: Arrivals,
    baseline: Arrivals,
) -> tuple[tuple[UnpairedValues, UnpairedValues], Arrivals]:
    """Pair up new values; return the new buffers and the differences, group minus baseline.

    `buffers` holds the group's and then the baseline's, after `pair_count` earlier pairs.
    A pair forms as soon as both arms have a value, so the arm that completes it gives one.
    """
    queues = [deque(buffer.values, MAX_UNPAIRED) for buffer in buffers]
    arrived = [buffer.total_arrived for buffer in buffers]
    rows = np.concatenate([group.rows, baseline.rows])
    values = group.as_tuples() + baseline.as_tuples()
    completing_indices, averaged_counts, lowest, highest = [], [], [], []
    for index in rows.argsort().tolist():
        arm = _BASELINE if index >= group.rows.size else _GROUP
        other_arm = 1 - arm
        arrived[arm] += 1
        if not queues[other_arm]:
            queues[arm].append(values[index])
            continue
        count = _count_to_average(
            arrived[other_arm], arrived[arm], len(queues[other_arm]), pair_count
        )
        average = _pop_average(queues[other_arm], count)
        if arm == _GROUP:
            group_value, baseline_value = values[index], average
        else:
            group_value, baseline_value = average, values[index]
        pair_count += 1
        completing_indices.append(index)
        averaged_counts.append(count)
        # A difference is lowest with the group at its lowest and the baseline at its highest.
        lowest.append(group_value[0] - baseline_value[1])
        highest.append(group_value[1] - baseline_value[0])
    lowest_array = floats(lowest)
    differences = Arrivals(
        rows[completing_indices],
        lowest_array,
        # Passing the same array twice lets the two confidence limits share their work.
        lowest_array if highest == lowest else floats(highest),
        # If each value has variance v, one minus an average of k has v(1 + 1/k), out of 2v.
        (1 + 1 / floats(averaged_counts)) / 2,
    )
    group_buffer = UnpairedValues(tuple(queues[_GROUP]), arrived[_GROUP])
    baseline_buffer = UnpairedValues(tuple(queues[_BASELINE]), arrived[_BASELINE])
    return (group_buffer, baseline_buffer), differences


def _count_to_average(
    n_ahead: int, n_behind: int, buffered: int, pair_count: int
) -> int:
    """Return how many buffered values the next pair averages: about n_ahead / n_behind.

    The ratio is rounded down and up in turn, so that a ratio of 1.5 gives 1, 2, 1, 2.
    """
    ratio = n_ahead * (pair_count + 1) // n_behind - n_ahead * pair_count // n_behind
    return max(1, min(ratio, 1 + buffered // _BUFFERED_PER_EXTRA_VALUE))


def _pop_average(queue: deque[tuple[float, float]], count: int) -> tuple[float, float]:
    """Remove the oldest `count` values from the queue, and return their average."""
    if count == 1:
        return queue.popleft()
    lowest, highest = zip(*[queue.popleft() for _ in range(count)], strict=True)
    return _clipped_mean(lowest), _clipped_mean(highest)


def _clipped_mean(values: tuple[float, ...]) -> float:
    """Return the mean, clipped so that rounding cannot take it out of the values' range."""
    return min(max(math.fsum(values) / len(values), min(values)), max(values))
