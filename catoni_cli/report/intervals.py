"""Intervals in words, as a table and as a picture."""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from catoni_cli.model.choices import Side
from catoni_cli.model.claim import percentage
from catoni_cli.model.interval import Intervals
from catoni_cli.model.quantity import RatioOfTotals
from catoni_cli.numerics.typed import spelled
from catoni_cli.report import wording
from catoni_cli.report.labels import PARTS, factored
from catoni_cli.report.model import (
    Curve,
    Field,
    Heading,
    Picture,
    Records,
    Report,
    records_of,
    varies,
    varying,
)

CHOOSE_FIRST = "Choose the method before looking: the narrowest of several intervals carries no guarantee."
_STATE_ASSUMPTIONS = (
    "For a guarantee, state what you know beforehand: --binary, --range A:B, --sigma S, "
    "--moment P:V or --kurtosis K."
)
_APPROXIMATE = "An approximate interval for {}, with no guarantee."
_ENDS: dict[Side, str] = {
    "both": "is between the bounds shown",
    "lower": "is at least the bound shown",
    "upper": "is at most the bound shown",
}
_MOST_ROWS_A_SAMPLE = 50  # at one eps: more than there are methods
_LEAST_PERCENTAGE = 1e-6  # a smaller one is a row of zeros
OTHER_END = (
    "A refuted row is decided by the opposite bound, at the same confidence, "
    "which the table leaves out."
)
_NO_SECOND_LOOK = "To test again with more rows, take a fresh sample, or use watch."
_LABELS: tuple[Field, ...] = (
    "column", "group", "baseline", "class", "metric", "q", "method", "eps",
)  # fmt: skip


def interval_records(found: Intervals) -> Records:
    return records_of(
        {
            "method": found.method,
            "n": found.n,
            "eps": found.eps,
            "column": found.column,
            "group": found.group,
            "missing": found.missing,
            "mean": found.mean,
            "estimate": found.estimate,
            "lower": found.lower,
            "upper": found.upper,
            "approx_lower": found.approx_lower,
            "approx_upper": found.approx_upper,
            "side": found.side,
            "verdict": found.verdict,
            "assumes": found.assumes,
            "note": found.note,
            "metric": found.metric,
            "class": found.class_,
            "q": found.q,
            "rows": found.rows,
            "baseline": found.baseline,
            "baseline_n": found.baseline_n,
            "value": found.value,
            "baseline_value": found.baseline_value,
            "approx_n": found.approx_n,
            "strata": found.strata,
        }
    )


def is_approximate(found: Intervals) -> bool:
    methods = found.method[:_MOST_ROWS_A_SAMPLE]
    return bool(np.isin(methods, ("approximate", "student")).all())


def _several_methods(found: Intervals) -> bool:
    """Whether one sample has the intervals of several methods, which are side by side."""
    head = slice(_MOST_ROWS_A_SAMPLE)
    first = (found.group[head] == found.group[:1]) & (
        found.column[head] == found.column[:1]
    )
    first &= found.eps[head] == found.eps[0]
    return varies(found.method[head][first])


def interval_report(
    found: Intervals, how_to_get_a_guarantee: Sequence[str] = (_STATE_ASSUMPTIONS,)
) -> Report:
    """The report for some intervals. The advice on a guarantee is shown if they have none."""
    records, subject = interval_records(found), subject_of(found)
    advice = list(how_to_get_a_guarantee) if is_approximate(found) else []
    if _several_methods(found):
        advice.append(CHOOSE_FIRST)
    headings = interval_headings(records)
    compared, baseline = _sides(found)
    if baseline is not None:  # the sentences name it, and the table stays narrow
        headings = [one for one in headings if one.field != "baseline"]
    if found.subject.contrast:
        headings = _retitled(headings, "estimate", found.subject.contrast)
    elif isinstance(found.quantity, RatioOfTotals):  # its estimate is no mean
        headings = _retitled(headings, "mean", "ratio")
    return Report(
        records=records,
        verdict=wording.verdict_sentence(
            found.gate,
            found.verdict.tolist() if found.gate else [],
            subject,
            found.subject.unit,
        ),
        passed=found.passed,
        answer=_answer(found, subject),
        headings=headings,
        thresholds=found.gate.thresholds,
        names=list(filter(None, (compared, baseline))),
        compared=compared,
        terms=[*_key(found), *interval_terms(found)],
        advice=advice,
        warnings=_what_would_decide(found),
        notices=list(found.notices),
        explain=lambda: explained(found),
        picture=lambda: interval_picture(found),
    )


def subject_of(found: Intervals) -> str:
    """What the rows have in common."""
    if len(found) == 1:
        return found[0].about
    column = None if varies(found.column) else found.column[0]
    return found.subject.contrasted(column, *_sides(found))


def _sides(found: Intervals) -> tuple[str | None, str | None]:
    """The labels that every row compares, such as two files. None for a side that has no such one."""
    if found.baseline is None:
        return None, None
    if not varies(found.baseline):
        return None, found.baseline[0]
    sides: set[tuple[str, str]] = set()
    for names in zip(found.group.tolist(), found.baseline.tolist(), strict=True):
        if None in names:
            continue
        own, other = (name.split(PARTS) for name in names)
        unlike = [pair for pair in zip(own, other, strict=False) if pair[0] != pair[1]]
        if len(own) != len(other) or len(unlike) != 1:  # a label holds a " / "
            return None, None
        sides.update(unlike)
    groups, baselines = {one for one, _ in sides}, {one for _, one in sides}
    if len(baselines) != 1 or baselines == {""}:
        return None, None
    return groups.pop() if len(groups) == 1 else None, baselines.pop()


def claim_of(found: Intervals, subject: str, when: str = "") -> str:
    in_unit = f" (in {found.subject.unit})" if found.subject.unit else ""
    return f"{wording.with_confidence(found.eps)}{when}, {subject} {_ENDS[found.side]}{in_unit}."


def scope_of(joint: bool) -> str:
    if joint:
        return "This holds for all rows at once."
    return "This holds for each row on its own; --joint makes it hold for all at once."


def _heavy_tails(found: Intervals) -> str:
    eps = found.eps.item(0)
    if varies(found.eps) or eps < _LEAST_PERCENTAGE:
        return "With heavy tails it can miss with a chance far above eps."
    share = percentage(Decimal(f"{eps:.4g}"))
    return f"With heavy tails it can miss far more often than {share} of the time."


def _answer(found: Intervals, subject: str) -> list[str]:
    if len(found) == 1:
        only = found[0]
        sentence = only.sentence(found.gate)
        approximate = np.isfinite([only.approx_lower, only.approx_upper]).any()
        return [sentence, _heavy_tails(found)] if approximate else [sentence]
    if is_approximate(found):
        return [_APPROXIMATE.format(subject), _heavy_tails(found)]
    answer = [claim_of(found, subject)]
    labels = [found.group, found.column, found.q, found.metric, found.class_]
    if any(label is not None and varies(label) for label in labels):
        answer.append(scope_of(found.joint))
    if varies(found.eps):
        answer.append(wording.WHAT_EPS_IS)
    return answer


def _key(found: Intervals) -> list[str]:
    """What the table's columns mean, where their titles cannot say."""
    lines = []
    if found.subject.contrast:
        group, baseline = _sides(found)
        lines.append(
            "The value and base columns are the estimates for "
            f"{group or 'the group'} and {baseline or 'the baseline'}."
        )
    if found.gate and found.side != "both" and (found.verdict == "refuted").any():
        lines.append(OTHER_END)
    return lines


def _what_would_decide(found: Intervals) -> list[str]:
    if not found.gate or not (found.verdict == "undecided").any():
        return []
    if found.approx_n is None or np.isnan(found.approx_n).all():
        cause = "With these missing values, no size may decide it. "
        return [cause + _NO_SECOND_LOOK if found.missing.any() else _NO_SECOND_LOOK]
    size = "The approx_n column gives roughly the size that would decide a row"
    if len(found) == 1:
        size = f"Roughly n = {found.approx_n.item():.0f} would decide it"
    return [f"{size}, on data like these. {_NO_SECOND_LOOK}"]


def interval_terms(found: Intervals) -> list[str]:
    # Under one method, the texts differ only by a caveat about missing values.
    longest: dict[str, str] = {}
    methods, texts = found.method, found.assumes
    changes = (methods[1:] != methods[:-1]) | (texts[1:] != texts[:-1])
    firsts = np.flatnonzero(np.append(True, changes))
    for method, assumes in dict.fromkeys(
        zip(methods[firsts], texts[firsts], strict=True)
    ):
        longest[method] = max(longest.get(method, ""), assumes, key=len)
    names = list(longest)
    if names == ["gaffke"] and "each 0 or 1" in longest["gaffke"]:
        names = ["gaffke (here Clopper and Pearson's interval)"]
    return [
        *wording.assumption_lines(longest.items()),
        wording.method_line(names, wording.sidedness(found.side)),
    ]


def explained(found: Intervals) -> list[str]:
    lines = [
        line for working in found.workings for line in wording.explanation(working)
    ]
    first = f" {wording.OF_THE_FIRST_ROW}" if len(found) > 1 else ""
    return [*lines, wording.NOTATION + first]


def interval_headings(records: Records) -> list[Heading]:
    """Only the columns that say something."""
    always = [
        name for name in ("group", "baseline") if name in records and any(records[name])
    ]
    labels = [
        name
        for name in _LABELS
        if name in records and (name in always or varies(records[name]))
    ]
    headings = [*map(Heading, labels), Heading("n")]
    for size in Heading("rows"), Heading("baseline_n", title="n base"):
        if not np.array_equal(records.get(size.field, records["n"]), records["n"]):
            headings.append(size)
    if records["missing"].any():
        headings.append(Heading("missing"))
    headings += _estimates(records)
    ends = [
        Heading("lower", "down"),
        Heading("upper", "up"),
        Heading("approx_lower", "down"),
        Heading("approx_upper", "up"),
    ]
    headings += [end for end in ends if np.isfinite(records[end.field]).any()]
    if records["verdict"][0] is not None:
        headings.append(Heading("verdict"))
    if "approx_n" in records and np.isfinite(records["approx_n"]).any():
        headings.append(Heading("approx_n"))
    return headings


def _retitled(headings: list[Heading], field: Field, title: str) -> list[Heading]:
    return [
        one._replace(title=title) if one.field == field else one for one in headings
    ]


def _estimates(records: Records) -> list[Heading]:
    estimate = Heading("estimate", "nearest")
    if "value" in records:
        return [
            Heading("value", "nearest"),
            Heading("baseline_value", "nearest", "base"),
            estimate,
        ]
    if "q" in records or "metric" in records:  # the sample's mean is beside the point
        return [estimate]
    if np.array_equal(records["mean"], records["estimate"], equal_nan=True):
        return [Heading("mean", "nearest")]
    return [Heading("mean", "nearest"), estimate]


def _row_names(found: Intervals) -> tuple[list[str], list[str]]:
    """With lines that give what they share. A baseline follows from its group."""
    records = interval_records(found)
    keys = [name for name in varying(records, _LABELS) if name != "baseline"]
    if not keys and found.group[0] is not None:
        keys = ["group"]
    if not keys:
        return [f"n={n:.0f}" for n in found.n.tolist()], []
    parts, shared = [], []
    for key in keys:
        names = [
            f"{key}={one:g}" if isinstance(one, float) else one or "(blank)"
            for one in records[key].tolist()
        ]
        if key == "class":  # an accuracy has none
            names = [one or "overall" for one in records[key].tolist()]
        compared = _sides(found)[0] if key == "group" else None
        names, lines = factored(names, key, compared)
        parts.append(names)
        shared += lines
    return list(map(" ".join, zip(*parts, strict=True))), shared


def _picture_title(found: Intervals, subject: str) -> str:
    if is_approximate(found):
        return _APPROXIMATE.format(subject)
    claim = f"{wording.with_confidence(found.eps)}, {subject} lies on the bar"
    if len(found) > 1:
        together = found.joint and not varies(found.eps) and not _several_methods(found)
        claim += ", in all rows at once" if together else ", in each row on its own"
    if np.isfinite(found.approx_lower).any() or np.isfinite(found.approx_upper).any():
        return f"{claim}. An approximate bar has no guarantee."
    return f"{claim}."


def interval_picture(found: Intervals) -> Picture:
    places, curves = np.arange(1, len(found) + 1), []
    notes = interval_terms(found)
    for label, lower, upper in (
        ("interval", found.lower, found.upper),
        ("approximate (no guarantee)", found.approx_lower, found.approx_upper),
    ):
        some = np.isfinite(lower) | np.isfinite(upper)
        ends = np.column_stack([np.fmax(lower, -np.inf), np.fmin(upper, np.inf)])[some]
        curves.append(Curve(label, ends.ravel(), np.repeat(places[some], 2), "spans"))
    if any(np.isinf(curve.x).any() for curve in curves):
        notes.append("An arrow means that there is no bound on that side.")
    if _several_methods(found):
        notes.append(CHOOSE_FIRST)
    marks = []
    if contrast := found.subject.contrast:
        marks.append(("no change", 1.0 if contrast == "ratio" else 0.0))
    limits = {"at least": found.gate.at_least, "at most": found.gate.at_most}
    for words, limit in limits.items():
        if limit is not None:
            marks.append((f"gate: {words} {spelled(limit)}", limit))
    subject, (rows, shared) = subject_of(found), _row_names(found)
    return Picture(
        [*curves, Curve("estimate", found.estimate, places, "marks")],
        subject,
        "",
        rows=rows,
        shared=shared,
        x_marks=marks,
        title=" ".join([_picture_title(found, subject), *shared]),
        notes=notes,
    )


def comparison_report(found: Intervals) -> Report:
    """Every method on the same samples, the narrowest first."""
    found = found.narrowest_first()
    report = interval_report(found)
    report.advice = list(dict.fromkeys([*report.advice, CHOOSE_FIRST]))
    if is_approximate(found):
        return report
    report.answer.append(
        "That is for each method on its own; a row marked approximate has no guarantee."
    )
    # One pair of columns keeps the table narrow; the row's name marks the approximation.
    student = found.method == "student"
    report.shown = report.records | {
        "method": np.where(student, "student (approximate)", found.method),
        "lower": np.where(student, found.approx_lower, found.lower),
        "upper": np.where(student, found.approx_upper, found.upper),
    }
    report.headings = [
        one for one in report.headings if not one.field.startswith("approx_")
    ]
    return report
