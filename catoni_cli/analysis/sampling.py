"""From rows, or from bare figures, to the units that a question is about."""

from dataclasses import replace
from typing import Any

import numpy as np

from catoni_cli.analysis.answer import side_for
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.gather import gathered
from catoni_cli.analysis.rows.group import Comparisons
from catoni_cli.analysis.rows.steps import Steps
from catoni_cli.analysis.rows.stretch import Source
from catoni_cli.analysis.rows.transform import Transform
from catoni_cli.analysis.rows.units import Units, each_alone, of_figures
from catoni_cli.intervals.registry import method_for
from catoni_cli.intervals.sample import Samples, Successes
from catoni_cli.model.quantity import Contrast, Total
from catoni_cli.model.sampling import (
    Clusters,
    Pairs,
    Population,
    Proxy,
    RowAverages,
    Rows,
    Sampling,
    Strata,
    Trials,
    TwoArms,
)
from catoni_cli.model.wording import quoted
from catoni_cli.numerics.arrays import require


def sampling_of(
    question: Question, steps: Steps | None = None, *, may_be_averages: bool = False
) -> Sampling:
    contrast = question.contrast
    can_average_rows = question.quantities[0].can_average_rows
    sampling: Sampling = Rows(None if steps is None else steps.count)
    if steps and steps.count is not None and may_be_averages:
        sampling = RowAverages(steps.count)
    if steps and steps.count is not None and steps.totals:
        sampling = Trials(steps.count)
    if steps and steps.unit_name:
        require(
            not (can_average_rows and steps.average),
            "--average is for quantiles; use --cluster",
        )
        averaged = can_average_rows or bool(steps.average)
        sampling = Clusters(steps.unit_name, steps.block, averaged)
    if steps and steps.pair:
        sampling = Pairs(steps.unit_name, contrast is not None and contrast.ratio)
    if steps and steps.proxy is not None:
        sampling = Proxy(steps.proxy)
    if steps and steps.strata:
        ranged = steps.sizes is not None and steps.sizes.ranged
        sampling = Strata(sampling, "/".join(steps.strata), bool(steps.sizes), ranged)
    if contrast and not (steps and steps.pair):
        sampling = TwoArms(sampling)
    return sampling if question.known.population is None else Population(sampling)


def from_rows(source: Source, question: Question) -> Units[Any]:
    """What no sample could answer is refused before a row is read."""
    transform, steps = Transform(source, question, weighs=True), source.steps
    sampling, quantity = sampling_of(question, steps), question.quantities[0]
    grouped = len(source.labellings) > len(steps.strata)
    of_all = isinstance(sampling, Population) or isinstance(quantity, Total)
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
        source = steps.sizes.applied(source, transform.cells)
    found = gathered(source, transform)
    if found.may_be_averages:
        sampling = sampling_of(question, steps, may_be_averages=True)
        method_for(quantity, sampling, transform.known)
    skipped = found.missing.any() and not transform.missing.fills
    require(
        not (skipped and of_all and not question.choice),
        f"with {whole}, the missing values belong to it too; pass --missing worst",
    )
    # Imported here, since most runs have one sample and start-up time counts.
    if steps.strata:
        from catoni_cli.analysis.rows.strata import stratified

        return stratified(found, source, sampling, quantity, question.gate)
    if isinstance(sampling, Proxy):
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
    for one in source.filters:
        require(
            one.name not in (*steps.columns, steps.minus) or bool(one.where.words),
            "--where drops rows by their own values, but the sizes count those too; drop it",
        )


def from_figures(samples: list[Samples], question: Question) -> Units[Any]:
    """In a comparison, the last sample is the baseline."""
    known = question.known
    if all(isinstance(one, Successes) for one in samples):
        known = replace(known, binary=True)
    question.require_gate_fits(known, of_shares=known.binary)
    units = of_figures(Samples.joined(samples), sampling_of(question), known)
    if not question.contrast:
        return units
    from catoni_cli.analysis.rows.contrasts import two_arms

    groups = np.arange(len(samples) - 1)
    every = Comparisons(groups, np.full_like(groups, groups.size))
    return two_arms(units, every, question.contrast)
