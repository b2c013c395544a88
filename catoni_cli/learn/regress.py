"""Robust linear regression: minimise Catoni's estimate of the mean loss.

A row's loss is its squared or absolute residual. Catoni's estimate, at the scale alpha,
down-weights unusually large losses, so a few outliers cannot tilt the line.

The fit works on a rescaled problem. `design` has the shape (rows, terms), and its
orthogonal columns span the intercept and the predictors. `target` is y, centred and
scaled to at most 1, and `theta` holds the coefficients of `design`. The result is a local
minimum, and comes with no guarantee.
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.errors import InputError
from catoni_cli.learn.engine import (
    Fit,
    ProgressCallback,
    best_fit,
    descend,
    evaluate_fit,
    require_moderate_values,
)
from catoni_cli.learn.scale import NONNEGATIVE_LOSS_SD_FLOOR, ScaleRule
from catoni_cli.model.supported_ranges import DEFAULT_EPS
from catoni_cli.numerics.arrays import ULP, Array, floats, quiet, require
from catoni_cli.numerics.blocks import map_blocks, parallel_map
from catoni_cli.reading.arrays import read_matrix, split_into_columns

# Rows are processed in blocks of this many, which can run on several threads.
_BLOCK_ROWS = 4096


class Regression(NamedTuple):
    """The result of `regress`. Coefficients are in the data's units, intercept first."""

    coefficients: Array
    least_squares: Array  # the ordinary fit's coefficients, for comparison
    weights: Array  # for each row: 1 if it is typical, and near 0 if it is an outlier
    alpha: float  # the scale for losses in the data's units; NaN for a perfect fit
    converged: bool

    def predict(self, x: ArrayLike) -> Array:
        """The fitted value for each row of x, which is shaped as in `regress`.

        With several predictors, a flat array is taken as one row.
        """
        slopes, rows = self.coefficients[1:], read_matrix(x, allow_missing=True)
        if slopes.size > 1 and rows.shape == (slopes.size, 1):
            rows = rows[:, 0]
        require(rows.shape[-1] == slopes.size, "x needs a column for each predictor")
        return floats(self.coefficients[0] + rows @ slopes)


@quiet
def regress(
    x: ArrayLike,
    y: ArrayLike,
    *,
    loss: Literal["squared", "absolute"] = "squared",
    variance: float | None = None,
    eps: float = DEFAULT_EPS,
    names: Sequence[str] | None = None,
    progress: ProgressCallback = lambda step: None,
) -> Regression:
    """A line that minimises Catoni's estimate of the loss. It comes with no guarantee.

    Args:
        x: a column for each predictor, in any form that `Observations` takes.
        y: the target.
        loss: "squared" aims at the mean, and "absolute" at the median.
        variance: a bound on the loss's variance; estimated if absent.
        eps: a smaller one down-weights large losses more.
        names: the predictors', for messages.
        progress: called with the number of each step.

    >>> x = np.arange(100.0)
    >>> y = np.where(x == 70, 1e4, 1 + 2 * x + np.sin(x))
    >>> fit = regress(x, y)
    >>> float(fit.coefficients[1].round(1)), float(fit.least_squares[1].round(1))
    (2.0, 4.4)
    """
    require(len(split_into_columns(y)) == 1, "y must be one column")
    columns = read_matrix(x, y)
    x, y = columns[:, :-1], columns[:, -1]
    require(loss in ("squared", "absolute"), "the loss must be squared or absolute")
    require_moderate_values(x)
    require_moderate_values(y)
    require(
        y.size > x.shape[1],
        f"{y.size} rows cannot determine {x.shape[1] + 1} coefficients; add rows or drop predictors",
    )
    design, to_coefficients = _orthogonal_design(
        x, names or [f"x{index}" for index in range(1, x.shape[1] + 1)]
    )
    origin = float(np.median(y))
    scale = float(np.abs(y - origin).max()) or 1.0
    target = (y - origin) / scale

    def in_data_units(theta: Array) -> Array:
        """The intercept and slopes for the original x and y."""
        coefficients = to_coefficients @ theta * scale
        coefficients[0] += origin
        require(
            np.isfinite(coefficients), "a coefficient overflows; rescale the columns"
        )
        return floats(coefficients)

    # With orthogonal columns, least squares is a projection. Projecting the residuals
    # once more corrects its rounding error.
    least_squares = target @ design / y.size
    least_squares += (target - design @ least_squares) @ design / y.size
    rounding_error = 64 * ULP * (1 + abs(origin) / scale)
    if np.abs(target - design @ least_squares).max() <= rounding_error:
        # A perfect fit, such as y = 2 x, has no losses from which to choose alpha.
        return Regression(
            coefficients=in_data_units(least_squares),
            least_squares=in_data_units(least_squares),
            weights=np.ones(y.size),
            alpha=np.nan,
            converged=True,
        )
    power = 2 if loss == "squared" else 1
    rule = ScaleRule.from_variance(eps, variance, scale, power)
    rule = rule._replace(sd_floor=NONNEGATIVE_LOSS_SD_FLOOR)
    minimise = _minimise_squared_loss if loss == "squared" else _minimise_absolute_loss
    starts = [least_squares, _fit_without_extremes(design, target, least_squares, rule)]
    fit = minimise(design, target, starts, rule, progress)
    return Regression(
        in_data_units(fit.theta),
        in_data_units(least_squares),
        fit.weights,
        float(fit.alpha / np.float64(scale) ** power),
        fit.converged,
    )


def _orthogonal_design(x: Array, names: Sequence[str]) -> tuple[Array, Array]:
    """Orthogonal columns of mean square 1 that span the intercept and the predictors.

    Returns them, and the (terms, terms) matrix that turns their coefficients into an
    intercept and slopes for x. Constant and collinear predictors are refused by name.
    """
    n, terms = len(x), x.shape[1] + 1
    design = np.ones((n, terms), order="F")

    def copy_block(start: int) -> None:
        rows = slice(start, start + _BLOCK_ROWS)
        np.copyto(design[rows, 1:], x[rows])

    parallel_map(copy_block, range(0, n, _BLOCK_ROWS))
    means, widths = design[:, 1:].mean(axis=0), np.ptp(design[:, 1:], axis=0)
    if constant := [
        name for name, width in zip(names, widths, strict=True) if width == 0
    ]:
        raise InputError(
            f"the predictor {', '.join(map(repr, constant))} is constant, like the intercept; drop it"
        )
    design[:, 1:] -= means
    design[:, 1:] /= widths
    # The R of design = QR, found block by block: the blocks' Rs, stacked, have the same R.
    block_factors = map_blocks(
        lambda rows: np.linalg.qr(rows, mode="r"), design, max(1024, 4 * terms)
    )
    r_factor = floats(np.linalg.qr(np.vstack(block_factors), mode="r"))
    _refuse_collinear(r_factor, np.abs(means) / widths * np.sqrt(n), names)
    # Replace the design by sqrt(n) Q, in place.
    whitening = np.linalg.inv(r_factor) * np.sqrt(n)
    map_blocks(lambda rows: np.copyto(rows, rows @ whitening), design, _BLOCK_ROWS)
    # Undo the division by the widths, and then the centring, which moves the intercept.
    to_coefficients = whitening / np.r_[1, widths][:, None]
    to_coefficients[0] -= means @ to_coefficients[1:]
    return design, to_coefficients


def _refuse_collinear(
    r_factor: Array, offset_norms: Array, names: Sequence[str]
) -> None:
    """Refuse predictors that are linearly dependent, to within their rounding error.

    `r_factor` is the R of the centred design's QR decomposition, intercept first.
    `offset_norms` has the norm of the constant that centring took from each predictor.
    """
    column_norms = np.linalg.norm(r_factor, axis=0)
    _, singular_values, directions = np.linalg.svd(r_factor / column_norms)
    # A column far from zero carries fewer digits, so a dependence shows only to that
    # many. For u in [0, 1], the columns u and 1e9 + u agree only to about 1e-7.
    relative_offsets = offset_norms / column_norms[1:]
    noise = max(1e-9, 16 * ULP * float(relative_offsets.max(initial=0)))
    if singular_values[-1] < noise:
        # Name the predictors that have a visible part in a combination that vanishes.
        null_directions = directions[singular_values < noise]
        involved = np.abs(null_directions).max(axis=0)[1:] > 1e-4
        listed = ", ".join(
            repr(name) for name, used in zip(names, involved, strict=True) if used
        )
        raise InputError(f"the predictors {listed} are collinear; drop one of them")


def _fit_without_extremes(
    design: Array, target: Array, least_squares: Array, rule: ScaleRule
) -> Array:
    """Least squares, leaving out the rows with the most extreme predictors or targets.

    This is a second starting point. Ordinary least squares can pass through a far row,
    such as (10000, 0) beside a cloud near the origin, and no residual then gives it away.
    """
    n, count = target.size, max(rule.clip_count(target.size), 1)
    leverage = np.einsum("ij,ij->i", design, design)
    weights = np.ones(n)
    for extremeness in (leverage, np.abs(target)):
        weights[np.argpartition(extremeness, -count)[-count:]] = 0
    if weights.sum() < 2 * design.shape[1]:  # too few rows are left to fit
        return least_squares
    return _newton_step(design, weights, weights * target)


def _newton_step(design: Array, curvatures: Array, weighted_residuals: Array) -> Array:
    """Solve (D' diag(curvatures) D) step = D' weighted_residuals, where D is the design.

    Both arrays have an entry for each row. When the curvatures are the residuals' weights,
    this is weighted least squares.
    """

    def block_hessian(start: int) -> Array:
        rows = design[start : start + _BLOCK_ROWS]
        return floats((rows.T * curvatures[start : start + _BLOCK_ROWS]) @ rows)

    hessian = np.sum(
        parallel_map(block_hessian, range(0, len(design), _BLOCK_ROWS)), axis=0
    )
    return floats(np.linalg.lstsq(hessian, weighted_residuals @ design, rcond=1e-15)[0])


def _minimise_squared_loss(
    design: Array,
    target: Array,
    starts: list[Array],
    rule: ScaleRule,
    progress: ProgressCallback,
) -> Fit:
    """Fit the squared residual by iteratively reweighted least squares."""

    def loss(theta: Array) -> Array:
        return floats(np.square(target - design @ theta))

    def reweighted_least_squares(fit: Fit) -> Array:
        weights = fit.weights
        weighted_residuals = weights * (target - design @ fit.theta)
        return floats(fit.theta + _newton_step(design, weights, weighted_residuals))

    start = best_fit([(theta, loss(theta)) for theta in starts], rule)
    return descend(loss, reweighted_least_squares, start, rule, progress=progress)


def _minimise_absolute_loss(
    design: Array,
    target: Array,
    starts: list[Array],
    rule: ScaleRule,
    progress: ProgressCallback,
) -> Fit:
    """Fit the absolute residual r, by Newton's method on smoothed versions of it.

    |r| has a kink at 0, so each stage minimises sqrt(r^2 + smoothing^2) instead, from
    the last stage's fit and with about a tenth of its smoothing.
    """

    def smoothed(
        smoothing: float,
    ) -> tuple[Callable[[Array], Array], Callable[[Fit], Array]]:
        """The smoothed loss, and the Newton proposal for it, as `descend` takes them."""

        def loss(theta: Array) -> Array:
            return floats(np.sqrt(np.square(target - design @ theta) + smoothing**2))

        def newton_proposal(fit: Fit) -> Array:
            """The theta after one Newton step on the risk of the smoothed loss."""
            slopes = fit.weights  # phi', where phi is the estimate's influence function
            weights = slopes / fit.losses
            # Between two kinks the loss is linear, so only phi gives any curvature. Use
            # its bound |phi''| <= phi' sqrt(1 - phi'^2), kept above 0.
            phi_curvatures = (
                fit.alpha * slopes * np.sqrt(np.maximum(1 - slopes * slopes, 1e-8))
            )
            curvatures = weights * (smoothing / fit.losses) ** 2 + phi_curvatures
            weighted_residuals = weights * (target - design @ fit.theta)
            return floats(
                fit.theta + _newton_step(design, curvatures, weighted_residuals)
            )

        return loss, newton_proposal

    absolute_loss, _ = smoothed(0.0)
    fit = best_fit([(theta, absolute_loss(theta)) for theta in starts], rule)
    # In a large sample, the last digits of the fit are far below its statistical error.
    stage_count = 9 if target.size <= 100_000 else 3
    for stage in range(1, stage_count + 1):
        typical_residual = max(float(np.median(absolute_loss(fit.theta))), 1e-30)
        smoothing = typical_residual * 10.0**-stage
        loss, newton_proposal = smoothed(smoothing)
        fit = evaluate_fit(fit.theta, loss(fit.theta), fit.alpha)
        # A rough stage needs only a rough minimum.
        tolerance = max(1e-2 * 10.0**-stage / target.size, 1e-11)
        fit = descend(
            loss,
            newton_proposal,
            fit,
            rule,
            adapt_alpha=stage < 3,
            tolerance=tolerance,
            progress=progress,
        )
    return fit
