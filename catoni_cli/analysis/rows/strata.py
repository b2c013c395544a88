"""The units of an average over strata. A cell holds one group's rows in one stratum."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.analysis.rows.contrasts import comparisons_in, contrasted, of_groups
from catoni_cli.analysis.rows.gather import Gathered
from catoni_cli.analysis.rows.group import NO_BASELINE, Comparisons, group_names
from catoni_cli.analysis.rows.sizes import Label, Sizes, keys_of, name_of
from catoni_cli.analysis.rows.stretch import Source
from catoni_cli.analysis.rows.units import Units, each_alone, for_every_record
from catoni_cli.errors import InputError
from catoni_cli.intervals.pooled import NO_ROWS, WeightedSamples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.quantity import Contrast, Quantity, Total
from catoni_cli.model.sampling import Sampling, TwoArms
from catoni_cli.model.wording import listed, quoted
from catoni_cli.numerics.arrays import Array, floats, require, shown
from catoni_cli.reading.filters import Filter
from catoni_cli.reading.formats.in_memory import ArrayTable
from catoni_cli.reading.settings import Condition, NumberRule, Request


class _Strata(NamedTuple):
    """Those that have rows come first."""

    labels: list[Label]
    sizes: Array
    ends: Array  # of the final values


def stratified(
    found: Gathered, source: Source, sampling: Sampling, quantity: Quantity
) -> Units[Any]:
    steps, known = source.steps, found.transform.known
    groups, labels, cells = _cells_of(found.labels, len(steps.strata))
    strata = _strata_of(labels, found, source)
    if steps.cluster:
        _refuse_shared(
            found,
            cells,
            "several strata, so they are not independent; if its labels "
            f"start again in each, pass --cluster {' --cluster '.join((*steps.strata, *steps.cluster))}",
        )
    if steps.unit_name:
        _clip_averages(found.columns, cells, strata.ends)
    arms = _folded(each_alone(found, sampling), cells, groups, strata)
    if isinstance(quantity, Total):
        return _as_totals(arms, strata)
    if not isinstance(quantity, Contrast):
        return arms

    comparisons = comparisons_in(groups, found.transform, quantity)
    every = comparisons.in_each_column(len(found.columns), len(cells))
    present = arms.present[every.groups] & every.of_baselines(arms.present, False)
    require(
        present.any(), "no group has both values and a baseline to be compared with"
    )
    matched = comparisons.baselines != NO_BASELINE
    firsts, seconds = (cells[own[matched]] for own in comparisons[:2])
    units = replace(of_groups(arms, every, quantity), present=present)
    if isinstance(sampling, TwoArms):
        if steps.cluster:
            _refuse_shared(
                found,
                np.hstack([firsts, seconds]),
                "both groups, so they are not "
                f"independent; use --pair {' --pair '.join(steps.cluster)} instead",
            )
        places = np.cumsum(arms.present) - 1
        data = arms.data.differences(
            places[every.groups[present]], places[every.baselines[present]]
        )
        return replace(
            units,
            data=data,
            arms=floats(
                [arms.mean[every.groups], every.of_baselines(arms.mean, np.nan)]
            ),
        )

    pairs = contrasted(
        found, Comparisons(firsts.ravel(), seconds.ravel()), sampling, quantity
    )
    # A label that one group lacks is filled from the range of all the strata.
    widths = (
        np.full_like(strata.sizes, known.width)
        if steps.missing.fills
        else np.diff(strata.ends, axis=0)[0]
    )
    return _of_pairs(
        units, pairs, firsts.shape, strata._replace(ends=floats([-widths, widths]))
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
                f"group {quoted(name_of(group))} has no row in stratum {listed(absent)}, and every "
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
            labels, np.ones(len(labels)), _same_ends(transform.known, len(labels))
        )
    places = table.places(labels, steps.literal)
    unseen = np.setdiff1d(_kept(table, source), places)
    for at in unseen[np.isclose(2 * table.sizes[unseen], table.sizes.sum(), atol=0)]:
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
    elif steps.minus is not None:
        ends = np.diff(ends, axis=0) * [[-1], [1]]
    return _Strata([table.labels[at] for at in places], table.sizes[places], ends)


def _same_ends(known: Assumptions, count: int) -> Array:
    return np.repeat([[known.low], [known.high]], count, axis=1)


def _kept(table: Sizes, source: Source) -> Array:
    """The places of the listed strata whose labels --where keeps."""
    strata, places = source.steps.strata, np.arange(table.sizes.size)
    where = [
        Condition(strata.index(one.name), Filter(one.where))
        for one in source.filters
        if one.name in strata
    ]
    if not where:
        return places
    columns = [*zip(strata, zip(*table.labels, strict=True), strict=True), ("", places)]
    request = Request((NumberRule(len(strata)),), where=tuple(where))
    return (
        ArrayTable(columns, literal=source.steps.literal)
        .read(request)
        .numbers[0]
        .astype(int)
    )


def _refuse_shared(found: Gathered, cells: Array, shared_by: str) -> None:
    """No cluster may be in two cells of one row."""
    for part in found.columns:
        if part.units is not None:
            units = np.split(part.units, np.cumsum(part.sizes)[:-1])
            for row in cells:
                together = np.sort(np.concatenate([units[cell] for cell in row]))
                require(np.diff(together) > 0, f"a --cluster has rows in {shared_by}")


def _clip_averages(parts: list[Arranged], cells: Array, ends: Array) -> None:
    """Rounding can put an average just outside the range of its rows."""
    strata = np.argsort(cells.ravel()) % cells.shape[1]
    for part in parts:
        for values in part.least, part.most:
            if values is not None:
                np.clip(values, *ends[:, strata.repeat(part.sizes)], out=values)


def _folded(
    units: Units[Any], cells: Array, groups: list[list[str]], strata: _Strata
) -> Units[Any]:
    """From a record for each column and cell, to one for each column and group."""
    columns = units.present.size // cells.size
    rows = np.vstack([cells + column * cells.size for column in range(columns)])
    present = units.present[rows].any(axis=1)
    members = np.where(units.present, np.cumsum(units.present) - 1, NO_ROWS)[
        rows[present]
    ]
    unseen = strata.sizes.size - cells.shape[1]
    data = WeightedSamples.of(
        units.data,
        strata.sizes / strata.sizes.sum(),
        strata.ends[0],
        strata.ends[1],
        np.pad(members, ((0, 0), (0, unseen)), constant_values=NO_ROWS),
        within=(units.known.low, units.known.high),
    )
    return replace(
        units,
        data=data,
        present=present,
        variance_factors={
            q: own[rows].max(axis=1) for q, own in units.variance_factors.items()
        },
        column=units.column[rows[:, 0]],
        group=np.tile(group_names(groups), columns),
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
            f"{units.data.n[term]:.0f} rows, and a size of {shown(sizes[term])}"
        )
    return replace(
        units, data=replace(units.data, weights=sizes, within=(-np.inf, np.inf))
    )


def _of_pairs(
    units: Units[Any], pairs: Units[Any], shape: tuple[int, ...], strata: _Strata
) -> Units[Any]:
    """`pairs` has a record for each stratum of each comparison that has a baseline."""
    assert pairs.described is not None and units.lacks_baseline is not None
    cells, matched = np.arange(np.prod(shape)).reshape(shape), ~units.lacks_baseline
    differences = replace(pairs.described, variance_factors=pairs.variance_factors)
    folded = _folded(differences, cells, [], strata)
    arms = np.full((2, pairs.present.size), np.nan)
    arms[:, pairs.present] = pairs.data.middles
    weights = (strata.sizes / strata.sizes.sum())[: shape[1]]
    arms = arms.reshape(2, -1, shape[1]) @ weights
    if weights.size < strata.sizes.size:
        arms[:] = np.nan
    n = for_every_record(folded.n, matched, 0)
    return replace(
        units,
        data=folded.data,
        present=for_every_record(folded.present, matched, 0) > 0,
        notices=tuple(dict.fromkeys(units.notices + pairs.notices)),
        variance_factors={
            q: for_every_record(own, matched, 1)
            for q, own in folded.variance_factors.items()
        },
        n=n,
        baseline_n=n,
        mean=for_every_record(folded.mean, matched),
        missing=for_every_record(folded.missing, matched, 0),
        arms=floats([for_every_record(own, matched) for own in arms]),
    )
