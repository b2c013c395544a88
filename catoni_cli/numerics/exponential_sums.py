"""The probability that a weighted sum of independent unit exponentials is negative.

This is the p-value of Gaffke's test (see "Intervals from a sample" in docs/theorems/means.md), whose
random weights are unit exponentials divided by their sum. A coefficient a_i that is repeated
counts_i times multiplies a Gamma(counts_i) variable.

The sum has the Laplace transform M(z) = prod (1 + z a_i)^(-counts_i), and the probability is
the integral of M(z) / (2 pi i z) along a vertical line Re z = t > 0. We take the line through
the saddle point of M(z) / z, where the integrand neither cancels nor underflows.

The integral has a fixed cost of hundreds of NumPy calls, so a few short sums use an exact
recurrence instead, whose cost grows with the square of their length.

Throughout, coefficients and counts have the shape (rows, terms), with one sum in each row.
Counts of None are all 1.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from catoni_cli.numerics.arrays import ULP, Array, clamp, floats, quiet

# Takes indices of rows, and y of shape (those rows, nodes). Returns prod (1 + i y beta)^(-counts),
# in the shape of y.
_Transform: TypeAlias = Callable[[Array, Array], Array]

# The trapezoid rule's two errors are each about exp(-24) of the result.
_LOG_ACCURACY = 24.0
# Added to the log of the result, to cover the error of the integral or the recurrence.
_LOG_SLACK = 1e-8
# A row's integral stops once y times the size of its integrand is below this.
_NEGLIGIBLE = 1e-10
# A shorter sum is quicker to evaluate at every node than to interpolate.
_MIN_TERMS_TO_INTERPOLATE = 200
# An integrand that has not died out by this y only oscillates, so it is faded out smoothly,
# which keeps the value of its integral.
_FADE = 2e4
# A probability below exp(-1500) is far smaller than any eps, so it needs no integral.
_MIN_LOG_BOUND_TO_INTEGRATE = -1500
# The recurrence is quicker than the integral while rows * (terms + 6)^2 is below this. The 6
# stands for a row's fixed cost.
_MAX_RECURRENCE_COST = 8000
# The recurrence does not work in logarithms, so underflow could spoil a smaller result.
_MIN_RECURRENCE_PROBABILITY = 1e-290


@quiet
def log_probability_negative(a: Array, counts: Array | None) -> Array:
    """Return log P(sum_i a_i G_i <= 0) for each row, rounded up, where G_i ~ Gamma(counts_i).

    Each row needs a negative coefficient whose count is at least 1. Zeros change nothing, so
    they can pad short rows.
    """
    # Scale each row so that its smallest coefficient is -1, which puts the nearest pole of M
    # at z = 1. The cap avoids overflow, and lowering a coefficient only raises the probability.
    a = np.minimum(a / -a.min(axis=1, keepdims=True), 1e300)
    rows, terms = a.shape
    if counts is None and rows * (terms + 6) ** 2 < _MAX_RECURRENCE_COST:
        probabilities = [_probability_by_recurrence(row) for row in a.tolist()]
        if min(probabilities, default=1) > _MIN_RECURRENCE_PROBABILITY:
            return floats(np.minimum(np.log(probabilities) + _LOG_SLACK, 0))
    return _log_probability_by_integral(a, counts)


def _probability_by_recurrence(coefficients: list[float]) -> float:
    """Return P(sum_i a_i E_i <= 0), for unit exponentials E_i.

    Think of the positive terms as one queue of exponential waiting times, and of the negative
    terms as another. The sum is negative if the positive queue empties first. Of two waits with
    means p and q, the first ends sooner with probability q / (p + q), and the other then starts
    afresh, since it is memoryless. Nothing is subtracted, so no digits are lost.
    """
    negative_means = [-a for a in coefficients if a < 0]
    # Entry j is the probability for the positive terms so far, against negative terms 0 to j.
    probabilities = [1.0] * len(negative_means)
    probability = 1.0
    for p in coefficients:
        if p > 0:
            probability = 0.0  # against no negative term
            for j, q in enumerate(negative_means):
                probability = q / (p + q) * probabilities[j] + p / (p + q) * probability
                probabilities[j] = probability
    return probability


def _log_probability_by_integral(a: Array, counts: Array | None) -> Array:
    """Return `log_probability_negative` for rows whose smallest coefficient is -1."""
    t = _saddle_point(a, counts)
    tilted = a * t[:, None]
    logs = np.log1p(tilted)
    # This is log M(t), plus a bound on its rounding error. M(t) is Chernoff's bound.
    log_chernoff = -_row_sums(logs, counts) + 2 * ULP * _row_sums(np.abs(logs), counts)
    # Substitute z = t (1 + i y / scale), so that the integrand's peak has a width of about 1.
    slopes = tilted / (1 + tilted)
    scale = np.sqrt(_row_sums(slopes * slopes, counts) + 1)
    wanted = log_chernoff > _MIN_LOG_BOUND_TO_INTEGRATE
    integral = np.full_like(t, np.inf)
    if wanted.any():
        beta = (slopes / scale[:, None])[wanted]
        integral[wanted] = _line_integral(
            beta, None if counts is None else counts[wanted], 1 / scale[wanted]
        )
    log_probability = log_chernoff + np.log(integral / (np.pi * scale)) + _LOG_SLACK
    # Chernoff's bound holds whatever happened to the integral, and `fmin` ignores a NaN.
    log_probability = np.minimum(np.fmin(log_probability, log_chernoff), 0)
    # With no positive coefficient, the sum is certain to be negative.
    return np.where(a.max(axis=1) > 0, log_probability, 0.0)


def _row_sums(terms: Array, counts: Array | None) -> Array:
    """Sum along the last axis, with each term repeated by its count."""
    return floats((terms if counts is None else terms * counts).sum(axis=-1))


def _saddle_point(a: Array, counts: Array | None) -> Array:
    """Return, for each row, a t near the root in (0, 1) of sum counts * t a / (1 + t a) = -1.

    Any t in (0, 1) gives the same integral, so a rough root is enough.
    """
    # Start from the root of the equation's expansion, linear * t - quadratic * t^2 = -1.
    linear = _row_sums(a, counts)
    quadratic = _row_sums(np.minimum(a * a, 1 + np.abs(a)), counts)
    t = (linear + np.sqrt(linear * linear + 4 * quadratic)) / (2 * quadratic)
    t = clamp(t, 1e-12, 0.8)
    low, high = np.zeros_like(t), np.ones_like(t)
    for _ in range(80):
        slopes = a * t[:, None]
        slopes /= 1 + slopes
        residual = _row_sums(slopes, counts) + 1
        curvature = _row_sums(slopes * slopes, counts) + 1
        # A row is done once it is within a tenth of the peak's width from the saddle point.
        moving = residual * residual > 0.01 * curvature
        if not moving.any():
            break
        low, high = np.where(residual > 0, t, low), np.where(residual > 0, high, t)
        # Take Newton's step in t / (1 - t), in which the pole at t = 1 is linear. If that
        # leaves the bracket, bisect instead.
        odds = t / (1 - t) * (1 + residual / (curvature * (1 - t)))
        trial = odds / (1 + odds)
        trial = np.where((trial > low) & (trial < high), trial, (low + high) / 2)
        t = np.where(moving, np.minimum(trial, 1 - 4 * ULP), t)
    return floats(t)


def _line_integral(beta: Array, counts: Array | None, beta_0: Array) -> Array:
    """Integrate Re 1 / ((1 + i y beta_0) prod (1 + i y beta)^counts) over y > 0, for each row.

    `beta_0` has one entry for each row, and comes from the factor 1/z. The rows are scaled so
    that beta_0^2 + sum counts * beta^2 = 1. The method is the trapezoid rule in u, where y is
    proportional to sinh(u).
    """
    # The rule's error depends on the distance to the nearest pole, 1 / max |beta|.
    pole_distance = np.minimum(0.85 / np.maximum(np.abs(beta).max(axis=1), beta_0), 4)
    step = 2 * np.pi * pole_distance / (_LOG_ACCURACY + 1.5 * pole_distance**2)
    # With N factors, the steps in y stay about equal for sqrt(N) steps, during which the
    # integrand may oscillate. After that, sinh makes them grow.
    even_steps = 1.5 * np.sqrt(_row_sums(floats(beta != 0), counts)) + 5
    transform = (
        _transform_by_products(beta)
        if counts is None
        else _transform_by_logarithms(beta, counts)
    )
    integral = step / 2  # the node y = 0, where the integrand is 1
    rows, nodes_done = np.arange(len(beta)), 0  # `rows` are those not yet finished
    while rows.size:
        # Take as many nodes as fit in about 100,000 factors, within limits that grow as we go.
        affordable = 100_000 // (rows.size * beta.shape[1])
        fewest_nodes = 12 + min(nodes_done // 4, 4000)
        node_count = min(max(affordable, fewest_nodes), 24 + nodes_done)
        node_numbers = np.arange(nodes_done + 1, nodes_done + node_count + 1)
        u = node_numbers / even_steps[rows, None]  # (rows, nodes), as is y
        y = (step * even_steps)[rows, None] * np.sinh(u)
        product = transform(rows, y)
        integrand = (
            product * np.exp(-((y / _FADE) ** 8)) / (1 + 1j * y * beta_0[rows, None])
        )
        integral[rows] += step[rows] * (integrand.real * np.cosh(u)).sum(axis=1)
        rows = rows[np.abs(integrand[:, -1]) * y[:, -1] > _NEGLIGIBLE]
        nodes_done += node_count
    return floats(integral)


def _transform_by_logarithms(beta: Array, counts: Array) -> _Transform:
    """Return a function that evaluates prod (1 + i y beta)^(-counts), by summing logarithms."""

    def logarithm(rows: Array, y: Array) -> Array:
        row_beta, row_counts = beta[rows], counts[rows]
        # Terms with a small y * beta at every node share one power series, whose cost does not
        # grow with nodes times terms. That pays only if there are many terms.
        in_series = (np.abs(row_beta) * y[:, -1:] < 0.02).all(axis=0)
        in_series &= row_beta.shape[1] > 32
        # For the others, log(1 + i x) = log(1 + x^2)/2 + i arctan(x). x is (rows, nodes, terms).
        x = y[:, :, None] * row_beta[:, None, ~in_series]
        direct_counts = row_counts[:, None, ~in_series]
        log_squared_modulus = _row_sums(np.log1p(x * x), direct_counts)
        angle = _row_sums(np.arctan(x), direct_counts)
        exponent = -log_squared_modulus / 2 - 1j * angle
        if in_series.any():
            # -log(1 + i y beta) is the sum over orders k of (-i y beta)^k / k.
            moments, power = row_counts[:, in_series], np.ones(y.shape, dtype=complex)
            for order in range(1, 8):
                moments, power = moments * row_beta[:, in_series], power * (-1j * y)
                exponent += power * moments.sum(axis=1, keepdims=True) / order
        return exponent

    def transform(rows: Array, y: Array) -> Array:
        if beta.shape[1] < _MIN_TERMS_TO_INTERPOLATE:
            return np.asarray(np.exp(logarithm(rows, y)))
        # Imported here to save start-up time, since a small sample never gets this far.
        from catoni_cli.numerics.interpolation import interpolate

        return np.asarray(np.exp(interpolate(lambda at: logarithm(rows, at), y)))

    return transform


def _transform_by_products(beta: Array) -> _Transform:
    """Return a function that evaluates 1 / prod (1 + i y beta), for counts that are all 1.

    No logarithm is needed. Each group of eight factors is multiplied out once, into a polynomial
    in y, and one matrix product then evaluates every polynomial at every node.
    """
    padding = -beta.shape[1] % 8
    # (rows, 8, groups)
    grouped = np.hstack([beta, np.zeros((len(beta), padding))]).reshape(
        len(beta), 8, -1
    )
    # The coefficients of (i y)^0 to (i y)^8, of shape (9, rows, groups).
    coefficients = np.zeros((9, len(beta), grouped.shape[2]))
    coefficients[0] = 1
    for degree in range(8):
        coefficients[1 : degree + 2] += coefficients[: degree + 1] * grouped[:, degree]
    # Take in the powers of i, and reorder to (rows, groups, 9).
    powers_of_i = 1j ** np.arange(9)[:, None, None]
    coefficients = (coefficients * powers_of_i).transpose(1, 2, 0).copy()

    def transform(rows: Array, y: Array) -> Array:
        powers = np.ones((len(rows), 9, y.shape[1]))
        for degree in range(8):
            powers[:, degree + 1] = powers[:, degree] * y
        inverse = 1 / (coefficients[rows] @ powers.astype(complex)).prod(axis=1)
        # The product overflows only where its inverse is negligible.
        return np.where(np.isfinite(inverse), inverse, 0)

    return transform
