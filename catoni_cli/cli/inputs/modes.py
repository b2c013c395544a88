"""Decide whether a command is given a sample or only parameters, and which files it reads.

`catoni hoeffding data.csv` asks about a sample, and `catoni hoeffding -n 100` about
parameters. With neither, a command reads standard input if something is piped in. Flags
are passed here as groups or as {"--flag": value}, like those of `cli/options/flag.py`.
"""

import os
import stat
from typing import Any

from catoni_cli.cli.options.flag import refuse, typed_flag_names
from catoni_cli.errors import InputError


def _stdin_is_redirected() -> bool:
    """Whether standard input is a pipe or a file. A terminal and /dev/null are character devices."""
    try:
        return not stat.S_ISCHR(os.fstat(0).st_mode)
    except OSError:
        return False


def input_paths(files: list[str] | None, *parameter_flags: Any) -> list[str]:
    """Return the paths to read, with "-" for standard input, or none if there is no sample.

    If any of the `parameter_flags` was typed, a FILE is refused and standard input is
    left alone, so that a `while read` loop around the command keeps its input.
    """
    if files:
        refuse(
            "is for a calculation without data, so it does not go with a FILE; drop one of them",
            *parameter_flags,
        )
        return files
    return (
        ["-"]
        if not typed_flag_names(*parameter_flags) and _stdin_is_redirected()
        else []
    )


def require_input_paths(command: str, files: list[str] | None) -> list[str]:
    """Return the paths to read, for a command that cannot work without a sample."""
    if not (paths := input_paths(files)):
        raise InputError(f"{command} needs a sample: give a FILE, or pipe one in")
    return paths


def refuse_without_table(*groups: Any) -> None:
    """Refuse any typed flag of these groups, which are for a table when none is being read."""
    refuse(
        "needs a table of values, from a FILE or a pipe, and no parameters such as -n, -x or a distribution",
        *groups,
    )
