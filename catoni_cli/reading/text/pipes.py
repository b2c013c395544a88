"""Read ahead in an input without waiting for more of it.

When `watch` reaches a verdict, it checks the verdict against the rows that follow. A file
can be read to its end for that. A pipe may stay open for ever, so its reads wait as usual
until the verdict, and afterwards take only what has already arrived.
"""

import io
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from catoni_cli.errors import InputError

Item = TypeVar("Item")

_MAX_BYTES_READ_AHEAD = 1 << 20  # a full pipe; an endless writer must not keep us


class ReadAhead:
    """Stands between one input and its reader, so that reading can stop waiting.

    Call `attach` before the first read, and `without_waiting` to read ahead.
    """

    def __init__(self) -> None:
        self._pipe: _Pipe | None = None

    @property
    def is_regular_file(self) -> bool:
        """Whether the input is a regular file, all of which can be read without waiting."""
        return self._pipe is None

    @property
    def ended(self) -> bool:
        """Whether `without_waiting`, once it is used up, read the input to its end."""
        return self._pipe is None or self._pipe.ended

    def attach(self, stream: io.BufferedReader) -> io.BufferedReader:
        """Return the stream to read in place of this one, which must be unread."""
        if stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
            return stream
        self._pipe = _Pipe(stream.fileno())
        return io.BufferedReader(self._pipe)

    def without_waiting(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield those items that can be made without waiting for more input.

        `items` must be made lazily from the attached stream, as chunks of rows are.
        """
        if self._pipe is None:
            yield from items
            return
        self._pipe.stop_waiting()
        try:
            yield from items
        except InputError:
            # This is how the pipe says that nothing more has arrived. A faulty line is
            # ignored too, as it might as well have come later, unless the input has ended.
            if self._pipe.ended:
                raise


@contextmanager
def _non_blocking(descriptor: int) -> Iterator[None]:
    """Make a read raise BlockingIOError, and not wait, if nothing has arrived.

    Unlike `select`, this works on Windows's pipes. Unlike a reader thread with a timeout,
    it cannot miss bytes on a busy machine. Other processes may share the mode, so it
    is put back.
    """
    was_blocking = os.get_blocking(descriptor)
    try:
        os.set_blocking(descriptor, False)
        yield
    finally:
        os.set_blocking(descriptor, was_blocking)


class _Pipe(io.RawIOBase):
    """An input that is not a regular file. Its reads wait until `stop_waiting` is called."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._bytes_left: int | None = None  # None while reads may wait
        self.ended = False

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def stop_waiting(self) -> None:
        """Limit later reads to what has already arrived, or refuse if that is impossible."""
        # Try it first, since an error in a later read passes for the end of what has arrived.
        try:
            with _non_blocking(self._descriptor):
                self._bytes_left = _MAX_BYTES_READ_AHEAD
        except (AttributeError, OSError):  # on Windows: Python 3.11, or a console
            raise InputError(
                "cannot read ahead in this input to check the verdict; give a FILE, "
                "or use a pipe with Python 3.12 or later"
            ) from None

    def readinto(self, buffer: Any) -> int:
        """Fill the start of the buffer, and return how many bytes that was."""
        if self._bytes_left is None:
            data = os.read(self._descriptor, len(buffer))
        else:
            data = self._read_arrived(min(len(buffer), self._bytes_left))
            self._bytes_left -= len(data)
        self.ended = not data
        buffer[: len(data)] = data
        return len(data)

    def _read_arrived(self, size: int) -> bytes:
        """Read up to `size` bytes without waiting, or raise an error if none has come."""
        if size:
            with _non_blocking(self._descriptor), suppress(BlockingIOError):
                return os.read(self._descriptor, size)
        # Not an end of file, which would make a whole line of a partial one.
        raise InputError("nothing more has arrived")
