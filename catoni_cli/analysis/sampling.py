"""From rows, or from bare figures, to the units that a question is about."""

from dataclasses import replace
from typing import Any

import numpy as np

from catoni_cli.analysis.answer import side_for
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.gather import gathered
from catoni_cli.analysis.rows.group import Comparisons
from catoni_cli.analysis.rows.roles import OPERAND_ROLES, ColumnRole
from catoni_cli.analysis.rows.stretch import Source
from catoni_cli.analysis.rows.transform import Transform
from catoni_cli.analysis.rows.units import Units, each_alone, of_figures
from catoni_cli.intervals.registry import method_for
from catoni_cli.intervals.sample import Samples, Successes
from catoni_cli.model.quantity import Contrast, Total
from catoni_cli.model.sampling import (
    ClusterSampling,
    FinitePopulation,
    IndependentRows,
    PairedSampling,
    ProxySampling,
    RowAverages,
    RowsOfTrials,
    Sampling,
    StratifiedSampling,
    TwoArms,
)
from catoni_cli.model.wording import quoted
from catoni_cli.numerics.arrays import require


def sampling_of(
    question: Question, source: Source | None = None, *, may_be_averages: bool = False
) -> Sampling:
    """Return the sampling design that the question and the flags on the rows describe.

    With no `source`, the observations are independent values. `may_be_averages` says that
    a row with a count may be the average of that many values.
    """
    sampling: Sampling = IndependentRows()
    if source is not None:
        sampling = _design_of_rows(question, source, may_be_averages)
    is_paired = source is not None and source.steps.has(ColumnRole.PAIR)
    if question.contrast and not is_paired:
        sampling = TwoArms(sampling)
    return (
        sampling
        if question.assumptions.population is None
        else FinitePopulation(sampling)
    )


def _design_of_rows(
    question: Question, source: Source, may_be_averages: bool
) -> Sampling:
    """Return how the rows of one group become independent observations."""
    steps, columns = source.steps, source.columns
    count = columns.name(ColumnRole.COUNT)
    sampling: Sampling = IndependentRows(count)
    if count is not None and may_be_averages:
        sampling = RowAverages(count)
    if count is not None and steps.totals:
        sampling = RowsOfTrials(count)
    if steps.has_clusters:
        can_average_rows = question.quantities[0].can_average_rows
        asks_for_averages = steps.has(ColumnRole.AVERAGE)
        require(
            not (can_average_rows and asks_for_averages),
            "--average is for quantiles; use --cluster",
        )
        is_averaged = can_average_rows or asks_for_averages
        sampling = ClusterSampling(source.cluster_name, steps.block, is_averaged)
    if steps.has(ColumnRole.PAIR):
        is_ratio = question.contrast is not None and question.contrast.ratio
        sampling = PairedSampling(source.cluster_name, is_ratio)
    if (proxy := columns.name(ColumnRole.PROXY)) is not None:
        sampling = ProxySampling(proxy)
    if (strata := columns.name(ColumnRole.STRATA)) is not None:
        has_ranges = steps.sizes is not None and steps.sizes.ranged
        sampling = StratifiedSampling(sampling, strata, bool(steps.sizes), has_ranges)
    return sampling


def from_rows(source: Source, question: Question) -> Units[Any]:
    """What no sample could answer is refused before a row is read."""
    transform, steps = Transform(source, question, weighs=True), source.steps
    sampling, quantity = sampling_of(question, source), question.quantities[0]
    grouped = len(source.labellings) > len(steps.named(ColumnRole.STRATA))
    of_all = isinstance(sampling, FinitePopulation) or isinstance(quantity, Total)
    whole = "--sum" if isinstance(quantity, Total) else "--population"
    require(
        grouped or not question.contrast,
        "--versus needs groups: several files, or --by",
    )
    side_for(question, sampling, transform.known)
    require(
        not (grouped and of_all),
        f"{whole} does not go with groups, since each has a size of its own",
    )
    if steps.sizes or isinstance(quantity, Total):
        _refuse_misread_sizes(source, isinstance(quantity, Total))
    if steps.sizes and steps.sizes.ranged:
        from catoni_cli.analysis.rows.chunks.stratum_ranges import with_stratum_ranges

        source = with_stratum_ranges(source, steps.sizes, transform.cells)
    found = gathered(source, transform)
    if found.may_be_averages:
        sampling = sampling_of(question, source, may_be_averages=True)
        method_for(quantity, sampling, transform.known)
    skipped = found.missing.any() and not transform.missing.fills
    require(
        not (skipped and of_all and not question.choice),
        f"with {whole}, the missing values belong to it too; pass --missing worst",
    )
    # Imported here, since most runs have one sample and start-up time counts.
    if steps.has(ColumnRole.STRATA):
        from catoni_cli.analysis.rows.strata import stratified

        return stratified(found, source, sampling, quantity, question.gate)
    if isinstance(sampling, ProxySampling):
        from catoni_cli.analysis.rows.proxies import with_proxy

        return with_proxy(found, sampling)
    if not isinstance(quantity, Contrast):
        return each_alone(found, sampling)
    from catoni_cli.analysis.rows.contrasts import comparisons_in, contrasted

    comparisons = comparisons_in(found.labels, transform, quantity)
    return contrasted(found, comparisons, sampling, quantity)


def _refuse_misread_sizes(source: Source, of_total: bool) -> None:
    steps = source.steps
    unit = steps.sizes.size_unit if steps.sizes else ""
    require(
        not (of_total and unit),
        f"--sum needs sizes in plain numbers, with no {quoted(unit)}",
    )
    for one in source.history.filters:
        require(
            one.column_name not in source.columns.names(*OPERAND_ROLES)
            or bool(one.where.description),
            "--where drops rows by their own values, but the sizes count those too; drop it",
        )


def from_figures(samples: list[Samples], question: Question) -> Units[Any]:
    """In a comparison, the last sample is the baseline."""
    known = question.assumptions
    if all(isinstance(one, Successes) for one in samples):
        known = replace(known, binary=True)
    question.require_gate_fits(known, of_zero_one=known.binary)
    units = of_figures(Samples.joined(samples), sampling_of(question), known)
    if not question.contrast:
        return units
    from catoni_cli.analysis.rows.contrasts import two_arms

    groups = np.arange(len(samples) - 1)
    every = Comparisons(groups, np.full_like(groups, groups.size))
    return two_arms(units, every, question.contrast)
