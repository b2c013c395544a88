"""A confidence interval for a mean from a bound kappa on the kurtosis, with the variance unknown.

It splits eps between two events. Except with probability e1, the sample variance S^2 is above
a fraction u of the true variance. Except with probability e2 = eps - e1, the sample mean is within
t true standard errors of the true mean. Together they give a half-width of t S / sqrt(u n).
See "`kurtosis`" in docs/theorems/means.md.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.intervals.method import (
    ConfidenceLimits,
    IntervalMethod,
    note_too_few_values,
    symmetric_limits,
)
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.applied_theorem import DERIVED_HERE
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.model.supported_ranges import MAX_N
from catoni_cli.numerics.arrays import Array, Numbers, format_parameter, padded, quiet
from catoni_cli.numerics.solve import minimise_unimodal, smallest_integer
from catoni_cli.numerics.special import kl_shifted

NOT_WHEN_FILLED = (
    "--kurtosis does not go with --missing worst: its interval does not rise with each "
    "value, so no way of filling the missing cells is the worst case; drop one of them"
)


@dataclass(frozen=True, eq=False)
class KurtosisInterval(IntervalMethod):
    """The confidence interval for a mean, given that the kurtosis is at most `kurtosis`.

    The theorem bounds both sides at once, so a one-sided question gets the two-sided width.
    """

    kurtosis: float

    method = "kurtosis"
    family = "mean"
    needs_identical = True
    idea = (
        "With tails this light, the sample variance cannot be far below the true one."
    )
    statement = (
        "|{M} - m| <= t * {S}/sqrt(u * {n}), "
        "t^2 = 1 + sqrt((2 + ({kappa} - 3)/{n}) (1 - e2)/e2), where "
        "floor({n}/2) kl(u q || q) = log(1/e1), q = 2/({kappa} + 3) and e1 + e2 = {eps}"
    )
    source = DERIVED_HERE

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions) -> list[Self]:
        kurtosis = assumptions.kurtosis
        return [] if kurtosis is None else [cls(assumptions, kurtosis)]

    @property
    def conditions(self) -> list[str]:
        return [f"kurtosis <= {format_parameter(self.kurtosis)}"]

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"kappa": self.kurtosis}

    def deserves_eps(self, n: float, level: Level) -> bool:
        return n >= _smallest_size(self.kurtosis, level.eps)

    def raw_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        """Return the limits. A sample that is too small gets a note instead."""
        sizes, size_indices = np.unique(samples.n, return_inverse=True)
        radii_per_sd = _radius_per_sd(self.kurtosis, sizes, level.eps)[size_indices]
        limits = symmetric_limits(samples.mean, samples.sd * radii_per_sd)
        return note_too_few_values(
            limits, lambda: _smallest_size(self.kurtosis, level.eps)
        )

    def raw_limits_when_filled(
        self, samples: Samples, level: Level
    ) -> ConfidenceLimits:
        """Refuse missing values, since no way of filling them is the worst for this interval."""
        raise InputError(NOT_WHEN_FILLED)


@quiet
def _radius_per_sd(kurtosis: float, n: Array, eps: float) -> Array:
    """Return t / sqrt(u n) at the best u, rounded up, or infinity where n is too small.

    Each u fixes the split of eps. The search does not see the data, so any u is valid.
    """
    q = 2 / (kurtosis + 3)

    def radius(logit: Array) -> Array:
        # Searching the logit of 1 - u keeps the digits of both u and 1 - u.
        u, one_minus_u = 1 / (1 + np.exp(logit)), 1 / (1 + np.exp(-logit))
        # e1 = exp(-floor(n/2) kl(u q || q)). It is rounded up, which leaves less for e2.
        exponent = n // 2 * kl_shifted(q, 1 - q, -q * one_minus_u)
        e2 = eps - np.exp(-padded(exponent, -1))
        # This is Cantelli's inequality, for the squared error of the mean.
        t_squared = 1 + np.sqrt((2 + (kurtosis - 3) / n) * (1 - e2) / e2)
        return np.where(e2 > 0, np.sqrt(t_squared / (u * n)), np.inf)

    _, smallest_radius = minimise_unimodal(radius, -25, 25)
    return padded(smallest_radius, 100)


@lru_cache(maxsize=64)
def _smallest_size(kurtosis: float, eps: float) -> float:
    """Return the smallest n that gets a finite interval, or NaN if there is none."""
    return float(
        smallest_integer(lambda n: np.isfinite(_radius_per_sd(kurtosis, n, eps)), MAX_N)
    )
