"""Parameter mode: given two of n, eps and the deviation, the records for the third."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from catoni_cli.bounds import Inequality
from catoni_cli.bounds.inequality import eps_from_log
from catoni_cli.commands.flags import (
    check_record_count,
    eps_grid,
    eps_values,
    point_count,
    values_of,
)
from catoni_cli.commands.options import Options
from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import Array, floats, quiet
from catoni_cli.report.model import Records, records_of, texts

_OVERVIEW_SIZES = (1e2, 1e3, 1e4, 1e5, 1e6)
_OVERVIEW_EPS = (0.1, 0.05, 0.01, 1e-3, 1e-6)


class Question(NamedTuple):
    """Two named axes, the first running down a table and the second across, and the unknown."""

    down: str
    rows: Array
    across: str
    columns: Array
    unknown: str


def question_of(
    options: Options, methods: int = 1, sizes: Array | None = None, step: int = 1
) -> Question:
    eps, x = eps_grid(options), options.deviation
    check_record_count(
        point_count(options.n) * point_count(eps) * point_count(x) * methods
    )
    if sizes is None and options.n:
        sizes = values_of(options.n, whole=True)
    if x is None:
        if sizes is not None:
            return Question("n", sizes, "eps", eps_values(options), "deviation")
        levels = values_of(eps) if eps else floats(_OVERVIEW_EPS)
        sizes = np.ceil(floats(_OVERVIEW_SIZES) / step) * step
        if options.population:
            sizes = np.unique(np.minimum(sizes, options.population))
        return Question("n", sizes, "eps", levels, "deviation")
    if sizes is None:
        return Question("deviation", values_of(x), "eps", eps_values(options), "n")
    if eps:
        raise InputError(
            "n, eps and the deviation are all given; leave out the one that you want to know"
        )
    return Question("n", sizes, "deviation", values_of(x), "eps")


def unknown_of(bound: Inequality, question: Question) -> Array:
    """The answers, a row for each of the question's rows. For eps, its logarithm."""
    solve = {
        "deviation": bound.deviation,
        "n": bound.sample_size,
        "eps": bound.log_eps,
    }[question.unknown]
    shape = (question.rows.size, question.columns.size)
    return np.broadcast_to(solve(question.rows[:, None], question.columns), shape)


@quiet
def _fields(
    bound: Inequality, question: Question, with_details: bool
) -> dict[str, Any]:
    answer = unknown_of(bound, question)
    known: dict[str, Any] = {
        question.down: question.rows[:, None],
        question.across: question.columns,
    }
    known[question.unknown] = (
        eps_from_log(answer) if question.unknown == "eps" else answer
    )
    n, eps, x = known["n"], known["eps"], known["deviation"]
    fields = {
        "method": bound.method,
        "n": n,
        "eps": eps,
        "deviation": x,
        "tail": bound.tail,
    }
    fields["vacuous"] = bound.vacuous(x) if question.unknown != "eps" else eps >= 1
    if question.unknown == "eps":
        fields["log_eps"] = answer
    if with_details:
        for name, values in bound.details(
            np.nan_to_num(n, nan=1), np.maximum(eps, 5e-324), x
        ).items():
            fields[name] = np.where(
                np.isnan(answer) | ((eps >= 1) & (name == "distance")), np.nan, values
            )
    return fields | {
        "assumes": bound.conditions,
        "note": _notes(bound, question, answer),
    }


def _notes(bound: Inequality, question: Question, answer: Array) -> Array | None:
    if question.unknown == "eps":
        return np.where(
            answer == -np.inf,
            texts(["so large a deviation is impossible under the assumptions"]),
            texts([None]),
        )
    if not np.isnan(answer).any():
        return None
    if question.unknown == "n":
        notes = texts([f"no n up to {bound.largest_size:g} reaches this deviation"])
    else:
        notes = texts(
            [
                f"no bound at eps = {eps:g} for so small a sample; the smallest n that works is {size:.0f}"
                if size > 0
                else f"no n gives a bound at eps = {eps:g} with these settings"
                for eps, size in zip(
                    question.columns,
                    np.broadcast_to(
                        bound.smallest_size(question.columns), question.columns.shape
                    ),
                    strict=True,
                )
            ]
        )
    return np.where(np.isnan(answer), notes, texts([None]))


def solved(
    bounds: Sequence[Inequality], question: Question, *, with_details: bool = True
) -> Records:
    """Records in the order of the question's rows, then its columns, then the methods."""
    tables = [records_of(_fields(bound, question, with_details)) for bound in bounds]
    names = list(dict.fromkeys(name for table in tables for name in table))
    names.sort(key=lambda name: name in ("assumes", "note"))
    absent = np.full(question.rows.size * question.columns.size, np.nan)
    return {
        name: np.stack([table.get(name, absent) for table in tables], axis=1).ravel()
        for name in names
    }


def ranked(records: Records, question: Question, keep: int | None = None) -> Records:
    """Each cell's methods, tightest first. None of them sees data, so the tightest is a bound too."""
    cells = question.rows.size * question.columns.size
    answers = records[
        "log_eps" if question.unknown == "eps" else question.unknown
    ].reshape(cells, -1)
    order = np.argsort(answers, axis=1, kind="stable")[:, :keep]
    return {
        name: np.take_along_axis(values.reshape(cells, -1), order, axis=1).ravel()
        for name, values in records.items()
    }
