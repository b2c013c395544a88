"""Stores that keep a column's values by group as they stream past, in little memory.

Each takes chunks of values through `add`, and gives them back as one `GroupedValues`. Which
store suits a question is decided by `ColumnCollector`.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from catoni_cli.analysis.rows.chunks.transform import ChunkValues
from catoni_cli.numerics.arrays import Array, Numbers, floats, run_starts
from catoni_cli.numerics.key_encoding import PairEncoder


class GroupedValues(NamedTuple):
    """One column's values, with each group's entries together and the groups in turn."""

    sizes: Array  # the number of entries in each group
    lowest: Array  # the values, with any missing one filled in as low as it can be
    highest: Array | None = None  # the same filled in high; None if none was filled in
    counts: Array | None = None  # how many equal values each entry stands for
    cluster_codes: Array | None = None  # the code of each entry's cluster or pair
    # For each group, the number of distinct values in the rows that these were made from,
    # if those rows are known to be sorted; otherwise 0. The check on row order needs it.
    sorted_levels: Array | None = None

    def split_by_group(self, cells: Array) -> list[Array]:
        """Split an array that has an element for each entry into one array for each group."""
        return np.split(cells, np.cumsum(self.sizes)[:-1])

    def masked(self, kept: Array) -> "GroupedValues":
        """Return the entries that the mask keeps, without `highest`, counts or cluster codes."""
        # For each group, how many entries are dropped from it and from those before it.
        dropped = np.flatnonzero(~kept).searchsorted(np.cumsum(self.sizes))
        sizes = self.sizes - np.diff(dropped, prepend=0)
        lowest = self.lowest[kept] if dropped.any() else self.lowest
        return GroupedValues(sizes, lowest, sorted_levels=self.sorted_levels)


class SumsByCode:
    """A running sum for each integer code, such as a group's. It grows as new codes come."""

    def __init__(self) -> None:
        self._sums = np.zeros(1)

    def add_rows(
        self, values: ChunkValues, codes: Array | None, amounts: Numbers = 1.0
    ) -> None:
        """Add each row's amount to its code's sum, as many times as the row's count says."""
        counts = values.counts
        self.add(
            codes, amounts if counts is None else amounts * counts, values.lowest.size
        )

    def add(self, codes: Array | None, amounts: Numbers, rows: int) -> None:
        """Add an amount for each of `rows` rows. With no `codes`, all belong to code 0."""
        if codes is None:
            self._sums[0] += np.sum(amounts) if np.ndim(amounts) else amounts * rows
            return
        self._grow_to(int(codes.max(initial=0)) + 1)
        np.add.at(self._sums, codes, amounts)

    def sums_of(self, codes: Array) -> Array:
        self._grow_to(int(codes.max(initial=0)) + 1)
        return floats(self._sums[codes])

    @property
    def nonzero_codes(self) -> Array:
        return np.flatnonzero(self._sums)

    def _grow_to(self, size: int) -> None:
        if size > self._sums.size:
            larger = np.zeros(2 * size)
            larger[: self._sums.size] = self._sums
            self._sums = larger


class ValueStore(ABC):
    """Takes one column's values a chunk at a time, and returns them by group."""

    @abstractmethod
    def add(self, values: ChunkValues) -> None: ...

    @abstractmethod
    def arrange(self, groups: Array) -> GroupedValues:
        """Return the values of the groups with these codes, in this order. Call it once."""


def _indices_by_code(groups: Array) -> Array:
    """Return an array that gives, for each group's code, its index in `groups`."""
    indices = np.zeros(groups.max() + 1, dtype=int)
    indices[groups] = np.arange(groups.size)
    return indices


def _arrays_to_store(values: ChunkValues, keeps_highest: bool) -> list[Array | None]:
    """Return a chunk's arrays, in the order of the fields of `GroupedValues`."""
    return [
        values.lowest,
        values.highest if keeps_highest else None,
        values.counts,
        values.cluster_codes,
    ]


class UngroupedStore(ValueStore):
    """Keeps every value, in row order, when all the rows are one group."""

    def __init__(self, keeps_highest: bool) -> None:
        # A bytearray grows in place, so the peak stays near the size of the result.
        self._buffers = [bytearray() for _ in range(4)]
        self._keeps_highest = keeps_highest
        self._dtype = np.dtype(float)

    def add(self, values: ChunkValues) -> None:
        self._dtype = values.lowest.dtype
        for buffer, array in zip(
            self._buffers, _arrays_to_store(values, self._keeps_highest), strict=True
        ):
            if array is not None:
                buffer += np.ascontiguousarray(array).data

    def arrange(self, groups: Array) -> GroupedValues:
        lowest = np.frombuffer(self._buffers[0], self._dtype)
        highest, counts = (
            np.frombuffer(buffer) if buffer else None for buffer in self._buffers[1:3]
        )
        cluster_codes = (
            np.frombuffer(self._buffers[3], np.int32) if self._buffers[3] else None
        )
        return GroupedValues(
            np.array([lowest.size]), lowest, highest, counts, cluster_codes
        )


class GroupedStore(ValueStore):
    """Keeps every value, in row order within its group, by a counting sort.

    Each chunk is sorted by group as it comes, so no group code need be kept for a row.
    """

    def __init__(self, keeps_highest: bool) -> None:
        self._chunks: list[tuple[Array, Array, list[Array | None]]] = []
        self._sizes, self._keeps_highest = SumsByCode(), keeps_highest

    def add(self, values: ChunkValues) -> None:
        """Keep the chunk sorted by group, with the code and the size of each group's run."""
        assert values.group_codes is not None
        # NumPy sorts keys of 8 or 16 bits by radix, with one pass for each byte.
        keys = values.group_codes.astype(np.min_scalar_type(values.group_codes.max()))
        order = np.argsort(keys, kind="stable")
        starts = run_starts(keys.take(order))
        codes = values.group_codes[order[starts]]
        sizes = np.diff(starts, append=keys.size).astype(np.int32)
        arrays = [
            None if array is None else array.take(order)
            for array in _arrays_to_store(values, self._keeps_highest)
        ]
        self._chunks.append((codes, sizes, arrays))
        self._sizes.add(codes, floats(sizes), sizes.size)

    def arrange(self, groups: Array) -> GroupedValues:
        """Copy each chunk's runs to their groups' positions, and free the chunk."""
        sizes, indices = (
            self._sizes.sums_of(groups).astype(int),
            _indices_by_code(groups),
        )
        fill_positions = np.cumsum(sizes)  # each group fills from its end
        outputs: list[Any] = [np.empty(0)]
        if self._chunks:
            outputs = [
                None if array is None else np.empty(fill_positions[-1], array.dtype)
                for array in self._chunks[0][2]
            ]
        while self._chunks:  # from the last, whose memory can be given back at once
            codes, run_sizes, arrays = self._chunks.pop()
            fill_positions[indices[codes]] -= run_sizes
            # How far each group's run moves, from its start in the chunk to that in the output.
            shifts = fill_positions[indices[codes]] - (np.cumsum(run_sizes) - run_sizes)
            rows = np.repeat(shifts, run_sizes) + np.arange(run_sizes.sum())
            for output, chunk_array in zip(outputs, arrays, strict=True):
                if output is not None:
                    output[rows] = chunk_array
        return GroupedValues(sizes, *outputs)


class ZeroOneStore(ValueStore):
    """Keeps 0/1 values as three counts for each group: zeros, unknown values and ones.

    An unknown value is a missing one under --missing worst, which may be either.
    """

    def __init__(self) -> None:
        self._rows, self._lowest_sums, self._unknown = (
            SumsByCode(),
            SumsByCode(),
            SumsByCode(),
        )

    def add(self, values: ChunkValues) -> None:
        self._rows.add_rows(values, values.group_codes)
        self._lowest_sums.add_rows(values, values.group_codes, values.lowest)
        if values.highest is not values.lowest:
            self._unknown.add_rows(
                values, values.group_codes, values.highest - values.lowest
            )

    def arrange(self, groups: Array) -> GroupedValues:
        """Return up to three entries for each group, each with its count."""
        # A row of totals comes as its rate, which is rounded.
        ones, unknown = (
            np.round(self._lowest_sums.sums_of(groups)),
            self._unknown.sums_of(groups),
        )
        counts = np.column_stack(
            [self._rows.sums_of(groups) - ones - unknown, unknown, ones]
        )
        # `counts` has shape (groups, 3). A kind is 0 for zeros, 1 for unknown and 2 for ones.
        kinds = np.nonzero(counts)[1]
        highest = floats(kinds > 0) if unknown.any() else None
        return GroupedValues(
            np.count_nonzero(counts, axis=1),
            floats(kinds > 1),
            highest,
            counts[counts > 0],
        )


class ClusterAverageStore(ValueStore):
    """Keeps only the average of each cluster of each group, in the order of their first rows."""

    def __init__(self, keeps_highest: bool, low: float, high: float) -> None:
        self._keeps_highest, self._range = keeps_highest, (low, high)
        self._pair_coder = PairEncoder()
        self._rows, self._lowest_sums, self._highest_sums = (
            SumsByCode(),
            SumsByCode(),
            SumsByCode(),
        )
        self._codes_in_order: list[Array] = []

    def add(self, values: ChunkValues) -> None:
        """Add the rows to their clusters' sums, and note the order of any new clusters."""
        assert values.cluster_codes is not None
        codes = values.cluster_codes
        if values.group_codes is not None:
            codes = self._pair_coder.encode(values.group_codes, codes)
        new_codes = codes[self._rows.sums_of(codes) == 0]
        if new_codes.size:
            # A cluster's rows are often adjacent, so drop repeats before the slow sort.
            new_codes = new_codes[run_starts(new_codes)]
            first_rows = np.sort(np.unique(new_codes, return_index=True)[1])
            self._codes_in_order.append(new_codes[first_rows])
        self._rows.add_rows(values, codes)
        self._lowest_sums.add_rows(values, codes, values.lowest)
        if self._keeps_highest:
            self._highest_sums.add_rows(values, codes, values.highest)

    def arrange(self, groups: Array) -> GroupedValues:
        """Return the averages, clipped to the range in case rounding put one outside it."""
        codes = np.concatenate(self._codes_in_order or [np.empty(0, dtype=int)])
        cluster_codes = codes  # unless there are groups, when a code stands for both
        sizes = np.array([codes.size] + [0] * (groups.size - 1))
        if self._pair_coder.count:
            group_codes, cluster_codes = self._pair_coder.decode(codes)
            indices = _indices_by_code(groups)[group_codes]
            order = np.argsort(indices, kind="stable")
            codes = codes[order]
            cluster_codes = cluster_codes[order]
            sizes = np.bincount(indices, minlength=groups.size)

        def averages(sums: SumsByCode) -> Array:
            return floats(
                np.clip(sums.sums_of(codes) / self._rows.sums_of(codes), *self._range)
            )

        highest = averages(self._highest_sums) if self._keeps_highest else None
        return GroupedValues(
            sizes, averages(self._lowest_sums), highest, None, cluster_codes
        )
