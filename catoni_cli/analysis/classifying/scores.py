"""Search one group's scores for a threshold that provably reaches some targets.

A row is accepted if its score is at least the threshold. A target is a minimum for the true
precision, recall or specificity. A threshold "passes" if the sample shows that it reaches every
target, where each target has a chance eps of an error (the `level` of the methods below):

- A recall R holds up to the lower confidence limit for the positives' 1 - R quantile.
- A specificity S holds above the upper confidence limit for the negatives' S quantile.
- A precision holds wherever the counts of true and false positives meet a boundary that is
  fixed before the data are seen.

Each holds for all thresholds at once, so one may be chosen on the same rows. See "Classifiers"
and `precision-walk` in docs/theorems/classifiers.md.
"""

import math

import numpy as np

from catoni_cli.intervals.precision import PrecisionWalk, find_boundary
from catoni_cli.intervals.quantiles.quantile import OrderStatistics, limit_rank
from catoni_cli.model.applied_theorem import AppliedTheorem
from catoni_cli.model.assumptions import NO_ASSUMPTIONS
from catoni_cli.model.level import Level
from catoni_cli.model.threshold import Targets
from catoni_cli.numerics.arrays import Array, Numbers, floats, quiet
from catoni_cli.numerics.decimals import complement

_LOWER, _UPPER = (
    1,
    -1,
)  # the signs by which the quantile methods name a confidence limit


class SortedScores:
    """One group's scores, split by the truth and sorted.

    Attributes:
        positives: the scores of the rows that should be accepted, in ascending order.
        negatives: those of the other rows, likewise.
        n: the number of rows.
    """

    def __init__(self, scores: Array, is_positive: Array) -> None:
        self.positives = scores.compress(is_positive)
        self.negatives = scores.compress(~is_positive)
        self.positives.sort()
        self.negatives.sort()
        self.n = scores.size

    def count_accepted(self, thresholds: Numbers) -> tuple[Array, Array]:
        """Return the numbers of true positives and of false positives at each threshold."""
        true_positives = self.positives.size - self.positives.searchsorted(thresholds)
        false_positives = self.negatives.size - self.negatives.searchsorted(thresholds)
        return np.asarray(true_positives), np.asarray(false_positives)

    @quiet
    def sample_rates(self, thresholds: Numbers) -> dict[str, Array]:
        """Return the sample's own rates at each threshold. A rate of no rows is NaN."""
        true_positives, false_positives = self.count_accepted(thresholds)
        accepted = true_positives + false_positives
        negatives = self.negatives.size
        return {
            "accepted": accepted / self.n,
            "precision": true_positives / accepted,
            "recall": true_positives / self.positives.size,
            "specificity": (negatives - false_positives) / negatives,
        }

    def passes(self, thresholds: Array, targets: Targets, level: Level) -> Array:
        """Return whether each threshold is shown to reach all the targets.

        For each target, with probability at least 1 - eps, every passing threshold reaches it.
        """
        lowest, highest = self._allowed_range(targets, level)
        in_range = (lowest <= thresholds) & (thresholds <= highest)
        passing = np.isfinite(thresholds) & in_range
        if targets.precision is not None:
            boundary = find_boundary(self.n, targets.precision, level.eps)
            true_positives, false_positives = self.count_accepted(thresholds)
            # The boundary lists only some counts of errors. Rounding up to the next is safe,
            # and past the last, no number of true positives is enough.
            step = boundary.max_wrong.searchsorted(false_positives)
            needed = np.append(boundary.min_right, np.inf)[step]
            passing &= true_positives >= needed
        return np.asarray(passing)

    def choose_threshold(self, targets: Targets, level: Level) -> float:
        """Return the lowest score that passes, or NaN if none does.

        For a recall alone, where every lower score passes too, return the highest.
        """
        lowest, highest = self._allowed_range(targets, level)
        if targets.precision is None:
            candidates = floats([lowest if targets.specificity else highest])
        else:
            # For each count j of errors on the boundary, try the lowest threshold that accepts
            # at most j negatives, since it has the most true positives. It is the next score
            # above the (j + 1)th highest negative.
            errors = find_boundary(self.n, targets.precision, level.eps).max_wrong
            must_reject = _score_at_rank(self.negatives, self.negatives.size - errors)
            candidates = np.maximum(self._next_score_above(must_reject), lowest)
        passing = candidates[self.passes(candidates, targets, level)]
        return float(passing.min()) if passing.size else math.nan

    def applied_theorems(
        self, threshold: float, targets: Targets, level: Level
    ) -> list[AppliedTheorem]:
        """Return the theorem behind each target, with this sample's numbers, for --explain."""
        theorems = []
        if targets.precision is not None:
            boundary = find_boundary(self.n, targets.precision, level.eps)
            # The keys are the symbols in `PrecisionWalk.statement`.
            symbols = {
                "P": targets.precision,
                "n": self.n,
                "eps": level.eps,
                "c": boundary.failure_probability,
            }
            if boundary.max_wrong.size:
                _, false_positives = self.count_accepted(threshold)
                step = int(boundary.max_wrong.searchsorted(false_positives))
                symbols |= {
                    "j": boundary.max_wrong[step],
                    "r": boundary.min_right[step],
                }
            theorems.append(AppliedTheorem(PrecisionWalk(), symbols))
        recall_quantile = targets.recall and complement(targets.recall)
        for scores, q in (
            (self.positives, recall_quantile),
            (self.negatives, targets.specificity),
        ):
            if q and scores.size:
                method = OrderStatistics(NO_ASSUMPTIONS, q)
                theorems += method.applied_theorems(scores.size, level)
        return theorems

    def _allowed_range(self, targets: Targets, level: Level) -> tuple[float, float]:
        """Return the lowest threshold with the specificity, and the highest with the recall."""
        lowest, highest = -math.inf, math.inf
        if targets.specificity is not None:
            limit = _quantile_limit(self.negatives, targets.specificity, _UPPER, level)
            # Strictly above, because negatives that tie with the threshold are accepted.
            lowest = self._next_score_above(limit).item()
        if targets.recall is not None:
            q = complement(targets.recall)
            highest = _quantile_limit(self.positives, q, _LOWER, level).item()
        return lowest, highest

    def _next_score_above(self, values: Array) -> Array:
        """Return the smallest score strictly above each value, or infinity if there is none."""
        next_positive, next_negative = (
            _score_at_rank(scores, scores.searchsorted(values, side="right") + 1)
            for scores in (self.positives, self.negatives)
        )
        return floats(np.minimum(next_positive, next_negative))


def _quantile_limit(sorted_scores: Array, q: float, sign: int, level: Level) -> Array:
    """Return a confidence limit for the true q quantile; infinite if there are too few scores."""
    if not sorted_scores.size:
        return floats(-math.inf if sign == _LOWER else math.inf)
    rank = limit_rank(sorted_scores.size, q, sign, level.log)
    return _score_at_rank(sorted_scores, rank)


def _score_at_rank(sorted_scores: Array, ranks: Array | int) -> Array:
    """Return the score at each rank, from 1. It is -inf before the first, and inf after the last."""
    n = sorted_scores.size
    indices = np.clip(ranks, 1, n) - 1
    in_sample = (
        sorted_scores[indices] if n else 0
    )  # with no scores, the 0 is never chosen
    return np.where(ranks < 1, -np.inf, np.where(ranks > n, np.inf, in_sample))
