"""Catoni's influence function phi, and the solver for the estimate of a mean that it defines.

Catoni's estimate is the root mu of sum phi(alpha (x - mu)) = 0 over the sample, where alpha is
a scale and phi(u) = sign(u) log(1 + |u| + C |u|^order). Near 0, phi is nearly linear, so ordinary
values count as they do in a mean. Far out it grows as a logarithm, so outliers count for little.

`order` is that of the moment which is assumed finite. It is 2 for a variance, and then C = 1/2.
See "Intervals from a sample" and "`moment`" in docs/theorems/means.md.
"""

import math
from functools import partial

import numpy as np

from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, quiet
from catoni_cli.numerics.blocks import map_blocks, split_into_blocks

_SERIES_BLOCK = 1 << 17
# Below this |u|, the first term that the series drops, u^7/56, is under 3e-13 of u.
_SERIES_BELOW = 2.0**-6
_MAX_SIZE_WITHOUT_SERIES = 1024


def moment_constant(order: float) -> float:
    """Return the smallest C with exp(phi(u)) <= 1 + u + C |u|^order for all u, for 1 < order <= 2."""
    if order == 2:
        return 0.5
    return float(
        ((order - 1) / order) ** (order / 2)
        * ((2 - order) / (order - 1)) ** (1 - order / 2)
    )


@quiet
def influence(u: Array, order: float = 2) -> tuple[Array, Array]:
    """Return phi(u) and its derivative."""
    size = np.minimum(np.abs(u), 1e305)
    # |u| + C |u|^order = size * (1 + correction)
    correction = (
        size / 2 if order == 2 else moment_constant(order) * size ** (order - 1)
    )
    growth = size * (1 + correction)
    value, slope = np.log1p(growth), (1 + order * correction) / (1 + growth)
    if (overflowed := np.isinf(growth)).any():
        value = np.where(overflowed, np.log(size) + np.log1p(correction), value)
        slope = np.where(overflowed, order / size, slope)
    return np.copysign(value, u), floats(slope)


@quiet
def influence_slope(u: Array) -> Array:
    """Return the derivative of phi for order 2. Unlike phi itself, it needs no logarithm."""
    shifted = 1 + np.minimum(np.abs(u), 1e150)
    return floats(2 * shifted / (1 + shifted * shifted))


def _exact_sums(u: Array, order: float, counts: Numbers = 1.0) -> Array:
    """Return the sums of phi, phi' and phi'' over u. The last is left at 0 unless the order is 2."""
    value, slope = influence(u, order)
    curvature = 0.0
    if order == 2:
        curvature = (counts * np.sign(u)) @ (np.exp(-np.abs(value)) - slope * slope)
    return floats([(counts * value).sum(), (counts * slope).sum(), curvature])


def _dot(a: Array, b: Array) -> float:
    """Return the dot product of two long vectors, in a way that suits our threads.

    Cut into many short rows, it makes BLAS start no threads to compete with ours, and NumPy
    releases the interpreter lock.
    """
    rows = math.gcd(a.size, 512)
    return float(np.vecdot(a.reshape(rows, -1), b.reshape(rows, -1)).sum())


def _series_sums(values: Array, mu: float, alpha: float) -> Array:
    """Return the sums of phi, phi' and phi'' at u = alpha (values - mu), quickly, for order 2.

    In a large sample nearly every u is tiny, and a few products are faster than a logarithm:

        phi(u) = u - u^3/6 + u^3 |u|/8 - u^5/20,  phi'(u) = 1 - u^2/2 + |u|^3/2,  phi''(u) = -u.

    The derivatives only steer the search, so they need fewer terms. Any larger u is set aside,
    and summed exactly.
    """
    scratch = np.empty((3, min(values.size, _SERIES_BLOCK)))
    sums = np.zeros(3)
    set_aside = [np.empty(0)]
    for block in split_into_blocks(values, _SERIES_BLOCK):
        u, signed_square, square = scratch[:, : block.size]
        np.subtract(block, mu, out=u)
        u *= alpha
        np.abs(u, out=signed_square)  # it holds |u| until it is multiplied by u below
        large = (signed_square > _SERIES_BELOW).nonzero()[0]
        if 4 * large.size > u.size:  # too many for the series to save time
            sums += _exact_sums(u, 2)
            continue
        set_aside.append(u[large])
        u[large] = signed_square[large] = 0
        signed_square *= u
        np.multiply(u, u, out=square)
        sum_of_u = u.sum()
        slope = u.size - large.size - (_dot(u, u) - _dot(signed_square, u)) / 2
        value = sum_of_u - _dot(square, u) / 6 + _dot(square, signed_square) / 8
        cube = np.multiply(u, square, out=u)
        sums += value - _dot(cube, square) / 20, slope, -sum_of_u
    return floats(sums + _exact_sums(np.concatenate(set_aside), 2))


def _influence_sums(
    values: Array, counts: Array | None, mu: float, alpha: float, order: float
) -> list[float]:
    """Return the sums of phi, phi' and phi'' over a sample, by the fastest way that applies."""
    if counts is not None:
        return list(_exact_sums(alpha * (values - mu), order, counts).tolist())
    if order == 2 and values.size > _MAX_SIZE_WITHOUT_SERIES:
        block_sums = map_blocks(
            partial(_series_sums, mu=mu, alpha=alpha), values, 4 * _SERIES_BLOCK
        )
    else:
        block_sums = map_blocks(
            lambda block: _exact_sums(alpha * (block - mu), order), values
        )
    return list(map(math.fsum, zip(*block_sums, strict=True)))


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
    """Return the mu at which the sum of phi(alpha (x - mu)) is `target`, to about 1e-14 / alpha.

    The sum is smooth and falls as mu rises, so Newton's method usually needs one to three passes
    over the values. Bisection takes over where it fails.

    Args:
        values: one sample.
        alpha: the scale.
        counts: how many times each value occurs, or None for once.
        start: a guess at the root.
        mean: the sample's mean, if it is at hand. It helps to choose a start.
        target: 0 gives Catoni's estimate, and other values give confidence limits.
        order: that of the influence function.
    """
    if start is None:
        subsample = np.sort(values[:: max(1, values.size // 1024)])
        median = float(subsample[subsample.size // 2])
        # The mean is nearer to the root, unless an outlier has dragged it away. For the values
        # 1, 2, 3 and 1000 at alpha = 1, the root is 13.5 and the mean is 251.5.
        start = mean if alpha * abs(mean - median) < 1 else median
    n = values.size if counts is None else counts.sum()
    mu, low, high = start, -math.inf, math.inf
    for attempt in range(300):
        total, slope, curvature = _influence_sums(values, counts, mu, alpha, order)
        excess, slope = total - target, slope or 1e-300
        step = excess / slope  # Newton's step, in units of 1 / alpha
        low, high = (mu, high) if excess > 0 else (low, mu)
        # For order 2, the last step is corrected for curvature, which leaves an error of the
        # step cubed. So the search can stop much sooner.
        tolerance = 1e-6 if order == 2 else 1e-13
        if abs(step) < tolerance or abs(step / alpha) <= ULP * abs(mu):
            correction = min(max(step * curvature / slope, -1), 1) / 2
            return mu + step * (1 + correction) / alpha
        mu += step / alpha
        # After eight attempts, every second one bisects, so that the bracket is sure to shrink.
        if low < mu < high and (attempt < 8 or attempt % 2):
            continue
        if math.isinf(high - low):
            # Since phi(u) >= log(1 + u) for u >= 0, the root is at most this far from the data.
            clearance = 2 * math.expm1(min(abs(target) / n, 600)) / alpha
            low = max(low, float(values.min()) - clearance)
            high = min(high, float(values.max()) + clearance)
        # Far from the data the sum is logarithmic, so bisect on that scale.
        middle = (
            math.asinh(alpha * (low - start)) + math.asinh(alpha * (high - start))
        ) / 2
        mu = start + float(np.sinh(middle)) / alpha
        mu = mu if low < mu < high else low / 2 + high / 2
        if not low < mu < high:  # no float lies between them
            return mu
    raise ArithmeticError("Catoni's equation did not converge")


@quiet
def batched_influence_roots(
    values: Array, counts: Array | None, offsets: Array, means: Array, alphas: Array
) -> Array:
    """Return Catoni's estimates for many small samples at once, or NaN where the search fails.

    Sample i is values[offsets[i]:offsets[i + 1]]. The search is six Newton steps from the mean,
    with no safeguard, so the caller should pass any sample that fails to `influence_root`.
    """
    roots = means.copy()
    sizes = np.diff(offsets)
    weights = 1 if counts is None else counts
    scales = np.repeat(alphas, sizes)
    for _ in range(6):
        terms, slopes = influence(scales * (values - np.repeat(roots, sizes)))
        total = np.add.reduceat(weights * terms, offsets[:-1])
        total_slope = np.add.reduceat(weights * slopes, offsets[:-1])
        steps = total / total_slope
        roots += steps / alphas
        converged = np.abs(steps) < 1e-8  # the error left is the step squared
        if converged.all():
            break
    return np.where(converged, roots, np.nan)
