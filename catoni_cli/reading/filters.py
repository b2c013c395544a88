"""Keep rows by --where, and say which were kept."""

import operator
from collections.abc import Sequence

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.where import Where
from catoni_cli.model.wording import counted, listed, quoted
from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.matching import Matching, Sought, is_fraction, key_of
from catoni_cli.reading.rows import Texts
from catoni_cli.reading.settings import Condition, Unit

_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Filter:
    """One --where. It remembers what it has met in every table."""

    def __init__(self, where: Where) -> None:
        self.where, self.sought, self.unit = where, Sought(where.text), Unit()
        self.name = where.column  # the table's own, once that is known
        self.by_number = where.relation in _COMPARISONS
        self.skipped = 0  # rows whose number was missing

    def within_limit(self, numbers: Array) -> Array:
        self.skipped += int(np.count_nonzero(np.isnan(numbers)))
        return np.asarray(
            _COMPARISONS[self.where.relation](numbers, float(self.where.text))
        )

    def matches(self, texts: Texts, matching: Matching, column: int) -> Array:
        found = self.sought.found_in(texts, matching, column) == 1
        spellings = list(self.sought.spellings)
        if len(spellings) > 1 and is_fraction(self.where.text):
            raise InputError(
                f"--where meets {listed(spellings)}, which are one number but may be two "
                "versions; pass --literal to match as typed, or write them alike"
            )
        return np.asarray(found)

    @property
    def notices(self) -> list[str]:
        skipped = f"skipped {counted(self.skipped, 'row')} with no {quoted(self.name)}"
        return [skipped] if self.skipped else []

    @property
    def labels(self) -> list[str]:
        """Every spelling of a word that it met."""
        several = len(self.sought.spellings) > 1 and isinstance(
            key_of(self.where.text), str
        )
        return list(self.sought.spellings) if several else [self.where.text]


def kept_by_text(
    conditions: Sequence[Condition], texts: dict[int, Texts], matching: Matching
) -> Array:
    """A column must have one of the texts asked of it, and none of those refused."""
    masks: dict[tuple[int, str], Array] = {}
    for column, one in conditions:
        found, key = (
            one.matches(texts[column], matching, column),
            (column, one.where.relation),
        )
        masks[key] = masks[key] | found if key in masks else found
    kept = [
        found if relation == "=" else ~found for (_, relation), found in masks.items()
    ]
    return np.asarray(np.logical_and.reduce(kept))


def in_words(filters: Sequence[Filter]) -> str:
    """Such as "site=north or south and ms<100"."""
    parts: dict[str, list[str]] = {}
    for one in filters:
        opening = f"{one.name}{one.where.relation}"
        if one.by_number:
            parts[one.where.words or opening + one.where.text] = []
        else:
            parts.setdefault(opening, []).extend(label or '""' for label in one.labels)
    return " and ".join(
        opening + " or ".join(dict.fromkeys(labels))
        for opening, labels in parts.items()
    )


def caveat_of(filters: Sequence[Filter]) -> str:
    if not filters:
        return ""
    unknown = (
        ", and for no row where that is unknown"
        if any(one.skipped for one in filters)
        else ""
    )
    return f"; the claim is only for {in_words(filters)}{unknown}"
