"""Invert Gaffke's test of X - r Y for r, in many samples at once."""

from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.batches import batches, places_of_each
from catoni_cli.intervals.inversion import (
    ABOVE_ONE_HALF,
    FURTHEST,
    rejection_point,
    rough_score,
)
from catoni_cli.intervals.pairs.paired_samples import PairedSamples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.blocks import blocks, in_parallel
from catoni_cli.numerics.exponential_sums import log_chance_negative
from catoni_cli.numerics.pair_cells import PairCells, condensed_pairs

_RARITY_PER_LEVEL = 1000  # so the test is all but linear across any cell
# A share of log p. Gauss's rule loses part of each cell's fourth moment, which raises
# -log p by about 1e-6 of itself if all the spread lies at the edges of one cell.
_CELL_SLACK = 1e-5


class _Tests(NamedTuple):
    """One row for each end sought. Pairs of zeros pad a short row."""

    pairs: Array
    counts: Array | None
    cells: PairCells | None = None  # the rest of a long sample, which all rows share


class RatioInversion:
    """For samples with nothing filled, at levels up to about `deepest`."""

    def __init__(self, data: PairedSamples, known: Assumptions, deepest: float) -> None:
        self.data, self.low, self.high = data, known.low, known.high
        self.widths = np.diff(data.edges)
        rarity = _RARITY_PER_LEVEL * max(deepest, 4)
        self.long = self.widths > 2 * rarity
        self.condensed = {}
        for at in np.flatnonzero(self.long)[:, None]:
            one = data.take(at)
            exact, cells = condensed_pairs(one.least, one.counts, rarity)
            counts = np.ones(exact.size) if one.counts is None else one.counts[exact]
            self.condensed[at.item()] = _Tests(
                one.least[:, None, exact], counts[None], cells
            )

    @quiet
    def lower_ends(
        self, members: Array, sign: int, levels: Array, tolerance: float
    ) -> Array:
        """Of each member's ratio for sign 1, and of its reciprocal for -1."""
        ends = np.empty(members.size)

        def fill(at: Array) -> None:
            ends[at] = self._solved(members[at], sign, levels[at], tolerance)

        short, long = (np.flatnonzero(self.long[members] == it) for it in (False, True))
        jobs = [short[at] for at in batches(self.widths[members[short]])]
        for alike in places_of_each(members[long]):
            jobs += blocks(long[alike], 16)
        in_parallel(fill, jobs)
        return ends

    def _tests(self, members: Array) -> _Tests:
        if self.long[members[0]]:
            return self.condensed[members.item(0)]
        data, columns = self.data, np.arange(self.widths[members].max())
        used = columns < self.widths[members, None]
        rows = (data.edges[members, None] + columns) * used
        counts = None if data.counts is None else data.counts[rows] * used
        return _Tests(data.least[:, rows] * used, counts)

    def _terms(self, tests: _Tests, sign: int, r: Array) -> tuple[Array, Array | None]:
        """Each X - r Y, and last the least that it could be; with their counts."""
        top, bottom = tests.pairs[::sign]
        floor = (self.low - r * self.high)[:, None]
        terms, counts = top - r[:, None] * bottom, tests.counts
        if counts is None:
            return np.hstack([terms, floor]), None
        counts = np.broadcast_to(counts, terms.shape)
        if tests.cells is not None:
            p, q = (np.ones(r.size), -r)[::sign]
            points, weights = tests.cells.rule(p, q, floor)
            terms = np.hstack([terms, points])
            counts = np.hstack([counts, weights])
        return np.hstack([terms, floor]), np.hstack([counts, np.ones_like(floor)])

    def _solved(
        self, members: Array, sign: int, levels: Array, tolerance: float
    ) -> Array:
        tests, n = self._tests(members), self.data.n[members]
        kept = 1 if tests.cells is None else 1 - _CELL_SLACK
        top, bottom = self.data.middles[::sign, members]
        # The ratio with the added pair (low, high), and the standard error of its log.
        top, bottom = top + self.low / n, bottom + self.high / n
        terms, counts = self._terms(tests, sign, top / bottom)
        squares = (terms / top[:, None]) ** 2 * (1 if counts is None else counts)
        error = np.sqrt(1 + np.nan_to_num(squares.sum(axis=1))) / n
        beyond = np.where(levels < ABOVE_ONE_HALF, FURTHEST, 1) * error
        origin = top / bottom * np.exp(beyond)

        def log_p_values(t: Array) -> Array:
            terms, counts = self._terms(tests, sign, origin * np.exp(-t))
            possible = terms[:, -1] < 0
            terms[~possible] = -1
            return np.where(
                possible, kept * log_chance_negative(terms, counts), -np.inf
            )

        outwards = np.where(levels < ABOVE_ONE_HALF, 0, rough_score(levels) * error)
        start = beyond + outwards + 1 / n
        t = rejection_point(
            log_p_values, levels, np.where(top > 0, start, 1e-305), tolerance
        )
        return floats(np.fmax(origin * np.exp(-t), self.low / self.high))
