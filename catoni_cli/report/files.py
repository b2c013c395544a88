"""Replace output files all together, and only once everything has succeeded."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Self

from catoni_cli.errors import InputError

_MOST_LINKS = 40


def open_descriptor(path: str) -> int | None:
    """The number, if the path is one of our own open files, as /dev/stdout and - are."""
    if path == "-":
        return 1
    own = {os.path.realpath(folder) for folder in ("/dev/fd", "/proc/self/fd")}
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) in own:
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def is_replaced(path: str) -> bool:
    """A device, a pipe or an open file is written in place."""
    return open_descriptor(path) is None and (
        os.path.isfile(path) or not os.path.exists(path)
    )


class StagedFiles:
    """Files are written beside their targets. Leaving the block without `commit` removes them."""

    def __init__(self) -> None:
        self._staged: list[tuple[str, str]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for draft, _ in self._staged:
            with suppress(FileNotFoundError):
                os.remove(draft)

    @contextmanager
    def open(self, path: str) -> Iterator[IO[bytes]]:
        with _reported(path):
            if not is_replaced(path):
                # Opening /dev/stdout afresh would erase a log that it is appending to.
                descriptor = open_descriptor(path)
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
        for draft, target in self._staged:
            with _reported(target):
                os.replace(draft, target)


@contextmanager
def _reported(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or "failed").lower()
        raise InputError(f"cannot write {path}: {cause}; check the path") from None
