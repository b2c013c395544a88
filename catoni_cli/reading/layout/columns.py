"""Judge which columns hold measurements, for when the user names none with -c.

A column is then chosen only if it alone holds numbers, not counting a row counter. The
choice is made from the first rows, and `refuse_rivals` checks it against the others.
See "Choosing the column" in docs/tables.md.
"""

import re
from collections.abc import Sequence

from catoni_cli.model.wording import quoted
from catoni_cli.reading.raw_rows import RawRows, RowError
from catoni_cli.reading.values.cells import (
    is_digits,
    is_missing,
    is_number,
    name_key,
    parse_number,
)

# "doc_id", "run", "No." or pandas's "Unnamed: 0"
_COUNTER_NAME = (
    r"(.*[ _.])?(id|index|idx)|rows?|rownames|row[ _]?(num|number)|runs?|step|trial"
    r"|iteration|no\.?|nr\.?|#|unnamed: 0(\.\d)?"
)
# A coarse filter for whole columns: every number matches this, and few labels do.
NUMBER_LIKE = r"^[^a-z0-9]*([0-9][^a-z:/-]*(e[-+]?[0-9]+)?[^0-9]*|(true|false)\s*)$"


def holds_numbers(cells: Sequence[str]) -> bool:
    """Whether a column's first cells make it a column of numbers."""
    # One plain number is enough, since the others may have failed: timeout, timeout, 5.
    if any(map(_is_plain_number, cells)):
        return True
    # A number with a unit may be a label, as "7B" is among names, so most must be such.
    present = [cell for cell in cells if not is_missing(cell)]
    return bool(present) and 2 * sum(map(is_number, present)) > len(present)


def shares_a_unit(cells: Sequence[str]) -> bool:
    """Whether all the values are numbers with one unit, however rare: "3 hits", "5 hits"."""
    units = {parse_number(cell).unit for cell in cells if not is_missing(cell)}
    return len(units) == 1 and "" not in units


def is_row_counter(name: str, cells: Sequence[str], has_header: bool) -> bool:
    """Whether a column only numbers the rows.

    Its name, or the lack of one, must say so: 1, 2, 3 under "errors" are measurements.
    """
    if has_header and name and not names_a_counter(name):
        return False
    numbers = [
        parse_number(cell).with_point for cell in cells if _is_plain_number(cell)
    ]
    if not has_header:
        return is_counter(numbers)
    # Under "id", any whole numbers will do, since rows may be filtered or shuffled.
    return all(number is not None and number % 1 == 0 for number in numbers)


def names_a_counter(name: str) -> bool:
    """Whether a column's name is one that row counters usually have."""
    return re.fullmatch(_COUNTER_NAME, name_key(name)) is not None


def is_counter(numbers: Sequence[float | None]) -> bool:
    """Whether the numbers are 0, 1, 2, ... or 1, 2, 3, ..."""
    return any(numbers == list(range(first, first + len(numbers))) for first in (0, 1))


def refuse_rivals(rows: RawRows, columns: Sequence[int]) -> None:
    """Raise an error if one of the columns that were not chosen holds a number after all."""
    for column in columns:
        if column not in rows.texts:
            continue
        texts = rows.texts[column]
        matching_rows = texts.rows_matching(NUMBER_LIKE)
        # Cells that differ only in their digits need to be parsed only once.
        cells, first_indices, _ = texts[matching_rows].as_digit_patterns.distinct
        for cell, row in zip(cells, matching_rows[first_indices].tolist(), strict=True):
            if _is_plain_number(str(cell)):
                raise RowError(
                    row,
                    column,
                    f"{quoted(texts.cell_at(row))} is a number, so this column "
                    "holds numbers too; choose with -c",
                )


def _is_plain_number(cell: str) -> bool:
    """Whether a cell is a finite number with no unit but a percent or currency sign."""
    if is_digits(cell):
        return True
    number = parse_number(cell)
    is_finite = number.with_point != float("inf")
    return is_number(cell) and is_finite and not number.unit.strip("%$£€¥")
