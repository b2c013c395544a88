"""Array types, outward padding and argument checks."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from catoni_cli.errors import MAX_SCALE, InputError

Array: TypeAlias = NDArray[Any]
Numbers: TypeAlias = float | Array

ULP = 2.0**-52
PAD = 2.0**-42  # a thousand roundings, yet far inside the promised 1e-9

# Branches of np.where overflow and divide by zero on purpose. Use as a decorator only.
quiet = np.errstate(all="ignore")


def floats(values: ArrayLike) -> Array:
    return np.asarray(values, dtype=np.float64)


def padded(values: ArrayLike, pads: float = 1) -> Array:
    """Non-negative values, raised past any rounding error (lowered, for negative `pads`)."""
    return floats(floats(values) * (1 + pads * PAD))


def require(holds: ArrayLike, message: str) -> None:
    if not np.all(holds):
        raise InputError(message)


def require_scale(
    name: str, value: ArrayLike, *, zero: bool = False, power: int = 1
) -> None:
    """Refuse a size that is negative, not a number, or too extreme to square."""
    size, limit = floats(value), MAX_SCALE**power
    allowed = ((size >= 0.99 / limit) & (size <= 1.01 * limit)) | (zero & (size == 0))
    require(
        allowed,
        f"{name} must be {'0 or ' if zero else ''}between {1 / limit:g} and {limit:g}",
    )


def shown(value: ArrayLike) -> str:
    """A parameter as it is written in a sentence."""
    return f"{floats(value).item():.12g}" if np.size(value) == 1 else "the values given"
