"""Bound from below the smallest sum of means that the pooled test does not reject.

There are K samples, whose values have been weighted, and shifted so that none is negative.
Sample k has n_k values X_i and a candidate mean m_k. The symbols are those of "Finding it
safely", in the proof of `pooled` in docs/theorems/populations.md:

    r_i = (X_i - m_k) / n_k        the residual of each value
    B                              the most that any -r_i can be
    s                              a free parameter between 0 and 1 / B
    f_k = -sum_i log(1 + s r_i)    a convex function of m_k
    rho_i = r_i / (1 + s r_i)

The pooled test's p-value is at most A exp(sum_k f_k), where the prefactor A is an integral
over t > 0. So means that are not rejected have a large enough sum of the f_k. They also lie
in the confidence region of `region.py`, where each has a cost, and the costs have a budget.
Minimising the sum of the means under these two constraints is relaxed to a linear programme.

Many such problems are solved together, so that they share the overhead of each NumPy call.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from catoni_cli.intervals.bins import Bins
from catoni_cli.intervals.pooled.region import MeanCells
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.blocks import map_blocks

# The values of u = t / s at which the prefactor's integrand is evaluated.
_NODES = np.r_[0, np.geomspace(0.01, 100, 60)]
# The ratio of successive trial values of s. Missing the best s by half of such a step
# widens the interval by 0.3%.
_S_STRIDE = 1.15
_MAX_FLAT_STRIDES = 10
_SAMPLES_AT_ONCE = 64  # which keeps their tables in the cache
_MAX_ELLIPSOID_STEPS = 300
_DUAL_TOLERANCE = 3e-5  # in units of 1 / s


@dataclass(frozen=True, eq=False)
class LeastSumProblems:
    """A batch of minimisations, each behind one confidence limit of one weighted sum of means.

    Every problem has K samples. Problem p has the rows p K to (p + 1) K - 1 of `bins` and `cells`.
    """

    sample_count: int  # K
    bins: Bins  # the values, in a row for each sample
    cells: MeanCells  # the candidate means, and their costs
    budget: float  # the most that one problem's costs may add up to; C in the proof
    log_level: float  # the pooled test rejects at p <= exp(-log_level)

    def take(self, indices: Array) -> "LeastSumProblems":
        """Return the batch of the problems at these indices."""
        rows = self._by_problem(np.arange(len(self.cells.edges)))[indices].ravel()
        cells = MeanCells(self.cells.edges[rows], self.cells.costs[rows])
        return replace(self, bins=self.bins.take(rows), cells=cells)

    def _by_problem(self, per_sample: Array) -> Array:
        """Reshape an array from (samples, ...) to (problems, K, ...)."""
        return per_sample.reshape(-1, self.sample_count, *per_sample.shape[1:])

    @cached_property
    def estimates(self) -> Array:
        """Each problem's sum of sample means."""
        return floats(self._by_problem(self.bins.mean).sum(axis=1))

    @cached_property
    def residual_bounds(self) -> Array:
        """Each problem's B: how far below 0 a residual can be, for any means in the cells."""
        highest_means = self.cells.edges[:, -1]
        return floats(self._by_problem(highest_means / self.bins.n).max(axis=1))

    @quiet
    def solve(self) -> Array:
        """Return, for each problem, a lower bound on the sum of any means that are not rejected.

        Every s gives a valid bound, so a rough search for the best one is enough.
        """
        bins, b = self.bins, self.residual_bounds
        # Start one stride below the s that would suit normal values, which is sqrt(2 L) over
        # the sum's standard error. Working in units of B keeps the squares from overflowing.
        units = b.repeat(self.sample_count) * bins.n
        scaled_residuals = (bins.lowest - bins.mean[:, None]) / units[:, None]
        squares = self._by_problem(bins.counts * scaled_residuals**2)
        standard_errors = b * np.sqrt(1 + squares.sum(axis=(1, 2)))
        max_s = (1 - 1e-6) / b
        starting_s = np.minimum(
            math.sqrt(2 * self.log_level) / _S_STRIDE / standard_errors, max_s
        )
        starting_bounds = self.bounds_at(starting_s)
        best_bounds = starting_bounds.copy()
        # Raise s while that helps. Where it does not help at all, lower s instead.
        for stride in _S_STRIDE, 1 / _S_STRIDE:
            unimproved = best_bounds <= starting_bounds + _DUAL_TOLERANCE / starting_s
            moving = np.flatnonzero(unimproved)
            strides = 0
            while moving.size:
                strides += 1
                s = np.minimum(starting_s * stride**strides, max_s)[moving]
                bounds = self.take(moving).bounds_at(s)
                gains = s * (bounds - best_bounds[moving])
                best_bounds[moving] = np.fmax(best_bounds[moving], bounds)
                # Far from the best s only the region binds, so the bound is flat. That happens
                # at eps = 1e-100, for example. The first strides go on across such a stretch.
                min_gain = -_DUAL_TOLERANCE if strides < _MAX_FLAT_STRIDES else 0
                moving = moving[(gains > min_gain) & (s < max_s[moving])]
        # The region alone gives a bound too: every mean at its lowest.
        lowest_sums = self._by_problem(self.cells.edges[:, 0]).sum(axis=1)
        return floats(np.maximum(best_bounds, lowest_sums))

    def bounds_at(self, s: Array) -> Array:
        """Return the lower bound on each problem's sum of means that its entry of `s` gives."""
        sample_s = s.repeat(self.sample_count)
        tables = map_blocks(
            lambda rows: (
                self.exponents(sample_s[rows], rows),
                self.decay(sample_s[rows], rows),
            ),
            np.arange(sample_s.size),
            _SAMPLES_AT_ONCE,
        )
        exponents, decay = map(np.vstack, zip(*tables, strict=True))
        total_decay = self._by_problem(decay).sum(axis=1)
        log_prefactors = np.log(prefactor(total_decay, s * self.residual_bounds))
        # Each f_k lies under its chord on a cell, so only the cells' edges need be tried.
        # Measuring them from the sample's mean, in units of 1 / s, puts them on the scale of f.
        scaled_edges = sample_s[:, None] * (self.cells.edges - self.bins.mean[:, None])
        scaled_bounds = _dual_bounds(
            self._by_problem(scaled_edges),
            self._by_problem(exponents),
            -self.log_level - log_prefactors,
            self._by_problem(self.cells.edge_costs),
            self.budget,
        )
        return floats(self.estimates + scaled_bounds / s)

    def exponents(self, s: Array, rows: Array) -> Array:
        """Return upper bounds on f_k at each cell edge, with shape (rows, edges). Each row has its own s."""
        bins = self.bins.take(rows)
        # f is convex in each value, so moving the values out to their bins' edges raises it.
        points, counts = bins.spread_out
        # Samples that were kept exactly leave half of the columns empty.
        in_use = counts.any(axis=0)
        points, counts = points[:, in_use], counts[:, in_use]
        # The axes are sample (k), edge (e) and point (p).
        deviations = points[:, None, :] - self.cells.edges[rows, :, None]
        logs = np.log1p(deviations * (s / bins.n)[:, None, None])
        return floats(-np.einsum("kep,kp->ke", logs, counts))

    def decay(self, s: Array, rows: Array) -> Array:
        """Return lower bounds on the sum of log(1 + (t rho_i)^2) / 2, with shape (rows, nodes).

        The sum is over a sample's values, with its mean in whichever cell makes it smallest.
        The prefactor's integrand is proportional to exp(-decay), multiplied over the samples.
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
        sum_x = np.einsum("kcp,kp->kc", x, bins.counts)
        sum_x_squared = np.einsum("kcp,kp->kc", x**2, bins.counts)
        # Where the sums are near underflow, a bound of 0 is safe.
        usable = sum_x_squared > 1e-200
        typical_x = np.where(usable, sum_x_squared / sum_x, 0)
        effective_counts = np.where(usable, sum_x / typical_x, 0)
        # The shape is (samples, cells, nodes).
        log_sums = np.log1p(_NODES**2 * typical_x[..., None])
        log_sums *= effective_counts[..., None]
        return floats(log_sums.min(axis=1) / 2)


def prefactor(decay: Array, sb: Array) -> Array:
    """Return upper bounds on A, given each problem's row of `decay` at _NODES, and its sb = s * B.

    A is the smaller of 1 and the integral over u > 0 of
    exp(-decay) / (pi |1 + iu| |1 - sb - iu sb|).
    """
    denominators = np.hypot(1, _NODES) * np.hypot(1 - sb[:, None], _NODES * sb[:, None])
    heights = np.exp(-decay) / denominators
    # The integrand is convex in u^2, so between two nodes it lies under the chord that is
    # linear in u^2. These are the chords' average heights.
    left, right = _NODES[:-1], _NODES[1:]
    chords = heights[:, :-1] + np.diff(heights) * (right + 2 * left) / (
        3 * (right + left)
    )
    # Past the last node the decay only grows, and the denominator is above sb u^2.
    tails = np.exp(-decay[:, -1]) / (_NODES[-1] * sb)
    integrals = (chords * (right - left)).sum(axis=1) + tails
    return floats(
        np.minimum(integrals / math.pi * (1 + 1e-6), 1)
    )  # 1e-6 covers rounding


def _dual_bounds(
    values: Array, gains: Array, needed_gains: Array, costs: Array, budget: float
) -> Array:
    """Return, for each problem, a lower bound on the smallest total of one value from each row.

    The three tables have the shape (problems, rows, entries). The chosen entries' gains must add
    up to at least the problem's needed gain, and their costs to at most `budget`. A row may also
    mix its entries.

    By weak duality, any two Lagrange multipliers that are not negative give a valid bound.
    It is concave in them, so the ellipsoid method finds good ones.
    """
    best_bounds = np.full(len(values), -np.inf)
    # The arrays below have a first axis for the problems in `pending`. Written like this, both
    # constraints say that a total is at most its entry of `allowances`.
    pending = np.arange(len(values))
    tables = np.stack([values, -gains, costs], axis=1)  # (problems, 3, rows, entries)
    allowances = np.column_stack([-needed_gains, np.full(pending.size, budget)])
    # The ellipse to search has these multipliers (for gain, then cost) as its centre, and
    # at first has semi-axes of 20 and 5. It is stored as the matrix that maps the unit disc onto
    # it, because rounding would soon ruin the quadratic form of a very thin ellipse.
    multipliers = np.tile([1.0, 0.1], (pending.size, 1))
    ellipses = np.tile(np.diag([20.0, 5.0]), (pending.size, 1, 1))
    rows = np.arange(values.shape[1])
    for _ in range(_MAX_ELLIPSOID_STEPS):
        negative = multipliers < 0
        feasible = np.asarray(~negative.any(axis=1))
        penalties = np.einsum("pm,pmre->pre", multipliers, tables[:, 1:])
        chosen = (tables[:, 0] + penalties).argmin(axis=2)
        problems = np.arange(pending.size)[:, None]
        totals = tables[problems, :, rows, chosen].sum(axis=1)  # (problems, 3)
        excesses = totals[:, 1:] - allowances
        bounds = totals[:, 0] + (multipliers * excesses).sum(axis=1)
        best_bounds[pending] = np.fmax(
            best_bounds[pending], np.where(feasible, bounds, -np.inf)
        )
        # Where a multiplier is negative, the gradient points it back towards 0.
        gradients = np.where(feasible[:, None], excesses, negative)
        directions = np.einsum("pij,pi->pj", ellipses, gradients)
        # No point of the ellipse improves on the centre by more than this.
        gaps = np.hypot(*directions.T)
        # Move to the smallest ellipse around the half that the gradient points into. It is 2/3
        # as long in that direction, and 2/sqrt(3) times as wide.
        directions /= gaps[:, None]
        steps = np.einsum("pij,pj->pi", ellipses, directions)
        multipliers = multipliers + steps / 3
        along = steps[:, :, None] * directions[:, None]
        ellipses = 2 / 3 * along + 2 / math.sqrt(3) * (ellipses - along)
        unfinished = ~feasible | (gaps > _DUAL_TOLERANCE)
        if not unfinished.any():
            break
        if not unfinished.all():
            pending, tables, allowances, multipliers, ellipses = (
                array[unfinished]
                for array in (pending, tables, allowances, multipliers, ellipses)
            )
    return best_bounds
