"""catoni fit regress"""

import numpy as np

from catoni_cli.commands.fit_report import fit_report, for_every_row, loss_of, scatter
from catoni_cli.commands.flags import require_table, single_eps, variance_of
from catoni_cli.commands.loading import Progress, columns_of, matrix_of, table_of
from catoni_cli.commands.options import Options
from catoni_cli.errors import InputError
from catoni_cli.learn.regress import Regression, regress
from catoni_cli.numerics.arrays import Array
from catoni_cli.reading.cells import listed
from catoni_cli.report.model import Column, Picture, Report, Series, records_of, texts


def run(options: Options) -> Report:
    require_table(options)
    eps, loss = single_eps(options), loss_of(options, "absolute")
    with table_of(options, several=True) as table:
        if options.target is None:
            raise InputError(
                f"fit regress needs --target, the column to predict; choose from {listed(table.names)}"
            )
        target = table.find(options.target)
        predictors = columns_of(table, options, [target], several=True)
        if target in predictors:
            raise InputError(
                f"the target {table.names[target]!r} cannot also be a predictor; drop it from -c"
            )
        matrix = matrix_of(table, options, [*predictors, target])
    *names, target_name = matrix.names
    *columns, y = matrix.kept()
    x = np.array(columns).T
    with Progress("fitting: step {:.0f}") as progress:
        fit = regress(
            x,
            y,
            loss=loss,
            variance=variance_of(options),
            eps=eps,
            names=names,
            progress=progress,
        )
    fields = {
        "term": texts(["intercept", *names]),
        "coefficient": fit.coefficients,
        "least_squares": fit.least_squares,
    }
    shown = [
        Column("term"),
        Column("coefficient", "nearest"),
        Column("least_squares", "nearest"),
    ]
    report = fit_report(
        f"Regression of {target_name}",
        loss,
        matrix,
        eps,
        fields,
        shown,
        alpha=fit.alpha,
        converged=fit.converged,
    )
    report.footer = [_down_weighted(fit, np.flatnonzero(matrix.complete) + 1)]
    report.picture = lambda: _picture(fit, x, y, matrix.names)
    if options.predictions:
        predicted = fit.predict(np.array(matrix.columns[:-1]).T)
        report.files[options.predictions] = records_of(
            {
                "row": np.arange(1, predicted.size + 1),
                "prediction": predicted,
                "residual": matrix.columns[-1] - predicted,
                "weight": for_every_row(matrix, fit.weights),
            }
        )
    return report


def _down_weighted(fit: Regression, rows: Array) -> str:
    if np.isnan(fit.alpha):
        return "The fit is perfect: every residual is 0, to rounding."
    low = np.flatnonzero(fit.weights < 0.9)
    lowest = [
        f"{rows[index]} ({fit.weights[index]:.2g})"
        for index in low[np.argsort(fit.weights[low])[:5]]
    ]
    return (
        f"Most down-weighted data rows (weight): {', '.join(lowest)}."
        if lowest
        else "No row has a weight below 0.9."
    )


def _picture(fit: Regression, x: Array, y: Array, names: list[str]) -> Picture:
    """Against the predictor if there is only one, else against the prediction."""
    across = x[:, 0] if x.shape[1] == 1 else fit.predict(x)
    dots = scatter({"data": np.ones(y.size, dtype=bool)}, across, y)
    span = np.quantile(np.asarray(dots[0].x), [0, 1])
    if x.shape[1] > 1:
        return Picture([*dots, Series("fit", span, span)], "the prediction", names[-1])
    plain = Series(
        "least squares",
        span,
        fit.least_squares[0] + fit.least_squares[1] * span,
        "dashed",
    )
    return Picture(
        [*dots, plain, Series("fit", span, fit.predict(span[:, None]))],
        names[0],
        names[-1],
    )
