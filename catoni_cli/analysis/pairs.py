"""Intervals for the difference or the ratio of two groups whose rows are matched."""

from dataclasses import replace

import numpy as np

from catoni_cli.analysis.assembly import Case, assembled
from catoni_cli.analysis.collectors import Arranged
from catoni_cli.analysis.comparisons import NO_BASELINE, NO_BASELINE_NOTE, Comparisons
from catoni_cli.analysis.deciding import size_to_decide
from catoni_cli.analysis.gathering import Gathered, SampleSet, samples_of
from catoni_cli.analysis.matching import Matched, matched
from catoni_cli.analysis.one_sample import heads_of, mean_cases, refuse_rejected
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.two_samples import NOT_BOTH_ZERO, contrast_subject
from catoni_cli.intervals.comparer import contrast_of
from catoni_cli.intervals.contrast import inverse
from catoni_cli.intervals.method import Ends
from catoni_cli.intervals.paired_ratio import PairedRatio
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.choices import Missing
from catoni_cli.model.gate import Gate
from catoni_cli.model.interval import Intervals
from catoni_cli.model.level import Level
from catoni_cli.model.wording import counted
from catoni_cli.model.working import Working
from catoni_cli.numerics.arrays import Array, floats, quiet, require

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


def pairs_of(
    found: Gathered, comparisons: Comparisons, missing: Missing
) -> tuple[list[Matched], Comparisons]:
    """The matched values of every comparison in every column, and those comparisons."""
    pairs = [
        _NO_PAIRS
        if baseline == NO_BASELINE
        else matched(part, [group, baseline], found.shaper, missing)
        for part in found.columns
        for group, baseline in zip(
            comparisons.groups, comparisons.baselines, strict=True
        )
    ]
    require(
        any(one.least.size for one in pairs), "--pair finds no label in both groups"
    )
    return pairs, comparisons.in_each_column(len(found.columns), found.group_names.size)


@quiet
def paired_contrasts(
    found: Gathered, comparisons: Comparisons, missing: Missing, question: Question
) -> Intervals:
    shaper, names = found.shaper, found.group_names
    pairs, every = pairs_of(found, comparisons, missing)
    groups, lacking = np.tile(names, len(found.columns)), every.baselines == NO_BASELINE
    differences = differences_of(found, pairs, every, question.ratio)
    levels = question.levels(question.side_asked, len(pairs))
    value, baseline_value = floats(
        [(one.least + one.most).sum(axis=1) / (2 * one.least.shape[1]) for one in pairs]
    ).T
    if question.ratio:
        cases = [
            _ratios(pairs, value / baseline_value, shaper.known, level, question.gate)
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
        case.note[lacking] = NO_BASELINE_NOTE
    heads = heads_of(differences)
    heads = replace(
        heads,
        mean=contrast_of(value, baseline_value, question.ratio),
        baseline=np.where(lacking, np.array(None), groups[every.baselines]),
        baseline_n=heads.n,
    )
    return assembled(heads, cases, question, question.side_asked)


def differences_of(
    found: Gathered, pairs: list[Matched], every: Comparisons, ratio: bool
) -> SampleSet:
    shaper, names = found.shaper, found.group_names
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
    pairs: list[Matched], estimates: Array, known: Assumptions, level: Level, gate: Gate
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
    upper = np.where(opposite > 0, inverse(opposite), np.nan)
    assumes = f"independent pairs with common means, {known.range_words()}"
    ends, sizes = (
        Ends(estimates[heads], lower, upper),
        floats([pairs[at].least.shape[1] for at in heads]),
    )
    case.fill(heads, method.method, assumes, ends)
    if gate and all(np.array_equal(one.least, one.most) for one in pairs):
        unknown = np.full(heads.size, np.nan)
        case.approx_n[heads] = size_to_decide(
            sizes, ends, unknown, gate, level, adapts=False, ratio=True
        )
    numbers = {
        "a": known.low,
        "b": known.high,
        "n": sizes[0],
        "L": level.log,
    }
    case.workings = [Working(method, numbers)]
    return case
