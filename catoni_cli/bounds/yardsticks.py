"""Yardsticks for a bound on the sample mean. Neither is a guarantee."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from catoni_cli.bounds.catoni import VarianceOnly
from catoni_cli.bounds.inequality import Inequality, Tail
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.numerics.arrays import Array, floats, padded
from catoni_cli.numerics.solve import crossing


class NormalApproximation(VarianceOnly):
    method = "normal"

    @classmethod
    def given(cls, known: Assumptions, tail: Tail) -> Self | None:
        if known.law is None:
            return super().given(known, tail)
        return cls(variance=known.law.variance, tail=tail)

    def exponent(self, n: Array, x: Array) -> Array:
        from scipy.special import log_ndtr

        return floats(-log_ndtr(-x * np.sqrt(n) / self.sigma))

    def radius(self, n: Array, level: Array) -> Array:
        from scipy.special import ndtri_exp

        return floats(np.maximum(-ndtri_exp(-level), 0) * self.sigma / np.sqrt(n))


@dataclass(frozen=True, kw_only=True, eq=False)
class Floor(Inequality):
    """The worst exact tail found among two-point laws that meet the assumptions.

    Some law attains it, so no valid bound on M - m lies below it.
    """

    sigma: float
    bound: float
    width: float

    method = "floor"

    @property
    def assumes(self) -> str:
        return "a law on two points"

    @classmethod
    def given(cls, known: Assumptions, tail: Tail) -> Self | None:
        if known.law is not None or not known.implied_variance or not known.reach:
            return None
        if known.binary and known.without_implied().variance is not None:
            return None  # its laws would not be on 0 and 1
        return cls(
            sigma=known.implied_variance**0.5,
            bound=known.reach,
            width=known.width,
            tail=tail,
        )

    @property
    def largest_size(self) -> float:
        return 1e11  # past this, binomial tails take seconds to evaluate

    def impossible(self, n: Array, x: Array) -> Array:
        return np.asarray(x > self.bound)

    def exponent(self, n: Array, x: Array) -> Array:
        return floats(self.total_exponent(n, x) + np.log(self.sides))

    def total_exponent(self, n: Array, x: Array) -> Array:
        return floats(
            -np.log(np.vectorize(self._remembered_tail, otypes=[float])(n, x))
        )

    @cached_property
    def _remembered_tail(self) -> Callable[[float, float], float]:
        # The solver asks again for cells that have settled.
        return lru_cache(4096)(self._worst_tail)

    def total_radius(self, n: Array, level: Array) -> Array:
        start = np.minimum(self.sigma * np.sqrt(level / n), self.bound)
        found = crossing(
            lambda x: self.total_exponent(n, x) - level,
            start,
            limit=min(self.bound, 1e305),
            tolerance=1e-6,
            stride=1.4,
        )
        return padded(found.below, -4)

    def _worst_tail(self, n: float, x: float) -> float:
        """Scan the number k of high values at which the sample mean is exactly x too high."""
        counts = np.geomspace(1, n, 96)
        counts = (
            np.arange(1, n + 1)
            if n <= 512
            else np.unique(np.round(np.r_[counts, n + 1 - counts[::8]]))
        )
        while True:
            tails = self._tails(n, x, counts)
            best = int(tails.argmax())
            low, high = counts[max(best - 1, 0)], counts[min(best + 1, counts.size - 1)]
            if high - low <= max(2, 1e-4 * high):
                return float(tails[best])
            counts = np.unique(
                np.round(np.r_[np.linspace(low, high, 48), counts[best]])
            )

    def _tails(self, n: float, x: float, k: Array) -> Array:
        from scipy.special import betainc

        # The largest p = P(high value) that each assumption allows, given (k/n - p) * gap = x.
        f, z = k / n, np.square(x / self.sigma)  # ** would raise on overflow
        p = f * f / (f + z / 2 + np.sqrt(z) * np.sqrt(f * (1 - f) + z / 4))
        p = np.minimum(p, f - x / self.width)
        if np.isfinite(self.bound):
            if x > self.bound:
                return np.zeros_like(k)
            p = np.fmin(p, (f * self.bound - x) / (self.bound - x))
            if self.tail == "both":
                p = np.minimum(p, f * self.bound / (self.bound + x))
        p = np.maximum(p, 0)
        tails = betainc(k, n - k + 1, p)
        if self.tail == "both":
            mirror = np.floor(2 * n * p - k)
            tails = tails + np.where(
                mirror >= 0, betainc(n - mirror, mirror + 1, 1 - p), 0
            )
        return floats(np.nan_to_num(tails))
