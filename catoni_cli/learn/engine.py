"""Minimise Catoni's estimate of a per-row loss. The result is a local minimum, and only an estimate."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.bounds.inequality import log_level
from catoni_cli.errors import DEFAULT_EPS
from catoni_cli.intervals.influence import influence_root, influence_slope
from catoni_cli.numerics.arrays import ULP, Array, floats, quiet, require, require_scale

Progress: TypeAlias = Callable[[int], None]

_MAX_STEPS = 1000
_MAX_RENEWALS = 100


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


def clip_count(n: int, eps: float) -> int:
    return min(math.ceil(log_level(eps, 2)), n // 3)


def clipped_sd(losses: Array, eps: float) -> float:
    """The standard deviation once the ceil(L) largest losses are lowered to the next one."""
    rank = losses.size - 1 - clip_count(losses.size, eps)
    clipped = np.minimum(losses, np.partition(losses, rank)[rank])
    spread = float(np.ptp(clipped))
    return spread * float(np.std(clipped / spread)) if spread > 0 else 0.0


def scale_for(sd: float, n: int, eps: float) -> float:
    """alpha = sqrt(2 L / (n v))."""
    return math.sqrt(2 * float(log_level(eps, 2)) / n) / sd


def assess(theta: Array, losses: Array, alpha: float, near: float | None = None) -> Fit:
    risk = influence_root(losses, alpha, start=near) if np.isfinite(losses).all() else math.inf
    return Fit(theta, losses, risk, alpha)


def _working_sd(losses: Array, eps: float) -> float:
    # With all but a few losses equal, a tiny share of the largest one stands in.
    return max(clipped_sd(losses, eps), 1e-100 * float(np.abs(losses).max())) or 1.0


@quiet
def best_of(candidates: Sequence[tuple[Array, Array]], eps: float, variance: float | None) -> Fit:
    """The (theta, losses) with the smallest estimate, all judged at one alpha."""
    sd = math.sqrt(variance) if variance else min(_working_sd(losses, eps) for _, losses in candidates)
    alpha = scale_for(sd, candidates[0][1].size, eps)
    return min((assess(theta, losses, alpha) for theta, losses in candidates), key=lambda fit: fit.risk)


@quiet
def descend(
    loss: Callable[[Array], Array],
    propose: Callable[[Fit], Array],
    fit: Fit,
    eps: float,
    *,
    renew: bool,
    tolerance: float = 1e-13,
    progress: Progress = lambda step: None,
) -> Fit:
    """Step towards each proposal, as far as lowers the estimate.

    With `renew`, alpha follows the improving fit's losses until it settles, and is then held. The descent
    ends when a step gains less than `tolerance` times the losses' standard deviation.
    """
    unit = scale_for(1.0, fit.losses.size, eps)
    for step in range(_MAX_STEPS):
        progress(step)
        direction, before = propose(fit) - fit.theta, fit.risk
        negligible = max(tolerance * unit / fit.alpha, 8 * ULP * abs(before))
        for halvings in range(40):
            theta = fit.theta + direction / 2**halvings
            trial = assess(theta, loss(theta), fit.alpha, before)
            if trial.risk <= before + negligible:
                fit = trial
                break
        if renew:
            alpha = unit / _working_sd(fit.losses, eps)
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
    """A local minimiser of Catoni's estimate of `loss(theta)`, which gives one loss per row.

    `gradient(theta)` gives one row of derivatives per loss; without it, a simplex search is used.
    `variance` bounds the losses' variance, and is estimated if absent.
    """
    from scipy.optimize import minimize

    def losses(theta: Array) -> Array:
        return floats(loss(theta))

    def propose(fit: Fit) -> Array:
        unit = fit.alpha / scale_for(1.0, fit.losses.size, eps)  # makes the objective free of the loss's units

        def value(theta: Array) -> float:
            return (assess(theta, losses(theta), fit.alpha).risk - fit.risk) * unit

        def value_and_slope(theta: Array) -> tuple[float, Array]:
            assert gradient is not None
            trial = assess(theta, losses(theta), fit.alpha)
            if math.isinf(trial.risk):
                return 1e10, np.zeros_like(theta)
            weights = trial.weights
            slope = weights @ floats(gradient(theta)).reshape(weights.size, -1) / weights.sum()
            return (trial.risk - fit.risk) * unit, slope * unit

        if gradient is None:
            return floats(
                minimize(
                    value,
                    fit.theta,
                    method="Nelder-Mead",
                    tol=1e-10,
                    options={"adaptive": fit.theta.size > 2},
                ).x
            )
        return floats(minimize(value_and_slope, fit.theta, jac=True, method="L-BFGS-B", tol=1e-13).x)

    theta = np.atleast_1d(floats(start))
    first = losses(theta)
    require(
        first.ndim == 1 and first.size > 0 and np.isfinite(first).all(),
        "the loss must give one finite number per row at the start",
    )
    if variance is not None:
        require_scale("a variance", variance, power=2)
    fit = best_of([(theta, first)], eps, variance)
    if np.ptp(first) == 0 and variance is None:  # equal losses say nothing of the scale
        fit = assess(theta, first, scale_for(abs(first[0]) or 1.0, first.size, eps))
    return descend(losses, propose, fit, eps, renew=variance is None)
