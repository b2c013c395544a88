"""Bound from below the smallest sum of means that the pooled test does not reject.

There are K samples, whose values have been weighted, and shifted so that none is negative.
Sample k has n_k values X_i and a candidate mean m_k. The symbols are those of "Finding it
safely", in the proof of `pooled` in docs/theorems.md:

    r_i = (X_i - m_k) / n_k        the residual of each value
    B                              the most that any -r_i can be
    s                              a free parameter between 0 and 1 / B
    f_k = -sum_i log(1 + s r_i)    a convex function of m_k
    rho_i = r_i / (1 + s r_i)

The pooled test's p-value is at most A exp(sum_k f_k), where the prefactor A is an integral
over t > 0. So means that are not rejected have a large enough sum of the f_k. They also lie
in the confidence region of `region.py`, where each has a cost, and the costs have a budget.
Minimising the sum of the means under these two constraints is relaxed to a linear programme.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catoni_cli.intervals.bins import Bins
from catoni_cli.intervals.pooled.region import MeanCells
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.blocks import split_into_blocks

# The values of u = t / s at which the prefactor's integrand is evaluated.
_NODES = np.r_[0, np.geomspace(0.01, 100, 60)]
# The ratio of successive trial values of s. Missing the best s by half of such a step
# widens the interval by 0.3%.
_S_STRIDE = 1.15
_SAMPLES_AT_ONCE = 32  # which keeps their tables in the cache
_MAX_ELLIPSOID_STEPS = 300


@dataclass(frozen=True, eq=False)
class LeastSumProblem:
    """The minimisation behind one confidence limit of one weighted sum of means."""

    bins: Bins  # the values, in a row for each sample
    cells: MeanCells  # the candidate means, and their costs
    budget: float  # the most that the costs may add up to; C in the proof
    log_level: float  # the pooled test rejects at p <= exp(-log_level)

    @cached_property
    def residual_bound(self) -> float:
        """B: how far below 0 a residual can be, for any means in the cells."""
        highest_means = self.cells.edges[:, -1]
        return float((highest_means / self.bins.n).max())

    @quiet
    def solve(self) -> float:
        """Return a lower bound on the sum of any means that are not rejected.

        Every s gives a valid bound, so a rough search for the best one is enough.
        """
        bins, b = self.bins, self.residual_bound
        # Start one stride below the s that would suit normal values, which is sqrt(2 L) over
        # the sum's standard error. Working in units of B keeps the squares from overflowing.
        scaled_residuals = (bins.lowest - bins.mean[:, None]) / (b * bins.n[:, None])
        standard_error = b * math.sqrt(1 + (bins.counts * scaled_residuals**2).sum())
        max_s = (1 - 1e-6) / b
        s = min(math.sqrt(2 * self.log_level) / _S_STRIDE / standard_error, max_s)
        best_bound = self.bound_at(s)
        # Raise s while that helps. If it does not help at all, lower s instead.
        for stride in _S_STRIDE, 1 / _S_STRIDE:
            starting_s = s
            while True:
                next_s = min(s * stride, max_s)
                next_bound = self.bound_at(next_s)
                if not next_bound > best_bound:
                    break
                s, best_bound = next_s, next_bound
            if s != starting_s:
                break
        # The region alone gives a bound too: every mean at its lowest.
        return max(best_bound, float(self.cells.edges[:, 0].sum()))

    def bound_at(self, s: float) -> float:
        """Return the lower bound on the sum of the means that this s gives."""
        row_blocks = split_into_blocks(np.arange(self.bins.n.size), _SAMPLES_AT_ONCE)
        exponents = np.vstack([self.exponents(s, rows) for rows in row_blocks])
        decay = np.sum([self.decay(s, rows) for rows in row_blocks], axis=0)
        log_prefactor = math.log(prefactor(decay, s * self.residual_bound))
        needed_exponent = -self.log_level - log_prefactor
        # Each f_k lies under its chord on a cell, so only the cells' edges need be tried.
        # Measuring them from the sample's mean, in units of 1 / s, puts them on the scale of f.
        sample_means = self.bins.mean
        scaled_edges = s * (self.cells.edges - sample_means[:, None])
        scaled_bound = _dual_bound(
            scaled_edges, exponents, needed_exponent, self.cells.edge_costs, self.budget
        )
        return float(sample_means.sum() + scaled_bound / s)

    def exponents(self, s: float, rows: Array) -> Array:
        """Return upper bounds on f_k at each cell edge, with shape (rows, edges)."""
        bins = self.bins.take(rows)
        # f is convex in each value, so moving the values out to their bins' edges raises it.
        points, counts = bins.spread_out
        # The axes are sample (k), edge (e) and point (p).
        deviations = points[:, None, :] - self.cells.edges[rows, :, None]
        logs = np.log1p(deviations * (s / bins.n)[:, None, None])
        return floats(-np.einsum("kep,kp->ke", logs, counts))

    def decay(self, s: float, rows: Array) -> Array:
        """Return, at each of _NODES, a lower bound on the sum of log(1 + (t rho_i)^2) / 2.

        The prefactor's integrand is proportional to exp(-decay). The sum is over the values
        of the samples in `rows`, with each mean in whichever cell makes it smallest.
        """
        bins = self.bins.take(rows)
        edges = self.cells.edges[rows, :, None]
        # The axes are sample (k), cell (c) and bin (p). |rho| is smallest at the residual
        # nearest to 0, which comes from the signed gap between the bin and the cell.
        gap_above = np.maximum(bins.lowest[:, None, :] - edges[:, 1:], 0)
        gap_below = np.minimum(bins.highest[:, None, :] - edges[:, :-1], 0)
        sr = (gap_above + gap_below) * (s / bins.n)[:, None, None]
        # With x = (s rho)^2, each term is log(1 + u^2 x). That over x is convex in x, so
        # Jensen's inequality bounds the sum from just the sums of x and of x^2.
        x = (sr / (1 + sr)) ** 2
        sum_x = np.einsum("kcp,kp->kc", x, bins.counts)[..., None]
        sum_x_squared = np.einsum("kcp,kp->kc", x**2, bins.counts)[..., None]
        typical_x = sum_x_squared / sum_x
        # The shape is (samples, cells, nodes). Where the sums are near underflow, 0 is safe.
        log_sums = sum_x / typical_x * np.log1p(_NODES**2 * typical_x)
        log_sums = np.where(sum_x_squared > 1e-200, log_sums, 0)
        return floats(log_sums.min(axis=1).sum(axis=0) / 2)


def prefactor(decay: Array, sb: float) -> float:
    """Return an upper bound on A, given `decay` at each of _NODES and sb = s * B.

    A is the smaller of 1 and the integral over u > 0 of
    exp(-decay) / (pi |1 + iu| |1 - sb - iu sb|).
    """
    heights = np.exp(-decay) / (np.hypot(1, _NODES) * np.hypot(1 - sb, _NODES * sb))
    # The integrand is convex in u^2, so between two nodes it lies under the chord that is
    # linear in u^2. These are the chords' average heights.
    left, right = _NODES[:-1], _NODES[1:]
    chords = heights[:-1] + np.diff(heights) * (right + 2 * left) / (3 * (right + left))
    # Past the last node the decay only grows, and the denominator is above sb u^2.
    tail = np.exp(-decay[-1]) / (_NODES[-1] * sb)
    integral = float(chords @ (right - left) + tail)
    return min(integral / math.pi * (1 + 1e-6), 1.0)  # the 1e-6 covers rounding


def _dual_bound(
    values: Array, gains: Array, needed_gain: float, costs: Array, budget: float
) -> float:
    """Return a lower bound on the smallest total of one entry from each row of `values`.

    The three tables have one shape. The chosen entries' gains must add up to at least
    `needed_gain`, and their costs to at most `budget`. A row may also mix its entries.

    By weak duality, any two Lagrange multipliers that are not negative give a valid bound.
    It is concave in them, so the ellipsoid method finds good ones.
    """
    rows = np.arange(len(values))
    best_bound = -math.inf
    # The ellipse to search has these multipliers (for gain, then cost) as its centre, and
    # at first has semi-axes of 20 and 5.
    multipliers = np.array([1.0, 0.1])
    ellipse = np.diag([400.0, 25.0])
    for _ in range(_MAX_ELLIPSOID_STEPS):
        feasible = multipliers.min() >= 0
        if multipliers.min() < 0:
            gradient = floats(multipliers < 0)  # which points back towards 0
        else:
            lagrangian = values - multipliers[0] * gains + multipliers[1] * costs
            chosen = rows, lagrangian.argmin(axis=1)
            gradient = floats(
                [needed_gain - gains[chosen].sum(), costs[chosen].sum() - budget]
            )
            bound = float(values[chosen].sum() + multipliers @ gradient)
            best_bound = max(best_bound, bound)
        step = ellipse @ gradient
        # No point of the ellipse improves on the centre by more than the root of this.
        squared_gap = gradient @ step
        if feasible and not squared_gap > 1e-9:
            break
        # Move to the smallest ellipse around the half that the gradient points into.
        step /= np.sqrt(squared_gap)
        multipliers = multipliers + step / 3
        ellipse = 4 / 3 * (ellipse - 2 / 3 * step[:, None] * step)
    return best_bound
