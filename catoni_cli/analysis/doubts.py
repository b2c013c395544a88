"""Evidence in the data against their assumptions. No gate passes on it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from catoni_cli.analysis.records import Finding
from catoni_cli.analysis.rows.units import Units
from catoni_cli.errors import InputError
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.limits import MIN_EPS
from catoni_cli.model.quantity import Contrast, q_of
from catoni_cli.model.sampling import (
    Clusters,
    Pairs,
    Proxy,
    Sampling,
    Trials,
    TwoArms,
    in_each_arm,
)
from catoni_cli.numerics.arrays import Array
from catoni_cli.numerics.normal import normal_quantile

TOO_ALIKE = (
    "neighbouring rows are too alike to be independent (batches vary {:.1f} times as "
    "much as they should)"
)
_UNLIKE_RATES = (
    "the rows' rates are too unlike for independent trials with one rate (they vary "
    "{:.1f} times as much as they should)"
)
_FOR_TRIALS = (
    "if each row is one independent unit, such as a user, pass -c SUCCESSES --per TRIALS "
    "with a --range; or pass --independent if the trials are"
)
ONE_ROW_EACH = "keep one row of each cluster"
UNLESS = "or --independent if their order means nothing"
MOST_FOR_TWO_ARMS = 2  # two runs can differ by far more than either shows
_ROWS_A_BLOCK = 10  # for each unit of the variance factor


def refuse_rejected(units: Units[Any]) -> None:
    """A variance, a moment or a kurtosis that its own sample shows to be false."""
    own = units.described or units
    if not own.known.has_spread:
        return
    from catoni_cli.intervals.means.evidence import first_rejection

    if rejection := first_rejection(own.data, own.known):
        record, cause = np.flatnonzero(own.present)[rejection[0]], rejection[1]
        cause += "; state a larger bound, or run catoni-mean with none for an estimate"
        raise InputError(own.placed(record, cause))


def weigh_order(
    finding: Finding,
    units: Units[Any],
    gate: Gate,
    verdict_at: Callable[[int, Level], str],
) -> None:
    """Dependent rows get a note, and a gate that they could change is refused."""
    factors = units.variance_factors.get(q_of(finding.quantity), np.ones(0))
    of_trials = isinstance(in_each_arm(units.sampling), Trials)
    for record in np.flatnonzero(factors > 1).tolist():
        factor = factors.item(record)
        cause = (_UNLIKE_RATES if of_trials else TOO_ALIKE).format(factor)
        finding.add_note(record, f"{cause}, so this may not hold")
        if not gate:
            continue
        verdict = gate.verdict(finding.lower[record], finding.upper[record])
        if isinstance(units.sampling, TwoArms) and factor > MOST_FOR_TWO_ARMS:
            cause += ", so two runs can differ by far more than either shows"
        else:
            if verdict == "undecided":
                continue
            level = stricter(finding.level_of(record), factor)
            if level and verdict_at(record, level) == verdict:
                continue
            cause += ", and that could change the verdict"
        remedy = _remedy(units.sampling, factor, finding.quantity.by_ranks)
        remedy = units.if_dependent or remedy
        remedy = _FOR_TRIALS if of_trials else f"{remedy}, {UNLESS}"
        raise InputError(units.placed(record, f"{cause}; {remedy}"))


def stricter(level: Level, factor: float) -> Level | None:
    """As a normal interval would be with so many times the variance. None if it is too small."""
    score = math.sqrt(factor) * normal_quantile(level.per_end)
    eps = level.sides * math.erfc(score / math.sqrt(2)) / 2
    return Level(eps, level.side) if eps >= MIN_EPS else None


def _remedy(sampling: Sampling, factor: float, by_ranks: bool) -> str:
    if isinstance(sampling, TwoArms):
        flag = "--average" if by_ranks else "--cluster"
        return f"measure several runs of each and pass {flag} COL with the run's label"
    sampling = in_each_arm(sampling)
    if isinstance(sampling, Proxy):
        return ONE_ROW_EACH
    if isinstance(sampling, Pairs):
        return "pass --pair COL for larger units"
    rows = _ROWS_A_BLOCK * factor
    if isinstance(sampling, Clusters):
        if not sampling.block:
            return "pass --cluster COL for larger units"
        rows *= sampling.block
    return f"pass --block {float(f'{rows:.1g}'):.0f}, --cluster COL"


def refuse_unweighted_failure(finding: Finding, units: Units[Any], gate: Gate) -> None:
    """Small clusters can outvote the large ones, where most of the rows are."""
    two_arms = isinstance(units.sampling, TwoArms)
    each = in_each_arm(units.sampling)
    q = q_of(finding.quantity)
    if q is None or not isinstance(each, Clusters) or each.averaged:
        return
    from catoni_cli.intervals.comparing.two_samples import contrast_of

    data = units.data
    plain: Array = (data.arms if two_arms else data).quantiles_of_rows(q)
    if isinstance(finding.quantity, Contrast):
        plain = contrast_of(
            plain[data.firsts], plain[data.seconds], finding.quantity.ratio
        )
    records = np.flatnonzero(units.present)
    shown = gate.verdicts(finding.lower, finding.upper)[records] == "shown"
    for at in np.flatnonzero(shown & (gate.verdicts(plain, plain) == "refuted")):
        cause = (
            f"the gate passes only because each {each.label} weighs the same: over all the "
            f"rows the figure is {plain[at]:.6g}; gate the large clusters apart, with --where"
        )
        raise InputError(units.placed(records[at], cause))
