"""Cut blocks of text at line ends: the head, the footer, and the pieces between."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from catoni_cli.errors import InputError
from catoni_cli.reading.settings import MAX_ROW_BYTES
from catoni_cli.reading.source import count_lines

SMALL_PIECE = 1 << 15  # below this, Python is done before PyArrow has started
UNCLOSED_QUOTE = "a quote is never closed; close it, or pass --quote none if quotes are plain text here"

_USUAL_LINE_BYTES = 4096
_FEWEST_LINES = 8  # of a head whose lines are longer than that


class Piece:
    """Whole lines, and the number of the first."""

    def __init__(self, line: int, data: bytes) -> None:
        self.line, self.data = line, data

    @cached_property
    def last_line(self) -> int:
        return self.line + count_lines(self.data) - 1


class RowsEnd(NamedTuple):
    """How much of some text is whole rows, and any fault that stops them there."""

    length: int
    fault: str = ""


def row_too_long(line: int) -> InputError:
    return InputError(
        f"line {line}: a row is longer than the limit of 16 MiB; look for an unclosed quote"
    )


class Head:
    """The start of a text, read no further than it is asked for.

    What it gives depends on the bytes alone, and not on how they arrived.
    """

    def __init__(self, blocks: Iterator[bytes], first_line: int) -> None:
        self._blocks, self.first_line = blocks, first_line
        self._seen = bytearray()
        self.ended = False

    def lines(self, count: int, longest: int = MAX_ROW_BYTES) -> Piece:
        """The first `count` lines; fewer if they are very long, or the text ends."""
        end = 0
        for taken in range(count):
            if taken >= _FEWEST_LINES and end > count * _USUAL_LINE_BYTES:
                break
            searched = end
            while (found := self._seen.find(b"\n", searched)) < 0:
                searched = len(self._seen)
                if searched - end > longest:
                    raise row_too_long(self.first_line + taken)
                if (block := next(self._blocks, None)) is None:
                    self.ended = True
                    rest = b"\n" if searched > end else b""
                    return Piece(self.first_line, bytes(self._seen) + rest)
                self._seen += block
            end = found + 1
        return Piece(self.first_line, bytes(self._seen[:end]))

    def blocks_from(self, line: int) -> Iterator[bytes]:
        everything = chain([bytes(self._seen)], self._blocks)
        return after_lines(everything, line - self.first_line)


def after_lines(blocks: Iterator[bytes], count: int) -> Iterator[bytes]:
    for block in blocks:
        if count:
            parts = block.split(b"\n", count)
            count -= len(parts) - 1
            block = b"" if count else parts[-1]
        yield block


def without_footer(blocks: Iterator[bytes], count: int) -> Iterator[bytes]:
    """Drop the last `count` lines, not counting blank ones at the very end."""
    held = b""
    for block in blocks:
        held += block
        end = len(held.rstrip())
        for _ in range(count):
            if (end := held.rfind(b"\n", 0, end)) < 0:
                break
        yield held[: end + 1]
        held = held[end + 1 :]


def last_line_end(data: bytes) -> RowsEnd:
    return RowsEnd(data.rfind(b"\n") + 1)


def whole_rows(
    blocks: Iterator[bytes],
    line: int,
    rows_end: Callable[[bytes], RowsEnd] = last_line_end,
) -> Iterator[Piece]:
    rest = b""
    for block in chain(blocks, [None]):
        data = rest + (b"\n" if block is None else block)
        if block is None and not rest:
            return
        end, fault = rows_end(data)
        if len(data) > MAX_ROW_BYTES and not rows_end(data[: MAX_ROW_BYTES + 1]).length:
            raise row_too_long(line)
        if end:
            piece = Piece(line, data[:end])
            line = piece.last_line + 1
            yield piece
        rest = data[end:]
        if fault or (block is None and rest):
            raise InputError(f"line {line}: {fault or UNCLOSED_QUOTE}")


class Pieces(Iterator[Piece]):
    """Remembers the last few, so that an error can say how long the footer is."""

    def __init__(self, pieces: Iterator[Piece], live: bool) -> None:
        self._pieces, self._live = pieces, live
        self._latest = deque[Piece](maxlen=2)
        self._ended = False

    def __next__(self) -> Piece:
        if (piece := next(self._pieces, None)) is None:
            self._ended = True
            raise StopIteration
        self._latest.append(piece)
        return piece

    def lines_from(self, line: int) -> list[bytes] | None:
        """Down to the last that is not blank, if that is near. Reading cannot go on after."""
        try:
            more = [] if self._live else list(islice(self._pieces, 3))
        except InputError:
            return None
        pieces = [*self._latest, *more]
        ended = self._ended if self._live else len(more) < 3
        if not ended or not pieces or line < pieces[0].line:
            return None
        lines = b"".join(piece.data for piece in pieces).rstrip().split(b"\n")
        return lines[line - pieces[0].line :]
