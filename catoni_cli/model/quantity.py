"""What is estimated: its words, and what it needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, TypeAlias

from catoni_cli.errors import InputError
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.claim import Subject


@dataclass(frozen=True)
class Mean:
    # Whether its ends are the sample's own values, and so need no range or variance.
    by_ranks: ClassVar[bool] = False

    def named(self, values: Subject) -> Subject:
        return values

    def possible_values(self, values: Assumptions) -> tuple[float, float]:
        """The lowest and the highest that its true value can be, whatever the data."""
        return values.low, values.high


@dataclass(frozen=True)
class Quantile:
    q: float

    by_ranks: ClassVar[bool] = True

    def named(self, values: Subject) -> Subject:
        return values.of_quantile(self.q)

    def possible_values(self, values: Assumptions) -> tuple[float, float]:
        return values.low, values.high


@dataclass(frozen=True)
class RatioOfTotals:
    """One column's true total over another's, such as errors per word."""

    by_ranks: ClassVar[bool] = False

    def named(self, values: Subject) -> Subject:
        return replace(values, noun="ratio")

    def possible_values(self, values: Assumptions) -> tuple[float, float]:
        return _possible_ratios(values.low, values.high)


@dataclass(frozen=True)
class Total:
    """The sum of all the values that the sample was drawn from."""

    by_ranks: ClassVar[bool] = False

    def named(self, values: Subject) -> Subject:
        return replace(values, noun="total" if values.noun == "mean" else "count")

    def possible_values(self, values: Assumptions) -> tuple[float, float]:
        if size := values.population:
            return size * values.low, size * values.high
        return -math.inf, math.inf  # the strata's sizes will settle it


def _possible_ratios(low: float, high: float) -> tuple[float, float]:
    """The range of x / y, for two numbers from `low` to `high` that are not negative."""
    return (low / high, high / low) if low > 0 else (0, math.inf)


OfOneSample: TypeAlias = Mean | Quantile | RatioOfTotals | Total


def from_means(*, per: bool, total: bool) -> OfOneSample:
    """What `mean` bounds."""
    if per and total:
        raise InputError(
            "--sum does not go with --per, whose ratio is one of totals already"
        )
    return RatioOfTotals() if per else Total() if total else Mean()


@dataclass(frozen=True)
class Contrast:
    """A group's value less its baseline's, or over it."""

    of: OfOneSample
    baseline: str  # its label
    ratio: bool = False

    @property
    def by_ranks(self) -> bool:
        return self.of.by_ranks

    def named(self, values: Subject) -> Subject:
        contrast = "ratio" if self.ratio else "difference"
        return replace(self.of.named(values), contrast=contrast)

    def possible_values(self, values: Assumptions) -> tuple[float, float]:
        low, high = self.of.possible_values(values)
        return _possible_ratios(low, high) if self.ratio else (low - high, high - low)


@dataclass(frozen=True)
class Metrics:
    """A classifier's. Each record names its own."""

    by_ranks: ClassVar[bool] = False

    def named(self, values: Subject) -> Subject:
        return values.of_metric(None, None)

    def possible_values(self, values: Assumptions) -> tuple[float, float]:
        return 0, 1


Quantity: TypeAlias = OfOneSample | Contrast | Metrics


def in_each_sample(quantity: Quantity) -> OfOneSample | Metrics:
    return quantity.of if isinstance(quantity, Contrast) else quantity


def q_of(quantity: Quantity) -> float | None:
    """What tells apart the quantiles of one run."""
    own = in_each_sample(quantity)
    return own.q if isinstance(own, Quantile) else None


def compared(
    quantities: Sequence[OfOneSample], versus: object, ratio: bool = False
) -> tuple[Quantity, ...]:
    """Their contrasts with the baseline, if there is one."""
    if versus is not None:
        return tuple(Contrast(one, str(versus), ratio) for one in quantities)
    if ratio:
        raise InputError("--ratio needs --versus, the baseline")
    return tuple(quantities)
