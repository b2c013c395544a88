"""Choose a threshold for each group, on the same rows that vouch for it."""

import math
from bisect import bisect_left
from functools import partial
from typing import NamedTuple

import numpy as np

from catoni_cli.analysis.classifying.order import Labelled, factors_of
from catoni_cli.analysis.classifying.scores import Scores
from catoni_cli.analysis.dependence import KEEP_ONE_ROW_EACH, Dependence
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.gather import gathered
from catoni_cli.analysis.rows.group import group_names
from catoni_cli.analysis.rows.roles import ColumnRole
from catoni_cli.analysis.rows.stretch import Source
from catoni_cli.analysis.rows.transform import Transform
from catoni_cli.analysis.rows.units import placed
from catoni_cli.errors import InputError
from catoni_cli.intervals.metrics import IDENTICAL_ROWS
from catoni_cli.intervals.precision import PrecisionWalk
from catoni_cli.intervals.quantiles.quantile import OrderStatistics, size_for_end
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.threshold import Targets, Threshold
from catoni_cli.numerics.arrays import require
from catoni_cli.numerics.decimals import complement

# The targets that are offered in place of one that is not reached.
_ROUND_TARGETS = (*(step / 100 for step in range(1, 100)), 0.995, 0.998, 0.999, 0.9999)
_MOST_ADVISED = 20  # groups; each offer takes a search


class Calibration(NamedTuple):
    """A threshold for each group, with what it came from."""

    thresholds: list[Threshold]
    scores: list[Scores]
    level: Level  # of one target in one group
    joint: bool
    notices: tuple[str, ...]


def question_for(targets: Targets, eps: float, joint: bool) -> Question:
    """A target is a gate, so rows are read as warily as under one."""
    return Question(eps=(eps,), gate=Gate(max(targets.given.values())), joint=joint)


def calibrated(source: Source, question: Question, targets: Targets) -> Calibration:
    steps, transform = source.steps, Transform(source, question)
    require(
        len(source.value_names) == 1,
        "a threshold is for one column of scores; give one",
    )
    found = gathered(source, transform, keep_order=True)
    (scores,), (labels,) = found.columns, found.companions
    require(scores.least.size > 0, "no row has both a score and a label")
    split, truths = scores.by_group(scores.least), scores.by_group(labels.least > 0)
    rows = list(map(Labelled, split, truths, split))
    factors = np.ones(len(rows))
    if not steps.independent:
        quantiles = targets.recall and complement(targets.recall), targets.specificity
        factors = factors_of(rows, [q for q in quantiles if q], gated=True)
    claims = len(targets.given) * (len(rows) if question.joint else 1)
    level = Level(question.eps[0], "lower").shared(claims)
    assumes = _assumes(transform, targets)
    each, thresholds = [Scores(one.given, one.truth) for one in rows], []
    for own, group, factor, missing in zip(
        each, group_names(found.labels), factors, found.missing, strict=True
    ):
        threshold, notes = own.chosen(targets, level), []
        shown = not math.isnan(threshold)
        if not shown:
            notes += _too_few(own, targets, level)
            notes += _instead(own, targets, level) if len(rows) <= _MOST_ADVISED else []
        if factor > 1:
            dependence = Dependence(factor)
            notes.append(dependence.note)
            stricter_level = dependence.stricter(level)
            survives = partial(_passes_at, own, threshold, targets, stricter_level)
            if shown and dependence.voids(survives):
                cause = dependence.refusal(KEEP_ONE_ROW_EACH, "threshold")
                raise InputError(cause if group is None else placed(None, group, cause))
        shares = own.shares(threshold)
        thresholds.append(
            Threshold(
                targets=targets,
                method=_method(targets),
                n=own.n,
                eps=level.total,
                assumes=assumes + (steps.missing.caveat if missing else ""),
                column=transform.names[0],
                group=group,
                missing=int(missing),
                threshold=threshold,
                verdict="shown" if shown else "undecided",
                note="; ".join(notes) or None,
                **{name: float(shares[name]) if shown else math.nan for name in shares},
            )
        )
    return Calibration(thresholds, each, level, question.joint, found.notices)


def _passes_at(
    scores: Scores, threshold: float, targets: Targets, level: Level | None
) -> bool:
    return level is not None and bool(
        scores.passes(np.array(threshold), targets, level)
    )


def _method(targets: Targets) -> str:
    walk, ranks = PrecisionWalk.method, OrderStatistics.method
    return "+".join(
        dict.fromkeys(walk if name == "precision" else ranks for name in targets.given)
    )


def _assumes(transform: Transform, targets: Targets) -> str:
    steps, columns = transform.steps, transform.source.columns
    test = f"is {1 if steps.equals is None else steps.equals}"
    if steps.has(ColumnRole.MATCHES):
        test = f"matches {columns.name(ColumnRole.MATCHES)}"
    mix = ", with the share of positives that the threshold will meet in use"
    return (
        f"{IDENTICAL_ROWS} that the model was not fitted to{mix if targets.precision else ''}; "
        f"a row is positive, and right to accept, if {columns.name(ColumnRole.LABEL)} {test}{transform.caveat}"
    )


def _too_few(scores: Scores, targets: Targets, level: Level) -> list[str]:
    """For each target that even a flawless model could not be shown to reach."""
    notes = []
    for name, share in targets.given.items():
        kind = "negatives" if name == "specificity" else "positives"
        needed, present = size_for_end(share, -1, level), getattr(scores, kind).size
        if present < needed:
            target = Targets(**{name: share})
            notes.append(f"{target} takes at least {needed} {kind}, not {present}")
    return notes


def _instead(scores: Scores, targets: Targets, level: Level) -> list[str]:
    """The targets that would have been shown, with one of them lowered."""

    def fails(lowered: Targets) -> bool:
        return math.isnan(scores.chosen(lowered, level))

    offers = []
    for name, share in targets.given.items():
        tried = [
            targets._replace(**{name: one}) for one in _ROUND_TARGETS if one < share
        ]
        if reached := bisect_left(tried, True, key=fails):
            offers.append(str(tried[reached - 1]))
    if not offers:
        return ["lowering one target would not be enough"] if scores.n else []
    return [f"these rows would have shown {', or '.join(offers)}"]
