"""Catoni's influence function, and the root of its sum over a sample."""

import math
from functools import partial

import numpy as np

from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, quiet
from catoni_cli.numerics.blocks import blocks, over_blocks

_SERIES_BLOCK = 1 << 17
# Below this, the series' first dropped term, u^7/56, is under 3e-13 of u.
_SERIES_BELOW = 2.0**-6


def moment_constant(order: float) -> float:
    if order == 2:
        return 0.5
    return float(
        ((order - 1) / order) ** (order / 2)
        * ((2 - order) / (order - 1)) ** (1 - order / 2)
    )


@quiet
def influence(u: Array, order: float = 2) -> tuple[Array, Array]:
    """phi(u) = sign(u) log(1 + |u| + C |u|^order), and its slope."""
    size = np.minimum(np.abs(u), 1e305)
    bend = size / 2 if order == 2 else moment_constant(order) * size ** (order - 1)
    growth = size * (1 + bend)
    value, slope = np.log1p(growth), (1 + order * bend) / (1 + growth)
    if (far := np.isinf(growth)).any():
        value = np.where(far, np.log(size) + np.log1p(bend), value)
        slope = np.where(far, order / size, slope)
    return np.copysign(value, u), floats(slope)


@quiet
def influence_slope(u: Array) -> Array:
    """phi'(u) alone, which needs no logarithm."""
    size = 1 + np.minimum(np.abs(u), 1e150)
    return floats(2 * size / (1 + size * size))


def _exact_sums(u: Array, order: float, counts: Numbers = 1.0) -> Array:
    """The sums of phi, phi' and (for order 2 only) phi''."""
    value, slope = influence(u, order)
    bend = 0.0
    if order == 2:
        bend = (counts * np.sign(u)) @ (np.exp(-np.abs(value)) - slope * slope)
    return floats([(counts * value).sum(), (counts * slope).sum(), bend])


def _dot(a: Array, b: Array) -> float:
    """In many short rows: BLAS then starts no threads to fight ours, and NumPy releases the interpreter lock."""
    rows = math.gcd(a.size, 512)
    return float(np.vecdot(a.reshape(rows, -1), b.reshape(rows, -1)).sum())


def _series_sums(values: Array, mu: float, alpha: float) -> Array:
    """In a large sample nearly every u is tiny, and a few products beat a logarithm."""
    scratch = np.empty((3, min(values.size, _SERIES_BLOCK)))
    sums = np.zeros(3)
    left_over = [np.empty(0)]
    for block in blocks(values, _SERIES_BLOCK):
        u, signed_square, square = scratch[:, : block.size]
        np.subtract(block, mu, out=u)
        u *= alpha
        np.abs(u, out=signed_square)
        far = (signed_square > _SERIES_BELOW).nonzero()[0]
        if 4 * far.size > u.size:
            sums += _exact_sums(u, 2)
            continue
        left_over.append(u[far])
        u[far] = signed_square[far] = 0
        signed_square *= u
        np.multiply(u, u, out=square)
        first = u.sum()
        slope = u.size - far.size - (_dot(u, u) - _dot(signed_square, u)) / 2
        value = first - _dot(square, u) / 6 + _dot(square, signed_square) / 8
        u *= square
        sums += value - _dot(u, square) / 20, slope, -first
    return floats(sums + _exact_sums(np.concatenate(left_over), 2))


def _sums(
    values: Array, counts: Array | None, mu: float, alpha: float, order: float
) -> list[float]:
    if counts is not None:
        return list(_exact_sums(alpha * (values - mu), order, counts).tolist())
    if order == 2 and values.size > 1024:
        parts = over_blocks(
            partial(_series_sums, mu=mu, alpha=alpha), values, 4 * _SERIES_BLOCK
        )
    else:
        parts = over_blocks(
            lambda block: _exact_sums(alpha * (block - mu), order), values
        )
    return list(map(math.fsum, zip(*parts, strict=True)))


@quiet
def influence_root(
    values: Array,
    alpha: float,
    *,
    counts: Array | None = None,
    start: float | None = None,
    mean: float = math.nan,
    target: float = 0.0,
    order: float = 2,
) -> float:
    """The mu at which the sum of phi(alpha (x - mu)) is `target`, to about 1e-14 / alpha.

    The sum is smooth and falls with mu, so Newton steps inside a bracket need one to three passes.
    """
    if start is None:
        few = np.sort(values[:: max(1, values.size // 1024)])
        median = float(few[few.size // 2])
        # The mean is nearer, unless an outlier dragged it.
        start = mean if alpha * abs(mean - median) < 1 else median
    n = values.size if counts is None else counts.sum()
    mu, low, high = start, -math.inf, math.inf
    for attempt in range(300):
        total, slope, bend = _sums(values, counts, mu, alpha, order)
        excess, slope = total - target, slope or 1e-300
        step = excess / slope
        low, high = (mu, high) if excess > 0 else (low, mu)
        small = 1e-6 if order == 2 else 1e-13
        if abs(step) < small or abs(step / alpha) <= ULP * abs(mu):
            # The error is step cubed.
            return mu + step * (1 + min(max(step * bend / slope, -1), 1) / 2) / alpha
        mu += step / alpha
        if low < mu < high and (attempt < 8 or attempt % 2):
            continue
        if math.isinf(high - low):
            # phi(u) >= log(1 + u).
            clearance = 2 * math.expm1(min(abs(target) / n, 600)) / alpha
            low = max(low, float(values.min()) - clearance)
            high = min(high, float(values.max()) + clearance)
        # Far from the data the sum is logarithmic, so bisect on that scale.
        middle = (
            math.asinh(alpha * (low - start)) + math.asinh(alpha * (high - start))
        ) / 2
        mu = start + float(np.sinh(middle)) / alpha
        mu = mu if low < mu < high else low / 2 + high / 2
        if not low < mu < high:
            return mu
    raise ArithmeticError("Catoni's equation did not converge")


@quiet
def easy_roots(
    values: Array, counts: Array | None, edges: Array, means: Array, alphas: Array
) -> Array:
    """Many small samples' roots at once, by bare Newton steps. NaN where those do not settle."""
    roots = means.copy()
    sizes = np.diff(edges)
    weights = 1 if counts is None else counts
    scales = np.repeat(alphas, sizes)
    for _ in range(6):
        terms = influence(scales * (values - np.repeat(roots, sizes)))
        total, slope = (np.add.reduceat(weights * own, edges[:-1]) for own in terms)
        steps = total / slope
        roots += steps / alphas
        settled = np.abs(steps) < 1e-8  # the error is step squared
        if settled.all():
            break
    return np.where(settled, roots, np.nan)
