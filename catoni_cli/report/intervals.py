"""Intervals in words, as a table and as a picture."""

import numpy as np

from catoni_cli.model.choices import Side
from catoni_cli.model.interval import Intervals
from catoni_cli.report import wording
from catoni_cli.report.model import (
    Curve,
    Field,
    Heading,
    Picture,
    Records,
    Report,
    records_of,
    varies,
)

CHOOSE_FIRST = "Choose the method before looking: the narrowest of several intervals carries no guarantee."
BUY_A_GUARANTEE = (
    "For a guarantee, state what you know beforehand: --binary, --range A:B, --sigma S, "
    "--moment P:V or --kurtosis K."
)
_ENDS: dict[Side, str] = {
    "both": "is between lower and upper",
    "lower": "is at least lower",
    "upper": "is at most upper",
}
_LABELS: tuple[Field, ...] = ("column", "group", "baseline", "q", "method", "eps")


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
            "q": found.q,
            "rows": found.rows,
            "baseline": found.baseline,
            "baseline_n": found.baseline_n,
            "value": found.value,
            "baseline_value": found.baseline_value,
            "approx_n": found.approx_n,
        }
    )


def is_approximate(found: Intervals) -> bool:
    return bool(np.isin(found.method[:50], ("approximate", "student")).all())


def interval_report(found: Intervals) -> Report:
    records, subject = interval_records(found), subject_of(found)
    advice = [BUY_A_GUARANTEE] if is_approximate(found) else []
    if len(found) > 1 and varies(found.method[found.group == found.group[0]][:50]):
        several = np.count_nonzero(
            (found.group == found.group[0]) & (found.column == found.column[0])
        )
        advice += [CHOOSE_FIRST] if several > np.unique(found.eps).size else []
    return Report(
        records=records,
        verdict=wording.verdict_sentence(
            found.gate, found.verdict.tolist() if found.gate else [], subject
        ),
        passed=found.passed,
        answer=_answer(found, subject),
        headings=interval_headings(records),
        thresholds=found.gate.thresholds,
        terms=interval_terms(found),
        advice=advice,
        notices=list(found.notices),
        explain=lambda: explained(found),
        picture=lambda: interval_picture(found),
    )


def subject_of(found: Intervals) -> str:
    """What the rows have in common."""
    if len(found) == 1:
        return found[0].about
    subject = found.subject
    if found.q is not None:
        subject = subject.of_quantile(None if varies(found.q) else found.q.item(0))
    column = None if varies(found.column) else found.column[0]
    return subject.contrasted(column, None, None)


def claim_of(found: Intervals, subject: str, when: str = "") -> str:
    return f"{wording.with_confidence(found.eps)}{when}, {subject} {_ENDS[found.side]}."


def scope_of(joint: bool) -> str:
    if joint:
        return "This holds for all rows at once."
    return "This holds for each row on its own; --joint makes it hold for all at once."


def _answer(found: Intervals, subject: str) -> list[str]:
    warning = f"With heavy tails it misses far more often than {found.eps[0]:.2%} of the time."
    warning = warning.replace(".00%", "%")
    if len(found) == 1:
        sentence = found[0].sentence(found.gate)
        return [
            f"{sentence} {warning}"
            if np.isfinite(found.approx_lower + 0).any()
            else sentence
        ]
    if is_approximate(found):
        return [f"An approximate interval for {subject}, with no guarantee. {warning}"]
    claim = claim_of(found, subject)
    several = [found.column, found.group, *([] if found.q is None else [found.q])]
    return [f"{claim} {scope_of(found.joint)}" if any(map(varies, several)) else claim]


def interval_terms(found: Intervals) -> list[str]:
    # Under one method, the texts differ only by a caveat about missing values.
    longest: dict[str, str] = {}
    for method, assumes in dict.fromkeys(
        zip(found.method.tolist(), found.assumes.tolist(), strict=True)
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
    first = " The numbers are those of the first row." if len(found) > 1 else ""
    return [*lines, wording.NOTATION + first]


def interval_headings(records: Records) -> list[Heading]:
    """Only the columns that say something."""
    always = [
        name
        for name in ("group", "baseline")
        if name in records and records[name].any()
    ]
    labels = [
        name
        for name in _LABELS
        if name in records and (name in always or varies(records[name]))
    ]
    headings = [*map(Heading, labels), Heading("n")]
    if "rows" in records and not np.array_equal(records["rows"], records["n"]):
        headings.append(Heading("rows"))
    if "baseline_n" in records and not np.array_equal(
        records["baseline_n"], records["n"]
    ):
        headings.append(Heading("baseline_n", title="n base"))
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


def _estimates(records: Records) -> list[Heading]:
    estimate = Heading("estimate", "nearest")
    if "value" in records:
        return [
            Heading("value", "nearest"),
            Heading("baseline_value", "nearest", "base"),
            estimate,
        ]
    if "q" in records:
        return [estimate]
    if np.array_equal(records["mean"], records["estimate"], equal_nan=True):
        return [Heading("mean", "nearest")]
    return [Heading("mean", "nearest"), estimate]


def interval_picture(found: Intervals) -> Picture:
    records = interval_records(found)
    keys = [
        name for name in (*_LABELS, "n") if name in records and varies(records[name])
    ]
    keys = (
        [name for name in keys if name not in ("n", "baseline")] or keys or ["method"]
    )
    names = [
        " ".join(map(str, parts))
        for parts in zip(*(records[key] for key in keys), strict=True)
    ]
    places = np.arange(1, len(names) + 1)
    curves = []
    for label, lower, upper in (
        ("interval", found.lower, found.upper),
        ("approximate", found.approx_lower, found.approx_upper),
    ):
        ends = np.column_stack([lower, upper])
        some = np.isfinite(ends).any(axis=1)
        ends = np.where(np.isnan(ends), found.estimate[:, None], ends)
        curves.append(
            Curve(label, ends[some].ravel(), np.repeat(places[some], 2), "spans")
        )
    estimates = Curve("estimate", found.estimate, places, "marks")
    return Picture([*curves, estimates], subject_of(found), "", rows=names)


def comparison_report(found: Intervals) -> Report:
    """Every method on the same samples, the narrowest first."""
    found = found.narrowest_first()
    report = interval_report(found)
    report.advice = list(dict.fromkeys([*report.advice, CHOOSE_FIRST]))
    if is_approximate(found):
        return report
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
