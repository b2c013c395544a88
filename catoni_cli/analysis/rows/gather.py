"""Read the rows once, and keep the values of each column and group."""

from dataclasses import dataclass

import numpy as np

from catoni_cli.analysis.rows import clusters
from catoni_cli.analysis.rows.collect import (
    Arranged,
    Averages,
    Collector,
    Grouped,
    Totals,
    Ungrouped,
    ZerosAndOnes,
)
from catoni_cli.analysis.rows.group import Groups, group_names, natural_order
from catoni_cli.analysis.rows.order import head_length
from catoni_cli.analysis.rows.roles import CLUSTER_ROLES, ColumnRole
from catoni_cli.analysis.rows.stretch import Source, Stretch
from catoni_cli.analysis.rows.totals import MAY_BE_RUNNING, RunningTotals
from catoni_cli.analysis.rows.transform import Transform, Values
from catoni_cli.analysis.rows.trends import Trends, values_before_above
from catoni_cli.errors import InputError
from catoni_cli.model.checks import require_few_records
from catoni_cli.numerics.arrays import Array, require


@dataclass(frozen=True, kw_only=True, eq=False)
class Gathered:
    """The values of every column in turn, and within a column, of every group."""

    transform: Transform
    labels: list[list[str]]  # for each labelling, those of the groups in their order
    # A quantile's clusters are not averaged, unless it is asked.
    columns: list[Arranged]
    companions: list[Arranged]  # beside each column, row for row, if there is one
    in_order: list[Arranged]  # the units to check for order; none if it means nothing
    missing: Array
    rows: Array | None  # where units are made of several rows
    may_be_averages: bool  # a counted value is no multiple of a half
    notices: tuple[str, ...]


class _Column:
    def __init__(self, source: Source, transform: Transform, keep_order: bool) -> None:
        self._transform, steps = transform, source.steps
        fills, known = steps.missing.fills, transform.known
        self.missing, self.rows, self.lines = Totals(), Totals(), Totals()
        self.fractional = False
        # A tally says nothing of the order of its values.
        self.ordered = not steps.independent and (
            not steps.has(ColumnRole.COUNT) or steps.totals or steps.has_clusters
        )
        in_order = Grouped if source.labellings else Ungrouped
        self._collector: Collector = in_order(fills)
        self._bits: Collector | None = None  # the order of values that are only counted
        if steps.has(*CLUSTER_ROLES) and transform.averages and not transform.exact:
            self._collector = Averages(fills, known.low, known.high)
        elif transform.zero_one and not (
            keep_order or steps.has_clusters or steps.companion_role
        ):
            self._collector = ZerosAndOnes()
            self._bits = in_order(False) if self.ordered else None
        # After --above or averaging, the values do not show whether the rows were sorted.
        derived = steps.above is not None or steps.has_clusters
        self._trends = Trends() if self.ordered and derived else None
        checks_totals = steps.totals and steps.missing.gated and not steps.independent
        self.running_totals = RunningTotals() if checks_totals else None

    def follow_trends(self, stretch: Stretch, place: int, groups: Array | None) -> None:
        """Note whether the rows are sorted. This column is at `place` in the stretch."""
        if self._trends:
            cells = values_before_above(stretch, place)
            self._trends = self._trends.extended(cells, groups)

    def add(self, values: Values) -> None:
        steps = self._transform.steps
        if self.running_totals:
            self.running_totals.add(values)
        kept = None if values.counts is None else values.counts > 0
        if values.missing is not None:
            absent = values.subset(values.missing)
            self.missing.add_rows(absent, absent.groups)
            if not steps.missing.fills:
                kept = ~values.missing if kept is None else kept & ~values.missing
        if steps.block:
            # A skipped row holds its place, as NaN, until the blocks are numbered.
            least = (
                values.least if kept is None else np.where(kept, values.least, np.nan)
            )
            self._collector.add(values._replace(least=least))
        if kept is not None:
            values = values.subset(kept)
        if not values.least.size:
            return
        if not steps.block:
            self._collector.add(values)
        if steps.has_clusters:
            self.rows.add_rows(values, values.groups)
        elif values.counts is not None and not steps.totals:
            self.lines.add(values.groups, 1.0, values.least.size)
            seen = values.least[values.least == values.most]
            self.fractional = self.fractional or bool((seen % 0.5).any())
        elif self._bits:
            self._keep_order(self._bits, values)

    def _keep_order(self, collector: Collector, values: Values) -> None:
        """Keep 0/1 values in order: all of them under a gate, and else the first few."""
        steps = self._transform.steps
        if values.most is not values.least:  # a filled value is no evidence
            values = values.subset(values.least == values.most)
        if not steps.missing.gated:
            groups = np.zeros(1, dtype=int) if values.groups is None else values.groups
            longest = head_length(int(groups.max(initial=0)) + 1, gated=False)
            wanted = self.lines.of(groups) < longest
            if not wanted.any():
                return
            values = values if wanted.all() else values.subset(wanted)
            self.lines.add(values.groups, 1.0, values.least.size)
        if values.least.size:
            # A boolean takes an eighth of the memory, but a row of totals is a rate.
            least = values.least if steps.totals else values.least > 0
            collector.add(values._replace(least=least))

    def arranged(self, groups: Array) -> tuple[Arranged, Arranged]:
        """The values, and the units in their order."""
        transform, steps = self._transform, self._transform.steps
        levels = self._trends.sorted_levels(groups) if self._trends else None
        part = self._collector.arranged(groups)._replace(sorted_levels=levels)
        if self._bits:
            return part, self._bits.arranged(groups)._replace(sorted_levels=levels)
        if not steps.has_clusters or isinstance(self._collector, Averages):
            return part, part
        if steps.block:
            part = _without_skipped_rows(part, steps.block)
        averages = clusters.averaged(part, *clusters.numbered(part, steps.block))
        averages = averages._replace(sorted_levels=levels)
        for values in averages.least, averages.most:
            if values is not None:
                np.clip(values, transform.known.low, transform.known.high, out=values)
        return (averages if transform.averages else part), averages


def _without_skipped_rows(part: Arranged, block: int) -> Arranged:
    """Drop the rows that are NaN. Each other row is labelled with the block it was in."""
    kept = ~np.isnan(part.least)
    if kept.all():
        return part
    blocks, _ = clusters.numbered(part, block)
    most = None if part.most is None else part.most[kept]
    counts = None if part.counts is None else part.counts[kept]
    return part.only(kept)._replace(most=most, counts=counts, units=blocks[kept])


def _refuse_running_totals(suspected: Array, labels: list[list[str]]) -> None:
    if suspected.any():
        group = group_names(labels)[suspected.argmax()]
        place = "" if group is None else f"in group {group!r}, "
        raise InputError(place + MAY_BE_RUNNING)


def gathered(
    source: Source, transform: Transform, *, keep_order: bool = False
) -> Gathered:
    """With `keep_order`, the values of the columns stay matched by row."""
    groups, seen, steps = Groups(source.labellings), Totals(), source.steps
    width = len(source.value_names)
    kept = width if steps.companion_role is None else 2 * width
    columns = [_Column(source, transform, keep_order) for _ in range(kept)]
    for stretch in source.stretches:
        codes = groups.codes(stretch)
        seen.add(codes, 1.0, stretch.columns[0].size)
        for place, values in enumerate(transform.values(stretch, codes)):
            columns[place].follow_trends(stretch, place, codes)
            columns[place].add(values)
    source.history.refuse_misses()
    codes = seen.nonzero
    require(codes.size > 0, "no row has all its values")
    require_few_records(codes.size * width)
    labels = groups.labels(codes)
    order = natural_order(labels)
    codes = codes[order]
    labels = [[names[place] for place in order] for names in labels]
    if running_totals := columns[0].running_totals:
        _refuse_running_totals(running_totals.suspected(codes), labels)
    missing = np.concatenate([column.missing.of(codes) for column in columns[:width]])
    rows = np.concatenate([column.rows.of(codes) for column in columns[:width]])
    parts, in_order = zip(*(column.arranged(codes) for column in columns), strict=True)
    counted = (
        steps.has(ColumnRole.COUNT)
        and not steps.has_clusters
        and transform.quantity.can_average_rows
    )
    if counted and not transform.of_words:
        lines = max(column.lines.of(codes).max() for column in columns)
        require(
            lines > 1 or not any(part.least.any() for part in parts),
            "--count says that all of a row's values are equal, but each sample is one row, "
            "which looks like a total or an average; use --successes COL/COL",
        )
    return Gathered(
        transform=transform,
        labels=labels,
        columns=list(parts[:width]),
        companions=list(parts[width:]),
        in_order=list(in_order[:width]) if columns[0].ordered else [],
        missing=missing,
        rows=rows if steps.has_clusters else None,
        may_be_averages=counted and any(column.fractional for column in columns),
        notices=(*source.closing_notices(), *transform.notices(missing.sum())),
    )
