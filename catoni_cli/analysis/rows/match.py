"""Line up groups' values on the labels of their pairs."""

from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.errors import InputError
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import MissingPolicy
from catoni_cli.model.wording import count_with_noun
from catoni_cli.numerics.arrays import Array


class Matched(NamedTuple):
    """A row for each group, and a column for each label that is kept."""

    least: Array
    most: Array
    unmatched: int  # labels that some group lacks


def matched(
    part: Arranged, groups: list[int], known: Assumptions, missing: MissingPolicy
) -> Matched:
    """A label that a group lacks is a missing value there."""
    assert part.units is not None
    ends = np.cumsum(part.sizes)
    spans = [slice(ends[group] - part.sizes[group], ends[group]) for group in groups]
    units = np.concatenate([part.units[span] for span in spans])
    labels, firsts = np.unique(units, return_index=True)
    columns = np.argsort(np.argsort(firsts))  # in the order of their first rows
    least, most = np.full((2, len(groups), labels.size), np.nan)
    for row, span in enumerate(spans):
        places = columns[np.searchsorted(labels, part.units[span])]
        least[row, places] = part.least[span]
        most[row, places] = (part.least if part.most is None else part.most)[span]
    absent = np.isnan(least)
    complete = ~absent.any(axis=0)
    unmatched = labels.size - int(np.count_nonzero(complete))
    if unmatched and missing == "error":
        raise InputError(
            f"--pair finds {count_with_noun(unmatched, 'label')} with no value on one side; "
            "fill them in, or pass --missing skip or --missing worst"
        )
    if missing == "worst":
        low, high = known.low, known.high
        return Matched(
            np.where(absent, low, least), np.where(absent, high, most), unmatched
        )
    return Matched(least[:, complete], most[:, complete], unmatched)
