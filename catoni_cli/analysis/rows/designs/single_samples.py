"""Build one sample for each column and group, with no comparison between them.

This is the whole job for a plain mean or quantile. Comparisons, strata and proxies start from
these samples too.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from catoni_cli.analysis.rows.designs.labelled_samples import (
    LabelledSamples,
    spread_over_records,
)
from catoni_cli.analysis.rows.grouping import clusters
from catoni_cli.analysis.rows.grouping.collect_values import CollectedValues
from catoni_cli.analysis.rows.grouping.groups import group_names
from catoni_cli.analysis.rows.grouping.value_stores import GroupedValues
from catoni_cli.analysis.rows.independence.factors import check_independence
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.errors import InputError
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.sampling import Sampling, sampling_caveat
from catoni_cli.numerics.arrays import Array, floats, object_array, require

if TYPE_CHECKING:
    from catoni_cli.intervals.quantiles.clustered import ClusteredSamples


def build_single_samples(
    collected: CollectedValues, sampling: Sampling
) -> LabelledSamples[Any]:
    """Return a sample for each column and group, with its labels and its words.

    The data are `PairedSamples` under --per, `ClusteredSamples` for a quantile of clustered
    rows, and otherwise `Samples`.
    """
    _require_some_value(collected)
    transform, groups = collected.transform, group_names(collected.labels)
    steps, subject, in_order = transform.steps, transform.subject, collected.in_order
    cluster_name = transform.source.cluster_name
    if steps.has(ColumnRole.PER):
        # Imported here, since few runs need it and start-up time counts.
        from catoni_cli.analysis.rows.designs import ratios

        in_order = [
            ratios.residuals(
                numerators, denominators, gated=transform.missing_rule.gated
            )
            for numerators, denominators in zip(
                in_order, collected.companions, strict=False
            )
        ]
    # This comes first, because a sample may reorder its values.
    factors = check_independence(in_order, transform)
    present = np.concatenate([column.sizes > 0 for column in collected.columns])
    data: Any
    if steps.has(ColumnRole.PER):
        data, mean = ratios.numerators_and_denominators(collected)
    elif steps.has_clusters and not transform.averages_clusters:
        data, mean = _clustered_samples(collected, steps.block)
        subject = subject.of_a_random_row(cluster_name)
    else:
        data = _plain_samples(collected.columns)
        mean = data.middle
        # Pairs of single rows are common, and then nothing was averaged.
        if collected.row_counts is not None and (
            not steps.has(ColumnRole.PAIR) or collected.row_counts.sum() > data.n.sum()
        ):
            subject = subject.averaged_per(
                cluster_name, of_totals=steps.rows_are_totals
            )
    return LabelledSamples(
        data=data,
        present=present,
        sampling=sampling,
        assumptions=transform.assumptions,
        subject=subject,
        caveat=sampling_caveat(sampling) + transform.caveat,
        missing_caveat=transform.missing_rule.caveat,
        notices=collected.notices,
        variance_factors=factors,
        column=np.repeat(object_array(transform.names), groups.size),
        group=np.tile(groups, len(collected.columns)),
        n=spread_over_records(data.n, present, 0),
        mean=spread_over_records(mean, present),
        missing=collected.missing_counts,
        rows=collected.row_counts,
    )


def _require_some_value(collected: CollectedValues) -> None:
    """Refuse a run in which no column has a single value."""
    if any(column.lowest.size for column in collected.columns):
        return
    require(
        collected.transform.steps.expression is None,
        "no row has a value, since each lacks a cell that --value needs or has a count of 0; "
        "check the columns that it names",
    )
    first_name = collected.transform.names[0]
    name = "the column" if first_name is None else repr(first_name)
    cause = "is missing" if collected.missing_counts.any() else "has a count of 0"
    raise InputError(f"every cell of {name} {cause}; choose another column with -c")


def _plain_samples(columns: list[GroupedValues]) -> Samples:
    """Return a sample for each column and group that has values."""

    def join(arrays: list[Array]) -> Array:
        # A lone column may have many millions of values, so it is not copied.
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    sizes = join([column.sizes for column in columns])
    lowest = join([column.lowest for column in columns])
    offsets = np.concatenate([[0], sizes[sizes > 0].cumsum()])
    column_counts = [column.counts for column in columns if column.counts is not None]
    counts = join(column_counts) if column_counts else None
    if all(column.highest is None for column in columns):
        return Samples(lowest, offsets, counts)
    highest = join(
        [
            column.lowest if column.highest is None else column.highest
            for column in columns
        ]
    )
    return Samples.from_bounds(lowest, highest, offsets, counts)


def _clustered_samples(
    collected: CollectedValues, block: int | None
) -> tuple["ClusteredSamples", Array]:
    """Return the samples of clustered rows, and the mean of each one's clusters' averages."""
    # Imported here, since few runs need it and start-up time counts.
    from catoni_cli.intervals.quantiles.clustered import ClusteredSamples

    samples, averages = [], []
    for index, column in enumerate(collected.columns):
        if not column.lowest.size:
            continue
        numbers, n = clusters.number_clusters(column, block)  # n clusters in each group
        if (
            collected.in_order
        ):  # the check on row order has averaged the clusters already
            averages.append(collected.in_order[index])
        else:
            averages.append(clusters.average_clusters(column, numbers, n))
        numbers -= np.repeat(np.cumsum(n) - n, column.sizes)  # from 0 in each group
        offsets = np.r_[0, np.cumsum(column.sizes[n > 0])]
        highest = column.lowest
        if column.highest is not None and (column.highest > column.lowest).any():
            highest = column.highest
        samples.append(
            ClusteredSamples(
                column.lowest,
                highest,
                column.counts,
                numbers,
                offsets,
                floats(n[n > 0]),
            )
        )
    return ClusteredSamples.joined(samples), _plain_samples(averages).middle
