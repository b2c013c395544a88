"""The base classes of the methods that compute confidence intervals.

- `Method` is all that the analysis needs: confidence limits for a whole batch of samples at once.
- `ArmMethod` is a method for one sample that can also serve each arm of a comparison.
- `IntervalMethod` is an `ArmMethod` for plain values. It does the checks that those share.

eps is the probability that an interval fails, and a `Level` says how much of it each limit may
spend. A gate is a pass/fail test of the true value against a threshold. In the formulas, n is
the sample's size, M its mean, S its standard deviation, and L = log(1 / one limit's eps). See
"Intervals from a sample" in docs/theorems/means.md.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Generic, Protocol, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.errors import InputError
from catoni_cli.intervals.one_sided_statement import state_for_side
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.sample_size import size_to_decide
from catoni_cli.model.applied_theorem import AppliedTheorem
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import MethodFamily, Side
from catoni_cli.model.claim_wording import Subject
from catoni_cli.model.gate import Gate
from catoni_cli.model.interval import Interval
from catoni_cli.model.level import Level
from catoni_cli.model.supported_ranges import DEFAULT_EPS
from catoni_cli.numerics.arrays import (
    ULP,
    Array,
    Numbers,
    floats,
    format_parameter,
    quiet,
    require,
)


class SampleBatch(Protocol):
    """What the analysis needs of a method's data: many samples, comparisons or paired samples."""

    @property
    def sizes(self) -> Array:
        """Each sample's size, or in a comparison a row of two. A method is chosen from these alone."""

    def take(self, indices: Array, /) -> Self:
        """The batch of the samples at these indices."""

    def constant_at(self, value: float, opposite: float, min_size: float, /) -> Self:
        """For a batch of one sample: an imaginary one in which every value is `value`.

        It is as large as the real one, and at least `min_size`. In a comparison or a pair, the
        other side's values are all `opposite`. This tests whether any data could refute a gate.
        """


# The kind of batch that a method takes.
Data = TypeVar("Data", bound=SampleBatch)
# A function that gives confidence limits at any level. It takes indices of samples and a normal
# score z for each, and returns limits that fail with probability Phi(-z).
LimitFamily: TypeAlias = Callable[[Array, Array], Array]

# The `combined` comparison splits eps between two samples along a circular arc of normal scores,
# and this sets how far the circle's centre is from the origin. At 3, the arc is nearly as good as
# a straight line, and its endpoints are still at levels within reach. See "`combined`" in
# docs/theorems/comparisons.md.
ARC_OFFSET = 3.0
# The two usual openings of a method's printed assumptions.
INDEPENDENT = "independent values with a common mean"
IDENTICAL = "independent, identically distributed values"


@dataclass(frozen=True, eq=False)
class ConfidenceLimits:
    """An estimate and both confidence limits for each sample of a batch. NaN is no such number.

    `notes` are warnings, and `contradictions` say why a sample is impossible under the
    assumptions. Both are keyed by the sample's index.
    """

    estimate: Array
    lower: Array
    upper: Array
    notes: dict[int, str] = field(default_factory=dict)
    contradictions: dict[int, str] = field(default_factory=dict)
    # In a comparison, two rows: the groups' estimates and the baselines'.
    arm_estimates: Array | None = None
    # The scale of each estimate, if it is Catoni's.
    alpha: Array | None = None


def symmetric_limits(centre: Array, radius: Array) -> ConfidenceLimits:
    """Return the limits centre - radius and centre + radius. An infinite radius gives NaN."""
    # The padding covers the rounding error of the centre, and of adding the radius to it.
    padded_radius = np.where(radius > 0, radius + 8 * ULP * np.abs(centre), radius)
    padded_radius = np.where(np.isfinite(padded_radius), padded_radius, np.nan)
    return ConfidenceLimits(centre, centre - padded_radius, centre + padded_radius)


def notes_where(mask: Array, text: str | Callable[[int], str]) -> dict[int, str]:
    """Make a note for each sample where `mask` is true. `text` may be a function of its index."""
    indices = np.flatnonzero(mask).tolist()
    return {index: text if isinstance(text, str) else text(index) for index in indices}


def note_too_few_values(
    limits: ConfidenceLimits, smallest_size: Callable[[], float]
) -> ConfidenceLimits:
    """Note, for each sample that has no limits, how many values the method needs.

    `smallest_size` computes that number, and is called only if some sample lacks its limits.
    """
    absent = np.isnan(limits.lower)
    if not absent.any():
        return limits
    note = "no sample size gives a bound with these settings"
    if math.isfinite(needed := smallest_size()):
        note = f"too few values: this method needs n >= {needed:.0f}"
    return replace(limits, notes=notes_where(absent, note))


def merge_notes(*notes: dict[int, str]) -> dict[int, str]:
    """Combine several sets of notes. One sample's notes are joined by "; ", without repeats."""
    merged: dict[int, str] = {}
    for notes_by_sample in notes:
        for index, note in notes_by_sample.items():
            earlier = merged.get(index, note)
            merged[index] = earlier if note in earlier else f"{earlier}; {note}"
    return merged


class Method(ABC, Generic[Data]):
    """A way to compute confidence intervals, for a whole batch of samples at once."""

    method: ClassVar[str]  # its name in the output
    guaranteed: ClassVar[bool] = True  # False for an approximation, such as Student's

    @property
    @abstractmethod
    def assumes(self) -> str:
        """The assumptions that are printed beside its results."""

    @abstractmethod
    def compute_limits(self, data: Data, level: Level, /) -> ConfidenceLimits:
        """Compute both confidence limits for each sample, whichever side was asked for.

        Each limit fails with probability at most `level.per_limit`.
        """

    @abstractmethod
    def applied_theorems_for(self, data: Data, level: Level, /) -> list[AppliedTheorem]:
        """Return the theorems that --explain shows, with the first sample's numbers."""

    @abstractmethod
    def size_to_decide(
        self, data: Data, limits: ConfidenceLimits, gate: Gate, level: Level, /
    ) -> Array:
        """Estimate, for each sample, the n that would decide the gate; NaN if none would."""

    @property
    def only_side(self) -> Side | None:
        """The only side that it can bound, which then gets all of eps; None if it bounds both."""
        return None

    def name_in(self, family: MethodFamily) -> str:
        """Its name in a command's output: `chernoff-kl` is plain `kl` in `chernoff`."""
        return self.method.removeprefix(f"{family}-")

    def passes(self, data: Data, gate: Gate, level: Level, /) -> Array:
        """Whether each sample's verdict is "shown". A method may override this to be quicker."""
        limits = self.compute_limits(data, level)
        return np.asarray(gate.verdicts(limits.lower, limits.upper) == "shown")


@dataclass(frozen=True, eq=False)
class ArmMethod(Method[Data]):
    """A method for one sample that can also serve each arm of a comparison of two.

    For that, its batch must also have `n`, `filled`, `low`, `high` and `joined`, as `Samples`
    does.
    """

    assumptions: Assumptions

    # Whether, in a large sample, it is about as narrow as the normal interval.
    adapts_to_variance: ClassVar[bool] = False

    @abstractmethod
    def centre(self, data: Data, /) -> Array:
        """Each sample's point estimate."""

    @abstractmethod
    def standard_errors(self, data: Data, /) -> Array:
        """The standard error of each estimate, or NaN if the method has none."""

    def arc_offset(self, n: float) -> float | None:
        """The offset of the arc (see ARC_OFFSET) for samples of size n or more.

        It is None if the method has no `limit_family` for them, and then each arm gets the same eps.
        """
        return None

    def has_limit(self, n: float, sign: int, level: float) -> bool:
        """Whether n values give a lower limit (sign 1) or an upper limit (sign -1) at this level."""
        return True

    def limit_family(self, data: Data, sign: int, level: Level, /) -> LimitFamily:
        """Return a function that gives the lower confidence limits of sign * X at any level.

        All of a sample's limits must come from inverting one p-value.
        """
        raise TypeError(f"{self.method} gives no p-value")


class IntervalMethod(ArmMethod[Samples]):
    """A method for samples of plain values. `interval` applies it to one sample.

    A subclass gives the class attributes below, `from_assumptions`, `conditions` and `raw_limits`.
    """

    family: ClassVar[MethodFamily]  # the command that offers it
    # These three are printed by --explain.
    idea: ClassVar[str]  # why it works, in one plain sentence
    # Its formula, as a template over n, L, eps, M, S and the keys of `symbols`.
    statement: ClassVar[str]
    source: ClassVar[str]  # where it is proved
    from_mean_alone: ClassVar[bool] = False  # it needs only the sample's size and mean
    # Whether it is valid for a draw without replacement, whose values are not independent.
    for_finite_population: ClassVar[bool] = False
    needs_identical: ClassVar[bool] = False  # the values must share one distribution

    @classmethod
    @abstractmethod
    def from_assumptions(cls, assumptions: Assumptions) -> Sequence[Self]:
        """Return the forms of this method that the assumptions allow; none if they do not suffice."""

    @property
    def conditions(self) -> list[str]:
        """What the theorem assumes besides independence, such as a range, in words."""
        return []

    @property
    def needs(self) -> str:
        """The assumptions that the theorem rests on, in words."""
        independence = IDENTICAL if self.needs_identical else INDEPENDENT
        return ", ".join([independence, *self.conditions])

    @abstractmethod
    def raw_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        """Compute the theorem's limits, which `compute_limits` then checks and clips to the range."""

    def raw_limits_when_filled(
        self, samples: Samples, level: Level
    ) -> ConfidenceLimits:
        """Compute `raw_limits` where some values are missing, and known only to lie between bounds.

        The lower limit comes from filling them all low, and the upper from filling them all
        high. That is valid only if the limits rise with every value; otherwise, override this.
        """
        low, high = (
            self.raw_limits(samples.low, level),
            self.raw_limits(samples.high, level),
        )
        estimate = low.estimate + (high.estimate - low.estimate) / 2
        notes = merge_notes(low.notes, high.notes)
        alpha = low.alpha
        # A scale that is chosen from the values may differ between the two fillings.
        if alpha is not None:
            alpha = np.where(alpha == high.alpha, alpha, np.nan)
        return ConfidenceLimits(estimate, low.lower, high.upper, notes, alpha=alpha)

    def centre(self, samples: Samples) -> Array:
        return samples.mean

    def standard_errors(self, samples: Samples) -> Array:
        return floats(samples.sd / np.sqrt(samples.n))

    def size_to_decide(
        self, samples: Samples, limits: ConfidenceLimits, gate: Gate, level: Level
    ) -> Array:
        standard_errors = self.standard_errors(samples)
        sizes = size_to_decide(
            samples.n,
            limits,
            standard_errors,
            gate,
            level,
            adapts=self.adapts_to_variance,
        )
        if samples.filled:  # no sample decides what the missing values leave open
            left_open = (
                gate.verdicts(self.centre(samples.low), self.centre(samples.high))
                == "undecided"
            )
            sizes = np.where(left_open, np.nan, sizes)
        if (
            population := self.assumptions.population
        ):  # the finite population correction
            sizes = np.ceil(sizes / (1 + sizes / population))
            return floats(np.minimum(np.maximum(sizes, samples.n + 1), population))
        return sizes

    def deserves_eps(self, n: float, level: Level) -> bool:
        """Whether n values give the limits that were asked for, so that it deserves a part of eps."""
        return True

    def dominates(self, other: "IntervalMethod", n: float, level: Level) -> bool:
        """Whether it is almost always narrower than the other method, whatever the data."""
        return False

    @property
    def symbols(self) -> dict[str, Numbers]:
        """The method's own numbers for the fields of `statement`, such as the range's endpoints."""
        return {}

    def applied_theorems(self, n: float, level: Level) -> list[AppliedTheorem]:
        """Return the theorems for --explain, with the numbers that do not depend on the values."""
        return [
            AppliedTheorem(
                self, {**self.symbols, "n": n, "L": level.log, "eps": level.eps}
            )
        ]

    def applied_theorems_for(
        self, samples: Samples, level: Level
    ) -> list[AppliedTheorem]:
        """Return `applied_theorems` for the first sample, with its mean and sd among the numbers."""
        theorems = self.applied_theorems(samples.n.item(0), level)
        statistics = {"M": samples.mean.item(0)}
        if any("{S}" in applied.theorem.statement for applied in theorems):
            statistics["S"] = samples.sd.item(0)
        return [
            AppliedTheorem(
                state_for_side(applied.theorem, level.side),
                {**applied.numbers, **statistics},
            )
            for applied in theorems
        ]

    @property
    def assumes(self) -> str:
        """`needs`, and also the range if the theorem does not need it but the limits are clipped to it."""
        needs, range_text = self.needs, self.assumptions.describe_range()
        if self.assumptions.has_range and range_text not in needs:
            return f"{needs}, {range_text}"
        return needs

    @quiet
    def compute_limits(self, samples: Samples, level: Level) -> ConfidenceLimits:
        """Compute both limits, check the samples against the assumptions, and clip to the range.

        A value outside the range is an error. A sample that contradicts another assumption gets
        no limits, and a note that says why.
        """
        assumptions = self.assumptions
        require_in_range(samples, assumptions)
        compute = self.raw_limits_when_filled if samples.filled else self.raw_limits
        raw = compute(samples, level)
        contradictions = raw.contradictions | _find_contradictions(samples, assumptions)
        lower, upper = raw.lower.copy(), raw.upper.copy()
        for limits in lower, upper:
            limits.clip(assumptions.low, assumptions.high, out=limits)
            limits[np.isinf(limits)] = np.nan
            limits[list(contradictions)] = np.nan
        estimate = raw.estimate
        if self.guaranteed:  # keep the estimate inside its interval
            estimate = np.fmin(np.fmax(estimate, lower), upper)
        warnings = _excess_spread_notes(samples, assumptions)
        notes = merge_notes(raw.notes, warnings) | contradictions
        return ConfidenceLimits(
            estimate, lower, upper, notes, contradictions, alpha=raw.alpha
        )

    def interval(
        self, values: ArrayLike | Samples, eps: float = DEFAULT_EPS, side: Side = "both"
    ) -> Interval:
        """An interval that holds the true mean with probability at least 1 - eps."""
        # Imported here, because only the library calls this, and start-up time counts.
        from catoni_cli.reading.arrays import read_sample

        # The values are copied because `Samples` sorts them in place.
        samples = (
            values
            if isinstance(values, Samples)
            else Samples(read_sample(values).copy())
        )
        limits = self.compute_limits(samples, Level(eps, side))
        require(not limits.contradictions, limits.notes.get(0, ""))
        interval = Interval(
            method=self.method,
            n=int(samples.n[0]),
            eps=eps,
            side=side,
            assumes=self.assumes,
            subject=Subject(),
            mean=samples.mean.item(),
            estimate=limits.estimate.item(),
            note=limits.notes.get(0),
            alpha=math.nan if limits.alpha is None else limits.alpha.item(),
        )
        lower = math.nan if side == "upper" else limits.lower.item()
        upper = math.nan if side == "lower" else limits.upper.item()
        if self.guaranteed:
            return replace(interval, lower=lower, upper=upper)
        return replace(interval, approx_lower=lower, approx_upper=upper)


class BoundedRangeMethod(IntervalMethod):
    """A base for the methods that assume only independent values in a finite range [a, b]."""

    @classmethod
    def from_assumptions(cls, assumptions: Assumptions) -> list[Self]:
        return [cls(assumptions)] if assumptions.bounded else []

    @property
    def conditions(self) -> list[str]:
        return [self.assumptions.describe_range()]

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"a": self.assumptions.low, "b": self.assumptions.high}


def require_in_range(samples: Samples, assumptions: Assumptions) -> None:
    """Refuse a value outside the assumed range, or one that is not 0 or 1 if they all must be."""
    extremes = [samples.smallest.min(), samples.largest.max()]
    outside = [
        value for value in extremes if not assumptions.low <= value <= assumptions.high
    ]
    if assumptions.binary and not samples.mean_only:
        values = samples.low.values
        outside += values[(values != 0) & (values != 1)][:1].tolist()
    if outside:
        raise InputError(
            f"{format_parameter(outside[0])} contradicts the range ({assumptions.describe_range()})"
        )


def _find_contradictions(samples: Samples, assumptions: Assumptions) -> dict[int, str]:
    """Say why, for each sample whose values are too far apart to be possible at all."""
    # Allow for rounding, so that it alone never contradicts an assumption.
    spans = samples.largest - samples.smallest - 4 * ULP * samples.magnitude
    if assumptions.variance == 0 or (assumptions.moment and assumptions.moment[1] == 0):
        return notes_where(
            spans > 0, "the values differ, which contradicts a variance or moment of 0"
        )
    if assumptions.bound is None:
        return {}
    stated = f"|X - EX| <= {format_parameter(assumptions.bound)}"
    return notes_where(
        spans > 2 * assumptions.bound,
        lambda index: (
            f"the values span {spans[index]:.6g}, which contradicts {stated}; raise the bound"
        ),
    )


def _excess_spread_notes(samples: Samples, assumptions: Assumptions) -> dict[int, str]:
    """Warn of each sample whose variance or kurtosis is above the assumed bound.

    A sample exceeds a true bound now and then, so this is a note and not an error.
    """
    notes: dict[int, str] = {}
    if (kurtosis := assumptions.kurtosis) is not None:
        sample_kurtoses = samples.kurtosis
        notes |= notes_where(
            sample_kurtoses > kurtosis,
            lambda index: above_stated_note(
                "kurtosis", sample_kurtoses[index], kurtosis
            ),
        )
    if (variance := assumptions.variance) is not None:
        sample_variances = samples.sd**2
        notes |= notes_where(
            sample_variances > variance,
            lambda index: above_stated_note(
                "variance", sample_variances[index], variance
            ),
        )
    return notes


def above_stated_note(statistic: str, observed: float, stated: float) -> str:
    """The warning that a statistic of the sample is above the bound that was assumed for it."""
    return (
        f"the sample's {statistic} ({observed:.4g}) is above the stated {format_parameter(stated)}; "
        "check that bound"
    )
