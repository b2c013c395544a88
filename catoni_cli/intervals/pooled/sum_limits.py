"""Guaranteed confidence limits for one weighted sum of means, w_1 m_1 + ... + w_K m_K.

The argument depends on how many terms are estimated from data. With none, only the ranges
bound the sum. One gets Gaffke's interval. Several get Hoeffding's inequality if their samples
are tiny, and otherwise the pooled test. That choice never looks at the values.

Each function takes a batch that holds a single sum. See the proof of `pooled` in docs/theorems.md.
"""

import math

import numpy as np

from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.pooled.least_sum import LeastSumProblem
from catoni_cli.intervals.pooled.problems import build_problems
from catoni_cli.intervals.pooled.weighted_samples import WeightedSamples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import PAD, ULP, Array

# With fewer values than this in a typical term, Hoeffding's interval is the narrower one.
_MIN_VALUES_PER_TERM = 5


def compute_sum_limits(
    weighted_sum: WeightedSamples, level: Level
) -> tuple[float, float]:
    """Return the sum's lower and upper confidence limits. An absent one is infinite."""
    # Start with each term anywhere in its range, and then narrow that as the values allow.
    lowest, highest = weighted_sum.term_bounds(weighted_sum.low, weighted_sum.high)
    estimated = weighted_sum.is_estimated

    if estimated.sum() == 1:
        gaffke = single_term_method(weighted_sum)
        if gaffke.assumptions.has_range:
            sample = weighted_sum.samples.take(weighted_sum.sample_indices[estimated])
            limits = gaffke.compute_limits(sample, level)
            narrowed = weighted_sum.term_bounds(
                np.fmax(limits.lower, weighted_sum.low),
                np.fmin(limits.upper, weighted_sum.high),
            )
            lowest[estimated], highest[estimated] = narrowed[:, estimated]
    elif prefers_hoeffding(weighted_sum):
        low_estimates, high_estimates = weighted_sum.term_estimate_bounds
        radius = hoeffding_radius(weighted_sum, level) * (1 + PAD)
        return (
            max(_sum_rounded_down(low_estimates, -radius), _sum_rounded_down(lowest)),
            min(_sum_rounded_up(high_estimates, radius), _sum_rounded_up(highest)),
        )
    elif estimated.any():
        rise, fall = map(_proven_distance, build_problems(weighted_sum, level))
        return _sum_rounded_down(lowest, rise), _sum_rounded_up(highest, -fall)
    return _sum_rounded_down(lowest), _sum_rounded_up(highest)


def _proven_distance(problem: LeastSumProblem | None) -> float:
    """Return how far the pooled test moves a limit inwards from what the ranges alone allow."""
    if problem is None:
        return 0
    # The problem covers only sums up to the estimate, so its bound is valid only that far.
    estimate = float(problem.bins.mean.sum())
    return min(problem.solve(), estimate) * (1 - PAD)


def _sum_rounded_down(terms: Array, extra: float = 0) -> float:
    """Return sum(terms) + extra, lowered past any rounding of the terms and their weights."""
    magnitude = float(np.abs(terms).sum()) + abs(extra)
    if not math.isfinite(magnitude):
        return -math.inf
    # Adding 0.0 turns -0 into 0.
    return math.fsum([*terms, extra, -4 * ULP * magnitude]) + 0.0


def _sum_rounded_up(terms: Array, extra: float = 0) -> float:
    return -_sum_rounded_down(-terms, -extra)


def single_term_method(weighted_sum: WeightedSamples) -> Gaffke:
    """Return Gaffke's method, over the range of the sum's only estimated term."""
    estimated = weighted_sum.is_estimated
    low = weighted_sum.low[estimated].item()
    high = weighted_sum.high[estimated].item()
    return Gaffke(Assumptions(low=low, high=high))


def prefers_hoeffding(weighted_sum: WeightedSamples) -> bool:
    """Return whether the ranges are finite, and the samples too small for the pooled test to pay.

    The sample sizes n_k are averaged with the weights w_k^2 / n_k^2.
    """
    estimated = weighted_sum.is_estimated
    widths = (weighted_sum.high - weighted_sum.low)[estimated]
    if not (estimated.any() and np.isfinite(widths).all()):
        return False
    weights = np.abs(weighted_sum.weights[estimated])
    n = weighted_sum.n[estimated]
    squared_weights = (weights / weights.max()) ** 2
    # Subtracting inside the sum gives exactly 0 when every size is at the threshold, so that
    # rounding does not decide that case.
    return bool((squared_weights * (n - _MIN_VALUES_PER_TERM) / n**2).sum() < 0)


def hoeffding_radius(weighted_sum: WeightedSamples, level: Level) -> float:
    """Return sqrt(L/2 * sum_k w_k^2 (b_k - a_k)^2 / n_k), for ranges [a_k, b_k] and L = level.log."""
    estimated = weighted_sum.is_estimated
    widths = weighted_sum.high[estimated] - weighted_sum.low[estimated]
    weighted_widths = weighted_sum.weights[estimated] * widths
    root_n = np.sqrt(weighted_sum.n[estimated])
    return math.sqrt(level.log / 2) * math.hypot(*weighted_widths / root_n)
