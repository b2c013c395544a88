"""Read a pipe patiently at first, and later only for what has already arrived."""

import io
import os
import select
import stat
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from catoni_cli.errors import InputError

Item = TypeVar("Item")

_MOST_BYTES_AT_HAND = 1 << 20  # a full pipe; an endless writer must not keep us


class Tap:
    """Stands between one input and its reader."""

    def __init__(self) -> None:
        self._pipe: _Pipe | None = None

    @property
    def regular(self) -> bool:
        """Whether the input is a file, so that all of it is at hand."""
        return self._pipe is None

    @property
    def ended(self) -> bool:
        """After `at_hand`: whether the input was read to its end."""
        return self._pipe is None or self._pipe.ended

    def attached(self, stream: io.BufferedReader) -> io.BufferedReader:
        """What to read in place of this stream, which must be unread."""
        if stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
            return stream
        self._pipe = _Pipe(stream.fileno())
        return io.BufferedReader(self._pipe)

    def at_hand(self, items: Iterable[Item]) -> Iterator[Item]:
        """Those made from the rest of a regular file, or from a pipe without waiting."""
        if self._pipe is None:
            yield from items
            return
        self._pipe.allowance = _MOST_BYTES_AT_HAND
        try:
            yield from items
        except InputError:
            # A faulty line might as well not have arrived; a finished table's fault counts.
            if self._pipe.ended:
                raise


class _Pipe(io.RawIOBase):
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.allowance: int | None = None  # in bytes; None waits for ever
        self.ended = False

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def readinto(self, buffer: Any) -> int:
        size = len(buffer)
        if self.allowance is not None:
            size = min(size, self.allowance)
            # Not an end of file, which would make a whole line of a partial one.
            if not (size and select.select([self._descriptor], [], [], 0)[0]):
                raise InputError("nothing more has arrived")
        data = os.read(self._descriptor, size)
        self.ended = not data
        buffer[: len(data)] = data
        if self.allowance is not None:
            self.allowance -= len(data)
        return len(data)
