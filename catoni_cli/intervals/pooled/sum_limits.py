"""Guaranteed confidence limits for weighted sums of means, w_1 m_1 + ... + w_K m_K.

The argument depends on how many terms are estimated from data. With none, only the ranges
bound the sum. One gets Gaffke's interval. Several get Hoeffding's inequality if their samples
are tiny, and otherwise the pooled test. That choice never looks at the values.

See the proof of `pooled` in docs/theorems/populations.md.
"""

import math

import numpy as np

from catoni_cli.intervals.batches import indices_by_label
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.pooled.problems import proven_distances
from catoni_cli.intervals.pooled.weighted_samples import WeightedSamples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import ULP, Array, floats, padded, quiet
from catoni_cli.numerics.blocks import split_into_blocks

# With fewer values than this in a typical term, Hoeffding's interval is the narrower one.
_MIN_VALUES_PER_TERM = 5
# The pooled test takes sums with about this many terms at a time, which limits its memory.
_TERMS_AT_ONCE = 1000


def compute_sum_limits(sums: WeightedSamples, level: Level) -> Array:
    """Return the lower and upper confidence limits, with shape (2, sums). An absent one is infinite."""
    term_counts = sums.sum_over_terms(floats(sums.is_estimated))
    uses_hoeffding = prefers_hoeffding(sums)
    uses_pooled_test = np.flatnonzero((term_counts > 1) & ~uses_hoeffding)

    distances = np.zeros((2, len(sums)))
    for positions in indices_by_label(term_counts[uses_pooled_test]):
        same_count = uses_pooled_test[positions]
        sums_at_once = math.ceil(_TERMS_AT_ONCE / term_counts[same_count[0]])
        for indices in split_into_blocks(same_count, sums_at_once):
            distances[:, indices] = proven_distances(sums.take(indices), level)

    term_limits = _term_limits(sums, term_counts == 1, level)
    limits = _add_up_outwards(sums, term_limits, distances)
    if uses_hoeffding.any():
        indices = np.flatnonzero(uses_hoeffding)
        tiny = sums.take(indices)
        radii = padded(hoeffding_radii(tiny, level))
        lower, upper = _add_up_outwards(
            tiny, tiny.term_estimate_bounds, -floats([radii, radii])
        )
        limits[0, indices] = np.maximum(limits[0, indices], lower)
        limits[1, indices] = np.minimum(limits[1, indices], upper)
    return limits


def _term_limits(sums: WeightedSamples, has_single_term: Array, level: Level) -> Array:
    """Return bounds on each term, with shape (2, terms).

    They come from its range, or from Gaffke's interval if it is its sum's only estimated term.
    """
    lowest, highest = sums.low.copy(), sums.high.copy()
    is_single = sums.is_estimated & sums.repeat_for_terms(has_single_term)
    for low, high in set(zip(sums.low[is_single], sums.high[is_single], strict=True)):
        gaffke = single_term_method(low, high)
        if gaffke.assumptions.has_range:
            terms = is_single & (sums.low == low) & (sums.high == high)
            samples = sums.samples.take(sums.sample_indices[terms])
            limits = gaffke.compute_limits(samples, level)
            lowest[terms] = np.fmax(limits.lower, low)
            highest[terms] = np.fmin(limits.upper, high)
    return sums.term_bounds(lowest, highest)


def _add_up_outwards(
    sums: WeightedSamples, term_bounds: Array, distances: Array
) -> Array:
    """Add up each sum's lower bounds and its upper bounds, and move the totals inwards by `distances`.

    `term_bounds` has the shape (2, terms). `distances` and the result have the shape (2, sums).
    """
    bounds_by_sum = np.split(term_bounds, sums.offsets[1:-1], axis=1)
    return floats(
        [
            (_sum_rounded_down(lowest, rise), -_sum_rounded_down(-highest, fall))
            for (lowest, highest), rise, fall in zip(
                bounds_by_sum, *distances, strict=True
            )
        ]
    ).T


def _sum_rounded_down(terms: Array, extra: float) -> float:
    """Return sum(terms) + extra, lowered past any rounding of the terms and their weights."""
    magnitude = float(np.abs(terms).sum()) + abs(extra)
    if not math.isfinite(magnitude):
        return -math.inf
    # Adding 0.0 turns -0 into 0.
    return math.fsum([*terms, extra, -4 * ULP * magnitude]) + 0.0


def single_term_method(low: float, high: float) -> Gaffke:
    """Return the method for a sum's only estimated term, whose values lie in this range."""
    return Gaffke(Assumptions(low=float(low), high=float(high)))


@quiet
def prefers_hoeffding(sums: WeightedSamples) -> Array:
    """Return a mask of the sums of several bounded samples that are too small for the pooled test to pay.

    The sample sizes n_k are averaged with the weights w_k^2 / n_k^2.
    """
    estimated, n = sums.is_estimated, sums.n
    has_several = sums.sum_over_terms(floats(estimated)) > 1
    is_unbounded = estimated & np.isinf(sums.high - sums.low)
    all_bounded = sums.sum_over_terms(floats(is_unbounded)) == 0
    weights = np.where(estimated, np.abs(sums.weights), 0)
    largest_weights = np.maximum.reduceat(weights, sums.offsets[:-1])
    squared_weights = (weights / sums.repeat_for_terms(largest_weights)) ** 2
    # Subtracting inside the sum gives exactly 0 when every size is at the threshold, so that
    # rounding does not decide that case.
    surpluses = np.where(
        estimated, squared_weights * (n - _MIN_VALUES_PER_TERM) / n**2, 0
    )
    return np.asarray(has_several & all_bounded & (sums.sum_over_terms(surpluses) < 0))


@quiet
def hoeffding_radii(sums: WeightedSamples, level: Level) -> Array:
    """Return each sum's sqrt(L/2 * sum_k w_k^2 (b_k - a_k)^2 / n_k), for ranges [a_k, b_k] and L = level.log."""
    scaled_widths = sums.weights * (sums.high - sums.low) / np.sqrt(sums.n)
    by_sum = np.split(np.where(sums.is_estimated, scaled_widths, 0), sums.offsets[1:-1])
    return math.sqrt(level.log / 2) * floats([math.hypot(*widths) for widths in by_sum])
