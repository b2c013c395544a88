"""The descent that every robust fit uses: minimise Catoni's estimate of a per-row loss.

A parameter theta gives each row a loss. Catoni's estimate of their mean, called the
risk, is the mu that solves sum phi(alpha (loss - mu)) = 0. The influence function phi
grows only logarithmically, so losses further than about 1 / alpha from mu count for
little. A `ScaleRule` chooses alpha.

`descend` takes a model's own way of proposing steps, and `minimise_catoni` is the public
version for any loss. The result is a local minimum, and comes with no guarantee.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.intervals.influence import influence_root, influence_slope
from catoni_cli.learn.scale import ScaleRule
from catoni_cli.model.supported_ranges import DEFAULT_EPS, MAX_SCALE
from catoni_cli.numerics.arrays import ULP, Array, floats, quiet, require

# Called with the number of each step, so that a command can show its progress.
ProgressCallback: TypeAlias = Callable[[int], None]

_MAX_STEPS = 1000
# After this many steps alpha is held even if it has not settled, so the descent can end.
_MAX_ALPHA_UPDATES = 60
_MAX_STEP_HALVINGS = 40


class Fit(NamedTuple):
    """A parameter theta, its loss on each row, and their robust mean at scale alpha."""

    theta: Array
    losses: Array
    risk: float  # Catoni's estimate of the mean loss
    alpha: float
    converged: bool = True  # False if the descent ran out of steps

    @property
    def weights(self) -> Array:
        """Each row's weight in the gradient: 1 for a typical loss, near 0 for an outlying one."""
        return influence_slope(self.alpha * (self.losses - self.risk))


def evaluate_fit(
    theta: Array, losses: Array, alpha: float, risk_guess: float | None = None
) -> Fit:
    """Compute the risk of theta from its losses. It is infinite unless all are finite."""
    finite = np.isfinite(losses).all()
    risk = influence_root(losses, alpha, start=risk_guess) if finite else math.inf
    return Fit(theta, losses, risk, alpha)


def require_moderate_values(values: Array) -> None:
    """Refuse data that are not finite, or so large that their squares could overflow."""
    in_range = -MAX_SCALE <= values.min(initial=0) <= values.max(initial=0) <= MAX_SCALE
    require(in_range, f"a fit needs finite values of size at most {MAX_SCALE:g}")


@quiet
def best_fit(candidates: Sequence[tuple[Array, Array]], rule: ScaleRule) -> Fit:
    """The fit with the smallest risk, among candidate pairs of (theta, losses).

    Risks are comparable only at a common alpha, so all use the largest of their alphas.
    """
    alpha = max(rule.alpha(losses) for _, losses in candidates)
    return min(
        (evaluate_fit(theta, losses, alpha) for theta, losses in candidates),
        key=lambda fit: fit.risk,
    )


@quiet
def descend(
    loss: Callable[[Array], Array],
    propose: Callable[[Fit], Array],
    fit: Fit,
    rule: ScaleRule,
    *,
    adapt_alpha: bool = True,
    tolerance: float = 1e-13,
    steps: int | None = None,
    progress: ProgressCallback = lambda step: None,
) -> Fit:
    """Improve `fit` step by step, until its risk stops falling.

    Args:
        loss: from theta, one loss for each row.
        propose: from the current fit, the theta to move towards.
        fit: the starting point.
        rule: chooses alpha from the losses.
        adapt_alpha: recompute alpha after each step until it settles, and then hold it.
        tolerance: stop once a step gains less than this many standard deviations of
            the losses.
        steps: the most steps to take, if not the default.
        progress: called with the number of each step.
    """
    for step in range(steps or _MAX_STEPS):
        progress(step)
        direction = propose(fit) - fit.theta
        previous_risk = fit.risk
        # unit_alpha / alpha is the standard deviation that alpha was chosen for. A gain
        # within the rounding error of the risk is negligible too.
        negligible = max(
            tolerance * rule.unit_alpha(fit.losses.size) / fit.alpha,
            8 * ULP * abs(previous_risk),
        )
        # Backtracking line search: halve the step until the risk does not rise.
        for halvings in range(_MAX_STEP_HALVINGS):
            theta = fit.theta + direction / 2**halvings
            trial = evaluate_fit(theta, loss(theta), fit.alpha, previous_risk)
            if trial.risk <= previous_risk + negligible:
                fit = trial
                break
        if adapt_alpha:
            alpha = rule.alpha(fit.losses)
            alpha_moved = abs(math.log(alpha / fit.alpha)) > 1e-3
            adapt_alpha = alpha_moved and step < _MAX_ALPHA_UPDATES
            if adapt_alpha:
                fit = evaluate_fit(fit.theta, fit.losses, alpha, fit.risk)
                continue  # risks at different alphas say nothing of convergence
        if previous_risk - fit.risk <= negligible:
            return fit
    return fit._replace(converged=False)


def minimise_catoni(
    loss: Callable[[Array], ArrayLike],
    start: ArrayLike,
    gradient: Callable[[Array], ArrayLike] | None = None,
    *,
    variance: float | None = None,
    eps: float = DEFAULT_EPS,
) -> Fit:
    """A local minimiser of Catoni's estimate of a loss. It comes with no guarantee.

    Args:
        loss: from theta, one loss for each row.
        start: a first guess at theta.
        gradient: from theta, a row of derivatives for each loss; else a simplex search is used.
        variance: a bound on the losses' variance; estimated if absent.
        eps: a smaller one down-weights large losses more.

    >>> data = np.r_[2 + np.sin(np.arange(99)), 500]
    >>> minimise_catoni(lambda theta: (data - theta) ** 2, 0).theta.round(1)
    array([2.])
    """
    # Imported here because SciPy would slow the start-up of every command.
    from scipy.optimize import minimize

    rule = ScaleRule.from_variance(eps, variance)

    def losses(theta: Array) -> Array:
        return floats(loss(theta))

    def propose(fit: Fit) -> Array:
        """The theta at which SciPy's optimiser stops, with alpha held fixed."""
        # The objective is the change in risk, in standard deviations of the losses, so
        # that the tolerances below do not depend on the loss's units.
        inverse_sd = fit.alpha / rule.unit_alpha(fit.losses.size)

        def objective(theta: Array) -> float:
            trial = evaluate_fit(theta, losses(theta), fit.alpha)
            return (trial.risk - fit.risk) * inverse_sd

        def objective_and_gradient(theta: Array) -> tuple[float, Array]:
            """The objective and its gradient together, as L-BFGS-B takes them."""
            assert gradient is not None
            trial = evaluate_fit(theta, losses(theta), fit.alpha)
            if math.isinf(trial.risk):
                # A large finite value sends the line search back.
                return 1e10, np.zeros_like(theta)
            weights = trial.weights
            row_gradients = floats(gradient(theta))
            row_gradients = row_gradients.reshape(weights.size, -1)  # (rows, theta)
            # Differentiating the equation for the risk gives this weighted mean.
            risk_gradient = weights @ row_gradients / weights.sum()
            return (trial.risk - fit.risk) * inverse_sd, risk_gradient * inverse_sd

        settings: dict[str, Any] = {"method": "L-BFGS-B", "jac": True, "tol": 1e-13}
        if gradient is None:
            options = {"adaptive": fit.theta.size > 2}
            settings = {"method": "Nelder-Mead", "tol": 1e-10, "options": options}
        function = objective if gradient is None else objective_and_gradient
        return floats(minimize(function, fit.theta, **settings).x)

    theta = np.atleast_1d(floats(start))
    require(theta.ndim == 1, "the start must be one number, or a list of numbers")
    start_losses = losses(theta)
    require(
        start_losses.ndim == 1
        and start_losses.size > 0
        and np.isfinite(start_losses).all(),
        "the loss must give one finite number per row at the start",
    )
    fit = best_fit([(theta, start_losses)], rule)
    if np.ptp(start_losses) == 0 and variance is None:
        # Equal losses say nothing of the spread, so their size stands in for it.
        sd = abs(start_losses[0]) or 1.0
        fit = evaluate_fit(theta, start_losses, rule.unit_alpha(start_losses.size) / sd)
    return descend(losses, propose, fit, rule)
