"""Build a plan's scenarios from a pilot sample, supposing that the data will be like it.

A scenario is one claim of the planned run, with a supposed distribution for each arm.
Paired arms, and quantiles of clustered rows, are first turned into an equivalent question
about the mean of one sample. See docs/plans.md.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from catoni_cli.analysis.gate_checks import refuse_rejected_spread
from catoni_cli.analysis.planning.scenarios import (
    NEEDS_ASSUMPTION,
    Scenario,
    blank_scenarios,
    gate_on_proportion,
)
from catoni_cli.analysis.planning.supposed_distribution import SupposedDistribution
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.designs.labelled_samples import LabelledSamples
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.pairs.paired_samples import PairedSamples
from catoni_cli.intervals.pooled.weighted_samples import WeightedSamples
from catoni_cli.intervals.quantiles.clustered import ClusteredSamples
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.gate import Gate
from catoni_cli.model.quantity import Mean
from catoni_cli.model.sampling import IndependentRows, RowAverages, innermost_sampling
from catoni_cli.numerics.arrays import format_parameter, require

_LIKE_THE_PILOT = "that the data are like the pilot's"
_CLUSTERED_QUANTILE_REFUSAL = (
    "a quantile of rows in clusters is planned only for one sample and one threshold; "
    "otherwise, plan for --average"
)


def scenarios_from_pilot(
    pilot: LabelledSamples[Any], question: Question
) -> list[Scenario]:
    """Return a scenario for each claim that the real run would make of each column or group."""
    for_quantiles = not question.quantities[0].needs_assumptions
    _require_plannable(pilot, for_quantiles=for_quantiles)
    blanks = blank_scenarios(
        question, pilot.sampling, pilot.assumptions, pilot.subject, pilot.present.size
    )
    blanks = [
        replace(blank, description=_LIKE_THE_PILOT, caveat=pilot.caveat)
        for blank in blanks
    ]
    side = blanks[0].claim.level.side
    refuse_rejected_spread(pilot)

    data = pilot.data
    if isinstance(data, PairedSamples):
        data, blanks = _reduce_pairs_to_mean(data, blanks, question)
    elif isinstance(data, ClusteredSamples):
        data, blanks = _reduce_clusters_to_mean(data, blanks, question.gate)
        for_quantiles = False

    scenarios = []
    records = np.flatnonzero(pilot.present)
    for record, arms in zip(records, _arms_of_each_record(data), strict=True):
        require(
            side != "both" or not arms[0].filled,
            "with --missing worst, plan one side at a time",
        )
        # Any missing values are filled with the worst case for the side that is tested.
        arms = [arm.low if side == "lower" else arm.high for arm in arms]
        distributions = tuple(
            SupposedDistribution.from_pilot(
                arm[0], question.gate, for_quantiles=for_quantiles
            )
            for arm in arms
        )
        missing_caveat = pilot.missing_caveat if pilot.missing[record] else ""
        scenarios += [
            replace(
                blank,
                distributions=distributions,
                pilot_sizes=tuple(arm.n.item() for arm in arms),
                column=pilot.column[record],
                group=pilot.group[record],
                baseline=None if pilot.baseline is None else pilot.baseline[record],
                caveat=blank.caveat + missing_caveat,
            )
            for blank in blanks
        ]
    return scenarios


def _require_plannable(pilot: LabelledSamples[Any], *, for_quantiles: bool) -> None:
    """Refuse a pilot whose assumptions or kind of sampling allow no plan."""
    assumptions = pilot.assumptions
    require(
        not (for_quantiles and isinstance(pilot.data, PairedSamples)),
        "there is no plan for a quantile with --pair; give each pair one row, and plan "
        "for its difference or ratio, as in --value 'new / old'",
    )
    require(
        for_quantiles or assumptions.has_range or assumptions.has_spread,
        NEEDS_ASSUMPTION,
    )
    require(
        not isinstance(innermost_sampling(pilot.sampling), RowAverages),
        "these rows look like averages, which hide the spread that a plan needs; "
        "give the values, or --successes COL/COL",
    )
    samples = getattr(pilot.data, "arms", pilot.data)
    require(
        not isinstance(samples, WeightedSamples),
        "there is no plan for strata or a proxy; plan for a plain random sample",
    )


def _arms_of_each_record(data: Samples | TwoSamples) -> Iterator[list[Samples]]:
    """Iterate over a batch, giving [sample] or [group, baseline], each as a batch of one."""
    if isinstance(data, Samples):
        return ([data.take(index)] for index in np.arange(len(data))[:, None])
    require(isinstance(data.arms, Samples), _CLUSTERED_QUANTILE_REFUSAL)
    require(
        not data.arms.filled,
        "a plan for two arms does not fill in missing values; use --missing skip",
    )
    index_pairs = np.column_stack([data.first_indices, data.second_indices])
    return ([data.arms.take(index) for index in pair[:, None]] for pair in index_pairs)


def _as_mean_of_rows(scenario: Scenario) -> Scenario:
    """Make a scenario about a plain mean, while it keeps the words of the original claim."""
    claim = scenario.claim._replace(quantity=Mean())
    return replace(scenario, claim=claim, sampling=IndependentRows())


def _reduce_clusters_to_mean(
    clusters: ClusteredSamples, scenarios: list[Scenario], gate: Gate
) -> tuple[Samples, list[Scenario]]:
    """Restate a gate on a quantile of clustered rows, as a gate on the mean of new values.

    Each cluster's value is its proportion of rows that clear the threshold. The quantile
    clears it just when those are large enough on average (`cluster-shares` in docs/theorems/quantiles.md).
    """
    require(len(gate.thresholds) == 1, _CLUSTERED_QUANTILE_REFUSAL)
    sign = 1 if gate.at_most is None else -1
    proportions = clusters.proportions_beyond(gate.thresholds[0], sign).low
    return proportions, [
        replace(
            _as_mean_of_rows(scenario),
            assumptions=Assumptions(low=0, high=1),
            equivalent_gate=gate_on_proportion(scenario.q or 0, gate),
            caveat=f"{scenario.caveat}; a value is its proportion of rows that are {gate}, as cluster-shares tests it",
        )
        for scenario in scenarios
    ]


def _reduce_pairs_to_mean(
    pairs: PairedSamples, scenarios: list[Scenario], question: Question
) -> tuple[Samples, list[Scenario]]:
    """Restate a comparison of pairs (X, Y), as a question about the mean of new values.

    For a difference, those are X - Y. A ratio of means clears a threshold r just when the
    mean of X - r Y clears 0 (`gaffke-ratio` in docs/theorems/comparisons.md).
    """
    scenarios = [*map(_as_mean_of_rows, scenarios)]
    assumptions, gate = scenarios[0].assumptions, question.gate
    if not (question.contrast and question.contrast.ratio):
        return pairs.differences, [
            replace(scenario, assumptions=assumptions.for_differences())
            for scenario in scenarios
        ]
    require(
        len(gate.thresholds) == 1 and gate.thresholds[0] > 0,
        "a plan for a paired ratio needs one gate, above 0",
    )
    (r,) = gate.thresholds
    low, high = assumptions.low, assumptions.high
    return pairs.scaled_differences(r), [
        replace(
            scenario,
            assumptions=assumptions.with_range(low - r * high, high - r * low),
            equivalent_gate=Gate(at_least=0)
            if gate.at_most is None
            else Gate(at_most=0),
            caveat=(
                f"{scenario.caveat}; each value is the group's value minus {format_parameter(r)} "
                "times the baseline's, as gaffke-ratio tests it"
            ),
        )
        for scenario in scenarios
    ]
