"""Samples of independent observations, with the labels and the words that their results need.

Every sampling design ends in a `LabelledSamples`, from which the confidence intervals are then
computed. A *record* is one line of the result: a column and a group, or a comparison of two
groups.
"""

from dataclasses import dataclass, field
from typing import Generic

import numpy as np

from catoni_cli.intervals.method import Data
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.claim_wording import Subject
from catoni_cli.model.sampling import Sampling
from catoni_cli.numerics.arrays import Array


@dataclass(frozen=True, kw_only=True, eq=False)
class LabelledSamples(Generic[Data]):
    """The samples behind a run's records, and all that is reported beside their intervals."""

    data: Data  # what a method takes; it leaves out the records that have no values
    present: Array  # for each record, whether it is in `data`
    sampling: Sampling
    assumptions: Assumptions  # of the final values
    subject: Subject  # the words for the values' mean, which a quantity then adapts
    caveat: str = ""  # to be added to a method's own assumptions
    missing_caveat: str = ""  # likewise, where values are missing
    notices: tuple[str, ...] = ()
    # For each q, or None for a mean: above 1 where a record's rows look dependent.
    variance_factors: dict[float | None, Array] = field(default_factory=dict)
    dependence_remedy: str = (
        ""  # the remedy to offer, where the rows cannot be clustered
    )
    # Each record's fraction of eps when all must hold at once; None for equal fractions.
    eps_fractions: Array | None = None

    # From here on, each array has an element for every record.
    column: Array  # its column's name, or None
    group: Array  # its group's name, or None
    n: Array  # the number of independent observations
    mean: Array
    missing: Array  # the number of missing values
    rows: Array | None = None  # the number of rows, where that is not n
    baseline: Array | None = None  # in a comparison, the baseline's name
    baseline_n: Array | None = None
    lacks_baseline: Array | None = None
    strata: Array | None = None  # the number of strata
    # Shape (2, records): the two estimates of a comparison, if its method gives none.
    arm_estimates: Array | None = None
    # The samples that a stated variance describes, where `data` is something else.
    variance_samples: "LabelledSamples[Samples] | None" = None

    def locate_message(self, record: int, cause: str) -> str:
        """Return an error message that says which record it is about, if there are several."""
        if self.present.size == 1:
            return cause
        return locate_message(self.column[record], self.group[record], cause)


def locate_message(column: str | None, group: str | None, cause: str) -> str:
    """Return an error message with its group in front, or its column if there are no groups."""
    return (
        f"in {column!r}, {cause}" if group is None else f"in group {group!r}, {cause}"
    )


def spread_over_records(values: Array, present: Array, absent: float = np.nan) -> Array:
    """Spread values for the present records over all the records, with `absent` for the others."""
    if present.all():
        return values
    spread = np.full(present.size, absent)
    spread[present] = values
    return spread


def label_bare_samples(
    samples: Samples, sampling: Sampling, assumptions: Assumptions
) -> LabelledSamples[Samples]:
    """Wrap samples that have no rows behind them, and so no names, such as counts of successes."""
    unnamed = np.full(len(samples), None)
    return LabelledSamples(
        data=samples,
        present=np.ones(len(samples), dtype=bool),
        sampling=sampling,
        assumptions=assumptions,
        subject=Subject("rate" if assumptions.binary else "mean"),
        column=unnamed,
        group=unnamed,
        n=samples.n,
        mean=samples.middle,
        missing=np.zeros(len(samples)),
    )
