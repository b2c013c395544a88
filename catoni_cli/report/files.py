"""Replace output files all together, and only once everything has succeeded."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Self

from catoni_cli.errors import InputError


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
            if os.path.exists(path) and not os.path.isfile(
                path
            ):  # a device or a pipe cannot be replaced
                with open(path, "wb") as stream:
                    yield stream
                return
            target = os.path.realpath(path)
            draft = os.path.join(
                os.path.dirname(target), f".catoni-{os.urandom(6).hex()}.tmp"
            )
            with open(draft, "xb") as stream:
                self._staged.append((draft, target))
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
        raise InputError(
            f"cannot write {path}: {(error.strerror or 'failed').lower()}; check the path"
        ) from None
