"""A selection in words and as a table."""

import numpy as np

from catoni_cli.analysis.ranking.selection import Selection
from catoni_cli.model.rounding import rounded
from catoni_cli.model.wording import listed, quoted
from catoni_cli.report import wording
from catoni_cli.report.intervals import interval_report, subject_of
from catoni_cli.report.model import Heading, Report, varies

_BY_PAIRS = (
    "Separately, with the same confidence, the row-by-row differences show that no best one is "
    "ruled out, and that each is worse than the best by at most its excess."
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
    goal = "maximising" if found.maximize else "minimising"
    claim = (
        f"{wording.with_confidence(intervals.eps)}, for all rows at once, {subject_of(intervals)} "
        "is between lower and upper"
    )
    if not guaranteed:
        claim = (
            "These intervals are approximate, with no guarantee, so none is ruled out."
        )
    elif found.paired:
        claim = f"{claim}. {_BY_PAIRS}"
    else:
        claim = f"{claim}, and worse than the best by at most its excess."
    report.answer = [_outcome(found, names), claim]
    report.terms.append(f"The order, {goal} the mean, is only an estimate.")
    report.headings = [one for one in report.headings if one.field != "missing"]
    if guaranteed:
        report.headings += [Heading("ruled_out"), Heading("excess", "up")]
    return report


def _outcome(found: Selection, names: list[str]) -> str:
    best = quoted(names[0])
    if found.tied:
        return f"A tie: {best} and {quoted(names[1])} have the same estimate, so none is selected."
    if not found.method.guaranteed:
        return f"Selected {best}, by its estimate alone."
    out = found.ruled_out[found.order[1:]].tolist()
    rivals = [name for name, gone in zip(names[1:], out, strict=True) if not gone]
    if not rivals:
        return f"Selected {best}; every rival is ruled out."
    excess = found.excess.item(found.order[0])
    within = (
        f" {best} is within {rounded(excess, 'up')} of the best."
        if np.isfinite(excess)
        else ""
    )
    return f"Selected {best}, but the data do not rule out {listed(rivals)}.{within}"
