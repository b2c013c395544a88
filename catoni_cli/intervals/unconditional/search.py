"""The least contrast that the data do not rule out: found on a grid, then proved."""

import math
from dataclasses import dataclass, replace

import numpy as np

from catoni_cli.intervals.unconditional.box import DIFFERENCE, RATIO, Box
from catoni_cli.intervals.unconditional.ceiling import ceilings
from catoni_cli.intervals.unconditional.counts import Counts
from catoni_cli.intervals.unconditional.ordering import Ordering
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
def lower_end(first: Counts, second: Counts, eps: float, *, ratio: bool) -> float:
    """A lower bound on p1 - p2, or p1 / p2, that fails with probability at most `eps`.

    It is never above the least contrast at a point of the box where G exceeds what is
    left of `eps`, and is within 0.5% of the interval's width of it (in logs, for a
    ratio). It holds whichever values are unknown. Checked for 1e-12 <= eps <= 1/2 and
    for samples of up to 1e7 values.

    >>> round(lower_end(Counts(70, 56), Counts(80, 48), 0.025, ratio=False), 2)
    0.05
    """
    require(0 < eps <= 0.5, "eps must be above 0 and at most 1/2 for each end")
    for sample in (first, second):
        fits = sample.n >= 1 and 0 <= sample.ones <= sample.most_ones <= sample.n
        require(fits, "a sample needs a value, and counts between 0 and its size")
    if ratio and first.ones == 0:
        return 0.0

    scale = RATIO if ratio else DIFFERENCE
    side = _BOX_SHARE * eps / _BOX_SIDES
    level = eps - _BOX_SHARE * eps
    box = Box(
        scale,
        low1=lowest_rate(first.n, first.ones, side),
        high1=highest_rate(first.n, first.most_ones, side),
        low2=lowest_rate(second.n, second.ones, side),
        high2=highest_rate(second.n, second.most_ones, side),
    )
    # G is at least the product of the samples' own tails, which is eps at these rates.
    # So no larger contrast is needed, which spares most of a box that unknowns widen.
    plausible = scale.contrast(
        lowest_rate(first.n, first.ones, math.sqrt(eps)),
        highest_rate(second.n, second.most_ones, math.sqrt(eps)),
    )
    box = box.up_to(plausible)

    ordering = Ordering(first, second, eps, scale)
    # At `level`, because at eps = 1/2 the ordering's own reach is 0.
    seen1, seen2 = replace(ordering, eps=level).observed()
    tolerance = _TOLERANCE * np.hypot(seen1.reach, seen2.reach).item()

    search = _Search(Tail(ordering, box), box, level, tolerance)
    # PAD covers the rounding of points on a curve.
    end = search.proved_end(plausible) - PAD
    return math.exp(end) if ratio else max(end, -1.0)


@dataclass(frozen=True)
class _Search:
    """A point of the box is plausible if G is above `level` there."""

    tail: Tail
    box: Box
    level: float
    tolerance: float

    def proved_end(self, plausible: float) -> float:
        """A contrast with no plausible point below it, given that of a plausible point."""
        place: float | None = float(_GRID[np.argmax(self._chances(plausible, _GRID))])
        while place is not None:
            plausible = self._least_plausible(place, plausible)
            end = plausible - self.tolerance
            if end <= self.box.least_contrast:
                return self.box.least_contrast
            # A failed proof finds a plausible point here, so every round gains ground.
            plausible -= self.tolerance / 2
            place = self._objection(end, plausible)
        return end

    def _least_plausible(self, place: float, most: float) -> float:
        """About the least contrast that is plausible at this place, or else `most`."""
        least = self.box.least_contrast
        span = most - least
        if span <= self.tolerance:
            return most

        def excess(rise: Array) -> Array:
            chance = self._chances(least + float(rise), floats([place]))
            return floats(np.log(chance[0] / self.level))

        precision = _ROOT_SHARE * self.tolerance / span
        rise = crossing(excess, span, limit=span, tolerance=precision).above
        return min(least + float(rise), most)

    def _objection(self, end: float, nearby: float) -> float | None:
        """None once all of the curve at `end` is ruled out, or a plausible place at `nearby`.

        As `nearby` is above `end`, a cell that is small enough gives one or the other.
        """
        cells = np.stack([_GRID[:-1], _GRID[1:]])
        while True:
            ruled_out = ceilings(self.tail, self.box, end, cells) <= self.level
            if ruled_out.all():
                return None
            starts, stops = cells[:, ~ruled_out]
            middles = (starts + stops) / 2
            chances = self._chances(nearby, middles)
            if chances.max() > self.level:
                return float(middles[np.argmax(chances)])
            cells = np.hstack([[starts, middles], [middles, stops]])

    def _chances(self, contrast: float, places: Array) -> Array:
        return self.tail(*self.box.curve(contrast, places))
