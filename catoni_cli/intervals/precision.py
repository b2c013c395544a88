"""The rule by which a threshold on a classifier's score is shown to reach a given precision.

A threshold accepts some right rows and some wrong ones (errors). It passes if, for some pair
(j, r) on a boundary, it accepts at most j errors and at least r right rows. The boundary is fixed
without the data, so it holds for every threshold at once, and the user may pick any that passes.

A threshold that lacks the precision P does no better than a random walk whose steps are each
right with probability P. So the boundary is valid if that walk crosses it with probability at
most eps. See "`precision-walk`" in docs/theorems/classifiers.md.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from catoni_cli.model.applied_theorem import DERIVED_HERE
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.decimals import complement
from catoni_cli.numerics.normal import normal_quantile
from catoni_cli.numerics.solve import smallest_integer
from catoni_cli.numerics.special import kl_shifted

# Each count of errors on the boundary is a 50th above the last, rounded down, and at least 1
# above it. So every count up to 100 is there.
_ERROR_STEP_DIVISOR = 50
# A larger n is rounded up to two digits, so that groups of similar size share a boundary.
_MAX_UNROUNDED_SIZE = 1000
# Tails below exp(-16) times eps are not followed, and are counted as crossings.
_NEGLIGIBLE_LOG_RATIO = 16.0
# This is relative, and far above the rounding error of a sum of positive terms.
_ROUNDING_SLACK = 1e-6
# The walk's count of errors is capped this many standard deviations above its mean. With fewer
# errors it can only cross sooner, which is safe.
_SDS_ABOVE_MEAN = 3


class PrecisionBoundary(NamedTuple):
    """The pairs of counts at which a threshold passes. It is empty if n is too small for any.

    A threshold passes if, for some i, it accepts at most max_wrong[i] wrong rows and at least
    min_right[i] right ones. The probability that any threshold passes, yet lacks the precision,
    is at most `failure_probability`.
    """

    max_wrong: Array
    min_right: Array
    failure_probability: float


class PrecisionWalk:
    """The words with which --explain describes this method."""

    method = "precision-walk"
    idea = (
        "Lowering the threshold adds rows one by one. Wherever the precision falls short, errors "
        "come at least as fast as in a Bernoulli random walk, so one boundary serves every threshold."
    )
    statement = (
        "a threshold passes if it accepts at most {j} wrong rows and at least {r} right ones, "
        "or meets another such pair on a boundary fixed in advance; the probability that {n} steps, "
        "each right with probability {P}, ever meet one is at most {c} <= {eps}"
    )
    source = DERIVED_HERE


def find_boundary(n: int, precision: float, eps: float) -> PrecisionBoundary:
    """Return a boundary for n rows, whose failure probability is at most eps.

    A boundary for more rows also holds for fewer, so n may be rounded up.
    """
    if n > _MAX_UNROUNDED_SIZE:
        unit = 10 ** (len(str(n)) - 2)
        n = math.ceil(n / unit) * unit
    return _search_boundary(n, precision, eps)


@lru_cache(maxsize=4096)
def _search_boundary(n: int, precision: float, eps: float) -> PrecisionBoundary:
    """Return a boundary that is about as easy to pass as eps allows.

    The candidates are indexed by a normal score, and a higher score is harder to pass. One is
    kept only after its crossing probability has been checked, so the search may be loose.
    """
    error_rate, counts = complement(precision), [0]
    while counts[-1] < n * error_rate:
        counts.append(counts[-1] + max(counts[-1] // _ERROR_STEP_DIVISOR, 1))
    errors = np.array(counts)
    # The fewest errors that are rounded up to each count.
    fewest_errors = np.r_[0, errors[:-1] + 1]
    best = PrecisionBoundary(errors[:0], errors[:0], 0.0)
    # Stop once this fraction of eps is used. A trial is slow at a large n, so settle for less.
    good_enough = 0.995 if n < 1e5 else 0.96
    low = normal_quantile(eps) - 0.5
    high, score = low + 4, low + 1.5
    for attempt in range(14):
        rights = _right_rows_needed(errors, n, precision, score)
        reachable = fewest_errors + rights <= n
        pairs = errors[reachable], rights[reachable].astype(int)
        probability = crossing_probability(*pairs, precision, eps)
        if probability > eps:
            low = score
        else:
            best, high = PrecisionBoundary(*pairs, probability), score
            if probability >= good_enough * eps:
                break
        # Aim between good_enough * eps and eps. The log of the probability falls about as fast
        # as that of a normal tail, whose slope is the score. If that fails, bisect.
        log_excess = (
            math.log(probability / eps / math.sqrt(good_enough))
            if probability
            else -math.inf
        )
        score += log_excess / max(score, 1)
        if attempt > 3 or not low < score < high:
            score = (low + high) / 2
    return best


@quiet
def _right_rows_needed(errors: Array, n: int, precision: float, score: float) -> Array:
    """Return how many right rows make each count of errors about as rare as this normal score.

    The results never decrease, and are NaN where they would exceed n. The binomial tail is only
    approximated, which affects the boundary's shape and not its validity.
    """
    error_rate = complement(precision)

    def is_rare(rights: Array) -> Array:
        total = errors + 1 + rights
        gap = error_rate - (errors + 1) / total
        # The saddle-point approximation to the tail's score is r + log(u/r)/r, where r is the
        # root of the deviance, and u is the gap in standard errors.
        r = np.sqrt(2 * total * kl_shifted(error_rate, precision, -gap))
        u = gap * total * np.sqrt(total / ((errors + 1) * rights))
        return np.asarray((gap > 0) & (r + np.log(u / r) / r >= score))

    no_guesses = np.full(errors.size, np.nan)
    return floats(np.maximum.accumulate(smallest_integer(is_rare, n, no_guesses)))


@quiet
def crossing_probability(
    errors: Array, rights: Array, precision: float, eps: float
) -> float:
    """Return an upper bound on the probability that the random walk crosses a boundary.

    It crosses if, for some i, it has made at most errors[i] errors after errors[i] + rights[i]
    steps. `eps` only says how small a probability may be treated roughly.
    """
    error_rate, depth = complement(precision), _NEGLIGIBLE_LOG_RATIO - math.log(eps)
    # masses[k] is the probability of having made min_errors + k errors, without crossing yet.
    masses, min_errors = np.ones(1), 0
    steps_taken, crossed = 0, 0.0
    for allowed, steps in zip(errors.tolist(), (errors + rights).tolist(), strict=True):
        # Walk on to the next pair of the boundary.
        min_new_errors, new_masses = _binomial_masses(
            steps - steps_taken, error_rate, precision, depth
        )
        masses = np.convolve(masses, new_masses)
        min_errors += min_new_errors
        steps_taken = steps
        # The walks with few enough errors cross here, and are removed below.
        first_kept = max(allowed + 1 - min_errors, 0)
        crossed += masses[:first_kept].sum()
        # Cap the count of errors, to keep the array short.
        mean = steps * error_rate
        cap = math.ceil(mean + _SDS_ABOVE_MEAN * (math.sqrt(mean * precision) + 1))
        last_kept = cap - min_errors
        if last_kept < masses.size:
            masses[last_kept] = masses[last_kept:].sum()
        masses = masses[first_kept : last_kept + 1]
        min_errors += first_kept
    # Each pair's binomial left out a lower tail of at most exp(-depth).
    return float(crossed * (1 + _ROUNDING_SLACK) + errors.size * math.exp(-depth))


@lru_cache(maxsize=512)
def _binomial_masses(
    n: int, p: float, one_minus_p: float, depth: float
) -> tuple[int, Array]:
    """Return Bin(n, p) without its tails: the first count kept, and the probabilities from there.

    They are scaled to add up to 1. By Bernstein's inequality, the lower counts have probability
    under exp(-depth). Leaving out higher counts of errors only makes a crossing likelier.
    """
    mean, sd = n * p, math.sqrt(n * p * one_minus_p)
    first = max(math.floor(mean - sd * math.sqrt(2 * depth) - depth), 0)
    counts = np.arange(first, min(math.ceil(mean + 5 * sd + 10), n))
    # Each ratio is P(count + 1) / P(count).
    ratios = (n - counts) / (counts + 1) * (p / one_minus_p)
    log_masses = np.zeros(counts.size + 1)
    np.cumsum(np.log(ratios), out=log_masses[1:])
    masses = np.exp(log_masses - log_masses.max())
    return first, masses / masses.sum()
