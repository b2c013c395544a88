"""Turn a file or a pipe into blocks of UTF-8 text in which a newline ends every line.

The steps are to decompress, to refuse formats that are not text, to convert the encoding,
and to convert the line ends. A block may end anywhere in a line, and stays `bytes` until
its cells are needed. With `settings.live`, each block is handed on as soon as it arrives.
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
from catoni_cli.reading.settings import ReadSettings

# Returns at most so many bytes, and b"" at the end of the input.
ReadBytes: TypeAlias = Callable[[int], bytes]

BLOCK_BYTES = 2 << 20

# A format is known by its signature, the bytes with which its files start.
PARQUET_SIGNATURE = b"PAR1\x15"
ZIP_SIGNATURE = b"PK\x03\x04"  # .xlsx and .ods workbooks are zip archives
XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"

_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    **{b"BZh%d1AY" % level: "bz2" for level in range(1, 10)},
}
_EXPORT_ADVICE = "export it as CSV or Parquet"
_OTHER_FORMATS = {
    ZIP_SIGNATURE: "a workbook or a zip archive inside an archive; unpack it first",
    XLS_SIGNATURE: "a workbook inside an archive; unpack it first",
    b"\xfd7zXZ": "an xz archive; pipe it through xzcat",
    b"%PDF": "a PDF; export its table as CSV",
    b"\x93NUMPY": "a NumPy array; write it with numpy.savetxt",
    b"SQLite format": "an SQLite database; pipe in a query with sqlite3 -csv -header",
    b"ARROW1": f"an Arrow or Feather file; {_EXPORT_ADVICE}",
    b"\x89HDF": f"an HDF5 file; {_EXPORT_ADVICE}",
    b"\x80\x04\x95": f"a Python pickle; {_EXPORT_ADVICE}",
    b"\x80\x05\x95": f"a Python pickle; {_EXPORT_ADVICE}",
    PARQUET_SIGNATURE: "a Parquet file inside an archive; unpack it first",
}
# Group 1 runs from the first byte that is not ASCII to the end of its line. In a long
# line, it stops after 4000 bytes and whatever completes the character there.
_FIRST_BEYOND_ASCII = rb"(?s)[\0-\x7f]*+(.{0,4000}?[\r\n]|.{4000}[\x80-\xff]*+.)"
_LONGEST_SIGNATURE = max(map(len, _OTHER_FORMATS))


def count_lines(data: bytes) -> int:
    """Count the newlines in some text."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def without_byte_order_marks(data: bytes) -> bytes:
    """Remove byte order marks, which joined files have at the start of each part."""
    return data.replace(codecs.BOM_UTF8, b"") if b"\xef" in data else data


def open_bytes(path: str) -> io.BufferedReader:
    """Open a file, or standard input for "-", which closing the result leaves open."""
    if path == "-" and sys.stdin is None:
        raise InputError("standard input is closed; give a FILE")
    try:
        file = sys.stdin.fileno() if path == "-" else path
        return open(file, "rb", closefd=path != "-")
    except OSError as error:
        cause = (error.strerror or "unreadable").lower()
        raise InputError(f"cannot read {path}: {cause}; check the path") from None


def read_signature(read: ReadBytes) -> bytes:
    """Read enough to tell the format, however slowly it comes, or up to a line end."""
    start = b""
    while len(start) < _LONGEST_SIGNATURE and b"\n" not in start:
        if not (more := read(_LONGEST_SIGNATURE - len(start))):
            break
        start += more
    return start


def text_blocks(
    start: bytes,
    stream: io.BufferedReader,
    settings: ReadSettings,
    progress: Callable[[int], None],
) -> Iterator[bytes]:
    """Yield the stream's text in blocks. `start` is the bytes already read from it.

    `progress` is called with the number of bytes read so far, after decompression.
    """
    _widen_pipe(stream)
    compression = next(
        (
            name
            for signature, name in _COMPRESSIONS.items()
            if start.startswith(signature)
        ),
        None,
    )
    try:
        if compression:
            read = _open_decompressor(
                compression, _RewoundStream(start, stream), settings.live
            )
            start = read_signature(read)
        else:
            read = stream.read1 if settings.live else partial(_read_whole_lines, stream)
        for signature, kind in _OTHER_FORMATS.items():
            if start.startswith(signature):
                raise InputError(f"the input is {kind}")
        first_block = start.removeprefix(codecs.BOM_UTF8)
        blocks = chain([first_block], _read_blocks(read, progress))
        yield from _convert_line_ends(_convert_to_utf8(blocks, settings.encoding))
    except (OSError, EOFError, zlib.error) as error:
        if compression:
            cause = f"the {compression} archive is truncated or damaged; fetch it again"
            raise InputError(f"{cause} ({error})") from None
        raise InputError(f"reading failed ({error})") from None


def _convert_to_utf8(blocks: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
    """Convert blocks to UTF-8.

    If no encoding is given, the first line that is not ASCII shows it. That line is held
    until it is complete, so that the result does not depend on how the bytes arrive.
    """
    held = b""
    while encoding is None:
        block = next(blocks, None)
        held += block or b""
        if block is not None and held.isascii():
            yield held
            held = b""
        elif not held:
            return
        elif line := re.match(_FIRST_BEYOND_ASCII, held + b"\n" * (block is None)):
            encoding = _detect_encoding(line[1])
    try:
        for text in codecs.iterdecode(chain([held], blocks), encoding):
            yield text.removeprefix("\ufeff").encode()
    except UnicodeError:
        raise InputError(
            f"the input is a binary file, or not all valid {encoding}; "
            f"{_EXPORT_ADVICE}, or name its --encoding"
        ) from None


def _detect_encoding(line: bytes) -> str:
    """Return the name of the encoding in which a line is most likely written."""
    # Imported here to save start-up time, since most inputs are ASCII.
    from bs4.dammit import UnicodeDammit

    # The line was cut at a newline byte, but a newline has 2 bytes in UTF-16 and 4 in UTF-32.
    padded = line + bytes(-len(line) % 4)
    likeliest = ["utf-8", "windows-1252", "latin-1"]
    decoded = UnicodeDammit(padded, user_encodings=likeliest)
    # A byte order mark decides even if the line does not decode. In UTF-16, the emoji
    # U+1F60A holds a newline byte, so the line may have been cut inside it.
    return str(decoded.detector.sniffed_encoding or decoded.original_encoding)


def _widen_pipe(stream: io.BufferedReader) -> None:
    """Enlarge a pipe, where Linux allows it, so that its writer need not wait while we parse."""
    with suppress(ImportError, AttributeError, OSError):
        import fcntl  # Windows has none

        fcntl.fcntl(stream, fcntl.F_SETPIPE_SZ, 1 << 20)


def _read_whole_lines(stream: io.BufferedReader, size: int) -> bytes:
    """Read `size` bytes and the rest of their last line, which saves two copies later."""
    # One `read` would not notice a signal that came between two of its system calls.
    chunks = []
    bytes_left = size
    while bytes_left and (chunk := stream.read1(bytes_left)):
        chunks.append(chunk)
        bytes_left -= len(chunk)
    return b"".join([*chunks, stream.readline(size)])


class _RewoundStream(io.RawIOBase):
    """A stream with its first bytes put back. A read returns whatever has arrived."""

    def __init__(self, start: bytes, stream: io.BufferedReader) -> None:
        self._start = io.BytesIO(start)
        self._stream = stream

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        return self._start.read(size) or self._stream.read1(size)


def _open_decompressor(
    compression: str, stream: _RewoundStream, live: bool
) -> ReadBytes:
    """Return a function that reads the stream's decompressed bytes."""
    if live and compression != "zstd":
        # PyArrow is quicker, but waits until it has a full block.
        return cast("ReadBytes", import_module(compression).open(stream).read1)
    import pyarrow  # here, to save start-up time for the inputs that do not need it

    decompressed = pyarrow.CompressedInputStream(
        pyarrow.PythonFile(stream, "r"), compression
    )
    return cast("ReadBytes", decompressed.read)


def _read_blocks(read: ReadBytes, progress: Callable[[int], None]) -> Iterator[bytes]:
    """Yield blocks to the end of the input, and report the bytes read so far."""
    total = 0
    while block := read(BLOCK_BYTES):
        total += len(block)
        progress(total)
        yield block


def _convert_line_ends(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Turn a lone carriage return (CR), or several before a newline (LF), into one LF.

    A block whose line ends are all CRLF is left as it is, since the parsers accept that.
    """
    # CRs at the end of a block may or may not be followed by an LF. A stream cannot wait
    # to see, so one LF is sent for them at once, and they are read again with the next block.
    carried_returns = b""
    for block in blocks:
        if carried_returns or _has_lone_return(block):
            data = carried_returns + block
            body = data.rstrip(b"\r")
            final_returns = data[len(body) :]
            block = re.sub(rb"(?<!\r)\r++\n", b"\n", body).replace(b"\r", b"\n")
            if final_returns:
                block += b"\n"
            if carried_returns:
                block = block[1:]  # this LF has been sent already
            carried_returns = final_returns
        yield block


def _has_lone_return(block: bytes) -> bool:
    """Whether the block has a carriage return that no newline follows."""
    if b"\r" not in block:
        return False
    raw = np.frombuffer(block, np.uint8)
    lone = (raw[:-1] == ord("\r")) & (raw[1:] != ord("\n"))
    return block.endswith(b"\r") or bool(lone.any())
