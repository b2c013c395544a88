"""The chance that a weighted sum of independent unit exponentials is negative."""

from collections.abc import Callable

import numpy as np

from catoni_cli.numerics.arrays import ULP, Array, floats, quiet

# The trapezoid rule's two errors are each about exp(-24) of the result.
_LOG_ACCURACY = 24.0
_NEGLIGIBLE = 1e-10
_FADE = 2e4  # an integrand still alive out here only oscillates, and a smooth fade sums that exactly


@quiet
def log_chance_negative(a: Array, counts: Array | None) -> Array:
    """log P(sum_i a_i G_i <= 0) for each row, from above, where G_i ~ Gamma(counts_i), or Gamma(1).

    Each row needs a negative entry of count at least 1. Zeros change nothing, so they pad short rows.
    The Laplace transform is prod (1 + z a_i)^(-counts_i). It is inverted on the vertical line through
    the saddle point of transform / z, where the integrand neither cancels nor underflows.
    """
    # Lowering an entry raises the chance.
    a = np.minimum(a / -a.min(axis=1, keepdims=True), 1e300)
    t = _saddle(a, counts)
    tilted = a * t[:, None]
    logs = np.log1p(tilted)
    log_height = -_total(logs, counts) + 2 * ULP * _total(np.abs(logs), counts)
    slopes = tilted / (1 + tilted)
    curvature = np.sqrt(_total(slopes * slopes, counts) + 1)
    # Further out, no eps can tell the difference.
    near = log_height > -1500
    area = np.full_like(t, np.inf)
    if near.any():
        beta = (slopes / curvature[:, None])[near]
        area[near] = _line_integral(
            beta, None if counts is None else counts[near], 1 / curvature[near]
        )
    log_chance = log_height + np.log(area / (np.pi * curvature)) + 1e-8
    # Chernoff's bound, the height alone, holds whatever happens to the integral.
    return np.where(
        a.max(axis=1) > 0, np.minimum(np.fmin(log_chance, log_height), 0), 0.0
    )


def _total(terms: Array, counts: Array | None) -> Array:
    return floats((terms if counts is None else terms * counts).sum(axis=-1))


def _saddle(a: Array, counts: Array | None) -> Array:
    """Near the t in (0, 1) at which sum counts * t a / (1 + t a) = -1. Any t there gives the same integral."""
    drift, energy = _total(a, counts), _total(np.minimum(a * a, 1 + np.abs(a)), counts)
    t = np.clip(
        (drift + np.sqrt(drift * drift + 4 * energy)) / (2 * energy), 1e-12, 0.8
    )
    low, high = np.zeros_like(t), np.ones_like(t)
    for _ in range(80):
        slopes = a * t[:, None]
        slopes /= 1 + slopes
        excess = _total(slopes, counts) + 1
        curvature = _total(slopes * slopes, counts) + 1
        moving = excess * excess > 0.01 * curvature
        if not moving.any():
            break
        low, high = np.where(excess > 0, t, low), np.where(excess > 0, high, t)
        # Newton's step in t / (1 - t), in which the pole at t = 1 is linear.
        odds = t / (1 - t) * (1 + excess / (curvature * (1 - t)))
        trial = odds / (1 + odds)
        trial = np.where((trial > low) & (trial < high), trial, (low + high) / 2)
        t = np.where(moving, np.minimum(trial, 1 - 4 * ULP), t)
    return floats(t)


def _line_integral(beta: Array, counts: Array | None, own: Array) -> Array:
    """The integral over y > 0 of Re 1 / ((1 + i y own) prod (1 + i y beta)^counts), with sum beta^2 = 1."""
    # The step follows the distance to the nearest pole. The sinh substitution lengthens it only past
    # sqrt(N) steps, where N factors can no longer make the integrand oscillate.
    clearance = np.minimum(0.85 / np.maximum(np.abs(beta).max(axis=1), own), 4)
    step = 2 * np.pi * clearance / (_LOG_ACCURACY + 1.5 * clearance**2)
    straight = 1.5 * np.sqrt(_total(floats(beta != 0), counts)) + 5
    transform_at = (
        _by_products(beta) if counts is None else _by_logarithms(beta, counts)
    )
    area, rows, done = step / 2, np.arange(len(beta)), 0
    while rows.size:
        fitting = 100_000 // (rows.size * beta.shape[1])
        batch = int(np.clip(fitting, 12 + min(done // 4, 4000), 24 + done))
        u = np.arange(done + 1, done + batch + 1) / straight[rows, None]
        y = (step * straight)[rows, None] * np.sinh(u)
        transform = transform_at(rows, y)
        integrand = (
            transform * np.exp(-((y / _FADE) ** 8)) / (1 + 1j * y * own[rows, None])
        )
        area[rows] += step[rows] * (integrand.real * np.cosh(u)).sum(axis=1)
        rows = rows[np.abs(integrand[:, -1]) * y[:, -1] > _NEGLIGIBLE]
        done += batch
    return floats(area)


def _by_logarithms(beta: Array, counts: Array) -> Callable[[Array, Array], Array]:
    def transform(rows: Array, y: Array) -> Array:
        own, weights = beta[rows], counts[rows]
        # A factor that has barely turned by the last node joins a power series, whose cost is per row and node.
        near = (np.abs(own) * y[:, -1:] < 0.02).all(axis=0) & (own.shape[1] > 32)
        angles = y[:, :, None] * own[:, None, ~near]
        far_weights = weights[:, None, ~near]
        shrunk = _total(np.log1p(angles * angles), far_weights)
        exponent = -shrunk / 2 - 1j * _total(np.arctan(angles), far_weights)
        if near.any():
            moments, power = weights[:, near], np.ones(y.shape, dtype=complex)
            for order in range(1, 8):
                moments, power = moments * own[:, near], power * (-1j * y)
                exponent += power * moments.sum(axis=1, keepdims=True) / order
        return np.asarray(np.exp(exponent))

    return transform


def _by_products(beta: Array) -> Callable[[Array, Array], Array]:
    """With unit counts no logarithm is needed: multiply the factors out, eight to a polynomial in i y."""
    eights = np.pad(beta, ((0, 0), (0, -beta.shape[1] % 8))).reshape(len(beta), 8, -1)
    coefficients = np.zeros((9, len(beta), eights.shape[2]))
    coefficients[0] = 1
    for degree in range(8):
        coefficients[1 : degree + 2] += coefficients[: degree + 1] * eights[:, degree]
    coefficients = (
        (coefficients * 1j ** np.arange(9)[:, None, None]).transpose(1, 2, 0).copy()
    )

    def transform(rows: Array, y: Array) -> Array:
        powers = np.ones((len(rows), 9, y.shape[1]))
        for degree in range(8):
            powers[:, degree + 1] = powers[:, degree] * y
        inverse = 1 / (coefficients[rows] @ powers.astype(complex)).prod(axis=1)
        # The product overflows only where this is negligible.
        return np.where(np.isfinite(inverse), inverse, 0)

    return transform
