"""Whether a command is asked about a sample or about parameters, and which flags go with each."""

import os
import stat
from typing import Any

from catoni_cli.cli.options.flag import given, refuse
from catoni_cli.errors import InputError


def _input_is_waiting() -> bool:
    """A pipe or a redirected file; a terminal and /dev/null are character devices."""
    try:
        return not stat.S_ISCHR(os.fstat(0).st_mode)
    except OSError:
        return False


def tables_named(files: list[str] | None, *parameters: Any) -> list[str]:
    """The tables to read. After any of the `parameters`, standard input is left alone."""
    if files:
        refuse(
            "is for parameters, but a FILE is a sample; drop one of them", *parameters
        )
        return files
    return ["-"] if not given(*parameters) and _input_is_waiting() else []


def tables_required(command: str, files: list[str] | None) -> list[str]:
    if not (found := tables_named(files)):
        raise InputError(f"{command} needs a sample: give a FILE, or pipe one in")
    return found


def refuse_without_table(*groups: Any) -> None:
    refuse(
        "needs a table of values, from a FILE or a pipe, and no parameters such as -n, -x or a law",
        *groups,
    )
