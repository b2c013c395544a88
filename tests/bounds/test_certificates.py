"""PAC-Bayes certificates and the Gibbs posterior."""

import numpy as np
import pytest
from scipy import stats

import catoni_cli as c


def test_gibbs_posterior_beats_every_other_on_a_grid():
    risks, prior = np.array([0.2, 0.21, 0.3]), np.array([0.2, 0.5, 0.3])
    weights, found = c.gibbs_posterior(risks, 300, prior=prior)
    assert (found.risk, found.kl) == pytest.approx(
        (weights @ risks, weights @ np.log(weights / prior))
    )
    rivals = np.random.default_rng(0).dirichlet([1, 1, 0.2], 5000) + 1e-300
    divergences = (rivals * np.log(rivals / prior)).sum(axis=1)
    assert (
        found.bound(300)
        <= c.KlCertificate(risk=rivals @ risks, kl=divergences).bound(300).min()
    )


@pytest.mark.parametrize(
    "kind", [c.KlCertificate, c.Maurer, c.McAllester, c.Quadratic, c.CatoniCertificate]
)
def test_certificates_for_one_hypothesis(kind):
    for n in (1, 10, 200):
        k = np.arange(n + 1)
        bounds = kind(risk=k / n, kl=0).bound(n, 0.1)
        assert (
            max(
                stats.binom.pmf(k, n, p)[bounds < p].sum()
                for p in np.linspace(0, 1, 201)
            )
            <= 0.1
        )
