"""Compare the q-quantiles of two independent samples, using exact binomial probabilities.

Let K count the first sample's values at or below its true quantile, and J the second
sample's values at or above its own. At worst, K ~ Binomial(n1, q) and J ~ Binomial(n2, 1 - q).
The first sample's K-th smallest value minus (or over) the second's J-th largest is never
above the true difference (or ratio) of the quantiles.

K and J are unknown. So each pair (k, j) gets a score that is high when the counts are
unusually small, and the highest-scoring pairs are dropped, up to a total probability of
eps. The lower confidence limit is the worst case over the pairs that are kept. See
"`combined`, by exact counts" in docs/theorems/comparisons.md.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.batches import indices_by_label
from catoni_cli.intervals.comparing.contrast import ContrastOfLimits, float_contrast
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.method import ARC_OFFSET
from catoni_cli.intervals.quantiles.quantile import OrderStatistics
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.applied_theorem import DERIVED_HERE, AppliedTheorem
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.numerics.decimals import complement
from catoni_cli.numerics.normal import normal_quantile, normal_tail
from catoni_cli.numerics.special import log_binomial_mass

_SLACK = (
    1e-9  # a relative allowance, far above the rounding of a probability or a score
)
# Small counts whose total probability is below this fraction of eps are treated as 0.
_NEGLIGIBLE = 1e-12


class _ScoredCounts(NamedTuple):
    """The values that one sample's binomial count can take, in rising order, with their scores.

    The first entry is the count 0, which also stands for the negligible counts just above
    it. The last entry also stands for all larger counts.
    """

    counts: Array
    cumulative: Array  # the probability of this entry or an earlier one
    squared_scores: Array  # these fall, from infinity at the count 0


@quiet
def _score_counts(
    n: float, p: float, one_minus_p: float, offset: float, eps: float
) -> _ScoredCounts:
    """Score each count of a Binomial(n, p) by max(z + offset, 0), z being its mid-p normal score."""
    masses = np.exp(log_binomial_mass(np.arange(n + 1), n, p, one_minus_p))
    cumulative = np.cumsum(masses)
    mid_p_values = cumulative - masses / 2
    first_count = max(int(np.searchsorted(cumulative, eps * _NEGLIGIBLE)), 1)
    # From this count on z <= -offset, so every score is 0 and one entry will do.
    last_count = int(np.searchsorted(mid_p_values, normal_tail(floats(-offset))))
    last_count = max(first_count, min(last_count, int(n)))
    counts = np.arange(first_count, last_count + 1)
    below_one = mid_p_values[counts].clip(max=1 - _SLACK)  # which keeps z finite
    z = floats([normal_quantile(mid_p) for mid_p in below_one.tolist()])
    return _ScoredCounts(
        counts=np.r_[0, counts],
        cumulative=np.r_[cumulative[counts - 1], 1.0],
        squared_scores=np.r_[np.inf, np.maximum(z + offset, 0) ** 2],
    )


def _score_offsets(n1: float, n2: float, q: float) -> tuple[float, float]:
    """Return the offsets d1 and d2 of the two scores. They affect only the interval's width."""
    count_sd = math.sqrt(min(n1, n2) * q * (1 - q))
    length = min(max(count_sd / 3, 1), ARC_OFFSET)
    return length * math.sqrt(n2 / (n1 + n2)), length * math.sqrt(n1 / (n1 + n2))


def _zero_count_is_likely(sizes: Array, q: float, eps: float) -> Array:
    """Return, for each row (n1, n2), whether P(K = 0 or J = 0) is too large to be dropped.

    There is no 0-th smallest value, so order statistics then give no limit.
    """
    k_is_zero, j_is_zero = np.exp(sizes * [math.log1p(-q), math.log(q)]).T
    either_is_zero = k_is_zero + j_is_zero - k_is_zero * j_is_zero
    return np.asarray(either_is_zero * (1 + _SLACK) > eps)


@lru_cache(maxsize=4096)
def _smallest_kept_pairs(n1: float, n2: float, q: float, eps: float) -> Array:
    """Return the kept pairs (k, j) in which neither count can be lowered, as rows k and j.

    Lowering a count can only lower the contrast, so the worst case is one of these. The
    caller has checked that counts of 0 are rare enough to be dropped.
    """
    one_minus_q = complement(q)
    d1, d2 = _score_offsets(n1, n2, q)
    first = _score_counts(n1, q, one_minus_q, d1, eps)
    second = _score_counts(n2, one_minus_q, q, d2, eps)
    first_masses = np.diff(first.cumulative)  # of each k but 0
    negated_second = -second.squared_scores  # rising, as searchsorted needs

    def count_dropped(cutoff: float) -> Array:
        """For each k but 0, count the entries j for which the pair's squared score is above `cutoff`."""
        return negated_second.searchsorted(first.squared_scores[1:] - cutoff)

    def dropped_pairs_are_rare(cutoff: float) -> bool:
        j_is_dropped = second.cumulative[count_dropped(cutoff) - 1]
        probability = first.cumulative[0] + first_masses @ j_is_dropped
        return bool(probability * (1 + _SLACK) <= eps)

    # Bisect for the lowest valid cutoff. `high` is always valid: at first it is above every
    # finite score, so that only the counts of 0 are dropped.
    low = 0.0
    high = first.squared_scores.item(1) + second.squared_scores.item(1) + 1
    while high - low > _SLACK * (1 + high):
        middle = (low + high) / 2
        if dropped_pairs_are_rare(middle):
            high = middle
        else:
            low = middle
    # The slack keeps pairs with equal scores together, whatever their rounding.
    dropped = count_dropped(high * (1 + _SLACK))
    # The boundary of the kept pairs is a staircase, with a corner at each k that keeps
    # a smaller j than the k before it.
    corners = np.flatnonzero(np.diff(dropped, prepend=second.counts.size))
    return floats([first.counts[1:][corners], second.counts[dropped[corners]]])


class _ExactCountsTheorem:
    """The texts that --explain prints for `ExactRanks`.

    The records call that method "combined". The theorem has a longer name, so that --explain
    can show it next to the theorem of `Combined` when both are used.
    """

    method = "combined, by exact counts"
    idea = (
        "The numbers of values beyond the two true quantiles are independent binomial counts, "
        "so rule out the rarest pairs of counts, and take the worst of the rest."
    )
    statement = (
        "with K ~ Binomial({n1}, {q}) and J ~ Binomial({n2}, 1 - {q}), score (K, J) by the "
        "length of (max(z_K + {d1}, 0), max(z_J + {d2}, 0)), where z is a count's mid-p normal "
        "score, and drop the highest scores while their total probability is at most {eps1}; the lower "
        "limit is the smallest contrast, over the pairs kept, of the first sample's K-th smallest "
        "value and the second's J-th largest. If a count of 0 is kept, each sample's own limit "
        "just gets 1 - sqrt(1 - {eps1}). The upper limit mirrors it"
    )
    source = DERIVED_HERE


class ExactRanks(ContrastOfLimits):
    """Compares two quantiles by the contrast of one order statistic from each sample."""

    base: OrderStatistics

    method = "combined"
    LARGEST_SAMPLE = (
        10_000  # beyond this size, the general method `Combined` is as good
    )

    def worst_case_limits(self, data: TwoSamples, level: Level) -> Array:
        """Return the two order statistics with the smallest contrast, over the kept pairs."""
        limits = np.empty((2, len(data)))
        sizes, arms = data.sizes, data.arms
        too_small = _zero_count_is_likely(sizes, self.base.q, level.per_limit)
        if too_small.any():  # a stated range may still give a limit
            limits[:, too_small] = self.separate_limits(
                data.take(np.flatnonzero(too_small)), level
            )
        # Comparisons with the same sizes keep the same pairs, so they are solved together.
        # The complex number n1 + n2 i is a label for both sizes.
        for comparisons in indices_by_label(sizes @ [1, 1j]):
            if too_small[comparisons[0]]:
                continue
            n1, n2 = sizes[comparisons[0]].tolist()
            k, j = _smallest_kept_pairs(n1, n2, self.base.q, level.per_limit)
            # Both have shape (comparisons, pairs). Missing values are filled in against
            # the contrast: low in the first sample, and high in the second.
            lower = _order_statistics(arms.low, data.first_indices[comparisons], k)
            upper = _order_statistics(
                arms.high, data.second_indices[comparisons], n2 + 1 - j
            )
            worst_pairs = float_contrast(lower, upper, self.ratio).argmin(axis=1)
            rows = np.arange(comparisons.size)
            limits[:, comparisons] = floats([lower, upper])[:, rows, worst_pairs]
        return limits

    def needs_arm_limits(self, data: TwoSamples, level: Level) -> Array:
        """Return a mask of the comparisons too small for exact counts, on a side that is asked for."""
        q, eps = self.base.q, level.per_limit
        lower = _zero_count_is_likely(data.sizes, q, eps)
        upper = _zero_count_is_likely(data.sizes[:, ::-1], q, eps)
        return {"lower": lower, "upper": upper, "both": lower | upper}[level.side]

    def applied_theorem(self, data: TwoSamples, level: Level) -> AppliedTheorem:
        """Return the theorem with the numbers of the first comparison, for --explain."""
        n1, n2 = data.sizes[0]
        d1, d2 = _score_offsets(n1, n2, self.base.q)
        numbers = super().applied_theorem(data, level).numbers
        return AppliedTheorem(
            _ExactCountsTheorem(), {**numbers, "q": self.base.q, "d1": d1, "d2": d2}
        )


def _order_statistics(arms: Samples, arm_indices: Array, ranks: Array) -> Array:
    """Return the values at these ranks (from 1), in a row for each of the arms named."""
    # A baseline may be named many times, but is searched only once.
    distinct_arms, row_of_arm = np.unique(arm_indices, return_inverse=True)
    values = arms.take(distinct_arms).ranked(np.tile(ranks, (distinct_arms.size, 1)))
    return floats(values[row_of_arm])
