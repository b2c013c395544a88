"""Refuse numbers outside the limits."""

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.model.limits import MAX_EPS, MAX_N, MAX_RECORDS, MAX_SCALE, MIN_EPS
from catoni_cli.numerics.arrays import Array, floats, require


def require_scale(
    name: str, value: ArrayLike, *, zero: bool = False, power: int = 1
) -> None:
    """Refuse a size that is negative, not a number, or too extreme to square."""
    size, limit = floats(value), MAX_SCALE**power
    allowed = ((size >= 0.99 / limit) & (size <= 1.01 * limit)) | (zero & (size == 0))
    least = "0 or " if zero else ""
    require(allowed, f"{name} must be {least}between {1 / limit:g} and {limit:g}")


def checked_size(n: ArrayLike) -> Array:
    n = floats(n)
    whole = (n >= 1) & (n <= MAX_N) & (n == np.floor(n))
    require(whole, f"n must be a whole number from 1 to {MAX_N:g}")
    return n


def checked_eps(eps: ArrayLike) -> Array:
    eps = floats(eps)
    allowed = (eps >= MIN_EPS) & (eps <= MAX_EPS)
    require(allowed, f"eps must be between {MIN_EPS:g} and {MAX_EPS:g}")
    return eps


def log_level(eps: ArrayLike, sides: int = 1) -> Array:
    """L = log(1 / eps'), where eps' is one side's share of the failure probability."""
    return floats(np.log(sides / checked_eps(eps)))


def require_few_records(count: int) -> None:
    require(
        count <= MAX_RECORDS,
        f"that makes {count} records, past the limit of 10 million; ask for fewer",
    )
