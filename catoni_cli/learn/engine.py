"""Minimise Catoni's estimate of a per-row loss. The result is a local minimum, and only an estimate."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.intervals.influence import influence_root, influence_slope
from catoni_cli.learn.scale import ScaleRule
from catoni_cli.model.limits import DEFAULT_EPS, MAX_SCALE
from catoni_cli.numerics.arrays import ULP, Array, floats, quiet, require
from catoni_cli.numerics.unmasked import unmasked_floats

Progress: TypeAlias = Callable[[int], None]

_MAX_STEPS = 1000
_MAX_RENEWALS = 60


class Fit(NamedTuple):
    theta: Array
    losses: Array
    risk: float  # Catoni's estimate of the losses
    alpha: float
    converged: bool = True

    @property
    def weights(self) -> Array:
        """Each row's share in the gradient: 1 for a typical loss, near 0 for an outlying one."""
        return influence_slope(self.alpha * (self.losses - self.risk))


def assess(theta: Array, losses: Array, alpha: float, near: float | None = None) -> Fit:
    finite = np.isfinite(losses).all()
    risk = influence_root(losses, alpha, start=near) if finite else math.inf
    return Fit(theta, losses, risk, alpha)


def require_modest(values: Array) -> None:
    inside = -MAX_SCALE <= values.min(initial=0) <= values.max(initial=0) <= MAX_SCALE
    require(inside, f"a fit needs finite values of size at most {MAX_SCALE:g}")


@quiet
def best_of(candidates: Sequence[tuple[Array, Array]], rule: ScaleRule) -> Fit:
    """The (theta, losses) with the smallest estimate, all judged at one alpha."""
    alpha = max(rule.alpha(losses) for _, losses in candidates)
    return min(
        (assess(theta, losses, alpha) for theta, losses in candidates),
        key=lambda fit: fit.risk,
    )


@quiet
def descend(
    loss: Callable[[Array], Array],
    propose: Callable[[Fit], Array],
    fit: Fit,
    rule: ScaleRule,
    *,
    renew: bool = True,
    tolerance: float = 1e-13,
    steps: int | None = None,
    progress: Progress = lambda step: None,
) -> Fit:
    """Step towards each proposal, as far as lowers the estimate.

    With `renew`, alpha follows the improving fit's losses until it settles, and is then held. The descent
    ends when a step gains less than `tolerance` times the losses' standard deviation.
    """
    for step in range(steps or _MAX_STEPS):
        progress(step)
        direction, before = propose(fit) - fit.theta, fit.risk
        negligible = max(
            tolerance * rule.unit_alpha(fit.losses.size) / fit.alpha,
            8 * ULP * abs(before),
        )
        for halvings in range(40):
            theta = fit.theta + direction / 2**halvings
            trial = assess(theta, loss(theta), fit.alpha, before)
            if trial.risk <= before + negligible:
                fit = trial
                break
        if renew:
            alpha = rule.alpha(fit.losses)
            renew = abs(math.log(alpha / fit.alpha)) > 1e-3 and step < _MAX_RENEWALS
            if renew:
                fit = assess(fit.theta, fit.losses, alpha, fit.risk)
                continue
        if before - fit.risk <= negligible:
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
    from scipy.optimize import minimize

    rule = ScaleRule.of(eps, variance)

    def losses(theta: Array) -> Array:
        return unmasked_floats("losses", loss(theta))

    def propose(fit: Fit) -> Array:
        # Makes the objective free of the loss's units.
        unit = fit.alpha / rule.unit_alpha(fit.losses.size)

        def value(theta: Array) -> float:
            return (assess(theta, losses(theta), fit.alpha).risk - fit.risk) * unit

        def value_and_slope(theta: Array) -> tuple[float, Array]:
            assert gradient is not None
            trial = assess(theta, losses(theta), fit.alpha)
            if math.isinf(trial.risk):
                return 1e10, np.zeros_like(theta)
            weights = trial.weights
            slopes = unmasked_floats("gradients", gradient(theta))
            slopes = slopes.reshape(weights.size, -1)
            slope = weights @ slopes / weights.sum()
            return (trial.risk - fit.risk) * unit, slope * unit

        how: dict[str, Any] = {"method": "L-BFGS-B", "jac": True, "tol": 1e-13}
        if gradient is None:
            options = {"adaptive": fit.theta.size > 2}
            how = {"method": "Nelder-Mead", "tol": 1e-10, "options": options}
        objective = value if gradient is None else value_and_slope
        return floats(minimize(objective, fit.theta, **how).x)

    theta = np.atleast_1d(unmasked_floats("starting values", start))
    first = losses(theta)
    require(
        first.ndim == 1 and first.size > 0 and np.isfinite(first).all(),
        "the loss must give one finite number per row at the start",
    )
    fit = best_of([(theta, first)], rule)
    if np.ptp(first) == 0 and variance is None:  # equal losses say nothing of the scale
        fit = assess(theta, first, rule.unit_alpha(first.size) / (abs(first[0]) or 1.0))
    return descend(losses, propose, fit, rule)
