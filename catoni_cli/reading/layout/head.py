"""Work out, from the head of a table, its columns and where its rows start."""

import re
from dataclasses import dataclass, field, replace

from catoni_cli.errors import InputError
from catoni_cli.model.wording import counted, quoted
from catoni_cli.reading.cells import SPREADSHEET_ERROR, is_missing, is_number, is_word
from catoni_cli.reading.layout.delimiters import Split, best_split
from catoni_cli.reading.layout.dialect import Dialect, Row
from catoni_cli.reading.layout.header import header_index, looks_failed
from catoni_cli.reading.layout.row_names import has_row_names, refuse_shifted_names
from catoni_cli.reading.lines import Piece
from catoni_cli.reading.settings import Settings
from catoni_cli.reading.source import decoded

_SEPARATOR_LINE = re.compile(rb'\s*"?sep=([\t -~])"?[,;\t]*\r?\n')
_OPENING_COMMENT = re.compile(
    rb"\s*(?!%s)#(?![\d,;\t|])(?P<text>.*)\n" % SPREADSHEET_ERROR.encode()
)
# "about 12" or "#DIV/0!", but not "m2" or "8s"
_SPOILED_NUMBER = r"(?<![\w^/])\d++(?![a-z]\b)|^\s*#[A-Z]"
_FIELD_FORMAT = r"\d+[sdn]"  # under the header of a tab-separated RDB file


@dataclass(kw_only=True)
class Layout:
    dialect: Dialect
    names: list[str]  # empty where a column has none
    first_line: int  # below the header and any units
    sample: list[list[str]]
    fields: int  # in most lines; a trailing separator makes it more than the width
    header: Row | None = None
    header_is_guessed: bool = True
    units: list[str] | None = None
    titles: frozenset[str] = frozenset()
    row_names: bool = False  # the first field has no name, as R writes it
    notices: list[str] = field(default_factory=list)


def filled(cells: list[str]) -> list[str]:
    """Without the blank cells at the end, which a trailing separator leaves."""
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def fits(cells: list[str], width: int) -> bool:
    return len(cells) == width or len(filled(cells)) <= width < len(cells)


def find_layout(head: Piece, settings: Settings) -> Layout | None:
    """None while the head shows no row."""
    if declared := _SEPARATOR_LINE.match(head.data):
        settings = replace(
            settings, delimiter=settings.delimiter or declared[1].decode()
        )
        head = _from_offset(head, declared.end())
    body, comment = head, None
    while settings.header is not False and (found := _OPENING_COMMENT.match(body.data)):
        body, comment = _from_offset(body, found.end()), decoded(found["text"])
    split = best_split(body, settings)
    if not split.rows:
        return None
    header = header_index(split, settings)
    if header is None:
        layout = _without_header(split, head.line, settings)
        _take_names_from_comment(layout, comment, body.line)
    else:
        layout = _with_header(split, header, settings)
    top = layout.header.line if layout.header else layout.first_line
    if settings.cautious:
        _refuse_numbers_above(split, top)
    above = Piece(head.line, b"\n".join(head.data.split(b"\n")[: top - head.line]))
    texts = [row.text for row in split.dialect.rows(above)]
    if titles := [
        text for text in texts if text.strip() and not split.dialect.is_rule(text)
    ]:
        layout.notices.insert(
            0, f"skipped {counted(len(titles), 'line')} above the table"
        )
    if declared:
        titles.append(declared[0].decode())
    layout.titles = frozenset(map(str.strip, titles))
    rows = [row.cells for row in split.rows if row.line >= layout.first_line]
    width, names = len(layout.names), layout.header and layout.header.cells
    layout.sample = [
        cells[:width] for cells in rows if fits(cells, width) and cells != names
    ]
    return layout if rows else None


def _refuse_numbers_above(split: Split, top: int) -> None:
    for row in split.rows:
        if row.line < top and any(map(is_number, row.cells)):
            raise InputError(
                f"line {row.line}: {quoted(row.text)} may be a title or a measurement; fix "
                f"the row, or if the lines above line {top} are titles, pass --skip {top - 1}"
            )


def _from_offset(piece: Piece, offset: int) -> Piece:
    return Piece(piece.line + piece.data.count(b"\n", 0, offset), piece.data[offset:])


def _filled_width(split: Split) -> int:
    return max((len(filled(row.cells)) for row in split.data), default=split.width)


def _without_header(split: Split, first_line: int, settings: Settings) -> Layout:
    """Titles are the lines of words, in another shape, that come before the first row."""
    width = split.width
    if _filled_width(split) < width and str(width) not in settings.wanted:
        width -= 1
    for row in split.rows:
        # Among spaces, a title is split like a row, and may well hold a number.
        worded = settings.takes_words and len(filled(row.cells)) > 1
        valued = worded or any(map(is_number, row.cells))
        broken_row = split.dialect.delimiter != " " and valued
        if fits(row.cells, width) or broken_row or not any(map(is_word, row.cells)):
            break
        first_line = row.line + 1
    return Layout(
        dialect=split.dialect,
        names=[""] * width,
        first_line=first_line,
        sample=[],
        fields=split.width,
    )


def _take_names_from_comment(layout: Layout, comment: str | None, line: int) -> None:
    """numpy.savetxt writes the header as a comment."""
    if comment is None or layout.first_line > line:
        return
    cells = layout.dialect.cells(
        " ".join(comment.split()) if layout.dialect.delimiter == " " else comment
    )
    if len(cells) == len(layout.names) and all(map(is_word, cells)):
        layout.names = [" ".join(cell.split()) for cell in cells]


def _with_header(split: Split, index: int, settings: Settings) -> Layout:
    header = split.rows[index]
    refuse_shifted_names(header, split)
    names = [" ".join(name.split()) for name in header.cells]
    names = names[: max(len(filled(names)), _filled_width(split))]
    layout = Layout(
        dialect=split.dialect,
        names=names,
        first_line=header.line + 1 + sum(cell.count("\n") for cell in header.cells),
        sample=[],
        fields=split.width,
        header=header,
        header_is_guessed=not settings.header
        and split.row_naming(settings.wanted) is None,
    )
    if any(map(is_number, names)):
        layout.notices.append(f"took the numbers on line {header.line} for names")
    if (
        split.data
        and len(names) == _filled_width(split) - 1
        and has_row_names(header, split)
    ):
        layout.names, layout.row_names = ["rownames", *names], True
        layout.notices.append("took the first field of each row for its name")
    if index + 2 < len(split.rows) and not settings.takes_words:
        row = split.rows[index + 1]
        if row.cells != header.cells and (unit := _unit_in(row, split, settings)):
            if settings.cautious:
                raise InputError(
                    f"line {row.line}: {quoted(unit)} may be a unit or a failed measurement; "
                    f"remove the row, or pass --skip {row.line} --no-header and a "
                    "column's position"
                )
            layout.notices.append(f"skipped line {row.line} as units ({quoted(unit)})")
            layout.first_line, layout.units = row.line + 1, row.cells
    return layout


def _are_formats(cells: list[str]) -> bool:
    return all(re.fullmatch(_FIELD_FORMAT, cell) for cell in cells)


def _unit_in(row: Row, split: Split, settings: Settings) -> str | None:
    """An example, if the row under the header gives the columns' units."""
    cells = row.cells
    if not split.data:
        return None
    if split.dialect.delimiter == "\t" and _are_formats(cells):
        alone = not _are_formats(split.data[-1].cells)
        return cells[0] if alone else None
    if split.dialect.delimiter == " " and len(cells) < split.width:
        words = cells  # blanks leave no cells among spaces
        if any(one.cells[0] == cells[0] for one in split.data):
            return None
    elif fits(cells, _filled_width(split)):
        words = [cells[index] for index in split.numeric if is_word(cells[index])]
    else:
        return None
    failed = (
        looks_failed(row, split)
        or any(re.search(_SPOILED_NUMBER, word) for word in words)
        or any(word.strip().casefold() in settings.na_tokens for word in words)
        or any(cell.strip(" -") and is_missing(cell) for cell in cells)
    )
    return None if failed or not words or any(map(is_number, cells)) else words[0]
