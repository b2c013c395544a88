"""Confidence limits from Gaffke's test at many levels, for the cost of about one p-value each.

A comparison of two samples tries many ways to split eps between them (see "`combined`" in
docs/theorems/comparisons.md), so it needs each sample's limit at many failure probabilities. Solving for each
would take many p-values. Instead, the limit is interpolated as a smooth function of the level,
and one p-value then checks that the interpolated limit is valid.

A failure probability is written either as a level L, meaning exp(-L), or as a normal score z,
meaning P(Z > z). Every limit here is a lower limit for the mean of sign * X.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from catoni_cli.intervals.batches import batch_by_width, indices_by_label, width_class
from catoni_cli.intervals.inversion import GaffkeTests, stack_tests
from catoni_cli.intervals.method import ARC_OFFSET, LimitFamily
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import ULP, Array, floats
from catoni_cli.numerics.blocks import parallel_map
from catoni_cli.numerics.normal import levels_from_scores, normal_quantile

# Nine Chebyshev nodes on [0, 1], as a column.
_NODE_FRACTIONS = (1 - np.cos(np.linspace(0, np.pi, 9)))[:, None] / 2
# Relative tolerances: for the two limits that the nodes lie between, and for a limit that has
# to be solved because every guess at it missed.
_SPAN_TOLERANCE = 0.2
_FALLBACK_TOLERANCE = 3e-4
_MAX_GUESSES = 4
# A limit may have a score this much larger than was asked, which makes it slightly wider.
_SCORE_SLACK = 0.001


def build_limit_family(
    samples: Samples,
    sign: int,
    level: Level,
    lower_limits: Callable[..., Array],
    log_p_values: Callable[[GaffkeTests, Array], Array],
) -> LimitFamily:
    """Return a function from samples' indices and normal scores to lower confidence limits.

    Args:
        samples: the samples. Missing values are filled in the way that lowers the limit.
        sign: 1 for lower limits, or -1 for upper limits, negated.
        level: that of the whole comparison, which decides the scores that may be asked for.
        lower_limits: solves for limits, given tests, their levels and a `tolerance`.
        log_p_values: gives the log p-values of tests, at a hypothesised mean for each.
    """
    # A comparison asks for levels at most a few times as large as its own.
    tests = _StackedTests(
        samples.low if sign > 0 else samples.high, sign, level.log + 10
    )
    # The scores that it asks for lie between these two. The shape is (2, samples).
    largest_score = max(normal_quantile(level.per_limit), 0) + 1.5
    outer_scores = floats([[-ARC_OFFSET], [largest_score]]).repeat(len(samples), axis=1)
    highest, lowest = tests.apply_to_all(
        partial(lower_limits, tolerance=_SPAN_TOLERANCE),
        levels_from_scores(outer_scores),
    )
    nodes = highest + _NODE_FRACTIONS * (lowest - highest)  # (9, samples)
    node_scores = _normal_scores(tests.apply_to_all(log_p_values, nodes))
    interpolate = _interpolating_polynomials(node_scores, nodes)

    def limits_at(sample_indices: Array, scores: Array) -> Array:
        # A guess is accepted only if its -log p lies between these, and so is valid.
        min_levels, max_levels = (
            levels_from_scores(scores),
            levels_from_scores(scores + _SCORE_SLACK),
        )
        target_scores = scores + _SCORE_SLACK / 2
        trial_scores = target_scores.copy()
        limits = np.empty(sample_indices.size)
        pending = np.arange(sample_indices.size)
        for _ in range(_MAX_GUESSES):
            indices = sample_indices[pending]
            guesses = interpolate(indices, trial_scores[pending])
            limits[pending] = np.where(np.isfinite(guesses), guesses, lowest[indices])
            reached = -tests.apply(log_p_values, indices, limits[pending])
            accepted = (min_levels[pending] <= reached) & (
                reached <= max_levels[pending]
            )
            pending = pending[~accepted]
            if not pending.size:
                return limits
            # Correct the next guess by the amount by which this one missed.
            reached_scores = _normal_scores(-reached[~accepted])
            trial_scores[pending] += target_scores[pending] - reached_scores
        limits[pending] = tests.apply(
            partial(lower_limits, tolerance=_FALLBACK_TOLERANCE),
            sample_indices[pending],
            min_levels[pending],
        )
        return limits

    return limits_at


class _StackedTests:
    """The tests of many samples, stacked once, so that any of them can be run again in batches."""

    def __init__(self, samples: Samples, sign: int, max_level: float) -> None:
        atoms = [sample.weighted_points(max_level) for sample in samples]
        self._widths = np.array([points.size for points, _ in atoms])
        # Samples share a stack if they have similar widths, and all have counts or all lack them.
        lacks_counts = [counts is None for _, counts in atoms]
        self._stack_keys = 2 * width_class(self._widths) + lacks_counts
        self._row_in_stack = np.empty(len(samples), dtype=int)
        self._stacks: dict[int, GaffkeTests] = {}
        for indices in indices_by_label(self._stack_keys):
            self._row_in_stack[indices] = np.arange(indices.size)
            self._stacks[self._stack_keys[indices[0]]] = stack_tests(
                [atoms[index] for index in indices],
                samples.n[indices],
                samples.mean[indices],
                np.array([sign]),
            )

    def apply(
        self,
        function: Callable[[GaffkeTests, Array], Array],
        sample_indices: Array,
        arguments: Array,
    ) -> Array:
        """Return the function's value for each sample named, at the argument in the same position."""
        results = np.empty(sample_indices.size)

        def run_batch(positions: Array) -> None:
            indices = sample_indices[positions]
            stack = self._stacks[self._stack_keys[indices[0]]]
            tests = stack.take(self._row_in_stack[indices])
            results[positions] = function(tests, arguments[positions])

        jobs = []
        for same_stack in indices_by_label(self._stack_keys[sample_indices]):
            widths = self._widths[sample_indices[same_stack]]
            jobs += [same_stack[batch] for batch in batch_by_width(widths)]
        parallel_map(run_batch, jobs)
        return results

    def apply_to_all(
        self, function: Callable[[GaffkeTests, Array], Array], arguments: Array
    ) -> Array:
        """Return the function's values at a table of arguments, with a column for every sample."""
        sample_indices = np.tile(np.arange(self._widths.size), len(arguments))
        results = self.apply(function, sample_indices, arguments.ravel())
        return results.reshape(arguments.shape)


def _normal_scores(log_p_values: Array) -> Array:
    """Convert log p-values to normal scores, which are kept finite."""
    p_values = np.fmax(np.exp(log_p_values), 1e-300).clip(max=1 - ULP)
    return floats(np.vectorize(normal_quantile)(p_values))


def _interpolating_polynomials(x: Array, y: Array) -> Callable[[Array, Array], Array]:
    """Fit a polynomial through the points (x, y) of each column, by Newton's divided differences.

    The function returned takes indices of columns, and an x for each. Its value is not finite
    for a column in which two x are the same.
    """
    differences = y.copy()
    for order in range(1, len(x)):
        spans = x[order:] - x[:-order]
        differences[order:] = np.diff(differences[order - 1 :], axis=0) / spans

    def evaluate(columns: Array, new_x: Array) -> Array:
        total = np.zeros(new_x.size)
        for node, difference in zip(x[::-1], differences[::-1], strict=True):
            total = difference[columns] + (new_x - node[columns]) * total
        return total

    return evaluate
