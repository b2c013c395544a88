"""Work out, from the head of a table, where its header and its data start."""

import re
from dataclasses import dataclass, field, replace

from catoni_cli.errors import InputError
from catoni_cli.reading.cells import is_missing, is_number, is_word, quoted
from catoni_cli.reading.delimiters import Split, best_split, is_comment, is_rule
from catoni_cli.reading.pieces import Piece, Row, rows_of
from catoni_cli.reading.settings import Settings
from catoni_cli.reading.table import name_key

_PREAMBLE = re.compile(rb'(?:[ \t\r]*\n|```.*\n|"?sep=(?P<sep>.)"?[,;\t]*\r?\n|#.*\n)')
_YEAR = re.compile(r"(18|19|20)\d\d")
_COLUMNS_INSPECTED = 300


@dataclass
class Layout:
    delimiter: str
    names: list[str]
    first_line: int  # of the data
    sample: list[list[str]]
    named: bool = True
    row_names: bool = False  # the first field has no name, as R writes it
    notices: list[str] = field(default_factory=list)


def find_layout(head: Piece, settings: Settings) -> Layout | None:
    """None while the head shows no data."""
    body, comment, settings = _past_preamble(head, settings)
    split = best_split(body, settings)
    if not split.rows:
        return None
    rows, width = split.rows, split.width
    numeric = _numeric_columns(split)
    header = _header_index(split, numeric, settings)
    names: list[str] = []
    if header is None:
        start = _first_data_index(split)
        line = rows[start].line
        if comment and settings.header is not False and (names := _comment_names(comment, split)):
            body = body._replace(line=body.line - 1)
        top = line - bool(names)
    else:
        names, start, top = rows[header].cells, header + 1, rows[header].line
    layout = Layout(split.delimiter, [], 0, [], named=bool(names))
    if top > head.line and any(map(bytes.strip, head.data.split(b"\n", top - head.line)[:-1])):
        layout.notices.append(f"skipped {top - head.line} line{'s' * (top - head.line > 1)} above the table")
    if header is not None:
        start = _past_units(split, start, numeric, settings, layout.notices)
    if start >= len(rows):
        return None
    layout.first_line = rows[start].line
    if width == 1 and names:  # a quoted empty cell is a missing value, though it looks blank
        layout.first_line = (
            rows[start - 1].line + 1 + "".join(rows[start - 1].cells).count("\n") if start else rows[0].line
        )
    layout.sample = [row.cells for row in rows[start:] if len(row.cells) == width]
    _name_columns(layout, names, width)
    return layout


def _past_preamble(head: Piece, settings: Settings) -> tuple[Piece, bytes, Settings]:
    """Skip comments, blank lines, a code fence and Excel's sep= line. Keep the last comment."""
    offset, line, comment = 0, head.line, b""
    while found := _PREAMBLE.match(head.data, offset):
        if found[0].startswith(b"#") and re.match(rb"#(N/A|[,;\t|])", found[0]):
            break  # a missing value, or a first column called "#"
        if found["sep"]:
            settings = replace(
                settings, delimiter=settings.delimiter or found["sep"].decode("ascii", "ignore") or None
            )
        comment = found[0][1:] if found[0].startswith(b"#") else b""
        offset, line = found.end(), line + 1
    return Piece(line, head.data[offset:]), comment, settings


def _comment_names(comment: bytes, split: Split) -> list[str]:
    """numpy.savetxt writes the header as a comment."""
    cells = next(rows_of(Piece(0, comment), split.delimiter)).cells
    return cells if len(cells) == split.width and all(map(is_word, cells)) else []


def _numeric_columns(split: Split) -> list[int]:
    body = [row.cells for row in split.data[1:40] or split.data]
    return [
        index
        for index in range(min(split.width, _COLUMNS_INSPECTED))
        if sum(is_number(cells[index]) for cells in body) > sum(is_word(cells[index]) for cells in body)
    ]


def _first_data_index(split: Split) -> int:
    """Without a header: the first row that is no title. The reader refuses it if it is malformed."""
    for index, row in enumerate(split.rows):
        if (split.data and row is split.data[0]) or not any(map(is_word, row.cells)):
            return index
        if len(row.cells) == split.width and all(map(str.strip, row.cells)):
            return index
    return 0


def _header_index(split: Split, numeric: list[int], settings: Settings) -> int | None:
    if settings.header is False:
        return None
    rows, width = split.rows, split.width
    first = rows.index(split.data[0]) if split.data else len(rows)
    # A name that the user asked for marks the header. A small number may be a position, so it marks nothing.
    asked = {name_key(name) for name in settings.wanted if not (name.isdecimal() and int(name) <= width)}
    naming = [
        index
        for index, row in enumerate(rows[: first + 30])
        if asked and len(row.cells) >= width - 1 and asked <= set(map(name_key, row.cells))
    ]
    if naming:
        return max((index for index in naming if index <= first), default=naming[0])
    above = _header_above(split, first, numeric, settings)
    if above is not None:
        named_in_full = (
            all(map(str.strip, rows[above].cells[1:]))
            and rows[above].line + 1 == rows[first % len(rows)].line
        )
        if named_in_full or first == len(rows) or not _names_not_numbers(split, numeric):
            return above
        return first
    if settings.header or (split.data and _names_not_numbers(split, numeric)):
        return first if split.data else 0
    return None


def _header_above(split: Split, first: int, numeric: list[int], settings: Settings) -> int | None:
    """The fullest row in the block of text just above the data. Titles and group names are sparser."""
    rows, width = split.rows, split.width

    def fullness(index: int) -> int:
        cells = rows[index].cells
        if len(cells) > width and not any(map(str.strip, cells[width:])):
            cells = cells[:width]
        if len(cells) == width - 1 and _has_row_names(split):
            cells = ["", *cells]
        elif len(cells) == width - 1 and not any(row.cells[-1].strip() for row in split.data):
            cells = [*cells, ""]
        if len(cells) != width or is_comment(cells) or is_rule(cells):
            return 0
        if numeric and not any(is_word(cells[column]) for column in numeric):
            return 0
        return len({cell.strip() for cell in cells} - {""})

    shaped = [index for index in range(first) if fullness(index)]
    if not shaped:
        # Text over the data that fits no header is a title, unless it is split as the data are.
        return next((index for index in range(first)[-1:] if _misfit_header(rows[index], split)), None)
    top = shaped[-1]
    while top and rows[top - 1].line + 1 == rows[top].line:
        top -= 1
    header = max((index for index in shaped if index >= top), key=fullness)
    rivals = [index for index in shaped if index < header and fullness(index) >= fullness(header)]
    if settings.strict and rivals:
        raise InputError(
            f"line {rows[header].line} may be the header or a failed measurement under line {rows[rivals[0]].line}; "
            "under a gate, name the column with -c or drop the titles with --skip"
        )
    return header


def _misfit_header(row: Row, split: Split) -> bool:
    words = sum(map(is_word, row.cells))
    return (
        split.delimiter != " " and words > 1 and row.line + 1 == split.data[0].line if split.data else False
    )


def _has_row_names(split: Split) -> bool:
    names = [row.cells[0].strip() for row in split.data]
    return len(set(names)) == len(names) and all(name.isdecimal() or is_word(name) for name in names)


def _names_not_numbers(split: Split, numeric: list[int]) -> bool:
    """Whether the first row with numbers is a header all the same: years, or pandas's 0, 1, 2."""
    row, *below = split.data
    cells = [cell.strip() for cell in row.cells]
    numbers = [cell for cell in cells if is_number(cell)]
    if not below or not all(cell.isdecimal() for cell in numbers):
        doubtful = any(is_word(cells[column]) for column in numeric) and row is split.rows[0]
    else:
        under = [other.cells[cells.index(numbers[-1])].strip() for other in below]
        steps = {
            int(after) - int(before)
            for before, after in zip(numbers, numbers[1:], strict=False)
            if len(after + before) < 20
        }
        years = all(map(_YEAR.fullmatch, numbers)) and not any(map(_YEAR.fullmatch, under))
        counting = numbers[0] in ("0", "1") and steps <= {1} and len(numbers) >= len(cells) - 1
        worded = any(is_word(cells[column]) for column in numeric)
        if (years and (worded or (len(steps) == 1 and 0 not in steps))) or (
            counting and cells[:2] == ["", "0"]
        ):
            return True
        fractional = not any(cell.isdecimal() or is_missing(cell) for cell in under)
        labelled_year = years and len(numbers) < len(cells)
        doubtful = row is split.rows[0] and (
            worded or labelled_year or (counting and len(numbers) > 1 + (len(below) < 3) and fractional)
        )
    if doubtful and row is split.rows[0]:
        raise _HeaderInDoubt(row)
    return False


class _HeaderInDoubt(InputError):
    def __init__(self, row: Row) -> None:
        super().__init__(
            f"line {row.line} ({quoted(', '.join(row.cells))}) may be a header or data; pass --header or --no-header"
        )


def _past_units(split: Split, start: int, numeric: list[int], settings: Settings, notices: list[str]) -> int:
    rows = split.rows
    if start < len(rows) and split.width > 1 and is_rule(rows[start].cells):
        start += 1
    if start + 1 >= len(rows) or len(rows[start].cells) != split.width or is_comment(rows[start].cells):
        return start
    line, cells = rows[start]
    tokens = {token.strip().casefold() for token in settings.na}
    words = [
        cells[column]
        for column in numeric
        if is_word(cells[column]) and cells[column].strip().casefold() not in tokens
    ]
    if (
        not words
        or any(map(is_number, cells))
        or any(re.match(r"\s*([#<>(]?\s*[-\d.,]+\)?\s*$|#[A-Z])", word) for word in words)
    ):
        return start
    if settings.strict:
        raise InputError(
            f"line {line}: {quoted(words[0])} may be a unit or a failed measurement; under a gate, "
            f"remove the row, or pass --skip {line} --no-header and a column's position"
        )
    notices.append(f"skipped line {line} as units ({quoted(words[0])})")
    return start + 1


def _name_columns(layout: Layout, names: list[str], width: int) -> None:
    names = [" ".join(name.split()) for name in names]
    while len(names) > width and not names[-1]:
        names.pop()
    if len(names) == width - 1 and any(cells[-1].strip() for cells in layout.sample) and layout.named:
        firsts = [cells[0].strip() for cells in layout.sample]
        if len(set(firsts)) == len(firsts) and all(name.isdecimal() or is_word(name) for name in firsts):
            names, layout.row_names = ["rownames", *names], True
            layout.notices.append("took the first field of each row for its name")
    elif len(names) == width - 1 or not layout.named:
        names += [""] * (width - len(names))
    layout.names = [name or str(position) for position, name in enumerate(names, 1 - layout.row_names)]
    if len(names) != width:  # the reader then reports the first row as being of the wrong length
        layout.sample = []
