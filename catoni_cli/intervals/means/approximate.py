"""Intervals with no assumption, and so with no guarantee."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from catoni_cli.intervals.means.catoni import estimates_of
from catoni_cli.intervals.method import INDEPENDENT, Ends, IntervalMethod, wherever
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, floats

NEARLY_NORMAL = (
    f"{INDEPENDENT}, and an estimate close to normal, which nothing guarantees"
)
_SMALLEST_T_TAIL = 1e-100  # SciPy's quantile is off beyond this


class Approximation(IntervalMethod):
    family = "compare"
    guaranteed = False

    @classmethod
    def given(cls, known: Assumptions) -> list[Self]:
        return [cls(known)]

    @property
    def needs(self) -> str:
        return NEARLY_NORMAL

    @property
    def assumes(self) -> str:
        return self.needs

    def fewest(self, level: Level) -> int:
        return 2

    def centres(self, samples: Samples, level: Level) -> Array:
        return samples.mean

    @abstractmethod
    def radius_per_sd(self, n: Array, level: Level) -> Array: ...

    def ends(self, samples: Samples, level: Level) -> Ends:
        centres, fewest = self.centres(samples, level), self.fewest(level)
        radii = samples.sd * self.radius_per_sd(samples.n, level)
        radii = np.where(samples.constant | (samples.n < fewest), np.nan, radii)
        notes = why_no_radius(
            radii,
            samples.constant,
            "the values are all equal",
            samples.n < fewest,
            f"n >= {fewest}",
        )
        return Ends(centres, centres - radii, centres + radii, notes)


@dataclass(frozen=True, eq=False)
class PluginCatoni(Approximation):
    """Catoni's interval with the sample variance in place of a known one."""

    alpha: float | None = None

    method = "approximate"
    idea = (
        "Act as if the sample's own spread were the true one, which heavy tails belie."
    )
    statement = (
        "x = {S} * sqrt(2 * {L}/({n} - 2 * {L})) around Catoni's estimate "
        "at alpha = sqrt(2 * {L}/{n})/{S}"
    )
    source = "no theorem"

    def fewest(self, level: Level) -> int:
        return math.floor(2 * level.log) + 1

    def centres(self, samples: Samples, level: Level) -> Array:
        alphas = np.sqrt(2 * level.log / samples.n) / np.where(
            samples.sd > 0, samples.sd, 1
        )
        return estimates_of(
            samples, np.full(len(samples), self.alpha) if self.alpha else alphas
        )

    def radius_per_sd(self, n: Array, level: Level) -> Array:
        return floats(np.sqrt(2 * level.log / (n - 2 * level.log)))


class Student(Approximation):
    method = "student"
    idea = "Act as if the values were normal."
    statement = "x = t * {S}/sqrt({n}), where t is Student's quantile of exp(-{L})"
    source = "exact for normal data only"

    def radius_per_sd(self, n: Array, level: Level) -> Array:
        return floats(student_quantile(n - 1, level) / np.sqrt(n))


def student_quantile(freedom: Array, level: Level) -> Array:
    from scipy.special import stdtrit

    if level.per_end < _SMALLEST_T_TAIL:
        return np.full_like(freedom, np.nan)
    return floats(np.abs(stdtrit(freedom, level.per_end)))


def why_no_radius(
    radii: Array, constant: Array, sameness: str, short: Array, needed: str
) -> dict[int, str]:
    """For each radius that is NaN, the plainest reason."""
    return (
        wherever(np.isnan(radii), "eps is too small for this approximation")
        | wherever(constant, f"{sameness}, so they say nothing of the spread")
        | wherever(short, f"too few values: an approximate interval needs {needed}")
    )
