"""Intervals for the difference or the ratio of two independent samples."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from catoni_cli.analysis.assembly import Case, Heads, assembled
from catoni_cli.analysis.comparisons import NO_BASELINE, NO_BASELINE_NOTE, Comparisons
from catoni_cli.analysis.deciding import size_to_decide
from catoni_cli.analysis.gathering import SampleSet
from catoni_cli.analysis.one_sample import refuse_rejected
from catoni_cli.analysis.question import Question
from catoni_cli.intervals.comparer import Comparer, contrast_of
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import require_few_records
from catoni_cli.model.claim import Subject
from catoni_cli.model.interval import Intervals
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, floats, quiet, require

NOT_BOTH_ZERO = "; the true values are not negative, and not both 0"


def check_contrast(question: Question, known: Assumptions) -> None:
    require(known.population is None, "--population does not go with --versus")
    require(
        question.choice.family == "mean", "only mean and quantile compare two samples"
    )
    if question.quantiles:
        return
    require(
        known.bounded or known.has_spread or not known.has_range,
        "a half-open --range bounds neither end of a comparison of means; close it, add a "
        "variance, or compare quantiles",
    )
    require(
        known.low >= 0 or not question.ratio,
        "--ratio needs values that cannot be negative; say so with --range 0:B, "
        "--range 0:inf and a variance, or --binary",
    )


def contrast_subject(subject: Subject, ratio: bool) -> Subject:
    return replace(subject, contrast="ratio" if ratio else "difference")


def contrasts_of(
    found: SampleSet, comparisons: Comparisons, question: Question
) -> Intervals:
    check_contrast(question, found.known)
    require(
        not question.ratio or found.samples.smallest.min() >= 0,
        "--ratio needs values that are not negative; drop it, to bound the difference",
    )
    if question.gate:
        refuse_rejected(found)
    claims = comparisons.groups.size * max(len(question.quantiles), 1)
    require_few_records(claims * len(question.eps))
    cases = [
        _case(found, comparisons, question, level, q)
        for q in question.quantiles or [None]
        for level in question.levels(question.side_asked, claims)
    ]
    intervals = assembled(
        _heads(found, comparisons, question), cases, question, question.side_asked
    )
    return replace(
        intervals, zero_one=not cases[0].guaranteed and found.samples.zero_one
    )


def _heads(found: SampleSet, comparisons: Comparisons, question: Question) -> Heads:
    groups, baselines = comparisons.groups, comparisons.baselines

    def of_baselines(values: Array, absent: object) -> Array:
        return np.where(baselines == NO_BASELINE, np.array(absent), values[baselines])

    n, mean = found.spread(found.samples.n, 0), found.spread(found.samples.middle)
    return Heads(
        column=found.column[groups],
        group=found.group[groups],
        n=n[groups],
        missing=found.missing[groups] + of_baselines(found.missing, 0),
        mean=contrast_of(mean[groups], of_baselines(mean, np.nan), question.ratio),
        rows=None if found.rows is None else found.rows[groups],
        baseline=of_baselines(found.group, None),
        baseline_n=of_baselines(n, 0),
        subject=contrast_subject(found.subject, question.ratio),
        caveat=found.caveat + (NOT_BOTH_ZERO if question.ratio else ""),
        missing_caveat=found.missing_caveat,
        notices=found.notices + comparisons.notices,
    )


def _case(
    found: SampleSet,
    comparisons: Comparisons,
    question: Question,
    level: Level,
    q: float | None,
) -> Case:
    case = Case(comparisons.groups.size, level.total, q)
    case.value, case.baseline_value = np.full((2, case.size), np.nan)
    case.note[comparisons.baselines == NO_BASELINE] = NO_BASELINE_NOTE
    for head, first, second in _pairs(found, comparisons):
        comparer = Comparer.of(
            found.known, first.n.item(), second.n.item(), level, q, question.ratio
        )
        own, other = comparer.alone(first), comparer.alone(second)
        ends, heads = comparer.ends(first, second, (own, other)), np.array([head])
        case.fill(heads, comparer.method, comparer.assumes, ends)
        case.value[head], case.baseline_value[head] = own.estimate[0], other.estimate[0]
        case.guaranteed = comparer.base.guaranteed
        case.workings = case.workings or comparer.workings(first, second)
        verdict = question.gate.verdicts(ends.lower, ends.upper)[0]
        if (
            question.gate
            and verdict == "undecided"
            and not (first.filled or second.filled)
        ):
            error = np.full(1, np.nan) if q else _error(first, second, question.ratio)
            case.approx_n[heads] = size_to_decide(
                first.n,
                ends,
                error,
                question.gate,
                level,
                adapts=comparer.base.adapts,
                ratio=question.ratio,
            )
    require(
        bool(case.terms), "no group has both values and a baseline to be compared with"
    )
    return case


@quiet
def _error(first: Samples, second: Samples, ratio: bool) -> Array:
    errors = [
        one.sd / np.sqrt(one.n) / (one.mean if ratio else 1) for one in (first, second)
    ]
    return floats(np.hypot(*errors))


def _pairs(
    found: SampleSet, comparisons: Comparisons
) -> Iterator[tuple[int, Samples, Samples]]:
    for head, pair in enumerate(
        zip(comparisons.groups, comparisons.baselines, strict=True)
    ):
        if pair[1] != NO_BASELINE and found.present[list(pair)].all():
            first, second = map(found.sample, pair)
            yield head, first, second
