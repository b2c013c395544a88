"""The candidates of a selection: columns matched by row, or groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.analysis.rows.gather import gathered
from catoni_cli.analysis.rows.match import Matched, matched
from catoni_cli.analysis.rows.missing import COMPLETE_ONLY, partial_row_error
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.analysis.rows.stretch import Source, Stretch
from catoni_cli.analysis.rows.transform import Transform
from catoni_cli.analysis.rows.units import Units, each_alone
from catoni_cli.analysis.sampling import from_figures, sampling_of
from catoni_cli.intervals.sample import Samples
from catoni_cli.numerics.arrays import ULP, Array, object_array, require

_VALUES_AT_ONCE = 1 << 22


class Candidates(NamedTuple):
    units: Units[Samples]
    matched: Matched | None  # None where the candidates' rows are unrelated
    counts: Array | None = None  # of each matched row

    def differences(self, firsts: Array, seconds: Array) -> Iterator[Samples]:
        """Each first less its second, row by row; a batch of pairs at a time."""
        assert self.matched is not None
        least, most, _ = self.matched
        n = least.shape[1]
        step = max(1, _VALUES_AT_ONCE // n)
        for start in range(0, firsts.size, step):
            own, other = firsts[start : start + step], seconds[start : start + step]
            counts = None if self.counts is None else np.tile(self.counts, own.size)
            low, high = least[own] - most[other], most[own] - least[other]
            edges = np.arange(own.size + 1) * n
            yield Samples.from_bounds(low.ravel(), high.ravel(), edges, counts)

    def difference_sums(self) -> tuple[Array, Array, float]:
        """For every first and second, with the range as the unit: the sum of the least
        differences, that of their squares, and how far rounding can have moved either."""
        assert self.matched is not None
        known = self.units.known
        least, most = ((one - known.low) / known.width for one in self.matched[:2])
        counts = np.ones(least.shape[1]) if self.counts is None else self.counts
        sums = (least @ counts)[:, None] - most @ counts
        squares = (least**2 @ counts)[:, None] + most**2 @ counts
        squares -= 2 * (least * counts) @ most.T
        return sums, squares, 4 * ULP * (counts.size + 8) * counts.sum()


def candidates_of(source: Source, question: Question) -> Candidates:
    """Unless it is asked for, skipping is refused where it would cost another's value."""
    steps = source.steps
    if source.labellings:
        require(
            len(source.value_names) == 1, "with groups as the candidates, give -c once"
        )
        found = _of_groups(source, question)
    else:
        require(
            not steps.has(ColumnRole.PAIR),
            "--pair matches groups; give --by, or several files",
        )
        require(
            len(source.value_names) > 1,
            "a selection needs at least two columns, or groups",
        )
        found = _of_columns(source, question)
    require(found.units.present.size > 1, "a selection needs at least two groups")
    require(found.units.present, "a candidate has no values; drop it with --where")
    return found


def counted_candidates(
    samples: list[Samples], question: Question, names: Sequence[str] = ()
) -> Candidates:
    """Unrelated counts of successes. With no names, each is its K/N, and its place if need be."""
    require(len(samples) > 1, "a selection needs at least two counts")
    units = from_figures(samples, question)
    if not names:
        counts = zip(units.mean * units.n, units.n, strict=True)
        names = [f"{k:.0f}/{n:.0f}" for k, n in counts]
    if len({*names}) < len(names):
        names = [f"{place}: {name}" for place, name in enumerate(names, 1)]
    return Candidates(replace(units, group=object_array(list(names))), None)


def _of_columns(source: Source, question: Question) -> Candidates:
    dropped: list[float] = []
    rule = source.steps.missing
    if rule.policy == "skip":
        source = replace(source, stretches=_complete_rows(source, dropped))
    found = gathered(source, Transform(source, question), keep_order=True)
    least = most = np.array([part.least for part in found.columns])
    if rule.fills:
        most = np.array([part.most for part in found.columns])
    units = each_alone(
        found,
        sampling_of(question, source, may_be_averages=found.may_be_averages),
    )
    notices = rule.notices(sum(dropped), "row", " with a missing cell")
    return Candidates(
        _with_dropped(units, sum(dropped), notices),
        Matched(least, most, 0),
        found.columns[0].counts,
    )


def _with_dropped(
    units: Units[Samples], count: float, notices: tuple[str, ...]
) -> Units[Samples]:
    if not count:
        return units
    return replace(
        units,
        missing=np.maximum(units.missing, count),
        missing_caveat=COMPLETE_ONLY,
        notices=units.notices + notices,
    )


def _complete_rows(source: Source, dropped: list[float]) -> Iterator[Stretch]:
    first, names = 0, source.value_names
    for stretch in source.stretches:
        absent = np.isnan(stretch.columns)
        if (minus := stretch.column(ColumnRole.MINUS)) is not None:
            absent |= np.isnan(minus)
        complete = np.asarray(~absent.any(axis=0))
        unasked = source.steps.missing.asked is None
        if unasked and (error := partial_row_error(names, absent, first)):
            raise error
        first += complete.size
        counts = stretch.column(ColumnRole.COUNT)
        if counts is None:
            counts = np.ones(complete.size)
        dropped.append(counts[~complete].sum())
        if source.steps.block:  # a row with a count of 0 keeps its place in its block
            yield stretch._replace(
                cells={**stretch.cells, ColumnRole.COUNT: [counts * complete]}
            )
        elif complete.all():
            yield stretch
        elif complete.any():
            yield stretch.subset(complete)


def _of_groups(source: Source, question: Question) -> Candidates:
    pair, rule = source.steps.named(ColumnRole.PAIR), source.steps.missing
    if pair:  # each candidate's own values are the averages over its labels
        columns = {
            **source.steps.columns,
            ColumnRole.CLUSTER: pair,
            ColumnRole.PAIR: (),
        }
        source = replace(source, steps=replace(source.steps, columns=columns))
    found = gathered(source, Transform(source, question))
    source.history.require_comparable_units()
    sampling = sampling_of(question, source, may_be_averages=found.may_be_averages)
    if not pair:
        return Candidates(each_alone(found, sampling), None)
    (part,) = found.columns
    everyone = list(range(part.sizes.size))
    pairs = matched(part, everyone, found.transform.known, rule.asked or "error")
    require(pairs.least.size > 0, "--pair finds no label in every group")
    sizes = np.full(len(pairs.least), pairs.least.shape[1])
    kept = Arranged(
        sizes, pairs.least.flatten(), pairs.most.flatten() if rule.fills else None
    )
    units = each_alone(replace(found, columns=[kept]), sampling)
    if rule.fills:
        missing = np.maximum(units.missing, pairs.unmatched)
        return Candidates(replace(units, missing=missing), pairs)
    notices = rule.notices(pairs.unmatched, "label", " with no value in some group")
    return Candidates(_with_dropped(units, pairs.unmatched, notices), pairs)
