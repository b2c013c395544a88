"""Work out a text table's layout from its head, which is its first lines.

From the top, a file may have titles or comments, a header, subheaders such as a row of
units, and then the data. `find_layout` puts together the answers of the other modules in
this folder. The rules are listed under "Lines" in docs/tables.md. In the examples, " / "
separates lines.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from catoni_cli.errors import InputError
from catoni_cli.model.wording import count_with_noun, quoted
from catoni_cli.reading.layout import go_benchmarks
from catoni_cli.reading.layout.delimiters import choose_split
from catoni_cli.reading.layout.dialect import (
    Dialect,
    TextRow,
    fits_width,
    without_trailing_blanks,
)
from catoni_cli.reading.layout.header import find_header
from catoni_cli.reading.layout.row_names import has_row_names, refuse_shifted_names
from catoni_cli.reading.layout.splits import TrialSplit
from catoni_cli.reading.layout.subheaders import announce_subheaders, find_subheaders
from catoni_cli.reading.settings import ReadSettings
from catoni_cli.reading.text.lines import TextPiece
from catoni_cli.reading.values.cells import (
    SPREADSHEET_ERROR,
    is_number,
    is_word,
    name_key,
)

MAX_SUBHEADERS = 3  # the most subheaders that may stand under the names

_COMMENTS_TRIED = 10  # as the header; each try splits the whole head again
# Excel's way to declare the delimiter, on a first line of its own: "sep=;"
_SEPARATOR_LINE = re.compile(rb'\s*"?sep=([\t -~])"?[,;\t]*\r?\n')
# "# text" or "#text", but not the cells "#N/A" and "#12", nor a column named "#"
_OPENING_COMMENT = re.compile(
    rb"\s*(?!%s)#(?![\d,;\t|])(?P<text>.*)\n" % SPREADSHEET_ERROR.encode()
)


@dataclass(kw_only=True, eq=False)
class TableLayout:
    """How to read a text table: its dialect, its columns, and where its rows start."""

    dialect: Dialect
    names: list[str]  # one for each column, and "" where a column has none
    first_line: int  # the number of the first line below the header and subheaders
    sample: list[list[str]]  # the cells of the first rows
    # The cells in most lines. A trailing separator makes it more than the columns.
    cells_per_line: int
    header: TextRow | None = None
    header_is_guessed: bool = True  # neither --header nor a wanted name pointed to it
    header_is_commented: bool = False  # it was found behind a "#" by a wanted name
    subheaders: list[list[str]] = field(default_factory=list)  # units, or questions
    # The lines above the table, which come again if files are joined.
    titles: frozenset[str] = frozenset()
    has_row_names: bool = (
        False  # the header leaves out the first column, as R writes it
    )
    is_go_output: bool = False  # of `go test -bench`
    notices: list[str] = field(default_factory=list)  # what to tell the user


def find_layout(head: TextPiece, settings: ReadSettings) -> TableLayout | None:
    """Return the layout of the table that starts with `head`, or None if no row shows yet."""
    if separator_line := _SEPARATOR_LINE.match(head.data):
        delimiter = settings.delimiter or separator_line[1].decode()
        settings = replace(settings, delimiter=delimiter)
        head = _from_offset(head, separator_line.end())

    names_as_typed = settings.named_columns
    bare_names = tuple(name.lstrip("# ") for name in names_as_typed)
    bare_settings = replace(settings, named_columns=bare_names)
    if uncommented_head := _uncomment_header(head, bare_settings):
        head, settings = uncommented_head, bare_settings

    is_go_output = go_benchmarks.is_go_output(head.data)
    table_head = _below_go_configuration(head) if is_go_output else head
    body, last_comment = _below_opening_comments(table_head, settings)
    split = choose_split(body, settings)
    if not split.rows:
        return None

    header_index = find_header(split, settings)
    if header_index is None:
        layout = _layout_without_header(split, table_head.line, settings)
        if last_comment is not None and layout.first_line <= body.line:
            _take_names_from_comment(layout, last_comment)
    else:
        layout = _layout_with_header(split, header_index, settings)
    layout.is_go_output = is_go_output
    if uncommented_head:
        layout.header_is_commented = True
        layout.names[0] = _name_as_typed(layout.names[0], names_as_typed)

    _record_titles(layout, head, split, settings)
    if separator_line:
        layout.titles |= {separator_line[0].decode().strip()}

    rows = [row.cells for row in split.rows if row.line >= layout.first_line]
    width = len(layout.names)
    header_cells = layout.header.cells if layout.header else None
    layout.sample = [
        cells[:width]
        for cells in rows
        if fits_width(cells, width) and cells != header_cells
    ]
    return layout if rows else None


def _from_offset(piece: TextPiece, offset: int) -> TextPiece:
    """Return the text from a byte offset on, with its lines numbered as before."""
    return TextPiece(
        piece.line + piece.data.count(b"\n", 0, offset), piece.data[offset:]
    )


def _uncomment_header(head: TextPiece, settings: ReadSettings) -> TextPiece | None:
    """Return the head without its header's "#", or None if the header is no comment.

    With -c x, the header of "# n,x / 1,5" is the comment. But a plain line that has the
    wanted names is preferred, as in "# x,y / y,x / 1,5".
    """
    names = [name_key(name) for name in settings.named_columns if not name.isdecimal()]
    if settings.header is False or not names or not all(names):
        return None
    # A "#" right before a delimiter is the name of a column: "#,time".
    comments = re.finditer(rb"(?m)^#[# ]*+(?![,;\t|])(.*)", head.data)
    likely_comments = (
        comment for comment in comments if names[0] in name_key(comment[1].decode())
    )
    for comment in islice(likely_comments, _COMMENTS_TRIED):
        text = head.data[: comment.start()] + head.data[comment.start(1) :]
        uncommented = TextPiece(head.line, text)
        line = _from_offset(head, comment.start()).line
        with suppress(InputError):
            if _is_only_header(line, choose_split(uncommented, settings), settings):
                return uncommented
    return None


def _is_only_header(line: int, split: TrialSplit, settings: ReadSettings) -> bool:
    """Whether this line has the wanted names and fits the data, and no plain line rivals it."""
    index = split.find_names(settings.named_columns)
    if index is None or split.rows[index].line != line:
        return False
    next_index = split.find_names(settings.named_columns, index + 1)
    if next_index is not None and not split.rows[next_index].text.startswith("#"):
        return False
    return fits_width(split.rows[index].cells, split.filled_width)


def _name_as_typed(name: str, names_as_typed: tuple[str, ...]) -> str:
    """Return the user's spelling of a name whose "#" was removed, such as "# of runs"."""
    for typed in names_as_typed:
        if name_key(typed.lstrip("# ")) == name_key(name):
            return typed
    return name


def _below_go_configuration(head: TextPiece) -> TextPiece:
    """Leave out Go's `key: value` lines, which are titles however many words they have.

    "note: hw acceleration disabled" is as wide as a result, and would pass for a header.
    """
    # A failure may stand among the titles, where nothing else would look at it.
    for line_number, line in enumerate(head.data.decode().split("\n"), head.line):
        go_benchmarks.refuse_failure(line_number, line)
    return _from_offset(head, go_benchmarks.configuration_end(head.data))


def _below_opening_comments(
    head: TextPiece, settings: ReadSettings
) -> tuple[TextPiece, str | None]:
    """Return the head without the comments that open it, and the text of the last one."""
    last_comment = None
    if settings.header is not False:  # under --no-header, "#a,1" may be the first row
        while comment := _OPENING_COMMENT.match(head.data):
            head = _from_offset(head, comment.end())
            last_comment = comment["text"].decode()
    return head, last_comment


def _layout_without_header(
    split: TrialSplit, first_line: int, settings: ReadSettings
) -> TableLayout:
    """Lay out unnamed columns, which start at `first_line` or below the titles there.

    A title is a line with words that does not fit the table: "My results / 1;2 / 3;4".
    """
    width = split.width
    # "1,2, / 3,4," has two columns, unless the user asks for the third.
    if split.filled_width < width and str(width) not in settings.named_columns:
        width -= 1
    for row in split.rows:
        several_cells = len(without_trailing_blanks(row.cells)) > 1
        has_word_value = settings.words_are_values and several_cells
        has_value = has_word_value or any(map(is_number, row.cells))
        # "a,1" above "b,2,3" is a broken row. But among spaces, a title is split like a
        # row, and may well hold a number: "Run 3 of May".
        is_broken_row = split.dialect.delimiter != " " and has_value
        has_words = any(map(is_word, row.cells))
        if fits_width(row.cells, width) or is_broken_row or not has_words:
            break
        first_line = row.line + 1
    return TableLayout(
        dialect=split.dialect,
        names=[""] * width,
        first_line=first_line,
        sample=[],
        cells_per_line=split.width,
    )


def _take_names_from_comment(layout: TableLayout, comment: str) -> None:
    """Name the columns from a comment with a word for each, as numpy.savetxt writes it."""
    if layout.dialect.delimiter == " ":
        comment = " ".join(comment.split())
    cells = layout.dialect.split_cells(comment)
    if len(cells) == len(layout.names) and all(map(is_word, cells)):
        layout.names = [" ".join(cell.split()) for cell in cells]


def _layout_with_header(
    split: TrialSplit, index: int, settings: ReadSettings
) -> TableLayout:
    """Lay out the columns that the row at this index of `split.rows` names."""
    header = split.rows[index]
    refuse_shifted_names(header, split)
    names = [" ".join(name.split()) for name in header.cells]
    # In "a,b, / 1,2,", a last column with neither name nor values is no column.
    names = names[: max(len(without_trailing_blanks(names)), split.filled_width)]
    notices = []
    if any(map(is_number, names)):
        notices.append(f"took the numbers on line {header.line} for names")

    lacks_one_name = bool(split.data_rows) and len(names) == split.filled_width - 1
    row_names = lacks_one_name and has_row_names(header, split)
    if row_names:
        names = ["rownames", *names]
        notices.append("took the first field of each row for its name")

    # The last row is never a subheader, since no data would be left under it.
    candidates = split.rows[index + 1 : -1][:MAX_SUBHEADERS]
    subheaders = find_subheaders(header, candidates, names, split, settings)
    if subheaders:
        notices.append(announce_subheaders(subheaders, names, settings))

    last_header_row = subheaders[-1] if subheaders else header
    is_guessed = (
        not settings.header and split.find_names(settings.named_columns) is None
    )
    return TableLayout(
        dialect=split.dialect,
        names=names,
        first_line=last_header_row.last_line + 1,
        sample=[],
        cells_per_line=split.width,
        header=header,
        header_is_guessed=is_guessed,
        subheaders=[row.cells for row in subheaders],
        has_row_names=row_names,
        notices=notices,
    )


def _record_titles(
    layout: TableLayout, head: TextPiece, split: TrialSplit, settings: ReadSettings
) -> None:
    """Store in the layout the lines above the table, and a notice that counts them."""
    top_line = layout.header.line if layout.header else layout.first_line
    if settings.cautious:
        _refuse_numbers_above(split, top_line)
    lines_above = head.data.split(b"\n")[: top_line - head.line]
    rows_above = split.dialect.split_rows(TextPiece(head.line, b"\n".join(lines_above)))
    titles = [
        row.text
        for row in rows_above
        if row.text.strip() and not split.dialect.is_rule(row.text)
    ]
    if titles:
        notice = f"skipped {count_with_noun(len(titles), 'line')} above the table"
        layout.notices.insert(0, notice)
    layout.titles = frozenset(map(str.strip, titles))


def _refuse_numbers_above(split: TrialSplit, top_line: int) -> None:
    """Raise an error if a title holds a number, since it may be a broken row."""
    for row in split.rows:
        if row.line < top_line and any(map(is_number, row.cells)):
            raise InputError(
                f"line {row.line}: {quoted(row.text)} may be a title or a measurement; fix the "
                f"row, or if the lines above line {top_line} are titles, pass --skip {top_line - 1}"
            )
