"""Intervals for the mean or the quantiles of each sample."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from catoni_cli.analysis.assembly import Case, Heads, assembled, placed
from catoni_cli.analysis.deciding import size_to_decide_alone
from catoni_cli.analysis.gathering import SampleSet
from catoni_cli.analysis.methods import name_in, named_methods, tightest_for_each
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.shaping import PRESENT_ONLY
from catoni_cli.errors import InputError
from catoni_cli.intervals.evidence import first_rejection
from catoni_cli.intervals.method import IntervalMethod
from catoni_cli.intervals.quantile import OrderStatistics
from catoni_cli.intervals.registry import tightest
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import require_few_records
from catoni_cli.model.interval import Intervals
from catoni_cli.model.level import Level
from catoni_cli.numerics.arrays import Array, require


def check_before_reading(question: Question, known: Assumptions) -> None:
    """Refuse what no sample could answer. `known` describes the final values."""
    level = Level(question.eps[0], question.side_under(known))
    if question.quantiles:
        require(
            known.population is None, "a quantile's interval needs independent draws"
        )
        require(
            not known.has_spread,
            "a quantile's interval has no use for a variance; drop it",
        )
        return
    if question.choice.family == "mean":
        methods = [tightest(known, 1, level)]
    else:
        methods = named_methods(known, question.choice, mean_only=False)
    if question.gate and not all(method.guaranteed for method in methods):
        raise InputError(
            "a gate needs a guarantee, and so an assumption: use mean with --binary, "
            "--range A:B or --sigma S, or bound a quantile, which needs none"
        )


def refuse_rejected(found: SampleSet) -> None:
    """A gate must not pass on an assumption that its own sample shows to be false."""
    if rejection := first_rejection(found.samples, found.known):
        index, cause = np.flatnonzero(found.present)[rejection[0]], rejection[1]
        cause += "; state a larger bound, or run catoni-mean with none for an estimate"
        alone = found.present.size == 1
        raise InputError(placed(found.column[index], found.group[index], cause, alone))


def intervals_of(found: SampleSet, question: Question) -> Intervals:
    check_before_reading(question, found.known)
    _refuse_without_theorem(found)
    if question.gate:
        refuse_rejected(found)
    side, size = question.side_under(found.known), found.present.size
    claims = size * max(len(question.quantiles), 1)
    require_few_records(claims * len(question.eps))
    levels = question.levels(side, claims)
    if question.quantiles:
        cases = [
            _case(found, question, level, [(OrderStatistics(found.known, q), None)], q)
            for q in question.quantiles
            for level in levels
        ]
    else:
        cases = [
            case for level in levels for case in mean_cases(found, question, level)
        ]
    intervals = assembled(heads_of(found), cases, question, side)
    return replace(
        intervals, zero_one=not cases[0].guaranteed and found.samples.zero_one
    )


def heads_of(found: SampleSet) -> Heads:
    return Heads(
        column=found.column,
        group=found.group,
        n=found.spread(found.samples.n, 0),
        missing=found.missing,
        mean=found.spread(found.samples.middle),
        rows=found.rows,
        subject=found.subject,
        caveat=found.caveat,
        missing_caveat=found.missing_caveat,
        notices=found.notices,
    )


def _refuse_without_theorem(found: SampleSet) -> None:
    known = found.known
    if known.population is None:
        return
    require(
        found.group[0] is None,
        "--population does not go with groups, since each has its own",
    )
    require(not known.has_spread, "--population takes no variance, moment or kurtosis")


def mean_cases(found: SampleSet, question: Question, level: Level) -> Iterator[Case]:
    if question.choice.family != "mean":
        mean_only = found.samples.mean_only
        for method in named_methods(found.known, question.choice, mean_only):
            yield _case(found, question, level, [(method, None)])
        return
    skipped = found.missing.any() and found.missing_caveat == PRESENT_ONLY
    require(
        found.known.population is None or not skipped,
        "with --population, the missing values belong to it too; pass --missing worst",
    )
    yield _case(
        found,
        question,
        level,
        list(tightest_for_each(found.known, found.samples.n, level)),
    )


def _case(
    found: SampleSet,
    question: Question,
    level: Level,
    methods: list[tuple[IntervalMethod, Array | None]],
    q: float | None = None,
) -> Case:
    """Each method serves the samples listed with it, or all of them."""
    case, heads = (
        Case(found.present.size, level.total, q),
        np.flatnonzero(found.present),
    )
    for method, served in methods:
        samples = found.samples if served is None else found.samples.take(served)
        ends = method.checked_ends(samples, level)
        name = name_in(question.choice.family, method)
        own = heads if served is None else heads[served]
        case.fill(own, name, method.assumes, ends)
        if question.gate and "undecided" in question.gate.verdicts(
            ends.lower, ends.upper
        ):
            case.approx_n[own] = size_to_decide_alone(
                method, samples, ends, question.gate, level
            )
        case.guaranteed = method.guaranteed
        case.workings += method.workings_for(samples, level)
    return case
