"""Textbook intervals around the sample mean, or around Catoni's estimate."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from catoni_cli.bounds import FAMILIES
from catoni_cli.bounds.catoni import CatoniBound
from catoni_cli.bounds.inequality import NOTES, Inequality
from catoni_cli.intervals.means.catoni import ROOT_SLACK, estimates_of
from catoni_cli.intervals.method import (
    ARC_OFFSET,
    EndFamily,
    Ends,
    InRange,
    IntervalMethod,
    around,
    too_few,
)
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Family
from catoni_cli.model.level import Level
from catoni_cli.model.working import Working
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
from catoni_cli.numerics.normal import level_of
from catoni_cli.numerics.special import kl_lower, kl_upper


@dataclass(frozen=True, eq=False)
class FromInequality(IntervalMethod):
    """An estimate, plus or minus the deviation of a two-sided inequality."""

    bound: Inequality
    offered_by: Family = "compare"

    from_mean_alone = True
    about_catoni: ClassVar[bool] = False

    def __post_init__(self) -> None:
        require(
            self.bound.tail == "both", "an interval needs an inequality for both tails"
        )
        for name in ("method", "idea", "statement", "source"):
            object.__setattr__(self, name, getattr(self.bound, name))
        object.__setattr__(self, "family", self.offered_by)

    @classmethod
    def given(cls, known: Assumptions) -> list[Self]:
        # For a sample, the variance that a range implies never counts as a stated one.
        families: list[Family] = (
            ["hoeffding"] if known.variance is None else list(FAMILIES)
        )
        return [
            cls(known, bound, family)
            for family in families
            for kind in FAMILIES[family]
            if (bound := kind.given(replace(known, law=None), "both"))
            and isinstance(bound, CatoniBound) == cls.about_catoni
        ]

    @property
    def needs(self) -> str:
        return self.bound.assumes

    @quiet
    def workings(self, n: float, level: Level) -> list[Working]:
        x = self.bound.radius(floats(n), floats(level.log))
        return [Working(self, {**self.bound.symbols, "n": n, "L": level.log, "x": x})]

    def radii(self, samples: Samples, level: Level) -> Array:
        sizes, index = np.unique(samples.n, return_inverse=True)
        require(
            sizes <= self.bound.largest_size, "the sample is larger than its population"
        )
        return floats(self.bound.safe_radius(sizes, floats(level.log))[index])

    def centred(self, samples: Samples, level: Level) -> Ends:
        rounding = np.where(samples.constant, 0, 16 * ULP * samples.magnitude)
        return around(samples.mean, self.radii(samples, level) + rounding)

    def ends(self, samples: Samples, level: Level) -> Ends:
        return too_few(
            self.centred(samples, level),
            lambda: float(self.bound.smallest_size_at(floats(level.log))),
        )


class ChernoffKl(InRange):
    """`chernoff` calls it kl, a name that one of Bennett's family has too."""

    method = "chernoff-kl"
    family = "chernoff"
    from_mean_alone = True
    idea = "No values in a range stray more often than coin flips at its two ends."
    statement = "{n} * kl(({M} - {a})/({b} - {a}) || (m - {a})/({b} - {a})) <= {L}"
    source = f"{NOTES}, Proposition 1.1, with the Bernoulli law as the worst case"

    def ends(self, samples: Samples, level: Level) -> Ends:
        mean, n = samples.mean, samples.n
        lower, upper = (self._ends(mean, n, sign, level.log) for sign in (1, -1))
        return Ends(mean, lower, upper)

    def arc_offset(self, n: float) -> float:
        """Gaffke's, so that a comparison contains the one that his test gives."""
        return ARC_OFFSET

    def end_family(self, samples: Samples, sign: int, level: Level) -> EndFamily:
        means = (samples.low if sign > 0 else samples.high).mean
        return lambda members, scores: (
            sign
            * self._ends(means[members], samples.n[members], sign, level_of(scores))
        )

    def _ends(self, mean: Array, n: Array, sign: int, level: Numbers) -> Array:
        """The lower ends (sign 1), or the upper."""
        low, width = self.known.low, self.known.width
        noise = 32 * ULP * (np.abs(mean) + abs(low)) / width  # the mean's own rounding
        share = np.clip((mean - low) / width - sign * noise, 0, 1)
        end = (kl_lower if sign > 0 else kl_upper)(share, padded(level) / n)
        end = low + width * end - sign * 2 * ULP * abs(low)
        return floats(np.clip(end, low, self.known.high))


class EmpiricalBernstein(InRange):
    method = "empirical-bernstein"
    family = "bennett"
    idea = "Use the sample's own spread, and pay a little for not knowing the true one."
    statement = (
        "|{M} - m| <= {S} * sqrt(2 * L2/{n}) + 7 * ({b} - {a}) * L2/(3 * ({n} - 1)), "
        "L2 = {L} + log 2"
    )
    source = "A. Maurer and M. Pontil (2009), cited second-hand"

    def ends(self, samples: Samples, level: Level) -> Ends:
        ends = around(samples.mean, self._radii(samples.n, samples.sd, level))
        return too_few(ends, lambda: 2)

    def ends_when_filled(self, samples: Samples, level: Level) -> Ends:
        """Its ends do not rise with each value, so take the largest spread of any filling."""
        n, low, high = samples.n, samples.low.mean, samples.high.mean
        # No value is further than the range's width from its stand-in.
        unknown = np.sqrt(self.known.width * (high - low) * n / np.maximum(n - 1, 1))
        radii = self._radii(n, samples.sd + unknown, level)
        ends = Ends(samples.middle, around(low, radii).lower, around(high, radii).upper)
        return too_few(ends, lambda: 2)

    def _radii(self, n: Array, sd: Array, level: Level) -> Array:
        budget, width = level.log + math.log(2), self.known.width
        radii = sd * np.sqrt(2 * budget / n) + 7 * width * budget / (3 * (n - 1))
        return floats(radii * (1 + PAD) + 16 * ULP * width)


@dataclass(frozen=True, eq=False)
class CatoniInterval(FromInequality):
    """Catoni's estimate, plus or minus the bound's radius."""

    bound: CatoniBound

    from_mean_alone = False
    about_catoni = True

    def centred(self, samples: Samples, level: Level) -> Ends:
        radii = self.radii(samples, level) * ROOT_SLACK
        if not self.bound.sigma > 0:
            return around(samples.mean, radii)
        alphas = self.bound.alpha(samples.n, floats(level.log))
        # With too few values for an interval, the estimate still gets a sensible scale.
        usual = np.sqrt(2 * level.log / samples.n) / self.bound.sigma
        return around(estimates_of(samples, np.where(alphas > 0, alphas, usual)), radii)
