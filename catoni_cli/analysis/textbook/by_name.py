"""Pick among methods by name."""

from collections.abc import Sequence
from typing import TypeVar

from catoni_cli.errors import InputError

Method = TypeVar("Method")


def chosen(
    methods: Sequence[Method], name: str | None, names: Sequence[str]
) -> list[Method]:
    """The one of this name, or "all" of them; the first by default."""
    if name in (None, "all"):
        return list(methods if name else methods[:1])
    if name not in names:
        raise InputError(
            f"--method {name} is not available with these flags; "
            f"choose from {', '.join(dict.fromkeys(names))}, or all"
        )
    return [methods[names.index(name)]]
