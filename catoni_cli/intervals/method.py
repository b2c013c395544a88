"""What every way of making an interval from a sample has in common."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from catoni_cli.bounds.assumptions import Assumptions
from catoni_cli.bounds.inequality import log_level
from catoni_cli.errors import DEFAULT_EPS, InputError
from catoni_cli.intervals.sample import Sample, Summary
from catoni_cli.numerics.arrays import ULP, Numbers, quiet, require, shown

Side: TypeAlias = Literal["upper", "lower", "both"]

INDEPENDENT = "independent values with a common mean"


class Level(NamedTuple):
    """A failure probability, shared among one or two sides."""

    eps: float
    sides: int

    @property
    def log(self) -> float:
        return math.log(self.sides / self.eps)


class Interval(NamedTuple):
    """NaN is "no such number". `lower` and `upper` are guarantees; the `approx_` ends are not."""

    estimate: float
    lower: float = math.nan
    upper: float = math.nan
    approx_lower: float = math.nan
    approx_upper: float = math.nan
    note: str = ""
    contradicted: bool = False  # the data rule out an assumption, and `note` says which

    def on(self, side: Side) -> "Interval":
        if side == "lower":
            return self._replace(upper=math.nan, approx_upper=math.nan)
        return (
            self._replace(lower=math.nan, approx_lower=math.nan)
            if side == "upper"
            else self
        )


def around(centre: float, radius: float) -> Interval:
    radius += 8 * ULP * abs(centre) if radius else 0
    return Interval(centre, centre - radius, centre + radius)


def too_few(estimate: float, smallest_size: float) -> Interval:
    if math.isnan(smallest_size):
        return Interval(
            estimate, note="no sample size gives a bound with these settings"
        )
    return Interval(
        estimate, note=f"too few values: this method needs n >= {smallest_size:.0f}"
    )


@dataclass(frozen=True, eq=False)
class IntervalMethod:
    """A subclass gives `ends`, or `ends_of_each` where many samples can share the work."""

    known: Assumptions

    method: ClassVar[str]
    source: ClassVar[str]
    statement: ClassVar[str]  # a template over n, L and the keys of `symbols`
    guaranteed: ClassVar[bool] = True

    @property
    def assumes(self) -> str:
        raise NotImplementedError

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {}

    def numbers(self, n: int, level: Level) -> dict[str, Numbers]:
        """The values of the statement's symbols."""
        return {**self.symbols, "n": n, "L": level.log}

    @property
    def all_assumptions(self) -> str:
        """`assumes`, and the range too where it only cuts the interval."""
        cut = self.known.has_range and self.known.range_words() not in self.assumes
        return f"{self.assumes}, {self.known.range_words()}" if cut else self.assumes

    def ends(self, sample: Sample, level: Level) -> Interval:
        """Both ends. Each fails with probability at most exp(-level.log)."""
        raise NotImplementedError

    def ends_of_each(self, samples: Sequence[Sample], level: Level) -> list[Interval]:
        return [self.ends(sample, level) for sample in samples]

    @quiet
    def intervals(self, samples: Sequence[Sample], level: Level) -> list[Interval]:
        """Both ends for each sample, checked against the assumptions and cut to the range."""
        log_level(level.eps)
        for sample in samples:
            for value in (sample.smallest, sample.largest):
                if not self.known.low <= value <= self.known.high:
                    raise InputError(
                        f"{shown(value)} contradicts the range ({self.known.range_words()})"
                    )
        found = self.ends_of_each(samples, level)
        return [
            self._checked(sample, interval)
            for sample, interval in zip(samples, found, strict=True)
        ]

    def interval(
        self, values: ArrayLike | Sample, eps: float = DEFAULT_EPS, side: Side = "both"
    ) -> Interval:
        """An interval that holds the true mean with probability at least 1 - eps."""
        require(side in ("upper", "lower", "both"), "side is upper, lower or both")
        sample = values if isinstance(values, Sample) else Sample(values)
        (found,) = self.intervals([sample], Level(eps, 2 if side == "both" else 1))
        require(not found.contradicted, found.note)
        return found.on(side)

    def _checked(self, sample: Sample, found: Interval) -> Interval:
        known = self.known
        if found.contradicted:
            return found
        if cause := _contradiction(sample, known):
            return Interval(found.estimate, note=cause, contradicted=True)

        def cut(value: float) -> float:
            return (
                min(max(value, known.low), known.high)
                if math.isfinite(value)
                else math.nan
            )

        lower = (
            known.low
            if found.lower == -math.inf and known.bounded
            else cut(found.lower)
        )
        upper = (
            known.high
            if found.upper == math.inf and known.bounded
            else cut(found.upper)
        )
        estimate = (
            lower
            if found.estimate < lower
            else upper
            if found.estimate > upper
            else found.estimate
        )
        note = "; ".join(filter(None, (found.note, _doubt(sample, known))))
        return Interval(
            estimate,
            lower,
            upper,
            cut(found.approx_lower),
            cut(found.approx_upper),
            note,
        )


def _contradiction(sample: Sample, known: Assumptions) -> str:
    spread = sample.largest - sample.smallest
    if spread > 0 and (known.variance == 0 or (known.moment and known.moment[1] == 0)):
        return "the values differ, which contradicts a variance or moment of 0"
    rounding = 4 * ULP * max(abs(sample.smallest), abs(sample.largest))
    if known.bound is not None and spread > 2 * known.bound + rounding:
        return f"the values span {spread:.6g}, which contradicts |X - EX| <= {shown(known.bound)}; raise the bound"
    return ""


def _doubt(sample: Sample, known: Assumptions) -> str:
    """A true bound is exceeded by a sample now and then, so this is a note and no error."""
    if isinstance(sample, Summary):
        return ""
    if known.variance is not None and sample.sd > math.sqrt(known.variance):
        return above_stated("variance", sample.sd * sample.sd, known.variance)
    if known.kurtosis is not None and sample.kurtosis > known.kurtosis:
        return above_stated("kurtosis", sample.kurtosis, known.kurtosis)
    return ""


def above_stated(quantity: str, own: float, stated: float) -> str:
    return f"the sample's own {quantity} ({own:.4g}) is above the stated {shown(stated)}; check that bound"
