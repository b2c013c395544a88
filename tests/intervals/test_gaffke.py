"""Gaffke's intervals, against Varsi's recursion and Clopper and Pearson."""

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

import catoni_cli as c
from catoni_cli.intervals import sample
from catoni_cli.intervals.means.catoni_gaffke import CatoniGaffke
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.model.level import Level
from tests.support.reference import simplex_slice

UNIT = c.Assumptions(low=0, high=1)
RANDOM = np.random.default_rng(3)


SAMPLES = {
    "one": [0.3],
    "two": [0.3, 0.9],
    "uniform": RANDOM.random(60),
    "ties": RANDOM.choice([0, 0.25, 0.5], 90),
    "constant": [0.4] * 70,
    "nearly constant": 0.4 + 1e-7 * RANDOM.random(50),
    "outlier": np.r_[RANDOM.random(40) * 1e-6, 1.0],
    "low outlier": np.r_[1 - RANDOM.random(40) * 1e-3, 0.0],
    "many scales": 10 ** RANDOM.uniform(-12, 0, 40),
}


@pytest.mark.parametrize("eps", [0.5, 0.05, 1e-12])
@pytest.mark.parametrize("name", SAMPLES)
def test_ends_agree_with_varsi(name, eps):
    values = np.array(SAMPLES[name])
    found = c.mean_interval(values, UNIT, eps)
    step = 1e-6 * (found.upper - found.lower)
    for knots, end in ([0, *values], found.lower), ([-1, *-values], -found.upper):
        assert (
            simplex_slice(knots, mp.mpf(end))
            <= eps / 2
            < simplex_slice(knots, mp.mpf(end) + step)
        )


def test_a_half_open_range_with_a_far_outlier():
    values = np.r_[np.random.default_rng(4).random(30), 1e250]
    lower = c.mean_interval(values, c.Assumptions(low=0), 1e-3, "lower").lower
    assert (
        simplex_slice([0, *values], mp.mpf(lower))
        <= 1e-3
        < simplex_slice([0, *values], mp.mpf(lower) * (1 + 1e-6))
    )


@pytest.mark.parametrize("eps", [0.05, 1e-12])
@pytest.mark.parametrize(
    ("n", "k"),
    [(1, 0), (1, 1), (7, 2), (100, 38), (1000, 0), (1e7, 3), (1e9, 4e8), (1e15, 1)],
)
def test_zero_one_data_give_clopper_pearson(n, k, eps):
    found = c.mean_interval(c.Successes(n, k), UNIT, eps)
    lower = stats.beta.ppf(eps / 2, k, n - k + 1) if k else 0
    upper = stats.beta.isf(eps / 2, k + 1, n - k) if k < n else 1
    assert 0 <= lower - found.lower <= 1e-6 * (upper - lower)
    assert 0 <= found.upper - upper <= 1e-6 * (upper - lower)


@pytest.mark.parametrize("eps", [0.05, 1e-12])
@pytest.mark.parametrize("draw", ["uniform", "pareto", "clumps", "spike"])
def test_the_large_n_path_agrees_with_the_direct_one(draw, eps, monkeypatch):
    n, random = sample._MAX_UNCONDENSED + 1, np.random.default_rng(4)
    values = {
        "uniform": random.random(n),
        "pareto": random.pareto(0.8, n),
        "clumps": random.choice([0, 1, 1.004, 1.01], n) + 1e-4 * random.random(n),
        "spike": np.r_[1 + 1e-9 * random.random(n - 300), random.random(300)],
    }[draw]
    kinds = [
        c.Assumptions(low=0, high=2 * values.max()),
        c.Assumptions(low=0),
        c.Assumptions(variance=values.var() * 1.5),
    ]
    condensed = [c.mean_interval(values, known, eps) for known in kinds]
    monkeypatch.setattr(sample, "_MAX_UNCONDENSED", n)
    for known, found in zip(kinds, condensed, strict=True):
        direct = c.mean_interval(values, known, eps)
        assert (found.lower, found.upper) == pytest.approx(
            (direct.lower, direct.upper),
            abs=1e-7 * (direct.estimate - direct.lower),
            nan_ok=True,
        )


def test_a_large_sample_in_a_far_too_wide_range():
    """All but constant data, where the integrand only oscillates. The end is then a beta quantile."""
    values = 1 + 1e-3 * np.random.default_rng(5).random(300_000)
    upper = c.mean_interval(values, c.Assumptions(low=0, high=1e9)).upper
    assert upper == pytest.approx(
        values.mean() + (1e9 - values.mean()) * stats.beta.isf(0.025, 1, 300_000),
        rel=1e-7,
    )


def test_a_batch_of_groups_agrees_with_each_alone():
    random = np.random.default_rng(7)
    samples = [
        sample.Samples(random.random(n).round(digits))
        for n in (1, 2, 9, 11, 40, 45)
        for digits in (0, 5)
    ]
    for method in Gaffke(UNIT), CatoniGaffke(c.Assumptions(variance=0.25), 0.25):
        found = method.compute_limits(sample.Samples.joined(samples * 2), Level(0.05))
        alone = [method.interval(one) for one in samples * 2]
        for field in "estimate", "lower", "upper":
            assert getattr(found, field) == pytest.approx(
                [getattr(one, field) for one in alone], abs=1e-6
            )
