"""Find the exact unconditional lower confidence limit for the contrast of two binomial rates.

The contrast is p1 - p2 or, for a ratio, log p1 - log p2. G(p1, p2) is the probability of an
outcome that ranks at least as high as the one observed. A pair of rates is called plausible
if it lies in a box of Clopper-Pearson intervals, and G there is above what is left of eps.
The limit is the smallest contrast of a plausible pair.

The search finds a plausible pair with a small contrast, steps a little below it, and proves
that nothing there is plausible. See the proof of `unconditional` in docs/theorems/comparisons.md.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from catoni_cli.intervals.batches import batch_by_width
from catoni_cli.intervals.unconditional.box import DIFFERENCE, RATIO, RateBox, RateScale
from catoni_cli.intervals.unconditional.cell_bounds import bound_tail_on_cells
from catoni_cli.intervals.unconditional.ordering import Counts, OutcomeOrdering
from catoni_cli.intervals.unconditional.quantiles import (
    clopper_pearson_lower,
    clopper_pearson_upper,
)
from catoni_cli.intervals.unconditional.tail import TailProbability
from catoni_cli.numerics.arrays import PAD, Array, floats, quiet, require
from catoni_cli.numerics.solve import bracket_root

_BOX_FRACTION = 0.01  # of eps, spent on the chance that the box misses the true rates
_BOX_SIDES = 4
# A fraction of the limit's distance from the estimate, which is about half of the width.
_TOLERANCE = 0.002
_SOLVER_FRACTION = (
    1 / 8
)  # of that tolerance, which may be lost in solving for a contrast
# The positions that first cut a curve into cells. Often those need no further splitting.
_GRID = np.linspace(0, 1, 17)


@quiet
def lower_limits(
    pairs: Sequence[tuple[Counts, Counts]], eps: float, *, ratio: bool
) -> Array:
    """Return a lower confidence limit for p1 - p2, or for p1 / p2, from each pair of samples.

    Each is wrong with probability at most `eps`, whichever values are missing. It is never
    above the smallest plausible contrast, and is within 0.5% of the interval's width of it
    (in logs, for a ratio). This has been checked for 1e-12 <= eps <= 1/2, and for samples
    of up to 1e7 values.

    >>> lower_limits([(Counts(70, 56), Counts(80, 48))], 0.025, ratio=False).round(2)
    array([0.05])
    """
    require(
        0 < eps <= 0.5, "eps must be above 0 and at most 1/2 for each confidence limit"
    )
    for sample in chain(*pairs):
        valid = sample.n >= 1 and 0 <= sample.ones <= sample.most_ones <= sample.n
        require(valid, "a sample needs a value, and counts between 0 and its size")

    # Equal pairs are solved once. A ratio's limit stays at 0 if the first sample has no ones.
    limit_of_pair = dict.fromkeys(pairs, 0.0)
    to_solve = [pair for pair in limit_of_pair if pair[0].ones or not ratio]
    # Pairs are batched by roughly how many counts are likely, which is their tables' length.
    table_lengths = np.array(
        [
            math.isqrt(first.n + second.n) + first.unknown + second.unknown
            for first, second in to_solve
        ]
    )
    for indices in batch_by_width(table_lengths):
        batch = [to_solve[index] for index in indices]
        contrasts = _lower_limits_on_scale(batch, eps, RATIO if ratio else DIFFERENCE)
        limits = np.exp(contrasts) if ratio else np.maximum(contrasts, -1)
        limit_of_pair.update(zip(batch, limits, strict=True))
    return floats([limit_of_pair[pair] for pair in pairs])


def _lower_limits_on_scale(
    pairs: Sequence[tuple[Counts, Counts]], eps: float, scale: RateScale
) -> Array:
    """Return the lower limits for one batch of pairs. A ratio's limit is in logs."""
    (n1, ones1, unknown1), (n2, ones2, unknown2) = np.array(pairs).transpose(1, 2, 0)
    side_eps = _BOX_FRACTION * eps / _BOX_SIDES
    test_eps = eps - _BOX_FRACTION * eps
    box = RateBox(
        scale,
        low1=clopper_pearson_lower(n1, ones1, side_eps),
        high1=clopper_pearson_upper(n1, ones1 + unknown1, side_eps),
        low2=clopper_pearson_lower(n2, ones2, side_eps),
        high2=clopper_pearson_upper(n2, ones2 + unknown2, side_eps),
    )
    # G is at least the product of the two samples' own tail probabilities, which is eps at
    # these rates. They are thus plausible, and no larger contrast need be searched. That
    # spares most of a box that missing values have widened.
    plausible_contrasts = scale.contrast(
        clopper_pearson_lower(n1, ones1, math.sqrt(eps)),
        clopper_pearson_upper(n2, ones2 + unknown2, math.sqrt(eps)),
    )
    orderings = [OutcomeOrdering(*pair, eps, scale) for pair in pairs]
    tail = TailProbability(orderings, box.cropped_to(plausible_contrasts))

    # The ordering's margin approximates the limit's distance from the estimate. It is taken
    # at `test_eps` because at eps = 1/2 it would be 0.
    observed = [
        OutcomeOrdering(*pair, test_eps, scale).observed_terms() for pair in pairs
    ]
    margins = np.concatenate(
        [np.hypot(first.margin, second.margin) for first, second in observed]
    )
    search = _LimitSearch(tail, test_eps, _TOLERANCE * margins)
    # PAD covers the rounding of the points on a curve.
    return search.find_limits(plausible_contrasts) - PAD


@dataclass(frozen=True)
class _LimitSearch:
    """The search for the smallest plausible contrast, in a batch of comparisons at once.

    A point of a box is named by its contrast, and by its position from 0 to 1 along the curve
    with that contrast. An array `comparisons` gives the comparison of each point or cell.
    """

    tail: TailProbability
    test_eps: float  # a point is plausible if G is above this
    tolerance: Array  # how far below the exact limit each comparison's answer may be

    def find_limits(self, plausible_contrasts: Array) -> Array:
        """Return contrasts with no plausible point below them, starting from plausible ones."""
        plausible = plausible_contrasts.copy()
        min_contrasts = self.tail.box.min_contrast
        limits = np.empty(plausible.size)
        unproved = np.arange(plausible.size)
        positions = self._most_plausible_positions(plausible)
        while unproved.size:
            # Move down to the edge of the plausible points, and propose a limit below it.
            plausible[unproved] = self._lowest_plausible_contrasts(
                unproved, positions, plausible[unproved]
            )
            proposals = np.maximum(plausible - self.tolerance, min_contrasts)
            limits[unproved] = proposals[unproved]
            # A limit at the corner of the box has nothing below it, and needs no proof.
            unproved = unproved[limits[unproved] > min_contrasts[unproved]]
            # A proof that fails finds a plausible point half a tolerance further down, so
            # every round gains ground.
            plausible[unproved] -= self.tolerance[unproved] / 2
            objections = self._prove_or_object(unproved, limits, plausible)
            unproved = np.flatnonzero(~np.isnan(objections))
            positions = objections[unproved]
        return limits

    def _most_plausible_positions(self, contrasts: Array) -> Array:
        """Return the position of _GRID with the largest G, on each comparison's curve."""
        comparisons = np.repeat(np.arange(contrasts.size), _GRID.size)
        positions = np.tile(_GRID, contrasts.size)
        tails = self._tail_at(comparisons, contrasts[comparisons], positions)
        return floats(_GRID[tails.reshape(contrasts.size, -1).argmax(axis=1)])

    def _lowest_plausible_contrasts(
        self, comparisons: Array, positions: Array, max_contrasts: Array
    ) -> Array:
        """Return about the smallest plausible contrast at each position, capped at `max_contrasts`."""
        min_contrasts = self.tail.box.min_contrast[comparisons]
        tolerance = self.tolerance[comparisons]
        span = np.maximum(max_contrasts - min_contrasts, tolerance)

        # The solver needs a positive unknown, so it works with the rise above the minimum.
        def log_excess(rise: Array) -> Array:
            tails = self._tail_at(comparisons, min_contrasts + rise, positions)
            return floats(np.log(tails / self.test_eps))

        precision = _SOLVER_FRACTION * tolerance / span
        rise = bracket_root(log_excess, span, limit=span, tolerance=precision).above
        return floats(np.minimum(min_contrasts + rise, max_contrasts))

    def _prove_or_object(
        self, comparisons: Array, limits: Array, nearby_contrasts: Array
    ) -> Array:
        """Try to prove that nothing is plausible on the curves at the proposed limits.

        The result has an entry for every comparison of the batch. Where the proof fails, it
        is a position that is plausible on the curve at the nearby contrast. Elsewhere it is NaN.

        Cells are halved until they are ruled out or give such a position. The nearby contrast
        is above the limit, so a cell that is small enough does one or the other.
        """
        objections = np.full(limits.size, np.nan)
        cells = np.tile([_GRID[:-1], _GRID[1:]], comparisons.size)  # starts, then stops
        comparisons = np.repeat(comparisons, _GRID.size - 1)
        while comparisons.size:
            bounds = bound_tail_on_cells(
                self.tail, comparisons, limits[comparisons], cells
            )
            ruled_out = bounds <= self.test_eps
            comparisons = comparisons[~ruled_out]
            starts, stops = cells[:, ~ruled_out]

            # Object with the most plausible of a comparison's midpoints, if any is plausible.
            middles = (starts + stops) / 2
            tails = self._tail_at(comparisons, nearby_contrasts[comparisons], middles)
            largest_tails = np.zeros(limits.size)
            np.maximum.at(largest_tails, comparisons, tails)
            objects = (tails > self.test_eps) & (tails == largest_tails[comparisons])
            np.fmin.at(objections, comparisons[objects], middles[objects])

            # Go on with both halves of each cell whose comparison has no objection yet.
            undecided = np.tile(np.isnan(objections[comparisons]), 2)
            cells = np.hstack([[starts, middles], [middles, stops]])[:, undecided]
            comparisons = np.tile(comparisons, 2)[undecided]
        return objections

    def _tail_at(self, comparisons: Array, contrasts: Array, positions: Array) -> Array:
        """Return G at the points with these contrasts and positions."""
        rates1, rates2 = self.tail.box.take(comparisons).curve(contrasts, positions)
        return self.tail(comparisons, rates1, rates2)
