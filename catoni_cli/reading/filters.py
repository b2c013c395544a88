"""Keep rows by --where, and say which were kept."""

import operator
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.percentage import Percentage, for_percent_cells, refuse_percentage
from catoni_cli.model.where import Where
from catoni_cli.model.wording import counted, listed, quoted
from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.cells import spelling
from catoni_cli.reading.matching import Matching, Sought, is_fraction, key_of
from catoni_cli.reading.rows import Texts
from catoni_cli.reading.settings import Condition, Unit

_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


# Past this size, a float no longer tells neighbouring whole numbers apart.
_LARGEST_EXACT = 2**53


class Filter:
    """One --where condition. It remembers what it has met in every table."""

    def __init__(self, where: Where) -> None:
        self.where, self.sought, self.unit = where, Sought(where.text), Unit()
        self.name = where.column  # the table's own, once that is known
        self.by_number = where.relation in _COMPARISONS
        self.skipped = 0  # rows that lack the cell which is tested

    @cached_property
    def _limit(self) -> Decimal:
        return Decimal(self.where.text.removesuffix("%"))

    @property
    def needs_text(self) -> bool:
        """Whether it needs the cells as they are written, and not only as floats."""
        return not self.by_number or abs(self._limit) >= _LARGEST_EXACT

    def within_limit(self, numbers: Array, texts: Texts | None) -> Array:
        """Which cells meet a numeric condition. `texts` are the same cells, if it `needs_text`."""
        self._require_limit_suits_unit()
        compare, limit = _COMPARISONS[self.where.relation], float(self._limit)
        is_kept: Array = np.asarray(compare(numbers, limit))
        if self.needs_text and texts is not None:
            # Rounding keeps the order of numbers, so only a tie can be wrong.
            tied_rows = np.flatnonzero(numbers == limit)
            cells, _, indices = texts[tied_rows].distinct
            verdicts = [self._is_within_limit(str(cell)) for cell in cells]
            is_kept[tied_rows] = np.array(verdicts, dtype=bool)[indices]
        return is_kept

    def _is_within_limit(self, cell: str) -> bool:
        """The exact verdict on one cell. What is no number is not within any limit."""
        cell = cell.strip().replace(spelling(cell).unit, "")
        key, value = key_of(cell), spelling(cell).with_point
        if isinstance(key, str) and value is None:
            return False
        exact = key if isinstance(key, Decimal) else Decimal(repr(value))
        return bool(_COMPARISONS[self.where.relation](exact, self._limit))

    def _require_limit_suits_unit(self) -> None:
        if self.unit.name is None:  # no cell has shown the unit yet
            return
        limit = float(self._limit)
        if self.where.text.endswith("%"):
            limit = Percentage.from_fraction(self._limit / 100)
        if self.unit.name == "%":
            for_percent_cells("--where", limit)
        else:
            refuse_percentage("--where", limit)

    def accepts(self, label: str, matching: Matching) -> bool:
        """Whether a single cell meets this condition."""
        if self.by_number:
            return self._is_within_limit(label)
        is_same = matching.key(label, ".") == matching.key(self.where.text, ".")
        return is_same == (self.where.relation == "=")

    def matches(self, texts: Texts, matching: Matching, column: int) -> Array:
        """1 where a cell matches the condition's text, NaN where it is missing, and else 0."""
        found = self.sought.found_in(texts, matching, column)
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


def filters_on(column: int, conditions: Sequence[Condition]) -> list[Filter]:
    return [each.filter for each in conditions if each.column == column]


def meets_all(cell: str, filters: Sequence[Filter], matching: Matching) -> bool:
    """Whether one cell meets the conditions on its column: any one `=`, and all the others."""
    choices: list[bool] = []
    demands: list[bool] = []
    for condition in filters:
        verdicts = choices if condition.where.relation == "=" else demands
        verdicts.append(condition.accepts(cell, matching))
    return all(demands) and (any(choices) or not choices)


def kept_by_text(
    conditions: Sequence[Condition], texts: dict[int, Texts], matching: Matching
) -> tuple[Array, dict[Condition, Array]]:
    """Apply the `=` and `!=` conditions to some rows.

    A column must have one of the texts that are asked of it, and none of those refused.
    Returns the mask of the rows that no condition rules out. Those include the rows that
    lack a cell which an `=` tests, so it also returns a mask of them for each such column.
    """
    matches: dict[tuple[int, str], list[Array]] = {}
    for column, condition in conditions:
        key = column, condition.where.relation
        matches.setdefault(key, []).append(
            condition.matches(texts[column], matching, column)
        )
    # `--where suite=` or `--where suite!=` says what is to become of a missing suite.
    settled_columns = {
        column
        for column, condition in conditions
        if matching.is_missing(condition.where.text)
        and (condition.where.relation == "=" or not condition.where.text.strip())
    }
    is_kept, lacking = [], {}
    for (column, relation), verdicts in matches.items():
        is_match = np.logical_or.reduce([verdict == 1 for verdict in verdicts])
        if relation == "!=":
            is_kept.append(~is_match)
            continue
        if column not in settled_columns and (is_gap := np.isnan(verdicts[0])).any():
            first = next(each for each in conditions if each.column == column)
            lacking[first] = is_gap
            is_match |= is_gap
        is_kept.append(is_match)
    return np.asarray(np.logical_and.reduce(is_kept)), lacking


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
