"""Find a sample's confidence limits at many normal scores, with about one p-value for each.

A comparison asks each arm for dozens of limits, and solving for one takes about six p-values.
But a limit is a smooth function of its score. So a few are solved for, and a polynomial through
them predicts the others. A prediction is used only if its own p-value confirms it, so a poor
one costs time, and never validity.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from catoni_cli.intervals.method import ARC_OFFSET
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.normal import levels_from_scores, normal_quantile

# A score is rounded up to a multiple of the step, and its limit may be that of a score larger
# again by the slack. At 95% confidence, the two together move a comparison's limit outwards by
# up to about 0.05% of the interval's width.
_SCORE_STEP = 0.0003
_SCORE_SLACK = 0.0011
_MAX_PREDICTIONS = 4  # for one limit, after which it is solved for
_SOLVED_PER_SAMPLE = 5
_SAMPLE_SPACING = 1000  # far more than the range of the scores


@dataclass
class PredictedLimits:
    """The lower confidence limits of a batch of samples, for a quantity that is never negative.

    Attributes:
        solve: takes samples' indices and log levels, and returns their limits. A log level is
            -log of a failure probability.
        log_p_values: takes samples' indices and trial limits, and returns the log p-value of
            each, rounded up. A trial is a valid limit at any log level up to minus that.
        sample_count: the number of samples.
        level: that of the comparison, which says what scores to expect.
    """

    solve: Callable[[Array, Array], Array]
    log_p_values: Callable[[Array, Array], Array]
    sample_count: int
    level: Level
    # The polynomials' errors so far, as a row of places (see `_find`) above a row of errors.
    _errors: Array = field(default_factory=lambda: np.zeros((2, 1)), init=False)

    def at_scores(self, sample_indices: Array, scores: Array) -> Array:
        """Return a limit for each entry of `sample_indices`, at its own normal score or just above."""
        # A baseline is asked for thousands of scores, of which few are distinct once they are
        # rounded up. Each request is packed into one integer, so that np.unique can find those.
        steps = np.ceil(scores / _SCORE_STEP).astype(np.int64)
        requests = steps * self.sample_count + sample_indices
        distinct, request_index = np.unique(requests, return_inverse=True)
        steps, sample_indices = np.divmod(distinct, self.sample_count)
        return floats(self._find(sample_indices, steps * _SCORE_STEP)[request_index])

    @quiet
    def _find(self, sample_indices: Array, scores: Array) -> Array:
        """Return limits whose p-values put them at each score, or within the slack above it."""
        min_levels = levels_from_scores(scores)
        level_ranges = levels_from_scores(scores + _SCORE_SLACK) - min_levels
        middles = scores + _SCORE_SLACK / 2
        # A search asks for scores between its earlier ones, so their errors predict the new
        # ones. The samples' scores are laid end to end, so that one interpolation serves all.
        places = sample_indices * _SAMPLE_SPACING + scores
        aims = middles - np.interp(places, *self._errors)
        limits = np.full(scores.size, np.nan)
        pending = np.arange(scores.size)
        for _ in range(_MAX_PREDICTIONS):
            coefficients = self._coefficients[:, sample_indices[pending]]
            trials = np.exp(
                polynomial.polyval(aims[pending], coefficients, tensor=False)
            )
            # There is no prediction for a sample with a limit of 0, whose log is infinite.
            usable = np.isfinite(trials) & (trials > 0)
            pending, trials = pending[usable], trials[usable]
            attained = -self.log_p_values(sample_indices[pending], trials)
            # How far each trial's own score is above the one asked for, in units of the slack.
            slack_used = (attained - min_levels[pending]) / level_ranges[pending]
            confirmed = (slack_used >= 0) & (slack_used <= 1)
            limits[pending[confirmed]] = trials[confirmed]
            # The polynomial's error changes slowly, so aiming off by as much cancels most of it.
            aims[pending] -= (slack_used - 0.5) * _SCORE_SLACK
            pending = pending[~confirmed]
        missed = np.isnan(limits)
        limits[missed] = self.solve(sample_indices[missed], min_levels[missed])
        errors = np.c_[self._errors, floats([places, middles - aims])[:, ~missed]]
        self._errors = errors[:, errors[0].argsort()]
        return limits

    @cached_property
    def _coefficients(self) -> Array:
        """Each sample's log limit as a polynomial in the score, of shape (powers, samples)."""
        # This is about the range of an arc's scores, if its arms are of similar size.
        lowest, highest = (
            -ARC_OFFSET / np.sqrt(2),
            normal_quantile(self.level.per_limit) + 1,
        )
        # Chebyshev's points keep the error of the polynomial even across that range.
        fractions = (chebyshev.chebpts1(_SOLVED_PER_SAMPLE) + 1) / 2
        scores = lowest + (highest - lowest) * fractions
        limits = self.solve(
            np.tile(np.arange(self.sample_count), scores.size),
            np.repeat(levels_from_scores(scores), self.sample_count),
        )
        to_coefficients = np.linalg.inv(np.vander(scores, increasing=True))
        return floats(to_coefficients @ np.log(limits).reshape(scores.size, -1))
