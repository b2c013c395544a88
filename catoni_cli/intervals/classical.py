"""Textbook intervals around the sample mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from catoni_cli.bounds.inequality import NOTES, Inequality
from catoni_cli.intervals.method import (
    INDEPENDENT,
    Interval,
    IntervalMethod,
    Level,
    around,
    too_few,
)
from catoni_cli.intervals.sample import Sample
from catoni_cli.numerics.arrays import PAD, ULP, Numbers, floats, padded, quiet, require
from catoni_cli.numerics.special import kl_lower, kl_upper


@dataclass(frozen=True, eq=False)
class FromInequality(IntervalMethod):
    """An estimate, plus or minus the deviation of a two-sided inequality."""

    bound: Inequality
    slack: ClassVar[float] = 1.0

    def __post_init__(self) -> None:
        require(
            self.bound.tail == "both", "an interval needs an inequality for both tails"
        )
        for name in ("method", "source", "statement"):
            object.__setattr__(self, name, getattr(self.bound, name))

    @property
    def assumes(self) -> str:
        return self.bound.assumes

    @property
    def symbols(self) -> dict[str, Numbers]:
        return self.bound.symbols

    @quiet
    def numbers(self, n: int, level: Level) -> dict[str, Numbers]:
        return {
            **super().numbers(n, level),
            "x": self.bound.radius(floats(n), floats(level.log)),
        }

    def centre(self, sample: Sample, level: Level) -> float:
        return sample.mean

    def rounding(self, sample: Sample) -> float:
        """How far the computed centre can be from the exact one."""
        return (
            0.0
            if sample.constant
            else 16 * ULP * max(abs(sample.smallest), abs(sample.largest))
        )

    def ends_of_each(self, samples: Sequence[Sample], level: Level) -> list[Interval]:
        sizes, index = np.unique(
            floats([sample.n for sample in samples]), return_inverse=True
        )
        require(
            sizes <= self.bound.largest_size, "the sample is larger than its population"
        )
        radii = (
            padded(self.bound.radius(sizes, padded(level.log, 0.25)), 2) * self.slack
        )
        needed = (
            math.nan
            if np.isfinite(radii).all()
            else float(self.bound.smallest_size(level.eps, level.sides))
        )
        return [
            around(self.centre(sample, level), radius + self.rounding(sample))
            if math.isfinite(radius)
            else too_few(self.centre(sample, level), needed)
            for sample, radius in zip(samples, radii[index].tolist(), strict=True)
        ]


class InRange(IntervalMethod):
    @property
    def assumes(self) -> str:
        return f"{INDEPENDENT}, {self.known.range_words()}"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"a": self.known.low, "b": self.known.high}


class KlInterval(InRange):
    method = "kl"
    source = f"{NOTES}, Proposition 1.1, with the Bernoulli law as the worst case"
    statement = "{n} * kl((M - {a})/({b} - {a}) || (m - {a})/({b} - {a})) <= {L}"

    def ends_of_each(self, samples: Sequence[Sample], level: Level) -> list[Interval]:
        require(
            self.known.bounded, "the kl interval needs a range with two finite ends"
        )
        low, width = self.known.low, self.known.width
        sizes, means = floats([(sample.n, sample.mean) for sample in samples]).T
        share, budget = (means - low) / width, padded(level.log) / sizes
        noise = 32 * ULP * (np.abs(means) + abs(low)) / width  # the mean's own rounding
        lowers = (
            low
            + width * kl_lower(np.maximum(share - noise, 0), budget)
            - 2 * ULP * abs(low)
        )
        uppers = (
            low
            + width * kl_upper(np.minimum(share + noise, 1), budget)
            + 2 * ULP * abs(low)
        )
        return [
            Interval(*ends)
            for ends in zip(
                means.tolist(), lowers.tolist(), uppers.tolist(), strict=True
            )
        ]


class ChernoffKl(KlInterval):
    """The same interval, named apart from the kl form of Bennett's family."""

    method = "chernoff-kl"


class EmpiricalBernstein(InRange):
    method = "empirical-bernstein"
    source = "A. Maurer and M. Pontil (2009), cited second-hand"
    statement = "|M - m| <= S * sqrt(2 * L2/{n}) + 7 * ({b} - {a}) * L2/(3 * ({n} - 1)), L2 = {L} + log 2"

    def ends(self, sample: Sample, level: Level) -> Interval:
        require(
            self.known.bounded,
            "the empirical Bernstein interval needs a range with two finite ends",
        )
        if sample.n < 2:
            return too_few(sample.mean, 2)
        budget = level.log + math.log(2)
        radius = sample.sd * math.sqrt(
            2 * budget / sample.n
        ) + 7 * self.known.width * budget / (3 * sample.n - 3)
        return around(sample.mean, radius * (1 + PAD) + 16 * ULP * self.known.width)
