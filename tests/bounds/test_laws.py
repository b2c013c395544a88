"""Chernoff's bound and the cumulants of a named law."""

import mpmath as mp
import numpy as np
import pytest
from mpmath import exp, log, mpf

import catoni_cli as c
from tests.support import reference as ref
from tests.support.coverage import binomial_tail
from tests.support.inequalities import P, bernoulli


def test_two_sided_chernoff_adds_the_tails():
    bound = c.Legendre(law=c.named_law("poisson", rate=3))
    for n in (1, 50, 1e9):

        def tails(x, n=n):
            ends = [y for y in (3 + x, 3 - x) if y > 0]
            return sum(exp(-n * (y * log(y / 3) - y + 3)) for y in ends)

        truth = ref.root(lambda x: 1e-3 - tails(x))
        assert truth <= bound.deviation(n, 1e-3) <= truth * (1 + 1e-9)
        assert (
            tails(mpf(float(truth))) <= bound.eps(n, float(truth)) <= 1e-3 * (1 + 1e-9)
        )


def test_variance_tail_form_takes_the_supremum():
    sub_gaussian = (1 - 2 * P) / (2 * log((1 - P) / P))  # Kearns and Saul's constant
    truth = exp(-10 * mpf(0.8) ** 2 / (2 * sub_gaussian))
    assert (
        truth
        <= c.VarianceForm(law=c.named_law("bernoulli", p=0.1), tail="upper").eps(
            10, 0.8
        )
        <= truth * (1 + 1e-9)
    )


@pytest.mark.parametrize("p", [0.1, 0.3, 0.7, 0.9, 0.999])
def test_the_end_of_the_support_as_typed(p):
    bound = c.Legendre(law=c.named_law("bernoulli", p=p), tail="upper")
    assert bound.eps(10, round(1 - p, 3)) == pytest.approx(p**10, rel=1e-9)
    assert bound.eps(10, 1.001 - p) == 0


@pytest.mark.parametrize(
    ("name", "parameters", "psi"),
    [
        ("bernoulli", {"p": 0.1}, bernoulli),
        ("geometric", {"p": 0.1}, lambda t: log(P * exp(t) / (1 - (1 - P) * exp(t)))),
        (
            "uniform",
            {"low": 0, "high": 40},
            lambda t: log((exp(40 * t) - 1) / (40 * t)),
        ),
        ("gamma", {"shape": 3, "scale": 2}, lambda t: -3 * log(1 - 2 * t)),
        ("laplace", {"mean": 1, "scale": 2}, lambda t: t - log(1 - 4 * t * t)),
    ],
)
def test_cumulant_table(name, parameters, psi):
    tilts = [-0.3, 1e-9, 0.01, 0.1]
    table = c.cumulant_table(c.named_law(name, **parameters), tilts)
    for order, field in enumerate(["psi", "dpsi", "d2psi"]):
        assert table[field] == pytest.approx(
            [float(mp.diff(psi, t, order)) for t in tilts], rel=1e-11
        )


def test_proposition_1_4_as_printed_is_caught():
    n, p, level = 300, 0.02, np.log(20)
    law = c.named_law("bernoulli", p=p)
    v_sup = c.cumulant_table(law, [np.sqrt(2 * level / (n * law.variance))])["v_sup"][0]
    assert binomial_tail(n, p, np.sqrt(2 * level / n) * v_sup, "upper") > 0.05
    assert binomial_tail(n, p, np.sqrt(2 * level / n * v_sup), "upper") <= 0.05
