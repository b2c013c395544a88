"""Compare any two independent samples, by combining a p-value from each."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.contrast import ContrastMethod, least_contrast
from catoni_cli.intervals.inversion import normal_quantile
from catoni_cli.intervals.method import EndFamily
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.two_samples import TwoSamples
from catoni_cli.model.level import Level
from catoni_cli.model.working import DERIVED, Working
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.solve import crossing

_NODES = 400
# The midpoint rule's relative error is a hundred times smaller.
_QUADRATURE_SLACK = 1e-4
_SMALLEST_LEVEL = 1e-200  # below it, the arc's own levels would underflow
_TOLERANCE = 0.006  # of an end's distance from the estimate, which is half the width
_FIRST_STRETCHES = 12
_MOST_SPLITS = 8
_MOST_ROUNDS = 14
_MOST_POINTS = 2000


def _normal_tail(scores: Array) -> Array:
    return floats([math.erfc(score / math.sqrt(2)) / 2 for score in scores.tolist()])


class Arc(NamedTuple):
    """Two normal scores, moved by the offsets and cut at 0, fall outside it rarely."""

    first_offset: float
    second_offset: float
    radius: float

    def levels(self, angles: Array) -> tuple[Array, Array]:
        """-log of each sample's failure probability at these points of the arc."""
        first = _normal_tail(self.radius * np.cos(angles) - self.first_offset)
        second = _normal_tail(self.radius * np.sin(angles) - self.second_offset)
        return -np.log(first), -np.log(second)


@lru_cache(maxsize=256)
def arc_for(n1: float, n2: float, offset: float, eps: float) -> Arc:
    first, second = (offset * math.sqrt(n / (n1 + n2)) for n in (n2, n1))
    step = math.pi / 2 / _NODES
    angles = (np.arange(_NODES) + 0.5) * step

    def log_outside(radius: Array) -> Array:
        across, along = radius * np.sin(angles), radius * np.cos(angles)
        density = np.exp(-((across - first) ** 2) / 2) / math.sqrt(math.tau)
        under = step * (density * along * _normal_tail(along - second)).sum()
        below_zero, past_first, past_second = _normal_tail(
            np.r_[first, radius - first, radius - second]
        )
        return floats(np.log(under + past_first + below_zero * past_second))

    target = math.log(eps) - _QUADRATURE_SLACK
    start = offset + max(normal_quantile(eps), 0.1)
    found = crossing(
        lambda r: target - log_outside(r), start, tolerance=1e-7, stride=1.1
    )
    return Arc(first, second, float(found.above))


class Combined(ContrastMethod):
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

    def lower_end(self, first: Samples, second: Samples, level: Level) -> float:
        arc = self._arc(first.n.item(), second.n.item(), level)
        if arc is not None:
            lower = self.base.end_family(first, 1, level)
            negated_upper = self.base.end_family(second, -1, level)
            centres = self.base.centre(first.low), self.base.centre(second.high)
            centre = float(least_contrast(*centres, self.ratio))
            return _least_along(arc, lower, negated_upper, self.ratio, centre)
        each = level.for_each_of_two()
        own, other = (
            self.base.checked_ends(first, each),
            self.base.checked_ends(second, each),
        )
        return float(least_contrast(own.lower, other.upper, self.ratio)[0])

    def working(self, data: TwoSamples, level: Level) -> Working:
        numbers = dict(super().working(data, level).numbers)
        n1, n2 = data.sizes[0].tolist()
        if arc := self._arc(n1, n2, level):
            numbers |= {
                "d1": arc.first_offset,
                "d2": arc.second_offset,
                "r": arc.radius,
            }
        return Working(self, numbers)

    def _arc(self, n1: float, n2: float, level: Level) -> Arc | None:
        """None where the single corner serves."""
        offset = self.base.arc_offset(min(n1, n2))
        if offset is None or level.per_end < _SMALLEST_LEVEL:
            return None
        arc = arc_for(n1, n2, offset, level.per_end)
        firsts, seconds = arc.levels(floats([0, math.pi / 2]))
        reaches = self.base.has_end(n1, 1, firsts[0]) and self.base.has_end(
            n2, -1, seconds[1]
        )
        return arc if reaches else None


@quiet
def _least_along(
    arc: Arc, lower: EndFamily, negated_upper: EndFamily, ratio: bool, centre: float
) -> float:
    """Both ends rise along the arc, so a stretch is bounded by the first's start and the second's end."""
    angles = lowers = uppers = np.empty(0)
    new = np.linspace(0, math.pi / 2, _FIRST_STRETCHES + 1)
    for _ in range(_MOST_ROUNDS):
        first_levels, second_levels = arc.levels(new)
        order = np.argsort(np.r_[angles, new])
        angles = np.r_[angles, new][order]
        lowers = np.r_[lowers, lower(first_levels)][order]
        uppers = np.r_[uppers, -negated_upper(second_levels)][order]
        bounds = least_contrast(lowers[:-1], uppers[1:], ratio)
        attained = least_contrast(lowers, uppers, ratio)
        least = attained.min()
        distance = min(abs(centre - least), least) if ratio else abs(centre - least)
        goal = least - _TOLERANCE * distance
        loose = np.flatnonzero(bounds < goal)
        if not loose.size or angles.size > _MOST_POINTS:
            break
        # A stretch's bound is below its own ends by an amount that falls with its length.
        own = np.minimum(attained[loose], attained[loose + 1])
        splits = np.nan_to_num(np.ceil((own - bounds[loose]) / (own - goal)), nan=2)
        cuts = [
            np.linspace(angles[at], angles[at + 1], int(count), endpoint=False)[1:]
            for at, count in zip(loose, np.clip(splits, 2, _MOST_SPLITS), strict=True)
        ]
        new = np.concatenate(cuts)
    return float(bounds.min())
