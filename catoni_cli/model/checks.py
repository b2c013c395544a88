"""Check that sizes, scales and failure probabilities are in the supported ranges.

Each check takes a number or an array, and raises `InputError` if any entry is out of range.
"""

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.model.supported_ranges import (
    MAX_EPS,
    MAX_N,
    MAX_RECORDS,
    MAX_SCALE,
    MIN_EPS,
)
from catoni_cli.numerics.arrays import Array, floats, require


def require_scale(
    name: str, value: ArrayLike, *, zero: bool = False, power: int = 1
) -> None:
    """Refuse a scale, such as a width, that is negative, NaN, or too extreme to square.

    `name` is for the message, and `zero` allows 0. `power` is 2 for a variance, which is a
    square already.
    """
    size, limit = floats(value), MAX_SCALE**power
    # The 1% of slack keeps rounding from refusing a value that is exactly at a limit.
    allowed = ((size >= 0.99 / limit) & (size <= 1.01 * limit)) | (zero & (size == 0))
    or_zero = "0 or " if zero else ""
    require(allowed, f"{name} must be {or_zero}between {1 / limit:g} and {limit:g}")


def checked_size(n: ArrayLike) -> Array:
    """Return sample sizes as floats, refusing any that is not a whole number from 1 to MAX_N."""
    n = floats(n)
    allowed = (n >= 1) & (n <= MAX_N) & (n == np.floor(n))
    require(allowed, f"n must be a whole number from 1 to {MAX_N:g}")
    return n


def checked_eps(eps: ArrayLike) -> Array:
    """Return failure probabilities as floats, refusing any outside the supported range."""
    eps = floats(eps)
    allowed = (eps >= MIN_EPS) & (eps <= MAX_EPS)
    require(allowed, f"eps must be between {MIN_EPS:g} and {MAX_EPS:g}")
    return eps


def log_level(eps: ArrayLike, sides: int = 1) -> Array:
    """Return L = log(sides / eps), the form in which eps enters the inequalities."""
    return floats(np.log(sides / checked_eps(eps)))


def require_few_records(count: int) -> None:
    """Refuse a request that would produce more than MAX_RECORDS rows of output."""
    require(
        count <= MAX_RECORDS,
        f"that makes {count} records, past the limit of 10 million; ask for fewer",
    )
