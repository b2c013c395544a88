"""What a plan supposes of the data when it has a pilot: that they will be like it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from catoni_cli.analysis.doubts import refuse_rejected
from catoni_cli.analysis.planning.shapes import Shape
from catoni_cli.analysis.planning.suppositions import (
    NEEDS_KNOWLEDGE,
    Supposition,
    share_needed,
    without_shapes,
)
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.units import Units
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.pairs.paired_samples import PairedSamples
from catoni_cli.intervals.pooled.weighted_samples import WeightedSamples
from catoni_cli.intervals.quantiles.clustered import ClusteredSamples
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import Gate
from catoni_cli.model.quantity import Mean
from catoni_cli.model.sampling import RowAverages, Rows, in_each_arm
from catoni_cli.numerics.arrays import require, shown

_LIKE_THE_PILOT = "that the data are like the pilot's"
_ONLY_ONE_GATE = (
    "a quantile of rows in clusters is planned only for one sample and one threshold; "
    "otherwise, plan for --average"
)


def from_pilot(units: Units[Any], question: Question) -> list[Supposition]:
    """One for each claim that the real run would make."""
    known, by_ranks = units.known, not question.quantities[0].needs_assumptions
    require(by_ranks or known.has_range or known.has_spread, NEEDS_KNOWLEDGE)
    require(
        not isinstance(in_each_arm(units.sampling), RowAverages),
        "these rows look like averages, which hide the spread that a plan needs; "
        "give the values, or --successes COL/COL",
    )
    require(
        not isinstance(getattr(units.data, "arms", units.data), WeightedSamples),
        "there is no plan for strata or a proxy; plan for a plain random sample",
    )
    bare = without_shapes(
        question, units.sampling, known, units.subject, units.present.size
    )
    bare = [replace(one, words=_LIKE_THE_PILOT, caveat=units.caveat) for one in bare]
    side = bare[0].claim.level.side
    refuse_rejected(units)
    data = units.data
    if isinstance(data, PairedSamples):
        data, bare = _as_one_sample(data, bare, question)
    elif isinstance(data, ClusteredSamples):
        data, bare = _as_shares(data, bare, question.gate)
        by_ranks = False
    found = []
    for record, arms in zip(np.flatnonzero(units.present), _arms(data), strict=True):
        require(
            side != "both" or not arms[0].filled,
            "with --missing worst, plan one side at a time",
        )
        pilots = [arm.low if side == "lower" else arm.high for arm in arms]
        shapes = tuple(
            Shape.of_pilot(one[0], question.gate, for_quantiles=by_ranks)
            for one in pilots
        )
        found += [
            replace(
                one,
                shapes=shapes,
                pilot_sizes=tuple(one.n.item() for one in pilots),
                column=units.column[record],
                group=units.group[record],
                baseline=None if units.baseline is None else units.baseline[record],
                caveat=one.caveat
                + (units.missing_caveat if units.missing[record] else ""),
            )
            for one in bare
        ]
    return found


def _arms(data: Samples | TwoSamples) -> Iterator[list[Samples]]:
    if isinstance(data, Samples):
        return ([data.take(at)] for at in np.arange(len(data))[:, None])
    require(isinstance(data.arms, Samples), _ONLY_ONE_GATE)
    require(
        not data.arms.filled,
        "a plan for two arms does not fill in missing values; use --missing skip",
    )
    pairs = np.column_stack([data.firsts, data.seconds])
    return ([data.arms.take(at) for at in pair[:, None]] for pair in pairs)


def _of_a_mean(one: Supposition) -> Supposition:
    return replace(one, claim=one.claim._replace(quantity=Mean()), sampling=Rows())


def _as_shares(
    clusters: ClusteredSamples, bare: list[Supposition], asked: Gate
) -> tuple[Samples, list[Supposition]]:
    """A quantile clears a threshold just when the mean of the clusters' shares does."""
    require(len(asked.thresholds) == 1, _ONLY_ONE_GATE)
    sign = 1 if asked.at_most is None else -1
    return clusters.shares_beyond(asked.thresholds[0], sign).low, [
        replace(
            _of_a_mean(one),
            known=Assumptions(low=0, high=1),
            gate=share_needed(one.q or 0, asked),
            caveat=f"{one.caveat}; a value is its share of rows that are {asked}, as cluster-shares tests it",
        )
        for one in bare
    ]


def _as_one_sample(
    pairs: PairedSamples, bare: list[Supposition], question: Question
) -> tuple[Samples, list[Supposition]]:
    """A ratio clears r just when the mean of X - r Y clears 0."""
    bare = [*map(_of_a_mean, bare)]
    known, asked = bare[0].known, question.gate
    if not (question.contrast and question.contrast.ratio):
        return pairs.differences, [
            replace(one, known=known.of_differences()) for one in bare
        ]
    require(
        len(asked.thresholds) == 1 and asked.thresholds[0] > 0,
        "a plan for a paired ratio needs one gate, above 0",
    )
    (r,) = asked.thresholds
    return pairs.less(r), [
        replace(
            one,
            known=known.within(known.low - r * known.high, known.high - r * known.low),
            gate=Gate(at_least=0) if asked.at_most is None else Gate(at_most=0),
            caveat=f"; a value is the group's less {shown(r)} times the baseline's, as gaffke-ratio tests it",
        )
        for one in bare
    ]
