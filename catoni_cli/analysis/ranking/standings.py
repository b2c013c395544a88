"""Which candidates are ruled out, and how far each can be from the best. Smaller is better."""

from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.ranking.candidates import Candidates
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import Ends
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import ULP, Array, floats, quiet

_PAIRS = 1000  # worked out at most, or one for each candidate; the intervals stand in for the rest


class Standing(NamedTuple):
    ruled_out: Array
    excess: Array


def _least_of_others(values: Array) -> Array:
    first, second = np.argsort(values)[:2]
    return floats(
        np.where(np.arange(values.size) == first, values[second], values[first])
    )


def _excess(gaps: Array) -> Array:
    return np.where(np.isfinite(gaps), np.maximum(gaps, 0.0) * (1 + 2 * ULP), np.nan)


@quiet
def by_intervals(ends: Ends) -> Standing:
    """From intervals that hold together."""
    lower, upper = np.fmax(ends.lower, -np.inf), np.fmin(ends.upper, np.inf)
    return Standing(lower > upper.min(), _excess(upper - _least_of_others(lower)))


@quiet
def by_differences(
    candidates: Candidates, ends: Ends, level: Level, maximize: bool
) -> Standing:
    """Each candidate's paired difference from each leader. `ends` are Gaffke's, and stand in elsewhere."""
    count = ends.estimate.size
    leaders = np.argsort(ends.estimate, kind="stable")[: max(1, _PAIRS // count)]
    leads = np.isin(np.arange(count), leaders)
    # gaps[s, j] bounds mean s - mean j, and back[s, j] the reverse, for each leader j.
    gaps = ends.upper[:, None] - ends.lower[leaders]
    back = ends.upper[leaders] - ends.lower[:, None]
    itself = np.arange(count)[:, None] == leaders
    matters = ~itself if count <= _PAIRS else ~itself & (back >= 0)
    mirrored = leads[:, None] & (np.arange(count)[:, None] < leaders)
    rows, places = np.nonzero(matters & ~mirrored)
    if rows.size:
        firsts, seconds = (
            (leaders[places], rows) if maximize else (rows, leaders[places])
        )
        lower, upper = _differences(
            candidates, firsts, seconds, level.on("upper").shared(count - 1)
        )
        gaps[rows, places], back[rows, places] = upper, -lower
    # Two leaders' difference was worked out once, for both.
    gaps[leaders], back[leaders] = (
        np.minimum(gaps[leaders], back[leaders].T),
        np.minimum(back[leaders], gaps[leaders].T),
    )
    gaps[itself], back[itself] = 0, 0
    followers = _least_of_others(np.where(leads, np.inf, ends.lower))
    worst = np.maximum(gaps.max(axis=1), ends.upper - followers)
    worst[leaders] = back.max(axis=0)
    ruled_out = (back < 0).any(axis=1) | (ends.lower > ends.upper.min())
    ruled_out[leaders] |= (gaps < 0).any(axis=0)
    return Standing(ruled_out, _excess(worst))


def _differences(
    candidates: Candidates, firsts: Array, seconds: Array, level: Level
) -> tuple[Array, Array]:
    method = Gaffke(candidates.units.known.of_differences())
    batches = candidates.differences(firsts, seconds)
    found = (method.checked_ends(samples, level) for samples in batches)
    lower, upper = np.concatenate([[one.lower, one.upper] for one in found], axis=1)
    return lower, upper
