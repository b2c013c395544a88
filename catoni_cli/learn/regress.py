"""Linear regression that minimises Catoni's estimate of the squared or absolute residual."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.errors import InputError
from catoni_cli.learn.engine import (
    Fit,
    Progress,
    assess,
    best_of,
    descend,
    require_modest,
)
from catoni_cli.learn.scale import SIZE_FLOOR, ScaleRule
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.numerics.arrays import ULP, Array, floats, quiet, require
from catoni_cli.numerics.blocks import in_parallel, over_blocks
from catoni_cli.reading.arrays import columns_of, matrix_of

_ROWS = 4096


class Regression(NamedTuple):
    """Coefficients are in the data's units, intercept first."""

    coefficients: Array
    least_squares: Array
    weights: Array
    alpha: float  # for losses in the data's units; NaN for a perfect fit
    converged: bool

    def predict(self, x: ArrayLike) -> Array:
        """For rows shaped as in `regress`; with several predictors, a flat array is one row."""
        slopes, rows = self.coefficients[1:], matrix_of(x, gaps=True)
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
    progress: Progress = lambda step: None,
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
    require(len(columns_of(y)) == 1, "y is one column")
    both = matrix_of(x, y)
    x, y = both[:, :-1], both[:, -1]
    require(loss in ("squared", "absolute"), "the loss is squared or absolute")
    require_modest(x)
    require_modest(y)
    require(
        y.size > x.shape[1],
        f"{y.size} rows cannot fix {x.shape[1] + 1} coefficients; add rows or drop predictors",
    )
    design, to_units = _orthonormal(
        x, names or [f"x{index}" for index in range(1, x.shape[1] + 1)]
    )
    origin = float(np.median(y))
    scale = float(np.abs(y - origin).max()) or 1.0
    target = (y - origin) / scale

    def in_units(theta: Array) -> Array:
        coefficients = to_units @ theta * scale
        coefficients[0] += origin
        require(
            np.isfinite(coefficients), "a coefficient overflows; rescale the columns"
        )
        return floats(coefficients)

    plain = target @ design / y.size
    plain += (target - design @ plain) @ design / y.size
    if np.abs(target - design @ plain).max() <= 64 * ULP * (1 + abs(origin) / scale):
        return Regression(
            in_units(plain), in_units(plain), np.ones(y.size), np.nan, True
        )
    power = 2 if loss == "squared" else 1
    rule = ScaleRule.of(eps, variance, scale, power)._replace(floor=SIZE_FLOOR)
    minimise = _squared if loss == "squared" else _absolute
    starts = [plain, _without_extremes(design, target, plain, rule)]
    fit = minimise(design, target, starts, rule, progress)
    return Regression(
        in_units(fit.theta),
        in_units(plain),
        fit.weights,
        float(fit.alpha / np.float64(scale) ** power),
        fit.converged,
    )


def _orthonormal(x: Array, names: Sequence[str]) -> tuple[Array, Array]:
    """Columns of mean square 1 that span the intercept and x, and the map back to coefficients."""
    n, terms = len(x), x.shape[1] + 1
    design = np.ones((n, terms), order="F")
    in_parallel(
        lambda start: np.copyto(
            design[start : start + _ROWS, 1:], x[start : start + _ROWS]
        ),
        range(0, n, _ROWS),
    )
    centre, spread = design[:, 1:].mean(axis=0), np.ptp(design[:, 1:], axis=0)
    if constant := [
        name for name, width in zip(names, spread, strict=True) if width == 0
    ]:
        raise InputError(
            f"the predictor {', '.join(map(repr, constant))} is constant, like the intercept; drop it"
        )
    design[:, 1:] -= centre
    design[:, 1:] /= spread
    triangles = over_blocks(
        lambda rows: np.linalg.qr(rows, mode="r"), design, max(1024, 4 * terms)
    )
    triangle = np.linalg.qr(np.vstack(triangles), mode="r")
    lengths = np.linalg.norm(triangle, axis=0)
    _, singular, directions = np.linalg.svd(triangle / lengths)
    # A column far from zero carries fewer digits, so a dependence shows only to that many.
    offsets = np.abs(centre) / spread * np.sqrt(n) / lengths[1:]
    noise = max(1e-9, 16 * ULP * float(offsets.max(initial=0)))
    if singular[-1] < noise:
        involved = np.abs(directions[singular < noise]).max(axis=0)[1:] > 1e-4
        listed = ", ".join(
            repr(name) for name, used in zip(names, involved, strict=True) if used
        )
        raise InputError(f"the predictors {listed} are collinear; drop one of them")
    whiten = np.linalg.inv(triangle) * np.sqrt(n)
    over_blocks(lambda rows: np.copyto(rows, rows @ whiten), design, _ROWS)
    to_units = whiten / np.r_[1, spread][:, None]
    to_units[0] -= centre @ to_units[1:]
    return design, to_units


def _without_extremes(
    design: Array, target: Array, plain: Array, rule: ScaleRule
) -> Array:
    """A second start: least squares can pass through a far row, and then no residual gives it away."""
    n, count = target.size, max(rule.clip_count(target.size), 1)
    leverage = np.einsum("ij,ij->i", design, design)
    weights = np.ones(n)
    for size in (leverage, np.abs(target)):
        weights[np.argpartition(size, -count)[-count:]] = 0
    if weights.sum() < 2 * design.shape[1]:
        return plain
    return _newton_step(design, weights, weights * target)


def _newton_step(design: Array, curvatures: Array, pulls: Array) -> Array:
    def gram(start: int) -> Array:
        rows = design[start : start + _ROWS]
        return floats((rows.T * curvatures[start : start + _ROWS]) @ rows)

    hessian = np.sum(in_parallel(gram, range(0, len(design), _ROWS)), axis=0)
    return floats(np.linalg.lstsq(hessian, pulls @ design, rcond=1e-15)[0])


def _squared(
    design: Array,
    target: Array,
    starts: list[Array],
    rule: ScaleRule,
    progress: Progress,
) -> Fit:
    def loss(theta: Array) -> Array:
        return floats(np.square(target - design @ theta))

    def reweighted(fit: Fit) -> Array:
        weights = fit.weights
        pulls = weights * (target - design @ fit.theta)
        return floats(fit.theta + _newton_step(design, weights, pulls))

    first = best_of([(theta, loss(theta)) for theta in starts], rule)
    return descend(loss, reweighted, first, rule, progress=progress)


def _absolute(
    design: Array,
    target: Array,
    starts: list[Array],
    rule: ScaleRule,
    progress: Progress,
) -> Fit:
    """Newton's method on sqrt(r^2 + d^2), as d shrinks to nothing."""

    def smoothed(
        blur: float,
    ) -> tuple[Callable[[Array], Array], Callable[[Fit], Array]]:
        def loss(theta: Array) -> Array:
            return floats(np.sqrt(np.square(target - design @ theta) + blur**2))

        def newton(fit: Fit) -> Array:
            slopes = fit.weights
            weights = slopes / fit.losses
            # Between two kinks the loss is flat, and only phi bends: |phi''| <= phi' sqrt(1 - phi'^2).
            bends = fit.alpha * slopes * np.sqrt(np.maximum(1 - slopes * slopes, 1e-8))
            curvatures = weights * (blur / fit.losses) ** 2 + bends
            pulls = weights * (target - design @ fit.theta)
            return floats(fit.theta + _newton_step(design, curvatures, pulls))

        return loss, newton

    exact = smoothed(0.0)[0]
    fit = best_of([(theta, exact(theta)) for theta in starts], rule)
    # In a large sample, the last digits of the fit are far below its statistical error.
    for stage in range(1, 10 if target.size <= 100_000 else 4):
        blur = max(float(np.median(exact(fit.theta))), 1e-30) * 10.0**-stage
        loss, newton = smoothed(blur)
        fit = assess(fit.theta, loss(fit.theta), fit.alpha)
        tolerance = max(1e-2 * 10.0**-stage / target.size, 1e-11)
        fit = descend(
            loss,
            newton,
            fit,
            rule,
            renew=stage < 3,
            tolerance=tolerance,
            progress=progress,
        )
    return fit
