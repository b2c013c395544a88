"""Choose the weights over a finite set of hypotheses that get the best PAC-Bayes bound.

A PAC-Bayes certificate bounds the true risk of a randomly drawn hypothesis from two
numbers: the weighted empirical risk, and the KL divergence of the weights from a prior.
The Gibbs posteriors, with weights proportional to prior * exp(-beta * risk), trade one
against the other, so only the inverse temperature beta has to be searched. See
"PAC-Bayes" in docs/theorems/learning.md.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from catoni_cli.bounds.certificate import Certificate, KlCertificate
from catoni_cli.model.supported_ranges import DEFAULT_EPS
from catoni_cli.numerics.arrays import ULP, Array, floats, quiet, require


class Posterior(NamedTuple):
    """A probability for each hypothesis, and the certificate for drawing one by them."""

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
    risks = floats(risks)
    prior = np.ones_like(risks) if prior is None else floats(prior)
    require(
        prior.shape == risks.shape,
        f"the prior needs one weight for each of the {risks.size} hypotheses",
    )
    require(
        (prior >= 0) & (0 < prior.sum() < np.inf),
        "prior weights must be >= 0, and not all 0",
    )
    # A hypothesis that the prior rules out would make KL infinite, so it gets no weight.
    in_support = prior > 0
    risks = risks[in_support]
    log_prior = np.log(prior[in_support] / prior.sum())

    # The bound need not be unimodal in beta, so scan a wide grid of log beta. Each later
    # round scans one step of the last grid on either side of its best point.
    centre, half_width = 15.0, 30.0
    for _ in range(5):
        log_betas = np.linspace(centre - half_width, centre + half_width, 121)
        weights, mean_risks, kls = _gibbs_family(risks, log_prior, log_betas)
        best = int(certify(risk=mean_risks, kl=kls).bound(n, eps).argmin())
        centre, half_width = log_betas[best], half_width / 60
    all_weights = np.zeros(prior.size)
    all_weights[in_support] = weights[best]
    certificate = certify(risk=float(mean_risks[best]), kl=float(kls[best]))
    return Posterior(all_weights, certificate)


def _gibbs_family(
    risks: Array, log_prior: Array, log_betas: Array
) -> tuple[Array, Array, Array]:
    """The weights, the empirical risk and the KL of the Gibbs posterior at each beta.

    The weights have the shape (betas, hypotheses), and the other two (betas,).
    """
    # Rescaling the risks to [0, 1] lets one range of beta suit losses of any size.
    scaled_risks = (risks - risks.min()) / (np.ptp(risks) or 1.0)
    logits = log_prior - np.exp(log_betas)[:, None] * scaled_risks
    log_weights = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    weights = np.exp(log_weights)
    kls = np.maximum((weights * (log_weights - log_prior)).sum(axis=1), 0)
    # A larger KL is the safe side. With a single hypothesis it is exactly 0.
    kl_padding = 64 * ULP * (risks.size > 1)
    # Rounding must not push an average out of the range of the loss.
    mean_risks = np.clip(weights @ risks, risks.min(), risks.max())
    return weights, mean_risks, kls + kl_padding
