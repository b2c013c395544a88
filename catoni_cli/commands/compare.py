"""catoni compare"""

from collections.abc import Sequence

import numpy as np

from catoni_cli.bounds import Assumptions, Inequality, allowed_bounds
from catoni_cli.bounds.inequality import eps_from_log
from catoni_cli.bounds.references import Floor, NormalApproximation
from catoni_cli.commands.flags import assumptions_of, has_sample
from catoni_cli.commands.options import GATES, VARIANCE, Options
from catoni_cli.commands.parameter_report import claim_about_mean, picture_of, report_of
from catoni_cli.commands.questions import (
    Question,
    question_of,
    ranked,
    solved,
    unknown_of,
)
from catoni_cli.errors import InputError
from catoni_cli.report.model import Records, Report, records_of
from catoni_cli.report.rounding import rounded

_FLOOR = "floor: a two-point law that meets the assumptions does this badly, so no bound on the sample mean beats it."
_NORMAL = "normal (approximate): the central limit theorem at the largest variance allowed. It is no guarantee."
_CATONI = "catoni and sharp are about Catoni's estimate, not the sample mean, so they may pass the floor."


def run(options: Options) -> Report:
    options.refuse(
        GATES,
        "does not go with compare, since a method must be chosen before looking; use mean",
    )
    sample, known = has_sample(options), assumptions_of(options)
    return _of_sample(options, known) if sample else _of_parameters(options, known)


def _of_parameters(options: Options, known: Assumptions) -> Report:
    options.refuse(
        "moment kurtosis",
        "needs a sample, since its interval's width depends on the data",
    )
    if known.law:
        options.refuse(
            f"range {VARIANCE} bound", "does not go with --dist, which fixes it"
        )
    tail = options.tail or "both"
    bounds = allowed_bounds(known, tail)
    if not bounds:
        raise InputError(
            "compare needs an assumption: a finite --range A:B, a variance (with a --bound, if known) or --dist"
        )
    question = question_of(options, len(bounds), step=bounds[0].size_step)
    records = ranked(solved(bounds, question, with_details=False), question)
    references = {
        "floor": Floor.given(known, tail),
        f"approx_{question.unknown}": NormalApproximation.given(known, tail),
    }
    records["floor"] = records["approx_deviation"] = np.full(records["n"].size, np.nan)
    for field, reference in references.items():
        if reference:
            largest = reference.largest_size if question.down == "n" else np.inf
            values = unknown_of(
                reference, question._replace(rows=np.minimum(question.rows, largest))
            )
            values = np.where(question.rows[:, None] > largest, np.nan, values)
            records[field] = np.repeat(
                eps_from_log(values) if question.unknown == "eps" else values,
                len(bounds),
            )
    report = report_of(
        options, bounds, question, records, claim_about_mean(bounds[-1:])
    )
    report.shown = _with_reference_rows(records, question, len(bounds))
    report.footer = (
        [_FLOOR] * bool(references["floor"])
        + [_NORMAL]
        + [_CATONI] * (known.law is None)
    )
    report.picture = lambda: picture_of(
        _leading(bounds), question, [references["floor"]] if references["floor"] else []
    )
    return report


def _leading(bounds: Sequence[Inequality]) -> list[Inequality]:
    """The curves worth drawing: the variants left out lie almost on top of those kept."""
    return [
        bound
        for bound in bounds
        if bound.method not in ("bernstein", "explicit", "catoni")
    ]


def _with_reference_rows(records: Records, question: Question, methods: int) -> Records:
    """The table's rows: after each cell's bounds come its floor and its approximation."""
    cells = {name: values.reshape(-1, methods) for name, values in records.items()}
    for label, field in (
        ("floor", "floor"),
        ("normal (approximate)", f"approx_{question.unknown}"),
    ):
        if field in records and np.isfinite(records[field]).any():
            own = {name: values[:, 0] for name, values in cells.items()}
            if field == "floor":  # the table rounds up, which a floor must not be
                own[field] = np.array(
                    [
                        float(rounded(value, "down")) if value > 0 else value
                        for value in own[field].tolist()
                    ]
                )
            row = records_of(
                own
                | {
                    "method": label,
                    question.unknown: own[field],
                    "vacuous": False,
                    "note": None,
                }
            )
            if "log_eps" in row:
                row["log_eps"] = np.full_like(row["log_eps"], np.nan)
            cells = {
                name: np.column_stack([values, row[name]])
                for name, values in cells.items()
            }
    return {name: values.ravel() for name, values in cells.items()}


def _of_sample(options: Options, known: Assumptions) -> Report:
    from catoni_cli.commands.sample_report import intervals_report
    from catoni_cli.intervals.approximate import PluginCatoni, Student
    from catoni_cli.intervals.choice import allowed_methods

    if options.missing == "worst":
        options.refuse(
            "kurtosis",
            "does not go with --missing worst, which would change the kurtosis",
        )
    methods = [*(allowed_methods(known) or [PluginCatoni(known)]), Student(known)]
    report = intervals_report(options, known, methods)
    records = report.records
    lower, upper = (
        np.where(np.isnan(records[end]), records["mean"], records[end])
        for end in ("lower", "upper")
    )
    widths = np.where(
        np.isnan(records["lower"]) & np.isnan(records["upper"]), np.inf, upper - lower
    )
    order = np.lexsort((widths, np.arange(widths.size) // len(methods)))
    records.update({name: values[order] for name, values in records.items()})
    report.shown = dict(records)
    if methods[
        0
    ].guaranteed:  # one pair of columns keeps the table narrow; the row's name marks the approximation
        student = records["method"] == Student.method
        report.shown["method"] = np.where(
            student, "student (approximate)", records["method"]
        )
        for end in ("lower", "upper"):
            report.shown[end] = np.where(
                student, records[f"approx_{end}"], records[end]
            )
        report.columns = [
            column
            for column in report.columns
            if not column.field.startswith("approx_")
        ]
    return report
