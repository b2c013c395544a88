"""What every way of making an interval from a sample has in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Generic, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.errors import InputError
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.sample_size import size_to_decide
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Family, Side
from catoni_cli.model.claim import Subject
from catoni_cli.model.gate import Gate
from catoni_cli.model.interval import Interval
from catoni_cli.model.level import Level
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import (
    ULP,
    Array,
    Numbers,
    floats,
    quiet,
    require,
    shown,
)

# Many samples, comparisons or paired samples, with `len`, `sizes`, `take` and `constant_at`.
Data = TypeVar("Data")
# From places among the samples, and a normal score z for each, to ends that fail with chance Phi(-z).
EndFamily: TypeAlias = Callable[[Array, Array], Array]

# This makes the arc nearly as good as a straight line, yet keeps its ends in reach.
ARC_OFFSET = 3.0
INDEPENDENT = "independent values with a common mean"
IDENTICAL = "independent, identically distributed values"


@dataclass(frozen=True, eq=False)
class Ends:
    """An estimate and both ends for each sample; NaN is no such number.

    `notes` and `contradictions` are by the sample's index.
    """

    estimate: Array
    lower: Array
    upper: Array
    notes: dict[int, str] = field(default_factory=dict)
    contradictions: dict[int, str] = field(default_factory=dict)
    # In a comparison, the groups' estimates and the baselines'.
    arms: Array | None = None


def around(centre: Array, radius: Array) -> Ends:
    """An infinite radius gives no ends."""
    padded = np.where(radius > 0, radius + 8 * ULP * np.abs(centre), radius)
    padded = np.where(np.isfinite(padded), padded, np.nan)
    return Ends(centre, centre - padded, centre + padded)


def wherever(mask: Array, text: str | Callable[[int], str]) -> dict[int, str]:
    indices = np.flatnonzero(mask).tolist()
    return {index: text if isinstance(text, str) else text(index) for index in indices}


def too_few(ends: Ends, smallest_size: Callable[[], float]) -> Ends:
    """Says, where there are no ends, how many values they would take."""
    absent = np.isnan(ends.lower)
    if not absent.any():
        return ends
    note = "no sample size gives a bound with these settings"
    if math.isfinite(needed := smallest_size()):
        note = f"too few values: this method needs n >= {needed:.0f}"
    return replace(ends, notes=wherever(absent, note))


def merged_notes(*notes: dict[int, str]) -> dict[int, str]:
    merged: dict[int, str] = {}
    for own in notes:
        for index, note in own.items():
            earlier = merged.get(index, note)
            merged[index] = earlier if note in earlier else f"{earlier}; {note}"
    return merged


class Method(ABC, Generic[Data]):
    """What the registry gives. It answers for a whole batch at once."""

    method: ClassVar[str]
    guaranteed: ClassVar[bool] = True

    @property
    @abstractmethod
    def assumes(self) -> str: ...

    @abstractmethod
    def checked_ends(self, data: Data, level: Level, /) -> Ends:
        """Both ends, whatever the side. Each fails with probability at most `level.per_end`."""

    @abstractmethod
    def workings_for(self, data: Data, level: Level, /) -> list[Working]:
        """What --explain shows, with the numbers of the first in the batch."""

    @abstractmethod
    def size_to_decide(
        self, data: Data, ends: Ends, gate: Gate, level: Level, /
    ) -> Array:
        """Roughly the n that would decide the gate; NaN if none would."""

    @property
    def only_end(self) -> Side | None:
        """If it has just one, which then gets all of eps."""
        return None

    def name_in(self, family: Family) -> str:
        return self.method.removeprefix(f"{family}-")

    def passes(self, data: Data, gate: Gate, level: Level, /) -> Array:
        ends = self.checked_ends(data, level)
        return np.asarray(gate.verdicts(ends.lower, ends.upper) == "shown")


@dataclass(frozen=True, eq=False)
class ArmMethod(Method[Data]):
    """A method for one sample, with what a comparison of two asks of it.

    Its samples also need `n`, `filled`, `low`, `high` and `joined`.
    """

    known: Assumptions

    adapts: ClassVar[bool] = False  # in a large sample, its margin is the normal one

    @abstractmethod
    def centre(self, data: Data, /) -> Array: ...

    @abstractmethod
    def standard_errors(self, data: Data, /) -> Array: ...

    def arc_offset(self, n: float) -> float | None:
        """For `combined`, on samples this small or larger. None if there is no `end_family`."""
        return None

    def has_end(self, n: float, sign: int, level: float) -> bool:
        return True

    def end_family(self, data: Data, sign: int, level: Level, /) -> EndFamily:
        """The lower ends of sign * X at any levels, all from one p-value for each sample."""
        raise TypeError(f"{self.method} gives no p-value")


class IntervalMethod(ArmMethod[Samples]):
    """A way to bound a true value from a sample. `interval` applies it."""

    family: ClassVar[Family]
    idea: ClassVar[str]  # in one plain sentence
    statement: ClassVar[str]  # a template over n, L and the keys of `symbols`
    source: ClassVar[str]
    from_mean_alone: ClassVar[bool] = False  # it needs only n and M

    @classmethod
    @abstractmethod
    def given(cls, known: Assumptions) -> Sequence[Self]:
        """The method under these assumptions; nothing if they do not suffice."""

    @property
    @abstractmethod
    def needs(self) -> str:
        """The assumptions that the theorem rests on."""

    @abstractmethod
    def ends(self, samples: Samples, level: Level) -> Ends:
        """As `checked_ends`, before they are checked and cut."""

    def ends_when_filled(self, samples: Samples, level: Level) -> Ends:
        """For values that are only bounded. This is right for ends that rise with each value."""
        low, high = self.ends(samples.low, level), self.ends(samples.high, level)
        estimate = low.estimate + (high.estimate - low.estimate) / 2
        return Ends(
            estimate, low.lower, high.upper, merged_notes(low.notes, high.notes)
        )

    def centre(self, samples: Samples) -> Array:
        return samples.mean

    def standard_errors(self, samples: Samples) -> Array:
        return floats(samples.sd / np.sqrt(samples.n))

    def size_to_decide(
        self, samples: Samples, ends: Ends, gate: Gate, level: Level
    ) -> Array:
        error = self.standard_errors(samples)
        sizes = size_to_decide(samples.n, ends, error, gate, level, adapts=self.adapts)
        if samples.filled:  # no sample decides what the missing values leave open
            left_open = (
                gate.verdicts(samples.low.mean, samples.high.mean) == "undecided"
            )
            sizes = np.where(left_open, np.nan, sizes)
        if population := self.known.population:
            sizes = np.ceil(sizes / (1 + sizes / population))
            return floats(np.minimum(np.maximum(sizes, samples.n + 1), population))
        return sizes

    def helps(self, n: float, level: Level) -> bool:
        """Whether it has the ends asked for, and so deserves a share of eps."""
        return True

    def outdoes(self, other: "IntervalMethod", n: float, level: Level) -> bool:
        """Whether it all but always beats the other, whatever the data."""
        return False

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {}

    def workings(self, n: float, level: Level) -> list[Working]:
        return [
            Working(self, {**self.symbols, "n": n, "L": level.log, "eps": level.eps})
        ]

    def workings_for(self, samples: Samples, level: Level) -> list[Working]:
        """For the first sample, with its own mean and sd among the numbers."""
        workings = self.workings(samples.n.item(0), level)
        own = {"M": samples.mean.item(0)}
        if any("{S}" in one.theorem.statement for one in workings):
            own["S"] = samples.sd.item(0)
        return [Working(one.theorem, {**one.numbers, **own}) for one in workings]

    @property
    def assumes(self) -> str:
        """`needs`, and the range too where it only cuts the interval."""
        words = self.known.range_words()
        if self.known.has_range and words not in self.needs:
            return f"{self.needs}, {words}"
        return self.needs

    @quiet
    def checked_ends(self, samples: Samples, level: Level) -> Ends:
        """Both ends, checked against the assumptions and cut to the range."""
        known = self.known
        require_in_range(samples, known)
        find = self.ends_when_filled if samples.filled else self.ends
        found = find(samples, level)
        contradictions = found.contradictions | _contradictions(samples, known)
        lower, upper = found.lower.copy(), found.upper.copy()
        for end in lower, upper:
            np.clip(end, known.low, known.high, out=end)
            end[list(contradictions)] = end[np.isinf(end)] = np.nan
        estimate = found.estimate
        if self.guaranteed:
            estimate = np.fmin(np.fmax(estimate, lower), upper)
        notes = merged_notes(found.notes, _doubts(samples, known)) | contradictions
        return Ends(estimate, lower, upper, notes, contradictions)

    def interval(
        self, values: ArrayLike | Samples, eps: float = DEFAULT_EPS, side: Side = "both"
    ) -> Interval:
        """An interval that holds the true mean with probability at least 1 - eps."""
        from catoni_cli.reading.arrays import sample_of

        samples = (
            values if isinstance(values, Samples) else Samples(sample_of(values).copy())
        )
        found = self.checked_ends(samples, Level(eps, side))
        require(not found.contradictions, found.notes.get(0, ""))
        interval = Interval(
            method=self.method,
            n=int(samples.n[0]),
            eps=eps,
            side=side,
            assumes=self.assumes,
            subject=Subject(),
            mean=samples.mean.item(),
            estimate=found.estimate.item(),
            note=found.notes.get(0),
        )
        lower = math.nan if side == "upper" else found.lower.item()
        upper = math.nan if side == "lower" else found.upper.item()
        if self.guaranteed:
            return replace(interval, lower=lower, upper=upper)
        return replace(interval, approx_lower=lower, approx_upper=upper)


class InRange(IntervalMethod):
    @classmethod
    def given(cls, known: Assumptions) -> list[Self]:
        return [cls(known)] if known.bounded else []

    @property
    def needs(self) -> str:
        return f"{INDEPENDENT}, {self.known.range_words()}"

    @property
    def symbols(self) -> dict[str, Numbers]:
        return {"a": self.known.low, "b": self.known.high}


def require_in_range(samples: Samples, known: Assumptions) -> None:
    strays = [samples.smallest.min(), samples.largest.max()]
    strays = [value for value in strays if not known.low <= value <= known.high]
    if known.binary and not samples.mean_only:
        values = samples.low.values
        strays += values[(values != 0) & (values != 1)][:1].tolist()
    if strays:
        raise InputError(
            f"{shown(strays[0])} contradicts the range ({known.range_words()})"
        )


def _contradictions(samples: Samples, known: Assumptions) -> dict[int, str]:
    spread = samples.largest - samples.smallest - 4 * ULP * samples.magnitude
    if known.variance == 0 or (known.moment and known.moment[1] == 0):
        return wherever(
            spread > 0, "the values differ, which contradicts a variance or moment of 0"
        )
    if known.bound is None:
        return {}
    stated = f"|X - EX| <= {shown(known.bound)}"
    return wherever(
        spread > 2 * known.bound,
        lambda at: (
            f"the values span {spread[at]:.6g}, which contradicts {stated}; raise the bound"
        ),
    )


def _doubts(samples: Samples, known: Assumptions) -> dict[int, str]:
    """A true bound is exceeded by a sample now and then, so this is a note and no error."""
    doubts: dict[int, str] = {}
    if (kurtosis := known.kurtosis) is not None:
        own = samples.kurtosis
        doubts |= wherever(
            own > kurtosis, lambda at: above_stated("kurtosis", own[at], kurtosis)
        )
    if (variance := known.variance) is not None:
        squares = samples.sd**2
        doubts |= wherever(
            squares > variance,
            lambda at: above_stated("variance", squares[at], variance),
        )
    return doubts


def above_stated(quantity: str, own: float, stated: float) -> str:
    return (
        f"the sample's own {quantity} ({own:.4g}) is above the stated {shown(stated)}; "
        "check that bound"
    )
