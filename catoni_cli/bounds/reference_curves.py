"""Two reference curves that `compare` shows beside the bounds. Neither is a guarantee.

`NormalApproximation` is what the central limit theorem suggests, and `TwoPointFloor` is
a deviation that no valid bound on the sample mean can go below. Both have the interface
of an `Inequality`: n is the sample size, x the deviation of the sample mean from the
true mean, and `level` is L, for a probability of exp(-L). See "Tails of the sample mean"
in docs/theorems/inequalities.md.

SciPy is imported inside the methods, because it would slow the start-up of every command.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from catoni_cli.bounds.catoni import VarianceOnlyBound
from catoni_cli.bounds.inequality import Inequality, Tail
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.numerics.arrays import Array, floats, padded
from catoni_cli.numerics.solve import bracket_root


class NormalApproximation(VarianceOnlyBound):
    """The tail that the sample mean would have if it were exactly normal."""

    method = "normal"

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions, tail: Tail) -> Self | None:
        if assumptions.law is None:
            return super().from_assumptions(assumptions, tail)
        return cls(variance=assumptions.law.variance, tail=tail)

    def exponent(self, n: Array, x: Array) -> Array:
        from scipy.special import log_ndtr

        return floats(-log_ndtr(-x * np.sqrt(n) / self.sigma))

    def radius(self, n: Array, level: Array) -> Array:
        from scipy.special import ndtri_exp

        return floats(np.maximum(-ndtri_exp(-level), 0) * self.sigma / np.sqrt(n))


@dataclass(frozen=True, kw_only=True, eq=False)
class TwoPointFloor(Inequality):
    """The worst exact tail found among two-point distributions that meet the assumptions.

    Some distribution attains it, so no valid bound on the sample mean lies below it. A
    search that misses the very worst one only gives a lower floor.
    """

    sigma: float  # the largest standard deviation
    bound: float  # the largest distance of a value from the mean; may be infinite
    width: float  # the width of the range; may be infinite

    method = "floor"

    @property
    def assumes(self) -> str:
        return "a two-point distribution"

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions, tail: Tail) -> Self | None:
        """The floor under the assumptions, or None where two-point distributions give none."""
        if (
            assumptions.law is not None
            or not assumptions.implied_variance
            or not assumptions.max_deviation
        ):
            return None
        if assumptions.has_cumulant_bound:
            return (
                None  # the distributions searched need not be sub-Gaussian or sub-gamma
            )
        if assumptions.binary and assumptions.without_implied().variance is not None:
            return None  # the distributions searched would not be on 0 and 1
        return cls(
            sigma=assumptions.implied_variance**0.5,
            bound=assumptions.max_deviation,
            width=assumptions.width,
            tail=tail,
        )

    @property
    def max_sample_size(self) -> float:
        return 1e11  # past this, binomial tails take seconds to evaluate

    def is_impossible(self, n: Array, x: Array) -> Array:
        return np.asarray(x > self.bound)

    def exponent(self, n: Array, x: Array) -> Array:
        return floats(self.total_exponent(n, x) + np.log(self.sides))

    def total_exponent(self, n: Array, x: Array) -> Array:
        return floats(
            -np.log(np.vectorize(self._cached_worst_tail, otypes=[float])(n, x))
        )

    @cached_property
    def _cached_worst_tail(self) -> Callable[[float, float], float]:
        """`_worst_tail` with a cache, since a solver repeats the entries that converged."""
        return lru_cache(4096)(self._worst_tail)

    def total_radius(self, n: Array, level: Array) -> Array:
        """The x at which the worst tail falls to exp(-level)."""
        first_guess = np.minimum(self.sigma * np.sqrt(level / n), self.bound)
        bracket = bracket_root(
            lambda x: self.total_exponent(n, x) - level,
            first_guess,
            limit=min(self.bound, 1e305),
            tolerance=1e-6,
            stride=1.4,
        )
        # Unlike a bound, a floor is safe when it is rounded down.
        return padded(bracket.below, -4)

    def _worst_tail(self, n: float, x: float) -> float:
        """The largest probability of a deviation of x that the search finds.

        Each candidate distribution is identified by a count k: its sample mean is
        exactly x too high when k of the n draws take the higher of its two values.
        """
        if n <= 512:
            counts = np.arange(1, n + 1)
        else:
            # A geometric grid from 1 upwards, and a coarser one from n downwards.
            grid = np.geomspace(1, n, 96)
            counts = np.unique(np.round(np.r_[grid, n + 1 - grid[::8]]))
        # Refine the grid between the neighbours of its best count, until they are close.
        while True:
            tails = self._tails_at_counts(n, x, counts)
            best = int(tails.argmax())
            low, high = counts[max(best - 1, 0)], counts[min(best + 1, counts.size - 1)]
            if high - low <= max(2, 1e-4 * high):
                return float(tails[best])
            counts = np.unique(
                np.round(np.r_[np.linspace(low, high, 48), counts[best]])
            )

    def _tails_at_counts(self, n: float, x: float, k: Array) -> Array:
        """The exact tail of the candidate distribution for each count k.

        Its higher value has probability p, and lies `gap` above the lower one, where
        (f - p) gap = x and f = k / n. The upper tail grows with p, so take the largest p
        that the assumptions allow.
        """
        from scipy.special import betainc

        f = k / n
        z = np.square(x / self.sigma)  # ** would raise on overflow
        # The variance: p (1 - p) gap^2 <= sigma^2, a quadratic in p.
        p = f * f / (f + z / 2 + np.sqrt(z) * np.sqrt(f * (1 - f) + z / 4))
        # The range: gap <= width.
        p = np.minimum(p, f - x / self.width)
        if np.isfinite(self.bound):
            if x > self.bound:
                return np.zeros_like(k)
            # The higher value's distance from the mean: (1 - p) gap <= bound.
            p = np.fmin(p, (f * self.bound - x) / (self.bound - x))
            if self.tail == "both":
                # The lower value's: p gap <= bound.
                p = np.minimum(p, f * self.bound / (self.bound + x))
        p = np.maximum(p, 0)
        tails = betainc(k, n - k + 1, p)  # P(Bin(n, p) >= k)
        if self.tail == "both":
            # At this count or below, the sample mean is at least x too low.
            low_count = np.floor(2 * n * p - k)
            lower_tails = betainc(n - low_count, low_count + 1, 1 - p)
            tails = tails + np.where(low_count >= 0, lower_tails, 0)
        return floats(np.nan_to_num(tails))
