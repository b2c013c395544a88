"""Numbers that the user typed with a % sign, whose meaning depends on the data.

For a proportion, `90%` means 0.9. For a column whose cells are percentages, such as `44.7%`,
it means 90, because such a cell is read as 44.7. The flags' parsers import this module, so it
must not import NumPy, which would slow down --help.
"""

from decimal import Decimal
from typing import Self

from catoni_cli.errors import InputError


class Percentage(float):
    """A number typed as `90%`. As a float it is the fraction, 0.9; `points` is 90."""

    points: float

    @classmethod
    def from_fraction(cls, fraction: Decimal) -> Self:
        # In floats, 0.07 * 100 is not 7, so both values come from the exact decimal.
        percentage = cls(fraction)
        percentage.points = float(100 * fraction)
        return percentage


def for_percent_cells(flag: str, number: float) -> float:
    """Return what a flag's number means for a column whose cells are percentages.

    A bare number of size at most 1 is refused: `--at-least 0.9` was probably meant as 90%,
    and would otherwise be passed by cells such as `42%`.
    """
    if isinstance(number, Percentage):
        return number.points
    if 0 < abs(number) <= 1:
        raise InputError(
            f"{flag}: the cells are percentages, so {number:g} may mean {number:g}% or "
            f"{100 * number:g}%; write the one that you mean with its % sign"
        )
    return number


def refuse_percentage(flag: str, number: float | None) -> None:
    """Refuse a % sign on a number that is compared with plain numbers."""
    if isinstance(number, Percentage):
        raise InputError(
            f"{flag}: % is for a proportion (as with --binary or --range 0:1) or for cells that "
            f"have a % sign; write the number in the data's own units: {number.points:g}% is "
            f"{number:g} if they are fractions, and {number.points:g} if they are percentages"
        )
