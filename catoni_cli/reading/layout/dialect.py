"""Split lines of delimited text into cells, once the delimiter is known.

Python's `csv` module does the splitting. Text that it cannot split as it stands, such as
columns aligned with spaces or a table drawn with bars, is first rewritten so that it can.
"""

import csv
import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from catoni_cli.reading.settings import MAX_ROW_BYTES
from catoni_cli.reading.text.decoding import without_byte_order_marks
from catoni_cli.reading.text.lines import TextPiece
from catoni_cli.reading.values.cells import FAMILIAR_UNIT

if TYPE_CHECKING:
    from _csv import Reader

ONE_COLUMN = "\x1f"  # the delimiter of a table that has none
ESCAPED_BAR = rb"\|"  # Markdown's way to keep a bar inside a cell
_KEPT_BAR = "\x1e"  # stands in for an escaped bar while the line is split
# "# text", "## text" or a lone "#", but not a cell such as "#12"
COMMENT = re.compile(r"#([ #]|\s*$)")

# Few tables need these three, so they are compiled on use.
_DRAWN_BARS = "|".join("│┃║┆┊╎").encode()
_LEFT_BORDER = rb"(?m)^[ \t]*\|"
SPACE_BEFORE_UNIT = rf"(?<=\d) (?=(?:{FAMILIAR_UNIT})(?:\s|$))"  # in "12 ms"

# A rule has only these characters, and also a stroke such as "---", ":-" or "+-".
# Without one, "-" or "-,-" is a row of missing values.
_RULE_CHARACTERS = re.compile(r"[-=_+:|~\u2014\u2500-\u257f\s]*")
_STROKE = re.compile(r"[-=_~\u2014]{3}|:-|-:|\+-|[\u2500-\u257f]|^-\|")

csv.field_size_limit(4 * MAX_ROW_BYTES)


class TextRow(NamedTuple):
    """One row of a text table. It has several lines if a quoted cell has line breaks."""

    line: int  # the number of its first line
    cells: list[str]
    text: str  # of its first line, after `Dialect.normalize`

    @property
    def last_line(self) -> int:
        return self.line + sum(cell.count("\n") for cell in self.cells)


def without_trailing_blanks(cells: list[str]) -> list[str]:
    """Drop the blank cells at the end of a row, which a trailing separator leaves."""
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def fits_width(cells: list[str], width: int) -> bool:
    """Whether a row has `width` cells, or has more but the extra ones are blank."""
    return len(cells) == width or len(without_trailing_blanks(cells)) <= width < len(
        cells
    )


class Dialect(NamedTuple):
    """The conventions by which one table separates its cells."""

    delimiter: str  # " " stands for any run of spaces and tabs
    quoted: bool = True  # double quotes enclose a cell, and are not plain text
    bordered: bool = False  # a bar opens each line
    spaced_units: bool = False  # among spaces, "12 ms" is still one cell

    def normalize(self, data: bytes) -> bytes:
        """Rewrite text to have one delimiter between cells, and none before the first."""
        data = without_byte_order_marks(data)
        if self.delimiter == " ":
            return _collapse_spaces(data)
        if self.delimiter == "|":
            data = with_plain_bars(data)
        if self.bordered:
            data = re.sub(_LEFT_BORDER, b"", data)
            data = data.replace(ESCAPED_BAR, _KEPT_BAR.encode())
        return data

    def split_rows(self, piece: TextPiece) -> Iterator[TextRow]:
        """Split a piece of text into rows, including the blank ones."""
        lines = list(map(bytes.decode, io.BytesIO(self.normalize(piece.data))))
        if self.spaced_units:
            lines = [re.sub(SPACE_BEFORE_UNIT, "", line) for line in lines]
        reader = self._reader(lines)
        start = 0  # the index in `lines` of the next row's first line
        for cells in reader:
            if self.bordered and _KEPT_BAR in lines[start]:
                cells = [cell.replace(_KEPT_BAR, "|") for cell in cells]
            yield TextRow(piece.line + start, cells, lines[start])
            start = reader.line_num

    def split_cells(self, line: str) -> list[str]:
        """Split one line, which has been normalized already, into its cells."""
        return next(self._reader([line.strip(" \r\n")]), [])

    def is_rule(self, text: str) -> bool:
        """Whether a line is a rule of dashes or box drawing, or a Markdown code fence."""
        if text.startswith("```"):
            return True
        if text[:1].isalnum():
            return False
        # A rule may be split like the rows: "---,---".
        strokes = text if self.delimiter == "|" else text.replace(self.delimiter, " ")
        return bool(_RULE_CHARACTERS.fullmatch(strokes) and _STROKE.search(strokes))

    def _reader(self, lines: list[str]) -> "Reader":
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
        )


def with_plain_bars(data: bytes) -> bytes:
    """Replace the vertical lines of box drawing with "|"."""
    # In UTF-8 they all start with this byte, which is quick to rule out.
    return re.sub(_DRAWN_BARS, b"|", data) if b"\xe2" in data else data


def _collapse_spaces(data: bytes) -> bytes:
    """Turn each run of spaces and tabs into one space, and strip both ends of each line."""
    spaced = data.replace(b"\t", b" ").replace(b"\r", b" ")
    # The added newlines let the first and last lines be treated like the others.
    raw = np.frombuffer(b"\n" + spaced + b"\n", np.uint8)
    is_space = raw == ord(" ")
    is_newline = raw == ord("\n")
    repeated_or_leading = is_space[1:] & (is_space[:-1] | is_newline[:-1])
    raw = raw[np.r_[True, ~repeated_or_leading]]
    trailing = (raw[1:-1] == ord(" ")) & (raw[2:] == ord("\n"))
    return bytes(raw[1:-1][~trailing])
