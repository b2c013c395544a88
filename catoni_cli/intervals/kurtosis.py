"""An interval from a bound on the kurtosis, with the variance unknown."""

import math
from collections.abc import Sequence

import numpy as np

from catoni_cli.bounds.inequality import DERIVED
from catoni_cli.errors import MAX_N, InputError
from catoni_cli.intervals.method import Interval, IntervalMethod, Level, around, too_few
from catoni_cli.intervals.sample import Sample
from catoni_cli.numerics.arrays import Array, Numbers, floats, padded, shown
from catoni_cli.numerics.solve import minimise, smallest_integer
from catoni_cli.numerics.special import kl_shifted


class KurtosisInterval(IntervalMethod):
    """Two-sided by nature: one side gets the two-sided width."""

    method = "kurtosis"
    source = DERIVED
    statement = (
        "|M - m| <= t * S/sqrt(u * {n}), t^2 = 1 + sqrt((2 + ({kappa} - 3)/{n}) (1 - e2)/e2), where "
        "floor(n/2) kl(u q || q) = log(1/e1), q = 2/({kappa} + 3) and e1 + e2 = eps"
    )

    @property
    def _kurtosis(self) -> float:
        if self.known.kurtosis is None:
            raise InputError("the kurtosis interval needs a bound on the kurtosis")
        return self.known.kurtosis

    @property
    def assumes(self) -> str:
        return f"independent, identically distributed values, kurtosis <= {shown(self._kurtosis)}"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"kappa": self._kurtosis}

    def _radius_per_sd(self, n: Array, eps: float) -> Array:
        """Each u fixes the split of eps, so search over u. The search does not see the data."""
        q = 2 / (self._kurtosis + 3)

        def radius(logit: Array) -> Array:
            u, shortfall = 1 / (1 + np.exp(logit)), 1 / (1 + np.exp(-logit))
            rest = eps - np.exp(
                -padded(n // 2 * kl_shifted(q, 1 - q, -q * shortfall), -1)
            )
            t_squared = 1 + np.sqrt((2 + (self._kurtosis - 3) / n) * (1 - rest) / rest)
            return np.where(rest > 0, np.sqrt(t_squared / (u * n)), np.inf)

        return padded(minimise(radius, -25, 25)[1], 100)

    def ends_of_each(self, samples: Sequence[Sample], level: Level) -> list[Interval]:
        sizes, index = np.unique(
            floats([sample.n for sample in samples]), return_inverse=True
        )
        radii = self._radius_per_sd(sizes, level.eps)
        needed = math.nan
        if not np.isfinite(radii).all():
            needed = float(
                smallest_integer(
                    lambda n: np.isfinite(self._radius_per_sd(n, level.eps)), MAX_N
                )
            )
        return [
            around(sample.mean, sample.sd * radius)
            if math.isfinite(radius)
            else too_few(sample.mean, needed)
            for sample, radius in zip(samples, radii[index].tolist(), strict=True)
        ]
