"""Work out which row of the head, if any, holds the columns' names."""

import re
from itertools import pairwise

from catoni_cli.errors import InputError
from catoni_cli.model.wording import quoted
from catoni_cli.reading.cells import (
    SPREADSHEET_ERROR,
    is_missing,
    is_number,
    is_word,
    spelling,
)
from catoni_cli.reading.layout.delimiters import Split
from catoni_cli.reading.layout.dialect import Row
from catoni_cli.reading.layout.row_names import has_row_names
from catoni_cli.reading.layout.words import (
    FAILURE,
    is_like,
    reads_as_name,
    reads_as_value,
)
from catoni_cli.reading.settings import Settings

_YEAR = re.compile(r"(18|19|20)\d\d")
# (500.00), <0.1 or 0.1 (retry), but not 31.12.2018, top 5 or 2020 sales
_SPOILED_VALUE = r"\W*\d[\d,]*(\.\d+(\W*|\s.*)|\W*|\s+\(.*)"
_COLUMNS_COMPARED = 10
_FAR = 2  # a first cell is unlike the values if none is within this factor of it


def header_index(split: Split, settings: Settings) -> int | None:
    if settings.header is False:
        return None
    index = split.row_naming(settings.wanted)
    if index is None and settings.takes_words:
        index = _header_among_words(split, settings)
    elif index is None:
        index = _guessed_header(split, settings)
    if index is not None:
        _refuse_data_above(split, index, settings)
    return index


def _looks_failed(row: Row, split: Split) -> bool:
    """Whether a row with no number reads like a measurement that went wrong."""
    return _reports_failure(row, split) or carries_a_label(row, split)


def _header_among_words(split: Split, settings: Settings) -> int | None:
    """The first full row, if some cell reads as a name and none as a value."""
    rows = [row for row in split.rows if len(row.cells) == split.width]
    if not rows:
        return None
    first = split.rows.index(rows[0])
    if settings.header or not all(map(str.isdecimal, settings.wanted)):
        return first
    columns = [
        (
            cell.strip(),
            [
                row.cells[at].strip()
                for row in rows[1:]
                if not is_missing(row.cells[at])
            ],
        )
        for at, cell in enumerate(rows[0].cells[:_COLUMNS_COMPARED])
    ]
    if not any(is_word(cell) for cell, _ in columns):
        return _guessed_header(split, settings) if split.data[:1] == rows[:1] else None
    named = any(reads_as_name(*column) for column in columns)
    if named == any(reads_as_value(*column) for column in columns):
        raise _header_or_data(rows[0])
    return first if named else None


def _guessed_header(split: Split, settings: Settings) -> int | None:
    rows, first = split.rows, split.first_data
    above = _header_above(split, settings)
    if not split.data:
        return 0 if settings.header and above is None else above
    if above is not None:
        complete = all(map(str.strip, rows[above].cells[1:]))
        adjacent = rows[above].line + 1 == rows[first].line
        return (
            first
            if not (complete and adjacent) and _names_are_numbers(split)
            else above
        )
    if settings.header or _names_are_numbers(split):
        return first
    if _unlike_the_data(split):
        raise _header_or_data(rows[first])
    return None


def _header_or_data(row: Row) -> InputError:
    text = quoted(", ".join(map(str.strip, row.cells)))
    return InputError(
        f"line {row.line} ({text}) may be a header or data; pass --header or --no-header"
    )


def _header_above(split: Split, settings: Settings) -> int | None:
    """The fullest row in the block of text just above the data. Titles are sparser."""
    rows, first = split.rows, split.first_data
    fullness: dict[int, int] = {}
    for index, row in enumerate(rows[:first]):
        under_a_header = bool(fullness) and _looks_failed(row, split)
        if not under_a_header and (count := _fullness(row, split, settings)):
            fullness[index] = count
    if not fullness:
        return _misfit_header(split)
    top = max(fullness)
    while top and rows[top - 1].line + 1 == rows[top].line:
        top -= 1
    best = max((index for index in fullness if index >= top), key=fullness.__getitem__)
    header = next(index for index in fullness if rows[index].cells == rows[best].cells)
    rivals = [index for index in fullness if index < header]
    rivals = [index for index in rivals if fullness[index] >= fullness[header]]
    if settings.cautious and rivals:
        raise InputError(
            f"line {rows[header].line} may be the header, or a failed measurement under "
            f"line {rows[rivals[0]].line}; name the column with -c"
        )
    if (
        not settings.header
        and split.data
        and _could_be_a_row(rows[header], split, settings)
    ):
        raise _header_or_data(rows[header])
    return header


def _could_be_a_row(row: Row, split: Split, settings: Settings) -> bool:
    # "error" is too common a name to doubt.
    usual_name = any(cell.strip() in ("error", "Error") for cell in row.cells)
    doubtful_name = (
        settings.cautious and _reports_failure(row, split) and not usual_name
    )
    cells = [cell for cell in _over_numbers(row, split) if not cell[:1].isalpha()]
    spoiled = any(re.fullmatch(_SPOILED_VALUE, cell) for cell in cells)
    return doubtful_name or spoiled or carries_a_label(row, split)


def _misfit_header(split: Split) -> int | None:
    """Names that are split as the data are, but do not fit: the rows will be refused."""
    first = split.first_data
    if not 0 < first < len(split.rows) or split.dialect.delimiter == " ":
        return None
    above, below = split.rows[first - 1 : first + 1]
    names = len(above.cells) != split.width and sum(map(is_word, above.cells)) > 1
    return first - 1 if names and above.line + 1 == below.line else None


def _fullness(row: Row, split: Split, settings: Settings) -> int:
    """How many distinct names it gives the numbers; 0 if it cannot be the header."""
    cells, width = row.cells, split.width
    if not any(map(str.strip, cells[width:])):
        cells = cells[:width]
    if len(cells) == width - 1 and split.data:
        if not any(one.cells[-1].strip() for one in split.data):
            cells = [*cells, ""]
        elif has_row_names(row, split):
            cells = ["", *cells]
    if len(cells) != width:
        return 0

    def is_name(cell: str) -> bool:
        spoiled = re.fullmatch(SPREADSHEET_ERROR, cell.strip())
        token = cell.strip().casefold() in settings.na_tokens
        return is_word(cell) and not spoiled and not token

    names = {cells[column].strip() for column in split.numeric or range(width)} - {""}
    return len(names) if any(map(is_name, names)) else 0


def _over_numbers(row: Row, split: Split) -> list[str]:
    return [row.cells[at].strip() for at in split.numeric if at < len(row.cells)]


def _reports_failure(row: Row, split: Split) -> bool:
    return any(re.search(FAILURE, cell) for cell in _over_numbers(row, split))


def carries_a_label(row: Row, split: Split) -> bool:
    """Whether the data have one of its words, in the same column."""
    if len(row.cells) != split.width:
        return False
    labels = [
        (index, cell)
        for index, cell in enumerate(row.cells[:_COLUMNS_COMPARED])
        if index not in split.numeric and is_word(cell)
    ]
    others = [one.cells for one in split.data if one.cells != row.cells]
    return any(is_like(cell, [cells[at] for cells in others]) for at, cell in labels)


def _first_numbers(split: Split) -> dict[int, int]:
    """The numbers in the first row that has any, by column, if all are whole."""
    cells = [cell.strip() for cell in split.data[0].cells]
    numbers = {index: cell for index, cell in enumerate(cells) if is_number(cell)}
    if len(split.data) < 2 or not all(map(str.isdecimal, numbers.values())):
        return {}
    return {index: int(cell) for index, cell in numbers.items()}


def _below(split: Split, column: int) -> list[str]:
    header = split.data[0].cells
    cells = (row.cells[column].strip() for row in split.data[1:] if row.cells != header)
    return [cell for cell in cells if not is_missing(cell)]


def _are_years(split: Split) -> bool:
    numbers = _first_numbers(split)
    return (
        bool(numbers)
        and all(_YEAR.fullmatch(str(number)) for number in numbers.values())
        and not any(map(_YEAR.fullmatch, _below(split, max(numbers))))
    )


def _has_word_over_numbers(split: Split) -> bool:
    return any(is_word(split.data[0].cells[column]) for column in split.numeric)


def _evenly_spaced(split: Split) -> bool:
    steps = {
        after - before for before, after in pairwise(_first_numbers(split).values())
    }
    return len(steps) == 1 and 0 < abs(min(steps)) <= 10


def _names_are_numbers(split: Split) -> bool:
    """Whether the first row with numbers is evidently years, or pandas's ,0,1,2."""
    if split.numbered_by_pandas:
        return True
    regular = _evenly_spaced(split) and split.width > 2
    return _are_years(split) and (regular or _has_word_over_numbers(split))


def _unlike_the_data(split: Split) -> bool:
    """Whether the first row with numbers might be a header."""
    if _has_word_over_numbers(split):
        return not carries_a_label(split.data[0], split)
    first, *others = (row.cells[0].strip() for row in split.data)
    if others and all(others) and not first:
        return True  # the corner above an index
    numbers = _first_numbers(split)
    if not numbers:
        return False
    below = [cell for column in list(numbers)[:10] for cell in _below(split, column)]
    fractional = bool(below) and all(map(_is_no_integer, below))
    if not _are_years(split):
        counting = list(numbers.values()) == list(range(split.width))
        return (
            (fractional or counting) if len(numbers) > 1 else (fractional and counting)
        )
    if split.width > 1:
        return fractional or _evenly_spaced(split) or len(numbers) < split.width
    sizes = (
        spelling(cell).with_point or spelling(cell).with_comma or 0 for cell in below
    )
    return fractional or not any(numbers[0] / _FAR < size for size in sizes)


def _is_no_integer(cell: str) -> bool:
    return re.search(r"(?i)[.,]|\de[-+]\d|^(true|false)$", cell) is not None


def _refuse_data_above(split: Split, header: int, settings: Settings) -> None:
    """Values right above the header, in the data's shape, may be rows out of order."""
    rows, top = split.rows, header
    while top and (settings.cautious or rows[top - 1].line + 1 == rows[top].line):
        top -= 1
    for row in rows[top:header]:
        if len(row.cells) != split.width:
            continue
        worded = settings.takes_words and all(map(str.strip, row.cells))
        if worded or any(map(is_number, _over_numbers(row, split))):
            raise InputError(
                f"line {row.line} looks like data, but the header is on line "
                f"{rows[header].line}; move the header to the top, or if these lines "
                f"are titles, pass --skip {rows[header].line - 1}"
            )
