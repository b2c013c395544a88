"""Judge whether the first row that holds numbers is a header, as "name,2020,2021" is.

There are three outcomes: it evidently is, it may be (and the user is asked), or it is
data. Both public functions need a split that has data rows. In the examples, " / "
separates lines.
"""

import re
from itertools import pairwise

from catoni_cli.reading.layout.splits import TrialSplit
from catoni_cli.reading.layout.words import COLUMNS_COMPARED, shares_label_with_data
from catoni_cli.reading.values.cells import is_missing, is_number, is_word, parse_number

_YEAR = re.compile(r"(18|19|20)\d\d")
_MAX_YEAR_STEP = 10  # a column for each decade
_YEAR_TO_VALUE_RATIO = (
    2  # a year this many times the largest value is unlike the values
)


def first_numbers_are_names(split: TrialSplit) -> bool:
    """Whether the first row with numbers is evidently years, or pandas's ",0,1,2"."""
    if split.has_pandas_default_header:
        return True
    # "2019,2020,2021 / 1,2,3", or "total,2020 / 5,3 / 7,4".
    is_series = _are_evenly_spaced(split) and split.width > 2
    return _are_years(split) and (is_series or _has_word_above_numbers(split))


def first_numbers_may_be_names(split: TrialSplit) -> bool:
    """Whether the first row with numbers differs enough from the others to be a header."""
    if _has_word_above_numbers(split):  # "dose,10 / 1,5 / 2,7"
        return not shares_label_with_data(split.data_rows[0], split)
    corner, *row_labels = (row.cells[0].strip() for row in split.data_rows)
    if row_labels and all(row_labels) and not corner:  # ",5 / a,1 / b,2"
        return True
    integers = _first_row_integers(split)
    if not integers:
        return False
    columns = list(integers)[:COLUMNS_COMPARED]
    cells_below = [cell for column in columns for cell in _cells_below(split, column)]
    # Whole numbers above none but fractions: "10;20 / 0.5;0.7".
    above_fractions = bool(cells_below) and all(map(_is_not_integer, cells_below))
    if not _are_years(split):
        # pandas's default header without an index, "0,1,2". A lone "0" is a common value,
        # so it is doubted only above fractions.
        counts_from_zero = list(integers.values()) == list(range(split.width))
        if len(integers) > 1:
            return above_fractions or counts_from_zero
        return above_fractions and counts_from_zero
    if split.width > 1:  # "2020;2021 / 1;2", or "name,2020 / a,1"
        has_other_cells = len(integers) < split.width
        return above_fractions or _are_evenly_spaced(split) or has_other_cells
    # "2020 / 3 / 5" may be a header, but "2020 / 1500 / 2500" is three values.
    values = (
        parse_number(cell).with_point or parse_number(cell).with_comma or 0
        for cell in cells_below
    )
    threshold = integers[0] / _YEAR_TO_VALUE_RATIO
    return above_fractions or not any(value > threshold for value in values)


def _first_row_integers(split: TrialSplit) -> dict[int, int]:
    """Return the first data row's numbers by column, if all are whole and rows follow."""
    cells = [cell.strip() for cell in split.data_rows[0].cells]
    numbers = {column: cell for column, cell in enumerate(cells) if is_number(cell)}
    if len(split.data_rows) < 2 or not all(map(str.isdecimal, numbers.values())):
        return {}
    return {column: int(cell) for column, cell in numbers.items()}


def _cells_below(split: TrialSplit, column: int) -> list[str]:
    """Return a column's values below the first data row, without repeats of that row."""
    first, *others = split.data_rows
    cells = (row.cells[column].strip() for row in others if row.cells != first.cells)
    return [cell for cell in cells if not is_missing(cell)]


def _are_years(split: TrialSplit) -> bool:
    """Whether the first row's numbers are all years, and none is below the last of them."""
    integers = _first_row_integers(split)
    years = [_YEAR.fullmatch(str(number)) for number in integers.values()]
    if not years or not all(years):
        return False
    first, *others = (row.cells for row in split.data_rows)
    rows_below = [cells for cells in others if cells != first]
    # In "name,2020,2021 / a,1,2 / name,2022,2023", the later years head another table. But
    # if every row starts alike, as in "Oslo,2020 / Oslo,2021", the word is a label.
    if is_word(first[0]):
        with_other_labels = [cells for cells in others if cells[0] != first[0]]
        rows_below = with_other_labels or rows_below
    last_column = max(integers)
    return not any(_YEAR.fullmatch(cells[last_column].strip()) for cells in rows_below)


def _has_word_above_numbers(split: TrialSplit) -> bool:
    """Whether the first data row has a word in a column that is otherwise numeric."""
    cells = split.data_rows[0].cells
    return any(is_word(cells[column]) for column in split.numeric_columns)


def _are_evenly_spaced(split: TrialSplit) -> bool:
    """Whether the first row's numbers rise or fall in small equal steps."""
    integers = _first_row_integers(split).values()
    steps = {after - before for before, after in pairwise(integers)}
    return len(steps) == 1 and 0 < abs(min(steps)) <= _MAX_YEAR_STEP


def _is_not_integer(cell: str) -> bool:
    """Whether a value is written like 0.5, 0,5, 1e-3 or true."""
    return re.search(r"(?i)[.,]|\de[-+]\d|^(true|false)$", cell) is not None
