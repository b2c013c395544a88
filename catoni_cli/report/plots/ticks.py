"""Choose round numbers at which to label a plot's axis, and format them."""

import math
import sys
from itertools import product

_MIN_TICKS, _MAX_TICKS = 3, 7
_ROUND_FACTORS = (1, 2, 5)


def choose_ticks(low: float, high: float, *, log: bool) -> list[float]:
    """Return a few round numbers between `low` and `high`.

    A linear axis has evenly spaced ticks, with a step of 1, 2 or 5 times a power of ten. A
    log axis has powers of ten, with their multiples if those are too few; if even these are
    too few, it gets the linear ticks. Each value is parsed from its decimal form, so that a
    tick is 0.3 and not 0.30000000000000004.
    """
    if log:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        for leads in ((1,), (1, 3), _ROUND_FACTORS):
            values = [
                float(f"{lead}e{power}") for power, lead in product(powers, leads)
            ]
            inside = [value for value in values if low <= value <= high]
            if len(inside) >= _MIN_TICKS:
                return inside[:: math.ceil(len(inside) / _MAX_TICKS)]
    min_step = (high - low) / _MAX_TICKS
    if min_step < sys.float_info.min:  # too narrow to divide
        return [float(low)]
    power = math.floor(math.log10(min_step))
    lead = next(
        factor
        for factor in (*_ROUND_FACTORS, 10)
        if float(f"{factor}e{power}") >= min_step
    )
    step = float(f"{lead}e{power}")
    multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
    return [float(f"{multiple * lead}e{power}") for multiple in multiples]


def tick_label(value: float) -> str:
    """Format a tick briefly but exactly, as in "0.5" or "1e-6"."""
    shortest = f"{value:g}"
    if float(shortest) != value:
        shortest = repr(value).removesuffix(".0")
    mantissa, _, exponent = shortest.partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa
