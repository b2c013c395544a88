"""Check whether the order of a classifier's rows shows that they are not independent.

The check gives a variance factor: how many times as much the means of batches of consecutive
rows vary as they would if the rows were independent. A factor of 1 means no evidence against
independence. See "Checks on the rows" in docs/theorems/checks.md.

Evaluation files are often sorted by score or by class, which says nothing about how the rows
were drawn. So this module picks the series that such a sort leaves undisturbed, and passes
those to the general check.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.rows.grouping.value_stores import GroupedValues
from catoni_cli.analysis.rows.independence.autocorrelation import (
    FEWEST_SORTED_LEVELS,
    autocorrelation_factors,
    head_length,
)
from catoni_cli.numerics.arrays import Array, run_starts

# Nearly every file that is not sorted shows it within this many rows, which saves a full pass.
_QUICK_CHECK_ROWS = 10_000


class ClassifierRows(NamedTuple):
    """The rows of one group, in the file's order. Each array has shape (rows,)."""

    outputs: Array  # what the model gave: scores (floats), or class codes (integers)
    truth: Array  # the true class codes, or True for a positive
    values: Array  # what is checked: the scores again, or whether each row is right


def largest_variance_factors(
    groups: Sequence[ClassifierRows], quantiles: Sequence[float] = (), *, gated: bool
) -> Array:
    """Return each group's largest variance factor over its series; shape (groups,).

    Args:
        groups: the rows of each group.
        quantiles: the quantiles that the result depends on. With none, the mean is checked.
        gated: a pass/fail test depends on the result, so check every row, not just the first.
    """
    head = slice(head_length(len(groups), gated=gated))
    series_by_group = [
        _series_to_check(rows.outputs[head], rows.truth[head], rows.values[head])
        for rows in groups
    ]
    group_factors = np.ones(len(groups))
    # Here a sorted series is exempt even if it has only two values, since a confusion matrix
    # written out as rows has each class's right predictions together, as in 1, 1, 1, 0, 0.
    levels = np.array([FEWEST_SORTED_LEVELS])
    all_series = [
        GroupedValues(np.array([values.size]), values, sorted_levels=levels)
        for group_series in series_by_group
        for values in group_series
    ]
    if all_series:
        # Shape (quantiles, series).
        factors = autocorrelation_factors(all_series, quantiles or [None], gated=gated)
        series_counts = list(map(len, series_by_group))
        group_of_series = np.repeat(np.arange(len(groups)), series_counts)
        np.maximum.at(group_factors, group_of_series, factors.max(axis=0))
    return group_factors


def _series_to_check(outputs: Array, truth: Array, values: Array) -> list[Array]:
    """Return the series of one group that would be in random order if its rows were independent.

    If the file is sorted by the model's outputs, there are none. If it is sorted by true class,
    they are the values within each class. Otherwise there are two more: all the values, and
    whether each row is of the commonest class.
    """
    if not outputs.size or _is_sorted_by_output(outputs):
        return []
    values_by_class = _split_by_class(values, truth)
    class_runs = np.count_nonzero(truth[1:] != truth[:-1]) + 1
    if class_runs == len(values_by_class):  # sorted by class, as in cat, cat, dog, dog
        return list(values_by_class.values())
    commonest = max(values_by_class, key=lambda code: values_by_class[code].size)
    is_commonest = truth == truth.dtype.type(commonest)
    return [*values_by_class.values(), values, is_commonest]


def _split_by_class(values: Array, truth: Array) -> dict[int, Array]:
    """Return the values of each true class that occurs, by its code and in the file's order."""
    largest_code = int(truth.max())
    if largest_code <= 1:  # two passes are quicker than a sort
        positive = truth.astype(bool)
        by_class = {0: values.compress(~positive), 1: values.compress(positive)}
        return {code: members for code, members in by_class.items() if members.size}
    # NumPy sorts short integers by radix, which is much quicker.
    codes = truth.astype(np.min_scalar_type(largest_code))
    order = np.argsort(codes, kind="stable")
    starts = run_starts(codes.take(order))
    class_values = np.split(values.take(order), starts[1:])
    return dict(zip(codes[order[starts]].tolist(), class_values, strict=True))


def _is_sorted_by_output(outputs: Array) -> bool:
    """Whether the model's outputs are sorted. A constant output is no sign of a sort."""
    return (
        _is_in_order(outputs[:_QUICK_CHECK_ROWS])
        and _is_in_order(outputs)
        and bool((outputs != outputs[0]).any())
    )


def _is_in_order(outputs: Array) -> bool:
    """Whether scores only rise or only fall, or each predicted class forms a single run.

    Class codes have no meaningful order, so 2, 2, 0, 1, 1 is in order, and 0, 1, 0 is not.
    """
    run_values = outputs[run_starts(outputs)]
    if outputs.dtype.kind == "f":
        earlier, later = run_values[:-1], run_values[1:]
        return bool((later > earlier).all() or (later < earlier).all())
    return bool(np.bincount(run_values).max() == 1)
