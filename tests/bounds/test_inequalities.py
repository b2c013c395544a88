"""Every inequality, against mpmath and exact sums: never on the unsafe side, and never far on the safe one."""

import mpmath as mp
import numpy as np
import pytest
from mpmath import log, mpf
from scipy import stats

import catoni_cli as c
from catoni_cli.bounds.reference_curves import TwoPointFloor
from tests.support.coverage import binomial_tail
from tests.support.inequalities import CASES, NOISE

EPS = [0.5, 0.05, 1e-12, 1e-300]
SHARES = [0.001, 0.02, 0.15, 0.5, 0.9]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_direction(case):
    bound, loose = case.bound, 1 + mpf(case.tolerance)

    def exact(n, log_eps):
        return case.radius(mpf(n), log(bound.sides) - log_eps)

    deviations = bound.deviation(np.array(case.sizes)[:, None], EPS)
    for n, row in zip(case.sizes, deviations, strict=True):
        for eps, x in zip(EPS, row, strict=True):
            truth = exact(n, log(eps))
            if truth == mp.inf:
                assert np.isnan(x)
                continue
            assert truth * NOISE <= x <= truth * loose, (n, eps)
            if (
                not case.invertible
                or x >= bound.max_deviation * (1 - 1e-6)
                or x > 1e100
            ):
                continue
            asked = float(x) * 1.0001
            log_eps = mpf(float(bound.log_eps(n, asked)))
            slack = case.tolerance * max(1, -log_eps)
            if asked < bound.max_deviation and log_eps > -1e20:
                assert (
                    exact(n, log_eps) * NOISE <= asked <= exact(n, log_eps - slack)
                ), (n, eps)
            size = float(bound.sample_size(asked, eps))
            assert exact(size, log(eps)) * NOISE <= asked, (n, eps)
            assert (
                size == bound.sample_size_step
                or exact(size - bound.sample_size_step, log(eps)) * loose > asked
            ), (n, eps)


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


@pytest.mark.parametrize("tail", ["upper", "both"])
@pytest.mark.parametrize("n", [1, 12, 100, 3000])
def test_floor_is_the_worst_two_point_law(n, tail):
    known = c.Assumptions(low=0, high=1, variance=0.04)
    floor = float(TwoPointFloor.from_assumptions(known, tail).deviation(n))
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


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if case.bound.method != "variance"],
    ids=lambda case: case.name,
)
def test_round_trips_and_monotonicity(case):
    bound, random = case.bound, np.random.default_rng(1)
    n = np.unique(np.round(10 ** random.uniform(3, 5.5, 8))) * bound.sample_size_step
    eps = np.sort(10 ** random.uniform(-8, -1, 3))
    x = bound.deviation(n[:, None], eps)
    assert (np.diff(x, axis=0) <= 0).all()
    assert (np.diff(x, axis=1) <= 0).all()
    # Once a deviation is all that the assumptions allow, n and eps leave no trace in it.
    free = x < 0.99 * bound.max_deviation
    assert bound.eps(n[:, None], x)[free] == pytest.approx(
        np.broadcast_to(eps, x.shape)[free], rel=1e-6
    )
    assert (bound.sample_size(x, eps) == n[:, None])[free].all()


def test_the_bennett_family_is_ordered():
    random = np.random.default_rng(2)
    settings = {
        "variance": 10 ** random.uniform(-4, 2, 40),
        "bound": 10 ** random.uniform(-1, 1, 40),
    }
    n, eps = np.round(10 ** random.uniform(0, 5, 40)), 10 ** random.uniform(-30, -1, 40)
    kinds = [c.Bentkus, c.HoeffdingKl, c.Bennett, c.Bernstein, c.Explicit]
    deviations = np.nan_to_num(
        [kind(**settings).deviation(n, eps) for kind in kinds], nan=1e300
    )
    assert (deviations[:-1] <= deviations[1:] * (1 + 1e-11)).all()
