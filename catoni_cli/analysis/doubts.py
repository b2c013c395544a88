"""Evidence in the data against their assumptions. No gate passes on it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from catoni_cli.analysis.dependence import KEEP_ONE_ROW_EACH, Dependence
from catoni_cli.analysis.records import Finding
from catoni_cli.analysis.rows.units import Units
from catoni_cli.errors import InputError
from catoni_cli.model.gate import Gate
from catoni_cli.model.level import Level
from catoni_cli.model.quantity import Contrast, Quantile, Quantity, in_each_sample, q_of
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
    """Add a note to each record whose rows are dependent, and refuse a gate that rests on them.

    `verdict_at` gives a record's verdict at another level.
    """
    factors = units.variance_factors.get(q_of(finding.quantity), np.ones(0))
    of_trials = isinstance(in_each_arm(units.sampling), Trials)
    compares_two_arms = isinstance(units.sampling, TwoArms)

    def survives(record: int, dependence: Dependence) -> bool:
        verdict = gate.verdict(finding.lower[record], finding.upper[record])
        if verdict == "undecided":
            return True
        level = dependence.stricter(finding.level_of(record))
        return level is not None and verdict_at(record, level) == verdict

    for record in np.flatnonzero(factors > 1).tolist():
        dependence = Dependence(factors.item(record), compares_two_arms, of_trials)
        finding.add_note(record, dependence.note)
        if gate and dependence.voids(partial(survives, record, dependence)):
            remedy = units.if_dependent or _remedy(
                units.sampling, dependence.factor, finding.quantity
            )
            raise InputError(units.placed(record, dependence.refusal(remedy)))


def _remedy(sampling: Sampling, factor: float, quantity: Quantity) -> str:
    if isinstance(sampling, TwoArms):
        flag = "--cluster" if quantity.can_average_rows else "--average"
        return f"measure several runs of each and pass {flag} COL with the run's label"
    sampling = in_each_arm(sampling)
    if isinstance(sampling, Proxy):
        return KEEP_ONE_ROW_EACH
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
    is_quantile = isinstance(in_each_sample(finding.quantity), Quantile)
    if not (is_quantile and isinstance(each, Clusters)) or each.averaged:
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
