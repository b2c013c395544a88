"""Approximate confidence intervals for a mean, for when the user states no assumption.

They take the sample's own standard deviation for the true one, and treat the estimate as
normal, so they carry no guarantee. In the formulas, S is that standard deviation, and
L = log(1/eps'), where eps' is the failure probability of one confidence limit.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from catoni_cli.intervals.means.catoni import catoni_estimates
from catoni_cli.intervals.method import (
    INDEPENDENT,
    ConfidenceLimits,
    IntervalMethod,
    notes_where,
)
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, floats

NEARLY_NORMAL = (
    f"{INDEPENDENT}, and an estimate close to normal, which nothing guarantees"
)
_SMALLEST_T_TAIL = 1e-100  # SciPy's quantile is inaccurate for smaller tails


class Approximation(IntervalMethod):
    """The base of the intervals that are an estimate plus or minus a multiple of S."""

    family = "compare"
    guaranteed = False

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions) -> list[Self]:
        return [cls(assumptions)]

    @property
    def needs(self) -> str:
        return NEARLY_NORMAL

    @property
    def assumes(self) -> str:
        return self.needs

    def min_size(self, level: Level) -> int:
        """Return the smallest sample size that gets an interval."""
        return 2

    def estimates(self, samples: Samples, level: Level) -> Array:
        """Return the centre of each sample's interval."""
        return samples.mean

    @abstractmethod
    def radius_per_sd(self, n: Array, level: Level) -> Array:
        """Return the interval's half-width at each sample size, divided by S."""

    def raw_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        """Return the limits. A sample that is constant or too small gets a note instead."""
        estimates, min_size = self.estimates(samples, level), self.min_size(level)
        too_small = samples.n < min_size
        radii = samples.sd * self.radius_per_sd(samples.n, level)
        radii = np.where(samples.constant | too_small, np.nan, radii)
        notes = explain_missing_radii(
            radii,
            samples.constant,
            "the values are all equal",
            too_small,
            f"n >= {min_size}",
        )
        return ConfidenceLimits(estimates, estimates - radii, estimates + radii, notes)


@dataclass(frozen=True, eq=False)
class PluginCatoni(Approximation):
    """Catoni's interval, with the sample variance in place of a known one.

    `alpha` is the scale of Catoni's estimate, if the user fixed it.
    """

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

    def min_size(self, level: Level) -> int:
        """The radius is finite only for n > 2L."""
        return math.floor(2 * level.log) + 1

    def estimates(self, samples: Samples, level: Level) -> Array:
        """Return Catoni's estimates, at the user's scale, or else at sqrt(2L/n) / S."""
        # A constant sample has the same estimate at any scale.
        nonzero_sd = np.where(samples.sd > 0, samples.sd, 1)
        alphas = np.sqrt(2 * level.log / samples.n) / nonzero_sd
        return catoni_estimates(
            samples, np.full(len(samples), self.alpha) if self.alpha else alphas
        )

    def radius_per_sd(self, n: Array, level: Level) -> Array:
        return floats(np.sqrt(2 * level.log / (n - 2 * level.log)))


class Student(Approximation):
    """Student's t interval, which is exact for normal data only."""

    method = "student"
    idea = "Act as if the values were normal."
    statement = "x = t * {S}/sqrt({n}), where t is Student's quantile of exp(-{L})"
    source = "exact for normal data only"

    def radius_per_sd(self, n: Array, level: Level) -> Array:
        return floats(student_quantile(n - 1, level) / np.sqrt(n))


def student_quantile(degrees_of_freedom: Array, level: Level) -> Array:
    """Return the critical value of Student's t for one limit, or NaN if eps is too small."""
    # Imported here to save start-up time, since most commands never need SciPy.
    from scipy.special import stdtrit

    if level.per_limit < _SMALLEST_T_TAIL:
        return np.full_like(degrees_of_freedom, np.nan)
    return floats(np.abs(stdtrit(degrees_of_freedom, level.per_limit)))


def explain_missing_radii(
    radii: Array,
    constant: Array,
    constant_words: str,
    too_small: Array,
    size_words: str,
) -> dict[int, str]:
    """Return a note, by the sample's index, for each approximate interval that is missing.

    Where several reasons apply, the plainest is given: too few values, then no spread.

    Args:
        radii: the half-widths, with NaN for those that are missing.
        constant: whether each sample has no spread.
        constant_words: how to say that, such as "the values are all equal".
        too_small: whether each sample has too few values.
        size_words: how many it needs, such as "n >= 2".
    """
    return (
        notes_where(np.isnan(radii), "eps is too small for this approximation")
        | notes_where(constant, f"{constant_words}, so they say nothing of the spread")
        | notes_where(
            too_small, f"too few values: an approximate interval needs {size_words}"
        )
    )
