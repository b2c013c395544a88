"""Read a source's rows once, and collect the values of each column and group.

The result, `CollectedValues`, is what every sampling design builds its samples from.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from catoni_cli.analysis.rows.chunks.row_source import RowChunk, RowSource
from catoni_cli.analysis.rows.chunks.transform import ValueTransform
from catoni_cli.analysis.rows.grouping.column_collector import ColumnCollector
from catoni_cli.analysis.rows.grouping.groups import (
    GroupCoder,
    group_names,
    natural_order,
)
from catoni_cli.analysis.rows.grouping.value_stores import GroupedValues, SumsByCode
from catoni_cli.analysis.rows.independence.totals import MAY_BE_RUNNING
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.errors import InputError
from catoni_cli.model.checks import require_few_records
from catoni_cli.numerics.arrays import Array, require


@dataclass(frozen=True, kw_only=True, eq=False)
class CollectedValues:
    """The values of a run, by column and then by group.

    The arrays have an entry for each group of the first column, then of the second, and so on.
    """

    transform: ValueTransform
    labels: list[list[str]]  # for each column of labels, every group's label
    # Clusters have been averaged, except for a quantile without --average.
    columns: list[GroupedValues]
    companions: list[
        GroupedValues
    ]  # the --per, --proxy or --label cells beside each column
    # Each column's observations in row order; empty if the order is not to be checked.
    in_order: list[GroupedValues]
    missing_counts: Array  # the number of missing values
    row_counts: Array | None  # the number of rows, if an observation is made of several
    may_be_averages: bool  # under --count, some value is no multiple of a half
    notices: tuple[str, ...]


def collect_values(
    source: RowSource, transform: ValueTransform, *, keep_order: bool = False
) -> CollectedValues:
    """Read all the rows, and return their values with the groups in natural order.

    With `keep_order`, the values of the columns stay matched by row.
    """
    collector = ValueCollector(source, transform, keep_order=keep_order)
    for chunk in source.chunks:
        collector.add(chunk)
    return collector.finish()


class ValueCollector:
    """Collects the values of a source's columns, from the chunks that it is given."""

    def __init__(
        self, source: RowSource, transform: ValueTransform, *, keep_order: bool = False
    ) -> None:
        self._source, self._transform = source, transform
        width = len(source.value_names)
        # The columns of values come first, and then a companion for each, if there is one.
        self._collectors = [
            ColumnCollector(source, transform, keep_order)
            for _ in range(width if source.steps.companion_role is None else 2 * width)
        ]
        self._groups = GroupCoder(source.label_decoders)
        self._rows_per_group = SumsByCode()

    def add(self, chunk: RowChunk) -> None:
        """Take in the values of some more rows."""
        codes = self._groups.codes(chunk)
        self._rows_per_group.add(codes, 1.0, chunk.value_columns[0].size)
        for index, values in enumerate(self._transform.compute_values(chunk, codes)):
            self._collectors[index].follow_trends(chunk, index, codes)
            self._collectors[index].add(values)

    def finish(self) -> CollectedValues:
        """Return the values with the groups in natural order, once every row has been added."""
        source, transform, collectors = self._source, self._transform, self._collectors
        steps, width = source.steps, len(source.value_names)
        source.history.refuse_unmatched_flags()
        codes = self._rows_per_group.nonzero_codes
        require(codes.size > 0, "no row has all its values")
        require_few_records(codes.size * width)
        codes, labels = _in_natural_order(codes, self._groups)
        if running_totals := collectors[0].running_totals:
            _refuse_running_totals(running_totals.suspected(codes), labels)

        of_values = collectors[:width]
        missing = np.concatenate(
            [collector.missing_counts.sums_of(codes) for collector in of_values]
        )
        rows = np.concatenate(
            [collector.clustered_rows.sums_of(codes) for collector in of_values]
        )
        finished = [collector.finish(codes) for collector in collectors]
        columns, in_order = zip(*finished, strict=True)
        is_tally = (
            steps.has(ColumnRole.COUNT)
            and not steps.has_clusters
            and transform.quantity.can_average_rows
        )
        if is_tally and not transform.is_boolean_or_rate:
            _refuse_one_row_tallies(collectors, columns, codes)
        has_fractions = any(collector.has_fractions for collector in collectors)
        return CollectedValues(
            transform=transform,
            labels=labels,
            columns=list(columns[:width]),
            companions=list(columns[width:]),
            in_order=list(in_order[:width]) if collectors[0].checks_order else [],
            missing_counts=missing,
            row_counts=rows if steps.has_clusters else None,
            may_be_averages=is_tally and has_fractions,
            notices=(*source.closing_notices(), *transform.notices(missing.sum())),
        )


def _in_natural_order(
    codes: Array, groups: GroupCoder
) -> tuple[Array, list[list[str]]]:
    """Return the groups' codes and labels, in the order in which results list them."""
    labels = groups.labels(codes)
    order = natural_order(labels)
    return codes[order], [[names[index] for index in order] for names in labels]


def _refuse_running_totals(is_suspected: Array, labels: list[list[str]]) -> None:
    """Refuse the first group whose successes and trials look cumulative."""
    if is_suspected.any():
        group = group_names(labels)[is_suspected.argmax()]
        prefix = "" if group is None else f"in group {group!r}, "
        raise InputError(prefix + MAY_BE_RUNNING)


def _refuse_one_row_tallies(
    collectors: list[ColumnCollector], columns: Sequence[GroupedValues], codes: Array
) -> None:
    """Refuse --count if every sample is one row, unless all the values are 0.

    The lone row `errors,requests` = `3,1000` is hardly 1,000 values that are all 3.
    """
    most_rows = max(
        collector.table_rows.sums_of(codes).max() for collector in collectors
    )
    require(
        most_rows > 1 or not any(column.lowest.any() for column in columns),
        "--count says that all of a row's values are equal, but each sample is one row, "
        "which looks like a total or an average; use --successes COL/COL",
    )
