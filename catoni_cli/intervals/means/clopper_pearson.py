"""Gaffke's ends for very many counts at once. For zeros and ones they are beta quantiles."""

import math
from functools import partial

import numpy as np

from catoni_cli.numerics.arrays import ULP, Array, Numbers, floats, quiet
from catoni_cli.numerics.blocks import cellwise
from catoni_cli.numerics.normal import normal_quantile
from catoni_cli.numerics.solve import convex_root
from catoni_cli.numerics.special import kl_shifted, stirling_error

# Nearer the centre the fraction is slow to converge, and further out the start is poor.
_LEVELS = (2.3, 50.0)
_LOG_SLACK = 1e-10  # far above the rounding error of a log tail


def serves(level: Numbers) -> Array:
    """Whether `clopper_pearson` may be used at each level."""
    return np.logical_and(_LEVELS[0] <= level, level <= _LEVELS[1])


def clopper_pearson(ones: Array, n: Array, level: Numbers) -> tuple[Array, Array]:
    """The lower and the upper ends. Each fails with probability at most exp(-level).

    `level` is one number, or one for each count.
    """
    levels = floats(level)
    scores = np.vectorize(normal_quantile, otypes=[float])(np.exp(-levels))
    lower = cellwise(partial(_end, 1), ones, n - ones, levels, scores)
    return lower, cellwise(partial(_end, -1), n - ones, ones, levels, scores)


@quiet
def _end(sign: int, hits: Array, misses: Array, level: Array, z: Array) -> Array:
    """The lower end for the rate of the hits; for sign -1, 1 less that."""
    a, b = np.maximum(hits, 1), misses + 1
    odds = hits / b * np.exp(-_fall_of_log_odds(a, b, level, z)) * (1 - 8 * ULP)
    own, other = (odds / (1 + odds), 1 / (1 + odds))[::sign]
    # Near 1, only the complement has digits to spare.
    return floats(np.where(other < own, np.nextafter(1 - other, float(sign < 0)), own))


def _fall_of_log_odds(a: Array, b: Array, level: Array, z: Array) -> Array:
    """From the mean of Beta(a, b) to its quantile of exp(-level), and never less.

    `z` is the normal score whose tail is exp(-level).
    The log of the odds has a log-concave density, so -log of its tail is convex.
    """
    total = a + b
    log_peak = np.log(a * b / (math.tau * total)) / 2 + stirling_error(total)
    log_peak -= stirling_error(a) + stirling_error(b)
    depth = (
        math.ceil(55 / z.min(initial=math.inf) ** 2) * 2 + 8
    )  # enough for nine digits

    def step(t: Array) -> Array:
        lowered = a * np.exp(-t)
        x, y = lowered / (lowered + b), b / (lowered + b)
        gap = -np.expm1(-t) * y * a  # a - total * x
        log_density = log_peak - total * kl_shifted(x, y, gap / total)
        ratio = _tail_over_density(a, b, x, y, gap, depth)
        return floats(-(log_density + np.log(ratio) + _LOG_SLACK + level) * ratio)

    # Any start will do. This is a normal quantile, corrected for skew.
    over_a, over_b, bend = 1 / (2 * a - 1), 1 / (2 * b - 1), (z * z - 3) / 6
    h = 2 / (over_a + over_b)
    skew = (over_a - over_b) * (bend + 5 / 6 - 2 / (3 * h))
    return convex_root(step, 2 * (z * np.sqrt(h + bend) / h + skew))


def _tail_over_density(
    a: Array, b: Array, x: Array, y: Array, gap: Array, depth: int
) -> Array:
    """P(Beta(a, b) <= x) over x^a y^b / B(a, b), by its continued fraction.

    Below the mean no term is negative, so to cut it at an even depth errs upwards.
    """
    rest = np.zeros_like(x)
    for j in range(depth, 0, -1):
        middle = a + (2 * j - 1)
        scaled = x / middle
        shared = j * np.maximum(b - j, 0) * scaled
        above = (a + (j - 1)) * (a + b + (j - 1)) * shared * scaled
        below = j + shared + (a + j) / (middle + 2) * (gap + (1 + j) + j * y)
        rest = above / (below + rest)
    return floats(1 / (a / (a + 1) * (gap + 1) + rest))
