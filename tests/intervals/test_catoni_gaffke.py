"""The Catoni-Gaffke interval, against its definition and Catoni's."""

import mpmath as mp
import numpy as np
import pytest

import catoni_cli as c
from catoni_cli.intervals import sample
from catoni_cli.intervals.means.catoni_gaffke import CatoniGaffke
from catoni_cli.model.level import Level
from tests.support.reference import simplex_slice


@pytest.mark.parametrize("eps", [0.05, 1e-9])
@pytest.mark.parametrize(
    "values",
    [[3.0], [*range(1, 10), 100], np.r_[np.random.default_rng(6).normal(size=50), 200]],
    ids=len,
)
def test_catoni_gaffke_is_at_least_its_defining_interval(values, eps):
    v, n = 900, len(values)
    scale = mp.sqrt(v / (2 * (1 - (mp.mpf(eps) / 2) ** (mp.mpf(1) / n))))
    found = c.mean_interval(values, c.Assumptions(variance=v), eps)
    for sign, end in (1, found.lower), (-1, -found.upper):
        knots = [0, *(max(sign * mp.mpf(x) - end + scale, 0) ** 2 for x in values)]
        assert simplex_slice(knots, scale**2 + v) <= eps / 2


def test_catoni_gaffke_is_never_wider_than_catoni():
    random, compared = np.random.default_rng(5), 0
    for _ in range(300):
        n, eps = int(10 ** random.uniform(1.3, 3)), 10 ** random.uniform(-4, -0.4)
        values = random.standard_t(
            random.choice([0.5, 1, 3, 30]), n
        ) * 10 ** random.uniform(-2, 0.5)
        values = random.choice([values, np.abs(values), np.round(values), 0 * values])
        found = CatoniGaffke(c.Assumptions(variance=1), 1).compute_limits(
            sample.Samples(np.array(values)), Level(eps)
        )
        radius = c.Sharp(variance=1).deviation(n, eps)
        if not found.contradictions and np.isfinite(radius):
            compared += 1
            assert (
                found.lower <= found.estimate <= found.upper <= found.lower + 2 * radius
            )
    assert compared > 200


def test_an_understated_variance_proves_nothing_on_one_side():
    with pytest.raises(c.InputError, match="contradict"):
        c.mean_interval([-100, 100] * 50, c.Assumptions(variance=1), side="lower")
