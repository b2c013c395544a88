"""A selection in words and as a table."""

import numpy as np

from catoni_cli.analysis.ranking.selection import Selection
from catoni_cli.model.rounding import rounded
from catoni_cli.model.wording import listed, quoted
from catoni_cli.report import wording
from catoni_cli.report.intervals import interval_report, subject_of
from catoni_cli.report.model import Heading, Report, varies

_KEPT = (
    "each is within its excess of the best, and a best one is among those not ruled out"
)


def selection_report(found: Selection) -> Report:
    intervals, order = found.intervals.take(found.order), found.order
    report, guaranteed = interval_report(intervals), found.method.guaranteed
    records = report.records
    verdict, assumes, note = (
        records.pop(name) for name in ("verdict", "assumes", "note")
    )
    records["selected"] = (np.arange(order.size) == 0) & (not found.tied)
    records["ruled_out"] = found.ruled_out[order] if guaranteed else verdict
    records |= {"excess": found.excess[order], "assumes": assumes, "note": note}
    names = (intervals.group if varies(intervals.group) else intervals.column).tolist()
    claim = (
        f"{wording.with_confidence(intervals.eps)}, for all rows at once, {subject_of(intervals)} "
        "is between lower and upper"
    )
    if not guaranteed:
        claim = (
            "These intervals are approximate, with no guarantee, so none is ruled out."
        )
    elif found.paired:
        claim = f"{claim}. With that confidence again, {_KEPT}."
    else:
        claim = f"{claim}, {_KEPT}."
    report.answer = [_outcome(found, names), claim]
    report.terms.append("The order is only an estimate.")
    report.headings = [one for one in report.headings if one.field != "missing"]
    if guaranteed:
        report.headings += [Heading("ruled_out"), Heading("excess", "up")]
    return report


def _outcome(found: Selection, names: list[str]) -> str:
    best, goal = quoted(names[0]), "largest" if found.maximize else "smallest"
    if found.tied:
        return f"A tie: {best} and {quoted(names[1])} share the {goal} estimate, so none is selected."
    opening = f"Selected {best}, which has the {goal} estimate"
    if not found.method.guaranteed:
        return f"{opening}."
    out = found.ruled_out[found.order[1:]].tolist()
    rivals = [name for name, gone in zip(names[1:], out, strict=True) if not gone]
    if not rivals:
        return f"{opening}; every rival is ruled out."
    excess = found.excess.item(found.order[0])
    within = (
        f" It is within {rounded(excess, 'up')} of the best."
        if np.isfinite(excess)
        else ""
    )
    return f"{opening}, but the data do not rule out {listed(rivals)}.{within}"
