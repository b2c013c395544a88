"""The true tail of a known law's sample mean, solved like an inequality."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.bounds.chernoff import KnownLaw, Legendre
from catoni_cli.bounds.exact_tails import MOST_SUMMED, drawn_tail
from catoni_cli.bounds.named_laws import Binomial
from catoni_cli.errors import InputError
from catoni_cli.model.checks import checked_size, log_level
from catoni_cli.model.limits import DEFAULT_EPS, MAX_N, MAX_SCALE
from catoni_cli.model.working import DERIVED
from catoni_cli.numerics.arrays import ULP, Array, floats, quiet, require, shown
from catoni_cli.numerics.solve import crossing

_MOST_TAILS = 100_000  # in one round of the search for n: about a second of work


@dataclass(frozen=True, kw_only=True, eq=False)
class ExactTail(KnownLaw):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    The true tail, rounded up. It does not fall steadily as n grows, so `sample_size` is
    the least n from which on the bound holds; NaN if that is too large to search for.

    Args:
        law: from `named_law`: any but the uniform and Laplace laws.
        population: draw without replacement from this many values of 0 or 1. The law
            is then Bernoulli's, and its p the share of ones.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> law = named_law("bernoulli", p=1 / 3)
        >>> bound = ExactTail(law=law, population=3000, tail="upper")
        >>> print(bound.sample_size(deviation=1 / 6, eps=2**-40))
        371.0
    """

    population: float | None = None

    idea = "The law of the sum is known, so its tail is worked out and not bounded."
    method = "exact"
    source = DERIVED
    statement = (
        "P(M - m >= {x}) is the chance that the sum of {n} values is at least "
        "{n} * ({m} + {x}); for both tails, its mirror image is added"
    )

    def validate(self) -> None:
        if self.population is None:
            require(
                self.law.has_exact_tail,
                f"no exact tail is known for {self.law.name}; use --method legendre",
            )
            return
        checked_size(self.population)
        if not (isinstance(self.law, Binomial) and self.law.of_shares):
            raise InputError("--population needs one Bernoulli law: its share of ones")
        ones = self.law.mean * self.population
        require(
            abs(ones - round(ones)) <= 2 * ULP * ones,
            f"--population: a share of {shown(self.law.mean)} is no whole number of its values; "
            f"write p as a count over the population, such as {math.ceil(ones)}/{self.population:.0f}",
        )

    @property
    def _ones(self) -> int:
        return round(self.law.mean * self.largest_size)

    @cached_property
    def _chernoff(self) -> Legendre:
        """It holds without replacement too (Hoeffding, 1963), and falls steadily with n."""
        return Legendre(law=self.law, tail=self.tail)

    @property
    def assumes(self) -> str:
        if self.population is None:
            return super().assumes
        return (
            f"a uniform draw without replacement from {shown(self.population)} values, "
            f"of which {self._ones} are 1 and the rest 0"
        )

    @property
    def largest_size(self) -> float:
        return self.population or MAX_N

    @property
    def unreached(self) -> str:
        return "the exact n is too large to search for; that of method legendre, for independent draws, is enough"

    def log_tail(self, n: Array, x: Array, sign: int) -> Array:
        if self.population is None:
            return super().log_tail(n, x, sign)
        require(
            n * min(self.law.reach) <= MOST_SUMMED,
            "--population: the draw has too many of both values to sum its tail; drop it, for a bound that still holds",
        )
        return drawn_tail(n, self._ones, int(self.population), n * x, sign)

    def impossible(self, n: Array, x: Array) -> Array:
        if self.population is None:
            return super().impossible(n, x)
        return np.asarray(self.log_tails(n, x) == -np.inf)

    def exponent(self, n: Array, x: Array) -> Array:
        return floats(self.total_exponent(n, x) + np.log(self.sides))

    def total_exponent(self, n: Array, x: Array) -> Array:
        own = -self.log_tails(n, x)
        if np.isnan(own).any():
            return floats(np.fmax(own, self._chernoff.total_exponent(n, x)))
        return own

    def total_radius(self, n: Array, level: Array) -> Array:
        loose = self._chernoff.total_radius(n, level)
        found = crossing(
            lambda x: self.total_exponent(n, x) - level, loose, limit=loose, stride=1.2
        )
        x = np.minimum(found.above, loose)
        return np.where(x < MAX_SCALE**-2, 0.0, x)

    @quiet
    def sample_size(self, deviation: ArrayLike, eps: ArrayLike = DEFAULT_EPS) -> Array:
        if np.isinf(self.law.reach).all():  # the normal law, whose tail falls steadily
            return super().sample_size(deviation, eps)
        enough = np.fmin(
            self._chernoff.sample_size(deviation, eps), self.population or np.nan
        )
        search = np.vectorize(self._last_failure, otypes=[float])
        return floats(search(floats(deviation), log_level(eps), enough) + 1)

    def _last_failure(self, x: float, level: float, enough: float) -> float:
        """Halve every stretch of sizes in which the bound may fail, down to single sizes."""
        counts = enough * min(self.law.reach)
        if np.isnan(enough) or (self.population and counts > MOST_SUMMED):
            return np.nan
        cost = 20 + math.sqrt(counts) / 40 if self.population else 1
        firsts, lasts = floats([1]), floats([enough - 1])
        found = 0.0
        while (left := lasts > found).any():
            firsts, lasts = firsts[left], lasts[left]
            if cost * lasts.size > _MOST_TAILS:
                return np.nan
            doubtful = ~(self._log_worst(firsts, lasts, x) <= -level)
            firsts, lasts = firsts[doubtful], lasts[doubtful]
            # Single sizes must be settled. A failure among the others rules out all below it.
            tried = np.r_[lasts[firsts == lasts], np.sort(lasts)[::-8], 1]
            fails = self.total_exponent(tried, floats(x)) < level
            found = tried[fails].max(initial=found)
            firsts, lasts = firsts[firsts < lasts], lasts[firsts < lasts]
            middles = (firsts + lasts) // 2
            firsts, lasts = np.r_[firsts, middles + 1], np.r_[middles, lasts]
        return found

    def _log_worst(self, firsts: Array, lasts: Array, x: float) -> Array:
        """Never below the log of the tail at any n from first to last.

        Measured from the nearer end of the support, a sum only grows with n. So take the longest
        sum against the first n's threshold, or the shortest against the last one's.
        """
        below, above = self.law.reach
        step = min(below, above) + 8 * ULP * (abs(self.law.mean) + below)
        drift = (lasts - firsts) * step
        tails = []
        for sign in self.signs:
            n, other = (
                (lasts, firsts) if (sign > 0) == (below <= above) else (firsts, lasts)
            )
            least = (other * x * (1 - 4 * ULP) - drift) / n
            tails.append(np.where(least > 0, self.log_tail(n, np.abs(least), sign), 0))
        return floats(np.logaddexp.reduce(tails, axis=0))
