"""Show proportions, their differences and ratios in percent, as `--percent` asks.

A number is first rounded on its usual scale, and its text is then converted in decimal
arithmetic. That conversion is exact and increasing, so a confidence limit that was rounded
outwards stays true, and stays on its side of a threshold.
"""

from decimal import MAX_PREC, Context, Decimal
from enum import Enum

from catoni_cli.model.assumptions import Assumptions
from catoni_cli.numerics.arrays import Array, floats

_EXACT = Context(prec=MAX_PREC)


class PercentScale(Enum):
    """What a number in percent stands for. Each value is the name of the unit."""

    PROPORTION = "percent"  # 0.95 is 95%
    DIFFERENCE = "percentage points"  # 0.02 is 2 percentage points
    CHANGE = "percent of the baseline"  # the ratio 1.72 is +72%

    @property
    def _origin(self) -> int:
        """The value that is shown as 0."""
        return 1 if self is PercentScale.CHANGE else 0

    @property
    def suffix(self) -> str:
        """What follows a number in a table. A % sign there would misstate a difference."""
        return "" if self is PercentScale.DIFFERENCE else "%"

    def convert(self, values: Array) -> Array:
        """Return the values on this scale, for a plot."""
        return floats(100 * (values - self._origin))

    def convert_text(self, number: str) -> str:
        """Convert a finite number's text, and add no unit: "0.9346" becomes "93.46"."""
        percent = _EXACT.scaleb(_EXACT.subtract(Decimal(number), self._origin), 2)
        sign = "+" if self is PercentScale.CHANGE and percent else ""
        notation = "f" if -5 < percent.adjusted() < 16 or not percent else "e"
        return format(percent, sign + notation)

    def in_words(self, number: str) -> str:
        """Convert a finite number's text for a sentence, as in "2.5 percentage points"."""
        return self.convert_text(number) + (self.suffix or f" {self.value}")


def scale_of_values(stated: Assumptions, final: Assumptions) -> PercentScale | None:
    """Say whether values are proportions, differences of two proportions, or neither (None).

    `stated` is what the user said of the cells, and `final` is what follows for the values.
    """
    final_range = final.low, final.high
    if final_range == (0, 1):
        return PercentScale.PROPORTION
    # --minus makes [-1, 1] out of cells in [0, 1], or out of matches, which need no range.
    from_proportions = (stated.low, stated.high) == (0, 1) or not stated.has_range
    if final_range == (-1, 1) and from_proportions:
        return PercentScale.DIFFERENCE
    return None
