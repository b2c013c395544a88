"""Answer a question whose columns have ranges of their own.

Each column of values gets its own samples and its own method. They share one pass over the rows,
and one Bonferroni correction of eps, the probability that a guarantee fails.
"""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from catoni_cli.analysis.answer import answer, side_for
from catoni_cli.analysis.rows.chunks.row_source import RowSource
from catoni_cli.analysis.rows.chunks.transform import ValueTransform
from catoni_cli.analysis.rows.designs.labelled_samples import locate_message
from catoni_cli.analysis.rows.grouping.collect_values import ValueCollector
from catoni_cli.analysis.sampling import (
    choose_sampling,
    prepare_transform,
    samples_from_values,
)
from catoni_cli.errors import InputError
from catoni_cli.model.claim_wording import Subject
from catoni_cli.model.interval import Intervals
from catoni_cli.numerics.arrays import require


def answer_by_column(source: RowSource) -> Intervals:
    """Read the rows, and return the records of each column in turn."""
    transforms = [
        _prepare_column(source, index) for index in range(len(source.value_names))
    ]
    _require_one_side(transforms)
    collectors = [
        ValueCollector(transform.source, transform) for transform in transforms
    ]
    for chunk in source.chunks:
        for index, collector in enumerate(collectors):
            collector.add(chunk.for_column(index))
    questions = [transform.source.question for transform in transforms]
    samples = [
        samples_from_values(collector.finish(), question)
        for collector, question in zip(collectors, questions, strict=True)
    ]
    sample_count = sum(of_column.present.size for of_column in samples)
    answers = [
        answer(of_column, question, sample_count)
        for of_column, question in zip(samples, questions, strict=True)
    ]
    if len(answers) == 1:
        return answers[0]
    # Where the columns are clipped, the words for them all can name no one range.
    clipped = next((each for each in transforms if each.steps.clip), None)
    after = clipped.describe_steps("their ranges") if clipped else None
    return _join(answers, source.closing_notices(), after)


def _prepare_column(source: RowSource, index: int) -> ValueTransform:
    """Return one column's transform. If its question is refused, say which column it is."""
    of_column = source.for_column(index)
    try:
        return prepare_transform(of_column, of_column.question)
    except InputError as error:
        if len(source.value_names) == 1:
            raise
        message = locate_message(source.value_names[index], None, error.message)
        raise InputError(message) from None


def _require_one_side(transforms: list[ValueTransform]) -> None:
    """Refuse a half-open range that would make only some of the intervals one-sided."""
    sides = set()
    for transform in transforms:
        question = transform.source.question
        sampling = choose_sampling(question, transform.source)
        sides.add(side_for(question, sampling, transform.assumptions))
    one_sided = sides - {"both"}
    remedy = f", or pass --side {min(one_sided)}" if len(one_sided) == 1 else ""
    require(
        len(sides) == 1,
        f"a half-open --range gives its column only one confidence limit; close it{remedy}",
    )


def _join(
    answers: list[Intervals], table_notices: list[str], after: str | None
) -> Intervals:
    """Put the columns' records end to end. `after` replaces that part of their `Subject`."""
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(intervals, name) for intervals in answers])
        for name in answers[0].all_arrays()
    }
    theorems: dict[str, Any] = {}  # --explain shows each once, as it was first used
    for intervals in answers:
        for applied in intervals.workings:
            theorems.setdefault(applied.theorem.method, applied)
    subject = _common_subject([intervals.values_subject for intervals in answers])
    column_notices = [
        locate_message(intervals.column[0], None, notice)
        for intervals in answers
        for notice in intervals.notices
        if notice not in table_notices
    ]
    return replace(
        answers[0],
        **arrays,
        values_subject=replace(subject, after=after or subject.after),
        column_subjects={each.column[0]: each.values_subject for each in answers},
        workings=tuple(theorems.values()),
        can_be_watched=False,  # watch takes one range for all its columns
        notices=(*table_notices, *column_notices),
    )


def _common_subject(subjects: list[Subject]) -> Subject:
    """Return words that are true of every column: a rate beside a mean is called a mean."""
    shared = {
        field.name: getattr(subjects[0], field.name)
        for field in fields(Subject)
        if len({getattr(subject, field.name) for subject in subjects}) == 1
    }
    return Subject(**shared)
