"""Intervals for the difference or the ratio of two independent samples."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from catoni_cli.analysis.assembly import Case, Heads, assembled
from catoni_cli.analysis.comparisons import NO_BASELINE, Comparisons
from catoni_cli.analysis.gathering import SampleSet
from catoni_cli.analysis.one_sample import refuse_rejected
from catoni_cli.analysis.question import Question
from catoni_cli.intervals.combined import Combined
from catoni_cli.intervals.contrast import Contrast, Unconditional, Welch
from catoni_cli.intervals.gaffke import Gaffke
from catoni_cli.intervals.method import Ends, IntervalMethod, merged_notes
from catoni_cli.intervals.quantile import OrderStatistics
from catoni_cli.intervals.registry import tightest_for_two
from catoni_cli.intervals.sample import Samples
from catoni_cli.intervals.shared import Shared, intersection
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


@quiet
def contrast_of(first: Array, second: Array, ratio: bool) -> Array:
    return floats(first / second if ratio else first - second)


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
    case.note[comparisons.baselines == NO_BASELINE] = (
        "it has no baseline to be compared with"
    )
    for head, first, second in _pairs(found, comparisons):
        base: IntervalMethod
        if q is None:
            base = tightest_for_two(found.known, first.n.item(), second.n.item(), level)
        else:
            base = OrderStatistics(found.known, q)
        contrasts = _contrasts(
            base, question.ratio, max(first.n.item(), second.n.item()), level
        )
        own, other = (
            base.checked_ends(one, level.for_each_of_two()) for one in (first, second)
        )
        if not base.guaranteed:
            own, other = (Ends(one.mean, one.mean, one.mean) for one in (first, second))
        ends = _ends(contrasts, first, second, (own, other), level)
        name = "+".join(dict.fromkeys(contrast.method for contrast in contrasts))
        case.fill(
            np.array([head]),
            name,
            f"two independent samples, each of {base.assumes}",
            ends,
        )
        case.value[head], case.baseline_value[head] = own.estimate[0], other.estimate[0]
        case.guaranteed = base.guaranteed
        if not case.workings:
            share = level.shared(len(contrasts))
            case.workings = [
                contrast.working(first, second, share) for contrast in contrasts
            ]
    require(
        bool(case.terms), "no group has both values and a baseline to be compared with"
    )
    return case


def _pairs(
    found: SampleSet, comparisons: Comparisons
) -> Iterator[tuple[int, Samples, Samples]]:
    places = np.cumsum(found.present) - 1
    for head, pair in enumerate(
        zip(comparisons.groups, comparisons.baselines, strict=True)
    ):
        if pair[1] != NO_BASELINE and found.present[list(pair)].all():
            first, second = (found.samples.take(places[[one]]) for one in pair)
            yield head, first, second


def _contrasts(
    base: IntervalMethod, ratio: bool, largest: float, level: Level
) -> list[Contrast]:
    if not base.guaranteed:
        return [Welch(base, ratio)]
    parts = base.parts if isinstance(base, Shared) else (base,)
    exact = base.known.binary and Unconditional.serves(
        largest, level.shared(len(parts))
    )
    return [
        (Unconditional if exact and isinstance(part, Gaffke) else Combined)(part, ratio)
        for part in parts
    ]


def _ends(
    contrasts: list[Contrast],
    first: Samples,
    second: Samples,
    alone: tuple[Ends, Ends],
    level: Level,
) -> Ends:
    own, other = alone
    estimate = contrast_of(own.estimate, other.estimate, contrasts[0].ratio)
    notes = merged_notes(
        own.notes, {at: f"in the baseline, {why}" for at, why in other.notes.items()}
    )
    if own.contradictions or other.contradictions:
        return Ends(estimate, floats([np.nan]), floats([np.nan]), notes, notes)
    share = level.shared(len(contrasts))
    parts = [
        Ends(estimate, *floats(one.ends(first, second, share))[:, None])
        for one in contrasts
    ]
    found = intersection(parts)
    lower = np.where(found.lower == -np.inf, np.nan, found.lower)
    upper = np.where(found.upper == np.inf, np.nan, found.upper)
    if np.isnan(lower) and np.isnan(upper) and not notes:
        notes = {0: "the samples are too small, or too constant, to bound this"}
    estimate = np.where(
        estimate < lower, lower, np.where(estimate > upper, upper, estimate)
    )
    return Ends(estimate, lower, upper, merged_notes(notes, found.notes))
