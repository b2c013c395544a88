"""What an interval is about, and how that is said."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal

from catoni_cli.model.rounding import digits_to_tell_apart, rounded
from catoni_cli.model.wording import with_unit
from catoni_cli.numerics.typed import typed

_LONGEST_PERCENTAGE = 8  # digits


@dataclass(frozen=True)
class Subject:
    """The quantity that is bounded, in words that fit any column and group."""

    noun: str = "mean"  # or "rate", "share", "0.99 quantile"
    before: str = ""  # the values' name, as in "clipped"
    after: str = ""  # as in " above 200"
    among: str = ""  # as in " for site=north"
    contrast: str = ""  # "difference", "ratio", or empty for one sample
    cell_unit: str = ""  # such as "ms", if all the values have that unit

    @property
    def unit(self) -> str:
        """The unit of the bounded quantity itself, or "" if it has none."""
        if self.contrast == "ratio":
            return ""
        if self.contrast and self.cell_unit == "%":
            return "percentage points"
        return self.cell_unit

    def words(self, column: str | None = None, group: str | None = None) -> str:
        if column is not None and column.isdecimal():
            column = f"column {column}"
        if column is None and (self.before or self.after):
            column = "the values"
        name = f" of {self.before}{column}{self.after}" if column else ""
        where = "" if group is None else f" in {group or 'the blank group'}"
        return f"the true {self.noun}{name}{where}{self.among}"

    def averaged_per(self, label: str, *, of_totals: bool = False) -> "Subject":
        each = self.noun if self.noun == "share" or of_totals else "average"
        return replace(self, noun="mean", before=f"the per-{label} {each} of ")

    def of_a_random_row(self, label: str) -> "Subject":
        return replace(self, after=f"{self.after} in a random row of a random {label}")

    def contrasted(
        self, column: str | None, group: str | None, baseline: str | None
    ) -> str:
        """As one number, for a gate."""
        if not self.contrast:
            return self.words(column, group)
        link, sign = ("of", "/") if self.contrast == "ratio" else ("in", "-")
        names = group or "group", baseline or "baseline"
        between = f" {sign} ".join(
            f"[{name}]" if " / " in name else name for name in names
        )
        return f"the {self.contrast} {link} {self.words(column)} ({between})"


def percentage(share: Decimal) -> str:
    return f"{(100 * share).normalize():f}%"


def confidence(eps: float) -> str:
    """Such as "95% confidence". It is never rounded up."""
    if {"^", "/"} & set(spelling := typed(eps) or ""):
        return f"confidence 1 - {spelling}"
    if -int(Decimal(repr(eps)).as_tuple().exponent) <= _LONGEST_PERCENTAGE:
        return f"{percentage(1 - Decimal(repr(eps)))} confidence"
    if eps > 1e-6:
        coarse = Decimal(rounded(eps, "up", 2))
        return f"{percentage(1 - coarse)} confidence"
    short = spelling or (repr(eps) if len(repr(eps)) < 9 else rounded(eps, "up"))
    return f"confidence 1 - {short}"


def ends_in_words(
    lower: float,
    upper: float,
    estimate: float,
    thresholds: tuple[float, ...] = (),
    unit: str = "",
) -> tuple[str | None, str | None]:
    """Both confidence limits as text, rounded outwards to the digits that a table would show."""
    digits = digits_to_tell_apart((estimate, lower, upper), thresholds)

    def in_words(limit: float, direction: str) -> str | None:
        if not math.isfinite(limit):
            return None
        return with_unit(rounded(limit, direction, digits), unit)

    return in_words(lower, "down"), in_words(upper, "up")


def between(lower: str | None, upper: str | None) -> str:
    if lower and upper:
        return f"exactly {lower}" if lower == upper else f"between {lower} and {upper}"
    return f"at least {lower}" if lower else f"at most {upper}"
