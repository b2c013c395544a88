"""Interpret the --method flag, which holds one name, several with commas between, or "all"."""

from collections.abc import Sequence
from typing import TypeVar

from catoni_cli.errors import InputError

MethodT = TypeVar("MethodT")


def split_method_names(method_flag: str | None) -> list[str]:
    """Return the distinct names in a --method such as "catoni,bennett", in their order."""
    names = [] if method_flag is None else map(str.strip, method_flag.split(","))
    return list(dict.fromkeys(names))


def choose_by_name(
    methods: Sequence[MethodT], method_flag: str | None, names: Sequence[str]
) -> list[MethodT]:
    """Return the methods that --method asks for, or the first one if the flag is absent.

    `names` holds the name of each of the available `methods`. Any other name is refused.
    """
    if method_flag is None:
        return list(methods[:1])
    if method_flag == "all":
        return list(methods)
    requested = split_method_names(method_flag)
    for name in requested:
        if name not in names:
            raise InputError(
                f"--method {name or repr(method_flag)} is not available with these flags; "
                f"choose from {', '.join(dict.fromkeys(names))}, or all on its own"
            )
    return [methods[names.index(name)] for name in requested]
