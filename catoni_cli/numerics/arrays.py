"""The array types and small helpers that the whole project uses.

They convert input to floats, check arguments, and pad a computed bound so that rounding error
cannot put it on the unsafe side.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from catoni_cli.errors import InputError
from catoni_cli.numerics.spellings import spell_number

Array: TypeAlias = NDArray[Any]
Numbers: TypeAlias = float | Array
_DOUBLE = np.dtype(np.float64)

# A unit in the last place: the gap between 1 and the next float.
ULP = 2.0**-52
# A relative margin that covers a thousand roundings, yet is far inside the promised accuracy of 1e-9.
PAD = 2.0**-42

# A decorator that silences NumPy's floating-point warnings. np.where computes both of its
# branches, and the unused one often overflows or divides by zero. Do not use it in a `with`.
quiet = np.errstate(all="ignore")


# The remedy in every error about dates or durations that were passed as values.
TIMES_TO_NUMBERS = (
    'convert durations to a unit of your choice, as with x / np.timedelta64(1, "s"), or '
    "x.dt.total_seconds(fractional=True) in polars; from dates, first subtract a start"
)


def floats(values: ArrayLike) -> Array:
    """The values as an array of doubles. What NumPy would silently distort is refused."""
    # Most calls pass doubles already. A masked array is a subclass, so it is still checked.
    if type(values) is np.ndarray and values.dtype is _DOUBLE:
        return values
    if type(values) is float:
        return np.array(values)
    is_list_of_arrays = isinstance(values, list | tuple) and isinstance(
        next(iter(values), None), np.ndarray
    )
    for part in values if is_list_of_arrays else [values]:  # type: ignore[union-attr]
        if isinstance(part, np.ndarray) and hasattr(part, "mask"):
            require(not np.any(part.mask), "a masked cell is a missing value; drop it")
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "mMc":  # durations, dates and complex numbers
            return np.asarray(array, dtype=np.float64)
    except MemoryError:
        raise
    except Exception as error:  # each array library raises classes of its own
        raise InputError(f"expected numbers in a regular array ({error})") from None
    # NumPy would drop an imaginary part, and count a time in whatever unit stores it.
    remedy = "pass the real parts" if array.dtype.kind == "c" else TIMES_TO_NUMBERS
    raise InputError(f"expected real numbers, not {array.dtype}; {remedy}")


def padded(values: ArrayLike, pads: float = 1) -> Array:
    """Raise non-negative values past any rounding error, by a relative `pads` * PAD.

    A negative `pads` lowers them instead.
    """
    return floats(floats(values) * (1 + pads * PAD))


def clamp(values: Numbers, low: Numbers, high: Numbers) -> Array:
    """Return `np.clip(values, low, high)`, without its overhead, which adds up in a solver's loop."""
    return np.minimum(np.maximum(values, low), high)


def require(holds: ArrayLike, message: str) -> None:
    """Raise an `InputError` with this message, unless the condition holds for every entry."""
    # Most conditions are a plain True, which is far quicker to test without NumPy.
    if holds is not True and not np.asarray(holds).all():
        raise InputError(message)


def format_parameter(value: ArrayLike) -> str:
    """Write a parameter for a sentence, as it was typed. Several values get a general phrase."""
    values = floats(value)
    if values.size != 1:
        return "the values given"
    return spell_number(values.item(), percent=False)


def object_array(values: Sequence[object]) -> Array:
    """Make an array of Python objects, such as labels, which NumPy neither pads nor converts."""
    return np.array(values, dtype=object)


def as_tuple(numbers: ArrayLike) -> tuple[float, ...]:
    """Turn one number, or an array of them, into a tuple of floats."""
    return tuple(np.ravel(floats(numbers)).tolist())


def varies(values: Array) -> bool:
    """Whether an array holds two different values. NaN is no value, so it differs from none."""
    if values.dtype.kind == "f":
        return bool(((values != values[0]) & ~np.isnan(values)).any())
    # Comparing the last value first often spares a pass over an array of Python objects.
    return bool(values[-1] != values[0] or (values != values[0]).any())


def run_starts(values: Array) -> Array:
    """Return the index at which each run of equal neighbours begins."""
    return np.concatenate([[True], values[1:] != values[:-1]]).nonzero()[0]
