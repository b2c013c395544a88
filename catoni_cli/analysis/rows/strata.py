"""The units of an average over strata. A cell holds one group's rows in one stratum."""

import math
import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.analysis.rows.contrasts import comparisons_in, contrasted, two_arms
from catoni_cli.analysis.rows.gather import Gathered
from catoni_cli.analysis.rows.group import NO_BASELINE, Comparisons, group_names
from catoni_cli.analysis.rows.roles import CLUSTER_ROLES, ColumnRole
from catoni_cli.analysis.rows.sizes import Label, Sizes, keys_of, name_of
from catoni_cli.analysis.rows.stretch import Source
from catoni_cli.analysis.rows.units import Units, each_alone, for_every_record
from catoni_cli.errors import InputError
from catoni_cli.intervals.pooled import NO_ROWS, WeightedSamples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import Gate
from catoni_cli.model.quantity import Contrast, Quantity, Total
from catoni_cli.model.sampling import Sampling, TwoArms
from catoni_cli.model.wording import quote_list, quoted
from catoni_cli.numerics.arrays import Array, floats, format_parameter, require
from catoni_cli.reading.filtering.filters import RowFilter
from catoni_cli.reading.formats.memory.table import ArrayTable
from catoni_cli.reading.request import FilterOnColumn, NumberRule, ReadRequest


class _Strata(NamedTuple):
    seen: int  # how many have rows; these come first
    labels: list[Label]
    sizes: Array
    ends: Array  # of the final values

    @property
    def weights(self) -> Array:
        return floats(self.sizes / self.sizes.sum())


def stratified(
    found: Gathered, source: Source, sampling: Sampling, quantity: Quantity, gate: Gate
) -> Units[Any]:
    steps = source.steps
    groups, labels, cells = _cells_of(found.labels, len(steps.named(ColumnRole.STRATA)))
    strata = _strata_of(labels, found, source)
    gate.require_can_fail(*_possible_values(strata, quantity))
    if steps.has(*CLUSTER_ROLES):
        flag = "--pair" if steps.has(ColumnRole.PAIR) else "--cluster"
        columns = f" {flag} ".join(
            source.columns.names(ColumnRole.STRATA, *CLUSTER_ROLES)
        )
        remedy = f"if its labels start again in each, pass {flag} {columns}"
        _refuse_shared(found, cells, f"a {flag} has rows in several strata", remedy)
    if steps.has_clusters:
        _clip_averages(found.columns, cells, strata.ends)
    if unseen := list(map(name_of, strata.labels[strata.seen :])):
        notice = f"--sizes lists {quote_list(unseen)}, with no rows"
        found = replace(found, notices=(*found.notices, notice))
    units = _of_strata(found, sampling, quantity, groups, cells, strata)
    among = units.subject.among + _in_words(source, strata)
    return replace(units, subject=replace(units.subject, among=among))


def _possible_values(strata: _Strata, quantity: Quantity) -> tuple[float, float]:
    """The lowest and the highest true value that the strata's own ranges allow."""
    weights = strata.sizes if isinstance(quantity, Total) else strata.weights
    has_weight = weights > 0  # 0 times an infinite endpoint is no number
    low, high = (
        math.fsum(ends[has_weight] * weights[has_weight]) for ends in strata.ends
    )
    return (low - high, high - low) if isinstance(quantity, Contrast) else (low, high)


def _in_words(source: Source, strata: _Strata) -> str:
    """Which strata the claim covers. Without --sizes, one that has no rows is unknown to us."""
    name, count = source.columns.name(ColumnRole.STRATA) or "", strata.sizes.size
    if source.steps.sizes:
        return f" over every {name}"
    if count == 1:
        return f" over the one {name} present"
    # "The 2 subjects" reads well, but "the 2 classs" and "the 2 lang/sites" do not.
    takes_an_s = re.fullmatch(r"[a-z_ ]*[a-gi-rt-w]", name, re.IGNORECASE)
    plural = f"{name}s" if takes_an_s else f"values of {name}"
    return f" averaged over the {count} {'strata' if name == 'stratum' else plural} present"


def _of_strata(
    found: Gathered,
    sampling: Sampling,
    quantity: Quantity,
    groups: list[list[str]],
    cells: Array,
    strata: _Strata,
) -> Units[Any]:
    """A weighted sum of the strata's samples for each group, or for each comparison."""
    steps, names = found.transform.steps, group_names(groups)
    if not isinstance(quantity, Contrast):
        units = _folded(each_alone(found, sampling), cells, names, strata)
        return _as_totals(units, strata) if isinstance(quantity, Total) else units

    comparisons = comparisons_in(groups, found.transform, quantity)
    matched = comparisons.baselines != NO_BASELINE
    firsts, seconds = cells[comparisons.groups], cells[comparisons.baselines]
    if isinstance(sampling, TwoArms):
        remedy = f"use --pair {' --pair '.join(found.transform.source.columns.names(ColumnRole.CLUSTER))} instead"
        _refuse_shared(
            found,
            np.hstack([firsts, seconds])[matched],
            "a --cluster has rows in both groups",
            remedy,
        )
        arms = _folded(each_alone(found, sampling), cells, names, strata)
        every = comparisons.in_each_column(len(found.columns), len(cells))
        return _two_arms(arms, every, quantity)

    seconds[~matched] = NO_BASELINE
    of_cells = comparisons._replace(groups=firsts.ravel(), baselines=seconds.ravel())
    pairs = contrasted(found, of_cells, sampling, quantity)
    widths = np.diff(strata.ends, axis=0)
    if steps.missing.fills:
        # An unmatched label is filled from the range of all the strata.
        widths[:] = pairs.known.width
    return _of_pairs(
        pairs, comparisons, names, strata._replace(ends=widths * [[-1], [1]])
    )


def _cells_of(
    labels: list[list[str]], columns: int
) -> tuple[list[list[str]], list[Label], Array]:
    """The groups' labels, the strata's, and a row of cells for each group."""
    of_strata = list(zip(*labels[-columns:], strict=True))
    of_groups = list(zip(*labels[:-columns], strict=True)) or [()] * len(of_strata)
    groups, strata = (
        {label: at for at, label in enumerate(dict.fromkeys(own))}
        for own in (of_groups, of_strata)
    )
    if len(groups) * len(strata) > len(of_strata):
        seen = set(zip(of_groups, of_strata, strict=True))
        for group in groups:
            absent = [name_of(one) for one in strata if (group, one) not in seen]
            require(
                not absent,
                f"group {quoted(name_of(group))} has no row in stratum {quote_list(absent)}, and every "
                "group needs them all; supply the rows, or leave the stratum out with --where",
            )
    cells = np.empty((len(groups), len(strata)), dtype=int)
    cells[[groups[one] for one in of_groups], [strata[one] for one in of_strata]] = (
        np.arange(cells.size)
    )
    return list(map(list, zip(*groups, strict=True))), list(strata), cells


def _strata_of(labels: list[Label], found: Gathered, source: Source) -> _Strata:
    steps, transform = source.steps, found.transform
    if (table := steps.sizes) is None:
        keys_of(labels, steps.literal)
        return _Strata(
            len(labels),
            labels,
            np.ones(len(labels)),
            _same_ends(transform.known, len(labels)),
        )
    places = table.places(labels, steps.literal)
    unseen = np.setdiff1d(_kept(table, source), places)
    for at in unseen[
        np.isclose(2 * table.sizes[unseen], table.sizes.sum(), rtol=0.01, atol=0)
    ]:
        require(
            table.sizes.size < 3,
            f"--sizes lists {quoted(name_of(table.labels[at]))}, which has no rows and is the sum of "
            "the others; drop it if it is a total, or else give it a row with a missing value",
        )
    places = np.r_[places, unseen]
    require(table.sizes[places].any(), "--sizes gives every stratum a size of 0")
    ends = table.ends_within(transform.cells)[:, places]
    if steps.above is not None:
        ends = _same_ends(transform.known, places.size)
    elif steps.has(ColumnRole.MINUS):
        ends = np.diff(ends, axis=0) * [[-1], [1]]
    return _Strata(
        len(labels), [table.labels[at] for at in places], table.sizes[places], ends
    )


def _same_ends(known: Assumptions, count: int) -> Array:
    return np.repeat([[known.low], [known.high]], count, axis=1)


def _kept(table: Sizes, source: Source) -> Array:
    """The places of the listed strata whose labels --where keeps."""
    strata, places = (
        source.columns.names(ColumnRole.STRATA),
        np.arange(table.sizes.size),
    )
    where = [
        FilterOnColumn(strata.index(one.column_name), RowFilter(one.where))
        for one in source.history.filters
        if one.column_name in strata
        and not one.where.description  # a mask says nothing of labels
    ]
    if not where:
        return places
    columns = [*zip(strata, zip(*table.labels, strict=True), strict=True), ("", places)]
    request = ReadRequest((NumberRule(len(strata)),), where=tuple(where))
    return (
        ArrayTable(columns, literal=source.steps.literal)
        .read(request)
        .numbers[0]
        .astype(int)
    )


def _refuse_shared(found: Gathered, cells: Array, cause: str, remedy: str) -> None:
    """No cluster may be in two cells of one row."""
    for part in found.columns:
        if part.units is not None:
            units = part.by_group(part.units)
            for row in cells:
                together = np.sort(np.concatenate([units[cell] for cell in row]))
                require(
                    np.diff(together) > 0,
                    f"{cause}, so they are not independent; {remedy}",
                )


def _clip_averages(parts: list[Arranged], cells: Array, ends: Array) -> None:
    """Rounding can put an average just outside the range of its rows."""
    strata = np.argsort(cells.ravel()) % cells.shape[1]
    for part in parts:
        for values in part.least, part.most:
            if values is not None:
                np.clip(values, *ends[:, strata.repeat(part.sizes)], out=values)


def _folded(
    units: Units[Any], cells: Array, names: Array, strata: _Strata
) -> Units[Any]:
    """From a record for each column and cell, to one for each column and group."""
    columns = units.present.size // cells.size
    rows = np.vstack([cells + column * cells.size for column in range(columns)])
    present = units.present[rows].any(axis=1)
    members = np.where(units.present, np.cumsum(units.present) - 1, NO_ROWS)[
        rows[present]
    ]
    unseen = strata.sizes.size - strata.seen
    data = WeightedSamples.from_table(
        units.data,
        strata.weights,
        strata.ends[0],
        strata.ends[1],
        np.pad(members, ((0, 0), (0, unseen)), constant_values=NO_ROWS),
        sum_range=(units.known.low, units.known.high),
    )
    return replace(
        units,
        data=data,
        present=present,
        variance_factors={
            q: own[rows].max(axis=1) for q, own in units.variance_factors.items()
        },
        column=units.column[rows[:, 0]],
        group=np.tile(names, columns),
        n=units.n[rows].sum(axis=1),
        mean=for_every_record(data.estimates, present),
        missing=units.missing[rows].sum(axis=1),
        rows=None if units.rows is None else units.rows[rows].sum(axis=1),
        strata=np.full(present.size, float(strata.sizes.size)),
    )


def _as_totals(units: Units[WeightedSamples], strata: _Strata) -> Units[Any]:
    sizes = np.tile(strata.sizes, len(units.data))
    for term in np.flatnonzero((sizes % 1 > 0) | (sizes < units.data.n)):
        name = quoted(name_of(strata.labels[term % strata.sizes.size]))
        raise InputError(
            f"--sum needs each stratum's whole number of values, no less than its rows; {name} has "
            f"{units.data.n[term]:.0f} rows, and a size of {format_parameter(sizes[term])}"
        )
    return replace(
        units, data=replace(units.data, weights=sizes, sum_range=(-np.inf, np.inf))
    )


def _two_arms(
    arms: Units[WeightedSamples], every: Comparisons, contrast: Contrast
) -> Units[WeightedSamples]:
    units: Units[Any] = two_arms(arms, every, contrast)
    means = arms.mean[every.groups], every.of_baselines(arms.mean, np.nan)
    data = arms.data.differences(units.data.first_indices, units.data.second_indices)
    return replace(units, data=data, arms=floats(means), described=None)


def _of_pairs(
    pairs: Units[Any], comparisons: Comparisons, names: Array, strata: _Strata
) -> Units[Any]:
    """`pairs` has a record for each column, comparison and stratum with rows."""
    assert pairs.described is not None
    cells = np.arange(comparisons.groups.size * strata.seen).reshape(-1, strata.seen)
    differences = replace(pairs.described, variance_factors=pairs.variance_factors)
    units = _folded(differences, cells, names[comparisons.groups], strata)
    columns = units.present.size // len(cells)
    arms = np.full((2, units.present.size, strata.sizes.size), np.nan)
    records, own = np.divmod(np.flatnonzero(pairs.present), strata.seen)
    arms[:, records, own] = pairs.data.means
    return replace(
        units,
        known=pairs.known,
        notices=pairs.notices,
        baseline=np.tile(comparisons.of_baselines(names, None), columns),
        baseline_n=units.n,
        lacks_baseline=np.tile(comparisons.baselines == NO_BASELINE, columns),
        arms=arms @ strata.weights,
    )
