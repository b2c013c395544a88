"""The ways to split one failure probability between two independent samples.

A sample's confidence limit at the normal score z is wrong with probability at most Phi(-z).
Take independent standard normals Z1 and Z2, add offsets d1 and d2, and raise negative
results to 0. The point so made lies outside the quarter circle of radius r with some
probability eps. Each point of that arc then names a pair of scores, and with probability
1 - eps there is a point of the arc at which both samples' limits hold.

See the proof of `combined` in docs/theorems/comparisons.md.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss

from catoni_cli.numerics.arrays import Array, Numbers, floats
from catoni_cli.numerics.normal import normal_quantile, normal_tail
from catoni_cli.numerics.solve import bracket_root

_GAUSS_NODES, _GAUSS_WEIGHTS = leggauss(32)  # for an integral over [-1, 1]
# The fraction of eps set aside for the error of that rule, which is over a hundred times smaller.
_QUADRATURE_SLACK = 1e-4


class Arcs(NamedTuple):
    """One arc for each comparison: its offsets d1 and d2, and its radius r."""

    first_offset: Array
    second_offset: Array
    radius: Array

    @property
    def offsets(self) -> Array:
        """Both offsets, with shape (2, arcs)."""
        return floats([self.first_offset, self.second_offset])

    def take(self, indices: Array) -> "Arcs":
        return Arcs(*(field[indices] for field in self))

    def scores(self, angles: Numbers) -> tuple[Array, Array]:
        """Return both samples' normal scores at an angle, from 0 to pi/2, on each arc."""
        return (
            self.radius * np.cos(angles) - self.first_offset,
            self.radius * np.sin(angles) - self.second_offset,
        )


def solve_arcs(n1: Array, n2: Array, offset: Array, eps: float) -> Arcs:
    """Return, for each pair of sample sizes, an arc that is crossed with probability at most eps.

    `offset` is the length of (d1, d2). The smaller sample gets the larger offset.
    """
    d1 = offset * np.sqrt(n2 / (n1 + n2))
    d2 = offset * np.sqrt(n1 / (n1 + n2))
    # The Gauss rule, moved to [0, pi/2]. `angles` has shape (nodes, 1).
    angles = (_GAUSS_NODES[:, None] + 1) * math.pi / 4
    weights = _GAUSS_WEIGHTS * math.pi / 4

    def log_probability_outside(radius: Array) -> Array:
        """With X = Z1 + d1 and Y = Z2 + d2, add up the cases 0 < X < r, X > r and X < 0."""
        # The first case is an integral over x = r sin t, for which dx = y dt.
        x, y = radius * np.sin(angles), radius * np.cos(angles)
        x_density = np.exp(-((x - d1) ** 2) / 2) / math.sqrt(math.tau)
        above_arc = weights @ (x_density * y * normal_tail(y - d2))
        x_negative, x_past_radius, y_past_radius = normal_tail(
            floats([d1, radius - d1, radius - d2])
        )
        return floats(np.log(above_arc + x_past_radius + x_negative * y_past_radius))

    log_target = math.log(eps) - _QUADRATURE_SLACK
    # A straight boundary would lie at this distance. The floor keeps the guess positive.
    guess = offset + max(normal_quantile(eps), 0.1)
    bracket = bracket_root(
        lambda radius: log_target - log_probability_outside(radius),
        guess,
        tolerance=1e-10,
        stride=1.1,
    )
    # The larger radius is the safe one, since it is crossed less often.
    return Arcs(d1, d2, bracket.above)
