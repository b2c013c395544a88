"""Exact sums: no guarantee fails more often than it says, and the same sums catch the sources' errors."""

import numpy as np
import pytest
from scipy import stats

import catoni_cli as c
from catoni_cli.bounds.references import Floor
from tests.coverage import binomial_tail, ends_of, every_sample, miss_rate, moments

SHARES = [0.001, 0.02, 0.15, 0.5, 0.9]


@pytest.mark.parametrize("tail", ["upper", "lower", "both"])
@pytest.mark.parametrize("p", SHARES)
def test_tail_bounds(p, tail):
    reach = {"upper": 1 - p, "lower": p, "both": max(p, 1 - p)}[tail]
    known = c.Assumptions(
        low=0,
        high=1,
        variance=p * (1 - p),
        bound=reach,
        law=c.named_law("bernoulli", p=p),
    )
    sizes, levels = np.array([1, 2, 5, 20, 300]), np.array([0.5, 0.05, 1e-4])
    bounds = [
        bound
        for bound in c.allowed_bounds(known, tail)
        if bound.subject == "the sample mean"
    ]
    assert len(bounds) == 9
    for bound in bounds:
        for n, row in zip(sizes, bound.deviation(sizes[:, None], levels), strict=True):
            assert all(
                binomial_tail(n, p, x, tail) <= eps
                for eps, x in zip(levels, row, strict=True)
            )
        gaps = np.unique(np.abs(np.arange(21) / 20 - p))[1:]
        for x, eps in zip(gaps, bound.eps(20, gaps), strict=True):
            assert binomial_tail(20, p, x * (1 - 1e-12), tail) <= eps * (1 + 1e-12), (
                bound.method
            )


def test_sampling_without_replacement():
    for marked in (3, 25):
        for n in (1, 10, 40, 49):
            x = c.WithoutReplacement(population=50).deviation(n)
            k = np.arange(n + 1)
            assert (
                stats.hypergeom.pmf(k, 50, marked, n)[
                    np.abs(k / n - marked / 50) > x
                ].sum()
                <= 0.05
            )


def test_proposition_1_4_as_printed_is_caught():
    n, p, level = 300, 0.02, np.log(20)
    law = c.named_law("bernoulli", p=p)
    v_sup = c.cumulant_table(law, [np.sqrt(2 * level / (n * law.variance))])["v_sup"][0]
    assert binomial_tail(n, p, np.sqrt(2 * level / n) * v_sup, "upper") > 0.05
    assert binomial_tail(n, p, np.sqrt(2 * level / n * v_sup), "upper") <= 0.05


def test_the_slides_radius_is_caught():
    n, p, level = 20, 0.15, np.log(1e4)
    samples, counts = every_sample([0, 1], n)
    variance = p * (1 - p)
    estimates = np.array(
        [
            c.catoni_estimate(sample.values, np.sqrt(2 * level / (n * variance)))
            for sample in samples
        ]
    )
    radius = np.sqrt(2 * variance * level / n)
    rate = miss_rate((estimates - radius, estimates + radius), counts, [1 - p, p], p)
    assert rate == pytest.approx(2.48e-4, rel=0.01)
    assert rate > 2e-4


@pytest.mark.parametrize(
    ("support", "masses", "sizes"),
    [
        *(([0, 1], [1 - p, p], (1, 3, 20, 90)) for p in SHARES),
        ([0, 0.5, 1], [0.02, 0.96, 0.02], (2, 14)),
        ([0, 0.1, 1], [0.5, 0.45, 0.05], (2, 14)),
        ([0, 0.9, 1], [0.2, 0.3, 0.5], (2, 14)),
    ],
)
def test_every_interval(support, masses, sizes):
    masses = np.array(masses)
    mean, variance, moment, kurtosis = moments(support, masses)
    known = c.Assumptions(
        low=0,
        high=1,
        variance=variance,
        moment=(1.5, moment),
        kurtosis=max(kurtosis, 1),
    )
    for n in sizes:
        samples, counts = every_sample(support, n)
        for method in c.allowed_methods(known):
            for eps, sides in (0.3, 1), (0.05, 2), (2e-4, 2):
                assert (
                    miss_rate(
                        ends_of(method, samples, eps, sides),
                        counts,
                        masses,
                        mean,
                        sides,
                    )
                    <= eps
                ), method.method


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


@pytest.mark.parametrize("tail", ["upper", "both"])
@pytest.mark.parametrize("n", [1, 12, 100, 3000])
def test_floor_is_the_worst_two_point_law(n, tail):
    known = c.Assumptions(low=0, high=1, variance=0.04)
    floor = float(Floor.given(known, tail).deviation(n))
    p = np.linspace(0.0005, 0.9995, 2000)[:, None]
    gaps = (np.arange(n + 1) / n - p) * np.minimum(1, 0.2 / np.sqrt(p * (1 - p)))
    gaps, masses = (
        np.abs(gaps) if tail == "both" else gaps,
        stats.binom.pmf(np.arange(n + 1), n, p),
    )
    worst = [
        (masses * (gaps >= x)).sum(axis=1).max() for x in (floor * 0.99, floor * 1.002)
    ]
    assert worst[0] > 0.05 >= worst[1]
    assert all(
        floor <= bound.deviation(n)
        for bound in (
            c.Bentkus(variance=0.04, bound=1, tail=tail),
            c.Hoeffding(tail=tail),
        )
    )
