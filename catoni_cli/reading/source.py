"""From a file or a pipe to blocks of text with newline line ends.

A block stays bytes, in UTF-8, until its cells are needed.
"""

import codecs
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from itertools import chain
from typing import TypeAlias, cast

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.reading.settings import Settings

Read: TypeAlias = Callable[[int], bytes]

BLOCK_BYTES = 2 << 20
PARQUET = b"PAR1\x15"

_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    **{b"BZh%d1AY" % level: "bz2" for level in range(1, 10)},
}
_EXPORT = "export it as CSV or Parquet"
_OTHER_FORMATS = {
    b"PK\x03\x04": "an Excel workbook (.xlsx) or a zip archive; save the sheet as CSV, or unzip it",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook (.xls); save the sheet as CSV",
    b"\xfd7zXZ": "an xz archive; pipe it through xzcat",
    b"%PDF": "a PDF; export its table as CSV",
    b"\x93NUMPY": "a NumPy array; write it with numpy.savetxt",
    b"SQLite format": "an SQLite database; pipe in a query with sqlite3 -csv -header",
    b"ARROW1": f"an Arrow or Feather file; {_EXPORT}",
    b"\x89HDF": f"an HDF5 file; {_EXPORT}",
    b"\x80\x04\x95": f"a Python pickle; {_EXPORT}",
    b"\x80\x05\x95": f"a Python pickle; {_EXPORT}",
    PARQUET: "a Parquet file inside an archive; unpack it first",
}
# To the end of its line, or in a long one, to the end of a character far enough along.
_FIRST_BEYOND_ASCII = re.compile(
    rb"(?s)[\0-\x7f]*+(.{0,4000}?[\r\n]|.{4000}[\x80-\xff]*+.)"
)
_LONGEST_SIGNATURE = max(map(len, _OTHER_FORMATS))


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def without_marks(data: bytes) -> bytes:
    """Joined files have a byte order mark at the start of each part."""
    return data.replace(codecs.BOM_UTF8, b"") if b"\xef" in data else data


def open_bytes(path: str) -> io.BufferedReader:
    if path == "-" and sys.stdin is None:
        raise InputError("standard input is closed; give a FILE")
    try:
        source = sys.stdin.fileno() if path == "-" else path
        return open(source, "rb", closefd=path != "-")
    except OSError as error:
        cause = (error.strerror or "unreadable").lower()
        raise InputError(f"cannot read {path}: {cause}; check the path") from None


def first_bytes(read: Read) -> bytes:
    """Enough to tell the format, however slowly it comes."""
    start = b""
    while len(start) < _LONGEST_SIGNATURE and b"\n" not in start:
        if not (more := read(_LONGEST_SIGNATURE - len(start))):
            break
        start += more
    return start


def text_blocks(
    start: bytes,
    stream: io.BufferedReader,
    settings: Settings,
    progress: Callable[[int], None],
) -> Iterator[bytes]:
    """`start` has been read from the stream already."""
    _widen_pipe(stream)
    compression = next(
        (name for magic, name in _COMPRESSIONS.items() if start.startswith(magic)), None
    )
    try:
        if compression:
            read = _unpacker(compression, _Resumed(start, stream), settings.live)
            start = first_bytes(read)
        else:
            read = stream.read1 if settings.live else partial(_whole_lines, stream)
        for magic, kind in _OTHER_FORMATS.items():
            if start.startswith(magic):
                raise InputError(f"the input is {kind}")
        blocks = chain([start.removeprefix(codecs.BOM_UTF8)], _blocks(read, progress))
        yield from _with_newlines(_in_utf8(blocks, settings.encoding))
    except (OSError, EOFError, zlib.error) as error:
        if compression:
            cause = f"the {compression} archive is truncated or damaged; fetch it again"
            raise InputError(f"{cause} ({error})") from None
        raise InputError(f"reading failed ({error})") from None


def _in_utf8(blocks: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
    """The first line that is not ASCII shows the encoding, however the bytes arrive."""
    held = b""
    while encoding is None:
        block = next(blocks, None)
        held += block or b""
        if block is not None and held.isascii():
            yield held
            held = b""
        elif not held:
            return
        elif line := _FIRST_BEYOND_ASCII.match(held + b"\n" * (block is None)):
            encoding = _encoding_of(line[1])
    try:
        for text in codecs.iterdecode(chain([held], blocks), encoding):
            yield text.removeprefix("\ufeff").encode()
    except UnicodeError:
        raise InputError(
            f"the input is a binary file, or not all valid {encoding}; "
            f"{_EXPORT}, or name its --encoding"
        ) from None


def _encoding_of(line: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    whole = line + bytes(-len(line) % 4)  # a line end of UTF-16 has a second byte
    likeliest = ["utf-8", "windows-1252", "latin-1"]
    decoded = UnicodeDammit(whole, user_encodings=likeliest)
    # A byte order mark decides even if the line does not decode. In UTF-16, the emoji
    # U+1F60A holds a newline byte, so the line may have been cut inside it.
    return str(decoded.detector.sniffed_encoding or decoded.original_encoding)


def _widen_pipe(stream: io.BufferedReader) -> None:
    """Linux lets a pipe hold more, so that its writer need not wait while we parse."""
    with suppress(ImportError, AttributeError, OSError):
        import fcntl

        fcntl.fcntl(stream, fcntl.F_SETPIPE_SZ, 1 << 20)


def _whole_lines(stream: io.BufferedReader, size: int) -> bytes:
    """Ending on a line end saves two copies downstream."""
    # One `read` would not notice a signal that came between two of its system calls.
    parts, left = [], size
    while left and (part := stream.read1(left)):
        parts.append(part)
        left -= len(part)
    return b"".join([*parts, stream.readline(size)])


class _Resumed(io.RawIOBase):
    """A stream with its first bytes put back. A read returns whatever has arrived."""

    def __init__(self, start: bytes, stream: io.BufferedReader) -> None:
        self._start, self._stream = io.BytesIO(start), stream

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        return self._start.read(size) or self._stream.read1(size)


def _unpacker(compression: str, stream: _Resumed, live: bool) -> Read:
    if live and compression != "zstd":
        # PyArrow is quicker, but waits until it has a full block.
        return cast("Read", import_module(compression).open(stream).read1)
    import pyarrow

    unpacked = pyarrow.CompressedInputStream(
        pyarrow.PythonFile(stream, "r"), compression
    )
    return cast("Read", unpacked.read)


def _blocks(read: Read, progress: Callable[[int], None]) -> Iterator[bytes]:
    total = 0
    while block := read(BLOCK_BYTES):
        total += len(block)
        progress(total)
        yield block


def _with_newlines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """CR CR LF ends one line, and so does a lone CR. CRLF is left to the parsers."""
    returns = b""  # at the end of the last block; one line end has been sent for them
    for block in blocks:
        if returns or _has_lone_return(block):
            data = returns + block
            body = data.rstrip(b"\r")
            block = re.sub(rb"(?<!\r)\r++\n", b"\n", body)
            block = block.replace(b"\r", b"\n") + b"\n" * (len(body) < len(data))
            block, returns = block[bool(returns) :], data[len(body) :]
        yield block


def _has_lone_return(block: bytes) -> bool:
    if b"\r" not in block:
        return False
    raw = np.frombuffer(block, np.uint8)
    lone = (raw[:-1] == ord("\r")) & (raw[1:] != ord("\n"))
    return block.endswith(b"\r") or bool(lone.any())
