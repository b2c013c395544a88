"""Catoni's influence function, and the root of its sum over a sample."""

import math
from functools import partial

import numpy as np

from catoni_cli.numerics.arrays import ULP, Array, floats, quiet
from catoni_cli.numerics.blocks import BLOCK, over_blocks

_SERIES_BELOW = 2.0**-6  # there the series' first dropped term, u^7/56, is under 3e-13 of u


def moment_constant(order: float) -> float:
    if order == 2:
        return 0.5
    return float(((order - 1) / order) ** (order / 2) * ((2 - order) / (order - 1)) ** (1 - order / 2))


@quiet
def influence(u: Array, order: float = 2) -> tuple[Array, Array]:
    """phi(u) = sign(u) log(1 + |u| + C |u|^order), and its slope."""
    size = np.minimum(np.abs(u), 1e305)
    bend = size / 2 if order == 2 else moment_constant(order) * size ** (order - 1)
    growth = size * (1 + bend)
    value, slope = np.log1p(growth), (1 + order * bend) / (1 + growth)
    if (far := np.isinf(growth)).any():
        value, slope = np.where(far, np.log(size) + np.log1p(bend), value), np.where(far, order / size, slope)
    return np.copysign(value, u), floats(slope)


@quiet
def influence_slope(u: Array) -> Array:
    """phi'(u) alone, which needs no logarithm."""
    size = 1 + np.minimum(np.abs(u), 1e150)
    return floats(2 * size / (1 + size * size))


def _block_sums(block: Array, mu: float, alpha: float, order: float) -> tuple[float, float]:
    u = block - mu
    u *= alpha
    if order == 2 and u.size > 1024:
        size = np.abs(u)
        far = np.flatnonzero(size > _SERIES_BELOW)
        if 4 * far.size < u.size:
            # In a large sample nearly every u is tiny, and a few products beat a logarithm.
            value, slope = influence(u[far])
            u[far] = size[far] = 0
            square = u * u
            cube = square * u
            near = u.sum() - square @ u / 6 + cube @ size / 8 - cube @ square / 20
            return float(near + value.sum()), float(u.size - far.size - (u @ u - square @ size) / 2 + slope.sum())
    value, slope = influence(u, order)
    return float(value.sum()), float(slope.sum())


@quiet
def influence_root(
    values: Array, alpha: float, *, start: float | None = None, target: float = 0.0, order: float = 2
) -> float:
    """The mu at which the sum of phi(alpha (x - mu)) is `target`, to about 1e-14 / alpha.

    The sum is smooth and falls with mu, so Newton steps inside a bracket need two or three passes.
    """
    if start is None:
        few = np.sort(values[:: max(1, values.size // 1024)])
        start = float(few[few.size // 2])
    mu, low, high = start, -math.inf, math.inf
    for attempt in range(300):
        sums = over_blocks(partial(_block_sums, mu=mu, alpha=alpha, order=order), values, BLOCK)
        excess = math.fsum(value for value, _ in sums) - target
        step = excess / (math.fsum(slope for _, slope in sums) or 1e-300)
        low, high = (mu, high) if excess > 0 else (low, mu)
        # Newton's error is about step^order.
        if abs(step) < (1e-8 if order == 2 else 1e-13) or abs(step / alpha) <= ULP * abs(mu):
            return mu + step / alpha
        mu += step / alpha
        if low < mu < high and (attempt < 8 or attempt % 2):
            continue
        if math.isinf(high - low):
            clearance = 2 * math.expm1(min(abs(target) / values.size, 600)) / alpha  # phi(u) >= log(1 + u)
            low, high = max(low, float(values.min()) - clearance), min(high, float(values.max()) + clearance)
        # Far from the data the sum is logarithmic, so bisect on that scale.
        middle = (math.asinh(alpha * (low - start)) + math.asinh(alpha * (high - start))) / 2
        mu = start + float(np.sinh(middle)) / alpha
        mu = mu if low < mu < high else low / 2 + high / 2
        if not low < mu < high:
            return mu
    raise ArithmeticError("Catoni's equation did not converge")
