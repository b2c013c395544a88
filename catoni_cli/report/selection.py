"""A selection in words, as a table and as a picture."""

import numpy as np

from catoni_cli.analysis.ranking.selection import Selection
from catoni_cli.model.rounding import rounded
from catoni_cli.model.wording import listed, quoted, with_unit
from catoni_cli.numerics.arrays import Array, texts
from catoni_cli.report import wording
from catoni_cli.report.intervals import interval_report, interval_terms, subject_of
from catoni_cli.report.labels import factored
from catoni_cli.report.model import Curve, Heading, Picture, Report, varies

_APPROXIMATE = "The intervals are approximate, with no guarantee, so none is ruled out."
_EXCESS = "The excess column gives the most by which each can be worse than the best."
_MAY_TIE = "One that is ruled out may still tie with the best."
_RANKS_HOLD = "every candidate's true rank is in the range shown, where 1 is best"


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
    report.headings = [one for one in report.headings if one.field != "missing"]
    report.terms.append("The order of the rows is only an estimate.")
    if not guaranteed:
        report.answer = [_choice(found, names), _APPROXIMATE]
        return report

    sure = wording.with_confidence(intervals.eps)
    # Matched rows are judged on their differences, which is a second chance to be wrong.
    held = f"{subject_of(intervals)} lies in every row's interval"
    apart = f"{sure}, {held}; that is a second claim, with a risk of its own."
    key = [apart if found.paired else f"As part of the claim above, {held}.", _EXCESS]
    if found.rank_lower is None or found.rank_upper is None:
        claim = f"{sure}, {_contenders(found, names)}."
        report.headings.append(Heading("ruled_out"))
        key += [_MAY_TIE] if found.paired and found.ruled_out.any() else []
    else:
        lower, upper = found.rank_lower[order], found.rank_upper[order]
        firsts = listed(texts(names)[lower == 1].tolist())
        who = "Any" if (lower == 1).all() else f"Only {firsts}"
        claim = f"{sure}, {_RANKS_HOLD}. {who} can be first."
        records |= {"rank_lower": lower, "rank_upper": upper}
        report.shown = records | {"rank_lower": texts(list(map(_span, lower, upper)))}
        report.headings.append(Heading("rank_lower", title="rank"))
        rows, shared = factored([name or "(blank)" for name in names], "candidate")
        report.picture = lambda: Picture(
            _rank_curves(lower, upper),
            f"rank by {subject_of(intervals)}",
            "",
            rows=rows,
            shared=shared,
            title=" ".join([f"{sure}, {_RANKS_HOLD}.", *shared]),
            notes=interval_terms(intervals)[:-1],  # whose method is the intervals'
        )
    report.answer = [_choice(found, names), claim]
    report.headings.append(Heading("excess", "up"))
    report.terms = [*key, *report.terms]
    return report


def _choice(found: Selection, names: list[str]) -> str:
    best, goal = quoted(names[0]), "largest" if found.maximize else "smallest"
    if found.tied:
        return f"A tie: {best} and {quoted(names[1])} share the {goal} estimate, so none is selected."
    return f"Selected {best}, which has the {goal} estimate."


def _contenders(found: Selection, names: list[str]) -> str:
    """Only one of several that tie for best is sure to be kept."""
    kept = texts(names)[~found.ruled_out[found.order]].tolist()
    if len(kept) == 1:
        return f"none is truly better than {listed(kept)}"
    excess, within = found.excess.item(found.order[0]), ""
    if np.isfinite(excess):
        margin = with_unit(rounded(excess, "up"), found.intervals.subject.unit)
        within = f"{quoted(names[0])} is within {margin} of the best"
    if len(kept) == len(names):
        return f"{within}, but none is ruled out" if within else "none is ruled out"
    return f"one of {listed(kept)} is truly best{within and f', and {within}'}"


def _span(lower: int, upper: int) -> str:
    return str(lower) if lower == upper else f"{lower} to {upper}"


def _rank_curves(lower: Array, upper: Array) -> list[Curve]:
    places, ends = np.arange(1, lower.size + 1), np.column_stack([lower, upper])
    return [
        Curve("true rank", ends.ravel(), places.repeat(2), "spans"),
        Curve("estimate", places, places, "marks"),
    ]
