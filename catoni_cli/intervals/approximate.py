"""Intervals with no assumption, and so with no guarantee. They fill only the `approx_` ends."""

import math
from dataclasses import dataclass

from catoni_cli.intervals.catoni import estimate_of
from catoni_cli.intervals.method import INDEPENDENT, Interval, IntervalMethod, Level
from catoni_cli.intervals.sample import Sample


class Approximation(IntervalMethod):
    guaranteed = False

    @property
    def assumes(self) -> str:
        return (
            f"{INDEPENDENT}, and an estimate close to normal, which nothing guarantees"
        )

    @property
    def all_assumptions(self) -> str:
        return self.assumes

    def fewest(self, level: Level) -> int:
        return 2

    def centre(self, sample: Sample, level: Level) -> float:
        return sample.mean

    def radius_per_sd(self, n: int, level: Level) -> float:
        raise NotImplementedError

    def ends(self, sample: Sample, level: Level) -> Interval:
        centre = self.centre(sample, level)
        if sample.n < self.fewest(level):
            return Interval(
                centre,
                note=f"too few values: an approximate interval needs n >= {self.fewest(level)}",
            )
        if sample.constant:
            return Interval(
                centre,
                note="the values are all equal, so they say nothing of the spread",
            )
        radius = sample.sd * self.radius_per_sd(sample.n, level)
        return Interval(
            centre, approx_lower=centre - radius, approx_upper=centre + radius
        )


@dataclass(frozen=True, eq=False)
class PluginCatoni(Approximation):
    """Catoni's interval with the sample variance in place of a known one."""

    alpha: float | None = None

    method = "approximate"
    source = "no theorem: the sample variance stands in for a known one"
    statement = "x = S * sqrt(2 * {L}/({n} - 2 * {L})) around Catoni's estimate at alpha = sqrt(2 L/n)/S"

    def fewest(self, level: Level) -> int:
        return math.floor(2 * level.log) + 1

    def centre(self, sample: Sample, level: Level) -> float:
        return estimate_of(
            sample, self.alpha or math.sqrt(2 * level.log / sample.n) / (sample.sd or 1)
        )

    def radius_per_sd(self, n: int, level: Level) -> float:
        return math.sqrt(2 * level.log / (n - 2 * level.log))


class Student(Approximation):
    method = "student"
    source = "exact for normal data only"
    statement = "x = t * S/sqrt({n}), where t is Student's quantile of exp(-{L})"

    def radius_per_sd(self, n: int, level: Level) -> float:
        from scipy.special import stdtrit

        return abs(float(stdtrit(n - 1, level.eps / level.sides))) / math.sqrt(n)
