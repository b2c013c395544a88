"""Write output files so that a failed command leaves the old ones as they were.

Each file is first written as a draft beside its target. The drafts are renamed into place
only once everything has succeeded.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Self

from catoni_cli.errors import InputError

# Stop after this many symbolic links, so that a loop of links cannot hang the command.
_MAX_SYMLINKS = 40


def descriptor_number(path: str) -> int | None:
    """Return the file descriptor that a path refers to, or None if it refers to none.

    For example, "-" and "/dev/stdout" give 1, and "/dev/fd/3" gives 3.
    """
    if path == "-":
        return 1
    descriptor_folders = {
        os.path.realpath(folder) for folder in ("/dev/fd", "/proc/self/fd")
    }
    for _ in range(_MAX_SYMLINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) in descriptor_folders:
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def is_replaceable(path: str) -> bool:
    """Whether the path is a regular file or does not exist, so that a draft can replace it.

    A device, a pipe or an open file descriptor must be written in place instead.
    """
    return descriptor_number(path) is None and (
        os.path.isfile(path) or not os.path.exists(path)
    )


class StagedFiles:
    """A context manager that holds drafts of output files until `commit` puts them in place.

    Leaving the block without `commit` removes the drafts.
    """

    def __init__(self) -> None:
        self._staged: list[tuple[str, str]] = []  # (draft path, target path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for draft, _ in self._staged:
            with suppress(FileNotFoundError):
                os.remove(draft)

    @contextmanager
    def open(self, path: str) -> Iterator[IO[bytes]]:
        """Open a draft of `path` for writing, or `path` itself if it cannot be replaced."""
        with _reporting_write_errors(path):
            if not is_replaceable(path):
                # Opening /dev/stdout afresh would erase a log that it is appending to.
                descriptor = descriptor_number(path)
                with open(descriptor or path, "wb", closefd=not descriptor) as stream:
                    yield stream
                return
            target = os.path.realpath(path)
            draft = os.path.join(
                os.path.dirname(target), f".catoni-{os.urandom(6).hex()}.tmp"
            )
            self._staged.append((draft, target))
            with open(draft, "xb") as stream:
                if os.path.exists(target):
                    shutil.copymode(target, draft)
                yield stream

    def commit(self) -> None:
        """Rename every draft to its target."""
        for draft, target in self._staged:
            with _reporting_write_errors(target):
                os.replace(draft, target)


@contextmanager
def _reporting_write_errors(path: str) -> Iterator[None]:
    """Turn an operating-system error in the block into a one-line message that names `path`."""
    try:
        yield
    except OSError as error:
        cause = (error.strerror or "failed").lower()
        raise InputError(f"cannot write {path}: {cause}; check the path") from None
