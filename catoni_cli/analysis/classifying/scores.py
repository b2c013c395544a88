"""One group's scores, and the thresholds that are shown to reach some targets."""

import math

import numpy as np

from catoni_cli.intervals.precision import PrecisionWalk, boundary_for
from catoni_cli.intervals.quantiles.quantile import OrderStatistics, end_rank
from catoni_cli.model.assumptions import NOTHING_KNOWN
from catoni_cli.model.level import Level
from catoni_cli.model.threshold import Targets
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import Array, Numbers, floats, quiet
from catoni_cli.numerics.decimals import complement


def _ranked(scores: Array, ranks: Array | int) -> Array:
    """From 1; infinite for a rank that they lack."""
    places = np.clip(ranks, 1, scores.size) - 1
    inside = scores[places] if scores.size else 0
    return np.where(ranks < 1, -np.inf, np.where(ranks > scores.size, np.inf, inside))


class Scores:
    """A `level` is that of each target. A row is accepted if its score is at least the threshold."""

    def __init__(self, scores: Array, positive: Array) -> None:
        self.positives = scores.compress(positive)
        self.negatives = scores.compress(~positive)
        self.positives.sort()
        self.negatives.sort()
        self.n = scores.size

    def counts(self, thresholds: Numbers) -> tuple[Array, Array]:
        """Of the right rows that are accepted, and of the wrong ones."""
        right, wrong = (
            np.asarray(own.size - own.searchsorted(thresholds))
            for own in (self.positives, self.negatives)
        )
        return right, wrong

    @quiet
    def shares(self, thresholds: Numbers) -> dict[str, Array]:
        right, wrong = self.counts(thresholds)
        negatives = self.negatives.size
        return {
            "accepted": (right + wrong) / self.n,
            "precision": right / (right + wrong),
            "recall": right / self.positives.size,
            "specificity": (negatives - wrong) / negatives,
        }

    def passes(self, thresholds: Array, targets: Targets, level: Level) -> Array:
        """With probability 1 - eps for each target, every threshold that passes reaches it."""
        least, most = self._limits(targets, level)
        passing = np.isfinite(thresholds) & (least <= thresholds) & (thresholds <= most)
        if targets.precision is not None:
            boundary = boundary_for(self.n, targets.precision, level.eps)
            right, wrong = self.counts(thresholds)
            needed = np.append(boundary.rights, np.inf)
            passing &= right >= needed[boundary.errors.searchsorted(wrong)]
        return np.asarray(passing)

    def chosen(self, targets: Targets, level: Level) -> float:
        """The lowest that passes, or for a recall alone the highest; NaN if none does."""
        least, most = self._limits(targets, level)
        tried = floats([least if targets.specificity else most])
        if targets.precision is not None:  # the lowest within each count of errors
            errors = boundary_for(self.n, targets.precision, level.eps).errors
            too_many = _ranked(self.negatives, self.negatives.size - errors)
            tried = np.maximum(self._next_above(too_many), least)
        passing = tried[self.passes(tried, targets, level)]
        return float(passing.min()) if passing.size else math.nan

    def workings(
        self, threshold: float, targets: Targets, level: Level
    ) -> list[Working]:
        found = []
        if targets.precision is not None:
            errors, rights, chance = boundary_for(self.n, targets.precision, level.eps)
            numbers = {
                "P": targets.precision,
                "n": self.n,
                "eps": level.eps,
                "c": chance,
            }
            if errors.size:
                at = int(errors.searchsorted(self.counts(threshold)[1]))
                numbers |= {"j": errors[at], "r": rights[at]}
            found.append(Working(PrecisionWalk(), numbers))
        for scores, q in (
            (self.positives, targets.recall and complement(targets.recall)),
            (self.negatives, targets.specificity),
        ):
            if q and scores.size:
                found += OrderStatistics(NOTHING_KNOWN, q).workings(scores.size, level)
        return found

    def _limits(self, targets: Targets, level: Level) -> tuple[float, float]:
        """The lowest threshold that has the specificity, and the highest that has the recall."""

        def end(scores: Array, q: float, sign: int) -> Array:
            if not scores.size:
                return floats(-sign * math.inf)
            return _ranked(scores, end_rank(scores.size, q, sign, level.log))

        least, most = -math.inf, math.inf
        if targets.specificity is not None:
            least = self._next_above(
                end(self.negatives, targets.specificity, -1)
            ).item()
        if targets.recall is not None:
            most = end(self.positives, complement(targets.recall), 1).item()
        return least, most

    def _next_above(self, values: Array) -> Array:
        """The least score above each; infinite if there is none."""
        first, second = (
            _ranked(own, own.searchsorted(values, side="right") + 1)
            for own in (self.positives, self.negatives)
        )
        return floats(np.minimum(first, second))
