"""Flags that take a list or a range of numbers, and sweeps over several such flags.

100,200         a list
1e2..1e5        a point for each power of ten: 100, 1000, 10000, 100000
1e2..1e5:7      seven points, evenly spaced on a log scale
0..0.9:10       ten points, evenly spaced on a linear scale, since it starts at 0

Such text is parsed into a `Grid`. A sweep answers the question once for each value of an
assumption, as in `--sigma 1,2`, and labels each record with that value.
"""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from itertools import product
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from catoni_cli.cli.parsing import parsers
from catoni_cli.errors import InputError
from catoni_cli.model.choices import SweptParameter
from catoni_cli.model.supported_ranges import MAX_RECORDS
from catoni_cli.numerics.spellings import remember_sweep_notation

if TYPE_CHECKING:
    from catoni_cli.numerics.arrays import Array

_MAX_SWEEP_POINTS = 10_000  # each value is solved on its own
_MAX_ROUNDED_POINTS = 10_000  # rounding goes through text, one value at a time


class NumberRange(NamedTuple):
    """`points` values from `first` to `last`, on a log scale, or a linear one if `first` is 0."""

    first: float
    last: float
    points: int


class Grid(NamedTuple):
    """The numbers given to one flag. A single number is a range of one point."""

    ranges: tuple[NumberRange, ...]
    whole: bool  # the values are rounded to whole numbers
    percent: bool = False  # some value was typed with %

    @property
    def points(self) -> int:
        """The number of values, before any that round to the same whole number are dropped."""
        return sum(number_range.points for number_range in self.ranges)

    def values(self) -> "Array":
        """Return all the values, in the order in which they were typed."""
        # Imported here so that help and completion do not load NumPy.
        import numpy as np

        pieces = []
        for first, last, points in self.ranges:
            spaced = np.linspace if first == 0 else np.geomspace
            values = (
                spaced(first, last, points) if points > 1 else np.full(1, first, float)
            )
            # Round the inner points, so that 0.01 is not 0.010000000000000002.
            if 2 < points <= _MAX_ROUNDED_POINTS:
                values[1:-1] = [float(f"{value:.12g}") for value in values[1:-1]]
            if self.whole:
                values = np.round(values)
                differs_from_previous = np.r_[True, values[1:] != values[:-1]]
                values = values[differs_from_previous]
            pieces.append(values)
        return np.concatenate(pieces)


def grid_parser(
    parse_number: Callable[[str], float],
    *,
    whole: bool = False,
    from_zero: bool = False,
) -> Callable[[str], Grid]:
    """Return a parser of lists and ranges, whose numbers are each read by `parse_number`.

    `whole` rounds the points of a range. With `from_zero`, "0,1" is a list of two
    numbers, and is not refused as a decimal comma.
    """

    def parse(text: str) -> Grid:
        _refuse_comma_inside_number(text, from_zero)
        ranges: tuple[NumberRange, ...] = ()
        for item in text.split(","):
            item_grid = Grid(tuple(_parse_ranges(item, parse_number)), whole)
            if ".." in item and item_grid.points <= _MAX_ROUNDED_POINTS:
                endpoints = item.partition(":")[0].split("..")
                remember_sweep_notation(item_grid.values().tolist(), endpoints)
            ranges += item_grid.ranges
        # In "1,5%", the 1 may be 1%, 100% or the start of 1.5%.
        if "%" in text and re.search(r"(^|,|\.\.)[1-9][\d.]*(,|\.\.|:|$)", text):
            raise InputError(
                "write % after each number or after none, and decimals with a point"
            )
        parsed = Grid(ranges, whole, "%" in text)
        if parsed.points > MAX_RECORDS:
            raise InputError("that is more than the limit of 10 million records")
        return parsed

    return parse


def _refuse_comma_inside_number(text: str, from_zero: bool) -> None:
    """Refuse a list that was probably meant as one number with a comma in it."""
    # "1,000" and "2,500" are refused. "1,100", "10,500" and "100,200" are likely lists.
    like_thousands = re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text)
    if like_thousands and re.search(r",0|^\d,(?!100$)\d+$", text):
        plain = text.replace(",", "")
        scientific = f"{Decimal(plain).normalize():e}".replace("+", "")
        raise InputError(
            f"a comma separates a list, and is not a thousands separator; write {scientific} or {plain}"
        )
    # "0,5" and "1,05" have decimal commas.
    if re.fullmatch(r"\d+,0\d+" if from_zero else r"0,\d+|\d+,0\d+", text):
        raise InputError(f"a comma separates a list; write {text.replace(',', '.')}")


def _parse_ranges(text: str, parse_number: Callable[[str], float]) -> list[NumberRange]:
    """Parse one item of a list: a number, FIRST..LAST, or FIRST..LAST:POINTS."""
    first_text, dots, after_dots = text.partition("..")
    first = parse_number(first_text)
    if not dots:
        return [NumberRange(first, first, 1)]
    last_text, colon, points_text = after_dots.partition(":")
    last = parse_number(last_text)
    if first == 0 and last != 0:
        if not colon:
            raise InputError(
                f"a range from 0 is linear, and needs its number of points, as in {text}:11"
            )
        return [NumberRange(first, last, parsers.whole_number_parser(2)(points_text))]
    if first * math.copysign(1, last) <= 0 or last == 0:
        raise InputError(
            "a range can start at 0, as in 0..1:11, but cannot end at 0 or cross it; "
            "write a list such as -1,0,1"
        )
    if not colon:
        return _ranges_by_decades(first, last)
    points = parsers.whole_number_parser(2)(points_text)
    # Between two powers, such as 2^-20..2^-80:4, each value is parsed as a power too, so
    # that it is exact and is shown as one.
    powers = re.fullmatch(r"(\d+)\^(-?\d{1,4})\.\.\1\^(-?\d{1,4}):.*", text)
    if powers and first != last:
        base, first_exponent, last_exponent = powers[1], int(powers[2]), int(powers[3])
        step, remainder = divmod(last_exponent - first_exponent, points - 1)
        if not remainder:
            exponents = (first_exponent + step * index for index in range(points))
            values = (parse_number(f"{base}^{exponent}") for exponent in exponents)
            return [NumberRange(value, value, 1) for value in values]
    return [NumberRange(first, last, points)]


def _ranges_by_decades(first: float, last: float) -> list[NumberRange]:
    """Step from `first` by factors of ten, and end on `last`: 100..5000 is 100, 1000, 5000."""
    # The 1e-9 stops a rounding error in the logarithms from repeating the last value.
    decades = math.log10(abs(last)) - math.log10(abs(first))
    steps = [
        int(math.copysign(step, decades))
        for step in range(math.ceil(abs(decades) - 1e-9))
    ]
    # Decimal shifts the point exactly, where multiplying floats by ten would round.
    values = [*(float(Decimal(repr(first)).scaleb(step)) for step in steps), last]
    return [NumberRange(value, value, 1) for value in values]


# The fields that label a record with its swept values, such as {"sigma": 2.0}.
SweptFields: TypeAlias = dict[SweptParameter, float]
# Each value of one flag, with its label. The value is None if the flag was not given.
Sweep: TypeAlias = list[tuple[float | None, SweptFields]]


def sweep_over(name: SweptParameter, values: Grid | None) -> Sweep:
    """Return the sweep over a flag's values. They are labelled `name` only if there are several."""
    if values is None:
        return [(None, {})]
    return [
        (value, {name: value} if values.points > 1 else {})
        for value in sweep_values(values)
    ]


def combine_sweeps(
    *sweeps: Sweep,
) -> list[tuple[tuple[float | None, ...], SweptFields]]:
    """Return every combination of one value from each sweep, with the labels merged."""
    _require_short_sweep(math.prod(map(len, sweeps)))
    return [
        (
            tuple(value for value, _ in combination),
            {
                name: value
                for _, fields in combination
                for name, value in fields.items()
            },
        )
        for combination in product(*sweeps)
    ]


def sweep_values(grid: Grid | None) -> tuple[float, ...]:
    """Return a flag's values, if any, as a list short enough to solve one point at a time."""
    if not grid:
        return ()
    _require_short_sweep(grid.points)
    return tuple(grid.values().tolist())


def _require_short_sweep(points: int) -> None:
    """Refuse a sweep with too many points to solve one by one."""
    if points > _MAX_SWEEP_POINTS:
        raise InputError(
            f"a sweep has at most {_MAX_SWEEP_POINTS:,} points; ask for fewer"
        )
