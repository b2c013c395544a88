"""The exact tail probability of a sample mean, offered as an `Inequality`.

For some distributions the sum of n draws has a known distribution, so the probability
that the sample mean M misses the true mean m by x can be computed instead of bounded.
This file solves that for x or for n; `exact_tails.py` has the tails themselves. Wherever
a tail cannot be computed, Chernoff's bound stands in.

`sign` is +1 for the upper tail and -1 for the lower, and `level` is log(1/eps). See
"`exact`" in docs/theorems/inequalities.md.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.bounds.chernoff import KnownDistributionBound, Legendre
from catoni_cli.bounds.exact_tails import MAX_SUMMED_COUNT, log_drawn_ones_tail
from catoni_cli.bounds.named_distributions import Binomial
from catoni_cli.errors import InputError
from catoni_cli.model.applied_theorem import DERIVED_HERE
from catoni_cli.model.checks import checked_size, log_level
from catoni_cli.model.supported_ranges import DEFAULT_EPS, MAX_N, MAX_SCALE
from catoni_cli.numerics.arrays import (
    ULP,
    Array,
    floats,
    format_parameter,
    quiet,
    require,
)
from catoni_cli.numerics.solve import bracket_root

# The most tails to compute in one round of the search for n: about a second of work.
_MAX_TAILS_PER_ROUND = 100_000


@dataclass(frozen=True, kw_only=True, eq=False)
class ExactTail(KnownDistributionBound):
    """The sample mean is within `deviation` of the mean with probability >= 1 - eps.

    The true tail, rounded up. It does not fall steadily as n grows, so `sample_size` is
    the smallest n such that the bound holds for it and for every larger n. It is NaN if
    that is too large to search for.

    Args:
        law: from `named_law`: any but the uniform and Laplace distributions.
        population: draw without replacement from this many values of 0 or 1. Then `law`
            must be a Bernoulli distribution, whose p is the proportion of ones.
        tail: "upper" for an estimate that is too high, "lower", or "both".

    Example:
        >>> law = named_law("bernoulli", p=1 / 3)
        >>> bound = ExactTail(law=law, population=3000, tail="upper")
        >>> print(bound.sample_size(deviation=1 / 6, eps=2**-40))
        371.0
    """

    population: float | None = None

    idea = "The distribution of the sum is known, so its tail probability is computed exactly."
    method = "exact"
    source = DERIVED_HERE
    statement = (
        "P(M - m >= {x}) is the probability that the sum of {n} values is at least "
        "{n} * ({m} + {x}); for both tails, its mirror image is added"
    )

    def validate(self) -> None:
        """Refuse a distribution with no exact tail, or a population that does not fit it."""
        if self.population is None:
            require(
                self.law.has_exact_tail,
                f"no exact tail is known for {self.law.name}; use --method legendre",
            )
            return
        checked_size(self.population)
        if not (isinstance(self.law, Binomial) and self.law.is_zero_one):
            raise InputError(
                "--population needs one Bernoulli distribution, whose p is the population's proportion of ones"
            )
        ones = self.law.mean * self.population
        require(
            abs(ones - round(ones)) <= 2 * ULP * ones,
            f"--population: a proportion of {format_parameter(self.law.mean)} is not a whole number of its values; "
            f"write p as a count over the population, such as {math.ceil(ones)}/{self.population:.0f}",
        )

    @property
    def _ones_in_population(self) -> int:
        return round(self.law.mean * self.max_sample_size)

    @cached_property
    def _chernoff(self) -> Legendre:
        """Chernoff's bound for the same distribution, as a fallback and a starting point.

        It holds without replacement too (Hoeffding, 1963), and falls steadily with n.
        """
        return Legendre(law=self.law, tail=self.tail)

    @property
    def assumes(self) -> str:
        if self.population is None:
            return super().assumes
        return (
            f"a uniform draw without replacement from {format_parameter(self.population)} values, "
            f"of which {self._ones_in_population} are 1 and the rest 0"
        )

    @property
    def max_sample_size(self) -> float:
        return self.population or MAX_N

    @property
    def no_sample_size_message(self) -> str:
        return (
            "the exact n is too large to search for; the n from --method legendre, "
            "for independent draws, is large enough"
        )

    def log_tail(self, n: Array, x: Array, sign: int) -> Array:
        """One side's exact log tail, which is hypergeometric for a finite population."""
        if self.population is None:
            return super().log_tail(n, x, sign)
        # For zeros and ones, this product is the expected count of the rarer value.
        require(
            n * min(self.law.endpoint_distances) <= MAX_SUMMED_COUNT,
            "--population: the draw has too many of both values to sum its tail; drop it, for a bound that still holds",
        )
        return log_drawn_ones_tail(
            n, self._ones_in_population, int(self.population), n * x, sign
        )

    def is_impossible(self, n: Array, x: Array) -> Array:
        if self.population is None:
            return super().is_impossible(n, x)
        return np.asarray(self.total_log_tail(n, x) == -np.inf)

    def exponent(self, n: Array, x: Array) -> Array:
        # The base class expects one side's exponent, so split the total evenly.
        return floats(self.total_exponent(n, x) + np.log(self.sides))

    def total_exponent(self, n: Array, x: Array) -> Array:
        """-log of the exact probability of a deviation of x, over the tails that count."""
        exact = -self.total_log_tail(n, x)
        if np.isnan(exact).any():
            # `fmax` takes Chernoff's exponent where the exact one is NaN.
            return floats(np.fmax(exact, self._chernoff.total_exponent(n, x)))
        return exact

    def total_radius(self, n: Array, level: Array) -> Array:
        """The smallest x whose exact probability is at most exp(-level), rounded up."""
        # Chernoff's radius is valid, so the search only goes down from it.
        chernoff_radius = self._chernoff.total_radius(n, level)
        bracket = bracket_root(
            lambda x: self.total_exponent(n, x) - level,
            chernoff_radius,
            limit=chernoff_radius,
            stride=1.2,
        )
        x = np.minimum(bracket.above, chernoff_radius)
        # A search that ran down to the smallest floats found that every x > 0 holds.
        return np.where(x < MAX_SCALE**-2, 0.0, x)

    @quiet
    def sample_size(self, deviation: ArrayLike, eps: ArrayLike = DEFAULT_EPS) -> Array:
        """The smallest n such that it, and every larger n, achieves the deviation."""
        # Only the normal distribution is unbounded on both sides, and its tail falls
        # steadily with n, so the usual search will do.
        if np.isinf(self.law.endpoint_distances).all():
            return super().sample_size(deviation, eps)
        # No n fails from Chernoff's n on, or once the whole population is drawn.
        sufficient_n = np.fmin(
            self._chernoff.sample_size(deviation, eps), self.population or np.nan
        )
        search = np.vectorize(self._largest_failing_size, otypes=[float])
        return floats(search(floats(deviation), log_level(eps), sufficient_n) + 1)

    def _largest_failing_size(
        self, x: float, level: float, sufficient_n: float
    ) -> float:
        """The largest n below `sufficient_n` whose tail at x exceeds exp(-level).

        It is 0 if no n fails, and NaN if the search would take too long. This is a
        branch-and-bound search over ranges of n, from `firsts[i]` to `lasts[i]`. A range
        is dropped once no n in it can fail, and is otherwise halved.
        """
        rarer_count = sufficient_n * min(self.law.endpoint_distances)
        if np.isnan(sufficient_n) or (
            self.population and rarer_count > MAX_SUMMED_COUNT
        ):
            return np.nan
        # A tail without replacement is a sum of terms, and counts as this many others.
        cost_per_tail = 20 + math.sqrt(rarer_count) / 40 if self.population else 1
        firsts, lasts = floats([1]), floats([sufficient_n - 1])
        largest_failure = 0.0
        while (can_improve := lasts > largest_failure).any():
            firsts, lasts = firsts[can_improve], lasts[can_improve]
            if cost_per_tail * lasts.size > _MAX_TAILS_PER_ROUND:
                return np.nan
            # Written as a negation, so that a range whose tail is NaN is kept.
            may_fail = ~(self._log_worst_tail(firsts, lasts, x) <= -level)
            firsts, lasts = firsts[may_fail], lasts[may_fail]
            # Ranges of a single n must be settled now. Every eighth range is probed as
            # well, since one failure makes all the ranges below it irrelevant.
            probes = np.r_[lasts[firsts == lasts], np.sort(lasts)[::-8], 1]
            fails = self.total_exponent(probes, floats(x)) < level
            largest_failure = probes[fails].max(initial=largest_failure)
            can_split = firsts < lasts
            firsts, lasts = firsts[can_split], lasts[can_split]
            middles = (firsts + lasts) // 2
            firsts, lasts = np.r_[firsts, middles + 1], np.r_[middles, lasts]
        return largest_failure

    def _log_worst_tail(self, firsts: Array, lasts: Array, x: float) -> Array:
        """For each range of n, an upper bound on the log of the tail at every n in it.

        Measure the values from the nearer endpoint of the support, so that their sum
        only grows with n. A sum that is too large is then likeliest with the last n's
        values and the first n's threshold. For one that is too small, it is the reverse.
        """
        to_low, to_high = self.law.endpoint_distances
        # How far each further value moves the expected sum, rounded up.
        step = min(to_low, to_high) + 8 * ULP * (abs(self.law.mean) + to_low)
        drift = (lasts - firsts) * step
        log_tails = []
        for sign in self.signs:
            sum_is_too_large = (sign > 0) == (to_low <= to_high)
            n, threshold_n = (lasts, firsts) if sum_is_too_large else (firsts, lasts)
            # That threshold as a deviation of the mean of n values, rounded down.
            deviation = (threshold_n * x * (1 - 4 * ULP) - drift) / n
            log_tail = self.log_tail(n, np.abs(deviation), sign)
            # Without a positive deviation, the only bound is a probability of 1.
            log_tails.append(np.where(deviation > 0, log_tail, 0))
        return floats(np.logaddexp.reduce(log_tails, axis=0))
