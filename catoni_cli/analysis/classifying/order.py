"""Whether labelled rows belie independence. A file that was merely sorted does not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.analysis.rows.order import head_length, variance_factors
from catoni_cli.numerics.arrays import Array, floats, run_starts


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
    if flat := [one for own in series for one in own]:
        sizes = np.array([one.size for one in flat])
        part = Arranged(sizes, floats(np.concatenate(flat)))
        found = variance_factors([part], quantiles or [None], gated=gated).max(axis=0)
        owners = np.repeat(np.arange(len(groups)), list(map(len, series)))
        np.maximum.at(factors, owners, found)
    return factors


def _series(given: Array, truth: Array, values: Array) -> list[Array]:
    """The values in each true class; and unless the file is sorted by class, those of all and the class."""
    if not given.size or _is_sorted(given):
        return []
    order = np.argsort(truth, kind="stable")
    classes = np.split(values[order], run_starts(truth[order])[1:])
    if run_starts(truth).size == len(classes):
        return classes
    return [*classes, values, truth == np.bincount(truth).argmax()]


def _is_sorted(given: Array) -> bool:
    """Codes are in no order, so theirs is sorted if each has a single run."""
    runs = given[run_starts(given)]
    if runs.size == 1:
        return False
    if given.dtype.kind == "f":
        return bool((runs[1:] > runs[:-1]).all() or (runs[1:] < runs[:-1]).all())
    return bool(np.bincount(runs).max() == 1)
