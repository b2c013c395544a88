"""Array types, outward padding and argument checks."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from catoni_cli.errors import InputError
from catoni_cli.numerics.typed import spelled

Array: TypeAlias = NDArray[Any]
Numbers: TypeAlias = float | Array

ULP = 2.0**-52
PAD = 2.0**-42  # a thousand roundings, yet far inside the promised 1e-9

# Branches of np.where overflow and divide by zero on purpose. Use as a decorator only.
quiet = np.errstate(all="ignore")


TIMES_TO_NUMBERS = (
    'convert durations to a unit of your choice, as with x / np.timedelta64(1, "s"), or '
    "x.dt.total_seconds(fractional=True) in polars; from dates, first subtract a start"
)


def floats(values: ArrayLike) -> Array:
    """The values as an array of doubles. What NumPy would silently distort is refused."""
    if isinstance(values, np.ndarray) and hasattr(values, "mask"):
        require(not np.any(values.mask), "a masked cell is a missing value; drop it")
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "mMc":
            return np.asarray(array, dtype=np.float64)
    except MemoryError:
        raise
    except Exception as error:  # each array library raises classes of its own
        raise InputError(f"expected numbers in a regular array ({error})") from None
    # NumPy would drop an imaginary part, and count a time in whatever unit stores it.
    remedy = "pass the real parts" if array.dtype.kind == "c" else TIMES_TO_NUMBERS
    raise InputError(f"expected real numbers, not {array.dtype}; {remedy}")


def padded(values: ArrayLike, pads: float = 1) -> Array:
    """Non-negative values, raised past any rounding error (lowered, for negative `pads`)."""
    return floats(floats(values) * (1 + pads * PAD))


def require(holds: ArrayLike, message: str) -> None:
    if not np.all(holds):
        raise InputError(message)


def shown(value: ArrayLike) -> str:
    """A parameter as it is written in a sentence."""
    if np.size(value) != 1:
        return "the values given"
    return spelled(floats(value).item(), percent=False)


def texts(values: Sequence[object]) -> Array:
    return np.array(values, dtype=object)


def as_tuple(numbers: ArrayLike) -> tuple[float, ...]:
    """From one number, or from several."""
    return tuple(np.ravel(floats(numbers)).tolist())


def varies(values: Array) -> bool:
    """Whether an array holds two different values. NaN is no value, so it differs from none."""
    if values.dtype.kind == "f":
        return bool(((values != values[0]) & ~np.isnan(values)).any())
    return bool(values[-1] != values[0] or (values != values[0]).any())


def run_starts(values: Array) -> Array:
    """Where each run of equal neighbours begins."""
    return np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
