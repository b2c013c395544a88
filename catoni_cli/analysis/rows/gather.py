"""Read the rows once, and keep the values of each column and group."""

from dataclasses import dataclass

import numpy as np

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
from catoni_cli.analysis.rows.stretch import Source
from catoni_cli.analysis.rows.transform import Transform, Values
from catoni_cli.model.checks import require_few_records
from catoni_cli.numerics.arrays import Array, require


@dataclass(frozen=True, kw_only=True)
class Gathered:
    """The values of every column in turn, and within a column, of every group."""

    transform: Transform
    labels: list[list[str]]  # for each labelling, those of the groups in their order
    columns: list[Arranged]
    missing: Array
    rows: Array | None  # where values are averages of rows
    notices: tuple[str, ...]


class _Column:
    def __init__(self, source: Source, transform: Transform, keep_order: bool) -> None:
        self._fills, known = transform.missing.fills, transform.known
        self.missing, self.rows = Totals(), Totals()
        self.collector: Collector
        if source.steps.unit is not None:
            self.collector = Averages(self._fills, known.low, known.high)
        elif transform.zero_one and not keep_order:
            self.collector = ZerosAndOnes()
        else:
            self.collector = (Grouped if source.labellings else Ungrouped)(self._fills)

    def add(self, values: Values) -> None:
        kept = None if values.counts is None else values.counts > 0
        if values.missing is not None:
            absent = values.subset(values.missing)
            self.missing.add_rows(absent, absent.groups)
            if not self._fills:
                kept = ~values.missing if kept is None else kept & ~values.missing
        if kept is not None:
            values = values.subset(kept)
        if values.least.size:
            self.collector.add(values)
            if values.units is not None:
                self.rows.add_rows(values, values.groups)


def gathered(
    source: Source, transform: Transform, *, keep_order: bool = False
) -> Gathered:
    """With `keep_order`, the values of the columns stay matched by row."""
    groups, seen = Groups(source.labellings), Totals()
    columns = [_Column(source, transform, keep_order) for _ in source.steps.columns]
    for stretch in source.stretches:
        codes = groups.codes(stretch)
        seen.add(codes, 1.0, stretch.columns[0].size)
        for column, own in zip(columns, transform.values(stretch, codes), strict=True):
            column.add(own)
    codes = seen.nonzero
    require(codes.size > 0, "no row has all its values")
    require_few_records(codes.size * len(columns))
    labels = groups.labels(codes)
    order = natural_order(labels)
    codes = codes[order]
    missing = np.concatenate([column.missing.of(codes) for column in columns])
    rows = np.concatenate([column.rows.of(codes) for column in columns])
    return Gathered(
        transform=transform,
        labels=[[names[place] for place in order] for names in labels],
        columns=[column.collector.arranged(codes) for column in columns],
        missing=missing,
        rows=None if source.steps.unit is None else rows,
        notices=(*source.notices, *transform.notices(missing.sum())),
    )
