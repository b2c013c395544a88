"""Number the distinct keys among millions, a batch at a time."""

import numpy as np

from catoni_cli.numerics.arrays import Array

_EMPTY = -1
# 2^64 over the golden ratio, which scatters well.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Coder:
    """A hash table with linear probing, in which every step serves a whole batch.

    A key is a row of 64-bit words; zero words at its end make no difference.
    """

    def __init__(self) -> None:
        self.count = 0
        self._words: list[Array] = []  # of the keys, by code
        self._slots = np.full(1, _EMPTY, dtype=np.int32)

    def words(self, codes: Array) -> list[Array]:
        return [word[codes] for word in self._words]

    def codes(self, words: list[Array]) -> Array:
        """The code of each key. New keys get the next codes, in no particular order."""
        size = words[0].size
        words = words + [np.zeros(size, np.uint64)] * (len(self._words) - len(words))
        self._make_room(size, len(words))
        codes = np.empty(size, dtype=np.int32)
        rows: Array | slice = slice(None)
        slots = self._first_slots(words)
        while slots.size:
            found = self._slots[slots]
            if (vacant := np.flatnonzero(found == _EMPTY)).size:
                self._claim(slots, vacant, words)
                found[vacant] = self._slots[slots[vacant]]
            codes[rows] = found
            differs = self._words[0][found] != words[0]
            for stored, word in zip(self._words[1:], words[1:], strict=True):
                differs |= stored[found] != word
            others = np.flatnonzero(differs)
            rows = others if isinstance(rows, slice) else rows[others]
            words, slots = [word[others] for word in words], self._next(slots[others])
        return codes

    def _claim(self, slots: Array, vacant: Array, words: list[Array]) -> None:
        winners = self._occupy(slots[vacant], vacant)
        new = slice(self.count, self.count + winners.size)
        self._slots[slots[winners]] = np.arange(new.start, new.stop)
        for stored, word in zip(self._words, words, strict=True):
            stored[new] = word[winners]
        self.count = new.stop

    def _occupy(self, slots: Array, claimants: Array) -> Array:
        """Of those who want the same slot, one gets it."""
        self._slots[slots] = claimants
        winners: Array = claimants[self._slots[slots] == claimants]
        return winners

    def _first_slots(self, words: list[Array]) -> Array:
        mixed = np.zeros(words[0].size, np.uint64)
        for word in reversed(words):
            mixed = (mixed ^ word) * _GOLDEN
            mixed ^= mixed >> np.uint64(32)
        spare_bits = np.uint64(65 - self._slots.size.bit_length())
        slots: Array = ((mixed * _GOLDEN) >> spare_bits).view(np.int64)
        return slots

    def _next(self, slots: Array) -> Array:
        return np.asarray((slots + 1) & (self._slots.size - 1))

    def _make_room(self, more: int, width: int) -> None:
        needed = self.count + more
        if 2 * needed > self._slots.size:
            self._slots = np.full(
                1 << (3 * needed).bit_length(), _EMPTY, dtype=np.int32
            )
            self._words = [
                _with_room(word[: self.count], self._slots.size // 2)
                for word in self._words
            ]
            self._place_again()
        while len(self._words) < width:
            self._words.append(np.zeros(self._slots.size // 2, np.uint64))

    def _place_again(self) -> None:
        codes = np.arange(self.count)
        slots = self._first_slots(self.words(codes)) if self.count else codes
        while codes.size:
            vacant = self._slots[slots] == _EMPTY
            self._occupy(slots[vacant], codes[vacant])
            waiting = self._slots[slots] != codes
            codes, slots = codes[waiting], self._next(slots[waiting])


def _with_room(values: Array, size: int) -> Array:
    room = np.zeros(size, values.dtype)  # untouched zeros take no memory
    room[: values.size] = values
    return room


class PairCoder:
    """Numbers the distinct pairs of two codes."""

    def __init__(self) -> None:
        self._coder = Coder()

    @property
    def count(self) -> int:
        return self._coder.count

    def codes(self, first: Array, second: Array) -> Array:
        key = (first.astype(np.int64) << 32) | second
        return self._coder.codes([key.view(np.uint64)])

    def pairs(self, codes: Array) -> tuple[Array, Array]:
        key = self._coder.words(codes)[0].view(np.int64)
        return key >> 32, key & 0xFFFFFFFF
