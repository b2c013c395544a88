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


def floats(values: ArrayLike) -> Array:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"expected numbers in a regular array ({error})") from None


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


def run_starts(values: Array) -> Array:
    """Where each run of equal neighbours begins."""
    return np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
