"""Whether labelled rows belie independence. A file that was merely sorted does not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.analysis.rows.order import (
    FEWEST_SORTED_LEVELS,
    head_length,
    variance_factors,
)
from catoni_cli.numerics.arrays import Array, run_starts

_FIRST_ROWS = 10_000  # nearly every file that is not sorted shows it within these


class Labelled(NamedTuple):
    """The rows of one group, in the file's order."""

    given: Array  # by the model: scores, or codes of classes
    truth: Array
    values: Array  # the scores again, or whether each row is right


def factors_of(
    groups: Sequence[Labelled], quantiles: Sequence[float] = (), *, gated: bool
) -> Array:
    """For each group, the largest variance factor of any of its series."""
    head = slice(head_length(len(groups), gated=gated))
    series = [_series(*(part[head] for part in rows)) for rows in groups]
    factors = np.ones(len(groups))
    # Here a sorted series is exempt even if it has two values, since a confusion matrix
    # written out as rows has each class's right predictions together.
    levels = np.array([FEWEST_SORTED_LEVELS])
    parts = [
        Arranged(np.array([values.size]), values, sorted_levels=levels)
        for of_group in series
        for values in of_group
    ]
    if parts:
        found = variance_factors(parts, quantiles or [None], gated=gated).max(axis=0)
        owners = np.repeat(np.arange(len(groups)), list(map(len, series)))
        np.maximum.at(factors, owners, found)
    return factors


def _series(given: Array, truth: Array, values: Array) -> list[Array]:
    """The values in each true class; and unless the file is sorted by class, those of all and the class."""
    if not given.size or _is_sorted(given):
        return []
    classes = _split_by_class(values, truth)
    if np.count_nonzero(truth[1:] != truth[:-1]) + 1 == len(classes):
        return list(classes.values())
    commonest = max(classes, key=lambda code: classes[code].size)
    return [*classes.values(), values, truth == truth.dtype.type(commonest)]


def _split_by_class(values: Array, truth: Array) -> dict[int, Array]:
    """The values of each class that occurs, in the file's order."""
    largest = int(truth.max())
    if largest <= 1:  # two passes are quicker than a sort
        positive = truth.astype(bool)
        classes = {0: values.compress(~positive), 1: values.compress(positive)}
        return {code: part for code, part in classes.items() if part.size}
    codes = truth.astype(np.min_scalar_type(largest))  # NumPy sorts short keys by radix
    order = np.argsort(codes, kind="stable")
    starts = run_starts(codes.take(order))
    parts = np.split(values.take(order), starts[1:])
    return dict(zip(codes[order[starts]].tolist(), parts, strict=True))


def _is_sorted(given: Array) -> bool:
    """Whether the model's outputs vary, and are sorted."""
    return (
        _is_in_order(given[:_FIRST_ROWS])
        and _is_in_order(given)
        and bool((given != given[0]).any())
    )


def _is_in_order(given: Array) -> bool:
    """Codes of classes have no order of their own, so each must have a single run."""
    runs = given[run_starts(given)]
    if given.dtype.kind == "f":
        return bool((runs[1:] > runs[:-1]).all() or (runs[1:] < runs[:-1]).all())
    return bool(np.bincount(runs).max() == 1)
