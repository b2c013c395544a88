"""catoni fit kmeans"""

import numpy as np

from catoni_cli.commands.fit_report import fit_report, for_every_row, loss_of, scatter
from catoni_cli.commands.flags import require_table, single_eps, variance_of
from catoni_cli.commands.loading import Progress, columns_of, matrix_of, table_of
from catoni_cli.commands.options import Options
from catoni_cli.errors import InputError
from catoni_cli.learn.kmeans import Clustering, kmeans
from catoni_cli.numerics.arrays import Array
from catoni_cli.report.model import Column, Picture, Report, Series, records_of


def run(options: Options) -> Report:
    require_table(options)
    if options.k is None:
        raise InputError("fit kmeans needs -k, the number of clusters")
    eps, loss = single_eps(options), loss_of(options, "distance")
    with table_of(options, several=True) as table:
        matrix = matrix_of(table, options, columns_of(table, options, several=True))
    if len(set(matrix.names)) < len(matrix.names):
        raise InputError(
            "two of the columns have the same name; rename one, or choose with -c"
        )
    points = np.column_stack(matrix.kept())
    with Progress("fitting: step {:.0f}") as progress:
        fit = kmeans(
            points,
            options.k,
            loss=loss,
            seed=options.seed or 0,
            standardize=bool(options.standardize),
            variance=variance_of(options),
            eps=eps,
            progress=progress,
        )
    centers = {
        f"center.{name}": fit.centers[:, index]
        for index, name in enumerate(matrix.names)
    }
    fields = {"cluster": np.arange(1, options.k + 1), "size": fit.sizes, **centers}
    shown = [
        Column("cluster"),
        Column("size"),
        *(Column(f"center.{name}", "nearest", name) for name in matrix.names),
    ]
    subject = f"The centres of {options.k} cluster{'s' * (options.k > 1)}"
    report = fit_report(
        subject,
        loss,
        matrix,
        eps,
        fields,
        shown,
        alpha=fit.alpha,
        converged=fit.converged,
    )
    report.picture = lambda: _picture(fit, points, matrix.names)
    if options.labels:
        clusters = for_every_row(matrix, fit.labels + 1)
        report.files[options.labels] = records_of(
            {"row": np.arange(1, clusters.size + 1), "cluster": clusters}
        )
    return report


def _picture(fit: Clustering, points: Array, names: list[str]) -> Picture:
    """The first two columns; a single column is drawn against the cluster."""
    flat = len(names) == 1
    heights, levels = (
        (fit.labels + 1, np.arange(1, fit.sizes.size + 1))
        if flat
        else (points[:, 1], fit.centers[:, 1])
    )
    groups = {f"cluster {index + 1}": fit.labels == index for index in range(8)} | {
        "others": fit.labels >= 8
    }
    series = [
        *scatter(groups, points[:, 0], heights),
        Series("centres", fit.centers[:, 0], levels, "marks"),
    ]
    return Picture(series, names[0], "cluster" if flat else names[1])
