"""Tails and quantiles of the normal law."""

import math
from statistics import NormalDist

import numpy as np

from catoni_cli.numerics.arrays import Array, floats


def normal_quantile(tail: float) -> float:
    return -NormalDist().inv_cdf(tail)


def normal_tail(scores: Array) -> Array:
    """By the standard library, since SciPy takes longer to import than this to run."""
    doubled = map(math.erfc, (scores / math.sqrt(2)).ravel().tolist())
    return floats(np.fromiter(doubled, float, scores.size).reshape(scores.shape) / 2)


def level_of(scores: Array) -> Array:
    """-log of the failure probability that goes with each normal score."""
    return floats(-np.log(normal_tail(scores)))
