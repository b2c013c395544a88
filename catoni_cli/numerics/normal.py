"""Tail probabilities and quantiles of the standard normal distribution.

We keep our own versions, on top of the standard library, because importing `scipy.special`
would cost about twice NumPy's own import at start-up.
"""

import math
from statistics import NormalDist

import numpy as np

from catoni_cli.numerics.arrays import Array, floats


def normal_quantile(tail: float) -> float:
    """Return the score z with P(Z > z) = `tail`. It is positive for a tail below 1/2."""
    return -NormalDist().inv_cdf(tail)


def normal_tail(scores: Array) -> Array:
    """Return P(Z > z) for each score z."""
    doubled = map(math.erfc, (scores / math.sqrt(2)).ravel().tolist())
    return floats(np.fromiter(doubled, float, scores.size).reshape(scores.shape) / 2)


def levels_from_scores(scores: Array) -> Array:
    """Return L = -log P(Z > z) for each score z, so that exp(-L) is its failure probability."""
    return floats(-np.log(normal_tail(scores)))
