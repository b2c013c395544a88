"""The confidence interval for the mean of N values in a range [a, b], from n drawn without replacement.

With replacement, n draws are all distinct with some probability D, and are then a draw without
replacement. So while D is not small, Gaffke's interval is valid at D times the failure probability.

A larger draw uses a betting test. A bet against the mean m multiplies its capital by a factor for
each value (see `Bets`), and m is rejected if a fixed mixture of such bets grows to exp(L), where
exp(-L) is one limit's failure probability.
See "`without-replacement`" in docs/theorems/populations.md.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from catoni_cli.intervals.bins import Bins
from catoni_cli.intervals.inversion import GAFFKE_SOURCE
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import ConfidenceLimits, IntervalMethod
from catoni_cli.intervals.sample import Samples, SampleView
from catoni_cli.model.applied_theorem import DERIVED_HERE, AppliedTheorem
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.numerics import decimals
from catoni_cli.numerics.arrays import (
    ULP,
    Array,
    Numbers,
    floats,
    padded,
    quiet,
    require,
)
from catoni_cli.numerics.solve import bracket_root
from catoni_cli.numerics.special import log1pmx, log_binomial_mass, log_scaled_bessel_i0

# The largest log(1/D) at which Gaffke's test is still tighter than the betting test.
_MAX_PENALTY_FOR_GAFFKE = 2.0
# The mixture's weight on betting everything, which decides the limit when nearly all the values
# are at one endpoint of the range.
_FULL_BET_WEIGHT = 0.25
_BIN_COUNT = 512
# Added to the log of each normalising constant. It is far above the rounding error of that log.
_LOG_SLACK = 1e-11


@dataclass(frozen=True, eq=False)
class FinitePopulationMean(IntervalMethod):
    """The confidence interval for the mean of `population` bounded values, from a uniform draw."""

    population: int

    method = "without-replacement"
    family = "mean"
    for_finite_population = True
    adapts_to_variance = True
    idea = (
        "A small sample is nearly a sample with replacement, so lower eps to cover the difference. For a large "
        "one, test each candidate mean by betting. Then clip the limits to what the unsampled values allow."
    )
    statement = (
        "{n} draws with replacement from {N} all differ with probability D, and log(1/D) = {d}; "
        "if that is at most 2, the limits are Gaffke's at D * exp(-{L}); otherwise the lower limit "
        "is the m at which a fixed mixture, over betting fractions s, of prod (1 + (exp(u_i) - "
        "1)/f)/C_s is exp({L}); here f = {n}/{N}, u_i = -s log(1 - f) ((X_i - {a})/(m - {a}) - 1), "
        "C_s bounds the product's expectation, and s = 1 uses prod (X_i - {a})/(m - {a}); the "
        "upper limit mirrors it, with {b}"
    )
    source = f"{DERIVED_HERE}. For a small draw, it rests on {GAFFKE_SOURCE}"

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions) -> list[Self]:
        """Zeros and ones are left to the hypergeometric interval, which is exact."""
        if assumptions.population and assumptions.bounded and not assumptions.binary:
            return [cls(assumptions, int(assumptions.population))]
        return []

    @property
    def needs(self) -> str:
        drawn = f"a uniform draw without replacement from {self.population} values"
        return f"{drawn}, {self.assumptions.describe_range()}"

    def applied_theorems(self, n: float, level: Level) -> list[AppliedTheorem]:
        """Return the theorem for --explain, with d = log(1/D) at this n."""
        penalty = distinct_draws_penalty(n, self.population)
        sizes = {"n": n, "N": self.population, "d": penalty}
        endpoints = {"a": self.assumptions.low, "b": self.assumptions.high}
        return [AppliedTheorem(self, {**sizes, **endpoints, "L": level.log})]

    def raw_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        """Return the test's limits, narrowed to what the unseen values make possible."""
        require(
            samples.n <= self.population, "the sample is larger than its population"
        )
        lower, upper = self._limits_from_tests(samples, level)
        # The population's mean is certain to lie between its values with all the unseen ones at
        # the bottom of the range, and with all of them at the top.
        mean = samples.mean
        unseen_fraction = (self.population - samples.n) / self.population
        max_fall = padded(unseen_fraction * (mean - self.assumptions.low))
        max_rise = padded(unseen_fraction * (self.assumptions.high - mean))
        rounding = 8 * ULP * samples.magnitude
        lower = np.maximum(lower, mean - max_fall - rounding)
        upper = np.minimum(upper, mean + max_rise + rounding)
        # A census has an exact mean. It is summed in decimals, so that rounding decides no gate.
        for index in np.flatnonzero(unseen_fraction == 0).tolist():
            total = decimals.total(samples[index].values, samples[index].counts)
            lower[index] = upper[index] = float(total / self.population)
        return ConfidenceLimits(mean, lower, upper)

    def _limits_from_tests(self, samples: Samples, level: Level) -> tuple[Array, Array]:
        """Return the lower and upper limits, from whichever test suits each sample's size."""
        low, high = self.assumptions.low, self.assumptions.high
        lower, upper = np.empty((2, len(samples)))
        for n in set(samples.n.tolist()):
            indices = np.flatnonzero(samples.n == n)
            same_size = samples.take(indices)
            penalty = distinct_draws_penalty(n, self.population)
            if penalty <= _MAX_PENALTY_FOR_GAFFKE:
                stricter = replace(level, fraction=level.fraction * math.exp(-penalty))
                limits = Gaffke(self.assumptions).compute_limits(same_size, stricter)
                lower[indices], upper[indices] = limits.lower, limits.upper
            elif n == self.population:  # a census needs no test
                lower[indices], upper[indices] = low, high
            else:
                bets = Bets.for_draw(n, self.population, betting_mixture(n, level)[0])
                lower[indices] = [
                    _betting_limit(sample, 1, low, bets, level) for sample in same_size
                ]
                upper[indices] = [
                    _betting_limit(sample, -1, high, bets, level)
                    for sample in same_size
                ]
        return lower, upper


def distinct_draws_penalty(n: float, population: float) -> float:
    """Return log(1/D), rounded up, where D is the probability that n draws with replacement all differ.

    It is the sum of -log(1 - i/N) over i < n. The terms are convex in i, so each is at most the
    integral from i - 1/2 to i + 1/2, and the sum is at most the integral from 1/2 to n - 1/2.
    """
    u = floats([0.5 - n, -0.5]) / population
    antiderivative = (1 + u) * log1pmx(u) + u * u  # (1 + u) log(1 + u) - u
    return float(padded(population * (antiderivative[0] - antiderivative[1])))


def betting_mixture(n: float, level: Level) -> tuple[Array, Array]:
    """Return the betting fractions, from 1 down to about 1/n, and their weights, which add up to 1.

    The weights do not see the data, so they affect only the width. Fractions below sqrt(2L/n)
    get less weight, since only samples with rare large values need them.
    """
    fractions = 2 ** -(np.arange(2 * math.log2(n) + 2) / 2)
    weights = np.minimum(fractions[1:] / math.sqrt(2 * level.log / n), 1) ** 0.75
    weights = (1 - _FULL_BET_WEIGHT) * weights / weights.sum()
    return fractions, np.r_[_FULL_BET_WEIGHT, weights]


class Bets(NamedTuple):
    """Bets against a mean m, on n values that are not negative, drawn from a population of N > n.

    With f = n/N and kappa = -log(1 - f), the bet with a fraction s < 1 ends with the capital

        prod (1 + (exp(u_i) - 1)/f) / C_s,    where u_i = s kappa (X_i/m - 1).

    The bet with s = 1 ends with prod X_i/m. At the true mean, each has an expectation of at most 1.
    """

    sampled_fraction: float  # f
    kappa: float
    fractions: Array  # each bet's s
    log_normalisers: Array  # each bet's log C_s, rounded up

    @classmethod
    def for_draw(cls, n: float, population: float, fractions: Array) -> "Bets":
        """Return the bets with these betting fractions, for n values out of `population`.

        C_s is exp(-v) I_0(v) / P(Bin(N, f) = n), where v = (N - n) (1 - (1 - f)^(1 - s)).
        """
        unseen = population - n
        # Unlike -log(1 - f), this keeps its digits whether f is near 0 or near 1.
        kappa = math.log1p(n / unseen)
        v = -unseen * np.expm1(-(1 - fractions) * kappa)
        log_mass = log_binomial_mass(
            floats(n), population, n / population, unseen / population
        )
        log_normalisers = log_scaled_bessel_i0(v) - log_mass + _LOG_SLACK
        log_normalisers[fractions == 1] = 0
        return cls(n / population, kappa, fractions, log_normalisers)

    @quiet
    def log_capitals(self, points: Array, counts: Array, m: Numbers) -> Array:
        """Return the log of each bet's final capital, if each point was drawn `counts` > 0 times."""
        f = self.sampled_fraction
        relative_excess = (points - m) / m
        u = self.kappa * self.fractions[:, None] * relative_excess  # (bets, points)
        # The two forms are equal. The first keeps its digits near u = 0. Further out it would
        # overflow or cancel, and the second does not.
        log_factors = np.where(
            np.abs(u) < 1,
            np.log1p(np.expm1(u) / f),
            u + np.log(-np.expm1(-self.kappa - u) / f),
        )
        log_factors[self.fractions == 1] = np.log1p(relative_excess)
        return floats(log_factors @ counts - self.log_normalisers)


def _betting_limit(
    sample: SampleView, sign: int, endpoint: float, bets: Bets, level: Level
) -> float:
    """Return one confidence limit from the betting test, rounded outwards.

    For the lower limit, `sign` is 1 and `endpoint` is the bottom of the range. For the upper,
    they are -1 and the top. Values and means are measured as distances from that endpoint.
    """
    bins = Bins.from_distances(sample, sign, endpoint, _BIN_COUNT)
    mean = float(bins.mean)
    if mean == 0:
        return endpoint
    # Each factor's log is concave in the value, so moving values to their bins' edges only
    # lowers the capital.
    points, counts = bins.spread_out
    points, counts = points[counts > 0], counts[counts > 0]
    weights = betting_mixture(sample.n, level)[1]

    def log_capital_over_target(t: Array) -> Array:
        """At the mean m = mean / (1 + t). It rises with t, and m is rejected where it reaches 0."""
        log_capitals = bets.log_capitals(points, counts, mean / (1 + t))
        return floats(np.logaddexp.reduce(np.log(weights) + log_capitals) - level.log)

    bracket = bracket_root(
        log_capital_over_target, 1 / math.sqrt(sample.n), limit=1e100, tolerance=1e-9
    )
    distance = float(padded(mean / (1 + bracket.above), -1))
    return endpoint + sign * max(distance - 2 * ULP * abs(endpoint), 0)
