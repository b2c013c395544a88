"""Put the records of a question into words, a table and a picture."""

from collections.abc import Sequence

import numpy as np

from catoni_cli.bounds import Inequality
from catoni_cli.bounds.inequality import eps_from_log
from catoni_cli.commands import wording
from catoni_cli.commands.options import Options
from catoni_cli.commands.questions import (
    Question,
    question_of,
    ranked,
    solved,
    unknown_of,
)
from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import Array
from catoni_cli.report.model import Column, Picture, Records, Report, Series, texts

_MISSES = {
    "both": "is within the deviation of",
    "upper": "is at most the deviation above",
    "lower": "is at most the deviation below",
}
_ANSWERS = {
    "deviation": "Each cell is the deviation.",
    "n": "Each cell is the sample size n that this takes.",
    "eps": "Each cell is eps, at the deviation x.",
}
_EXTRAS = (
    Column("exact", "nearest", "exact tail"),
    Column("distance", "up"),
    Column("alpha", "nearest"),
)


def claim_about_mean(bounds: Sequence[Inequality], truth: str = "the true mean") -> str:
    subjects = " or ".join(dict.fromkeys(bound.subject for bound in bounds))
    return f"{subjects} of n values {_MISSES[bounds[0].tail]} {truth}"


def answer(
    options: Options,
    bounds: Sequence[Inequality],
    claim: str = "",
    *,
    sizes: Array | None = None,
    tightest: bool = False,
) -> Report:
    question = question_of(options, len(bounds), sizes, bounds[0].size_step)
    records = solved(bounds, question)
    return report_of(
        options,
        bounds,
        question,
        ranked(records, question, 1) if tightest else records,
        claim,
    )


def report_of(
    options: Options,
    bounds: Sequence[Inequality],
    question: Question,
    records: Records,
    claim: str = "",
) -> Report:
    methods = set(records["method"].tolist())
    used = [bound for bound in bounds if bound.method in methods]
    result = Column(
        "bound"
        if "bound" in records and question.unknown == "deviation"
        else question.unknown,
        "up",
    )
    columns = [Column(question.down), *([Column("method")] if len(used) > 1 else [])]
    pivot = question.columns.size > 1
    if not pivot:
        extras = [
            extra
            for extra in _EXTRAS
            if extra.field in records and np.isfinite(records[extra.field]).any()
        ]
        tiny = question.unknown == "eps" and (records["eps"] < 1e-300).any()
        columns += [
            Column(question.across),
            *extras,
            *([Column("log_eps", "up")] if tiny else []),
        ]
    claim = f"With probability at least 1 - eps, {claim or claim_about_mean(used)}."
    cells = (
        "Each cell is the bound."
        if result.field == "bound"
        else _ANSWERS[question.unknown]
    )
    report = Report(
        records=records,
        heading=[
            wording.title(
                (bound.method for bound in used),
                "one-sided"
                if bounds[0].one_sided
                else wording.sidedness(bounds[0].tail),
            ),
            f"{claim} {cells}" if pivot else claim,
            *wording.assumption_lines(
                (bound.method, bound.conditions) for bound in used
            ),
        ],
        columns=[*columns, result],
        across=question.across if pivot else None,
        explain=lambda: _explained(used, records),
        picture=lambda: picture_of(used, question),
    )
    gate_on(report, options, result.field)
    return report


def gate_on(report: Report, options: Options, field: str) -> None:
    """An upper bound can show that a quantity is small, and never that it is large."""
    options.refuse(
        "at_least",
        "needs a sample: a bound or a deviation can only be gated with --at-most",
    )
    if options.at_most is None:
        return
    if field not in ("bound", "deviation"):
        raise InputError(
            "--at-most gates the deviation or the bound, so it does not go with -x"
        )
    met = report.records[field] <= options.at_most
    report.records["verdict"] = texts(["undecided", "shown"])[met.astype(int)]
    report.passed = bool(met.all())
    where = (
        ""
        if met.size == 1 or report.passed
        else f" in {(~met).sum()} of {met.size} records"
    )
    report.verdict = (
        f"Shown: the {field} is at most {options.at_most:.12g}."
        if report.passed
        else f"Undecided: the {field} is not shown to be at most {options.at_most:.12g}{where}; it takes more samples."
    )


def _explained(bounds: Sequence[Inequality], records: Records) -> list[str]:
    lines = []
    for bound in bounds:
        own = records["method"] == bound.method
        index = int(
            np.argmax(
                own & np.isfinite(records["n"] + records["deviation"])
                if own.sum() > 1
                else own
            )
        )
        n, eps, x = (float(records[name][index]) for name in ("n", "eps", "deviation"))
        level = np.log(bound.sides) - (
            records["log_eps"][index] if "log_eps" in records else np.log(eps)
        )
        result = (
            f"So n = {n:.0f}, eps = {eps!r} and the deviation is {x!r}."
            if np.isfinite(n + x)
            else ""
        )
        lines += wording.explanation(
            bound, {**bound.symbols, "n": n, "x": x, "L": level}, result
        )
    return [*lines, wording.NOTATION]


def picture_of(
    bounds: Sequence[Inequality],
    question: Question,
    references: Sequence[Inequality] = (),
) -> Picture:
    """The answer against the question's rows; a single row is widened to show the trend around it."""
    if question.rows.size == 1 and bounds[0].size_step == 1:
        rows = question.rows[0] * np.geomspace(0.1, 10, 9)
        if question.down == "n":
            rows = np.unique(np.clip(np.round(rows), 1, bounds[0].largest_size))
        question = question._replace(rows=rows)
    question = question._replace(
        rows=np.sort(question.rows),
        columns=question.columns[: max(1, 8 // len(bounds))],
    )
    series = []
    for bound in (*bounds, *references):
        own = question._replace(
            rows=question.rows[
                (question.rows <= bound.largest_size) | (question.down != "n")
            ]
        )
        answers = (
            unknown_of(bound, own) if own.rows.size else np.empty((0, own.columns.size))
        )
        for value, curve in zip(question.columns, answers.T, strict=True):
            label = bound.method if len(bounds) > 1 or references else ""
            label += (
                f" {question.across}={value:g}"
                if question.columns.size > 1 or not label
                else ""
            )
            curve = eps_from_log(curve) if question.unknown == "eps" else curve
            series.append(
                Series(
                    label.strip(),
                    own.rows,
                    curve,
                    "dashed" if bound in references else "line",
                )
            )
    at = (
        f" at {question.across} = {question.columns[0]:g}"
        if question.columns.size == 1
        else ""
    )
    return Picture(series, question.down, question.unknown + at, log_axes=True)
