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
from catoni_cli.analysis.rows.group import Groups, natural_order
from catoni_cli.analysis.rows.order import head_length
from catoni_cli.analysis.rows.stretch import Source
from catoni_cli.analysis.rows.transform import Transform, Values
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
    in_order: list[Arranged]  # at least the first units; none if order means nothing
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
            steps.count is None or steps.totals or bool(steps.unit_name)
        )
        in_order = Grouped if source.labellings else Ungrouped
        self._collector: Collector = in_order(fills)
        self._heads: Collector | None = None
        if steps.unit and not transform.exact:
            self._collector = Averages(fills, known.low, known.high)
        elif transform.zero_one and not (
            keep_order or steps.unit_name or steps.companion
        ):
            self._collector = ZerosAndOnes()
            self._heads = in_order(fills) if self.ordered else None

    def add(self, values: Values) -> None:
        steps = self._transform.steps
        kept = None if values.counts is None else values.counts > 0
        if values.missing is not None:
            absent = values.subset(values.missing)
            self.missing.add_rows(absent, absent.groups)
            if not steps.missing.fills:
                kept = ~values.missing if kept is None else kept & ~values.missing
        if kept is not None:
            values = values.subset(kept)
        if not values.least.size:
            return
        self._collector.add(values)
        if steps.unit_name:
            self.rows.add_rows(values, values.groups)
        elif values.counts is not None and not steps.totals:
            self.lines.add(values.groups, 1.0, values.least.size)
            seen = values.least[values.least == values.most]
            self.fractional = self.fractional or bool((seen % 0.5).any())
        elif self._heads:
            self._add_heads(self._heads, values)

    def _add_heads(self, heads: Collector, values: Values) -> None:
        """0/1 values are only counted, but for the first few."""
        groups = np.zeros(1, dtype=int) if values.groups is None else values.groups
        gated = self._transform.steps.missing.gated
        wanted = self.lines.of(groups) < head_length(int(groups.max()) + 1, gated=gated)
        if wanted.any():
            own = values if wanted.all() else values.subset(wanted)
            heads.add(own)
            self.lines.add(own.groups, 1.0, own.least.size)

    def arranged(self, groups: Array) -> tuple[Arranged, Arranged]:
        """The values, and the units in their order."""
        transform, steps = self._transform, self._transform.steps
        part = self._collector.arranged(groups)
        if self._heads:
            return part, self._heads.arranged(groups)
        if not steps.unit_name or isinstance(self._collector, Averages):
            return part, part
        averages = clusters.averaged(part, *clusters.numbered(part, steps.block))
        for values in averages.least, averages.most:
            if values is not None:
                np.clip(values, transform.known.low, transform.known.high, out=values)
        return (averages if transform.averages else part), averages


def gathered(
    source: Source, transform: Transform, *, keep_order: bool = False
) -> Gathered:
    """With `keep_order`, the values of the columns stay matched by row."""
    groups, seen, steps = Groups(source.labellings), Totals(), source.steps
    width = len(steps.columns)
    kept = width if steps.companion is None else 2 * width
    columns = [_Column(source, transform, keep_order) for _ in range(kept)]
    for stretch in source.stretches:
        codes = groups.codes(stretch)
        seen.add(codes, 1.0, stretch.columns[0].size)
        for column, own in zip(columns, transform.values(stretch, codes), strict=True):
            column.add(own)
    source.refuse_unmatched()
    codes = seen.nonzero
    require(codes.size > 0, "no row has all its values")
    require_few_records(codes.size * width)
    labels = groups.labels(codes)
    order = natural_order(labels)
    codes = codes[order]
    missing = np.concatenate([column.missing.of(codes) for column in columns[:width]])
    rows = np.concatenate([column.rows.of(codes) for column in columns[:width]])
    parts, in_order = zip(*(column.arranged(codes) for column in columns), strict=True)
    counted = steps.count is not None and not steps.unit_name and not transform.by_ranks
    if counted and not transform.of_words:
        lines = max(column.lines.of(codes).max() for column in columns)
        require(
            lines > 1 or not any(part.least.any() for part in parts),
            "--count says that all of a row's values are equal, but each sample is one row, "
            "which looks like a total or an average; use --successes COL/COL",
        )
    return Gathered(
        transform=transform,
        labels=[[names[place] for place in order] for names in labels],
        columns=list(parts[:width]),
        companions=list(parts[width:]),
        in_order=list(in_order[:width]) if columns[0].ordered else [],
        missing=missing,
        rows=rows if steps.unit_name else None,
        may_be_averages=counted and any(column.fractional for column in columns),
        notices=(*source.closing_notices(), *transform.notices(missing.sum())),
    )
