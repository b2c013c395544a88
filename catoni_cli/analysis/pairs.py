"""Intervals for the difference or the ratio of two groups whose rows are matched."""

from dataclasses import replace

import numpy as np

from catoni_cli.analysis.assembly import Case, assembled
from catoni_cli.analysis.collectors import Arranged
from catoni_cli.analysis.comparisons import NO_BASELINE, Comparisons
from catoni_cli.analysis.gathering import Gathered, SampleSet, samples_of
from catoni_cli.analysis.matching import Matched, matched
from catoni_cli.analysis.one_sample import heads_of, mean_cases, refuse_rejected
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.source import group_names
from catoni_cli.analysis.two_samples import NOT_BOTH_ZERO, contrast_of, contrast_subject
from catoni_cli.intervals.method import Ends
from catoni_cli.intervals.paired_ratio import PairedRatio
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Missing
from catoni_cli.model.interval import Intervals, Working
from catoni_cli.model.level import Level
from catoni_cli.model.wording import counted
from catoni_cli.numerics.arrays import ULP, Array, floats, quiet, require

_NO_PAIRS = Matched(np.empty((2, 0)), np.empty((2, 0)), 0)


def check_pairs(question: Question, known: Assumptions) -> None:
    require(
        not question.quantiles,
        "--pair is for means: a difference of quantiles is no quantile of the differences",
    )
    require(
        not question.ratio or (known.bounded and not known.has_spread),
        "--ratio with --pair takes a --range with two finite ends, and no variance",
    )


@quiet
def paired_contrasts(
    found: Gathered, comparisons: Comparisons, missing: Missing, question: Question
) -> Intervals:
    shaper, names = found.shaper, group_names(found.labels)
    pairs = [
        _NO_PAIRS
        if baseline == NO_BASELINE
        else matched(part, [group, baseline], shaper, missing)
        for part in found.columns
        for group, baseline in zip(
            comparisons.groups, comparisons.baselines, strict=True
        )
    ]
    require(
        any(one.least.size for one in pairs), "--pair finds no label in both groups"
    )
    every = comparisons.in_each_column(len(found.columns), names.size)
    groups, lacking = np.tile(names, len(found.columns)), every.baselines == NO_BASELINE
    differences = _differences(found, pairs, every, question.ratio)
    levels = question.levels(question.side_asked, len(pairs))
    value, baseline_value = floats(
        [(one.least + one.most).sum(axis=1) / (2 * one.least.shape[1]) for one in pairs]
    ).T
    if question.ratio:
        cases = [
            _ratios(pairs, value / baseline_value, shaper.known, level)
            for level in levels
        ]
    else:
        if question.gate:
            refuse_rejected(differences)
        cases = [
            case
            for level in levels
            for case in mean_cases(differences, question, level)
        ]
    for case in cases:
        case.value, case.baseline_value = value, baseline_value
        case.note[lacking] = "it has no baseline to be compared with"
    heads = heads_of(differences)
    heads = replace(
        heads,
        mean=contrast_of(value, baseline_value, question.ratio),
        baseline=np.where(lacking, np.array(None), groups[every.baselines]),
        baseline_n=heads.n,
    )
    return assembled(heads, cases, question, question.side_asked)


def _differences(
    found: Gathered, pairs: list[Matched], every: Comparisons, ratio: bool
) -> SampleSet:
    shaper, names = found.shaper, group_names(found.labels)
    parts = [
        Arranged(
            np.array([one.least.shape[1]]),
            one.least[0] - one.most[1],
            one.most[0] - one.least[1] if shaper.fills else None,
        )
        for one in pairs
    ]
    samples, present = samples_of(parts)
    unmatched = floats([one.unmatched for one in pairs])
    notices = shaper.notices(found.missing.sum()) + every.notices
    if unmatched.any():
        verb = "filled in" if shaper.fills else "skipped"
        notices += (
            f"{verb} {counted(int(unmatched.sum()), 'label')} with a value on one side only",
        )
    # A missing cell that leaves its label unmatched is one missing value, not two.
    cells = found.missing[every.groups] + np.where(
        every.baselines < 0, 0, found.missing[every.baselines]
    )
    what = "a pair" if ratio else "the difference"
    return SampleSet(
        samples=samples,
        present=present,
        column=np.repeat(np.array(shaper.names, dtype=object), names.size)[
            every.groups
        ],
        group=np.tile(names, len(found.columns))[every.groups],
        missing=np.maximum(cells, unmatched),
        rows=found.rows[every.groups],
        known=shaper.known.of_differences(),
        subject=contrast_subject(shaper.subject, ratio),
        caveat=(
            f"; a value is {what} of the two groups' averages over one {found.source.pair}"
            f"{shaper.clip_caveat}{NOT_BOTH_ZERO if ratio else ''}"
        ),
        missing_caveat=shaper.missing_caveat,
        notices=notices,
    )


def _ratios(
    pairs: list[Matched], estimates: Array, known: Assumptions, level: Level
) -> Case:
    case, method = Case(len(pairs), level.total), PairedRatio(known.low, known.high)
    heads = np.flatnonzero([one.least.size for one in pairs])
    lower, opposite = floats(
        [
            [
                method.lower_end(pairs[at].least[top], pairs[at].most[1 - top], level)
                for at in heads
            ]
            for top in (0, 1)
        ]
    )
    upper = np.where(opposite > 0, (1 + 2 * ULP) / opposite, np.nan)
    assumes = f"independent pairs with common means, {known.range_words()}"
    case.fill(heads, method.method, assumes, Ends(estimates[heads], lower, upper))
    numbers = {
        "a": known.low,
        "b": known.high,
        "n": pairs[heads[0]].least.shape[1],
        "L": level.log,
    }
    case.workings = [Working(method, numbers)]
    return case
