"""catoni fit select"""

import math

from catoni_cli.commands import wording
from catoni_cli.commands.flags import assumptions_of, require_table, single_eps
from catoni_cli.commands.loading import columns_of, matrix_of, table_of
from catoni_cli.commands.options import Options
from catoni_cli.commands.sample_report import (
    BUY_A_GUARANTEE,
    interval_columns,
    interval_picture,
    interval_row,
    missing_words,
)
from catoni_cli.commands.series import Series
from catoni_cli.errors import InputError
from catoni_cli.intervals.method import Level
from catoni_cli.learn.select import Candidate, select
from catoni_cli.reading.cells import listed, quoted
from catoni_cli.report.model import Column, Report, records_from_rows
from catoni_cli.report.rounding import rounded


def run(options: Options) -> Report:
    require_table(options)
    known, eps = assumptions_of(options), single_eps(options)
    with table_of(options, several=True) as table:
        columns = columns_of(table, options, several=True)
        if len(columns) < 2:
            raise InputError(
                "fit select needs at least two columns of numbers; name them with -c"
            )
        matrix = matrix_of(table, options, columns)
    method, candidates = select(
        matrix.kept(), known, eps, maximize=bool(options.maximize)
    )
    n, assumes = (
        matrix.n,
        method.all_assumptions + missing_words(options, matrix.dropped),
    )
    records = records_from_rows(
        [
            interval_row(
                method.method,
                n,
                eps,
                Series(matrix.names[one.position], None, matrix.dropped, None, None),
                one.mean,
                one.interval,
                "both",
            )
            | {
                "selected": one.selected,
                "ruled_out": one.ruled_out,
                "excess": one.excess,
                "assumes": assumes,
                "note": one.interval.note or None,
            }
            for one in candidates
        ]
    )
    goal = "maximising" if options.maximize else "minimising"
    claim = (
        f"With probability at least 1 - {eps!r}, every column's true mean lies between lower and upper, and within "
        "its excess of the best one. The order is only an estimate."
        if method.guaranteed
        else "Estimates with approximate intervals. This is not a guarantee, and no column is ruled out."
    )
    shown = [
        column
        for column in interval_columns(records)
        if column.field not in ("n", "missing")
    ]
    return Report(
        records=records,
        heading=[
            f"Method {method.method}; {goal} the mean over {n} rows, two-sided",
            claim,
            f"Assumes, in each column, {assumes}.",
        ],
        columns=shown
        + [Column("ruled_out"), Column("excess", "up")] * method.guaranteed,
        footer=_outcome(candidates, matrix.names)
        + [BUY_A_GUARANTEE] * (not method.guaranteed),
        explain=lambda: [
            *wording.explanation(
                method, method.numbers(n, Level(eps / len(candidates), 2))
            ),
            f"{wording.NOTATION} The columns share eps equally.",
        ],
        picture=lambda: interval_picture(records, "the true mean"),
    )


def _outcome(candidates: list[Candidate], names: list[str]) -> list[str]:
    best, *others = candidates
    name = quoted(names[best.position])
    if not best.selected:
        return [
            f"A tie: {name} and {quoted(names[others[0].position])} have the same estimate, so none is selected."
        ]
    if best.ruled_out is None:
        return [f"Selected {name}, by its estimate alone."]
    if rivals := [names[one.position] for one in others if not one.ruled_out]:
        within = (
            f" It is within {rounded(best.excess, 'up')} of the best."
            if math.isfinite(best.excess)
            else ""
        )
        return [
            f"Selected {name}, but the data do not rule out {listed(rivals)}.{within}"
        ]
    return [f"Selected {name}; every rival is ruled out."]
