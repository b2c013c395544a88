"""A regression or a clustering in words, as a table and as a picture."""

from collections.abc import Mapping

import numpy as np

from catoni_cli.analysis.rows.missing import Matrix
from catoni_cli.learn.kmeans import Clustering
from catoni_cli.learn.regress import Regression
from catoni_cli.model.wording import counted
from catoni_cli.numerics.arrays import Array, floats, quiet, texts
from catoni_cli.report.model import (
    Curve,
    Field,
    Heading,
    OwnField,
    Picture,
    Report,
    records_of,
)

_UNCONVERGED = (
    "the fit did not converge, so its figures may be far from a minimum; "
    "try another --loss or fewer columns"
)
_LOW_WEIGHT = 0.9
_CLUSTERS_COLOURED = 8


@quiet
def regression_report(fit: Regression, matrix: Matrix, loss: str, eps: float) -> Report:
    """The matrix's last column is the target."""
    *names, target = matrix.names
    fields: dict[Field, Array] = {
        "term": texts(["intercept", *names]),
        "coefficient": fit.coefficients,
        "least_squares": fit.least_squares,
    }
    report = _fit_report(
        f"The linear fit that predicts {target}", fit, matrix, loss, eps, fields
    )
    report.headings = [
        Heading("term"),
        Heading("coefficient", "nearest"),
        Heading("least_squares", "nearest"),
    ]
    report.terms.insert(0, _down_weighted(fit, np.flatnonzero(matrix.complete) + 1))
    terms = report.terms[1:]
    report.picture = lambda: _line_picture(
        fit, matrix.kept()[:-1].T, matrix.kept()[-1], matrix.names
    )._replace(notes=terms)
    predicted = fit.predict(matrix.cells[:-1].T)
    report.side_records = records_of(
        {
            "row": np.arange(1, predicted.size + 1),
            "prediction": predicted,
            "residual": matrix.cells[-1] - predicted,
            "weight": matrix.for_every_row(fit.weights),
        }
    )
    return report


def clustering_report(fit: Clustering, matrix: Matrix, loss: str, eps: float) -> Report:
    k = fit.sizes.size
    centres = [
        Heading(OwnField(f"center.{name}"), "nearest", name) for name in matrix.names
    ]
    fields: dict[Field, Array] = {"cluster": np.arange(1, k + 1), "size": fit.sizes}
    fields |= {
        centre.field: values
        for centre, values in zip(centres, fit.centers.T, strict=True)
    }
    report = _fit_report(
        f"The centres of {counted(k, 'cluster')}", fit, matrix, loss, eps, fields
    )
    report.headings = [Heading("cluster"), Heading("size"), *centres]
    report.picture = lambda: _cluster_picture(fit, matrix.kept().T, matrix.names)
    clusters = matrix.for_every_row(fit.labels + 1)
    report.side_records = records_of(
        {"row": np.arange(1, clusters.size + 1), "cluster": clusters}
    )
    return report


def _fit_report(
    subject: str,
    fit: Regression | Clustering,
    matrix: Matrix,
    loss: str,
    eps: float,
    fields: Mapping[Field, Array],
) -> Report:
    n = matrix.n
    assumes = f"independent, identically distributed rows; an estimate, with no guarantee{matrix.caveat}"
    note = texts([None if fit.converged else _UNCONVERGED])
    return Report(
        records=records_of(
            {
                "method": f"catoni-{loss}",
                "n": n,
                "eps": eps,
                **fields,
                "assumes": assumes,
                "note": note,
            }
        ),
        answer=[
            f"{subject}, from {counted(n, 'row')}. This is an estimate, with no guarantee."
        ],
        terms=[
            f"Assumes {assumes}.",
            f"Method: a local minimum of Catoni's estimate of the {loss} loss.",
        ],
        headings=[],
        names=matrix.names,
        notices=list(matrix.notices),
        warnings=[] if fit.converged else ["Warning: the fit did not converge."],
        explain=lambda: [
            "Rows with a large loss count for less, so that a few cannot drag the fit.",
            "The fit minimises the root mu of sum phi(alpha (loss_i - mu)) = 0, where "
            "phi(u) = sign(u) log(1 + |u| + u^2/2) and alpha = sqrt(2 L/(n v)) = "
            f"{fit.alpha:.6g}, with L = log(2/{eps!r}) and n = {n}. Unless stated, v is the "
            "variance of the losses with the ceil(L) most extreme at each end clipped.",
            "Source: E. Joly, Minimiser le risque empirique pour des pertes a queue lourde "
            "(2014). Its bound (erm-rate --method heavy) needs a global minimiser and a "
            "Lipschitz loss, so it does not cover this fit.",
        ],
    )


def _down_weighted(fit: Regression, rows: Array) -> str:
    if np.isnan(fit.alpha):
        return "The fit is perfect: every residual is 0, to rounding."
    low = np.flatnonzero(fit.weights < _LOW_WEIGHT)
    if not low.size:
        return f"No row has a weight below {_LOW_WEIGHT}."
    lowest = low[np.argsort(fit.weights[low])[:5]]
    listed = ", ".join(f"{rows[index]} ({fit.weights[index]:.2g})" for index in lowest)
    return f"Most down-weighted data rows (weight): {listed}."


def _scatter(groups: Mapping[str, Array], x: Array, y: Array) -> list[Curve]:
    """Far rows are drawn at the edge, or they would squash the rest into a corner."""

    def framed(values: Array) -> Array:
        low, high = np.quantile(values, [0.05, 0.95])
        margin = (high - low) / 2
        return (
            floats(np.clip(values, low - margin, high + margin)) if margin else values
        )

    framed_x, framed_y = framed(x), framed(y)
    far = (framed_x != x) | (framed_y != y)
    near = [
        Curve(name, x[rows & ~far], y[rows & ~far], "dots")
        for name, rows in groups.items()
    ]
    return [
        *near,
        Curve("far out, moved to the edge", framed_x[far], framed_y[far], "far"),
    ]


def _line_picture(fit: Regression, x: Array, y: Array, names: list[str]) -> Picture:
    """Against the predictor if there is only one, else against the prediction."""
    across = x[:, 0] if x.shape[1] == 1 else fit.predict(x)
    dots = _scatter({"data": np.ones(y.size, dtype=bool)}, across, y)
    near = np.asarray(dots[0].x)
    span = np.quantile(near if near.size else across, [0, 1])
    if x.shape[1] > 1:
        return Picture([*dots, Curve("fit", span, span)], "the prediction", names[-1])
    intercept, slope = fit.least_squares
    plain = Curve("least squares", span, intercept + slope * span, "dashed")
    return Picture(
        [*dots, plain, Curve("fit", span, fit.predict(span[:, None]))],
        names[0],
        names[-1],
    )


def _cluster_picture(fit: Clustering, points: Array, names: list[str]) -> Picture:
    """The first two columns; a single column is drawn against the cluster."""
    if len(names) == 1:
        heights = fit.labels + 1
        levels = np.arange(1, fit.sizes.size + 1)
        name = "cluster"
    else:
        heights, levels, name = points[:, 1], fit.centers[:, 1], names[1]
    groups = {
        f"cluster {index + 1}": fit.labels == index
        for index in range(_CLUSTERS_COLOURED)
    }
    groups["others"] = fit.labels >= _CLUSTERS_COLOURED
    centres = Curve("centres", fit.centers[:, 0], levels, "marks")
    curves = [*_scatter(groups, points[:, 0], heights), centres]
    others = (
        [f"Only 2 of the {len(names)} columns are drawn."] if len(names) > 2 else []
    )
    return Picture(curves, names[0], name, left_out=others)
