"""The answer about a sample that is yet to be taken."""

import math
from dataclasses import dataclass

from catoni_cli.model.choices import Side
from catoni_cli.model.claim import Subject, confidence
from catoni_cli.model.gate import Gate
from catoni_cli.model.rounding import rounded
from catoni_cli.model.wording import with_unit

LUCK = "Given the pilot's own luck, the n needed may well be anywhere"


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A sample size `n`, and what it buys if the data are as the plan `supposes`.

    NaN means that there is no such number. `str` gives the plan as a sentence.

    Args:
        method, eps, side, gate, assumes: those of the run that is planned.
        subject, column, group, baseline, q: what it is about.
        n, unit, baseline_n: the size, what it counts, and the size of a second arm.
        n_low, n_high: the 10th and 90th percentiles of n over resamples of a pilot.
        supposes, expect: what the data are taken to be like, and any true rate or mean.
        smallest: `expect` was solved for, as the smallest effect that can be seen.
        exact: otherwise the figures are estimates.
        power, target: the chance that the gate passes, and the one asked for.
        deviation: the interval's half-width.
        successes: the count that just passes.
        note: anything that limits the plan.

    >>> found = plan(expect=0.95, gate=Gate(at_least=0.93))[0]
    >>> found.n, found.exact, round(found.power, 2)
    (961, True, 0.83)
    """

    method: str
    n: int
    eps: float
    side: Side
    gate: Gate
    subject: Subject
    unit: str
    exact: bool
    supposes: str
    assumes: str
    baseline_n: float = math.nan
    n_low: float = math.nan
    n_high: float = math.nan
    smallest: bool = False
    power: float = math.nan
    target: float = math.nan
    deviation: float = math.nan
    successes: float = math.nan
    expect: float = math.nan
    q: float = math.nan
    column: str | None = None
    group: str | None = None
    baseline: str | None = None
    note: str | None = None

    @property
    def about(self) -> str:
        return self.subject.contrasted(self.column, self.group, self.baseline)

    def __str__(self) -> str:
        if self.smallest:
            truth = f"a true {self.subject.noun} of {self.expect:.8g}"
            return f"The smallest effect that can be seen is {truth}. {self._bought()}"
        if math.isnan(self.n_low) or self.n_low == self.n_high:
            return self._bought()
        high = f"to {self.n_high:.0f}"
        if math.isnan(self.n_high):
            high = "upwards, and perhaps no n would do"
        return f"{self._bought()} {LUCK} from {self.n_low:.0f} {high}."

    def _bought(self) -> str:
        size = f"{self.n} {self.unit}"
        if self.baseline_n > 0 and not self.unit.endswith("each arm"):
            size += f" and {self.baseline_n:.0f} in the baseline"
        about = "" if self.exact else "about "
        if self.gate:
            chance = f"{about}{math.floor(1000 * self.power + 1e-9) / 10:g}%"
            passing = "" if math.isnan(self.successes) else f" {self._passing()}"
            return (
                f"With {size}, the chance of showing with {confidence(self.eps)} that "
                f"{self.about} is {self.gate.in_words(self.subject.unit)} is {chance}.{passing}"
            )
        if math.isnan(self.deviation):
            ends = "both ends" if self.side == "both" else f"its {self.side} end"
            return f"With {size}, the interval for {self.about} has {ends}, at {confidence(self.eps)}."
        if math.isinf(self.deviation):
            return f"With {size}, there is no bound on {self.about} at {confidence(self.eps)}."
        within = with_unit(rounded(self.deviation, "up"), self.subject.unit)
        return f"With {size}, {self.about} is known to within {about}{within}, with {confidence(self.eps)}."

    def _passing(self) -> str:
        limit = "at most" if self.gate.at_least is None else "at least"
        return f"Passing takes {limit} {self.successes:.0f} ones."
