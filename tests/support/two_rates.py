"""The exact chance that an end for two rates fails. The tests and the audit share it."""

import math
from functools import cache

import numpy as np


@cache
def binomials(n):
    return np.array([float(math.comb(n, k)) for k in range(n + 1)])


def plain_masses(n, rates):
    k, p = np.arange(n + 1), rates[:, None]
    return binomials(n) * p**k * (1 - p) ** (n - k)


def worst_failure(ends, ratio):
    """The largest chance that `ends[k1, k2]` is above the true contrast.

    The chance jumps as the contrast passes an end, so look just under every end.
    """
    n1, n2 = ends.shape[0] - 1, ends.shape[1] - 1
    grid = np.linspace(0, 1, 401)
    worst = 0.0
    for end in np.unique(ends):
        contrast = end - 1e-12
        rates1 = grid * contrast if ratio else grid + contrast
        real = (rates1 >= 0) & (rates1 <= 1) & (rates1 + grid > 0)
        rates1, rates2 = rates1[real], grid[real]
        wrong = plain_masses(n1, rates1) @ (ends > contrast) * plain_masses(n2, rates2)
        worst = max(worst, wrong.sum(axis=1).max(initial=0))
    return worst
