"""Round numbers along an axis."""

import math
import sys
from itertools import product

_FEWEST_TICKS, _MOST_TICKS = 3, 7
_ROUND = (1, 2, 5)


def ticks(low: float, high: float, *, log: bool) -> list[float]:
    if log:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        for leads in ((1,), (1, 3), _ROUND):
            values = [
                float(f"{lead}e{power}") for power, lead in product(powers, leads)
            ]
            inside = [value for value in values if low <= value <= high]
            if len(inside) >= _FEWEST_TICKS:
                return inside[:: math.ceil(len(inside) / _MOST_TICKS)]
    if (least := (high - low) / _MOST_TICKS) < sys.float_info.min:
        return [float(low)]
    power = math.floor(math.log10(least))
    lead = next(one for one in (*_ROUND, 10) if float(f"{one}e{power}") >= least)
    step = float(f"{lead}e{power}")
    counts = range(math.ceil(low / step), math.floor(high / step) + 1)
    return [float(f"{count * lead}e{power}") for count in counts]


def tick_label(value: float) -> str:
    """In as few characters as show it exactly."""
    shortest = f"{value:g}"
    if float(shortest) != value:
        shortest = repr(value).removesuffix(".0")
    first, _, exponent = shortest.partition("e")
    return f"{first}e{int(exponent)}" if exponent else first
