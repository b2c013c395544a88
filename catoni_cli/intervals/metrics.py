"""Intervals for a classifier's metrics, each of which is a binomial count given its denominator."""

from dataclasses import dataclass

import numpy as np

from catoni_cli.intervals.means.clopper_pearson import clopper_pearson, serves
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import Ends, Method, wherever
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.sample_size import size_to_decide
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level, RecordLevels
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import Array, floats, padded, quiet

IDENTICAL_ROWS = "independent, identically distributed rows"
_NO_ROWS = "no row counts towards it"
# Only a specificity can have rows but no eps; see analysis/classifying/joint.py.
_NO_EPS = "it gets none of eps, since this group has no row of the class"


@dataclass(frozen=True)
class Hits:
    """So many right among `sizes` rows, which may be 0. For F1, TP among TP + FP + FN."""

    right: Array
    sizes: Array
    of_f1: Array

    def __len__(self) -> int:
        return self.sizes.size

    def take(self, places: Array) -> "Hits":
        return Hits(self.right[places], self.sizes[places], self.of_f1[places])

    def constant_at(self, value: float, opposite: float, least: float) -> "Hits":
        # With no row there is nothing to refute a gate, until more are supposed.
        sizes = np.maximum(self.sizes, least) if least > 1 else self.sizes
        return Hits(value * sizes, sizes, self.of_f1)


class ClopperPearson(Method[Hits]):
    """Exact binomial confidence intervals. Each record may have a level of its own."""

    method = "clopper-pearson"
    idea = (
        "Each metric is a share of some rows, and given their number the right ones are a count of "
        "coin flips. F1 is 2J/(1 + J), where J is the share of true positives among them and all errors."
    )
    statement = (
        "the lower end is the p at which P(Binomial({n}, p) >= {k}) = exp(-{L}), "
        "and the upper end that at which P(Binomial({n}, p) <= {k}) = exp(-{L})"
    )
    source = "the classical exact interval of Clopper and Pearson"

    @property
    def assumes(self) -> str:
        return IDENTICAL_ROWS

    @quiet
    def checked_ends(self, hits: Hits, level: Level | RecordLevels) -> Ends:
        levels = RecordLevels.of(level, len(hits))
        lower, upper = _binomial_limits(hits, levels)
        f1 = hits.of_f1
        lower[f1] = padded(2 * lower / (1 + lower), -1)[f1]
        upper[f1] = np.minimum(padded(2 * upper / (1 + upper)), 1)[f1]
        estimate = (1 + f1) * hits.right / (hits.sizes + f1 * hits.right)
        notes = wherever(levels.fractions == 0, _NO_EPS)
        notes |= wherever(hits.sizes == 0, _NO_ROWS)
        return Ends(estimate, lower, upper, notes)

    def workings_for(self, hits: Hits, level: Level | RecordLevels) -> list[Working]:
        log = RecordLevels.of(level, len(hits)).log.item(0)
        numbers = {"n": hits.sizes.item(0), "k": hits.right.item(0), "L": log}
        return [Working(self, numbers)]

    @quiet
    def size_to_decide(
        self, hits: Hits, ends: Ends, gate: Gate, level: Level | RecordLevels
    ) -> Array:
        share = hits.right / hits.sizes
        slope = np.where(hits.of_f1, 2 / (1 + share) ** 2, 1)
        error = slope * np.sqrt(share * (1 - share) / hits.sizes)
        levels = RecordLevels.of(level, len(hits))
        undecided = gate.verdicts(ends.lower, ends.upper) == "undecided"
        decidable = np.flatnonzero(undecided & (levels.fractions > 0))
        needed = np.full(len(hits), np.nan)
        for batch_level, batch in levels.batches(decidable):
            limits = Ends(ends.estimate[batch], ends.lower[batch], ends.upper[batch])
            needed[batch] = size_to_decide(
                hits.sizes[batch], limits, error[batch], gate, batch_level, adapts=True
            )
        return needed


def _binomial_limits(hits: Hits, levels: RecordLevels) -> tuple[Array, Array]:
    """Confidence limits for each proportion of right rows; [0, 1] with no rows or no eps."""
    lower, upper = np.zeros(len(hits)), np.ones(len(hits))
    informative = (hits.sizes > 0) & (levels.fractions > 0)
    quick = informative & serves(levels.log)
    lower[quick], upper[quick] = clopper_pearson(
        hits.right[quick], hits.sizes[quick], levels.log[quick]
    )
    # Gaffke's general solver gives the same limits at a very large or very small eps.
    for level, batch in levels.batches(np.flatnonzero(informative & ~quick)):
        right = hits.right[batch]
        counts = np.column_stack([hits.sizes[batch] - right, right])
        edges = np.r_[0, np.cumsum(np.count_nonzero(counts, axis=1))]
        samples = Samples(floats(np.nonzero(counts)[1]), edges, counts[counts > 0])
        limits = Gaffke(Assumptions(binary=True)).checked_ends(samples, level)
        lower[batch], upper[batch] = limits.lower, limits.upper
    return lower, upper


CLOPPER_PEARSON = ClopperPearson()
