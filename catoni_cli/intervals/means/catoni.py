"""Catoni's estimate, and its interval from a moment of order below 2."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.intervals.influence import easy_roots, influence_root, moment_constant
from catoni_cli.intervals.method import INDEPENDENT, Ends, IntervalMethod, around
from catoni_cli.intervals.sample import Sample, Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import require_scale
from catoni_cli.model.level import Level
from catoni_cli.model.limits import MAX_VALUE
from catoni_cli.model.working import DERIVED
from catoni_cli.numerics.arrays import (
    ULP,
    Array,
    Numbers,
    floats,
    quiet,
    require,
    shown,
)
from catoni_cli.numerics.blocks import over_blocks
from catoni_cli.numerics.typed import operand

_SMALL_SAMPLE = 200  # below this, a call for each sample costs more than its sums
ROOT_SLACK = 1 + 1e-10  # covers the root's own error, which is far smaller


def estimates_of(samples: Samples, alphas: Array) -> Array:
    estimates, settled = samples.mean.copy(), samples.constant
    if samples.values.size < _SMALL_SAMPLE * len(samples):
        roots = easy_roots(
            samples.values, samples.counts, samples.edges, samples.mean, alphas
        )
        settled = settled | np.isfinite(roots)
        estimates = np.where(np.isfinite(roots), roots, estimates)
    for index in np.flatnonzero(~settled).tolist():
        sample = samples[index]
        estimates[index] = influence_root(
            sample.values, alphas.item(index), counts=sample.counts, mean=sample.mean
        )
    return floats(np.clip(estimates, samples.smallest, samples.largest))


@quiet
def catoni_estimate(values: ArrayLike, alpha: float) -> float:
    """Catoni's estimate of the mean: the root mu of sum phi(alpha (x - mu)) = 0.

    It comes with no guarantee of its own; `Sharp` and `FixedScale` give its deviation.

    Args:
        values: the sample, in one dimension.
        alpha: the scale. Values further than 1 / alpha from the estimate count for less.

    >>> round(catoni_estimate([1, 2, 3, 1000], alpha=1), 3)
    13.533
    """
    require_scale("alpha", alpha)
    from catoni_cli.reading.arrays import sample_of

    values = sample_of(values)
    mean = sum(over_blocks(np.sum, values, 1 << 18)) / values.size
    require(
        abs(mean) <= MAX_VALUE,
        f"a sample's values must be numbers of size at most {MAX_VALUE:g}",
    )
    return influence_root(values, alpha, mean=float(mean))


@dataclass(frozen=True, eq=False)
class MomentInterval(IntervalMethod):
    order: float
    moment: float

    method = "moment"
    family = "mean"
    idea = (
        "Shrink far values until even tails with no variance cannot drag the estimate."
    )
    statement = (
        "|sum phi(alpha (X - m))| <= {n} log(1 + C alpha^{p} * {v}) + {L}, "
        "phi(u) = sign(u) log(1 + |u| + C |u|^{p}), "
        "alpha = ({L}/(({p} - 1) * {n} * C * {v}))^(1/{p}), C = {C}"
    )
    source = f"Catoni's argument with a moment of order p, {DERIVED}"

    @classmethod
    def given(cls, known: Assumptions) -> list[Self]:
        return [cls(known, *known.moment)] if known.moment else []

    @property
    def needs(self) -> str:
        return f"{INDEPENDENT}, E|X - EX|^{operand(self.order)} <= {shown(self.moment)}"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"p": self.order, "v": self.moment, "C": moment_constant(self.order)}

    def ends(self, samples: Samples, level: Level) -> Ends:
        if self.moment == 0:
            return around(samples.mean, np.zeros(len(samples)))
        centres, lowers, uppers = floats([self._roots(one, level) for one in samples]).T
        return Ends(centres, lowers, uppers)

    def _roots(self, sample: Sample, level: Level) -> tuple[float, float, float]:
        values, counts, order = sample.values, sample.counts, self.order
        share = level.log / ((order - 1) * sample.n)  # C alpha^p v
        alpha = (share / (moment_constant(order) * self.moment)) ** (1 / order)
        budget = (sample.n * math.log1p(share) + level.log) * ROOT_SLACK
        centre = influence_root(values, alpha, counts=counts, order=order)
        lower, upper = (
            influence_root(
                values, alpha, counts=counts, start=centre, target=target, order=order
            )
            for target in (budget, -budget)
        )
        slack = 4 * ULP * max(abs(lower), abs(upper)) + 1e-12 / alpha
        return centre, lower - slack, upper + slack
