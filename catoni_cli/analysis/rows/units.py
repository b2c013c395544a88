"""The independent units behind each record, and the words that go with them."""

from dataclasses import dataclass
from typing import Generic

import numpy as np

from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.analysis.rows.gather import Gathered
from catoni_cli.analysis.rows.group import group_names
from catoni_cli.errors import InputError
from catoni_cli.intervals.method import Data
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.claim import Subject
from catoni_cli.model.sampling import Sampling, caveat_of
from catoni_cli.numerics.arrays import Array, texts


@dataclass(frozen=True, kw_only=True)
class Units(Generic[Data]):
    """`data` leaves out the records with no value; the arrays do not."""

    data: Data
    present: Array
    sampling: Sampling
    known: Assumptions  # of the final values
    subject: Subject  # the same, before a quantity names it
    caveat: str = ""  # to be added to a method's own assumptions
    missing_caveat: str = ""  # likewise, where values are missing
    notices: tuple[str, ...] = ()

    column: Array
    group: Array
    n: Array
    mean: Array
    missing: Array
    rows: Array | None = None
    baseline: Array | None = None
    baseline_n: Array | None = None
    lacks_baseline: Array | None = None
    # In a comparison, the samples that a stated variance describes.
    described: "Units[Samples] | None" = None

    def placed(self, record: int, cause: str) -> str:
        if self.present.size == 1:
            return cause
        return placed(self.column[record], self.group[record], cause)


def placed(column: str | None, group: str | None, cause: str) -> str:
    return (
        f"in {column!r}, {cause}" if group is None else f"in group {group!r}, {cause}"
    )


def for_every_record(values: Array, present: Array, absent: float = np.nan) -> Array:
    if present.all():
        return values
    whole = np.full(present.size, absent)
    whole[present] = values
    return whole


def each_alone(found: Gathered, sampling: Sampling) -> Units[Samples]:
    """A sample for each column and group."""
    transform, groups = found.transform, group_names(found.labels)
    if not any(part.least.size for part in found.columns):
        name = "the column" if transform.names[0] is None else repr(transform.names[0])
        cause = "is missing" if found.missing.any() else "has a count of 0"
        raise InputError(f"every cell of {name} {cause}; choose another column with -c")
    samples, present = _samples_of(found.columns)
    return Units(
        data=samples,
        present=present,
        sampling=sampling,
        known=transform.known,
        subject=transform.subject,
        caveat=caveat_of(sampling) + transform.clip_caveat,
        missing_caveat=transform.missing.caveat,
        notices=found.notices,
        column=np.repeat(texts(transform.names), groups.size),
        group=np.tile(groups, len(found.columns)),
        n=for_every_record(samples.n, present, 0),
        mean=for_every_record(samples.middle, present),
        missing=found.missing,
        rows=found.rows,
    )


def of_figures(
    samples: Samples, sampling: Sampling, known: Assumptions
) -> Units[Samples]:
    """For samples that came with no rows behind them, such as counts of successes."""
    unnamed = np.full(len(samples), None)
    return Units(
        data=samples,
        present=np.ones(len(samples), dtype=bool),
        sampling=sampling,
        known=known,
        subject=Subject("rate" if known.binary else "mean"),
        column=unnamed,
        group=unnamed,
        n=samples.n,
        mean=samples.middle,
        missing=np.zeros(len(samples)),
    )


def _samples_of(parts: list[Arranged]) -> tuple[Samples, Array]:
    """The samples that have values, and which those are."""

    def joined(arrays: list[Array]) -> Array:
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    sizes = joined([part.sizes for part in parts])
    least = joined([part.least for part in parts])
    present = sizes > 0
    edges = np.r_[0, np.cumsum(sizes[present])]
    weights = [part.counts for part in parts if part.counts is not None]
    counts = joined(weights) if weights else None
    if all(part.most is None for part in parts):
        return Samples(least, edges, counts), present
    most = joined([part.least if part.most is None else part.most for part in parts])
    return Samples.between(least, most, edges, counts), present
