"""The posterior with the best certificate, given each hypothesis's empirical risk."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.bounds.certificate import Certificate, KlCertificate
from catoni_cli.model.limits import DEFAULT_EPS
from catoni_cli.numerics.arrays import ULP, Array, quiet, require
from catoni_cli.numerics.unmasked import unmasked_floats


class Posterior(NamedTuple):
    weights: Array
    certificate: Certificate


@quiet
def gibbs_posterior(
    risks: ArrayLike,
    n: int,
    eps: float = DEFAULT_EPS,
    prior: ArrayLike | None = None,
    certify: Callable[..., Certificate] = KlCertificate,
) -> Posterior:
    """A posterior whose true risk is at most its bound with probability >= 1 - eps.

    Returns its `weights` and its `certificate`. The weights are proportional to prior *
    exp(-beta * risk), at the beta with the smallest bound. A certificate holds for all
    posteriors at once, so beta may be tuned on the data.

    Args:
        risks: each hypothesis's mean loss; the hypotheses are fixed before the data.
        n: the number of independent, identically distributed examples.
        eps: the failure probability at which the bound is made smallest.
        prior: one weight for each hypothesis, chosen without the data; equal by
            default.
        certify: builds a certificate from `risk` and `kl`. The default takes losses in
            [0, 1].

    Example:
        >>> weights, certificate = gibbs_posterior([0.1, 0.15, 0.4], n=100, eps=0.05)
        >>> print(certificate.bound(n=100, eps=0.05).round(4))
        0.2427
    """
    risks = unmasked_floats("risks", risks)
    prior = (
        np.ones_like(risks)
        if prior is None
        else unmasked_floats("prior weights", prior)
    )
    require(
        prior.shape == risks.shape,
        f"the prior needs one weight for each of the {risks.size} hypotheses",
    )
    require(
        (prior >= 0) & (0 < prior.sum() < np.inf),
        "prior weights must be >= 0, and not all 0",
    )
    allowed = prior > 0
    risks, log_prior = risks[allowed], np.log(prior[allowed] / prior.sum())
    excess = (risks - risks.min()) / (np.ptp(risks) or 1.0)

    def posteriors(log_beta: Array) -> tuple[Array, Array, Array]:
        logits = log_prior - np.exp(log_beta)[:, None] * excess
        log_weights = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        weights = np.exp(log_weights)
        kl = np.maximum(
            (weights * (log_weights - log_prior)).sum(axis=1), 0
        ) + 64 * ULP * (risks.size > 1)
        return weights, np.clip(weights @ risks, risks.min(), risks.max()), kl

    # The bound need not be unimodal in beta, so scan widely before narrowing.
    centre, span = 15.0, 30.0
    for _ in range(5):
        grid = np.linspace(centre - span, centre + span, 121)
        weights, risk, kl = posteriors(grid)
        best = int(certify(risk=risk, kl=kl).bound(n, eps).argmin())
        centre, span = grid[best], span / 60
    full = np.zeros(prior.size)
    full[allowed] = weights[best]
    return Posterior(full, certify(risk=float(risk[best]), kl=float(kl[best])))
