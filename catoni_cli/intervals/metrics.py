"""Intervals for a classifier's metrics, each of which is a binomial count given its denominator."""

from dataclasses import dataclass

import numpy as np

from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import Ends, Method, wherever
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.sample_size import size_to_decide
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import Array, floats, padded, quiet

IDENTICAL_ROWS = "independent, identically distributed rows"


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
    def checked_ends(self, hits: Hits, level: Level) -> Ends:
        lower, upper = np.zeros(len(hits)), np.ones(len(hits))
        if (some := hits.sizes > 0).any():
            counts = np.column_stack([hits.sizes - hits.right, hits.right])[some]
            edges = np.r_[0, np.cumsum(np.count_nonzero(counts, axis=1))]
            samples = Samples(floats(np.nonzero(counts)[1]), edges, counts[counts > 0])
            found = Gaffke(Assumptions(binary=True)).checked_ends(samples, level)
            lower[some], upper[some] = found.lower, found.upper
        f1 = hits.of_f1
        lower[f1] = padded(2 * lower / (1 + lower), -1)[f1]
        upper[f1] = np.minimum(padded(2 * upper / (1 + upper)), 1)[f1]
        estimate = (1 + f1) * hits.right / (hits.sizes + f1 * hits.right)
        return Ends(estimate, lower, upper, wherever(~some, "no row counts towards it"))

    def workings_for(self, hits: Hits, level: Level) -> list[Working]:
        numbers = {"n": hits.sizes.item(0), "k": hits.right.item(0), "L": level.log}
        return [Working(self, numbers)]

    @quiet
    def size_to_decide(self, hits: Hits, ends: Ends, gate: Gate, level: Level) -> Array:
        share = hits.right / hits.sizes
        slope = np.where(hits.of_f1, 2 / (1 + share) ** 2, 1)
        error = slope * np.sqrt(share * (1 - share) / hits.sizes)
        return size_to_decide(hits.sizes, ends, error, gate, level, adapts=True)


CLOPPER_PEARSON = ClopperPearson()
