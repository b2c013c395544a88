"""Catoni's robust estimate of a mean, and the confidence interval for a known moment of order p.

The estimate is the root mu of sum phi(alpha (x - mu)) = 0, where alpha is a scale and phi is an
influence function that grows only as a logarithm (see intervals/influence.py). The interval needs
only E|X - EX|^p <= v for some p above 1, so it serves tails too heavy to have a variance.
See "`moment`" in docs/theorems/means.md, where L = log(1/eps') and eps' is one limit's failure probability.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.intervals.influence import (
    batched_influence_roots,
    influence_root,
    moment_constant,
)
from catoni_cli.intervals.method import (
    ConfidenceLimits,
    IntervalMethod,
    symmetric_limits,
)
from catoni_cli.intervals.sample import Samples, SampleView
from catoni_cli.model.applied_theorem import DERIVED_HERE
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import require_scale
from catoni_cli.model.level import Level
from catoni_cli.model.supported_ranges import MAX_VALUE
from catoni_cli.numerics.arrays import (
    ULP,
    Array,
    Numbers,
    floats,
    format_parameter,
    quiet,
    require,
)
from catoni_cli.numerics.blocks import map_blocks
from catoni_cli.numerics.spellings import spell_operand

# Below this average size, a Python call for each sample costs more than the sums themselves.
_SMALL_SAMPLE = 200
# A factor that widens an interval to cover the root finder's error, which is far smaller.
ROOT_SLACK = 1 + 1e-10


def catoni_estimates(samples: Samples, alphas: Array) -> Array:
    """Return Catoni's estimate for each sample, at its own scale in `alphas`."""
    estimates, solved = samples.mean.copy(), samples.constant
    if samples.values.size < _SMALL_SAMPLE * len(samples):
        roots = batched_influence_roots(
            samples.values, samples.counts, samples.offsets, samples.mean, alphas
        )
        solved = solved | np.isfinite(roots)
        estimates = np.where(np.isfinite(roots), roots, estimates)
    for index in np.flatnonzero(~solved).tolist():
        sample = samples[index]
        estimates[index] = influence_root(
            sample.values, alphas.item(index), counts=sample.counts, mean=sample.mean
        )
    return floats(np.clip(estimates, samples.smallest, samples.largest))


@quiet
def catoni_estimate(values: ArrayLike, alpha: float) -> float:
    """Catoni's estimate of the mean: the root mu of sum phi(alpha (x - mu)) = 0.

    Here phi(u) = sign(u) log(1 + |u| + u^2/2). The estimate comes with no guarantee of its own;
    `Sharp` and `FixedScale` give its deviation.

    Args:
        values: the sample, in one dimension.
        alpha: the scale. Values further than 1 / alpha from the estimate count for less.

    >>> round(catoni_estimate([1, 2, 3, 1000], alpha=1), 3)
    13.533
    """
    require_scale("alpha", alpha)
    # Imported here to save start-up time, since the command line never calls this function.
    from catoni_cli.reading.arrays import read_sample

    values = read_sample(values)
    mean = sum(map_blocks(np.sum, values, 1 << 18)) / values.size
    require(
        abs(mean) <= MAX_VALUE,
        f"a sample's values must be numbers of size at most {MAX_VALUE:g}",
    )
    return influence_root(values, alpha, mean=float(mean))


@dataclass(frozen=True, eq=False)
class MomentInterval(IntervalMethod):
    """The confidence interval for a mean, given that E|X - EX|^order <= moment."""

    order: float
    moment: float

    method = "moment"
    family = "mean"
    idea = "Shrink extreme values enough that even tails with an infinite variance cannot move the estimate far."
    statement = (
        "|sum phi(alpha (X - m))| <= {n} log(1 + C alpha^{p} * {v}) + {L}, "
        "phi(u) = sign(u) log(1 + |u| + C |u|^{p}), "
        "alpha = ({L}/(({p} - 1) * {n} * C * {v}))^(1/{p}), C = {C}"
    )
    source = f"Catoni's argument with a moment of order p, {DERIVED_HERE}"

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions) -> list[Self]:
        return [cls(assumptions, *assumptions.moment)] if assumptions.moment else []

    @property
    def conditions(self) -> list[str]:
        return [
            f"E|X - EX|^{spell_operand(self.order)} <= {format_parameter(self.moment)}"
        ]

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"p": self.order, "v": self.moment, "C": moment_constant(self.order)}

    def raw_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        """Return each sample's estimate and limits. A moment of 0 leaves no uncertainty."""
        if self.moment == 0:
            return symmetric_limits(samples.mean, np.zeros(len(samples)))
        rows = [self._solve_sample(sample, level) for sample in samples]
        estimates, lower, upper, alphas = floats(rows).T
        return ConfidenceLimits(estimates, lower, upper, alpha=alphas)

    def _solve_sample(
        self, sample: SampleView, level: Level
    ) -> tuple[float, float, float, float]:
        """Return one sample's estimate, lower limit, upper limit and scale alpha.

        The first three are the means at which the sum of phi is 0, `max_sum` and -`max_sum`. At
        the true mean, the sum passes each of those bounds with probability at most exp(-L).
        """
        values, counts, order = sample.values, sample.counts, self.order
        # The scale alpha is chosen so that C alpha^p v has this value.
        moment_term = level.log / ((order - 1) * sample.n)
        alpha = (moment_term / (moment_constant(order) * self.moment)) ** (1 / order)
        max_sum = (sample.n * math.log1p(moment_term) + level.log) * ROOT_SLACK
        estimate = influence_root(values, alpha, counts=counts, order=order)
        lower, upper = (
            influence_root(
                values, alpha, counts=counts, start=estimate, target=target, order=order
            )
            for target in (max_sum, -max_sum)
        )
        # Widen by the rounding of the limits, and by the root finder's tolerance.
        slack = 4 * ULP * max(abs(lower), abs(upper)) + 1e-12 / alpha
        return estimate, lower - slack, upper + slack, alpha
