"""From cells to the values that are bounded: clip, subtract, compare, and fill."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.analysis.rows.stretch import Source, Stretch
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.claim_wording import Subject
from catoni_cli.model.percentage import refuse_percentage
from catoni_cli.model.quantity import RatioOfTotals, in_each_sample, q_of
from catoni_cli.model.wording import count_with_noun, with_unit
from catoni_cli.numerics import decimals
from catoni_cli.numerics.arrays import (
    ULP,
    Array,
    floats,
    format_parameter,
    quiet,
    require,
)
from catoni_cli.reading.filtering.filters import describe_filters, filter_caveat


class Values(NamedTuple):
    """One column of a stretch. `most` is `least` itself unless missing cells are filled."""

    least: Array
    most: Array
    missing: Array | None = None  # None if no cell is
    counts: Array | None = None
    groups: Array | None = None
    units: Array | None = None

    def subset(self, rows: Array) -> "Values":
        least = self.least[rows]
        most = least if self.most is self.least else self.most[rows]
        return Values(
            least, most, *(None if part is None else part[rows] for part in self[2:])
        )


class Transform:
    """`known` and `subject` describe the final values, and `cells` what they are made of."""

    def __init__(
        self, source: Source, question: Question, *, weighs: bool = False
    ) -> None:
        """Only a caller that `weighs` samples can take strata or a proxy."""
        self.source, self.steps = source, source.steps
        steps = source.steps
        require(
            weighs or not steps.has(ColumnRole.STRATA, ColumnRole.PROXY),
            "--strata and --proxy are only for an interval for a mean",
        )
        self.quantity = question.quantities[0]
        self.cells = steps.assumptions_of_cells(
            question.assumptions, are_booleans=source.truths
        )
        self._moved = 0.0
        # A quantile is of the rows themselves, unless averages are asked for.
        self.averages = self.quantity.can_average_rows or steps.has(ColumnRole.AVERAGE)
        require(
            self.averages or not (steps.totals and steps.has_clusters),
            "totals give a quantile only of each label's rate; use --average",
        )
        # None of these is an average.
        self.of_words = source.truths or steps.of_matches or steps.totals
        self.quantiles = [q_of(one) for one in question.quantities]
        spreads = (
            question.assumptions.variance,
            question.assumptions.moment and question.assumptions.moment[1],
        )
        # Whether an end can be a value itself, and so show the last digit of its rounding.
        self.exact = not self.quantity.needs_assumptions or 0 in spreads
        self.missing, self.known = steps.missing, self._final(self.cells)
        self.zero_one = steps.above is not None or (
            self.cells.binary
            and not steps.has(ColumnRole.MINUS)
            and not steps.has(ColumnRole.PER)
        )
        of_totals = isinstance(in_each_sample(question.quantities[0]), RatioOfTotals)
        require(
            of_totals == (steps.has(ColumnRole.PER)),
            "--per is only for an interval for a mean",
        )
        question.require_gate_fits(
            self.known, of_zero_one=self.zero_one or self.cells.binary or source.truths
        )
        require(
            self.known.bounded or not self.missing.fills,
            "--missing worst fills in the ends of the range, "
            "so it needs a --range with two finite ends",
        )

    def _final(self, known: Assumptions) -> Assumptions:
        if self.steps.above is not None:
            self._require_above_splits(self.steps.above, known)
            known = replace(known, low=0, high=1, binary=True)
        elif self.steps.has(ColumnRole.MINUS):
            require(
                not (
                    self.quantity.needs_assumptions and known.has_only_half_open_range
                ),
                "a half-open --range says nothing of a difference; give both ends, or a variance",
            )
            known = known.for_differences()
        if self.steps.has_clusters:
            known = known.with_range(known.low, known.high)
        return known

    def _require_above_splits(self, above: float, cells: Assumptions) -> None:
        """Refuse an --above whose answer is the same for every value that the range allows."""
        refuse_percentage("--above", above)
        values = (
            cells if not self.steps.has(ColumnRole.MINUS) else cells.for_differences()
        )
        require(
            values.low <= above < values.high,
            f"--above {format_parameter(above)} is true of {'every' if above < values.low else 'no'} value, "
            f"since they lie in [{format_parameter(values.low)}, {format_parameter(values.high)}]; give a number "
            "inside that range, or drop --range and any --clip",
        )

    @property
    def names(self) -> list[str | None]:
        columns, minus = (
            self.source.value_names,
            self.source.columns.name(ColumnRole.MINUS),
        )
        if minus is None:
            return [name or None for name in columns]
        return [f"{name or 'values'} - {minus}" for name in columns]

    @property
    def subject(self) -> Subject:
        steps = self.steps
        after, noun = "", "mean"
        unit_names = self.source.history.unit_names
        unit = unit_names.pop() if len(unit_names) == 1 else ""
        if steps.clip:
            after = f" clipped to [{format_parameter(self.cells.low)}, {format_parameter(self.cells.high)}]"
            if steps.sizes and steps.sizes.ranged:
                after = " clipped to its stratum's range"
        if steps.equals is not None:
            after = f" equal to {steps.equals}"
        if (matches := self.source.columns.name(ColumnRole.MATCHES)) is not None:
            after = f" matching {matches}"
        if after and steps.has(ColumnRole.MINUS):
            after = f" (each{' as 1 if' if steps.of_matches else ''}{after})"
        if steps.above is not None:
            after += f" above {with_unit(format_parameter(steps.above), unit)}"
        if self.zero_one:
            noun = "share" if after else "rate"
        if (per := self.source.columns.name(ColumnRole.PER)) is not None:
            after = f" to {per}" + (f" (each{after})" if after else "")
        kept = describe_filters(self.source.history.filters)
        among = kept and f" for {kept}"
        cell_unit = unit if steps.keeps_unit else ""
        return Subject(noun, after=after, among=among, cell_unit=cell_unit)

    @property
    def caveat(self) -> str:
        """What the steps add to a method's own assumptions."""
        sought, same = self.source.history.equals, ""
        if sought and not sought.spellings and len(sought.other_cells) == 1:
            same = f"; no cell is {sought.text}, since every one is {sought.other_cells[0]}"
        if (per := self.source.columns.name(ColumnRole.PER)) is not None:
            same = f"; the ratio is the column's true total over that of {per}"
        if self.steps.totals and self.steps.has_clusters:
            same = f"; that average is the column's total over that of {self.source.columns.name(ColumnRole.COUNT)}"
        return self.kept_caveat + same + self.clip_caveat

    @property
    def kept_caveat(self) -> str:
        caveat = filter_caveat(self.source.history.filters)
        if caveat and self.steps.sizes:
            return f"{caveat}, and the sizes count only those"
        if caveat and self.known.population:
            return f"{caveat}, and the population counts only those"
        return caveat

    @property
    def clip_caveat(self) -> str:
        moved = f"; the claim is about the clipped values ({self._moved:.0f} moved)"
        return moved if self.steps.clip else ""

    def notices(self, missing: float) -> tuple[str, ...]:
        notices = self.missing.notices(missing, "missing value")
        if self._moved:
            notices += (f"clipped {count_with_noun(int(self._moved), 'value')}",)
        return notices

    @quiet
    def values(self, stretch: Stretch, groups: Array | None = None) -> list[Values]:
        minus = stretch.column(ColumnRole.MINUS)
        other = None if minus is None else self._bounded(minus, stretch)
        found = []
        for cells in stretch.columns:
            own = self._bounded(cells, stretch)
            missing = _either(own.missing, other and other.missing)
            least = most = self._combined(own.least, other and other.most)
            if self.missing.fills and missing is not None:
                most = self._combined(own.most, other and other.least)
            found.append(
                Values(
                    least,
                    most,
                    missing,
                    stretch.column(ColumnRole.COUNT),
                    groups,
                    stretch.cluster_codes,
                )
            )
        if (role := self.steps.companion_role) is None:
            return found
        return self._with_companions(
            found, self._bounded(stretch.cells[role][0], stretch)
        )

    def _with_companions(self, found: list[Values], beside: Values) -> list[Values]:
        """The columns, and then a companion for each. A row that lacks either lacks both."""
        if self.steps.has(ColumnRole.PROXY):
            return self._with_proxies(found, beside)
        columns = [
            own._replace(missing=_either(own.missing, beside.missing)) for own in found
        ]
        return columns + [
            own._replace(least=beside.least, most=beside.most) for own in columns
        ]

    def _with_proxies(self, found: list[Values], beside: Values) -> list[Values]:
        """Only a missing proxy is a missing value. What was not measured stays NaN."""
        columns = [
            own.least
            if own.missing is None
            else np.where(own.missing, np.nan, own.least)
            for own in found
        ]
        columns += [self._combined(beside.least, None)] * len(found)
        return [
            found[0]._replace(least=own, most=own, missing=beside.missing)
            for own in columns
        ]

    def _bounded(self, cells: Array, stretch: Stretch) -> Values:
        low, high = (
            (self.cells.low, self.cells.high)
            if stretch.ranges is None
            else stretch.ranges
        )
        if self.steps.clip:
            outside = (cells < low) | (cells > high)
            counts = stretch.column(ColumnRole.COUNT)
            self._moved += float(
                np.count_nonzero(outside) if counts is None else counts[outside].sum()
            )
            cells = np.clip(cells, low, high)
        if not np.isnan(cells.min()):
            return Values(cells, cells)
        missing = np.isnan(cells)
        if not self.missing.fills:
            return Values(cells, cells, missing)
        return Values(
            np.where(missing, low, cells), np.where(missing, high, cells), missing
        )

    def _combined(self, own: Array, other: Array | None) -> Array:
        above = self.steps.above
        if other is None:
            return own if above is None else floats(own > above)
        if above is None:
            return (
                decimals.difference(own, other) if self.exact else floats(own - other)
            )
        # 0.4 - 0.1 is not above 0.3, although in floats it is.
        sizes = np.nan_to_num(np.abs(own) + np.abs(other), posinf=0) + abs(above)
        return floats(own - other > above + (ULP * sizes if above else 0))


def _either(missing: Array | None, other: Array | None) -> Array | None:
    if missing is None or other is None:
        return other if missing is None else missing
    return np.asarray(missing | other)
