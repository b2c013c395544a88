"""The assumptions about a ratio of totals whose two columns have different ranges."""

import math
from dataclasses import dataclass, fields

from catoni_cli.model.assumptions import Assumptions


@dataclass(frozen=True, kw_only=True)
class RatioAssumptions(Assumptions):
    """Assumptions about pairs (X, Y). The inherited range is that of the numerator X."""

    denominator: Assumptions

    def describe_range(self) -> str:
        numerators = super().describe_range().removeprefix("each ")
        denominators = self.denominator.describe_range().removeprefix("each ")
        return f"each numerator {numerators} and each denominator {denominators}"


def with_denominator(numerator: Assumptions, denominator: Assumptions) -> Assumptions:
    """Return the assumptions about a ratio of totals, given those about its two columns."""
    if numerator == denominator:
        return numerator
    stated = {field.name: getattr(numerator, field.name) for field in fields(numerator)}
    return RatioAssumptions(**stated, denominator=denominator)


def denominator_of(assumptions: Assumptions) -> Assumptions:
    """Return what is assumed of the denominator, which is by default the same as of the numerator."""
    if isinstance(assumptions, RatioAssumptions):
        return assumptions.denominator
    return assumptions


def possible_ratios(assumptions: Assumptions) -> tuple[float, float]:
    """Return the range of X / Y for values that are not negative, which is [a / d, b / c].

    X lies in [a, b], and Y in [c, d].
    """
    denominator = denominator_of(assumptions)
    lowest = assumptions.low / denominator.high if denominator.high > 0 else 0
    highest = assumptions.high / denominator.low if denominator.low > 0 else math.inf
    return lowest if assumptions.low > 0 else 0, highest
