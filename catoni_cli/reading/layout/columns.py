"""Which columns to use when none is named."""

import re
from collections.abc import Sequence

from catoni_cli.model.wording import quoted
from catoni_cli.reading.cells import (
    is_digits,
    is_missing,
    is_number,
    name_key,
    spelling,
)
from catoni_cli.reading.rows import RowError, Rows

_COUNTER_NAME = re.compile(
    r"(.*[ _.])?(id|index|idx)|rows?|rownames|row[ _]?(num|number)|runs?|step|trial"
    r"|iteration|no\.?|nr\.?|#|unnamed: 0(\.\d)?"
)
# Every number matches this, and few labels do.
NUMBER_LIKE = r"^[^a-z0-9]*([0-9][^a-z:/-]*(e[-+]?[0-9]+)?[^0-9]*|(true|false)\s*)$"


def holds_numbers(cells: Sequence[str]) -> bool:
    """One plain number is enough, since the rest may be spoiled; a unit must be shared."""
    if any(map(_is_plain_number, cells)):
        return True
    present = [cell for cell in cells if not is_missing(cell)]
    return bool(present) and 2 * sum(map(is_number, present)) > len(present)


def shares_a_unit(cells: Sequence[str]) -> bool:
    units = {spelling(cell).unit for cell in cells if not is_missing(cell)}
    return len(units) == 1 and "" not in units


def counts_rows(name: str, cells: Sequence[str], has_header: bool) -> bool:
    """Whether a column is a row counter: only its name, or the lack of one, can say so."""
    if has_header and name and not names_a_counter(name):
        return False
    numbers = [spelling(cell).with_point for cell in cells if _is_plain_number(cell)]
    if not has_header:
        return is_counter(numbers)
    return all(number is not None and number % 1 == 0 for number in numbers)


def names_a_counter(name: str) -> bool:
    return _COUNTER_NAME.fullmatch(name_key(name)) is not None


def is_counter(numbers: Sequence[float | None]) -> bool:
    return any(numbers == list(range(first, first + len(numbers))) for first in (0, 1))


def refuse_rivals(rows: Rows, columns: Sequence[int]) -> None:
    """A column that was passed over must not turn out to hold numbers."""
    for column in columns:
        if column not in rows.texts:
            continue
        matches = rows.texts[column].rows_matching(NUMBER_LIKE)
        cells, first_rows, _ = rows.texts[column][matches].blurred.distinct
        for cell, row in zip(cells, matches[first_rows].tolist(), strict=True):
            if _is_plain_number(str(cell)):
                raise RowError(
                    row,
                    column,
                    f"{quoted(rows.texts[column].at(row))} is a number, so this column "
                    "holds numbers too; choose with -c",
                )


def _is_plain_number(cell: str) -> bool:
    if is_digits(cell):
        return True
    found = spelling(cell)
    finite = found.with_point != float("inf")
    return is_number(cell) and finite and not found.unit.strip("%$£€¥")
