"""Test whether a row's numbers are the sum or the mean of other rows.

A large table is not kept in memory, so a set of rows is represented by the sum and the
count of each of its number columns. These can be added and subtracted.
"""

from typing import NamedTuple

import numpy as np

from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.layout.summary_labels import (
    MEAN,
    SUM,
    SUM_OR_MEAN,
    TOTAL,
    is_labelled,
)
from catoni_cli.reading.raw_rows import ParsedColumns

# Relative. A printed total may be rounded, or be the sum of values that were.
_SUM_TOLERANCE = 1e-3


class ColumnSums(NamedTuple):
    """The sums of a set of rows. For a single row, `sums` are its values.

    Both arrays have one entry for each number column, and leave out missing values.
    """

    row_count: int
    sums: Array
    value_counts: Array

    @classmethod
    def of_no_rows(cls, column_count: int) -> "ColumnSums":
        return cls(0, np.zeros(column_count), np.zeros(column_count, dtype=int))

    def plus(self, other: "ColumnSums") -> "ColumnSums":
        return ColumnSums(
            self.row_count + other.row_count,
            self.sums + other.sums,
            self.value_counts + other.value_counts,
        )

    def minus(self, other: "ColumnSums") -> "ColumnSums":
        return ColumnSums(
            self.row_count - other.row_count,
            self.sums - other.sums,
            self.value_counts - other.value_counts,
        )


def sum_rows(
    numbers: ParsedColumns, start: int = 0, stop: int | None = None
) -> ColumnSums:
    """Sum a slice of rows. `numbers` is indexed [column][row], with NaN for missing."""
    if isinstance(numbers, np.ndarray):
        block = numbers[:, start:stop]
        present = ~np.isnan(block)
        sums = block.sum(axis=1, where=present)
        return ColumnSums(block.shape[1], sums, present.sum(axis=1))
    columns = [values[start:stop] for values in numbers]
    sums = np.array([values.sum() for values in columns])
    value_counts = np.full(len(columns), columns[0].size)
    # A plain sum is quicker, so a mask is made only for a column whose sum came out NaN.
    for column in np.flatnonzero(np.isnan(sums)):
        present = ~np.isnan(columns[column])
        sums[column] = columns[column].sum(where=present)
        value_counts[column] = present.sum()
    return ColumnSums(columns[0].size, sums, value_counts)


def is_sum_of(row: ColumnSums, others: ColumnSums) -> Array:
    """For each column, whether the row's value is the sum of the others, and not 0."""
    close = np.isclose(others.sums, row.sums, rtol=_SUM_TOLERANCE, atol=0)
    return np.asarray(close & (row.sums != 0))


def matches_its_label(label: str, row: ColumnSums, others: ColumnSums) -> bool:
    """Whether some value of a row is the sum or mean of `others` that its label names."""
    is_total = is_labelled(TOTAL, label)
    names_sum = is_total or not label or is_labelled(f"{SUM}|{SUM_OR_MEAN}", label)
    names_mean = is_labelled(f"{MEAN}|{SUM_OR_MEAN}", label)
    # Two rows are often equal by chance, so "All,5" under "a,5" proves nothing. One
    # row is enough for "Subtotal,5", but not for "Subtotal,1": values may be 0 or 1.
    values_needed = np.where(is_total & (row.sums != 1), 1, 2)
    has_enough_values = others.value_counts >= values_needed
    if names_sum and (has_enough_values & is_sum_of(row, others)).any():
        return True
    if not names_mean:
        return False
    for column in np.flatnonzero(has_enough_values & (row.value_counts > 0)):
        value = row.sums[column]
        mean = others.sums[column] / others.value_counts[column]
        if abs(value - mean) <= _rounding_tolerance(value):
            return True
    return False


def _rounding_tolerance(value: float) -> float:
    """How far from `value` a number may be, if it was rounded to give `value`.

    The rounding is taken to keep two significant figures or more, and all the whole
    digits. So the tolerance is 0.006 for 0.47, 0.06 for 2, and 0.6 for 1200.
    """
    if not value:
        return 0.0
    mantissa, _, exponent = np.format_float_scientific(value).partition("e")
    mantissa_decimals = max(len(mantissa.partition(".")[2]), 1)
    last_digit_exponent = min(int(exponent) - mantissa_decimals, 0)
    # A little over half of the last digit, and no finer than a millionth of the value.
    return max(0.6 * 10.0**last_digit_exponent, 1e-6 * abs(value))
