"""The quantities that can be bounded: a mean, a quantile, a total, a comparison and so on.

Each quantity knows how to name itself in a sentence, which values it can take, and how rows
may be combined for it. Nothing else in the project should need to know one kind from another,
except the registry, which chooses its method.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self, TypeAlias

from catoni_cli.errors import InputError
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.claim_wording import Subject
from catoni_cli.model.ratio_assumptions import possible_ratios
from catoni_cli.numerics.spellings import typed_spelling


@dataclass(frozen=True)
class BaseQuantity:
    """What every quantity of one sample provides. The defaults are those of a mean.

    A quantity's parameters are dataclass fields, named as the fields of a result's record
    are (`q`, `metric`, `class_`). A parameter is None when it stands for several records that
    differ in it, as in the heading over a table.
    """

    # Whether a guarantee needs a range or a variance. A quantile's does not, because its
    # confidence limits are values of the sample.
    needs_assumptions: ClassVar[bool] = True
    # Whether rows may be replaced by their average, as a cluster's are for a mean. The median
    # of averages is not the median of the rows, so a quantile keeps them apart.
    can_average_rows: ClassVar[bool] = True

    def describe(self, values: Subject) -> Subject:
        """The words for this quantity, given the words for the mean of the same values."""
        return values

    def possible_values(self, values: Assumptions) -> tuple[float, float]:
        """The lowest and the highest that the true quantity can be, whatever the data."""
        return values.low, values.high

    @property
    def parameters(self) -> dict[str, Any]:
        """The fields that tell this quantity's records from those of another of its kind."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def with_parameters(self, record: Mapping[str, Any]) -> Self:
        """The quantity of this kind that a record is about."""
        return replace(self, **{name: record[name] for name in self.parameters})


@dataclass(frozen=True)
class Mean(BaseQuantity):
    """The true mean of the values, or their rate if they are 0 or 1."""


@dataclass(frozen=True)
class Quantile(BaseQuantity):
    """The value that a proportion `q` of the distribution lies below."""

    q: float | None

    needs_assumptions: ClassVar[bool] = False
    can_average_rows: ClassVar[bool] = False

    def describe(self, values: Subject) -> Subject:
        if values.noun == "proportion":
            # "The median of x above 0.9" would read as the median of the large values of x.
            values = replace(values, before=f"{values.before}the 0/1 indicator of ")
        if self.q == 0.5:
            return replace(values, noun="median")
        if self.q is None:  # The table's q column gives each row's level.
            return replace(values, noun="quantile")
        return replace(
            values, noun=f"{typed_spelling(self.q) or repr(self.q)} quantile"
        )


@dataclass(frozen=True)
class RatioOfTotals(BaseQuantity):
    """One column's true total over another's, such as errors per word."""

    def describe(self, values: Subject) -> Subject:
        return replace(values, noun="ratio")

    def possible_values(self, values: Assumptions) -> tuple[float, float]:
        return possible_ratios(values)


@dataclass(frozen=True)
class Total(BaseQuantity):
    """The sum of all the values that the sample was drawn from."""

    def describe(self, values: Subject) -> Subject:
        return replace(values, noun="total" if values.noun == "mean" else "count")

    def possible_values(self, values: Assumptions) -> tuple[float, float]:
        if size := values.population:
            return size * values.low, size * values.high
        return -math.inf, math.inf  # the strata's sizes will settle it


@dataclass(frozen=True)
class Metrics(BaseQuantity):
    """A classifier's metric, such as its recall, for one class or for all rows."""

    metric: str | None = None
    class_: str | None = None

    def describe(self, values: Subject) -> Subject:
        noun = (self.metric or "value of each metric").replace("f1", "F1")
        after = "" if self.class_ is None else f" for class {self.class_}"
        return replace(values, noun=noun, after=after)

    def possible_values(self, values: Assumptions) -> tuple[float, float]:
        return 0, 1


# The registry matches on this union, so mypy notices a member that has no method there.
OneSampleQuantity: TypeAlias = Mean | Quantile | RatioOfTotals | Total


@dataclass(frozen=True)
class Contrast:
    """A comparison: a group's quantity minus its baseline's, or divided by it.

    Its methods and properties mean what those of `BaseQuantity` do.
    """

    arm_quantity: OneSampleQuantity
    baseline: str  # the label that --versus gives
    ratio: bool = False

    @property
    def needs_assumptions(self) -> bool:
        return self.arm_quantity.needs_assumptions

    @property
    def can_average_rows(self) -> bool:
        return self.arm_quantity.can_average_rows

    @property
    def parameters(self) -> dict[str, Any]:
        return self.arm_quantity.parameters

    def with_parameters(self, record: Mapping[str, Any]) -> Self:
        return replace(self, arm_quantity=self.arm_quantity.with_parameters(record))

    def describe(self, values: Subject) -> Subject:
        contrast = "ratio" if self.ratio else "difference"
        return replace(self.arm_quantity.describe(values), contrast=contrast)

    def possible_values(self, values: Assumptions) -> tuple[float, float]:
        low, high = self.arm_quantity.possible_values(values)
        return _possible_ratios(low, high) if self.ratio else (low - high, high - low)


# Anything that a confidence interval can be about.
Quantity: TypeAlias = OneSampleQuantity | Contrast | Metrics


def _possible_ratios(low: float, high: float) -> tuple[float, float]:
    """The range of x / y, for two numbers from `low` to `high` that are not negative."""
    return (low / high, high / low) if low > 0 else (0, math.inf)


def quantity_for_mean_command(*, per: bool, total: bool) -> OneSampleQuantity:
    """The quantity that `mean` bounds, given whether it has --per and --sum."""
    if per and total:
        raise InputError(
            "--sum does not go with --per, whose ratio is one of totals already"
        )
    return RatioOfTotals() if per else Total() if total else Mean()


def in_each_sample(quantity: Quantity) -> OneSampleQuantity | Metrics:
    """The quantity that a comparison compares; any other quantity is returned as it is."""
    return quantity.arm_quantity if isinstance(quantity, Contrast) else quantity


def q_of(quantity: Quantity) -> float | None:
    """The quantity's parameter `q`, or None if it has none."""
    q: float | None = quantity.parameters.get("q")
    return q


def with_baseline(
    quantities: Sequence[OneSampleQuantity], versus: object, ratio: bool = False
) -> tuple[Quantity, ...]:
    """Turn each quantity into a comparison with the baseline `versus`, if one is given."""
    if versus is not None:
        return tuple(Contrast(quantity, str(versus), ratio) for quantity in quantities)
    if ratio:
        raise InputError("--ratio needs --versus, the baseline")
    return tuple(quantities)
