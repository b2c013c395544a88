"""Work out, from the head of a table, its columns and where its rows start."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile

from catoni_cli.errors import InputError
from catoni_cli.model.wording import counted, quoted
from catoni_cli.reading.cells import (
    SPREADSHEET_ERROR,
    is_missing,
    is_number,
    is_word,
    name_key,
)
from catoni_cli.reading.layout import go_benchmarks
from catoni_cli.reading.layout.delimiters import Split, best_split
from catoni_cli.reading.layout.dialect import Dialect, Row
from catoni_cli.reading.layout.header import carries_a_label, header_index
from catoni_cli.reading.layout.row_names import has_row_names, refuse_shifted_names
from catoni_cli.reading.layout.words import FAILURE, reads_as_value
from catoni_cli.reading.lines import Piece
from catoni_cli.reading.matching import key_of
from catoni_cli.reading.settings import Settings

HEADER_ROWS = 3  # at most, under the names

_COMMENTS_TRIED = 10
_SEPARATOR_LINE = re.compile(rb'\s*"?sep=([\t -~])"?[,;\t]*\r?\n')
_OPENING_COMMENT = re.compile(
    rb"\s*(?!%s)#(?![\d,;\t|])(?P<text>.*)\n" % SPREADSHEET_ERROR.encode()
)
# "about 12" or "#DIV/0!", but not "m2" or "8s"
_SPOILED_NUMBER = r"(?<![\w^/])\d++(?![a-z]\b)|^\s*#[A-Z]"
_FIELD_FORMAT = r"\d+[sdn]"  # under the header of a tab-separated RDB file


@dataclass(kw_only=True, eq=False)
class Layout:
    dialect: Dialect
    names: list[str]  # empty where a column has none
    first_line: int  # below the header and any units
    sample: list[list[str]]
    fields: int  # in most lines; a trailing separator makes it more than the width
    header: Row | None = None
    header_is_guessed: bool = True
    header_is_commented: bool = False
    subheaders: list[list[str]] = field(default_factory=list)  # units, or questions
    titles: frozenset[str] = frozenset()
    row_names: bool = False  # the first field has no name, as R writes it
    is_go_output: bool = False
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
    wanted = settings.wanted
    bare = replace(settings, wanted=tuple(name.lstrip("# ") for name in wanted))
    if uncommented := _with_header_uncommented(head, bare):
        head, settings = uncommented, bare
    is_go_output = go_benchmarks.is_go_output(head.data)
    body = _below_go_configuration(head) if is_go_output else head
    first_line, comment = body.line, None
    while settings.header is not False and (found := _OPENING_COMMENT.match(body.data)):
        body, comment = _from_offset(body, found.end()), found["text"].decode()
    split = best_split(body, settings)
    if not split.rows:
        return None
    header = header_index(split, settings)
    if header is None:
        layout = _without_header(split, first_line, settings)
        _take_names_from_comment(layout, comment, body.line)
    else:
        layout = _with_header(split, header, settings)
    layout.is_go_output = is_go_output
    if uncommented:
        layout.header_is_commented, first = True, name_key(layout.names[0])
        as_typed = (name for name in wanted if name_key(name.lstrip("# ")) == first)
        layout.names[0] = next(as_typed, layout.names[0])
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


def _below_go_configuration(head: Piece) -> Piece:
    """Leave out Go's `key: value` lines, which are titles however many words they have.

    "note: hw acceleration disabled" is as wide as a result, and would pass for a header.
    """
    # A failure may stand among the titles, where nothing else would look at it.
    for number, line in enumerate(head.data.decode().split("\n"), head.line):
        go_benchmarks.refuse_failure(number, line)
    return _from_offset(head, go_benchmarks.configuration_end(head.data))


def _with_header_uncommented(head: Piece, settings: Settings) -> Piece | None:
    """Without the # of the line that has the names wanted, if no plain line has them."""
    names = [name_key(name) for name in settings.wanted if not name.isdecimal()]
    if settings.header is False or not names or not all(names):
        return None
    comments = re.finditer(rb"(?m)^#[# ]*+(?![,;\t|])(.*)", head.data)
    likely = (one for one in comments if names[0] in name_key(one[1].decode()))
    for comment in islice(likely, _COMMENTS_TRIED):
        start = comment.start()
        bare = Piece(head.line, head.data[:start] + head.data[comment.start(1) :])
        with suppress(InputError):
            split = best_split(bare, settings)
            if (index := split.row_naming(settings.wanted)) is None:
                continue
            row = split.rows[index]
            again = split.row_naming(settings.wanted, index + 1)
            alone = again is None or split.rows[again].text.startswith("#")
            here = row.line == _from_offset(head, start).line
            if here and alone and fits(row.cells, _filled_width(split)):
                return bare
    return None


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
        first_line=_line_below(header),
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
    for row in split.rows[index + 1 : -1][:HEADER_ROWS]:
        if not _continues_header(row, layout, split, settings):
            break
        layout.first_line = _line_below(row)
        layout.subheaders.append(row.cells)
    if layout.subheaders:
        _announce_subheaders(layout, split.rows[index + 1], settings)
    return layout


def _line_below(row: Row) -> int:
    return row.line + 1 + sum(cell.count("\n") for cell in row.cells)


def _announce_subheaders(layout: Layout, first: Row, settings: Settings) -> None:
    last, text = layout.first_line - 1, quoted(first.text.strip())
    lines = f"line {last}" if last == first.line else f"lines {first.line} to {last}"
    if not settings.cautious:
        layout.notices.append(f"skipped {lines} as units or titles ({text})")
        return
    positions = ", ".join(
        f"{at + 1} for {quoted(layout.names[at])}" for at in _named(layout, settings)
    )
    raise InputError(
        f"{lines}: {text} may be units or titles, or a failed measurement; to drop "
        f"{lines}, pass --skip {last} --no-header and a column's position"
        + (f" ({positions})" if positions else "")
    )


def _named(layout: Layout, settings: Settings) -> list[int]:
    """The columns asked for, by name or by position."""
    wanted = set(map(name_key, settings.wanted))
    return [
        at
        for at, name in enumerate(layout.names)
        if wanted & {name_key(name), str(at + 1)}
    ]


def _are_formats(cells: list[str]) -> bool:
    return all(re.fullmatch(_FIELD_FORMAT, cell) for cell in cells)


def _continues_header(
    row: Row, layout: Layout, split: Split, settings: Settings
) -> bool:
    """Whether a row under the names has words above the numbers, and is no measurement."""
    cells = row.cells
    if not split.data:
        return False
    if split.dialect.delimiter == "\t" and _are_formats(cells):
        return not _are_formats(split.data[-1].cells)
    # One row of units may have gaps. Any other has a word above all the numbers.
    gaps = not (layout.subheaders or settings.takes_words)
    if split.dialect.delimiter == " " and len(cells) < split.width:
        words = cells  # blanks leave no cells among spaces
        if not gaps or any(one.cells[0] == cells[0] for one in split.data):
            return False
    elif fits(cells, _filled_width(split)):
        words = [cells[at] for at in split.numeric if is_word(cells[at])]
        if not gaps and len(words) < len(split.numeric):
            return False
    else:
        return False
    return not (
        (settings.takes_words and _holds_an_answer(cells, layout, split, settings))
        or any(map(is_number, cells))
        or _tell_of_failure(words, settings)
        or any(cell.strip(" -") and is_missing(cell) for cell in cells)
        or carries_a_label(row, split)
        or _comes_again(row, layout, split)
    )


def _holds_an_answer(
    cells: list[str], layout: Layout, split: Split, settings: Settings
) -> bool:
    """Whether a used cell fits --equals or another used cell, or is FAIL above PASS."""
    used = [at for at in _named(layout, settings) if at < len(cells)]
    texts = [cells[at] for at in used or range(len(cells))]
    texts += [] if settings.equals is None else [settings.equals]
    return len(set(map(key_of, texts))) < len(texts) or any(
        reads_as_value(cells[at], [one.cells[at] for one in split.data]) for at in used
    )


def _tell_of_failure(words: list[str], settings: Settings) -> bool:
    """A long title may hold any number, and one among many may speak of errors."""
    short = [word for word in words if word.count(" ") < 3 and not settings.takes_words]
    return (
        2 * sum(bool(re.search(FAILURE, word)) for word in words) >= len(words)
        or any(re.search(_SPOILED_NUMBER, word) for word in short)
        or any(word.strip().casefold() in settings.na_tokens for word in words)
    )


def _comes_again(row: Row, layout: Layout, split: Split) -> bool:
    """Whether it is the names again, or has a word that does, before the names do."""
    assert layout.header
    names = layout.header.cells
    below = (one.cells for one in split.rows if one.line > row.line)
    return row.cells == names or any(
        cell == other and is_word(cell)
        for cells in takewhile(lambda cells: cells != names, below)
        for cell, other in zip(row.cells, cells, strict=False)
    )
