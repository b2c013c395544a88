"""The role of each line below the header. No other code decides that a line is not data."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from itertools import repeat

from catoni_cli.errors import InputError
from catoni_cli.model.wording import counted, quoted
from catoni_cli.reading.cells import (
    SPREADSHEET_ERROR,
    is_digits,
    is_missing,
    is_number,
    is_word,
    name_key,
    spelling,
)
from catoni_cli.reading.layout import go_benchmarks
from catoni_cli.reading.layout.delimiters import COMMENT
from catoni_cli.reading.layout.dialect import Row
from catoni_cli.reading.layout.head import Layout, filled, fits
from catoni_cli.reading.settings import Request, Settings

MARKED_NOTE = (
    r"\s*((sources?|notes?|quellen?|stand|remarks?|footnotes?)\s*:|(©|copyright) \S)"
)
ROW_COUNT = r"\(\d+ rows?( affected)?\)"
_FOOTNOTE = rf"(?i){MARKED_NOTE}|\s*([*†]+ |\(?\d\) )[^\W\d]|\s*{ROW_COUNT}"
_LONGEST_FOOTER = 100  # lines


class Role(Enum):
    ROW = auto()  # a value, a missing value, or a cell to refuse
    BLANK = auto()
    EMPTY = auto()  # nothing but separators
    RULE = auto()
    COMMENT = auto()
    HEADER = auto()  # again, as cat leaves it
    NOTE = auto()  # a margin, if no row follows it
    GO_STATUS = auto()  # PASS, ok, or the same configuration again in a joined run


class Ledger:
    """Takes lines in order, gives out the rows among them, and counts the rest.

    `lines_from` gives the text from a line to the end, where that is known.
    """

    def __init__(
        self,
        layout: Layout,
        request: Request,
        settings: Settings,
        lines_from: Callable[[int], list[bytes] | None],
    ) -> None:
        self._layout, self._settings, self._lines_from = layout, settings, lines_from
        self.takes_words = settings.takes_words
        # Under --where, these alone are searched for names, as the fast path reads no more.
        self._searched = (
            {0, *request.number_columns, *request.text_columns}
            if request.where
            else None
        )
        self._used, self._labelled = request.number_columns, bool(request.text_columns)
        self._width = len(layout.names)
        self._names = _names_of(layout.header.cells) if layout.header else []
        # Under pandas's lone 0, or its 0,1,2, the same line again is a value.
        if all(map(str.isdecimal, self._names)) and (
            self._width == 1 or "0" in self._names
        ):
            self._names = []
        self.names_look_like_data = any(spelling(name).readable for name in self._names)
        self._skipped = Counter[str]()
        self._last_row = 0  # its line; 0 until this table, or this part of it, has one
        self._set_apart, self._under_header = False, layout.header is not None
        self._rules: list[int] = []  # the lines of those since the last row
        self._ruled = False  # a rule stands under the header
        self._first_blank = self._blanks = 0  # in one column, since the last row
        self._notes: list[Row] = []

    def rows_among(self, lines: Iterable[Row]) -> Iterator[Row]:
        for row in lines:
            role = self._role(row)
            if role is Role.ROW:
                yield from self.rows_resume(row.line)
                yield row if row.cells else row._replace(cells=[""])
            elif role is Role.BLANK and self._width == 1:
                self._first_blank = self._first_blank if self._blanks else row.line
                self._blanks += 1
            elif role is Role.EMPTY:
                yield from self._empty_rows(row.line, 1)
            elif role is Role.RULE:
                self._rules.append(row.line)
                self._ruled = self._ruled or self._under_header
            elif role is Role.COMMENT:
                self._count_comment(row)
            elif role is Role.HEADER:
                yield from self._join(row)
            elif role is Role.NOTE:
                self._notes.append(row)
            elif role is Role.GO_STATUS:
                self._skipped["go test status line"] += 1
            self._set_apart = role is not Role.ROW

    def rows_resume(self, last_line: int) -> Iterable[Row]:
        """Rows follow, down to this line. Returns those that were held back before them."""
        held: Iterable[Row] = ()
        if self._notes or self._blanks:
            held = self._released_notes() or self._released_blanks()
        self._last_row, self._set_apart, self._under_header = last_line, False, False
        self._rules.clear()
        return held

    def vet_first(self, row: Row) -> None:
        """The fast path cannot know that a margin came just before its first row."""
        if self._set_apart:
            self._role(row)

    def finish(self) -> Iterator[Row]:
        """The table ends here."""
        self._refuse_doubtful_notes()
        self._skipped["footnote line"] += len(self._notes)
        self._notes, self._last_row = [], 0
        return self._released_blanks()

    @property
    def notices(self) -> list[str]:
        counts = self._skipped.items()
        return [f"skipped {counted(count, kind)}" for kind, count in counts if count]

    def is_missing(self, cell: str) -> bool:
        return is_missing(cell) or cell.strip().casefold() in self._settings.na_tokens

    def could_be_note(self, first_cell: str) -> bool:
        """Whether a row with this label and no values might be a margin."""
        titles = (self._layout.dialect.cells(title) for title in self._layout.titles)
        is_title = any(cells[:1] == [first_cell] for cells in titles)
        prose = " " in first_cell.strip() and not (self.takes_words and 0 in self._used)
        return is_title or prose or _is_marked(first_cell)

    def footer_flag(self, line: int) -> str | None:
        """The flag that drops this line and those below, if it would drop no other row."""
        lines = self._lines_from(line)
        if not lines or len(lines) > _LONGEST_FOOTER:
            return None
        dropped = [self._layout.dialect.cells(text.decode()) for text in lines]
        if any(fits(one, self._width) and self._has_value(one) for one in dropped[1:]):
            return None
        flag = f"--skip-footer {len(lines) + (self._settings.skip_footer or 0)}"
        valued = sum(any(map(is_number, cells)) for cells in dropped)
        return (
            f"{flag} (which drops {counted(valued, 'line')} with a number)"
            if valued
            else flag
        )

    def are_rows(self, record: bytes) -> bool:
        """Whether the lines of a quoted record would be rows, were the quotes plain text."""
        dialect = self._layout.dialect
        lines = [line.decode() for line in dialect.tidied(record).splitlines() if line]
        split = (dialect.cells(line.replace('"', "'")) for line in lines)
        wide = [cells for cells in split if fits(cells, self._width)]
        if len(wide) == len(lines) and dialect.delimiter not in ", ":
            return True  # prose has commas and spaces, but hardly tabs or bars in step
        valued = sum(not is_word(cells[self._used[0]]) for cells in wide)
        return valued > 1 and 2 * valued >= len(lines)

    def _role(self, row: Row) -> Role:
        cells, text = row.cells, row.text
        if self._layout.is_go_output:
            # "ok  example.com/m  1.2s" has the shape of a result, so this comes first.
            go_benchmarks.refuse_failure(row.line, text)
            if (
                go_benchmarks.reports_success(text)
                or text.strip() in self._layout.titles
            ):
                return Role.GO_STATUS
        in_shape = fits(cells, self._width)
        plain = in_shape and is_digits(cells[self._used[0]])
        if plain and not self.names_look_like_data and not text.startswith("#"):
            return Role.ROW  # by far the commonest case, so it comes early
        if len(cells) <= 1 and not text.strip():
            return Role.ROW if self._is_printed_null(row) else Role.BLANK
        if not filled(cells):
            # "" is how pandas writes a missing value in a single column.
            return Role.ROW if len(cells) == self._width == 1 else Role.EMPTY
        if self._layout.dialect.is_rule(text) or self._underlines_header(text):
            return Role.RULE
        if self._names[:1] == [_name_of(cells[0])] and _names_of(cells) == self._names:
            return Role.HEADER
        if self._under_header and cells in self._layout.subheaders:
            return Role.RULE
        if self._is_comment(row, in_shape):
            return Role.COMMENT
        if in_shape and self.takes_words and self._has_value(cells):
            return self._role_of_words(row)
        if in_shape and self._has_value(cells):
            if self.names_look_like_data and self._starts_like_header(cells):
                raise self._another_table(row)
            return Role.ROW
        if text.strip() in self._layout.titles or self._is_footnote(cells, in_shape):
            return Role.NOTE
        if self._is_another_header(cells):
            raise self._another_table(row)
        if not in_shape:
            self._released_notes()  # a line above may be the true cause
            raise self._misfit(row)
        return Role.ROW

    def _role_of_words(self, row: Row) -> Role:
        if self._names and sorted(_names_of(row.cells)) == sorted(self._names):
            raise self._another_table(row)
        alone = len(filled(row.cells)) == 1 and self._settings.skip_footer != 0
        return Role.NOTE if alone and _is_marked(row.cells[0]) else Role.ROW

    def _has_value(self, cells: list[str]) -> bool:
        if self.takes_words:
            return not all(self.is_missing(cells[column]) for column in self._used)
        return any(spelling(cells[column]).readable for column in self._used)

    def _is_printed_null(self, row: Row) -> bool:
        """Under its rule, a database prints a lone NULL as spaces, or as nothing."""
        if self._width > 1 or not self._ruled or self._notes:
            return False
        right_under = self._under_header and row.line - 1 in self._rules
        return right_under or " " in row.text

    def _underlines_header(self, text: str) -> bool:
        """sqlite's rule, and Markdown's, may be as short as the columns are."""
        drawn = self._layout.dialect.delimiter == " " or self._layout.dialect.bordered
        first = self._under_header and not self._rules
        return drawn and first and not text.strip("-| \r\n")

    def _starts_like_header(self, cells: list[str]) -> bool:
        return is_word(cells[0]) and _name_of(cells[0]) == self._names[0]

    def _is_comment(self, row: Row, in_shape: bool) -> bool:
        if not row.text.startswith("#") or re.match(SPREADSHEET_ERROR, row.text):
            return False
        if COMMENT.match(row.text) or not in_shape:
            return True
        opening = not self._last_row and self._layout.header is None
        return opening and is_word(row.cells[self._used[0]].lstrip("#"))

    def _is_footnote(self, cells: list[str], in_shape: bool) -> bool:
        """The more a line looks like a failed measurement, the more evidence it needs."""
        words = [cell for cell in cells if cell.strip()]
        marked = _is_marked(words[0])
        length = 0 if self._settings.cautious else len(" ".join(words).split())
        if in_shape:
            prose = length > 2 and self._set_apart and self._width > 1
            return words == cells[:1] and (marked or prose)
        if marked or any(map(is_number, words)):
            return marked
        return self._set_apart or (length > 1 and len(words) == 1)

    def _refuse_doubtful_notes(self) -> None:
        """The notes that end a table are margins, unless they may be measurements."""
        vouched = set(self._rules)
        for note in self._notes:
            first = next(cell for cell in note.cells if cell.strip())
            valued = fits(note.cells, self._width) and self._has_value(note.cells)
            if valued and not re.match(ROW_COUNT, first.strip()):
                raise self._doubtful(
                    note, "a value", ", or keep it with --skip-footer 0"
                )
            if _is_marked(first) or note.text.strip() in self._layout.titles:
                vouched.add(note.line)
        if not self._settings.cautious:
            return
        # A rule vouches for the prose under it, and a marked note for that beside it.
        for note in self._notes:
            if note.line - 1 in vouched:
                vouched.add(note.line)
        vouched -= set(self._rules)
        for note in reversed(self._notes):
            if note.line + 1 in vouched:
                vouched.add(note.line)
        for note in self._notes:
            if note.line not in vouched:
                raise self._doubtful(note, "a failed measurement")

    def _doubtful(self, note: Row, other: str, more: str = "") -> InputError:
        flag = self.footer_flag(note.line) or "--skip-footer"
        return InputError(
            f"line {note.line}: {quoted(note.text)} may be a footnote or {other}; "
            f"delete it, or drop a footer with {flag}{more}"
        )

    def _is_another_header(self, cells: list[str]) -> bool:
        names = _names_of(cells)
        words = names if names[0] else names[1:]  # an index has no name
        if len(words) < 2 or any(
            is_number(one) or self.is_missing(one) for one in words
        ):
            return False
        if self._searched and fits(cells, self._width):
            names = [_name_of(cells[column]) for column in self._searched]
        known = set(names) & set(self._names)
        return bool(self._last_row) and (self._set_apart or bool(known - {""}))

    def _count_comment(self, row: Row) -> None:
        cells = self._layout.dialect.cells(row.text.lstrip("# "))
        in_shape = fits(cells, self._width)
        if in_shape and self._renames_columns(cells):
            raise self._another_table(row)
        if self._settings.gated and in_shape:
            valued = self.takes_words and self._has_value(cells)
            if valued or any(is_number(cells[at]) for at in self._used):
                raise _commented_out(row.line, row.text)
        self._skipped["comment line"] += 1

    def _renames_columns(self, cells: list[str]) -> bool:
        """Whether a comment is a header like the one that named the columns, but not it."""
        plain_header = self._layout.header and not self._layout.header_is_commented
        if plain_header or not self._last_row or not all(map(is_word, cells)):
            return False
        names, own = _names_of(cells), _names_of(self._layout.names)
        return names != own and bool(set(names) & set(own))

    def _join(self, row: Row) -> Iterator[Row]:
        layout = self._layout
        doubting = self._settings.cautious or self.takes_words
        if self._width == 1 and layout.header_is_guessed and doubting:
            raise InputError(
                f"line {row.line}: {quoted(row.text)} may be the header again, or a failed "
                "measurement; pass --header or --no-header"
            )
        titles = (
            layout.dialect.cells(title) for title in layout.titles if title[0] != "#"
        )
        if any(fits(cells, self._width) and self._has_value(cells) for cells in titles):
            raise self._another_table(row)  # its titles would have passed for rows
        self._skipped["repeated header"] += 1
        self._under_header = True
        return self.finish()

    def _released_notes(self) -> list[Row]:
        notes, self._notes = self._notes, []
        for note in notes:
            if not fits(note.cells, self._width):
                another = self._last_row and self._is_another_header(note.cells)
                raise self._another_table(note) if another else self._misfit(note)
            unreadable = self._width == 1 and not self.is_missing(note.cells[0])
            is_value = self.takes_words and not re.match(ROW_COUNT, note.text.strip())
            if unreadable and not is_value:
                raise self._doubtful(note, "a failed measurement")
        return notes

    def _released_blanks(self) -> Iterator[Row]:
        """Between values they are missing values. At either end, the first is a margin."""
        line, count, self._blanks = self._first_blank, self._blanks, 0
        if self._last_row:
            return repeat(Row(line, [""], ""), count)
        return self._empty_rows(line + 1, max(count - 1, 0))

    def _empty_rows(self, line: int, count: int) -> Iterator[Row]:
        policy = self._settings.missing
        if policy == "skip" or not count:
            self._skipped["empty row"] += count
            return iter(())
        if policy == "worst" and not self._labelled:
            return repeat(Row(line, [""] * self._width, ""), count)
        if self._labelled:
            remedy = "it has no label, so delete it, or pass --missing skip"
        else:
            remedy = "delete it, or pass --missing skip or --missing worst"
        raise InputError(
            f"line {line} is an empty row, which may be a failed measurement; {remedy}"
        )

    def _another_table(self, row: Row) -> InputError:
        return InputError(
            f"line {row.line}: {quoted(row.text)} starts another table, and the first ends "
            f"at line {self._last_row}; pipe in head -n {self._last_row} for the first, "
            f"or pass --skip {row.line - 1} for the next"
        )

    def _misfit(self, row: Row) -> InputError:
        first = self._notes[0] if self._notes else row
        if self._last_row and (flag := self.footer_flag(first.line)):
            remedy = f"drop the footer with {flag}"
        else:
            remedy = "drop titles with --skip and a footer with --skip-footer"
        return InputError(
            f"line {row.line}: {quoted(row.text)} has {counted(len(row.cells), 'field')} "
            f"where the table has {self._width}; fix the row, or {remedy}"
        )


class RecordLedger:
    """The same for JSON Lines, whose only margins are blanks, fences and comments."""

    def __init__(self, settings: Settings) -> None:
        self._gated, self._comments = settings.gated, 0

    def is_record(self, line: int, text: bytes) -> bool:
        text = text.strip()
        if text.startswith((b"#", b"//")):
            if self._gated and text.lstrip(b"#/ \t").startswith(b"{"):
                raise _commented_out(line, text.decode())
            self._comments += 1
            return False
        return bool(text) and not text.startswith(b"```")

    @property
    def notices(self) -> list[str]:
        count = self._comments
        return [f"skipped {counted(count, 'comment line')}"] if count else []


def _commented_out(line: int, text: str) -> InputError:
    return InputError(
        f"line {line}: {quoted(text)} is a row that was commented out, "
        "and a gate does not skip it unasked; restore the row, or delete the line"
    )


def _is_marked(cell: str) -> bool:
    return re.match(_FOOTNOTE, cell) is not None


def _names_of(cells: list[str]) -> list[str]:
    return [_name_of(cell) for cell in filled(cells)]


def _name_of(cell: str) -> str:
    return name_key(cell.lstrip("# ") or cell)
