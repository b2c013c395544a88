"""Flags that take a list or a range of numbers, and sweeps over several of them."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from itertools import product
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from catoni_cli.cli import parsers
from catoni_cli.errors import InputError
from catoni_cli.model.choices import Swept
from catoni_cli.model.limits import MAX_RECORDS

if TYPE_CHECKING:
    from catoni_cli.numerics.arrays import Array

_MOST_SWEPT = 10_000  # each value is solved on its own
_TIDIED_POINTS = 10_000


class Span(NamedTuple):
    """`points` values from `first` to `last`, evenly spaced on a log scale."""

    first: float
    last: float
    points: int


class Grid(NamedTuple):
    spans: tuple[Span, ...]
    whole: bool
    percent: bool = False  # some value was typed with %

    @property
    def points(self) -> int:
        return sum(span.points for span in self.spans)

    def values(self) -> "Array":
        import numpy as np

        parts = []
        for first, last, points in self.spans:
            part = (
                np.geomspace(first, last, points)
                if points > 1
                else np.full(1, first, float)
            )
            if 2 < points <= _TIDIED_POINTS:  # so that 0.01 is not 0.010000000000000002
                part[1:-1] = [float(f"{value:.12g}") for value in part[1:-1]]
            if self.whole:
                part = np.round(part)
                part = part[np.r_[True, part[1:] != part[:-1]]]
            parts.append(part)
        return np.concatenate(parts)


def grid(
    item: Callable[[str], float], *, whole: bool = False, from_zero: bool = False
) -> Callable[[str], Grid]:
    """With `from_zero`, "0,1" is a list of two and no decimal comma."""

    def parse(text: str) -> Grid:
        thousands = re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text)
        if thousands and re.search(r",0|^\d,(?!100$)\d+$", text):
            plain = text.replace(",", "")
            short = f"{Decimal(plain).normalize():e}".replace("+", "")
            raise InputError(
                f"a comma separates a list, and is no thousands mark; write {short} or {plain}"
            )
        if re.fullmatch(r"\d+,0\d+" if from_zero else r"0,\d+|\d+,0\d+", text):
            raise InputError(
                f"a comma separates a list; write {text.replace(',', '.')}"
            )
        spans = tuple(span for part in text.split(",") for span in _spans(part, item))
        if "%" in text and re.search(r"(^|,|\.\.)[1-9][\d.]*(,|\.\.|:|$)", text):
            raise InputError(
                "write % after each number or after none, and decimals with a point"
            )
        found = Grid(spans, whole, "%" in text)
        if found.points > MAX_RECORDS:
            raise InputError("that is more than the limit of 10 million records")
        return found

    return parse


def _spans(text: str, item: Callable[[str], float]) -> list[Span]:
    start, dots, rest = text.partition("..")
    first = item(start)
    if not dots:
        return [Span(first, first, 1)]
    end, colon, how_many = rest.partition(":")
    last = item(end)
    if first * math.copysign(1, last) <= 0 or last == 0:
        raise InputError(
            "a log range cannot reach or cross 0; write a list such as 0,1,2"
        )
    if colon:
        points = parsers.whole(2)(how_many)
        # Between two powers, such as 2^-20..2^-80:4, the values are spelled as powers too.
        powers = re.fullmatch(r"(\d+)\^(-?\d{1,4})\.\.\1\^(-?\d{1,4}):.*", text)
        if powers and first != last:
            base, low, high = powers[1], int(powers[2]), int(powers[3])
            step, uneven = divmod(high - low, points - 1)
            if not uneven:
                each = (item(f"{base}^{low + step * at}") for at in range(points))
                return [Span(value, value, 1) for value in each]
        return [Span(first, last, points)]
    decades = math.log10(abs(last)) - math.log10(abs(first))
    steps = [
        int(math.copysign(step, decades))
        for step in range(math.ceil(abs(decades) - 1e-9))
    ]
    values = [*(float(Decimal(repr(first)).scaleb(step)) for step in steps), last]
    return [Span(value, value, 1) for value in values]


Fields: TypeAlias = dict[Swept, float]
Sweep: TypeAlias = list[tuple[float | None, Fields]]


def swept(name: Swept, values: Grid | None) -> Sweep:
    """Each value, and the field that names it if there are several."""
    if values is None:
        return [(None, {})]
    return [
        (value, {name: value} if values.points > 1 else {})
        for value in short_list(values)
    ]


def together(*sweeps: Sweep) -> list[tuple[tuple[float | None, ...], Fields]]:
    """Every combination of their values."""
    _require_short_sweep(math.prod(map(len, sweeps)))
    return [
        (
            tuple(value for value, _ in points),
            {name: value for _, fields in points for name, value in fields.items()},
        )
        for points in product(*sweeps)
    ]


def short_list(grid: Grid | None) -> tuple[float, ...]:
    """Its values, for work that is done a point at a time."""
    if not grid:
        return ()
    _require_short_sweep(grid.points)
    return tuple(grid.values().tolist())


def _require_short_sweep(points: int) -> None:
    if points > _MOST_SWEPT:
        raise InputError(f"a sweep has at most {_MOST_SWEPT:,} points; ask for fewer")
