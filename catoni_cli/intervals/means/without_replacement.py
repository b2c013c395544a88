"""The interval for values in a range, drawn without replacement."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from catoni_cli.intervals.bins import Bins
from catoni_cli.intervals.inversion import SOURCE
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import Ends, IntervalMethod
from catoni_cli.intervals.sample import Sample, Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.model.working import DERIVED, Working
from catoni_cli.numerics import decimals
from catoni_cli.numerics.arrays import ULP, Array, floats, padded, require
from catoni_cli.numerics.solve import crossing
from catoni_cli.numerics.special import log1pmx

_DEAREST = 2.0  # the largest log(1/D) at which Gaffke's test still beats the stakes
_FULL_STAKE_SHARE = 0.25  # it decides when nearly all the values are at one end
_BINS = 512


@dataclass(frozen=True, eq=False)
class WithoutReplacement(IntervalMethod):
    population: int

    method = "without-replacement"
    family = "mean"
    adapts = True
    idea = (
        "A small draw is nearly one with replacement, so pay for the difference; on a large "
        "one, bet against each mean. Then cut to what the unseen values allow."
    )
    statement = (
        "{n} draws with replacement from {N} all differ with a chance D, and log(1/D) = {d}; "
        "if that is at most 2, the ends are Gaffke's at D * exp(-{L}); otherwise the lower end "
        "is the m at which a fixed mixture, over stakes s, of prod (1 - s + s (X_i - {a})/(m - "
        "{a})) is exp({L}), and the upper end mirrors it, with {b}"
    )
    source = (
        f"{DERIVED}. It rests on Hoeffding (1963, Theorem 4), cited second-hand, "
        f"and on {SOURCE}"
    )

    @classmethod
    def given(cls, known: Assumptions) -> list[Self]:
        if known.population and known.bounded and not known.binary:
            return [cls(known, int(known.population))]
        return []

    @property
    def needs(self) -> str:
        drawn = f"a uniform draw without replacement from {self.population} values"
        return f"{drawn}, {self.known.range_words()}"

    def workings(self, n: float, level: Level) -> list[Working]:
        sizes = {"n": n, "N": self.population, "d": price(n, self.population)}
        ends = {"a": self.known.low, "b": self.known.high}
        return [Working(self, {**sizes, **ends, "L": level.log})]

    def ends(self, samples: Samples, level: Level) -> Ends:
        require(
            samples.n <= self.population, "the sample is larger than its population"
        )
        low, high = self.known.low, self.known.high
        lower, upper = np.empty((2, len(samples)))
        for n in set(samples.n.tolist()):
            indices = np.flatnonzero(samples.n == n)
            own, paid = samples.take(indices), price(n, self.population)
            if paid <= _DEAREST:
                stricter = replace(level, share=level.share * math.exp(-paid))
                found = Gaffke(self.known).checked_ends(own, stricter)
                lower[indices], upper[indices] = found.lower, found.upper
            else:
                lower[indices] = [_by_stakes(one, 1, low, level) for one in own]
                upper[indices] = [_by_stakes(one, -1, high, level) for one in own]
        mean, unseen = samples.mean, (self.population - samples.n) / self.population
        below, above = padded(unseen * (mean - low)), padded(unseen * (high - mean))
        rounding = 8 * ULP * samples.magnitude
        lower = np.maximum(lower, mean - below - rounding)
        upper = np.minimum(upper, mean + above + rounding)
        # Rounding must decide no census.
        for at in np.flatnonzero(unseen == 0).tolist():
            total = decimals.total(samples[at].values, samples[at].counts)
            lower[at] = upper[at] = float(total / self.population)
        return Ends(mean, lower, upper)


def price(n: float, population: float) -> float:
    """log(1/D) = -sum of log(1 - i/N) over i < n, from above.

    The terms are convex in i, so each is at most the integral from i - 1/2 to i + 1/2.
    """
    u = floats([0.5 - n, -0.5]) / population
    areas = (1 + u) * log1pmx(u) + u * u  # (1 + u) log(1 + u) - u
    return float(padded(population * (areas[0] - areas[1])))


def stakes_for(n: float, level: Level) -> tuple[Array, Array]:
    """Stakes from 1 to about 1/n, and their shares. Only rare large values need the small ones."""
    stakes = 2 ** -(np.arange(2 * math.log2(n) + 2) / 2)
    shares = np.minimum(stakes[1:] / math.sqrt(2 * level.log / n), 1) ** 0.75
    rest = (1 - _FULL_STAKE_SHARE) * shares / shares.sum()
    return stakes, np.r_[_FULL_STAKE_SHARE, rest]


def _by_stakes(sample: Sample, sign: int, end: float, level: Level) -> float:
    """The mean nearest the sample's, on the side of this end of the range, that is rejected."""
    bins = Bins.of_distances(sample, sign, end, _BINS)
    mean = float(bins.mean)
    if mean == 0:
        return end
    # The logarithm is concave, so spreading a bin out only lowers the wealth.
    points, counts = bins.spread_out
    points, counts = points[counts > 0], counts[counts > 0]
    stakes, shares = stakes_for(sample.n, level)

    def excess(t: Array) -> Array:
        m = mean / (1 + t)
        logs = np.log1p(stakes[:, None] * ((points - m) / m)) @ counts
        return floats(np.logaddexp.reduce(np.log(shares) + logs) - level.log)

    found = crossing(excess, 1 / math.sqrt(sample.n), limit=1e100, tolerance=1e-9)
    distance = float(padded(mean / (1 + found.above), -1))
    return end + sign * max(distance - 2 * ULP * abs(end), 0)
