"""Where the true means can be together: each sample's own test, joined by Fisher's rule."""

import math
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.bins import Bins
from catoni_cli.intervals.inversion import tests_of
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.numerics.arrays import ULP, Array, floats, padded
from catoni_cli.numerics.blocks import blocks, in_parallel
from catoni_cli.numerics.solve import crossing

STEPS = 12  # cells on each side of a sample's centre
_POINTS_AT_ONCE = 2000
_FROM_ZERO = Gaffke(Assumptions(low=0))


class Budget(NamedTuple):
    """The most that the means' costs, -log q, may be in the region."""

    total: float  # C
    each: float  # G

    @classmethod
    def of(cls, samples: int, level: float) -> "Budget":
        """The true means exceed it with probability at most exp(-level)."""
        total, half = gamma_quantile(samples, level), level + math.log(2)
        each = half + math.log(samples)
        if total < 2 * each:
            return cls(total, total)
        # Otherwise one small sample could spend the allowance of all the others.
        return cls(gamma_quantile(samples, half), each)


def gamma_quantile(shape: int, level: float) -> float:
    """What a Gamma(shape) variable exceeds with probability at most exp(-level)."""
    orders = np.arange(shape)
    log_factorials = floats([math.lgamma(order + 1) for order in range(shape)])

    def excess(c: Array) -> Array:
        log_tail = np.logaddexp.reduce(orders * np.log(c) - log_factorials) - c
        return floats(-log_tail - level)

    return float(padded(crossing(excess, shape + level, tolerance=1e-9).above, 1e3))


class Flank(NamedTuple):
    """One side of each sample's centre. No mean in the region is further out than `reach`.

    A mean j / STEPS of that way out, or more, has a cost -log q of at least costs[:, j].
    """

    reach: Array
    costs: Array


def flank_towards_zero(bins: Bins, centres: Array, most_cost: float) -> Flank:
    """For values that are not negative. Rounding them down only raises a p-value."""

    def solve(rows: Array) -> tuple[Array, Array]:
        own, centre = bins.take(rows), centres[rows]
        mean = (own.least * (own.counts / own.n[:, None])).sum(axis=1)
        atoms = [
            (points[counts > 0], counts[counts > 0])
            for points, counts in zip(own.least, own.counts, strict=True)
        ]
        tests = tests_of(atoms, own.n, mean, np.ones(1))
        least = _FROM_ZERO.lower_ends(tests, most_cost + math.log(2), 1e-2)
        reach = np.maximum(centre - least, 0)
        costs = np.zeros((rows.size, STEPS))
        for step in range(1, STEPS):
            edge = centre - reach * step / STEPS
            floor = np.where(edge > 0, -edge, -1.0)
            log_p = tests.log_p_value(tests.points - edge[:, None], floor)
            costs[:, step] = np.where(edge > 0, -log_p - math.log(2), 0)
        return reach + 8 * STEPS * ULP * centre, np.clip(costs, 0, most_cost)

    size = _POINTS_AT_ONCE // bins.counts.shape[1]
    found = in_parallel(solve, blocks(np.arange(centres.size), size))
    return Flank(*map(np.concatenate, zip(*found, strict=True)))


class Cells(NamedTuple):
    """Row k's cell j runs from edges[k, j] to edges[k, j + 1], and costs at least costs[k, j]."""

    edges: Array
    costs: Array

    @classmethod
    def between(
        cls, below: Flank, centres: Array, above: Flank, total: float
    ) -> "Cells":
        """They hold every vector of means in the region whose sum is at most `total`."""
        shares = np.arange(STEPS + 1) / STEPS
        lower = np.maximum(centres[:, None] - below.reach[:, None] * shares[::-1], 0)
        least = lower[:, 0]
        caps = padded(least + max(total - least.sum(), 0))
        # A flank that the cap cuts short still gets all its cells.
        room = np.clip(caps - centres, 0, above.reach)
        upper = centres[:, None] + room[:, None] * shares[1:]
        kept = np.where(room < above.reach, room / above.reach, 1)
        passed = (kept[:, None] * np.arange(STEPS)).astype(int)
        costs = below.costs[:, ::-1], np.take_along_axis(above.costs, passed, axis=1)
        edges = np.minimum(np.hstack([lower, upper]), caps[:, None])
        return cls(edges, np.hstack(costs))

    @property
    def edge_costs(self) -> Array:
        """An edge belongs to two cells, and the cheaper one counts."""
        costs = np.pad(self.costs, ((0, 0), (1, 1)), mode="edge")
        return floats(np.minimum(costs[:, :-1], costs[:, 1:]))
