"""Test cells against one --where condition, and describe the conditions in an answer.

A condition either matches text (`site=north`, `site!=north`) or compares a number with a
limit (`ms<100`). `selection.RowSelector` combines the conditions to choose the rows.
"""

import operator
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.model.percentage import Percentage, for_percent_cells, refuse_percentage
from catoni_cli.model.row_condition import RowCondition
from catoni_cli.model.wording import count_with_noun, quote_list, quoted
from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.raw_rows import TextCells
from catoni_cli.reading.values.cells import parse_number
from catoni_cli.reading.values.equals_matcher import EqualsMatcher
from catoni_cli.reading.values.matching import MatchingRule, is_fraction, match_key
from catoni_cli.reading.values.units import MeasurementUnit

_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

# Past this size, a float cannot tell neighbouring whole numbers apart.
_LARGEST_EXACT_FLOAT = 2**53


class RowFilter:
    """One --where condition, and what it has met in all the tables that it was applied to."""

    def __init__(self, where: RowCondition) -> None:
        self.where = where  # the column, the relation and the text, as they were typed
        self.column_name = (
            where.column
        )  # replaced by the table's own name, once that is known
        self.is_numeric = where.relation in _COMPARISONS
        self.matcher = EqualsMatcher(where.text)  # finds the text, for `=` and `!=`
        self.unit = (
            MeasurementUnit()
        )  # that of the tested numbers, for the other relations
        self.skipped_rows = 0  # how many rows lacked the cell which is tested

    @cached_property
    def _limit(self) -> Decimal:
        """The exact number that a numeric condition compares cells with."""
        return Decimal(self.where.text.removesuffix("%"))

    @property
    def needs_text(self) -> bool:
        """Whether it needs the cells as they are written, and not only as floats."""
        return not self.is_numeric or abs(self._limit) >= _LARGEST_EXACT_FLOAT

    def within_limit(self, numbers: Array, texts: TextCells | None) -> Array:
        """Return a mask of the numbers that meet this numeric condition.

        `texts` are the same cells as they are written, and are used if it `needs_text`.
        """
        self._require_limit_suits_unit()
        compare = _COMPARISONS[self.where.relation]
        limit = float(self._limit)
        is_kept: Array = np.asarray(compare(numbers, limit))
        if self.needs_text and texts is not None:
            # Rounding keeps the order of numbers, so only a tie can be wrong. For example,
            # the cell 9007199254740993 meets `id>9007199254740992`, but not as a float.
            tied_rows = np.flatnonzero(numbers == limit)
            cells, _, indices = texts[tied_rows].distinct
            verdicts = [self._is_within_limit(str(cell)) for cell in cells]
            is_kept[tied_rows] = np.array(verdicts, dtype=bool)[indices]
        return is_kept

    def _is_within_limit(self, cell: str) -> bool:
        """Compare one cell with the limit exactly. A cell that is no number fails."""
        cell = cell.strip().replace(parse_number(cell).unit, "")
        key = match_key(cell)
        value = parse_number(cell).with_point
        if isinstance(key, str) and value is None:
            return False
        # A cell such as 007 is matched as a word, but still has a value to compare.
        exact = key if isinstance(key, Decimal) else Decimal(repr(value))
        return bool(_COMPARISONS[self.where.relation](exact, self._limit))

    def _require_limit_suits_unit(self) -> None:
        """Refuse a limit whose % sign, or lack of one, is ambiguous for the tested cells."""
        if self.unit.name is None:  # no cell has shown the unit yet
            return
        limit = float(self._limit)
        if self.where.text.endswith("%"):
            limit = Percentage.from_fraction(self._limit / 100)
        if self.unit.name == "%":
            for_percent_cells("--where", limit)
        else:
            refuse_percentage("--where", limit)

    def accepts(self, cell: str, matching: MatchingRule) -> bool:
        """Whether a single cell meets this condition."""
        if self.is_numeric:
            return self._is_within_limit(cell)
        is_same = matching.key(cell, ".") == matching.key(self.where.text, ".")
        return is_same == (self.where.relation == "=")

    def match_text(
        self, cells: TextCells, matching: MatchingRule, column: int
    ) -> Array:
        """Return 1 where a cell matches the text, NaN where it is missing, and else 0.

        The relation is not applied. `column` is the cells' index in the table, for errors.
        """
        verdicts = self.matcher.match(cells, matching, column)
        spellings = list(self.matcher.spellings)
        # `--where python=3.1` must not quietly keep the rows of 3.10 as well.
        if len(spellings) > 1 and is_fraction(self.where.text):
            raise InputError(
                f"--where finds {quote_list(spellings)}, which are one number but may be two "
                "versions; pass --literal to match as typed, or write them the same way"
            )
        return np.asarray(verdicts)

    @property
    def notices(self) -> list[str]:
        """What to tell the user about rows that were skipped for lack of the tested cell."""
        notice = f"skipped {count_with_noun(self.skipped_rows, 'row')} with no {quoted(self.column_name)}"
        return [notice] if self.skipped_rows else []

    @property
    def displayed_texts(self) -> list[str]:
        """How to show the text: as typed, or as every spelling of a word that had several."""
        spellings = list(self.matcher.spellings)
        if len(spellings) > 1 and isinstance(match_key(self.where.text), str):
            return spellings
        return [self.where.text]


def meets_all(cell: str, filters: Sequence[RowFilter], matching: MatchingRule) -> bool:
    """Whether one cell meets the conditions on its column: any one `=`, and all the others."""
    alternatives: list[bool] = []
    requirements: list[bool] = []
    for row_filter in filters:
        verdicts = alternatives if row_filter.where.relation == "=" else requirements
        verdicts.append(row_filter.accepts(cell, matching))
    return all(requirements) and (any(alternatives) or not alternatives)


def describe_filters(filters: Sequence[RowFilter]) -> str:
    """Describe the filters in a phrase, such as "site=north or south and ms<100"."""
    # From "site=" to ["north", "south"]. A numeric condition is a whole key, with no texts.
    texts_by_prefix: dict[str, list[str]] = {}
    for row_filter in filters:
        where = row_filter.where
        prefix = f"{row_filter.column_name}{where.relation}"
        if row_filter.is_numeric:
            texts_by_prefix[where.description or prefix + where.text] = []
        else:
            texts = (label or '""' for label in row_filter.displayed_texts)
            texts_by_prefix.setdefault(prefix, []).extend(texts)
    return " and ".join(
        prefix + " or ".join(dict.fromkeys(alternatives))
        for prefix, alternatives in texts_by_prefix.items()
    )


def filter_caveat(filters: Sequence[RowFilter]) -> str:
    """Return the clause that limits an answer to the rows kept, or "" with no filters."""
    if not filters:
        return ""
    caveat = f"; the claim is only for {describe_filters(filters)}"
    if any(row_filter.skipped_rows for row_filter in filters):
        caveat += ", and for no row where that is unknown"
    return caveat
