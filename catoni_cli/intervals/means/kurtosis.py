"""An interval from a bound on the kurtosis, with the variance unknown."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from catoni_cli.errors import InputError
from catoni_cli.intervals.method import IDENTICAL, Ends, IntervalMethod, around, too_few
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.model.limits import MAX_N
from catoni_cli.model.working import DERIVED
from catoni_cli.numerics.arrays import Array, Numbers, padded, quiet, shown
from catoni_cli.numerics.solve import minimise, smallest_integer
from catoni_cli.numerics.special import kl_shifted

NOT_WHEN_FILLED = (
    "--kurtosis does not go with --missing worst: its interval does not rise with each "
    "value, so no filling is the worst; drop one of them"
)


@dataclass(frozen=True, eq=False)
class KurtosisInterval(IntervalMethod):
    """Two-sided by nature: one side gets the two-sided width."""

    kurtosis: float

    method = "kurtosis"
    family = "mean"
    idea = (
        "With tails this light, the sample's spread cannot be far below the true one."
    )
    statement = (
        "|{M} - m| <= t * {S}/sqrt(u * {n}), "
        "t^2 = 1 + sqrt((2 + ({kappa} - 3)/{n}) (1 - e2)/e2), where "
        "floor({n}/2) kl(u q || q) = log(1/e1), q = 2/({kappa} + 3) and e1 + e2 = {eps}"
    )
    source = DERIVED

    @classmethod
    def given(cls, known: Assumptions) -> list[Self]:
        return [] if known.kurtosis is None else [cls(known, known.kurtosis)]

    @property
    def needs(self) -> str:
        return f"{IDENTICAL}, kurtosis <= {shown(self.kurtosis)}"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"kappa": self.kurtosis}

    def helps(self, n: float, level: Level) -> bool:
        return n >= _smallest_size(self.kurtosis, level.eps)

    def ends(self, samples: Samples, level: Level) -> Ends:
        sizes, index = np.unique(samples.n, return_inverse=True)
        radii = _radius_per_sd(self.kurtosis, sizes, level.eps)[index]
        ends = around(samples.mean, samples.sd * radii)
        return too_few(ends, lambda: _smallest_size(self.kurtosis, level.eps))

    def ends_when_filled(self, samples: Samples, level: Level) -> Ends:
        raise InputError(NOT_WHEN_FILLED)


@quiet
def _radius_per_sd(kurtosis: float, n: Array, eps: float) -> Array:
    """Each u fixes the split of eps, so search over u. The search does not see the data."""
    q = 2 / (kurtosis + 3)

    def radius(logit: Array) -> Array:
        u, shortfall = 1 / (1 + np.exp(logit)), 1 / (1 + np.exp(-logit))
        rest = eps - np.exp(-padded(n // 2 * kl_shifted(q, 1 - q, -q * shortfall), -1))
        t_squared = 1 + np.sqrt((2 + (kurtosis - 3) / n) * (1 - rest) / rest)
        return np.where(rest > 0, np.sqrt(t_squared / (u * n)), np.inf)

    return padded(minimise(radius, -25, 25)[1], 100)


@lru_cache(maxsize=64)
def _smallest_size(kurtosis: float, eps: float) -> float:
    return float(
        smallest_integer(lambda n: np.isfinite(_radius_per_sd(kurtosis, n, eps)), MAX_N)
    )
