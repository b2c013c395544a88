"""Dictionary encoding: give each distinct key a small integer code, 0, 1, 2 and so on.

Group and cluster labels arrive in batches, and there may be millions of them. A Python dict
would take an interpreter step for each row, so this is a hash table made of NumPy arrays.
"""

import numpy as np

from catoni_cli.numerics.arrays import Array

_EMPTY = -1  # marks a slot that holds no code
# This is 2^64 divided by the golden ratio, the usual multiplier for Fibonacci hashing.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class KeyEncoder:
    """Assigns codes to keys, with a linear-probing hash table that probes a whole batch at once.

    A key is a sequence of 64-bit words, and trailing zero words make no difference to it.
    A batch of keys is a list of uint64 arrays: `words[j][i]` is word j of key i.
    `count` is the number of distinct keys seen so far.
    """

    def __init__(self) -> None:
        self.count = 0
        # `_words[j][code]` is word j of the key that has this code.
        self._words: list[Array] = []
        # Each slot holds a code, or _EMPTY. The number of slots is a power of two.
        self._slots = np.full(1, _EMPTY, dtype=np.int32)

    def decode(self, codes: Array) -> list[Array]:
        """Return the keys that have these codes."""
        return [word[codes] for word in self._words]

    def encode(self, words: list[Array]) -> Array:
        """Return the code of each key. New keys get the next codes, in no particular order."""
        size = words[0].size
        words = words + [np.zeros(size, np.uint64)] * (len(self._words) - len(words))
        self._make_room(size, len(words))
        codes = np.empty(size, dtype=np.int32)
        # Each round probes one slot for every key that is still pending. `words` and `slots`
        # shrink to those keys, and `pending` has their indices in the batch.
        pending: Array | slice = slice(None)
        slots = self._first_slots(words)
        while slots.size:
            slot_codes = self._slots[slots]
            if (vacant := np.flatnonzero(slot_codes == _EMPTY)).size:
                self._insert_keys(slots, vacant, words)
                slot_codes[vacant] = self._slots[slots[vacant]]
            # Where the slot holds a different key, a later round overwrites this code.
            codes[pending] = slot_codes
            differs = self._words[0][slot_codes] != words[0]
            for stored, word in zip(self._words[1:], words[1:], strict=True):
                differs |= stored[slot_codes] != word
            collided = np.flatnonzero(differs)
            pending = collided if isinstance(pending, slice) else pending[collided]
            words = [word[collided] for word in words]
            slots = self._next_slots(slots[collided])
        return codes

    def _insert_keys(self, slots: Array, vacant: Array, words: list[Array]) -> None:
        """Give new codes to the keys at the indices `vacant`, whose slots are empty.

        Where several of them probe the same slot, only one is inserted.
        """
        winners = self._occupy(slots[vacant], vacant)
        new_codes = slice(self.count, self.count + winners.size)
        self._slots[slots[winners]] = np.arange(new_codes.start, new_codes.stop)
        for stored, word in zip(self._words, words, strict=True):
            stored[new_codes] = word[winners]
        self.count = new_codes.stop

    def _occupy(self, slots: Array, claimants: Array) -> Array:
        """Write distinct integers into slots, and return those that were not overwritten."""
        self._slots[slots] = claimants
        winners: Array = claimants[self._slots[slots] == claimants]
        return winners

    def _first_slots(self, words: list[Array]) -> Array:
        """Hash each key to the slot at which its probing starts."""
        hashes = np.zeros(words[0].size, np.uint64)
        # Starting from the last word, trailing zero words leave the hash at 0.
        for word in reversed(words):
            hashes = (hashes ^ word) * _GOLDEN
            hashes ^= hashes >> np.uint64(32)
        # A table of 2^k slots takes the top k bits, which a multiplication mixes best.
        spare_bits = np.uint64(65 - self._slots.size.bit_length())
        slots: Array = ((hashes * _GOLDEN) >> spare_bits).view(np.int64)
        return slots

    def _next_slots(self, slots: Array) -> Array:
        return np.asarray((slots + 1) & (self._slots.size - 1))

    def _make_room(self, new_keys: int, word_count: int) -> None:
        """Grow the table so that it stays at most half full with `new_keys` more keys.

        The stored keys are also padded with zero words, to a length of `word_count`.
        """
        needed = self.count + new_keys
        if 2 * needed > self._slots.size:
            self._slots = np.full(
                1 << (3 * needed).bit_length(), _EMPTY, dtype=np.int32
            )
            self._words = [
                _zero_padded(word[: self.count], self._slots.size // 2)
                for word in self._words
            ]
            self._rehash()
        while len(self._words) < word_count:
            self._words.append(np.zeros(self._slots.size // 2, np.uint64))

    def _rehash(self) -> None:
        """Put every existing code into the slots, which are all empty."""
        codes = np.arange(self.count)
        slots = self._first_slots(self.decode(codes)) if self.count else codes
        while codes.size:
            vacant = self._slots[slots] == _EMPTY
            self._occupy(slots[vacant], codes[vacant])
            waiting = self._slots[slots] != codes
            codes, slots = codes[waiting], self._next_slots(slots[waiting])


def _zero_padded(values: Array, size: int) -> Array:
    result = np.zeros(size, values.dtype)  # zeros take no memory until they are written
    result[: values.size] = values
    return result


class PairEncoder:
    """Assigns codes to distinct pairs of codes, such as (group, cluster).

    The two codes of a pair are packed into the two halves of one 64-bit key.
    """

    def __init__(self) -> None:
        self._coder = KeyEncoder()

    @property
    def count(self) -> int:
        """The number of distinct pairs seen so far."""
        return self._coder.count

    def encode(self, first: Array, second: Array) -> Array:
        """Return the code of each pair (first[i], second[i]). New pairs get the next codes."""
        key = (first.astype(np.int64) << 32) | second
        return self._coder.encode([key.view(np.uint64)])

    def decode(self, codes: Array) -> tuple[Array, Array]:
        """Return the first and the second members of the pairs that have these codes."""
        key = self._coder.decode(codes)[0].view(np.int64)
        return key >> 32, key & 0xFFFFFFFF
