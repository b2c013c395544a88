"""The least contrast that the data do not rule out: found on a grid, then proved."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from catoni_cli.intervals.batches import batches
from catoni_cli.intervals.unconditional.box import DIFFERENCE, RATIO, Box, Scale
from catoni_cli.intervals.unconditional.ceiling import ceilings
from catoni_cli.intervals.unconditional.ordering import Counts, Ordering
from catoni_cli.intervals.unconditional.quantiles import highest_rate, lowest_rate
from catoni_cli.intervals.unconditional.tail import Tail
from catoni_cli.numerics.arrays import PAD, Array, floats, quiet, require
from catoni_cli.numerics.solve import crossing

_BOX_SHARE = 0.01  # of eps, spent on the chance that the box misses the true rates
_BOX_SIDES = 4
# Of this end's distance from the centre, which is about half of the interval's width.
_TOLERANCE = 0.002
_ROOT_SHARE = 1 / 8  # of the tolerance, lost in solving for a contrast
_GRID = np.linspace(0, 1, 17)  # places on a curve; often its cells need no splitting


@quiet
def lower_ends(
    pairs: Sequence[tuple[Counts, Counts]], eps: float, *, ratio: bool
) -> Array:
    """For each pair, a lower bound on p1 - p2, or p1 / p2, that fails with chance at most `eps`.

    It is never above the least contrast at a point of the box where G exceeds what is
    left of `eps`, and is within 0.5% of the interval's width of it (in logs, for a
    ratio). It holds whichever values are unknown. Checked for 1e-12 <= eps <= 1/2 and
    for samples of up to 1e7 values.

    >>> lower_ends([(Counts(70, 56), Counts(80, 48))], 0.025, ratio=False).round(2)
    array([0.05])
    """
    require(0 < eps <= 0.5, "eps must be above 0 and at most 1/2 for each end")
    for sample in chain(*pairs):
        fits = sample.n >= 1 and 0 <= sample.ones <= sample.most_ones <= sample.n
        require(fits, "a sample needs a value, and counts between 0 and its size")

    # A ratio's end is 0 where the first sample has no ones.
    ends = dict.fromkeys(pairs, 0.0)
    sought = [pair for pair in ends if pair[0].ones or not ratio]
    # A comparison's tables are as long as its likely counts are many.
    widths = np.array(
        [math.isqrt(one.n + two.n) + one.unknown + two.unknown for one, two in sought]
    )
    for places in batches(widths):
        batch = [sought[at] for at in places]
        found = _scaled_ends(batch, eps, RATIO if ratio else DIFFERENCE)
        found = np.exp(found) if ratio else np.maximum(found, -1)
        ends.update(zip(batch, found, strict=True))
    return floats([ends[pair] for pair in pairs])


def _scaled_ends(
    pairs: Sequence[tuple[Counts, Counts]], eps: float, scale: Scale
) -> Array:
    (n1, ones1, unknown1), (n2, ones2, unknown2) = np.array(pairs).transpose(1, 2, 0)
    side = _BOX_SHARE * eps / _BOX_SIDES
    level = eps - _BOX_SHARE * eps
    box = Box(
        scale,
        low1=lowest_rate(n1, ones1, side),
        high1=highest_rate(n1, ones1 + unknown1, side),
        low2=lowest_rate(n2, ones2, side),
        high2=highest_rate(n2, ones2 + unknown2, side),
    )
    # G is at least the product of the samples' own tails, which is eps at these rates.
    # So no larger contrast is needed, which spares most of a box that unknowns widen.
    plausible = scale.contrast(
        lowest_rate(n1, ones1, math.sqrt(eps)),
        highest_rate(n2, ones2 + unknown2, math.sqrt(eps)),
    )
    tail = Tail([Ordering(*pair, eps, scale) for pair in pairs], box.up_to(plausible))

    # At `level`, because at eps = 1/2 the ordering's own reach is 0.
    seen = [Ordering(*pair, level, scale).observed() for pair in pairs]
    reach = np.concatenate([np.hypot(one.reach, two.reach) for one, two in seen])
    # PAD covers the rounding of points on a curve.
    return _Search(tail, level, _TOLERANCE * reach).proved_ends(plausible) - PAD


@dataclass(frozen=True)
class _Search:
    """A point of a box is plausible if G is above `level` there.

    `owners` says which comparison each place, cell or contrast belongs to.
    """

    tail: Tail
    level: float
    tolerance: Array

    def proved_ends(self, plausible: Array) -> Array:
        """Contrasts with no plausible point below them, given those of plausible points."""
        least, ends = self.tail.box.least_contrast, np.empty(plausible.size)
        owners = np.arange(plausible.size)
        each = np.repeat(owners, _GRID.size)
        chances = self._chances(each, plausible[each], np.tile(_GRID, owners.size))
        places = _GRID[chances.reshape(owners.size, -1).argmax(axis=1)]
        while owners.size:
            plausible[owners] = self._least_plausible(owners, places, plausible[owners])
            ends[owners] = np.maximum(plausible - self.tolerance, least)[owners]
            owners = owners[ends[owners] > least[owners]]
            # A failed proof finds a plausible point here, so every round gains ground.
            plausible[owners] -= self.tolerance[owners] / 2
            objections = self._objections(owners, ends, plausible)
            owners = np.flatnonzero(~np.isnan(objections))
            places = objections[owners]
        return ends

    def _least_plausible(self, owners: Array, places: Array, most: Array) -> Array:
        """About the least contrast that is plausible at each place, or else `most`."""
        least, tolerance = self.tail.box.least_contrast[owners], self.tolerance[owners]
        span = np.maximum(most - least, tolerance)

        def excess(rise: Array) -> Array:
            return floats(
                np.log(self._chances(owners, least + rise, places) / self.level)
            )

        precision = _ROOT_SHARE * tolerance / span
        rise = crossing(excess, span, limit=span, tolerance=precision).above
        return floats(np.minimum(least + rise, most))

    def _objections(self, owners: Array, ends: Array, nearby: Array) -> Array:
        """NaN once all of the curve at an end is ruled out, or a plausible place at `nearby`.

        As `nearby` is above the end, a cell that is small enough gives one or the other.
        """
        places = np.full(ends.size, np.nan)
        cells = np.tile([_GRID[:-1], _GRID[1:]], owners.size)
        owners = np.repeat(owners, _GRID.size - 1)
        while owners.size:
            ruled_out = ceilings(self.tail, owners, ends[owners], cells) <= self.level
            owners, (starts, stops) = owners[~ruled_out], cells[:, ~ruled_out]
            middles = (starts + stops) / 2
            chances = self._chances(owners, nearby[owners], middles)
            highest = np.zeros(ends.size)
            np.maximum.at(highest, owners, chances)
            best = (chances > self.level) & (chances == highest[owners])
            np.fmin.at(places, owners[best], middles[best])
            undecided = np.tile(np.isnan(places[owners]), 2)
            cells = np.hstack([[starts, middles], [middles, stops]])[:, undecided]
            owners = np.tile(owners, 2)[undecided]
        return places

    def _chances(self, owners: Array, contrasts: Array, places: Array) -> Array:
        return self.tail(owners, *self.tail.box.take(owners).curve(contrasts, places))
