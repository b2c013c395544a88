"""The only driver: check the question, share eps, get the ends, and judge the gate."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import numpy as np

from catoni_cli.analysis import doubts
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.records import Finding, intervals_of
from catoni_cli.analysis.rows.units import Units
from catoni_cli.intervals.method import Method
from catoni_cli.intervals.registry import method_for
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.checks import require_few_records
from catoni_cli.model.choices import Side
from catoni_cli.model.interval import Intervals
from catoni_cli.model.level import Level, RecordLevels
from catoni_cli.model.quantity import Quantity
from catoni_cli.model.sampling import RowAverages, Sampling
from catoni_cli.numerics.arrays import Array, require

Served = list[tuple[Method[Any], Array]]  # methods, each with its places in the data


class Claim(NamedTuple):
    """What is said of each sample, and the share of eps that each has for it."""

    quantity: Quantity
    level: Level


def side_for(question: Question, sampling: Sampling, known: Assumptions) -> Side:
    """The side that gets eps. A question that no sample could answer is refused."""
    asked = question.side_asked
    if question.choice:
        from catoni_cli.analysis.textbook.methods import named_methods

        method: Method[Any] = named_methods(known, question.choice, mean_only=False)[0]
    else:
        method = method_for(question.quantities[0], sampling, known)
    require(
        method.guaranteed or not question.gate,
        "a gate needs a guarantee, and so an assumption: use mean with --binary, "
        "--range A:B or (for a plain mean) --sigma S, or bound a quantile, which needs none",
    )
    if (only := method.only_end) is None:
        return asked
    require(
        asked == only or (asked == "both" and not question.gate),
        f"a half-open --range gives only the {only} end; close the range, or add a variance",
    )
    return only


def claims_of(
    question: Question, sampling: Sampling, known: Assumptions, samples: int
) -> list[Claim]:
    """Under `joint`, each eps is shared among every quantity of every sample."""
    side = side_for(question, sampling, known)
    count = samples * len(question.quantities)
    require_few_records(count * len(question.eps))
    return [
        Claim(quantity, Level(eps, side).shared(count if question.shares_eps else 1))
        for quantity in question.quantities
        for eps in question.eps
    ]


def answer(units: Units[Any], question: Question) -> Intervals:
    claims = claims_of(question, units.sampling, units.known, units.present.size)
    if question.gate:
        doubts.refuse_rejected(units)
    findings = [
        found_by(served, units, claim, question)
        for claim in claims
        for served in _methods(units, claim, question)
    ]
    return intervals_of(units, findings, question)


def _methods(units: Units[Any], claim: Claim, question: Question) -> Iterator[Served]:
    """Once for each record of a sample: a textbook's command may give several."""
    if question.choice:
        from catoni_cli.analysis.textbook.methods import named_methods

        mean_only = units.data.mean_only or isinstance(units.sampling, RowAverages)
        for named in named_methods(units.known, question.choice, mean_only):
            yield [(named, np.arange(len(units.data)))]
        return
    sizes = units.data.sizes
    distinct, index = np.unique(
        sizes, return_inverse=True, axis=0 if sizes.ndim > 1 else None
    )
    served = defaultdict(list)
    for place, own in enumerate(distinct.reshape(len(distinct), -1).tolist()):
        method = method_for(
            claim.quantity, units.sampling, units.known, own, claim.level
        )
        served[method].append(place)
    yield [(one, np.flatnonzero(np.isin(index, own))) for one, own in served.items()]


def _unequal_levels(
    units: Units[Any], claim: Claim, question: Question
) -> RecordLevels | None:
    """Each record's level, if eps is divided and the units say in what fractions."""
    if units.eps_fractions is None or not question.shares_eps:
        return None
    whole = Level(claim.level.total, claim.level.side)
    return RecordLevels(whole.shared(len(question.quantities)), units.eps_fractions)


def found_by(
    served: Served, units: Units[Any], claim: Claim, question: Question
) -> Finding:
    unequal = _unequal_levels(units, claim, question)
    finding, gate = Finding(units, *claim, unequal), question.gate
    records = np.flatnonzero(units.present)
    for method, places in served:
        data = units.data.take(places)
        # Units may set `eps_fractions` only if their method accepts `RecordLevels`.
        level = cast(Level, unequal.take(records[places])) if unequal else claim.level
        ends = method.checked_ends(data, level)
        name = method.name_in(question.choice.family if question.choice else "mean")
        finding.fill(records[places], method, name, ends)
        finding.workings += method.workings_for(data, level)
        if gate and "undecided" in gate.verdicts(ends.lower, ends.upper):
            sizes = method.size_to_decide(data, ends, gate, level)
            finding.approx_n[records[places]] = sizes

    def method_of(data: Any, level: Level = claim.level) -> Method[Any]:
        if question.choice:
            return served[0][0]
        sizes = data.sizes.ravel().tolist()
        return method_for(claim.quantity, units.sampling, units.known, sizes, level)

    def verdict_at(record: int, level: Level) -> str:
        data = units.data.take(records.searchsorted([record]))
        ends = method_of(data, level).checked_ends(data, level)
        return gate.verdict(ends.lower.item(), ends.upper.item())

    doubts.weigh_order(finding, units, gate, verdict_at)
    if gate:
        doubts.refuse_unweighted_failure(finding, units, gate)
    if gate.fail_on == "refuted" and not finding.contradictions:
        from catoni_cli.analysis.refutation import refuse_irrefutable

        refuse_irrefutable(finding, units, gate, method_of)
    return finding
