"""Compare any two independent samples, by combining a p-value from each."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss

from catoni_cli.intervals.comparing.contrast import FromEnds, rough_contrast
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.method import EndFamily
from catoni_cli.model.level import Level
from catoni_cli.model.working import DERIVED, Working
from catoni_cli.numerics.arrays import Array, Numbers, floats, quiet
from catoni_cli.numerics.blocks import blocks
from catoni_cli.numerics.normal import level_of, normal_quantile, normal_tail
from catoni_cli.numerics.solve import crossing

_NODES, _WEIGHTS = leggauss(32)
# The Gauss rule's relative error is over a hundred times smaller.
_QUADRATURE_SLACK = 1e-4
_SMALLEST_LEVEL = 1e-200  # below it, the arc's own levels would underflow
_TOLERANCE = 0.0045  # of the interval's width
_FIRST_STRETCHES = 8
_MOST_SPLITS = 8
_MOST_ROUNDS = 14
_MOST_POINTS = 2000
_COMPARISONS_AT_ONCE = 2000


class Arcs(NamedTuple):
    """Two normal scores, moved by the offsets and cut at 0, fall outside an arc rarely."""

    first_offset: Array
    second_offset: Array
    radius: Array

    def take(self, places: Array) -> "Arcs":
        return Arcs(*(part[places] for part in self))

    def scores(self, angles: Numbers) -> tuple[Array, Array]:
        """Each sample's normal score, at one point of each arc."""
        return (
            self.radius * np.cos(angles) - self.first_offset,
            self.radius * np.sin(angles) - self.second_offset,
        )


def arcs_for(n1: Array, n2: Array, offset: Array, eps: float) -> Arcs:
    first, second = (offset * np.sqrt(n / (n1 + n2)) for n in (n2, n1))
    angles, weights = (_NODES[:, None] + 1) * math.pi / 4, _WEIGHTS * math.pi / 4

    def log_outside(radius: Array) -> Array:
        across, along = radius * np.sin(angles), radius * np.cos(angles)
        density = np.exp(-((across - first) ** 2) / 2) / math.sqrt(math.tau)
        under = weights @ (density * along * normal_tail(along - second))
        below_zero, past_first, past_second = normal_tail(
            floats([first, radius - first, radius - second])
        )
        return floats(np.log(under + past_first + below_zero * past_second))

    target = math.log(eps) - _QUADRATURE_SLACK
    start = offset + max(normal_quantile(eps), 0.1)
    found = crossing(
        lambda r: target - log_outside(r), start, tolerance=1e-10, stride=1.1
    )
    return Arcs(first, second, found.above)


class Combined(FromEnds):
    method = "combined"
    idea = (
        "Two independent samples are rarely both far off, so allow each to be off by "
        "as much as the other's luck leaves, and take the worst split."
    )
    statement = (
        "the lower end is the least, over 0 <= t <= pi/2, of the contrast between the first "
        "sample's lower end at failure probability Phi({d1} - {r} cos t) and the second's "
        "upper end at Phi({d2} - {r} sin t); where a method or a sample's size allows no "
        "more, each just gets 1 - sqrt(1 - {eps1}). The upper end mirrors it"
    )
    source = DERIVED

    def worst_ends(self, data: TwoSamples, level: Level) -> Array:
        ends = np.empty((2, len(data)))
        for batch in blocks(np.arange(len(data)), _COMPARISONS_AT_ONCE):
            served, arcs = self._arcs(data.sizes[batch], level)
            on_arc, at_corner = batch[served], np.delete(batch, served)
            if on_arc.size:
                ends[:, on_arc] = self._along_arcs(data, on_arc, arcs, level)
            if at_corner.size:
                ends[:, at_corner] = self.own_ends(data.take(at_corner), level)
        return ends

    def working(self, data: TwoSamples, level: Level) -> Working:
        numbers = dict(super().working(data, level).numbers)
        served, arcs = self._arcs(data.sizes[:1], level)
        if served.size:
            numbers |= {
                "d1": arcs.first_offset.item(),
                "d2": arcs.second_offset.item(),
                "r": arcs.radius.item(),
            }
        return Working(self, numbers)

    def _arcs(self, sizes: Array, level: Level) -> tuple[Array, Arcs]:
        """The places of the comparisons that have an arc, and their arcs."""
        distinct, index = np.unique(sizes, axis=0, return_inverse=True)
        offsets = floats(
            [self.base.arc_offset(min(pair)) or 0 for pair in distinct.tolist()]
        )
        usable = (offsets > 0) & (level.per_end >= _SMALLEST_LEVEL)
        n1, n2 = distinct.T
        arcs = arcs_for(n1, n2, offsets, max(level.per_end, _SMALLEST_LEVEL))
        deepest1, deepest2 = level_of(arcs.radius - floats(arcs[:2]))
        for at in np.flatnonzero(usable):
            usable[at] = self.base.has_end(
                n1.item(at), 1, deepest1.item(at)
            ) and self.base.has_end(n2.item(at), -1, deepest2.item(at))
        served = np.flatnonzero(usable[index.ravel()])
        return served, arcs.take(index.ravel()[served])

    @quiet
    def _along_arcs(
        self, data: TwoSamples, places: Array, arcs: Arcs, level: Level
    ) -> Array:
        first, lower = self._side(data.arms, data.firsts[places], 1, level)
        second, upper = self._side(data.arms, data.seconds[places], -1, level)
        centres = rough_contrast(first, second, self.ratio)
        return _least_along(arcs, lower, upper, self.ratio, centres)

    def _side(
        self, arms: Any, wanted: Array, sign: int, level: Level
    ) -> tuple[Array, EndFamily]:
        """For one arm of each comparison: its centre, and its lower (sign 1) or upper ends."""
        used, members = np.unique(wanted, return_inverse=True)
        own = arms.take(used)
        # First, since finding a centre may reorder the values.
        centres = self.base.centre(own.low if sign > 0 else own.high)
        family = self.base.end_family(own, sign, level)

        def ends(owners: Array, scores: Array) -> Array:
            # Comparisons with one baseline often ask it the same. Complex numbers sort as pairs.
            asked, index = np.unique(members[owners] + 1j * scores, return_inverse=True)
            return sign * floats(family(asked.real.astype(int), asked.imag)[index])

        return centres[members], ends


def _least_along(
    arcs: Arcs, lower: EndFamily, upper: EndFamily, ratio: bool, centres: Array
) -> Array:
    """Both ends rise along an arc, so a stretch is bounded by the first's start and the second's end."""

    def points(owners: Array, angles: Array) -> Array:
        first, second = arcs.take(owners).scores(angles)
        return floats([angles, lower(owners, first), upper(owners, second)])

    # The interval's other end lies past its centre, and past the mirror image of a point of the arc.
    owners = np.arange(centres.size)
    first, second = np.maximum(-floats(arcs.scores(math.pi / 4)), -floats(arcs[:2]))
    mirrored = rough_contrast(lower(owners, first), upper(owners, second), ratio)
    inside = np.fmax(centres, mirrored)

    # Each stretch has an owner, and at its start and its stop an angle and both ends.
    tips = points(np.tile(owners, 2), np.repeat([0, math.pi / 2], owners.size))
    starts, stops = np.hsplit(tips, 2)
    splits = np.full(owners.size, _FIRST_STRETCHES)
    least, lowest = np.full((2, owners.size), np.inf)
    ends = np.full((2, owners.size), np.nan)
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        piece = np.arange(splits.sum()) - np.repeat(np.cumsum(splits) - splits, splits)
        owners, starts, stops, splits = (
            np.repeat(part, splits, axis=-1) for part in (owners, starts, stops, splits)
        )
        cuts = np.flatnonzero(piece)
        angles = starts[0] + (stops[0] - starts[0]) * piece / splits
        starts[:, cuts] = stops[:, cuts - 1] = points(owners[cuts], angles[cuts])

        bounds = rough_contrast(starts[1], stops[2], ratio)
        attained = np.minimum(
            *(rough_contrast(at[1], at[2], ratio) for at in (starts, stops))
        )
        np.minimum.at(least, owners, attained)
        # A ratio's end may be inverted, so it takes the width as a share of the larger end.
        width = np.abs(least * (1 - least / inside) if ratio else inside - least)
        goals = (least - _TOLERANCE * width)[owners]
        may_go_on = (np.bincount(owners)[owners] < _MOST_POINTS) & (rounds_left > 0)
        loose = (bounds < goals) & may_go_on
        np.minimum.at(lowest, owners[~loose], bounds[~loose])
        worst = np.flatnonzero(~loose & (bounds == lowest[owners]))
        worst = worst[np.unique(owners[worst], return_index=True)[1]]
        ends[:, owners[worst]] = starts[1, worst], stops[2, worst]
        if not loose.any():
            break
        # A stretch's bound is below its own ends by an amount that falls with its length.
        needed = np.nan_to_num(np.ceil((attained - bounds) / (attained - goals)), nan=2)
        splits = np.clip(needed[loose], 2, _MOST_SPLITS).astype(int)
        owners, starts, stops = owners[loose], starts[:, loose], stops[:, loose]
    return floats(ends)
