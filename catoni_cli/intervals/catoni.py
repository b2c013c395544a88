"""Catoni's estimate and its intervals, from a variance or from a lower moment."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.bounds.catoni import CatoniBound
from catoni_cli.errors import MAX_VALUE, InputError
from catoni_cli.intervals.classical import FromInequality
from catoni_cli.intervals.influence import influence_root, moment_constant
from catoni_cli.intervals.method import (
    INDEPENDENT,
    Interval,
    IntervalMethod,
    Level,
    around,
)
from catoni_cli.intervals.sample import Sample
from catoni_cli.numerics.arrays import (
    ULP,
    Numbers,
    floats,
    quiet,
    require,
    require_scale,
    shown,
)
from catoni_cli.numerics.blocks import over_blocks

ROOT_SLACK = 1 + 1e-10  # covers the root's own error, which is far smaller


def estimate_of(sample: Sample, alpha: float) -> float:
    if sample.constant:
        return sample.smallest
    return min(
        max(influence_root(sample.values, alpha, mean=sample.mean), sample.smallest),
        sample.largest,
    )


@quiet
def catoni_estimate(values: ArrayLike, alpha: float) -> float:
    """The root mu of sum phi(alpha (x - mu)) = 0."""
    require_scale("alpha", alpha)
    values = floats(values)
    require(
        values.ndim == 1 and values.size > 0,
        "a sample is a one-dimensional array with at least one value",
    )
    mean = sum(over_blocks(np.sum, values, 1 << 18)) / values.size
    require(
        abs(mean) <= MAX_VALUE,
        f"a sample's values must be numbers of size at most {MAX_VALUE:g}",
    )
    return influence_root(values, alpha, mean=float(mean))


@lru_cache(maxsize=4096)
def _alpha(bound: CatoniBound, n: int, level: Level) -> float:
    alpha = float(bound.alpha(floats(n), floats(level.log)))
    # With too few values for an interval, the estimate still gets a sensible scale.
    return (
        alpha if alpha > 0 else math.sqrt(2 * level.log / n) / float(bound.sigma or 1)
    )


@dataclass(frozen=True, eq=False)
class CatoniInterval(FromInequality):
    """Catoni's estimate, plus or minus the bound's radius."""

    bound: CatoniBound
    slack = ROOT_SLACK

    def centre(self, sample: Sample, level: Level) -> float:
        return (
            estimate_of(sample, _alpha(self.bound, sample.n, level))
            if self.bound.sigma > 0
            else sample.mean
        )

    def rounding(self, sample: Sample) -> float:
        return 0.0  # an outlier's rounding error is shrunk with the outlier


class MomentInterval(IntervalMethod):
    method = "moment"
    source = (
        "Catoni's argument with a moment of order p; the proof is in docs/theorems.md"
    )
    statement = (
        "|sum phi_p(alpha (X - m))| <= {n} log(1 + C alpha^{p} * {v}) + {L}, "
        "phi_p(u) = sign(u) log(1 + |u| + C |u|^p), alpha = (L/((p - 1) n C v))^(1/p)"
    )

    @property
    def _moment(self) -> tuple[float, float]:
        if self.known.moment is None:
            raise InputError("the moment interval needs a bound on a moment")
        return self.known.moment

    @property
    def assumes(self) -> str:
        return f"{INDEPENDENT}, E|X - EX|^{shown(self._moment[0])} <= {shown(self._moment[1])}"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return dict(zip("pv", self._moment, strict=True))

    def ends(self, sample: Sample, level: Level) -> Interval:
        order, moment = self._moment
        if moment == 0:
            return around(sample.mean, 0)
        share = level.log / ((order - 1) * sample.n)  # C alpha^p v
        alpha = (share / (moment_constant(order) * moment)) ** (1 / order)
        budget = (sample.n * math.log1p(share) + level.log) * ROOT_SLACK
        centre = influence_root(sample.values, alpha, order=order)
        lower, upper = (
            influence_root(
                sample.values, alpha, start=centre, target=target, order=order
            )
            for target in (budget, -budget)
        )
        slack = 4 * ULP * max(abs(lower), abs(upper)) + 1e-12 / alpha
        return Interval(centre, lower - slack, upper + slack)
