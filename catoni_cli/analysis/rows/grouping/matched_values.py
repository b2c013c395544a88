"""Line up several groups' values by the labels that --pair names, for a paired comparison."""

from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.rows.grouping.value_stores import GroupedValues
from catoni_cli.errors import InputError
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import MissingPolicy
from catoni_cli.model.wording import count_with_noun
from catoni_cli.numerics.arrays import Array


class MatchedValues(NamedTuple):
    """Values that are lined up: each array has shape (groups, labels that are kept)."""

    lowest: Array  # with any missing value filled in as low as it can be
    highest: Array  # and as high
    unmatched: int  # labels that some group lacks


def match_on_labels(
    column: GroupedValues,
    groups: list[int],
    assumptions: Assumptions,
    missing_policy: MissingPolicy,
) -> MatchedValues:
    """Return the values of the groups at these indices, with a column for each pair's label.

    Each group has one value for a label. A label that a group lacks is a missing value there,
    which is refused, skipped or filled in by the policy.
    """
    assert column.cluster_codes is not None
    stops = np.cumsum(column.sizes)
    spans = [
        slice(stops[group] - column.sizes[group], stops[group]) for group in groups
    ]
    pair_codes = np.concatenate([column.cluster_codes[span] for span in spans])
    labels, first_rows = np.unique(pair_codes, return_index=True)
    label_ranks = np.argsort(np.argsort(first_rows))  # in the order of their first rows
    lowest, highest = np.full((2, len(groups), labels.size), np.nan)
    for row, span in enumerate(spans):
        positions = label_ranks[np.searchsorted(labels, column.cluster_codes[span])]
        lowest[row, positions] = column.lowest[span]
        highest[row, positions] = (
            column.lowest if column.highest is None else column.highest
        )[span]
    absent = np.isnan(lowest)
    complete = ~absent.any(axis=0)
    unmatched = labels.size - int(np.count_nonzero(complete))
    if unmatched and missing_policy == "error":
        raise InputError(
            f"--pair finds {count_with_noun(unmatched, 'label')} with no value on one side; "
            "fill them in, or pass --missing skip or --missing worst"
        )
    if missing_policy == "worst":
        low, high = assumptions.low, assumptions.high
        return MatchedValues(
            np.where(absent, low, lowest), np.where(absent, high, highest), unmatched
        )
    return MatchedValues(lowest[:, complete], highest[:, complete], unmatched)
