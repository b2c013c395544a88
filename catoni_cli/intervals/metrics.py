"""Confidence intervals for a classifier's accuracy, precision, recall, specificity and F1.

Given its denominator, each of the first four is a binomial proportion. So is J = TP / (TP + FP
+ FN), where TP, FP and FN count true positives, false positives and false negatives, and F1 is
a function of J. See "Classifiers" in docs/theorems/classifiers.md.
"""

from dataclasses import dataclass

import numpy as np

from catoni_cli.intervals.means.clopper_pearson import clopper_pearson, supports_level
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import ConfidenceLimits, Method, notes_where
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.sample_size import size_to_decide
from catoni_cli.model.applied_theorem import AppliedTheorem
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level, RecordLevels
from catoni_cli.numerics.arrays import Array, floats, padded, quiet

IDENTICAL_ROWS = "independent, identically distributed rows"
_NO_ROWS = "no row counts towards it"
# Only a specificity can have rows but no eps; see analysis/classifying/joint.py.
_NO_EPS = "it is left out of the Bonferroni correction, since this group has no row of the class"


@dataclass(frozen=True)
class MetricCounts:
    """For each record, how many rows are `right` among the `sizes` that count towards its metric.

    A size may be 0. For F1, the counts are TP and TP + FP + FN. The methods are those of
    `SampleBatch`.
    """

    right: Array
    sizes: Array
    is_f1: Array  # whether each record is an F1

    def __len__(self) -> int:
        return self.sizes.size

    def take(self, indices: Array) -> "MetricCounts":
        return MetricCounts(
            self.right[indices], self.sizes[indices], self.is_f1[indices]
        )

    def constant_at(
        self, value: float, opposite: float, min_size: float
    ) -> "MetricCounts":
        """The counts if every row were right (`value` 1) or wrong (0), among at least `min_size`."""
        # With no row there is nothing to refute a gate, until more are supposed.
        sizes = np.maximum(self.sizes, min_size) if min_size > 1 else self.sizes
        return MetricCounts(value * sizes, sizes, self.is_f1)


class ClopperPearson(Method[MetricCounts]):
    """Exact binomial confidence intervals. Each record may have a level of its own."""

    method = "clopper-pearson"
    idea = (
        "Each metric is a proportion of some rows, and given their number, the count of "
        "correct ones is binomial. F1 is 2J/(1 + J), where J is the proportion of true "
        "positives among them and all errors."
    )
    statement = (
        "the lower limit is the p at which P(Binomial({n}, p) >= {k}) = exp(-{L}), "
        "and the upper limit that at which P(Binomial({n}, p) <= {k}) = exp(-{L})"
    )
    source = "the classical exact interval of Clopper and Pearson"

    @property
    def assumes(self) -> str:
        return IDENTICAL_ROWS

    @quiet
    def compute_limits(
        self, counts: MetricCounts, level: Level | RecordLevels
    ) -> ConfidenceLimits:
        levels = RecordLevels.from_level(level, len(counts))
        lower, upper = _binomial_limits(counts, levels)
        is_f1 = counts.is_f1
        # F1 = 2J / (1 + J) rises with J, so J's limits map to F1's. The padding is outwards.
        lower[is_f1] = padded(2 * lower / (1 + lower), -1)[is_f1]
        upper[is_f1] = np.minimum(padded(2 * upper / (1 + upper)), 1)[is_f1]
        # This is right / sizes, or for F1, 2 TP / (2 TP + FP + FN).
        estimate = (1 + is_f1) * counts.right / (counts.sizes + is_f1 * counts.right)
        notes = notes_where(levels.fractions == 0, _NO_EPS)
        notes |= notes_where(counts.sizes == 0, _NO_ROWS)
        return ConfidenceLimits(estimate, lower, upper, notes)

    def applied_theorems_for(
        self, counts: MetricCounts, level: Level | RecordLevels
    ) -> list[AppliedTheorem]:
        log = RecordLevels.from_level(level, len(counts)).log.item(0)
        numbers = {"n": counts.sizes.item(0), "k": counts.right.item(0), "L": log}
        return [AppliedTheorem(self, numbers)]

    @quiet
    def size_to_decide(
        self,
        counts: MetricCounts,
        limits: ConfidenceLimits,
        gate: Gate,
        level: Level | RecordLevels,
    ) -> Array:
        """Estimate the denominator that would decide each undecided record; NaN for the others."""
        proportion = counts.right / counts.sizes
        # The delta method: F1's standard error is J's, times the slope of 2J / (1 + J).
        slope = np.where(counts.is_f1, 2 / (1 + proportion) ** 2, 1)
        standard_errors = slope * np.sqrt(proportion * (1 - proportion) / counts.sizes)
        levels = RecordLevels.from_level(level, len(counts))
        undecided = gate.verdicts(limits.lower, limits.upper) == "undecided"
        decidable = np.flatnonzero(undecided & (levels.fractions > 0))
        needed = np.full(len(counts), np.nan)
        for batch_level, batch in levels.batches(decidable):
            batch_limits = ConfidenceLimits(
                limits.estimate[batch], limits.lower[batch], limits.upper[batch]
            )
            needed[batch] = size_to_decide(
                counts.sizes[batch],
                batch_limits,
                standard_errors[batch],
                gate,
                batch_level,
                adapts=True,
            )
        return needed


def _binomial_limits(counts: MetricCounts, levels: RecordLevels) -> tuple[Array, Array]:
    """Confidence limits for each proportion of right rows; [0, 1] with no rows or no eps."""
    lower, upper = np.zeros(len(counts)), np.ones(len(counts))
    informative = (counts.sizes > 0) & (levels.fractions > 0)
    has_quick_route = informative & supports_level(levels.log)
    lower[has_quick_route], upper[has_quick_route] = clopper_pearson(
        counts.right[has_quick_route],
        counts.sizes[has_quick_route],
        levels.log[has_quick_route],
    )
    # Gaffke's general solver gives the same limits at a very large or very small eps.
    for level, batch in levels.batches(np.flatnonzero(informative & ~has_quick_route)):
        right = counts.right[batch]
        # A row for each record: how many zeros and how many ones. A count of 0 is left out.
        value_counts = np.column_stack([counts.sizes[batch] - right, right])
        offsets = np.r_[0, np.cumsum(np.count_nonzero(value_counts, axis=1))]
        values = floats(np.nonzero(value_counts)[1])
        samples = Samples(values, offsets, value_counts[value_counts > 0])
        limits = Gaffke(Assumptions(binary=True)).compute_limits(samples, level)
        lower[batch], upper[batch] = limits.lower, limits.upper
    return lower, upper


CLOPPER_PEARSON = ClopperPearson()
