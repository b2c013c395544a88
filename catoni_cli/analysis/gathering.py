"""From rows to one sample for each column and group."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catoni_cli.analysis.collectors import (
    Arranged,
    Averages,
    Collector,
    Grouped,
    Taken,
    Totals,
    Ungrouped,
    ZerosAndOnes,
)
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.shaping import Shaper, Shaping, Values
from catoni_cli.analysis.source import Groups, Source, Stretch, group_names
from catoni_cli.errors import InputError
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import require_few_records
from catoni_cli.model.claim import Subject
from catoni_cli.numerics.arrays import Array, require

_NUMBER = re.compile("0*([0-9]+)")


@dataclass(frozen=True, kw_only=True)
class Gathered:
    """The values of every column in turn, and within a column, of every group."""

    source: Source
    shaper: Shaper
    labels: list[list[str]]  # for each labelling, those of the groups in their order
    columns: list[Arranged]
    missing: Array
    rows: Array

    @cached_property
    def group_names(self) -> Array:
        return group_names(self.labels)


@dataclass(frozen=True, kw_only=True)
class SampleSet:
    """The samples that get an interval, and what may be said of them.

    `samples` leaves out those with no value; the arrays do not.
    """

    samples: Samples
    present: Array
    column: Array
    group: Array
    missing: Array
    known: Assumptions
    subject: Subject
    rows: Array | None = None
    caveat: str = ""
    missing_caveat: str = ""
    notices: tuple[str, ...] = ()

    @classmethod
    def bare(cls, samples: Samples, known: Assumptions) -> "SampleSet":
        """For samples that came as figures, with no rows behind them."""
        unnamed = np.full(len(samples), None)
        return cls(
            samples=samples,
            present=np.ones(len(samples), dtype=bool),
            column=unnamed,
            group=unnamed,
            missing=np.zeros(len(samples)),
            known=known,
            subject=Subject("rate" if known.binary else "mean"),
        )

    @cached_property
    def _places(self) -> Array:
        return np.asarray(np.cumsum(self.present) - 1)

    def sample(self, record: int) -> Samples:
        """That of a record which has values."""
        return self.samples.take(self._places[[record]])

    def spread(self, values: Array, absent: object = np.nan) -> Array:
        """From a value for each of `samples` to one for each record."""
        if self.present.all():
            return values
        whole = np.full(self.present.size, absent, dtype=values.dtype)
        whole[self.present] = values
        return whole


class _Column:
    def __init__(self, source: Source, shaper: Shaper, keep_order: bool) -> None:
        self._fills = shaper.fills
        self.missing, self.rows = Totals(), Totals()
        self._counts_rows = source.unit is not None
        self.collector: Collector
        if source.unit is not None:
            self.collector = Averages(shaper.fills, shaper.known.low, shaper.known.high)
        elif shaper.zero_one and not keep_order:
            self.collector = ZerosAndOnes()
        else:
            self.collector = (Grouped if source.labellings else Ungrouped)(shaper.fills)

    def add(self, values: Values, stretch: Stretch, groups: Array | None) -> None:
        taken = Taken(values.least, values.most, stretch.counts, groups, stretch.units)
        kept = None if stretch.counts is None else stretch.counts > 0
        if values.missing is not None:
            _count(self.missing, _subset(taken, values.missing))
            if not self._fills:
                kept = ~values.missing if kept is None else kept & ~values.missing
        if kept is not None:
            taken = _subset(taken, kept)
        if taken.least.size:
            self.collector.add(taken)
            if self._counts_rows:
                _count(self.rows, taken)


def _count(totals: Totals, taken: Taken) -> None:
    totals.add(
        taken.groups, 1.0 if taken.counts is None else taken.counts, taken.least.size
    )


def _subset(taken: Taken, mask: Array) -> Taken:
    least = taken.least[mask]
    most = least if taken.most is taken.least else taken.most[mask]
    counts, groups, units = (
        None if part is None else part[mask]
        for part in (taken.counts, taken.groups, taken.units)
    )
    return Taken(least, most, counts, groups, units)


def gathered(
    source: Source, shaping: Shaping, question: Question, *, keep_order: bool = False
) -> Gathered:
    """With `keep_order`, the values of the columns stay matched by row."""
    shaper, groups, seen = (
        Shaper(source, shaping, question),
        Groups(source.labellings),
        Totals(),
    )
    columns = [_Column(source, shaper, keep_order) for _ in source.columns]
    for stretch in source.stretches:
        codes = groups.codes(stretch)
        seen.add(codes, 1.0, stretch.columns[0].size)
        for column, values in zip(columns, shaper.values(stretch), strict=True):
            column.add(values, stretch, codes)
    codes = seen.nonzero
    require(codes.size > 0, "no row has all its values")
    require_few_records(codes.size * len(columns))
    labels = groups.labels(codes)
    order = _natural_order(labels) if labels else [0]
    codes = codes[order]
    return Gathered(
        source=source,
        shaper=shaper,
        labels=[[names[place] for place in order] for names in labels],
        columns=[column.collector.arranged(codes) for column in columns],
        missing=np.concatenate([column.missing.of(codes) for column in columns]),
        rows=np.concatenate([column.rows.of(codes) for column in columns]),
    )


def _natural_order(labels: list[list[str]]) -> list[int]:
    """Day 2 comes before day 10."""

    def by_length(number: re.Match[str]) -> str:
        return f"\1{chr(len(number[1]))}{number[1]}"

    names = (
        labels[0]
        if len(labels) == 1
        else list(map("\0".join, zip(*labels, strict=True)))
    )
    keys = [f"{_NUMBER.sub(by_length, name.casefold())}\0{name}" for name in names]
    return sorted(range(len(keys)), key=keys.__getitem__)


def samples_of(parts: list[Arranged]) -> tuple[Samples, Array]:
    """The samples that have values, and which those are."""

    def joined(arrays: list[Array]) -> Array:
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    sizes, least = (
        joined([part.sizes for part in parts]),
        joined([part.least for part in parts]),
    )
    present = sizes > 0
    edges = np.r_[0, np.cumsum(sizes[present])]
    weights = [part.counts for part in parts if part.counts is not None]
    counts = joined(weights) if weights else None
    if all(part.most is None for part in parts):
        return Samples(least, edges, counts), present
    most = joined([part.least if part.most is None else part.most for part in parts])
    return Samples.between(least, most, edges, counts), present


def sample_set(found: Gathered) -> SampleSet:
    shaper, groups = found.shaper, found.group_names
    if not any(part.least.size for part in found.columns):
        name = "the column" if shaper.names[0] is None else repr(shaper.names[0])
        cause = "is missing" if found.missing.any() else "has a count of 0"
        raise InputError(f"every cell of {name} {cause}; choose another column with -c")
    samples, present = samples_of(found.columns)
    return SampleSet(
        samples=samples,
        present=present,
        column=np.repeat(np.array(shaper.names, dtype=object), groups.size),
        group=np.tile(groups, len(found.columns)),
        missing=found.missing,
        known=shaper.known,
        subject=shaper.subject,
        rows=None if found.source.unit is None else found.rows,
        caveat=shaper.caveat,
        missing_caveat=shaper.missing_caveat,
        notices=shaper.notices(found.missing.sum()),
    )
