"""The intervals for a weighted sum of means: with a guarantee, and without."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from catoni_cli.intervals.inversion import SOURCE
from catoni_cli.intervals.means.approximate import student_quantile, why_no_radius
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import Ends, Method, wherever
from catoni_cli.intervals.pooled.ends import budget_at, level_of_test, programmes
from catoni_cli.intervals.pooled.weighted_samples import WeightedSamples
from catoni_cli.intervals.sample_size import size_to_decide
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Side
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.working import DERIVED, Working
from catoni_cli.numerics.arrays import PAD, ULP, Array, floats, quiet

_FEWEST_A_TERM = 5  # values, in a weighted sense; with fewer, Hoeffding's is narrower
_FIRST = np.zeros(1, dtype=int)


class _Case(NamedTuple):
    method: str
    idea: str
    statement: str
    source: str


_NO_VALUES = _Case(
    "pooled",
    "No value bears on the sum, so only the ranges bound it.",
    "each term is put at an end of its range",
    "the assumptions themselves",
)
_FEW_VALUES = _Case(
    "hoeffding",
    "The samples are too small to show their spreads, so use their ranges alone.",
    "x = sqrt({L}/2 * sum w_k^2 (b_k - a_k)^2/n_k) = {x}, over {K} samples "
    "with weights w_k, sizes n_k and ranges [a_k, b_k]",
    "Hoeffding (1963), cited second-hand",
)


@dataclass(frozen=True)
class _OfWeightedSum(Method[WeightedSamples]):
    needs: str  # the caller knows what the terms are, and so has the words

    def size_to_decide(
        self, data: WeightedSamples, ends: Ends, gate: Gate, level: Level
    ) -> Array:
        """Of all the samples together, if each grows in proportion."""
        errors = data.standard_errors
        sizes = size_to_decide(data.sizes, ends, errors, gate, level, adapts=True)
        left_open = gate.verdicts(*data.extreme_estimates) == "undecided"
        return np.where(left_open, np.nan, sizes)


@dataclass(frozen=True)
class Pooled(_OfWeightedSum):
    """`one_end` says that the ranges are half-open, and which end they leave."""

    one_end: Side | None = None

    method = "pooled"
    idea = (
        "Test all the values at once, each about its own sample's mean, and keep the sums "
        "of the means that pass both that test and the samples' own."
    )
    statement = (
        "the lower end is at most the least sum w_k m_k of {K} means for which "
        "P(sum E_i r_i <= B E_0) > exp(-{T}), sum -log q_k <= {C} and each -log q_k <= {G}; "
        "here r_i = w_k (X_i - m_k)/n_k for each of {n} values, B is the most that any -r_i could be, the E "
        "are unit exponentials, and q_k is sample k's two-sided Gaffke p-value; "
        "the tests share exp(-{L}), and the upper end mirrors this"
    )
    source = f"{DERIVED}. It rests on {SOURCE}"

    @property
    def assumes(self) -> str:
        return self.needs

    @property
    def only_end(self) -> Side | None:
        return self.one_end

    def workings_for(self, data: WeightedSamples, level: Level) -> list[Working]:
        record = data.take(_FIRST)
        n = record.n[record.random]
        numbers = {"K": n.size, "n": n.sum(), "L": level.log}
        if n.size == 0:
            return [Working(_NO_VALUES, numbers)]
        if n.size == 1:
            return _gaffke(record).workings(n.item(), level)
        if _has_few_values(record):
            return [Working(_FEW_VALUES, numbers | {"x": _radius(record, level)})]
        budget = budget_at(n.size, level)
        shares = {"C": budget.total, "G": budget.each, "T": level_of_test(level)}
        return [Working(self, numbers | shares)]

    @quiet
    def checked_ends(self, data: WeightedSamples, level: Level) -> Ends:
        data.check()
        records = (data.take(_FIRST + index) for index in range(len(data)))
        ends = floats([_ends(record, level) for record in records]).T
        lower, upper = np.where(np.isfinite(ends), np.clip(ends, *data.within), np.nan)
        empty = data.totals(floats((data.n == 0) & (data.weights != 0)))
        notes = wherever(
            empty > 0,
            lambda at: (
                f"no values in {empty[at]:.0f} of the strata, whose means may be "
                "anywhere in their ranges"
            ),
        )
        return Ends(data.estimates, lower, upper, notes)


def _ends(record: WeightedSamples, level: Level) -> tuple[float, float]:
    """Each starts with every term at an end of its range, and moves in as the values allow."""
    least, most = record.extreme_terms(record.low, record.high)
    random = record.random
    if random.sum() == 1:
        sample = record.samples.take(record.members[random])
        if (gaffke := _gaffke(record)).known.has_range:
            found = gaffke.checked_ends(sample, level)
            ends = np.fmax(found.lower, record.low), np.fmin(found.upper, record.high)
            least[random], most[random] = record.extreme_terms(*ends)[:, random]
    elif _has_few_values(record):
        lower, upper = record.extreme_terms(
            record.by_term(record.samples.low.mean, record.low),
            record.by_term(record.samples.high.mean, record.high),
        )
        radius = _radius(record, level) * (1 + PAD)
        return (
            max(_sum_below(lower, -radius), _sum_below(least)),
            -max(_sum_below(-upper, -radius), _sum_below(-most)),
        )
    elif random.any():
        rise, fall = (
            min(one.least_sum(), float(one.bins.mean.sum())) * (1 - PAD) if one else 0
            for one in programmes(record, level)
        )
        return _sum_below(least, rise), -_sum_below(-most, fall)
    return _sum_below(least), -_sum_below(-most)


def _sum_below(terms: Array, more: float = 0) -> float:
    """Below the true sum, however the terms and their weights were rounded."""
    size = float(np.abs(terms).sum()) + abs(more)
    if not math.isfinite(size):
        return -math.inf
    return math.fsum([*terms, more, -4 * ULP * size]) + 0.0


def _gaffke(record: WeightedSamples) -> Gaffke:
    """For the one random term."""
    low, high = record.low[record.random].item(), record.high[record.random].item()
    return Gaffke(Assumptions(low=low, high=high))


def _has_few_values(record: WeightedSamples) -> bool:
    random = record.random
    if not (random.any() and np.isfinite((record.high - record.low)[random]).all()):
        return False
    weights, n = np.abs(record.weights[random]), record.n[random]
    squares = (weights / weights.max()) ** 2
    # Equal sizes at the threshold must not be left to rounding.
    return bool((squares * (n - _FEWEST_A_TERM) / n**2).sum() < 0)


def _radius(record: WeightedSamples, level: Level) -> float:
    random = record.random
    widths = record.weights[random] * (record.high[random] - record.low[random])
    return math.sqrt(level.log / 2) * math.hypot(*widths / np.sqrt(record.n[random]))


@dataclass(frozen=True)
class Satterthwaite(_OfWeightedSum):
    method = "approximate"
    guaranteed = False
    idea = "Act as if each sample's values were normal."
    statement = (
        "x = t * {S}, the root of sum w_k^2 S_k^2/n_k, where t is Student's quantile "
        "of exp(-{L}) with {df} degrees of freedom, by Satterthwaite's rule"
    )
    source = "no theorem"

    @property
    def assumes(self) -> str:
        return (
            f"{self.needs}, and an estimate close to normal, which nothing guarantees"
        )

    def workings_for(self, data: WeightedSamples, level: Level) -> list[Working]:
        numbers = {"S": data.standard_errors.item(0), "df": _freedom(data).item(0)}
        return [Working(self, numbers | {"L": level.log})]

    @quiet
    def checked_ends(self, data: WeightedSamples, level: Level) -> Ends:
        data.check()
        errors = data.standard_errors
        matter = (data.weights != 0) & (data.low < data.high)
        short = data.totals(floats(matter & (data.n < 2))) > 0
        radii = errors * student_quantile(_freedom(data), level)
        radii[short | (errors == 0)] = np.nan
        sameness = "each sample's values are all equal"
        notes = why_no_radius(
            radii, errors == 0, sameness, short, "n >= 2 in each sample"
        )
        least, most = data.extreme_estimates
        lower, upper = np.clip([least - radii, most + radii], *data.within)
        return Ends(data.estimates, lower, upper, notes)


@quiet
def _freedom(data: WeightedSamples) -> Array:
    shares = data.term_errors / np.repeat(data.standard_errors, np.diff(data.edges))
    return 1 / data.totals(shares**4 / np.maximum(data.n - 1, 1))
