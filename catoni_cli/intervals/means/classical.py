"""Textbook confidence intervals for a mean: Hoeffding's, Bennett's, Chernoff's and the like.

`compare` and the commands named after an inequality offer them. `mean` prefers tighter methods.
In the formulas, M is the sample mean, S its standard deviation, m the true mean, [a, b] the range,
and exp(-L) one limit's failure probability. See "Intervals from a sample" in docs/theorems/means.md.
"""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from catoni_cli.bounds import FAMILIES
from catoni_cli.bounds.catoni import CatoniBound
from catoni_cli.bounds.inequality import LECTURE_NOTES, Inequality
from catoni_cli.intervals.means.catoni import ROOT_SLACK, catoni_estimates
from catoni_cli.intervals.method import (
    ARC_OFFSET,
    BoundedRangeMethod,
    ConfidenceLimits,
    IntervalMethod,
    LimitFamily,
    note_too_few_values,
    symmetric_limits,
)
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.applied_theorem import AppliedTheorem
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import MethodFamily
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import (
    PAD,
    ULP,
    Array,
    Numbers,
    floats,
    padded,
    quiet,
    require,
)
from catoni_cli.numerics.normal import levels_from_scores
from catoni_cli.numerics.special import kl_lower, kl_upper


@dataclass(frozen=True, eq=False)
class FromInequality(IntervalMethod):
    """The sample mean, plus or minus the deviation that a two-sided inequality allows.

    `bound` is the inequality, which also lends the method its name and its words for --explain.
    `offered_by` is the command that offers it.
    """

    bound: Inequality
    offered_by: MethodFamily = "compare"

    from_mean_alone = True
    # Whether this class takes the bounds on Catoni's estimate, or those on the sample mean.
    around_catoni_estimate: ClassVar[bool] = False

    def __post_init__(self) -> None:
        require(
            self.bound.tail == "both", "an interval needs an inequality for both tails"
        )
        for name in ("method", "idea", "statement", "source", "for_finite_population"):
            object.__setattr__(self, name, getattr(self.bound, name))
        object.__setattr__(self, "family", self.offered_by)

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions) -> list[Self]:
        """Return a method for each inequality that the assumptions allow."""
        # For a sample, the variance that a range implies never counts as a stated one.
        families: list[MethodFamily] = (
            ["hoeffding"] if assumptions.variance is None else list(FAMILIES)
        )
        return [
            cls(assumptions, bound, family)
            for family in families
            for inequality in FAMILIES[family]
            if (
                bound := inequality.from_assumptions(
                    replace(assumptions, law=None), "both"
                )
            )
            and isinstance(bound, CatoniBound) == cls.around_catoni_estimate
        ]

    @property
    def needs(self) -> str:
        return self.bound.assumes

    @quiet
    def applied_theorems(self, n: float, level: Level) -> list[AppliedTheorem]:
        """Return the inequality for --explain, with its deviation x at this n."""
        x = self.bound.radius(floats(n), floats(level.log))
        return [
            AppliedTheorem(self, {**self.bound.symbols, "n": n, "L": level.log, "x": x})
        ]

    def radii(self, samples: Samples, level: Level) -> Array:
        """Return each interval's half-width, which is computed once for each distinct size."""
        sizes, size_indices = np.unique(samples.n, return_inverse=True)
        require(
            sizes <= self.bound.max_sample_size,
            "the sample is larger than its population",
        )
        return floats(self.bound.safe_radius(sizes, floats(level.log))[size_indices])

    def symmetric_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        """Return the estimate plus or minus the radius, widened for the mean's rounding error."""
        rounding = np.where(samples.constant, 0, 16 * ULP * samples.magnitude)
        return symmetric_limits(samples.mean, self.radii(samples, level) + rounding)

    def raw_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        """Return the limits. A sample too small for the inequality gets a note instead."""
        return note_too_few_values(
            self.symmetric_limits(samples, level),
            lambda: float(self.bound.min_sample_size_at_level(floats(level.log))),
        )


class ChernoffKl(BoundedRangeMethod):
    """Chernoff's interval for values in a range: every m with n kl(M || m) <= L, scaled to [0, 1].

    kl is the divergence between two Bernoulli distributions. The `chernoff` command calls this
    method `kl`. Elsewhere it has a prefix, since one of Bennett's family is called `kl` too.
    """

    method = "chernoff-kl"
    family = "chernoff"
    from_mean_alone = True
    idea = "Among the distributions on a range, the one on its two endpoints has the largest Chernoff bound."
    statement = "{n} * kl(({M} - {a})/({b} - {a}) || (m - {a})/({b} - {a})) <= {L}"
    source = f"{LECTURE_NOTES}, Proposition 1.1, with the Bernoulli distribution as the worst case"

    def raw_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        mean, n = samples.mean, samples.n
        lower, upper = (self._one_limit(mean, n, sign, level.log) for sign in (1, -1))
        return ConfidenceLimits(mean, lower, upper)

    def arc_offset(self, n: float) -> float:
        """This is the same as Gaffke's, so a comparison's interval contains the one from his test."""
        return ARC_OFFSET

    def limit_family(self, samples: Samples, sign: int, level: Level) -> LimitFamily:
        """Return a function from samples' indices and normal scores to lower limits of sign * X."""
        means = (samples.low if sign > 0 else samples.high).mean

        def limits_at(sample_indices: Array, scores: Array) -> Array:
            mean, n = means[sample_indices], samples.n[sample_indices]
            return sign * self._one_limit(mean, n, sign, levels_from_scores(scores))

        return limits_at

    def _one_limit(self, mean: Array, n: Array, sign: int, level: Numbers) -> Array:
        """Return the lower limits (sign 1) or the upper (sign -1), rounded outwards at each step."""
        low, width = self.assumptions.low, self.assumptions.width
        mean_rounding = 32 * ULP * (np.abs(mean) + abs(low)) / width
        scaled_mean = np.clip((mean - low) / width - sign * mean_rounding, 0, 1)
        invert_kl = kl_lower if sign > 0 else kl_upper
        scaled_limit = invert_kl(scaled_mean, padded(level) / n)
        limit = low + width * scaled_limit - sign * 2 * ULP * abs(low)
        return floats(np.clip(limit, low, self.assumptions.high))


class EmpiricalBernstein(BoundedRangeMethod):
    """Maurer and Pontil's interval for values in a range, which uses the sample's own variance."""

    method = "empirical-bernstein"
    family = "bennett"
    idea = "Use the sample variance in Bernstein's inequality, and add a term for the error in that variance."
    statement = (
        "|{M} - m| <= {S} * sqrt(2 * L2/{n}) + 7 * ({b} - {a}) * L2/(3 * ({n} - 1)), "
        "L2 = {L} + log 2"
    )
    source = "A. Maurer and M. Pontil (2009), cited second-hand"

    def raw_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        limits = symmetric_limits(
            samples.mean, self._radii(samples.n, samples.sd, level)
        )
        return note_too_few_values(limits, lambda: 2)

    def raw_limits_when_filled(
        self, samples: Samples, level: Level
    ) -> ConfidenceLimits:
        """Return limits that hold whatever the missing values are.

        Raising a value can widen this interval, so filling low and high is not enough. We also
        bound the standard deviation over every possible filling.
        """
        n, low_mean, high_mean = samples.n, samples.low.mean, samples.high.mean
        # No value is further than the range's width from its stand-in, and those distances
        # average at most high_mean - low_mean. That bounds what they can add to the sd.
        extra_sd = np.sqrt(
            self.assumptions.width * (high_mean - low_mean) * n / np.maximum(n - 1, 1)
        )
        radii = self._radii(n, samples.sd + extra_sd, level)
        lower, upper = (
            symmetric_limits(low_mean, radii).lower,
            symmetric_limits(high_mean, radii).upper,
        )
        return note_too_few_values(
            ConfidenceLimits(samples.middle, lower, upper), lambda: 2
        )

    def _radii(self, n: Array, sd: Array, level: Level) -> Array:
        """Return the half-widths in `statement`, rounded up. They are infinite for n = 1."""
        l2, width = level.log + math.log(2), self.assumptions.width
        radii = sd * np.sqrt(2 * l2 / n) + 7 * width * l2 / (3 * (n - 1))
        return floats(radii * (1 + PAD) + 16 * ULP * width)


@dataclass(frozen=True, eq=False)
class CatoniInterval(FromInequality):
    """Catoni's robust estimate, plus or minus the radius of one of the bounds on it."""

    bound: CatoniBound

    from_mean_alone = False
    around_catoni_estimate = True

    def symmetric_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        """Return the limits around Catoni's estimate, at the scale that the bound prescribes."""
        radii = self.radii(samples, level) * ROOT_SLACK
        if not self.bound.sigma > 0:
            return symmetric_limits(samples.mean, radii)
        alphas = self.bound.alpha(samples.n, floats(level.log))
        # With too few values for an interval, the estimate still gets a sensible scale.
        default_alphas = np.sqrt(2 * level.log / samples.n) / self.bound.sigma
        alphas = np.where(alphas > 0, alphas, default_alphas)
        limits = symmetric_limits(catoni_estimates(samples, alphas), radii)
        return replace(limits, alpha=alphas)
