"""Choose the check for independence that suits a run's rows, and run it on every sample.

Its result is a variance factor: how many times as variable the observations' sums are as
independence would make them, or 1 if chance could explain that. See "Checks on the rows" in
docs/theorems/checks.md.
"""

from catoni_cli.analysis.rows.chunks.transform import ValueTransform
from catoni_cli.analysis.rows.grouping.value_stores import GroupedValues
from catoni_cli.analysis.rows.independence.autocorrelation import (
    autocorrelation_factors,
)
from catoni_cli.analysis.rows.independence.totals import dispersions
from catoni_cli.numerics.arrays import Array


def check_independence(
    in_order: list[GroupedValues], transform: ValueTransform
) -> dict[float | None, Array]:
    """Return the samples' variance factors, for each q that is asked for (None for a mean).

    `in_order` has each column's observations in row order, or is empty for no check.
    """
    if not in_order:
        return {}
    steps, quantiles = transform.steps, transform.quantiles
    if steps.rows_are_totals and not steps.has_clusters:
        return dict.fromkeys(quantiles, dispersions(in_order[0]))
    checked = quantiles
    if steps.has_clusters and not transform.averages_clusters:
        # The quantile is of rows, but the observations are the clusters' averages. Which of
        # those are above their own quantile says little about it, so check them as for a mean.
        checked = [None] * len(quantiles)
    factors = autocorrelation_factors(
        in_order, checked, gated=transform.missing_rule.gated
    )
    return dict(zip(quantiles, factors, strict=True))
