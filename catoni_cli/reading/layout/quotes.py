"""Where rows end when cells are quoted, and when a quote cannot be trusted."""

from collections.abc import Callable

import numpy as np

from catoni_cli.reading.lines import UNCLOSED_QUOTE, RowsEnd
from catoni_cli.reading.settings import Array

_NEWLINE, _QUOTE, _SPACE = b'\n" '
_MOST_PADDING = 200
_SWALLOWING = (
    "a quote here would swallow lines that look like rows; pass --quote none "
    "if quotes are plain text, or --quote '\"' if they make one cell"
)


def without_padding(data: bytes, delimiter: str) -> bytes | None:
    """Without the spaces before opening quotes; None if some quote is plain text."""
    raw = np.frombuffer(data, np.uint8)
    opening = np.flatnonzero(raw == _QUOTE)[::2]
    if (starts := _cell_starts(raw, opening, delimiter)) is None:
        return None
    kept = np.ones(raw.size, dtype=bool)
    while (padded := starts < opening).any():
        starts, opening = starts[padded], opening[padded] - 1
        kept[opening] = False
    return raw[kept].tobytes()


def _cell_starts(raw: Array, opening: Array, delimiter: str) -> Array | None:
    """Where the spaces before each quote start, if each opens a cell or doubles a quote."""
    starts = opening.copy()
    padded = np.flatnonzero(raw[starts - 1] == _SPACE)
    for _ in range(_MOST_PADDING):
        starts[padded] -= 1
        padded = padded[raw[starts[padded] - 1] == _SPACE]
        if not padded.size:
            break
    before = raw[starts - 1]
    doubled = (before == _QUOTE) & (starts == opening)
    opens = (before == _NEWLINE) | (before == ord(delimiter))
    return starts if (opens | doubled).all() else None


class QuotedRows:
    """`are_rows` judges whether the lines of one record could each be a row."""

    def __init__(
        self, delimiter: str, width: int, are_rows: Callable[[bytes], bool] | None
    ) -> None:
        self._delimiter, self._width, self._are_rows = delimiter, width, are_rows
        self._borders = b"\n" + (b" \t" if delimiter == " " else delimiter.encode())

    def rows_end(self, data: bytes) -> RowsEnd:
        """A line break inside quotes does not end a row."""
        end = data.rfind(b"\n") + 1
        if not end or b'"' not in data:
            return RowsEnd(end)
        raw = np.frombuffer(data, np.uint8, end)
        quotes, fault = self._quotes(data, raw)
        newlines = np.flatnonzero(raw == _NEWLINE)
        closes_row = np.searchsorted(quotes, newlines) % 2 == 0
        row_ends = np.r_[0, newlines[closes_row] + 1]
        if self._are_rows and not closes_row.all():
            for row in self._suspects(raw, newlines, closes_row).tolist():
                if self._are_rows(data[row_ends[row] : row_ends[row + 1]]):
                    return RowsEnd(int(row_ends[row]), _SWALLOWING)
        return RowsEnd(int(row_ends[-1]), fault)

    def _quotes(self, data: bytes, raw: Array) -> tuple[Array, str]:
        """The places of the quotes that open and close cells."""
        quotes = np.flatnonzero(raw == _QUOTE)
        beside = np.zeros(256, dtype=bool)
        beside[list(self._borders + b'\r"')] = True
        # The last byte is a newline, so a quote at place 0 finds one before it.
        opening, after = quotes[::2], raw[quotes[1::2] + 1]
        if (beside[after] | (after == _SPACE)).all() and (
            beside[raw[opening - 1]].all()
            or _cell_starts(raw, opening, self._delimiter) is not None
        ):
            return quotes, ""
        real, fault = self._without_strays(data[: raw.size], quotes.tolist())
        return np.array(real, dtype=int), fault

    def _without_strays(self, data: bytes, quotes: list[int]) -> tuple[list[int], str]:
        """A quote inside a bare cell, as in 5" disk, is text."""
        real: list[int] = []
        for place in quotes:
            if len(real) % 2:
                mid_cell = data[place + 1] not in self._borders + b'\r" '
                if mid_cell and data.find(b"\n", real[-1], place) >= 0:
                    return real, UNCLOSED_QUOTE
                real.append(place)
                continue
            before = place - 1
            while data[before] == _SPACE and self._delimiter != " ":
                before -= 1
            doubled = bool(real) and real[-1] == place - 1
            if data[before] in self._borders or doubled:
                real.append(place)
        return real, ""

    def _suspects(self, raw: Array, newlines: Array, closes_row: Array) -> Array:
        """The whole records in which two lines or more have enough delimiters."""
        delimiters = np.flatnonzero(raw == ord(self._delimiter))
        cells = np.diff(np.searchsorted(delimiters, newlines), prepend=0) + 1
        records = np.cumsum(closes_row) - closes_row
        wide_lines = np.bincount(records, cells >= self._width)
        return np.flatnonzero(wide_lines[: np.count_nonzero(closes_row)] > 1)
