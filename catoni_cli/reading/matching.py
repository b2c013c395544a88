"""The one rule for whether two cells are the same."""

import math
import re
from decimal import Decimal
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.wording import listed, quoted
from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.cells import is_missing, spelling, tidy_label
from catoni_cli.reading.rows import RowError, Texts

_LEADING_ZERO = re.compile(r"[-+]?0\d")
_LISTED = 12
_FEWEST_LETTERS_OF_A_STEM = 3
_LONGEST_STEM = 40  # characters; this keeps a pattern small
# Patterns that spare most cells a closer look. PyArrow runs them too.
_NOT_ASCII = r"[^\x00-\x7f]"
_MAY_BE_MISSING = r"^\s*[^0-9]{0,5}\s*$|^[^0-9a-z]*$"


@lru_cache(maxsize=4096)
def key_of(cell: str, mark: str = ".") -> Decimal | str:
    """A number's exact value, or a word in lower case. 007 and $5 are words."""
    text = tidy_label(cell).casefold()
    if text.isascii() and text.isdecimal() and text[0] != "0":
        return Decimal(text)
    found = spelling(text)
    if not found.readable or found.unit or _LEADING_ZERO.match(text):
        return text
    if text in ("true", "false"):
        return Decimal(text == "true")
    value = found.with_point if (found.mark or mark) == "." else found.with_comma
    if value is None or not math.isfinite(value) or len(text.partition("e")[2]) > 4:
        return text
    # The float has lost the last digits of a long id, and says where the point is.
    digits = re.sub(r"\D", "", text.partition("e")[0]).lstrip("0") or "0"
    whole = Decimal(digits).copy_sign(Decimal(value))
    places = (
        round(Decimal(value).copy_abs().log10() - abs(whole).log10()) if value else 0
    )
    return Decimal(f"{whole}e{places}")


def is_fraction(cell: str) -> bool:
    key = key_of(cell)
    return isinstance(key, Decimal) and key != key.to_integral_value()


def in_doubt(cell: object, other: object) -> str:
    return (
        f"{quoted(str(cell))} is {quoted(str(other))} only under one decimal mark; "
        "pass --decimal . or --decimal , to say which"
    )


class Matching(NamedTuple):
    """How the cells of one table are compared."""

    marks: str = "."  # both, if the table leaves its decimal mark in doubt
    literal: bool = False
    na_tokens: frozenset[str] = frozenset()

    def key(self, cell: str, mark: str) -> Decimal | str:
        return tidy_label(cell) if self.literal else key_of(cell, mark)

    def same(self, cell: str, other: str) -> bool:
        verdicts = {
            self.key(cell, mark) == self.key(other, mark) for mark in self.marks
        }
        if len(verdicts) > 1:
            raise InputError(in_doubt(cell, other))
        return verdicts.pop()

    def is_missing(self, cell: str) -> bool:
        unfilled = not cell.strip() if self.literal else is_missing(cell)
        return unfilled or any(key_of(cell) == key_of(one) for one in self.na_tokens)


def _pattern_for(text: str) -> str:
    """Every ASCII cell that matches the text has it, and few others do."""
    key = key_of(text)
    if isinstance(key, str):
        return rf"^\s*{re.escape(key)}\s*$" if key.isascii() else _NOT_ASCII
    digits = "".join(map(str, key.as_tuple().digits)).strip("0") or "0"
    return rf"^[^1-9]*{'[^0-9]?'.join(digits)}[^1-9]*(e.*)?$|true|false"


def _letters_and_digits(text: str) -> str:
    return "".join(filter(str.isalnum, tidy_label(text).casefold()))


def nearly_spells(cell: str, word: str) -> bool:
    """Whether a user who typed `word` may have meant this cell.

    That is so if they have the same letters and digits (`warm-up` and `warmup`), or if one
    begins with the other, which has at least three letters (`fail` and `FAILED`).
    """
    shorter, longer = sorted(map(_letters_and_digits, (cell, word)), key=len)
    is_long_enough = sum(map(str.isalpha, shorter)) >= _FEWEST_LETTERS_OF_A_STEM
    return bool(shorter) and (
        shorter == longer or (is_long_enough and longer.startswith(shorter))
    )


def _pattern_for_near_spellings(word: str) -> str:
    """A pattern that every cell which `nearly_spells` the word has, and few other cells do."""
    gap, characters = "[^a-z0-9]*", _letters_and_digits(word)[:_LONGEST_STEM]
    if not characters.isascii():
        characters = "".join(takewhile(str.isascii, characters))
    beginnings = [gap.join(characters[:length]) for length in range(1, len(characters))]
    options = [gap.join(characters), *(f"{start}{gap}$" for start in beginnings)]
    return f"^{gap}({'|'.join(options)})|{_NOT_ASCII}"


class Sought:
    """A text to find, and what has been seen of it and of the other cells, in all tables."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.spellings: dict[str, None] = {}
        # A cell that nearly spells the text. It is looked for only until a cell matches.
        self.near_spelling: str | None = None
        # Whether --literal would change which cells match it, or count as missing.
        self.needs_loose_matching = False
        self._others: dict[Decimal | str, str] = {}
        # 500,503 reads as a number, but is more likely a list.
        self._among_words = isinstance(key_of(text), str) or "," in text

    def found_in(self, texts: Texts, matching: Matching, column: int) -> Array:
        """1 where a cell matches, NaN where it is missing, and else 0."""
        sought = map(_pattern_for, [self.text, *sorted(matching.na_tokens)])
        near = texts.pool.matching("|".join([*sought, _MAY_BE_MISSING, _NOT_ASCII]))
        entries, verdicts = np.flatnonzero(near), np.zeros(near.size)
        cells = map(str, texts.pool.cells(entries))
        for entry, cell in zip(entries.tolist(), cells, strict=True):
            try:
                verdicts[entry] = matching.same(cell, self.text)
            except InputError as error:
                if (rows := np.flatnonzero(texts.entries == entry)).size:
                    raise RowError(int(rows[0]), column, error.message) from None
            if not verdicts[entry]:
                is_gap = matching.is_missing(cell)
                verdicts[entry] = math.nan if is_gap else 0
                self.needs_loose_matching |= is_gap and bool(cell.strip())
            elif tidy_label(cell) not in self.spellings and entry in texts.entries:
                self.spellings[tidy_label(cell)] = None
                self.needs_loose_matching |= tidy_label(cell) != tidy_label(self.text)
        found: Array = verdicts.take(texts.entries)
        if not self.spellings:
            self._note_others(texts[np.flatnonzero(found == 0)])
        return found

    def _note_others(self, texts: Texts) -> None:
        """Remember enough of the cells that did not match to tell whether the text is a typo."""
        if self.near_spelling is None and isinstance(key_of(self.text), str):
            rows = texts.rows_matching(_pattern_for_near_spellings(self.text))
            candidates = map(str, texts[rows].distinct.cells)
            self.near_spelling = next(
                (cell for cell in candidates if nearly_spells(cell, self.text)), None
            )
        if len(self._others) <= _LISTED:
            for cell in map(str, texts.distinct.cells[: 2 * _LISTED]):
                self._others.setdefault(key_of(cell), tidy_label(cell))
        self._among_words = self._among_words or not all(
            spelling(str(shape)).readable and not spelling(str(shape)).unit
            for shape in texts.blurred.distinct.cells
        )

    @property
    def others(self) -> list[str]:
        return list(self._others.values())

    @property
    def seen(self) -> str:
        cells = [*self.spellings, *self.others]
        return listed(cells[:_LISTED]) + (" and more" if len(cells) > _LISTED else "")

    @property
    def may_be_misspelt(self) -> bool:
        return not self.spellings and len(self._others) > 1 and self._among_words
