"""Pick among methods by name."""

from collections.abc import Sequence
from typing import TypeVar

from catoni_cli.errors import InputError

Method = TypeVar("Method")


def names_in(listed: str | None) -> list[str]:
    """Those of a --method such as "catoni,bennett", each once."""
    names = [] if listed is None else map(str.strip, listed.split(","))
    return list(dict.fromkeys(names))


def chosen(
    methods: Sequence[Method], listed: str | None, names: Sequence[str]
) -> list[Method]:
    """Those of the listed names, or "all" of them; the first by default."""
    if listed in (None, "all"):
        return list(methods if listed else methods[:1])
    for name in names_in(listed):
        if name not in names:
            raise InputError(
                f"--method {name or repr(listed)} is not available with these flags; "
                f"choose from {', '.join(dict.fromkeys(names))}, or all on its own"
            )
    return [methods[names.index(name)] for name in names_in(listed)]
