"""Ratios and contrasts with no assumption, and so with no guarantee: the delta method."""

from dataclasses import dataclass

import numpy as np

from catoni_cli.intervals.comparing.contrast import ContrastMethod
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.means.approximate import student_quantile, why_no_radius
from catoni_cli.intervals.method import Ends, wherever
from catoni_cli.intervals.pairs.paired_ratio import RatioMethod
from catoni_cli.intervals.pairs.paired_samples import PairedSamples
from catoni_cli.model.level import Level
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import ULP, Array, floats, quiet

_SPREAD = "the sd of (X - R Y)/mean(Y), at the ratio R of the totals"


class DeltaRatio(RatioMethod):
    method = "approximate"
    guaranteed = False
    idea = "Act as if the ratio of the totals were normal, with the spread that the pairs suggest."
    statement = (
        "x = t * {S}/sqrt({n}), where t is Student's quantile of exp(-{L}), "
        f"and the spread is {_SPREAD}"
    )
    source = "no theorem"

    @property
    def assumes(self) -> str:
        return (
            "independent pairs with common means, and an estimate close to normal, "
            "which nothing guarantees"
        )

    def workings_for(self, data: PairedSamples, level: Level) -> list[Working]:
        spread = data.ratio_errors[0] * np.sqrt(data.n[0])
        return [Working(self, {"S": spread, "n": data.n[0], "L": level.log})]

    @quiet
    def checked_ends(self, data: PairedSamples, level: Level) -> Ends:
        ratios, errors = data.ratios, data.ratio_errors
        in_proportion = errors * np.sqrt(data.n) <= 8 * ULP * np.abs(ratios)
        radii = student_quantile(data.n - 1, level) * errors
        radii[in_proportion] = np.nan
        notes = why_no_radius(
            radii, in_proportion, "the pairs all have one ratio", data.n < 2, "n >= 2"
        )
        notes |= wherever(
            np.isnan(ratios), "the denominators add up to 0, so there is no ratio"
        )
        return Ends(ratios, ratios - radii, ratios + radii, notes, arms=data.middles)


@dataclass(frozen=True)
class Welch(ContrastMethod):
    """For any two estimates that have standard errors. A ratio is a difference of logs."""

    method = "approximate"
    idea = "Act as if both sample means were normal, with the samples' own spreads."
    statement = (
        "x = t * sqrt({S1}^2/{n1} + {S2}^2/{n2}), where t is Student's quantile of {eps1} "
        "at Welch's degrees of freedom"
    )
    source = "no theorem"

    def __post_init__(self) -> None:
        statement, normal = self.statement, "sample means"
        if isinstance(self.base, RatioMethod):
            statement, normal = f"{statement}; a spread is {_SPREAD}", "ratios"
        if self.ratio:
            statement += "; each spread is divided by its estimate, and the ends are the ratio times exp(-x) and exp(x)"
            normal += "' logs"
        object.__setattr__(self, "statement", statement)
        object.__setattr__(self, "idea", self.idea.replace("sample means", normal))

    def working(self, data: TwoSamples, level: Level) -> Working:
        arms = [data.firsts[0], data.seconds[0]]
        s1, s2 = (self._errors(data) * np.sqrt(data.arms.n))[arms]
        numbers = super().working(data, level).numbers
        return Working(self, {**numbers, "S1": s1, "S2": s2})

    @quiet
    def lower_ends(self, data: TwoSamples, level: Level) -> Array:
        both = np.stack([data.firsts, data.seconds])
        first, second = self.base.centre(data.arms)[both]
        errors = self._errors(data)[both]
        error = np.hypot(*errors)
        freedom = 1 / ((errors / error) ** 4 / (data.arms.n[both] - 1)).sum(axis=0)
        radius = student_quantile(freedom, level) * error
        if self.ratio:
            return floats(first / second * np.exp(-radius))
        return floats(first - second - radius)

    @quiet
    def _errors(self, data: TwoSamples) -> Array:
        """Of each arm's estimate or, for a ratio, of its log; NaN if it has none."""
        errors = self.base.standard_errors(data.arms)
        if not self.ratio:
            return errors
        centres = self.base.centre(data.arms)
        return np.where(centres > 0, errors / centres, np.nan)
