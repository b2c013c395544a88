"""Columns of labels: numbering them, finding the missing ones, and matching two."""

from collections.abc import Sequence

import numpy as np

from catoni_cli.numerics.coding import Coder, PairCoder
from catoni_cli.reading.cells import tidy_label
from catoni_cli.reading.matching import Matching, in_doubt
from catoni_cli.reading.rows import LONGEST_KEY, Pool, RowError, Texts
from catoni_cli.reading.settings import Array

_BY_NAME = np.uint64(0xFF)  # the first byte of a key that is only a place in a list
_HIGH_BITS = np.uint64(0x8080808080808080)
_LOWER_CASE_BIT = np.uint8(0x20)
_MOST_REMEMBERED = 1 << 20  # distinct cells; free text would otherwise fill the memory


class Labels:
    """Gives each label of a column a code. Codes are small, but in no order.

    A short label in plain ASCII is its own key, so that millions never become Python
    strings. Any other is tidied, and then is a key like that, or has a place in a list.
    """

    def __init__(self) -> None:
        self._coder = Coder()
        self._places: dict[str, int] = {}
        self._listed: list[str] = []
        self._looked_at, self._missing = 0, list[int]()
        # The first `_case_checked` labels, in lower case: the short ones, and the listed ones.
        self._case_checked = 0
        self._lowered_keys, self._lowered_names = Coder(), set[str]()

    def __len__(self) -> int:
        return self._coder.count

    def codes(self, texts: Texts) -> Array:
        pool = texts.pool
        if not len(pool):
            return np.empty(0, dtype=np.int32)
        odd = _needs_tidying(pool)
        if not odd.any():
            return np.asarray(self._coder.codes(pool.words)[texts.entries])
        codes = np.empty(len(pool), dtype=np.int32)
        codes[~odd] = self._coder.codes([word[~odd] for word in pool.words])
        codes[odd] = self._codes_of(
            [str(cell) for cell in pool.cells(np.flatnonzero(odd))]
        )
        return np.asarray(codes[texts.entries])

    def first_missing(self, codes: Array, matching: Matching) -> int | None:
        """The first row whose label is a missing value. Each label is looked at once."""
        new = np.arange(self._looked_at, self._coder.count)
        self._looked_at = self._coder.count
        if not matching.na_tokens and new.size:  # no other missing value has a digit
            first = self._coder.words(new)[0].view(np.uint8).reshape(-1, 8)
            digits = (first - np.uint8(ord("0")) < 10).any(axis=1)
            new = new[~digits | (first[:, 0] == _BY_NAME)]
        names = self.names(new) if new.size else []
        self._missing += [
            code
            for code, name in zip(new.tolist(), names, strict=True)
            if matching.is_missing(name)
        ]
        if not self._missing or not (absent := np.isin(codes, self._missing)).any():
            return None
        return int(absent.argmax())

    def case_variants(self) -> list[str]:
        """Two labels that differ only in letter case, if there are any among the new ones.

        Each call looks only at the labels that have come since the last one.
        """
        new = np.arange(self._case_checked, self._coder.count)
        self._case_checked = self._coder.count
        if not new.size:
            return []
        key_bytes = np.column_stack(self._coder.words(new)).view(np.uint8)
        is_listed = key_bytes[:, 0] == _BY_NAME
        is_letter = (key_bytes | _LOWER_CASE_BIT) - np.uint8(ord("a")) < 26
        has_letter = is_letter.any(axis=1) & ~is_listed
        lowered = np.where(is_letter, key_bytes | _LOWER_CASE_BIT, key_bytes)[
            has_letter
        ]
        names = [name.lower() for name in self.names(new[is_listed])]
        expected = self._count_lowered() + len(lowered) + len(names)
        self._lowered_keys.codes(list(lowered.view(np.uint64).T))
        self._lowered_names.update(names)
        if self._count_lowered() == expected:
            return []
        spellings: dict[str, str] = {}
        for name in sorted(self.names(np.arange(self._coder.count))):
            if (earlier := spellings.setdefault(name.lower(), name)) != name:
                return [earlier, name]
        return []

    def _count_lowered(self) -> int:
        return self._lowered_keys.count + len(self._lowered_names)

    def names(self, codes: Array) -> list[str]:
        words = self._coder.words(codes)
        keys = (
            np.column_stack(words)
            .astype("<u8")
            .view(f"S{8 * len(words)}")
            .ravel()
            .tolist()
        )
        places = (words[0] >> np.uint64(8)).tolist()
        return [
            key.decode() if key.isascii() else self._listed[place]
            for key, place in zip(keys, places, strict=True)
        ]

    def _codes_of(self, cells: list[str]) -> Array:
        tidied = Pool(list(map(tidy_label, cells)))
        odd = _needs_tidying(tidied)
        words = [np.where(odd, np.uint64(0), word) for word in tidied.words]
        places = [
            self._place(str(label)) for label in tidied.cells(np.flatnonzero(odd))
        ]
        words[0][odd] = np.array(places, dtype=np.uint64) << np.uint64(8) | _BY_NAME
        return self._coder.codes(words)

    def _place(self, label: str) -> int:
        if label not in self._places:
            self._places[label] = len(self._listed)
            self._listed.append(label)
        return self._places[label]


class JointCodes:
    """Gives one code to each combination of codes from so many columns."""

    def __init__(self, columns: int) -> None:
        self._coders = [PairCoder() for _ in range(columns - 1)]

    def codes(self, keys: Sequence[Array]) -> Array | None:
        if not keys:
            return None
        codes = keys[0]
        for coder, more in zip(self._coders, keys[1:], strict=True):
            codes = coder.codes(codes, more)
        return codes

    def keys(self, codes: Array) -> list[Array]:
        parts = []
        for coder in reversed(self._coders):
            codes, last = coder.pairs(codes)
            parts.append(last)
        return [codes, *reversed(parts)]


class Matcher:
    """Compares two columns row by row. Each distinct cell is read once."""

    def __init__(self, matching: Matching) -> None:
        self._matching = matching
        self._forget()

    def matches(self, cells: Texts, others: Texts, column: int) -> Array:
        """1 where the two cells match, 0 where they do not, and NaN if either is missing."""
        if len(self._labels) > _MOST_REMEMBERED:
            self._forget()
        gaps = self._numbered(cells) - self._numbered(others)
        found = 1 - np.minimum(np.abs(gaps), 1)
        if len(found) > 1 and (doubtful := np.abs(found[0] - found[1]) == 1).any():
            row = int(doubtful.argmax())
            raise RowError(row, column, in_doubt(cells.at(row), others.at(row)))
        return np.asarray(found[0])

    def _forget(self) -> None:
        self._labels, self._places = Labels(), dict[object, int]()
        self._numbers = np.empty((len(self._matching.marks), 0))

    def _numbered(self, texts: Texts) -> Array:
        """A row for each decimal mark, in which cells that match have the same number."""
        rule, places = self._matching, self._places
        codes = self._labels.codes(texts)
        if (new := np.arange(self._numbers.shape[1], len(self._labels))).size:
            names = self._labels.names(new)
            numbers = [
                [places.setdefault(rule.key(name, mark), len(places)) for name in names]
                for mark in rule.marks
            ]
            own = np.where(list(map(rule.is_missing, names)), np.nan, numbers)
            self._numbers = np.hstack([self._numbers, own])
        return self._numbers.take(codes, axis=1)


def _needs_tidying(pool: Pool) -> Array:
    """Whether each cell is long, not ASCII, or has spaces or control characters to mind."""
    ends, raw = pool.packed()
    lengths = np.diff(ends)
    odd: Array = lengths > LONGEST_KEY
    if not raw.size or (raw.min() > ord(" ") and raw.max() < 0x80):
        return odd
    for word in pool.words:
        odd |= word & _HIGH_BITS != 0
    outer = np.minimum(raw[np.minimum(ends[:-1], raw.size - 1)], raw[ends[1:] - 1])
    odd |= (outer <= ord(" ")) & (lengths > 0)
    odd[np.searchsorted(ends, np.flatnonzero(raw < ord(" ")), side="right") - 1] = True
    return odd
