"""Decide which of a classifier's labels are the same class, and number the classes.

The reader gives each distinct spelling in a column a label code. Several spellings can be one
class (`1`, `1.0` and `true`, or `Cat` and `cat`), and the predictions and the truth must use
the same numbering. This module turns both columns' label codes into shared class codes.
"""

from decimal import Decimal
from typing import TypeAlias

import numpy as np

from catoni_cli.analysis.rows.chunks.row_source import LabelDecoder, RowSource
from catoni_cli.analysis.rows.grouping.groups import natural_order
from catoni_cli.errors import InputError
from catoni_cli.model.wording import quote_list, quoted
from catoni_cli.numerics.arrays import Array, require
from catoni_cli.reading.values.cells import normalize_label
from catoni_cli.reading.values.matching import MatchingRule, is_fraction, match_key

ClassKey: TypeAlias = Decimal | str  # equal for all the labels of one class


def class_key(label: str, source: RowSource, mark_index: int = 0) -> ClassKey:
    """Return the key of a label's class.

    A file may leave its decimal mark in doubt. `mark_index` picks one of those it could have.
    """
    decimal_mark = source.decimal_marks[mark_index]
    return MatchingRule(literal=source.steps.literal).key(label, decimal_mark)


class ClassEncoder:
    """Numbers the classes from 0, as columns are encoded.

    Encode the truth first, so that the true classes get the lowest codes.

    Attributes:
        codes: each class's code, by its key.
        names: each class's first spelling, by its code.
    """

    def __init__(self, source: RowSource) -> None:
        self._source = source
        self.codes: dict[ClassKey, int] = {}
        self.names: list[str] = []
        self._codes_under_other_mark: dict[ClassKey, int] = {}
        self._later_spellings: dict[int, list[str]] = {}

    def encode(self, label_codes: Array, decode: LabelDecoder) -> Array:
        """Return the class code of each row of a column, adding any classes that are new."""
        used_codes = np.flatnonzero(np.bincount(label_codes))
        labels = decode(used_codes)
        class_codes = np.empty_like(used_codes)
        for index in natural_order([labels]):
            class_codes[index] = self._add_label(labels[index])
        return recode(label_codes, used_codes, class_codes)

    def merges_spellings(self) -> bool:
        """Whether any two labels encoded so far are one class without being the same text."""
        return any(
            normalize_label(spelling) != normalize_label(self.names[code])
            for code, spellings in self._later_spellings.items()
            for spelling in spellings
        )

    def check_merged_spellings(self) -> list[list[str]]:
        """Return the spellings of each word that has had several, such as ["Cat", "cat"].

        Several spellings of a fraction are refused, since 3.1 and 3.10 may be two versions.
        Those of a whole number, such as 1 and 1.0, need no mention.
        """
        merged = [
            [self.names[code], *later] for code, later in self._later_spellings.items()
        ]
        for spellings in merged:
            require(
                not is_fraction(spellings[0]),
                f"--label has {quote_list(spellings)}, which are one number but may be two "
                "versions; pass --literal to match as typed, or write them the same way",
            )
        return [
            spellings
            for spellings in merged
            if isinstance(match_key(spellings[0]), str)
        ]

    def _add_label(self, label: str) -> int:
        """Return the code of a label's class, which is a new class if no earlier label matches."""
        new_code = len(self.names)
        code = self.codes.setdefault(class_key(label, self._source), new_code)
        # The classes must not depend on a guess: "1,000" is the class "1" only if the comma
        # is a decimal mark.
        other_key = class_key(label, self._source, mark_index=-1)
        if code != self._codes_under_other_mark.setdefault(other_key, new_code):
            raise InputError(
                f"the class of {quoted(label)} depends on the decimal mark; pass --decimal . or --decimal ,"
            )
        if code == new_code:
            self.names.append(label)
        else:
            self._later_spellings.setdefault(code, []).append(label)
        return code


def recode(codes: Array, old: Array, new: Array) -> Array:
    """Return `codes` with each `old[i]` replaced by `new[i]`, in the smallest integer type."""
    lookup = np.zeros(int(old.max()) + 1, dtype=np.min_scalar_type(new.max()))
    lookup[old] = new
    return lookup.take(codes)
