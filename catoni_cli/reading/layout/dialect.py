"""How a line of delimited text splits into cells."""

import csv
import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from catoni_cli.reading.cells import FAMILIAR_UNIT
from catoni_cli.reading.lines import Piece
from catoni_cli.reading.settings import MAX_ROW_BYTES
from catoni_cli.reading.source import without_marks

if TYPE_CHECKING:
    from _csv import Reader

ONE_COLUMN = "\x1f"  # the delimiter of a table that has none
ESCAPED_BAR = rb"\|"  # Markdown's way to keep a bar inside a cell
_KEPT_BAR = "\x1e"

# Few tables need these three, so they are compiled on use.
_DRAWN_BARS = "|".join("│┃║┆┊╎").encode()
_LEFT_BORDER = rb"(?m)^[ \t]*\|"
SPACE_BEFORE_UNIT = rf"(?<=\d) (?=(?:{FAMILIAR_UNIT})(?:\s|$))"
_RULE = re.compile(r"[-=_+:|~\u2014\u2500-\u257f\s]*")
_STROKE = re.compile(r"[-=_~\u2014]{3}|:-|-:|\+-|[\u2500-\u257f]|^-\|")

csv.field_size_limit(4 * MAX_ROW_BYTES)


class Row(NamedTuple):
    line: int
    cells: list[str]
    text: str  # of its first line


class Dialect(NamedTuple):
    delimiter: str
    quoted: bool = True
    bordered: bool = False  # a bar opens each line
    spaced_units: bool = False  # among spaces, "12 ms" is still one cell

    def tidied(self, data: bytes) -> bytes:
        """With one delimiter between cells, and none before the first."""
        data = without_marks(data)
        if self.delimiter == " ":
            return _squeezed(data)
        if self.delimiter == "|":
            data = with_plain_bars(data)
        if self.bordered:
            data = re.sub(_LEFT_BORDER, b"", data).replace(
                ESCAPED_BAR, _KEPT_BAR.encode()
            )
        return data

    def rows(self, piece: Piece) -> Iterator[Row]:
        lines = list(map(bytes.decode, io.BytesIO(self.tidied(piece.data))))
        if self.spaced_units:
            lines = [re.sub(SPACE_BEFORE_UNIT, "", line) for line in lines]
        reader = self._reader(lines)
        start = 0
        for cells in reader:
            if self.bordered and _KEPT_BAR in lines[start]:
                cells = [cell.replace(_KEPT_BAR, "|") for cell in cells]
            yield Row(piece.line + start, cells, lines[start])
            start = reader.line_num

    def cells(self, line: str) -> list[str]:
        return next(self._reader([line.strip(" \r\n")]), [])

    def is_rule(self, text: str) -> bool:
        """A line of dashes or box drawing, or a code fence."""
        if text.startswith("```"):
            return True
        if text[:1].isalnum():
            return False
        strokes = text if self.delimiter == "|" else text.replace(self.delimiter, " ")
        return bool(_RULE.fullmatch(strokes) and _STROKE.search(strokes))

    def _reader(self, lines: list[str]) -> "Reader":
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
        )


def with_plain_bars(data: bytes) -> bytes:
    return re.sub(_DRAWN_BARS, b"|", data) if b"\xe2" in data else data


def _squeezed(data: bytes) -> bytes:
    """Each run of spaces and tabs as one space, and none at the ends of a line."""
    spaced = data.replace(b"\t", b" ").replace(b"\r", b" ")
    raw = np.frombuffer(b"\n" + spaced + b"\n", np.uint8)
    space, newline = raw == ord(" "), raw == ord("\n")
    raw = raw[np.r_[True, ~(space[1:] & (space[:-1] | newline[:-1]))]]
    trailing = (raw[1:-1] == ord(" ")) & (raw[2:] == ord("\n"))
    return bytes(raw[1:-1][~trailing])
