"""What the regression and k-means reports share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from catoni_cli.commands.loading import PRESENT_ONLY, Matrix
from catoni_cli.commands.options import Options
from catoni_cli.errors import InputError
from catoni_cli.numerics.arrays import Array, floats
from catoni_cli.report.model import Column, Report, Series, records_of

_UNCONVERGED = "the fit did not converge, so its figures may be far from a minimum; try another --loss or fewer columns"


def loss_of(options: Options, other: str) -> Any:
    if options.loss not in (None, "squared", other):
        raise InputError(f"--loss {options.loss}: choose from squared {other}")
    return options.loss or "squared"


def for_every_row(matrix: Matrix, values: Array) -> Array:
    """Values for the complete rows, with a null for each row that was dropped."""
    spread = np.full(matrix.complete.size, np.nan)
    spread[matrix.complete] = values
    return spread


def scatter(groups: Mapping[str, Array], x: Array, y: Array) -> list[Series]:
    """Dots for each group of rows. Far rows are drawn at the edge, or they would squash the rest into a corner."""

    def framed(values: Array) -> Array:
        low, high = np.quantile(values, [0.05, 0.95])
        return (
            floats(np.clip(values, 1.5 * low - high / 2, 1.5 * high - low / 2))
            if low < high
            else values
        )

    framed_x, framed_y = framed(x), framed(y)
    far = (framed_x != x) | (framed_y != y)
    near = [
        Series(name, x[rows & ~far], y[rows & ~far], "dots")
        for name, rows in groups.items()
    ]
    return [*near, Series("far off the edge", framed_x[far], framed_y[far], "far")]


def fit_report(
    subject: str,
    loss: str,
    matrix: Matrix,
    eps: float,
    fields: Mapping[str, Any],
    columns: list[Column],
    *,
    alpha: float,
    converged: bool,
) -> Report:
    n = matrix.n
    assumes = (
        "independent, identically distributed rows; an estimate, with no guarantee"
        + PRESENT_ONLY * bool(matrix.dropped)
    )
    return Report(
        records=records_of(
            {
                "method": f"catoni-{loss}",
                "n": n,
                "eps": eps,
                **fields,
                "assumes": assumes,
                "note": None if converged else _UNCONVERGED,
            }
        ),
        heading=[
            f"{subject}, on {n} rows",
            f"A local minimum of Catoni's estimate of the {loss} loss.",
            f"Assumes {assumes}.",
        ],
        columns=columns,
        warnings=[] if converged else ["Warning: the fit did not converge."],
        explain=lambda: [
            "The fit minimises the root mu of sum phi(alpha (loss_i - mu)) = 0, "
            "where phi(u) = sign(u) log(1 + |u| + u^2/2) "
            f"and alpha = sqrt(2 L/(n v)) = {alpha:.6g}, with L = log(2/{eps!r}) and n = {n}. Unless stated, v is the "
            "variance of the losses with the ceil(L) most extreme at each end clipped.",
            "Source: E. Joly, Minimiser le risque empirique pour des pertes a queue lourde (2014). Its bound "
            "(erm-rate --method heavy) needs a global minimiser and a Lipschitz loss, so it does not cover this fit.",
        ],
    )
