"""Encode columns of labels, such as those of --by and --cluster, as small integers.

Labels that differ only in outer spaces, Unicode normal form or line endings get one code.

A column may have millions of distinct labels, so most never become Python strings. Each
label has a key, made of 64-bit words, which a NumPy hash table maps to its code:

- The key of a short label in plain ASCII is its own bytes, padded with zeros.
- Any other label is kept in an overflow list. Its key is one word, whose first byte is
  0xFF, which no ASCII text has, and whose other bytes are its index in that list.
"""

from collections.abc import Sequence

import numpy as np

from catoni_cli.numerics.arrays import Array
from catoni_cli.numerics.blocks import BLOCK_SIZE, split_into_blocks
from catoni_cli.numerics.key_encoding import KeyEncoder, PairEncoder
from catoni_cli.reading.raw_rows import MAX_KEY_BYTES, CellPool, TextCells
from catoni_cli.reading.values.cells import normalize_label
from catoni_cli.reading.values.matching import MatchingRule

_OVERFLOW_TAG = np.uint64(0xFF)
_TAG_BITS = np.uint64(8)
_NON_ASCII_BITS = np.uint64(0x8080808080808080)  # the top bit of each of eight bytes
_LOWER_CASE_BIT = np.uint8(0x20)  # setting it turns an ASCII capital into lower case


class LabelEncoder:
    """Gives each distinct label of a column a code, and turns codes back into labels.

    The codes are 0, 1, 2 and so on, in no particular order. A label keeps its code from
    one call to the next, so one encoder can serve several tables.
    """

    def __init__(self) -> None:
        self._coder = KeyEncoder()
        self._overflow_labels: list[str] = []
        self._overflow_indices: dict[str, int] = {}
        # Which of the first `_checked_for_missing` codes stand for a missing value.
        self._checked_for_missing = 0
        self._missing_codes: list[int] = []
        # The first `_checked_for_case` labels in lower case, the overflow ones apart.
        self._checked_for_case = 0
        self._lowered_keys = KeyEncoder()
        self._lowered_overflow: set[str] = set()

    def __len__(self) -> int:
        return self._coder.count

    def encode(self, texts: TextCells) -> Array:
        """Return the code of each row's label. A label not seen before gets a new code."""
        pool = texts.pool  # the cells that the rows point to
        if not len(pool):
            return np.empty(0, dtype=np.int32)
        is_irregular = _cannot_be_own_key(pool)
        if not is_irregular.any():
            return np.asarray(self._coder.encode(pool.uint64_words)[texts.entries])
        pool_codes = np.empty(len(pool), dtype=np.int32)
        plain_keys = [word[~is_irregular] for word in pool.uint64_words]
        pool_codes[~is_irregular] = self._coder.encode(plain_keys)
        irregular_cells = [
            str(cell) for cell in pool.cells_at(np.flatnonzero(is_irregular))
        ]
        pool_codes[is_irregular] = self._encode_irregular(irregular_cells)
        return np.asarray(pool_codes[texts.entries])

    def _encode_irregular(self, cells: list[str]) -> Array:
        """Return the codes of cells that cannot be their own keys as they are written.

        Once it is normalized, ` north` can be. `Zürich` goes in the overflow list.
        """
        normalized = CellPool(list(map(normalize_label, cells)))
        overflows = _cannot_be_own_key(normalized)
        key_words = [
            np.where(overflows, np.uint64(0), word) for word in normalized.uint64_words
        ]
        indices = [
            self._overflow_index(str(label))
            for label in normalized.cells_at(np.flatnonzero(overflows))
        ]
        overflow_keys = np.array(indices, dtype=np.uint64) << _TAG_BITS | _OVERFLOW_TAG
        key_words[0][overflows] = overflow_keys
        return self._coder.encode(key_words)

    def _overflow_index(self, label: str) -> int:
        """Return the label's index in the overflow list, adding it if it is new."""
        if label not in self._overflow_indices:
            self._overflow_indices[label] = len(self._overflow_labels)
            self._overflow_labels.append(label)
        return self._overflow_indices[label]

    def decode(self, codes: Array) -> list[str]:
        """Return the label that each code stands for."""
        key_words = self._coder.decode(codes)
        # Each key's words are read as one byte string, which drops the zeros at its end.
        key_matrix = np.column_stack(key_words).astype("<u8")  # shape (codes, words)
        keys = key_matrix.view(f"S{8 * len(key_words)}").ravel().tolist()
        overflow_indices = (key_words[0] >> _TAG_BITS).tolist()
        return [
            key.decode() if key.isascii() else self._overflow_labels[index]
            for key, index in zip(keys, overflow_indices, strict=True)
        ]

    def first_missing_row(self, codes: Array, matching: MatchingRule) -> int | None:
        """Return the index of the first of `codes` whose label is a missing value, or None.

        Each distinct label is looked at only once, however often this is called.
        """
        new_codes = np.arange(self._checked_for_missing, self._coder.count)
        self._checked_for_missing = self._coder.count
        if not matching.na_tokens and new_codes.size:
            # Only --na can make a label with a digit missing, so ids such as `u1234` need
            # not be decoded. Bytes below "0" wrap round, and so fail the comparison too.
            first_bytes = self._coder.decode(new_codes)[0].view(np.uint8).reshape(-1, 8)
            has_digit = (first_bytes - np.uint8(ord("0")) < 10).any(axis=1)
            is_overflow = first_bytes[:, 0] == _OVERFLOW_TAG
            new_codes = new_codes[~has_digit | is_overflow]
        new_labels = self.decode(new_codes) if new_codes.size else []
        self._missing_codes += [
            code
            for code, label in zip(new_codes.tolist(), new_labels, strict=True)
            if matching.is_missing(label)
        ]
        if not self._missing_codes:
            return None
        is_missing = np.isin(codes, self._missing_codes)
        return int(is_missing.argmax()) if is_missing.any() else None

    def find_case_variants(self) -> list[str]:
        """Return two labels that differ only in letter case, as `Control` and `control` do.

        The list is empty unless a label that has come since the last call has such a twin.
        """
        new_codes = np.arange(self._checked_for_case, self._coder.count)
        self._checked_for_case = self._coder.count
        # Working in blocks keeps the temporary arrays small. Every block must be added to
        # the lower-case sets, so the loop does not stop at a collision.
        collisions = [
            self._collides_in_lower_case(block)
            for block in split_into_blocks(new_codes, BLOCK_SIZE)
        ]
        if not any(collisions):
            return []
        first_spellings: dict[str, str] = {}
        for label in sorted(self.decode(np.arange(self._coder.count))):
            if (earlier := first_spellings.setdefault(label.lower(), label)) != label:
                return [earlier, label]
        return []

    def _collides_in_lower_case(self, new_codes: Array) -> bool:
        """Add new labels to the sets of lower-case ones, and say whether any was a repeat."""
        # The shape is (labels, bytes). Bytes below "a" wrap round, and so are not letters.
        key_bytes = np.column_stack(self._coder.decode(new_codes)).view(np.uint8)
        is_letter = (key_bytes | _LOWER_CASE_BIT) - np.uint8(ord("a")) < 26
        is_overflow = key_bytes[:, 0] == _OVERFLOW_TAG
        has_letter = is_letter.any(axis=1) & ~is_overflow
        lowered_bytes = np.where(is_letter, key_bytes | _LOWER_CASE_BIT, key_bytes)
        lowered_keys = lowered_bytes[has_letter].view(np.uint64)
        lowered_overflow = [
            label.lower() for label in self.decode(new_codes[is_overflow])
        ]
        count_before = self._count_lowered()
        self._lowered_keys.encode(list(lowered_keys.T))
        self._lowered_overflow.update(lowered_overflow)
        added = self._count_lowered() - count_before
        return added != len(lowered_keys) + len(lowered_overflow)

    def _count_lowered(self) -> int:
        return self._lowered_keys.count + len(self._lowered_overflow)


class JointEncoder:
    """Gives one code to each combination of codes from several columns, as for two --by."""

    def __init__(self, column_count: int) -> None:
        # The first two columns are coded as a pair, that code with the third, and so on.
        self._pair_coders = [PairEncoder() for _ in range(column_count - 1)]

    def encode(self, codes_by_column: Sequence[Array]) -> Array | None:
        """Return each row's joint code, or None if there are no columns."""
        if not codes_by_column:
            return None
        joint_codes = codes_by_column[0]
        for coder, codes in zip(self._pair_coders, codes_by_column[1:], strict=True):
            joint_codes = coder.encode(joint_codes, codes)
        return joint_codes

    def decode(self, joint_codes: Array) -> list[Array]:
        """Return, for each column, the codes that these joint codes stand for."""
        later_columns = []
        for coder in reversed(self._pair_coders):
            joint_codes, last_column = coder.decode(joint_codes)
            later_columns.append(last_column)
        return [joint_codes, *reversed(later_columns)]


def _cannot_be_own_key(pool: CellPool) -> Array:
    """Mark the cells that are long, not ASCII, or have outer spaces or control characters."""
    # The cells' bytes are run together: cell i is data[offsets[i] : offsets[i + 1]].
    offsets, data = pool.packed_bytes()
    lengths = np.diff(offsets)
    is_irregular: Array = lengths > MAX_KEY_BYTES
    if not data.size or (data.min() > ord(" ") and data.max() < 0x80):
        return is_irregular
    for word in pool.uint64_words:
        is_irregular |= word & _NON_ASCII_BITS != 0
    # An empty cell borrows a neighbour's bytes here, which its length then rules out.
    first_bytes = data[np.minimum(offsets[:-1], data.size - 1)]
    last_bytes = data[offsets[1:] - 1]
    is_irregular |= (np.minimum(first_bytes, last_bytes) <= ord(" ")) & (lengths > 0)
    control_positions = np.flatnonzero(data < ord(" "))
    is_irregular[np.searchsorted(offsets, control_positions, side="right") - 1] = True
    return is_irregular
