"""Find lower confidence limits for E X / E Y in many samples of pairs at once.

X is at least a >= 0, and Y is from 0 to b. If the true ratio is r, then X - r Y has mean 0 and is
at least a - r b. Gaffke's p-value for that is the probability that a random weighted average
of the X_i - r Y_i, together with one extra term a - r b, is at most 0. It rises with r, and
the lower limit is the r at which it reaches the failure probability.

A log level is -log of a failure probability. See `gaffke-ratio` in docs/theorems/comparisons.md.
"""

from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.batches import batch_by_width, indices_by_label
from catoni_cli.intervals.inversion import (
    LEVEL_OF_ONE_HALF,
    MAX_ERRORS_PAST_ESTIMATE,
    find_rejection_distance,
    rough_normal_score,
)
from catoni_cli.intervals.pairs.paired_samples import PairedSamples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.ratio_assumptions import denominator_of
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.blocks import parallel_map, split_into_blocks
from catoni_cli.numerics.exponential_sums import log_probability_negative
from catoni_cli.numerics.pair_cells import PairCells, condense_pairs

# A long sample is condensed: its pairs of high leverage are kept, and the others are
# summarised in the cells of a grid. The grid gets finer with its "rarity", which is this
# times the log level, so that the test is almost linear across any cell.
_RARITY_PER_LOG_LEVEL = 1000
# The fraction of -log p that is given up for that approximation. It loses part of each cell's
# fourth moment, which raises -log p by about 1e-6 of itself if all the spread lies at the
# edges of one cell.
_CELL_SLACK = 1e-5
_LONG_LIMITS_AT_ONCE = 16  # limits of one long sample, in one parallel job
_SMALLEST_START = 1e-305  # the smallest distance that the solver tries


class _PairTable(NamedTuple):
    """The pairs behind a batch of limits, with one row for each limit."""

    # The shape is (2, rows, columns), X before Y. Short rows are padded with (0, 0), which
    # changes no p-value. A condensed sample has a single row, which serves all its limits.
    pairs: Array
    counts: Array | None  # how many equal pairs each entry stands for; None for one
    cells: PairCells | None = None  # the other pairs of a condensed sample


class RatioInversion:
    """Samples of pairs, prepared so that their limits can be found at many levels.

    No value may be missing. `max_log_level` is roughly the largest log level that will be
    asked for, and sets how finely long samples are condensed.
    """

    def __init__(
        self, data: PairedSamples, assumptions: Assumptions, max_log_level: float
    ) -> None:
        self.data = data
        # By sign, the least numerator and the largest denominator: the a and b above. For
        # E Y / E X, the two columns change places, and so do their ranges.
        of_x, of_y = assumptions, denominator_of(assumptions)
        self._worst_pair = {1: (of_x.low, of_y.high), -1: (of_y.low, of_x.high)}
        self._column_counts = np.diff(data.offsets)
        rarity = _RARITY_PER_LOG_LEVEL * max(max_log_level, 4)
        self._is_long = self._column_counts > 2 * rarity
        self._condensed = {
            index: _condense(data.take(np.array([index])), rarity)
            for index in np.flatnonzero(self._is_long).tolist()
        }

    @quiet
    def lower_limits(
        self, sample_indices: Array, sign: int, log_levels: Array, tolerance: float
    ) -> Array:
        """Return lower limits for E X / E Y if `sign` is 1, and for E Y / E X if it is -1.

        There is one for each entry of `sample_indices`, at its own log level. A sample may
        be named more than once. `tolerance` is the solver's relative tolerance.
        """
        limits = np.empty(sample_indices.size)

        def run_job(positions: Array) -> None:
            limits[positions] = self._solve(
                sample_indices[positions], sign, log_levels[positions], tolerance
            )

        parallel_map(run_job, self._jobs(sample_indices))
        return limits

    def log_p_values(self, sample_indices: Array, r: Array, sign: int) -> Array:
        """Return the log p-value of each trial ratio `r`. `sign` is as for `lower_limits`."""
        log_p = np.empty(sample_indices.size)

        def run_job(positions: Array) -> None:
            table = self._pair_table(sample_indices[positions])
            log_p[positions] = self._log_p_values(table, sign, r[positions])

        parallel_map(run_job, self._jobs(sample_indices))
        return log_p

    def _jobs(self, sample_indices: Array) -> list[Array]:
        """Split the positions into jobs: short samples of similar length, or one long sample."""
        is_long = self._is_long[sample_indices]
        short_positions = np.flatnonzero(~is_long)
        long_positions = np.flatnonzero(is_long)
        short_lengths = self._column_counts[sample_indices[short_positions]]
        jobs = [short_positions[batch] for batch in batch_by_width(short_lengths)]
        for same_sample in indices_by_label(sample_indices[long_positions]):
            jobs += split_into_blocks(long_positions[same_sample], _LONG_LIMITS_AT_ONCE)
        return jobs

    def _log_p_values(self, table: _PairTable, sign: int, r: Array) -> Array:
        """Return the log p-value of each row of one job, at its trial ratio."""
        terms, counts = self._test_terms(table, sign, r)
        # The range alone rules out r <= a / b. Such a row has no negative term, which
        # `log_probability_negative` needs, so it gets dummy terms and a p-value of 0.
        possible = terms[:, -1] < 0
        terms[~possible] = -1
        slack_factor = 1 if table.cells is None else 1 - _CELL_SLACK
        log_p = slack_factor * log_probability_negative(terms, counts)
        return np.where(possible, log_p, -np.inf)

    def _pair_table(self, sample_indices: Array) -> _PairTable:
        """Return the pairs of one job's samples."""
        if self._is_long[sample_indices[0]]:
            return self._condensed[sample_indices.item(0)]
        data = self.data
        lengths = self._column_counts[sample_indices, None]
        columns = np.arange(lengths.max())
        # The padding reads the batch's first pair, and is then multiplied by 0.
        is_real = columns < lengths
        sources = (data.offsets[sample_indices, None] + columns) * is_real
        counts = None if data.counts is None else data.counts[sources] * is_real
        return _PairTable(data.lowest.take(sources, axis=1) * is_real, counts)

    def _test_terms(
        self, table: _PairTable, sign: int, r: Array
    ) -> tuple[Array, Array | None]:
        """Return the terms of the test in a row for each r, and their counts.

        They are the X - r Y, followed by the extra term a - r b. If `sign` is -1, X and Y
        change places.
        """
        numerators, denominators = table.pairs[::sign]
        low, high = self._worst_pair[sign]
        extra_term = (low - r * high)[:, None]
        terms = numerators - r[:, None] * denominators
        if table.counts is None:
            return np.hstack([terms, extra_term]), None
        counts = np.broadcast_to(table.counts, terms.shape)
        if table.cells is not None:
            x_factor, y_factor = (np.ones(r.size), -r)[::sign]
            cell_terms, cell_counts = table.cells.gauss_rule(
                x_factor, y_factor, extra_term
            )
            terms = np.hstack([terms, cell_terms])
            counts = np.hstack([counts, cell_counts])
        terms = np.hstack([terms, extra_term])
        return terms, np.hstack([counts, np.ones_like(extra_term)])

    def _solve(
        self, sample_indices: Array, sign: int, log_levels: Array, tolerance: float
    ) -> Array:
        """Return the lower limits of one job.

        The search is over t > 0, where r = origin * exp(-t) and the origin is above the
        estimate. It stops at an r that the test rejects, which is on the safe side.
        """
        table = self._pair_table(sample_indices)
        n = self.data.n[sample_indices]
        low, high = self._worst_pair[sign]

        # The estimate counts the extra pair (a, b), which keeps its denominator above 0.
        numerator, denominator = self.data.means[::sign, sample_indices]
        numerator = numerator + low / n
        denominator = denominator + high / n
        estimate = numerator / denominator
        # A rough standard error of its log, which only guides the search.
        residuals, counts = self._test_terms(table, sign, estimate)
        weights = 1 if counts is None else counts
        squares = (residuals / numerator[:, None]) ** 2 * weights
        log_error = np.sqrt(1 + np.nan_to_num(squares.sum(axis=1))) / n

        # At a failure probability above 1/2, a lower limit lies above the estimate, so the
        # origin must be well above that.
        above_one_half = log_levels < LEVEL_OF_ONE_HALF
        origin_to_estimate = (
            np.where(above_one_half, MAX_ERRORS_PAST_ESTIMATE, 1) * log_error
        )
        origin = estimate * np.exp(origin_to_estimate)
        estimate_to_limit = np.where(
            above_one_half, 0, rough_normal_score(log_levels) * log_error
        )
        guess = origin_to_estimate + estimate_to_limit + 1 / n
        # A numerator of 0 makes r = 0 at every t, so there is nothing to search for.
        guess = np.where(numerator > 0, guess, _SMALLEST_START)

        def log_p_values(t: Array) -> Array:
            return self._log_p_values(table, sign, origin * np.exp(-t))

        t = find_rejection_distance(log_p_values, log_levels, guess, tolerance)
        return floats(np.fmax(origin * np.exp(-t), low / high))


def _condense(sample: PairedSamples, rarity: float) -> _PairTable:
    """Reduce one long sample to its pairs of high leverage, and grid cells for the others."""
    kept, cells = condense_pairs(sample.lowest, sample.counts, rarity)
    counts = np.ones(kept.size) if sample.counts is None else sample.counts[kept]
    return _PairTable(sample.lowest[:, None, kept], counts[None], cells)
