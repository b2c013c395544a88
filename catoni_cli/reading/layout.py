"""Work out, from the head of a table, its columns and where its data start."""

import re
from dataclasses import dataclass, field, replace

from catoni_cli.errors import InputError
from catoni_cli.reading.cells import is_number, is_word, quoted
from catoni_cli.reading.delimiters import Split, best_split, is_comment, is_rule
from catoni_cli.reading.header import has_row_names, header_index
from catoni_cli.reading.pieces import Piece, rows_of
from catoni_cli.reading.settings import Settings

_PREAMBLE = re.compile(
    rb'[ \t\r]*\n|```.*\n|"?sep=(?P<sep>[\t -~])"?[,;\t]*\r?\n|#(?!N/A|[,;\t|])(?P<comment>.*\n)'
)
_SPOILED_NUMBER = re.compile(
    r"(?<![\w^])\d++(?![a-z]\b)|^\s*#[A-Z]"
)  # "about 12" or "#DIV/0!", but not "m2" or "8s"
_COLUMNS_INSPECTED = 300


@dataclass
class Layout:
    delimiter: str
    names: list[str]
    first_line: int  # of the data
    sample: list[list[str]]
    row_names: bool = False  # the first field has no name, as R writes it
    notices: list[str] = field(default_factory=list)


def find_layout(head: Piece, settings: Settings) -> Layout | None:
    """None while the head shows no data."""
    body, comment, settings = _past_preamble(head, settings)
    split = best_split(body, settings)
    if not split.rows:
        return None
    rows, numeric, notices = split.rows, _numeric_columns(split), list[str]()
    header = header_index(split, numeric, settings)
    if header is None:
        start = _first_data_index(split)
        names = [] if settings.header is False else _comment_names(comment, split)
        top = rows[start].line - bool(names)
    else:
        start = _past_units(split, header + 1, numeric, settings, notices)
        top, names = rows[header]
        if any(map(is_number, names)):
            notices.append(f"took the numbers on line {top} for names")
    if start >= len(rows):
        return None
    if any(map(bytes.strip, head.data.split(b"\n", top - head.line)[:-1])):
        notices.insert(
            0,
            f"skipped {top - head.line} line{'s' * (top - head.line > 1)} above the table",
        )
    first_line = rows[start].line
    if (
        split.width == 1
    ):  # here a quoted empty cell is a missing value, though it looks like a blank row
        lines = head.data.split(b"\n", first_line - head.line)[:-1]
        while lines and lines[-1].strip() in (b"", b'""'):
            first_line = head.line + len(lines) - 1 if lines[-1].strip() else first_line
            lines.pop()
    sample = [row.cells for row in rows[start:] if len(row.cells) == split.width]
    return _named(
        Layout(split.delimiter, names, first_line, sample, notices=notices), split.width
    )


def _past_preamble(head: Piece, settings: Settings) -> tuple[Piece, bytes, Settings]:
    """Skip comments, blank lines, a code fence and Excel's sep= line. Keep a comment that comes last."""
    offset, line, comment = 0, head.line, b""
    while found := _PREAMBLE.match(head.data, offset):
        if found["sep"] and not settings.delimiter:
            settings = replace(settings, delimiter=found["sep"].decode())
        offset, line, comment = found.end(), line + 1, found["comment"] or b""
    return Piece(line, head.data[offset:]), comment, settings


def _comment_names(comment: bytes, split: Split) -> list[str]:
    """numpy.savetxt writes the header as a comment."""
    cells = next((row.cells for row in rows_of(Piece(0, comment), split.delimiter)), [])
    return cells if len(cells) == split.width and all(map(is_word, cells)) else []


def _numeric_columns(split: Split) -> list[int]:
    body = [row.cells for row in split.data[1:40] or split.data]
    return [
        index
        for index in range(min(split.width, _COLUMNS_INSPECTED))
        if sum(is_number(cells[index]) for cells in body)
        > sum(is_word(cells[index]) for cells in body)
    ]


def _first_data_index(split: Split) -> int:
    """Without a header: the first row that is no title. The reader refuses it if it is malformed."""
    for index, row in enumerate(split.rows):
        full = len(row.cells) == split.width and all(map(str.strip, row.cells))
        if full or row in split.data[:1] or not any(map(is_word, row.cells)):
            return index
    return 0


def _past_units(
    split: Split, start: int, numeric: list[int], settings: Settings, notices: list[str]
) -> int:
    """The index of the first data row, after any rule or row of units under the header."""
    rows = split.rows
    if start < len(rows) and split.width > 1 and is_rule(rows[start].cells):
        start += 1
    if (
        start + 1 >= len(rows)
        or len(rows[start].cells) != split.width
        or is_comment(rows[start].cells)
    ):
        return start
    line, cells = rows[start]
    tokens = settings.na_tokens
    words = [
        cells[index]
        for index in numeric
        if is_word(cells[index]) and cells[index].strip().casefold() not in tokens
    ]
    if (
        not words
        or any(map(is_number, cells))
        or any(map(_SPOILED_NUMBER.search, words))
    ):
        return start
    labels = [
        (index, cell)
        for index, cell in enumerate(cells[:_COLUMNS_INSPECTED])
        if is_word(cell)
    ]
    if any(row.cells[index] == cell for row in split.data for index, cell in labels):
        return start  # it carries a label that the data carry too
    if settings.strict:
        raise InputError(
            f"line {line}: {quoted(words[0])} may be a unit or a failed measurement; under a gate, "
            f"remove the row, or pass --skip {line} --no-header and a column's position"
        )
    notices.append(f"skipped line {line} as units ({quoted(words[0])})")
    return start + 1


def _named(layout: Layout, width: int) -> Layout:
    """Fit the header's names to the data's width. A column with no name goes by its position."""
    names = [" ".join(name.split()) for name in layout.names] or [""] * width
    while len(names) > width and not names[-1]:
        names.pop()
    if len(names) == width - 1 and not any(
        cells[-1].strip() for cells in layout.sample
    ):
        names.append("")
    elif len(names) == width - 1 and has_row_names(layout.sample):
        names, layout.row_names = ["rownames", *names], True
        layout.notices.append("took the first field of each row for its name")
    layout.names = [
        name or str(position)
        for position, name in enumerate(names, 1 - layout.row_names)
    ]
    if (
        len(names) != width
    ):  # so that the reader gets to refuse the first row for its length
        layout.sample = []
    return layout
