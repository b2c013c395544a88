"""Thresholds in words, as a table and as a picture."""

import numpy as np

from catoni_cli.analysis.classifying.thresholds import Calibration
from catoni_cli.model.claim import confidence
from catoni_cli.model.threshold import typed_percentage
from catoni_cli.numerics.arrays import texts
from catoni_cli.report import wording
from catoni_cli.report.intervals import scope_of
from catoni_cli.report.model import Curve, Field, Heading, Picture, Report, records_of

_SHARES: tuple[Field, ...] = ("accepted", "precision", "recall", "specificity")
_FIELDS: tuple[Field, ...] = (
    "method", "n", "eps", "column", "group", "missing", "threshold", *_SHARES,
    "verdict", "assumes", "note",
)  # fmt: skip
_OWN_FIGURES = "The claim is about the true rates; the table has the sample's own."
_NO_SECOND_LOOK = "A target that is picked after looking holds only on a fresh sample."
_BY_RANKS = {
    "recall": "A recall of R holds up to the lower end for the positives' 1 - R quantile.",
    "specificity": "A specificity of S holds above the upper end for the negatives' S quantile.",
}
_MOST_CURVES, _POINTS_A_CLASS = 6, 300


def threshold_report(found: Calibration) -> Report:
    each, first = found.thresholds, found.thresholds[0]
    cells = {name: [getattr(one, name) for one in each] for name in _FIELDS}
    records = records_of(
        {
            name: np.array(own) if isinstance(own[0], int | float) else texts(own)
            for name, own in cells.items()
        }
    )
    lacking = cells["verdict"].count("undecided")
    answer, verdict = [first.sentence()], ""
    if len(each) > 1:
        answer = [
            f"In each group, accept the scores from its threshold up. With {confidence(first.eps)}, "
            f"{first.targets.promise()}.",
            scope_of(found.joint),
        ]
    if lacking:
        where = f" in {lacking} of {len(each)} groups" if len(each) > 1 else ""
        verdict = f"Undecided: no threshold is shown to reach {first.targets}{where}."
    headings = [Heading("n"), Heading("threshold")]
    headings += [Heading(name, "nearest") for name in _SHARES]
    if records["missing"].any():
        headings.insert(1, Heading("missing"))
    if first.group is not None:
        headings.insert(0, Heading("group"))
    several = len(first.targets.given) > 1
    shared = ", with eps shared among the targets" if several else ""
    terms = [
        f"Assumes {max(cells['assumes'], key=len)}.",
        wording.method_line(
            first.method.split("+"), f"at {confidence(first.eps)}{shared}"
        ),
    ]
    none = lacking == len(each)
    return Report(
        records=records,
        verdict=verdict,
        passed=not lacking,
        answer=[] if none else answer,
        headings=headings,
        terms=terms if none else [_OWN_FIGURES, *terms],
        advice=[_NO_SECOND_LOOK] if lacking else [],
        notices=list(found.notices),
        explain=lambda: _explained(found),
        picture=lambda: _picture(found)._replace(notes=terms),
    )


def _explained(found: Calibration) -> list[str]:
    first = found.thresholds[0]
    workings = found.scores[0].workings(first.threshold, first.targets, found.level)
    lines = [line for working in workings for line in wording.explanation(working)]
    lines += [_BY_RANKS[name] for name in first.targets.given if name in _BY_RANKS]
    if len(found.thresholds) > 1:
        lines.append(wording.OF_THE_FIRST_ROW)
    return lines


def _picture(found: Calibration) -> Picture:
    targets, curves, passing = found.thresholds[0].targets, [], []
    drawn = found.thresholds[:_MOST_CURVES]
    for one, scores in zip(drawn, found.scores, strict=False):
        steps = [
            own[:: own.size // _POINTS_A_CLASS + 1]
            for own in (scores.positives, scores.negatives)
        ]
        tried = np.unique(np.concatenate(steps))
        shares = scores.shares(tried)
        points = np.array([shares["accepted"], shares["precision"]])
        label = "each threshold" if one.group is None else one.group or "(blank)"
        curves.append(Curve(label, points[0], points[1]))
        passing.append(points[:, scores.passes(tried, targets, found.level)])
    x, y = np.hstack(passing)
    chosen = [one.accepted for one in drawn], [one.precision for one in drawn]
    marks = []
    if targets.precision is not None:
        marks.append(
            (f"target: {typed_percentage(targets.precision)}", targets.precision)
        )
    more = len(found.thresholds) > len(drawn)
    return Picture(
        [*curves, Curve("passes", x, y, "dots"), Curve("chosen", *chosen, "marks")],
        "the share of rows accepted",
        "the sample's precision",
        y_marks=marks,
        left_out=[f"Only the first {len(drawn)} groups are drawn."] if more else [],
    )
