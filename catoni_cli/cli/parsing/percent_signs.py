"""Refuse a % sign on a number that is not a proportion.

`-x 5%` means 0.05 with `--range 0:1`, but is ambiguous with `--range 0:200`. A flag's
parser cannot see the other flags, so it only notes the sign, and the command checks it
here.
"""

from catoni_cli.cli.parsing.grids import Grid
from catoni_cli.cli.parsing.parsers import ComparisonValue
from catoni_cli.errors import InputError


def check_percent_sign(
    flag: str, value: Grid | ComparisonValue | None, allowed: bool
) -> None:
    """Refuse the flag's value if it was typed with %, unless that is `allowed`."""
    if value and value.percent and not allowed:
        raise InputError(
            f"{flag}: % is for a proportion, as with --binary, --range 0:1 or --relative; "
            "write the number in the data's own units (5% is 0.05 if they are fractions)"
        )
