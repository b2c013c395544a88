"""Find where rows end in delimited text whose cells may be quoted.

A line break inside quotes does not end a row. But a quote may be plain text, as in
`5" disk`, and pairing it with a later one would silently swallow the rows in between.
Such a pairing is reported as a fault.

Throughout, `raw` is the text as an array of bytes. It ends in a newline, so index -1
conveniently finds a newline "before" the first byte.
"""

from collections.abc import Callable

import numpy as np

from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.text.lines import UNCLOSED_QUOTE, RowsEnd

_NEWLINE, _QUOTE, _SPACE = b'\n" '
_MAX_PADDING = 200  # spaces before an opening quote
_SWALLOWED_ROWS = (
    "a quote here would swallow lines that look like rows; pass --quote none "
    "if quotes are plain text, or --quote '\"' if they make one cell"
)


def without_padding(data: bytes, delimiter: str) -> bytes | None:
    """Remove the spaces before opening quotes, as in `1, "a"`, for the fast parser.

    Returns None if some quote is plain text, since the opening ones are then unknown.
    """
    raw = np.frombuffer(data, np.uint8)
    opening_quotes = np.flatnonzero(raw == _QUOTE)[::2]
    if (starts := _cell_starts(raw, opening_quotes, delimiter)) is None:
        return None
    kept = np.ones(raw.size, dtype=bool)
    # Each round removes one more space from every cell that still has one.
    positions = opening_quotes
    while (is_padded := starts < positions).any():
        starts = starts[is_padded]
        positions = positions[is_padded] - 1
        kept[positions] = False
    return raw[kept].tobytes()


def _cell_starts(raw: Array, opening_quotes: Array, delimiter: str) -> Array | None:
    """For each opening quote, return the position where the spaces before it start.

    Returns None unless every one opens a cell or is the second half of an escaped "".
    """
    starts = opening_quotes.copy()
    padded = np.flatnonzero(raw[starts - 1] == _SPACE)  # indices into `starts`
    for _ in range(_MAX_PADDING):
        starts[padded] -= 1
        padded = padded[raw[starts[padded] - 1] == _SPACE]
        if not padded.size:
            break
    bytes_before = raw[starts - 1]
    is_escaped = (bytes_before == _QUOTE) & (starts == opening_quotes)
    opens_cell = (bytes_before == _NEWLINE) | (bytes_before == ord(delimiter))
    return starts if (opens_cell | is_escaped).all() else None


class RowEndFinder:
    """Finds the ends of rows in a table of `width` columns whose cells may be quoted.

    `are_rows` takes a record of several lines, and says whether each looks like a row by
    itself. It is None if the user has said that quotes are to be trusted.
    """

    def __init__(
        self, delimiter: str, width: int, are_rows: Callable[[bytes], bool] | None
    ) -> None:
        self._delimiter = delimiter
        self._width = width
        self._are_rows = are_rows
        self._cell_borders = b"\n" + (
            b" \t" if delimiter == " " else delimiter.encode()
        )

    def rows_end(self, data: bytes) -> RowsEnd:
        """Return how much of the text, which starts at a row, is whole and trusted rows."""
        end = data.rfind(b"\n") + 1
        if not end or b'"' not in data:
            return RowsEnd(end)
        raw = np.frombuffer(data, np.uint8, end)
        quotes, fault = self._find_cell_quotes(data, raw)
        newlines = np.flatnonzero(raw == _NEWLINE)
        # A newline ends a row if an even number of quotes come before it.
        closes_row = np.searchsorted(quotes, newlines) % 2 == 0
        row_offsets = np.r_[0, newlines[closes_row] + 1]
        if self._are_rows and not closes_row.all():
            for row in self._doubtful_records(raw, newlines, closes_row).tolist():
                if self._are_rows(data[row_offsets[row] : row_offsets[row + 1]]):
                    return RowsEnd(int(row_offsets[row]), _SWALLOWED_ROWS)
        return RowsEnd(int(row_offsets[-1]), fault)

    def _find_cell_quotes(self, data: bytes, raw: Array) -> tuple[Array, str]:
        """Return the positions of the quotes that open and close cells, and any fault."""
        quotes = np.flatnonzero(raw == _QUOTE)
        may_touch_quote = np.zeros(256, dtype=bool)  # indexed by a byte's value
        may_touch_quote[list(self._cell_borders + b'\r"')] = True
        # Usually the quotes simply alternate, each at a cell's border. That is checked
        # for all at once, and only otherwise are they looked at one by one.
        opening_quotes = quotes[::2]
        after_closing = raw[quotes[1::2] + 1]
        all_close = (may_touch_quote[after_closing] | (after_closing == _SPACE)).all()
        if all_close and (
            may_touch_quote[raw[opening_quotes - 1]].all()
            or _cell_starts(raw, opening_quotes, self._delimiter) is not None
        ):
            return quotes, ""
        cell_quotes, fault = self._without_strays(data[: raw.size], quotes.tolist())
        return np.array(cell_quotes, dtype=int), fault

    def _without_strays(self, data: bytes, quotes: list[int]) -> tuple[list[int], str]:
        """Drop the quotes that are plain text, as in `5" disk`, and return any fault too."""
        cell_quotes: list[int] = []
        for position in quotes:
            is_inside_quotes = len(cell_quotes) % 2 == 1
            if is_inside_quotes:
                # After a line `"a,1`, the first quote of `"b",2` is no closing quote.
                is_mid_cell = data[position + 1] not in self._cell_borders + b'\r" '
                if is_mid_cell and data.find(b"\n", cell_quotes[-1], position) >= 0:
                    return cell_quotes, UNCLOSED_QUOTE
                cell_quotes.append(position)
                continue
            before = position - 1
            while data[before] == _SPACE and self._delimiter != " ":
                before -= 1
            is_escaped = bool(cell_quotes) and cell_quotes[-1] == position - 1
            if data[before] in self._cell_borders or is_escaped:
                cell_quotes.append(position)
        return cell_quotes, ""

    def _doubtful_records(
        self, raw: Array, newlines: Array, closes_row: Array
    ) -> Array:
        """Return the indices of the whole records that have two lines as wide as a row."""
        delimiters = np.flatnonzero(raw == ord(self._delimiter))
        # These two have one entry for each line, as `newlines` and `closes_row` do.
        cell_counts = np.diff(np.searchsorted(delimiters, newlines), prepend=0) + 1
        record_indices = np.cumsum(closes_row) - closes_row
        wide_line_counts = np.bincount(record_indices, cell_counts >= self._width)
        whole_records = np.count_nonzero(closes_row)
        return np.flatnonzero(wide_line_counts[:whole_records] > 1)
