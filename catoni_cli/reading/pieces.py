"""Cut text into pieces of whole rows, and split a piece into cells."""

import csv
import io
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.reading.settings import MAX_ROW_BYTES
from catoni_cli.reading.source import count_byte, decoded

ONE_COLUMN = "\x1f"  # the delimiter of a table that has none
SMALL_PIECE = 1 << 15  # below this, Python is done before PyArrow has started
_TAIL_BYTES = 4096

csv.field_size_limit(4 * MAX_ROW_BYTES)


class Piece(NamedTuple):
    line: int  # of its first row
    data: bytes


class Row(NamedTuple):
    line: int
    cells: list[str]


def row_too_long(line: int) -> InputError:
    return InputError(
        f"line {line}: a row is longer than the limit of 16 MiB; look for an unclosed quote"
    )


def squeezed(data: bytes) -> bytes:
    """Each run of spaces and tabs as one space, and none at the ends of a line."""
    raw = np.frombuffer(
        b"\n" + data.replace(b"\t", b" ").replace(b"\r", b" ") + b"\n", np.uint8
    )
    raw = raw[np.r_[True, (raw[1:] != 32) | ((raw[:-1] != 32) & (raw[:-1] != 10))]]
    return bytes(raw[1:-1][(raw[1:-1] != 32) | (raw[2:] != 10)])


def rows_of(piece: Piece, delimiter: str) -> Iterator[Row]:
    text = decoded(squeezed(piece.data) if delimiter == " " else piece.data)
    reader = csv.reader(
        io.StringIO(text, newline="\n"), delimiter=delimiter, skipinitialspace=True
    )
    line = piece.line
    for cells in reader:
        yield Row(line, cells)
        line = piece.line + reader.line_num


def whole_rows(
    blocks: Iterator[bytes], line: int, delimiter: str | None
) -> Iterator[Piece]:
    """With a delimiter, a line break inside quotes does not end a row."""
    rest = b""
    for block in blocks:
        data = rest + block if rest else block
        if (
            len(data) > MAX_ROW_BYTES
            and _rows_end(data[: MAX_ROW_BYTES + 1], line, delimiter) == 0
        ):
            raise row_too_long(line)
        end = _rows_end(data, line, delimiter)
        if end:
            yield Piece(line, data[:end])
            line += count_byte(data, b"\n") - data.count(b"\n", end)
        rest = data[end:]
    if rest:
        if _rows_end(rest + b"\n", line, delimiter) <= len(rest):
            raise InputError(
                f"line {line}: a quote is never closed; close or remove it"
            )
        yield Piece(line, rest + b"\n")


def with_small_tail(pieces: Iterator[Piece], delimiter: str) -> Iterator[Piece]:
    """Split off the last rows, so that footnotes and totals are read with care at little cost."""
    held = next(pieces, None)
    if held is None:
        return
    for piece in pieces:
        if len(piece.data) <= SMALL_PIECE or piece.data.isspace():
            held = held._replace(data=held.data + piece.data)
        else:
            yield held
            held = piece
    yield from body_and_tail(held, delimiter)


def body_and_tail(piece: Piece, delimiter: str) -> Iterator[Piece]:
    line, data = piece
    body = len(data.rstrip()) - _TAIL_BYTES
    end = _rows_end(data[:body], line, delimiter) if body > SMALL_PIECE else 0
    if end:
        yield Piece(line, data[:end])
    yield Piece(line + count_byte(data[:end], b"\n"), data[end:])


def without_footer(blocks: Iterator[bytes], lines: int) -> Iterator[bytes]:
    """Drop the last `lines` lines, not counting blank ones at the very end."""
    held = b""
    for block in blocks:
        held += block
        end = len(held.rstrip())
        for _ in range(lines):
            if (end := held.rfind(b"\n", 0, end)) < 0:
                break
        yield held[: end + 1]
        held = held[end + 1 :]


def _rows_end(data: bytes, line: int, delimiter: str | None) -> int:
    """The length of the longest run of whole rows at the start of `data`."""
    end = data.rfind(b"\n") + 1
    if delimiter is None or b'"' not in data:
        return end
    raw = np.frombuffer(b"\n" + data[:end], np.uint8)
    quotes = np.flatnonzero(raw == 34)
    borders = np.zeros(256, dtype=bool)
    borders[list(b'\r\n"' + delimiter.encode())] = True
    if not (
        borders[raw[quotes[::2] - 1]].all() and borders[raw[quotes[1::2] + 1]].all()
    ):
        quotes = np.array(
            _real_quotes(raw.tobytes(), quotes.tolist(), line, delimiter), dtype=int
        )
    while (before := int(np.searchsorted(quotes, end))) % 2:
        end = data.rfind(b"\n", 0, quotes[before - 1] - 1) + 1
    return end


def _real_quotes(
    data: bytes, quotes: list[int], line: int, delimiter: str
) -> list[int]:
    """The quotes that open and close cells, leaving out such strays as the one in 5" disk."""
    borders = b"\n" + (b" \t" if delimiter == " " else delimiter.encode())
    real: list[int] = []
    for place in quotes:
        if len(real) % 2:
            if (
                data[place + 1] not in borders + b'\r" '
                and data.find(b"\n", real[-1], place) >= 0
            ):
                opened = line + data.count(b"\n", 1, real[-1])
                raise InputError(
                    f"line {opened}: a quote is never closed; close or remove it"
                )
            real.append(place)
            continue
        before = place - 1
        while data[before] == 32 and delimiter != " ":
            before -= 1
        if data[before] in borders or (real and real[-1] == place - 1):
            real.append(place)
    return real
