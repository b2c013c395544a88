"""Minimise the contrast of two samples' confidence limits along an arc, from below.

Each angle from 0 to pi/2 on an arc (see `arcs.py`) splits the failure probability between
two samples. It thus gives a lower limit for the first and an upper limit for the second.
The smallest contrast (difference or ratio) of the two is a lower limit for the true contrast.

Both limits rise with the angle. So on a segment of the arc, no contrast is below that of
the first limit at the segment's start and the second at its stop. The search is a branch
and bound on such segments, and stopping it early only widens the interval. See the proof of
`combined` in docs/theorems/comparisons.md.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.comparing.arcs import Arcs
from catoni_cli.intervals.comparing.contrast import float_contrast
from catoni_cli.intervals.method import LimitFamily
from catoni_cli.numerics.arrays import Array, floats

_TOLERANCE = 0.0045  # as a fraction of the interval's width; the docs promise 0.005
_INITIAL_SEGMENTS = 8
# Caps on the work: pieces cut from a segment at once, rounds, and segments on one arc.
_MAX_PIECES = 8
_MAX_ROUNDS = 14
_MAX_SEGMENTS = 2000

# The rows of an array of points on arcs, which has shape (3, points).
_ANGLE, _FIRST_LOWER, _SECOND_UPPER = range(3)


class _Segments(NamedTuple):
    """Segments of arcs: the arc that each lies on, and the points where it starts and stops."""

    arc_indices: Array
    starts: Array
    stops: Array

    def take(self, mask: Array) -> "_Segments":
        return _Segments(
            self.arc_indices[mask], self.starts[:, mask], self.stops[:, mask]
        )

    def split(
        self, piece_counts: Array, points_at: Callable[[Array, Array], Array]
    ) -> "_Segments":
        """Cut each segment into its number of equal pieces, evaluating only the new points."""
        # Each piece begins as a copy of its segment, and is numbered from 0 within it.
        first_pieces = np.cumsum(piece_counts) - piece_counts
        numbers = np.arange(piece_counts.sum()) - np.repeat(first_pieces, piece_counts)
        arc_indices, starts, stops, siblings = (
            np.repeat(array, piece_counts, axis=-1) for array in (*self, piece_counts)
        )
        angles = starts[_ANGLE] + (stops[_ANGLE] - starts[_ANGLE]) * numbers / siblings
        # A new point starts one piece, and stops the piece before it.
        later_pieces = np.flatnonzero(numbers)
        new_points = points_at(arc_indices[later_pieces], angles[later_pieces])
        starts[:, later_pieces] = new_points
        stops[:, later_pieces - 1] = new_points
        return _Segments(arc_indices, starts, stops)


def minimise_along_arcs(
    arcs: Arcs,
    first_lower: LimitFamily,
    second_upper: LimitFamily,
    ratio: bool,
    estimates: Array,
) -> Array:
    """Return, for each arc, two limits whose contrast is at or just below its minimum there.

    `first_lower` and `second_upper` take the indices of arcs and normal scores, and return
    limits. `estimates` are the estimated contrasts, and only scale the tolerance. The result
    has shape (2, arcs): the first samples' lower limits, then the second samples' upper limits.
    """

    def points_at(arc_indices: Array, angles: Array) -> Array:
        first_scores, second_scores = arcs.take(arc_indices).scores(angles)
        lower = first_lower(arc_indices, first_scores)
        upper = second_upper(arc_indices, second_scores)
        return floats([angles, lower, upper])

    def contrast_between(for_first: Array, for_second: Array) -> Array:
        """Take the first sample's limit from some points, and the second's from others."""
        return float_contrast(for_first[_FIRST_LOWER], for_second[_SECOND_UPPER], ratio)

    arc_count = estimates.size
    all_arcs = np.arange(arc_count)

    # The tolerance needs the interval's width, but its upper limit is not known. That lies
    # past the estimate, and past the contrast at the negated scores of the arc's middle.
    mirrored_scores = np.maximum(-floats(arcs.scores(math.pi / 4)), -arcs.offsets)
    mirrored_contrast = float_contrast(
        first_lower(all_arcs, mirrored_scores[0]),
        second_upper(all_arcs, mirrored_scores[1]),
        ratio,
    )
    rough_upper = np.fmax(estimates, mirrored_contrast)

    endpoints = points_at(np.tile(all_arcs, 2), np.repeat([0, math.pi / 2], arc_count))
    segments = _Segments(all_arcs, *np.hsplit(endpoints, 2))
    piece_counts = np.full(arc_count, _INITIAL_SEGMENTS)
    # For each arc: the smallest contrast at any point evaluated, the smallest bound of any
    # finished segment, and the two limits that make that bound. The true minimum lies
    # between that contrast and that bound.
    best_attained = np.full(arc_count, np.inf)
    lowest_bound = np.full(arc_count, np.inf)
    limits = np.full((2, arc_count), np.nan)
    for rounds_left in reversed(range(_MAX_ROUNDS)):
        segments = segments.split(piece_counts, points_at)
        arc_indices, starts, stops = segments
        bounds = contrast_between(starts, stops)
        attained = np.minimum(
            contrast_between(starts, starts), contrast_between(stops, stops)
        )
        np.minimum.at(best_attained, arc_indices, attained)

        goals = _close_enough(best_attained, rough_upper, ratio)[arc_indices]
        has_room = np.bincount(arc_indices)[arc_indices] < _MAX_SEGMENTS
        unfinished = (bounds < goals) & has_room & (rounds_left > 0)
        finished = ~unfinished

        np.minimum.at(lowest_bound, arc_indices[finished], bounds[finished])
        worst = np.flatnonzero(finished & (bounds == lowest_bound[arc_indices]))
        # Where segments of one arc tie, keep the first.
        worst = worst[np.unique(arc_indices[worst], return_index=True)[1]]
        limits[0, arc_indices[worst]] = starts[_FIRST_LOWER, worst]
        limits[1, arc_indices[worst]] = stops[_SECOND_UPPER, worst]
        if not unfinished.any():
            break

        # The gap between a segment's bound and the contrasts at its endpoints shrinks with
        # its length, so this many pieces should bring the bound up to the goal.
        pieces_needed = np.ceil((attained - bounds) / (attained - goals))
        pieces_needed = np.nan_to_num(pieces_needed, nan=2)
        piece_counts = np.clip(pieces_needed[unfinished], 2, _MAX_PIECES).astype(int)
        segments = segments.take(unfinished)
    return floats(limits)


def _close_enough(best_attained: Array, rough_upper: Array, ratio: bool) -> Array:
    """Return how high a segment's bound must be to be within tolerance of the minimum."""
    width = rough_upper - best_attained
    if ratio:
        # A ratio's lower limit may be inverted to make an upper one. So its relative error
        # is held to the width as a fraction of the larger limit.
        width = best_attained * (1 - best_attained / rough_upper)
    return floats(best_attained - _TOLERANCE * np.abs(width))
