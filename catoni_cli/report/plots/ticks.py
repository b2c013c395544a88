"""Choose round numbers at which to label a plot's axis, and format them."""

import math
import sys
from itertools import product

import numpy as np

from catoni_cli.numerics.arrays import Array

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
        if math.log10(high) - math.log10(low) > _MAX_TICKS:
            exponents = choose_ticks(math.log10(low), math.log10(high), log=False)
            return [float(f"1e{exponent:.0f}") for exponent in exponents]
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


def axis_ticks(low: float, high: float, plotted: Array, *, log: bool) -> list[float]:
    """Return the ticks of an axis from `low` to `high`, on which the values `plotted` lie.

    If those are all whole numbers, such as ranks, so are the ticks, and they stay within
    the values' range: there is no rank 1.5, and no rank 0.
    """
    ticks = choose_ticks(low, high, log=log)
    finite = plotted[np.isfinite(plotted)]
    if (finite != np.round(finite)).any():
        return ticks
    first, last = float(finite.min()), float(finite.max())
    whole = [
        tick
        for tick in choose_ticks(first, last, log=log)
        if tick == round(tick) and first <= tick <= last
    ]
    return whole or ticks


def _shortest_label(value: float) -> str:
    """Format a tick briefly but exactly."""
    brief = f"{value:g}"
    return brief if float(brief) == value else repr(value).removesuffix(".0")


def tick_labels(values: list[float]) -> list[str]:
    """Format an axis's ticks in one notation: if any needs an exponent, all but 0 have one."""
    labels = list(map(_shortest_label, values))
    if not any("e" in label for label in labels):
        return labels
    return [
        np.format_float_scientific(value, trim="-", exp_digits=1).replace("+", "")
        if value
        else "0"
        for value in values
    ]
