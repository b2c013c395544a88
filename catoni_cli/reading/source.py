"""From a file or a pipe to blocks of UTF-8 with newline line ends."""

import codecs
import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.reading.settings import Settings

BLOCK_BYTES = 2 << 20

_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"} | {
    b"BZh%d1AY" % k: "bz2" for k in range(1, 10)
}
_EXPORT = "export it as CSV or Parquet"
_BINARY = {
    b"PK\x03\x04": "an Excel workbook (.xlsx) or another zip archive; save the sheet as CSV, or unzip it",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook (.xls); save the sheet as CSV",
    b"\xfd7zXZ": "an xz archive; pipe it through xzcat",
    b"%PDF": "a PDF; export its table as CSV",
    b"\x93NUMPY": "a NumPy array; write it with numpy.savetxt",
    b"SQLite format": "an SQLite database; pipe in a query with sqlite3 -csv -header",
    b"ARROW1": f"an Arrow or Feather file; {_EXPORT}",
    b"\x89HDF": f"an HDF5 file; {_EXPORT}",
    b"\x80\x04\x95": f"a Python pickle; {_EXPORT}",
    b"\x80\x05\x95": f"a Python pickle; {_EXPORT}",
}


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("windows-1252", _as_windows_1252)


def decoded(raw: bytes) -> str:
    """UTF-8, in which a stray byte has its Windows-1252 meaning."""
    return raw.decode("utf-8", "windows-1252")


def count_byte(data: bytes, byte: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == byte[0]))


def open_bytes(path: str) -> io.BufferedReader:
    try:
        return open(
            sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-"
        )
    except OSError as error:
        raise InputError(
            f"cannot read {path}: {(error.strerror or 'unreadable').lower()}; check the path"
        ) from None


def _widen_pipe(stream: io.BufferedReader) -> None:
    """Linux lets a pipe hold more, so that its writer need not wait while we parse."""
    with suppress(ImportError, AttributeError, OSError):
        import fcntl

        fcntl.fcntl(stream, fcntl.F_SETPIPE_SZ, 1 << 20)


def text_blocks(
    stream: io.BufferedReader, settings: Settings, progress: Callable[[int], None]
) -> Iterator[bytes]:
    blocks = _raw_blocks(stream, settings.live, progress)
    first = next(blocks, b"")
    for magic, kind in _BINARY.items():
        if first.startswith(magic):
            raise InputError(f"the input is {kind}")
    blocks = chain([first.removeprefix(codecs.BOM_UTF8)], blocks)
    encoding = settings.encoding or json.detect_encoding(first)
    if not encoding.startswith("utf-8"):
        blocks = (text.encode() for text in codecs.iterdecode(blocks, encoding))
    try:
        first = next(blocks, b"")
        if (
            sum(byte < 9 or 13 < byte < 26 for byte in first[:2048])
            > 2 + len(first[:2048]) / 25
        ):
            raise InputError(
                f"the input is a binary file, not a table; {_EXPORT}, or name its --encoding"
            )
        yield from _with_newlines(chain([first], blocks))
    except UnicodeError:
        raise InputError(
            f"the input is a binary file, or not valid {encoding}; {_EXPORT}, or name its --encoding"
        ) from None


def _raw_blocks(
    stream: io.BufferedReader, live: bool, progress: Callable[[int], None]
) -> Iterator[bytes]:
    start = stream.peek(8)
    _widen_pipe(stream)
    read = stream.read1 if live else stream.read
    compression = next(
        (name for magic, name in _COMPRESSIONS.items() if start.startswith(magic)), None
    )
    if compression:
        import pyarrow

        read = pyarrow.CompressedInputStream(stream, compression).read
    total = 0
    try:
        while block := read(BLOCK_BYTES):
            if not (
                live or compression
            ):  # ending on a line end saves two copies downstream
                block += stream.readline(BLOCK_BYTES)
            total += len(block)
            progress(total)
            yield block
    except OSError as error:
        damage = (
            f"the {compression} archive is truncated or damaged; fetch it again"
            if compression
            else "reading failed"
        )
        raise InputError(f"{damage} ({error})") from None


def _with_newlines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Turn a carriage return that no line feed follows into one. CRLF is left to the parsers."""
    after_return = False
    for block in blocks:
        if after_return:
            block = block.removeprefix(b"\n")
        after_return = block.endswith(b"\r")
        if b"\r" in block:
            raw = np.frombuffer(block, np.uint8)
            if after_return or ((raw[:-1] == 13) & (raw[1:] != 10)).any():
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield block
