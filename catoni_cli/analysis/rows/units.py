"""The independent units behind each record, and the words that go with them."""

from dataclasses import dataclass, field
from typing import Any, Generic

import numpy as np

from catoni_cli.analysis.rows import clusters
from catoni_cli.analysis.rows.collect import Arranged
from catoni_cli.analysis.rows.gather import Gathered
from catoni_cli.analysis.rows.group import group_names
from catoni_cli.analysis.rows.order import variance_factors
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.analysis.rows.totals import dispersions
from catoni_cli.analysis.rows.transform import Transform
from catoni_cli.errors import InputError
from catoni_cli.intervals.method import Data
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.claim_wording import Subject
from catoni_cli.model.sampling import Sampling, sampling_caveat
from catoni_cli.numerics.arrays import Array, floats, object_array


@dataclass(frozen=True, kw_only=True, eq=False)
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
    # For each q, or None for a mean: above 1 where a record's rows belie independence.
    variance_factors: dict[float | None, Array] = field(default_factory=dict)
    if_dependent: str = ""  # the remedy, where the rows cannot be clustered
    # Each record's fraction of eps when all must hold at once; None for equal fractions.
    eps_fractions: Array | None = None

    column: Array
    group: Array
    n: Array
    mean: Array
    missing: Array
    rows: Array | None = None
    baseline: Array | None = None
    baseline_n: Array | None = None
    lacks_baseline: Array | None = None
    strata: Array | None = None
    arms: Array | None = (
        None  # the two estimates of a comparison, if its method gives none
    )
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


def each_alone(found: Gathered, sampling: Sampling) -> Units[Any]:
    """A sample for each column and group."""
    transform, groups = found.transform, group_names(found.labels)
    if not any(part.least.size for part in found.columns):
        name = "the column" if transform.names[0] is None else repr(transform.names[0])
        cause = "is missing" if found.missing.any() else "has a count of 0"
        raise InputError(f"every cell of {name} {cause}; choose another column with -c")
    steps, subject, in_order = transform.steps, transform.subject, found.in_order
    if steps.has(ColumnRole.PER):
        from catoni_cli.analysis.rows import ratios

        in_order = [
            ratios.residuals(top, bottom, gated=transform.missing.gated)
            for top, bottom in zip(in_order, found.companions, strict=False)
        ]
    factors = factors_of(in_order, transform)  # before the values are sorted
    present = np.concatenate([part.sizes > 0 for part in found.columns])
    data: Any
    if steps.has(ColumnRole.PER):
        data, mean = ratios.numerators_and_denominators(found)
    elif steps.has_clusters and not transform.averages:
        data, mean = _clustered(found.columns, steps.block)
        subject = subject.of_a_random_row(transform.source.cluster_name)
    else:
        data = _samples_of(found.columns)
        mean = data.middle
        # Pairs of single rows are common, and then nothing was averaged.
        if found.rows is not None and (
            not steps.has(ColumnRole.PAIR) or found.rows.sum() > data.n.sum()
        ):
            subject = subject.averaged_per(
                transform.source.cluster_name, of_totals=steps.totals
            )
    return Units(
        data=data,
        present=present,
        sampling=sampling,
        known=transform.known,
        subject=subject,
        caveat=sampling_caveat(sampling) + transform.caveat,
        missing_caveat=transform.missing.caveat,
        notices=found.notices,
        variance_factors=factors,
        column=np.repeat(object_array(transform.names), groups.size),
        group=np.tile(groups, len(found.columns)),
        n=for_every_record(data.n, present, 0),
        mean=for_every_record(mean, present),
        missing=found.missing,
        rows=found.rows,
    )


def factors_of(
    in_order: list[Arranged], transform: Transform
) -> dict[float | None, Array]:
    if not in_order:
        return {}
    if transform.steps.totals and not transform.steps.has_clusters:
        return dict.fromkeys(transform.quantiles, dispersions(in_order[0]))
    # What is above the estimate says little of averages, when it is one of rows.
    looked_at = [
        q if transform.averages or not transform.steps.has_clusters else None
        for q in transform.quantiles
    ]
    factors = variance_factors(in_order, looked_at, gated=transform.missing.gated)
    return dict(zip(transform.quantiles, factors, strict=True))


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


def _samples_of(parts: list[Arranged]) -> Samples:
    """Those that have values."""

    def joined(arrays: list[Array]) -> Array:
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    sizes = joined([part.sizes for part in parts])
    least = joined([part.least for part in parts])
    edges = np.r_[0, np.cumsum(sizes[sizes > 0])]
    weights = [part.counts for part in parts if part.counts is not None]
    counts = joined(weights) if weights else None
    if all(part.most is None for part in parts):
        return Samples(least, edges, counts)
    most = joined([part.least if part.most is None else part.most for part in parts])
    return Samples.from_bounds(least, most, edges, counts)


def _clustered(parts: list[Arranged], block: int | None) -> tuple[Any, Array]:
    """Those that have values, with the mean of each one's clusters' averages."""
    from catoni_cli.intervals.quantiles.clustered import ClusteredSamples

    found, averages = [], []
    for part in (part for part in parts if part.least.size):
        numbers, n = clusters.numbered(part, block)
        averages.append(clusters.averaged(part, numbers, n))
        numbers -= np.repeat(np.cumsum(n) - n, part.sizes)
        edges = np.r_[0, np.cumsum(part.sizes[n > 0])]
        filled = part.most is not None and (part.most > part.least).any()
        most = part.most if filled and part.most is not None else part.least
        found.append(
            ClusteredSamples(
                part.least, most, part.counts, numbers, edges, floats(n[n > 0])
            )
        )
    return ClusteredSamples.joined(found), _samples_of(averages).middle
