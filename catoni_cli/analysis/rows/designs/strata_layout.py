"""Work out a stratified sample's layout: which strata there are, their weights and their ranges.

Rows are collected by group and stratum together. A *subgroup* is one group's rows in one
stratum, and the *grid* is an array of shape (groups, strata with rows) of the subgroups' indices.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.rows.chunks.row_source import RowSource
from catoni_cli.analysis.rows.chunks.transform import ValueTransform
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.analysis.rows.stratum_sizes import (
    StratumLabel,
    StratumSizes,
    distinct_stratum_keys,
    stratum_name,
)
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.wording import quote_list, quoted
from catoni_cli.numerics.arrays import Array, floats, require
from catoni_cli.reading.filtering.filters import RowFilter
from catoni_cli.reading.formats.memory.table import ArrayTable
from catoni_cli.reading.request import FilterOnColumn, NumberRule, ReadRequest


class WeightedStrata(NamedTuple):
    """The strata that a claim covers. Those with rows come first."""

    with_rows: int  # how many have rows; the others are only listed in --sizes
    labels: list[StratumLabel]
    sizes: Array
    ranges: Array  # shape (2, strata): the lowest and the highest final value

    @property
    def weights(self) -> Array:
        return floats(self.sizes / self.sizes.sum())


def build_grid(
    labels: list[list[str]], strata_columns: int
) -> tuple[list[list[str]], list[StratumLabel], Array]:
    """Return the groups' labels, the strata's labels, and the grid of subgroups.

    `labels` has a list for each column of labels, with an entry for each subgroup. The last
    `strata_columns` lists are the strata's. Every group must have rows in every stratum.
    """
    stratum_of = list(zip(*labels[-strata_columns:], strict=True))
    group_of = list(zip(*labels[:-strata_columns], strict=True)) or [()] * len(
        stratum_of
    )
    groups, strata = _number_distinct(group_of), _number_distinct(stratum_of)
    if len(groups) * len(strata) > len(stratum_of):
        present = set(zip(group_of, stratum_of, strict=True))
        for group in groups:
            absent = [
                stratum_name(label) for label in strata if (group, label) not in present
            ]
            require(
                not absent,
                f"group {quoted(stratum_name(group))} has no row in stratum {quote_list(absent)}, and every "
                "group needs them all; supply the rows, or leave the stratum out with --where",
            )
    grid = np.empty((len(groups), len(strata)), dtype=int)
    group_indices = [groups[label] for label in group_of]
    stratum_indices = [strata[label] for label in stratum_of]
    grid[group_indices, stratum_indices] = np.arange(grid.size)
    return list(map(list, zip(*groups, strict=True))), list(strata), grid


def _number_distinct(labels: Sequence[tuple[str, ...]]) -> dict[tuple[str, ...], int]:
    """Number the distinct labels from 0, in the order in which they first occur."""
    return {label: index for index, label in enumerate(dict.fromkeys(labels))}


def weigh_strata(
    labels: list[StratumLabel], transform: ValueTransform
) -> WeightedStrata:
    """Return the strata with these labels, and any others of --sizes that --where keeps.

    Without --sizes, they all weigh the same.
    """
    steps, count = transform.steps, len(labels)
    if (table := steps.sizes) is None:
        distinct_stratum_keys(labels, steps.literal)  # It refuses two spellings of one.
        ranges = _repeat_range(transform.assumptions, count)
        return WeightedStrata(count, labels, np.ones(count), ranges)
    with_rows = table.indices_of(labels, steps.literal)
    without_rows = np.setdiff1d(_kept_by_where(table, transform.source), with_rows)
    _refuse_row_of_totals(table, without_rows)
    indices = np.r_[with_rows, without_rows]
    require(table.sizes[indices].any(), "--sizes gives every stratum a size of 0")
    ranges = table.ranges_within(transform.cell_assumptions)[:, indices]
    if steps.above is not None or not table.has_ranges:
        ranges = _repeat_range(transform.assumptions, indices.size)
    elif steps.has(ColumnRole.MINUS):
        # A difference lies between minus and plus the width of its stratum's range.
        ranges = np.diff(ranges, axis=0) * [[-1], [1]]
    all_labels = [table.labels[index] for index in indices]
    return WeightedStrata(count, all_labels, table.sizes[indices], ranges)


def _refuse_row_of_totals(table: StratumSizes, without_rows: Array) -> None:
    """Refuse a stratum with no rows whose size is, to within 1%, the sum of all the others.

    In `a,60`, `b,40`, `all,100`, the last line is a total. Two equal sizes alone are not.
    """
    is_half = np.isclose(
        2 * table.sizes[without_rows], table.sizes.sum(), rtol=0.01, atol=0
    )
    for index in without_rows[is_half]:
        require(
            table.sizes.size < 3,
            f"--sizes lists {quoted(stratum_name(table.labels[index]))}, which has no rows and is the sum of "
            "the others; drop it if it is a total, or else give it a row with a missing value",
        )


def _repeat_range(assumptions: Assumptions, count: int) -> Array:
    """Return the assumed range for each of `count` strata, with shape (2, count)."""
    return np.repeat([[assumptions.low], [assumptions.high]], count, axis=1)


def _kept_by_where(table: StratumSizes, source: RowSource) -> Array:
    """Return the indices of the listed strata whose labels --where keeps."""
    names, indices = (
        source.columns.names(ColumnRole.STRATA),
        np.arange(table.sizes.size),
    )
    where = tuple(
        FilterOnColumn(names.index(row_filter.column_name), RowFilter(row_filter.where))
        for row_filter in source.history.filters
        # A condition with `words` is the library's mask, which says nothing of labels.
        if row_filter.column_name in names and not row_filter.where.description
    )
    if not where:
        return indices
    # Filter a small table of the labels and their indices, just as the rows were filtered.
    label_columns = zip(names, zip(*table.labels, strict=True), strict=True)
    listing = ArrayTable([*label_columns, ("", indices)], literal=source.steps.literal)
    kept = listing.read(ReadRequest((NumberRule(len(names)),), where=where))
    return kept.numbers[0].astype(int)
