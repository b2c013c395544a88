"""A question about samples, as it stands before any value is seen.

The command line and the library both build a `Question`, so its checks apply to both. eps is
the probability that a guarantee fails, and a gate is a pass/fail test of the true value.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from catoni_cli.model.assumptions import NO_ASSUMPTIONS, Assumptions
from catoni_cli.model.choices import MethodFamily, Side
from catoni_cli.model.gate import NO_GATE, Gate
from catoni_cli.model.level import Level
from catoni_cli.model.percentage import Percentage, refuse_percentage
from catoni_cli.model.quantity import (
    Contrast,
    Mean,
    Quantile,
    Quantity,
    RatioOfTotals,
    Total,
    in_each_sample,
)
from catoni_cli.model.sampling import IndependentRows, Sampling, TwoArms
from catoni_cli.model.supported_ranges import DEFAULT_EPS
from catoni_cli.numerics.arrays import require

# Columns, each by the name that was typed or by its position from 0, and what is assumed of it.
ColumnAssumptions: TypeAlias = tuple[tuple[str | int, Assumptions], ...]


class MethodChoice(NamedTuple):
    """The methods that a command named after an inequality uses, in place of the tightest."""

    family: MethodFamily  # the command
    name: str | None = None  # what --method says: a method's name, or "all"
    alpha: float | None = None  # the scale of Catoni's estimate, set by hand


@dataclass(frozen=True, kw_only=True, eq=False)
class Question:
    """What to bound, under which assumptions, at which values of eps, and against which gate."""

    quantities: tuple[Quantity, ...] = (Mean(),)  # all of one kind
    # The range describes the cells as they are read. A variance, a moment or a kurtosis describes
    # the final values, after any subtracting or averaging.
    assumptions: Assumptions = NO_ASSUMPTIONS
    # The columns that have a range of their own. `assumptions` is then for the others.
    column_assumptions: ColumnAssumptions = ()
    eps: tuple[float, ...] = (DEFAULT_EPS,)
    side: Side | None = None
    gate: Gate = NO_GATE
    joint: bool = False  # whether all the intervals must hold at once
    choice: MethodChoice | None = (
        None  # None leaves the choice of a method to the registry
    )

    def __post_init__(self) -> None:
        require(
            isinstance(self.assumptions, Assumptions), "known must be an Assumptions"
        )
        require(bool(self.quantities), "give at least one q")
        for eps in self.eps:
            Level(eps, self.side or "both")  # this refuses a bad eps or side
        require(
            not self.gate or self.side in (None, self.gate.side),
            f"this gate sets the side to {self.gate.side}; drop --side",
        )

    @property
    def contrast(self) -> Contrast | None:
        """The first quantity if it is a comparison with a baseline, and otherwise None."""
        first = self.quantities[0]
        return first if isinstance(first, Contrast) else None

    @property
    def versus(self) -> str | None:
        """The baseline's label, if this is a comparison."""
        return self.contrast.baseline if self.contrast else None

    @property
    def divides_eps(self) -> bool:
        """Whether eps gets a Bonferroni correction, so that all the records hold at once.

        --fail-on refuted implies that, because one false refutation among many records would
        fail the run.
        """
        return self.joint or self.gate.fail_on == "refuted"

    @property
    def needs_exact_values(self) -> bool:
        """Whether differences and averages must be computed as exact decimals.

        A quantile's confidence limit is one of the values, and so is a mean's if its spread is
        0. It would show any rounding error.
        """
        moment = self.assumptions.moment
        spreads = self.assumptions.variance, moment and moment[1]
        return not self.quantities[0].needs_assumptions or 0 in spreads

    @property
    def side_asked(self) -> Side:
        """The side that the gate needs, or else the one that was given, or else both."""
        return self.gate.side if self.gate else self.side or "both"

    def can_be_watched(self, sampling: Sampling, assumptions: Assumptions) -> bool:
        """Whether `catoni watch` could answer this question, with these samples as a stream.

        It bounds only a mean of independent rows, or the difference of two such means.
        """
        return (
            isinstance(in_each_sample(self.quantities[0]), Mean)
            and not (self.contrast and self.contrast.ratio)
            and sampling in (IndependentRows(), TwoArms(IndependentRows()))
            and (assumptions.bounded or bool(assumptions.variance))
            and self.gate.fail_on == "undecided"
        )

    def require_gate_fits(
        self,
        values: Assumptions,
        *,
        of_zero_one: bool,
        of_averages: bool = False,
        share_range: bool = True,
    ) -> None:
        """Refuse a gate that cannot mean what its author meant.

        `values` is what is known of the final values, and `of_zero_one` says that they come
        from cells that are 0 or 1. `of_averages` says that the user asked to average those.
        `share_range` is False if a column that is subtracted has another range than this
        question's.
        """
        self.assumptions.refuse_percentages()
        quantity = self.quantities[0]
        is_ratio = self.contrast is not None and self.contrast.ratio
        of_each_sample = in_each_sample(quantity)
        # A ratio of totals, such as errors per word, is often a proportion but may exceed 1.
        is_ratio_of_totals = isinstance(of_each_sample, RatioOfTotals) and not is_ratio
        on_values_scale = not (
            is_ratio or is_ratio_of_totals or isinstance(of_each_sample, Total)
        )
        is_rate = on_values_scale and of_zero_one
        is_quantile_of_zero_one = isinstance(quantity, Quantile) and values.binary
        # Accuracies of 95% and 67% have the same median, and so pass any test of "no worse".
        compares_quantiles_of_zero_one = (
            isinstance(of_each_sample, Quantile)
            and of_zero_one
            and not (of_averages or is_quantile_of_zero_one)
        )
        in_unit_range = (
            on_values_scale
            and share_range
            and (
                self.assumptions.low,
                self.assumptions.high,
            )
            == (0, 1)
        )
        for flag, threshold in self.gate.by_flag.items():
            is_percentage = isinstance(threshold, Percentage)
            require(
                not (is_ratio and is_percentage),
                f"{flag}: a --ratio takes no %; write the ratio itself, such as 1.05 for 5% more",
            )
            require(
                not (is_percentage and isinstance(of_each_sample, Total)),
                f"{flag}: a --sum is not a percentage; write the total itself, or drop --sum",
            )
            require(
                not compares_quantiles_of_zero_one
                and not (is_quantile_of_zero_one and 0 < threshold < 1),
                f"{flag}: a quantile of values that are 0 or 1 is itself 0 or 1; "
                "to test the proportion of ones, use mean",
            )
            if not (is_rate or in_unit_range or is_ratio_of_totals):
                refuse_percentage(flag, threshold)
            # A bare 85 on a rate was meant as 85%, and so was `--at-most 1` as 1%.
            lacks_percent_sign = abs(threshold) > 1 or (flag, threshold) == (
                "--at-most",
                1,
            )
            require(
                not (is_rate and lacks_percent_sign) or is_percentage,
                f"{flag}: a rate is between 0 and 1; for a percentage, write {threshold:g}%",
            )
        self.gate.require_can_fail(*quantity.possible_values(values))
