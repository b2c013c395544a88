"""Keep a column's values by group as they stream past, in as little memory as they need."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from catoni_cli.analysis.rows.transform import Values
from catoni_cli.numerics.arrays import Array, Numbers, floats, run_starts
from catoni_cli.numerics.key_encoding import PairEncoder


class Arranged(NamedTuple):
    """The values of each group in turn. `most` is None if none was filled in."""

    sizes: Array
    least: Array
    most: Array | None = None
    counts: Array | None = None
    units: Array | None = None
    # For each group, the number of distinct values in the rows that these were made from,
    # if those rows are known to be sorted; otherwise 0. The check on row order needs it.
    sorted_levels: Array | None = None

    def by_group(self, cells: Array) -> list[Array]:
        """`cells` has one for each value."""
        return np.split(cells, np.cumsum(self.sizes)[:-1])

    def only(self, kept: Array) -> "Arranged":
        """Just the groups' sizes and `least`, of the values that the mask keeps."""
        dropped = np.flatnonzero(~kept).searchsorted(np.cumsum(self.sizes))
        sizes = self.sizes - np.diff(dropped, prepend=0)
        least = self.least[kept] if dropped.any() else self.least
        return Arranged(sizes, least, sorted_levels=self.sorted_levels)


class Totals:
    """A running sum for each code, however many codes come."""

    def __init__(self) -> None:
        self._sums = np.zeros(1)

    def add_rows(
        self, values: Values, codes: Array | None, amounts: Numbers = 1.0
    ) -> None:
        """Each row as often as its count says."""
        counts = values.counts
        self.add(
            codes, amounts if counts is None else amounts * counts, values.least.size
        )

    def add(self, codes: Array | None, amounts: Numbers, rows: int) -> None:
        if codes is None:
            self._sums[0] += np.sum(amounts) if np.ndim(amounts) else amounts * rows
            return
        self._reach(int(codes.max(initial=0)) + 1)
        np.add.at(self._sums, codes, amounts)

    def of(self, codes: Array) -> Array:
        self._reach(int(codes.max(initial=0)) + 1)
        return floats(self._sums[codes])

    @property
    def nonzero(self) -> Array:
        return np.flatnonzero(self._sums)

    def _reach(self, size: int) -> None:
        if size > self._sums.size:
            larger = np.zeros(2 * size)
            larger[: self._sums.size] = self._sums
            self._sums = larger


class Collector(ABC):
    @abstractmethod
    def add(self, values: Values) -> None: ...

    @abstractmethod
    def arranged(self, groups: Array) -> Arranged:
        """For the groups with these codes, in this order."""


def _places(groups: Array) -> Array:
    places = np.zeros(groups.max() + 1, dtype=int)
    places[groups] = np.arange(groups.size)
    return places


def _kept(values: Values, filled: bool) -> list[Array | None]:
    """In the order of `Arranged`."""
    return [values.least, values.most if filled else None, values.counts, values.units]


class Ungrouped(Collector):
    def __init__(self, filled: bool) -> None:
        # A bytearray grows in place, so the peak stays near the size of the result.
        self._stores = [bytearray() for _ in range(4)]
        self._filled = filled
        self._dtype = np.dtype(float)

    def add(self, values: Values) -> None:
        self._dtype = values.least.dtype
        for store, part in zip(self._stores, _kept(values, self._filled), strict=True):
            if part is not None:
                store += np.ascontiguousarray(part).data

    def arranged(self, groups: Array) -> Arranged:
        least = np.frombuffer(self._stores[0], self._dtype)
        most, counts = (
            np.frombuffer(one) if one else None for one in self._stores[1:3]
        )
        units = np.frombuffer(self._stores[3], np.int32) if self._stores[3] else None
        return Arranged(np.array([least.size]), least, most, counts, units)


class Grouped(Collector):
    """A counting sort. Each stretch is sorted as it comes, so no code is kept for a row."""

    def __init__(self, filled: bool) -> None:
        self._parts: list[tuple[Array, Array, list[Array | None]]] = []
        self._sizes, self._filled = Totals(), filled

    def add(self, values: Values) -> None:
        assert values.groups is not None
        # NumPy sorts keys of 8 or 16 bits by radix, with one pass for each byte.
        keys = values.groups.astype(np.min_scalar_type(values.groups.max()))
        order = np.argsort(keys, kind="stable")
        starts = run_starts(keys.take(order))
        codes = values.groups[order[starts]]
        sizes = np.diff(starts, append=keys.size).astype(np.int32)
        kept = [
            None if array is None else array.take(order)
            for array in _kept(values, self._filled)
        ]
        self._parts.append((codes, sizes, kept))
        self._sizes.add(codes, floats(sizes), sizes.size)

    def arranged(self, groups: Array) -> Arranged:
        sizes, places = self._sizes.of(groups).astype(int), _places(groups)
        free = np.cumsum(sizes)  # each group fills from its end
        wholes: list[Any] = [np.empty(0)]
        if self._parts:
            wholes = [
                None if one is None else np.empty(free[-1], one.dtype)
                for one in self._parts[0][2]
            ]
        while self._parts:  # from the last, whose memory can be given back at once
            codes, own_sizes, kept = self._parts.pop()
            free[places[codes]] -= own_sizes
            shifts = free[places[codes]] - (np.cumsum(own_sizes) - own_sizes)
            rows = np.repeat(shifts, own_sizes) + np.arange(own_sizes.sum())
            for whole, own in zip(wholes, kept, strict=True):
                if whole is not None:
                    whole[rows] = own
        return Arranged(sizes, *wholes)


class ZerosAndOnes(Collector):
    """Three counts say all there is: of zeros, of values that may be either, and of ones."""

    def __init__(self) -> None:
        self._rows, self._least, self._unknown = Totals(), Totals(), Totals()

    def add(self, values: Values) -> None:
        self._rows.add_rows(values, values.groups)
        self._least.add_rows(values, values.groups, values.least)
        if values.most is not values.least:
            self._unknown.add_rows(values, values.groups, values.most - values.least)

    def arranged(self, groups: Array) -> Arranged:
        # A row of totals comes as its rate, which is rounded.
        ones, unknown = np.round(self._least.of(groups)), self._unknown.of(groups)
        counts = np.column_stack(
            [self._rows.of(groups) - ones - unknown, unknown, ones]
        )
        kinds = np.nonzero(counts)[1]
        most = floats(kinds > 0) if unknown.any() else None
        return Arranged(
            np.count_nonzero(counts, axis=1),
            floats(kinds > 1),
            most,
            counts[counts > 0],
        )


class Averages(Collector):
    """The average of each cluster of each group, in the order of their first rows."""

    def __init__(self, filled: bool, low: float, high: float) -> None:
        self._filled, self._range = filled, (low, high)
        self._cells = PairEncoder()
        self._rows, self._least, self._most = Totals(), Totals(), Totals()
        self._in_order: list[Array] = []

    def add(self, values: Values) -> None:
        assert values.units is not None
        cells = values.units
        if values.groups is not None:
            cells = self._cells.encode(values.groups, cells)
        new = cells[self._rows.of(cells) == 0]
        if new.size:
            new = new[run_starts(new)]
            self._in_order.append(new[np.sort(np.unique(new, return_index=True)[1])])
        self._rows.add_rows(values, cells)
        self._least.add_rows(values, cells, values.least)
        if self._filled:
            self._most.add_rows(values, cells, values.most)

    def arranged(self, groups: Array) -> Arranged:
        cells = units = np.concatenate(self._in_order or [np.empty(0, dtype=int)])
        sizes = np.array([cells.size] + [0] * (groups.size - 1))
        if self._cells.count:
            owners, units = self._cells.decode(cells)
            places = _places(groups)[owners]
            order = np.argsort(places, kind="stable")
            cells = cells[order]
            units = units[order]
            sizes = np.bincount(places, minlength=groups.size)

        def averages(sums: Totals) -> Array:
            return floats(np.clip(sums.of(cells) / self._rows.of(cells), *self._range))

        most = averages(self._most) if self._filled else None
        return Arranged(sizes, averages(self._least), most, None, units)
