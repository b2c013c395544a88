"""Catoni's estimate, and the intervals around it."""

import numpy as np
import pytest
from mpmath import exp, log, mpf

import catoni_cli as c
from tests.support import reference as ref
from tests.support.coverage import every_sample, miss_rate


@pytest.mark.parametrize("n", [5, 3000])
@pytest.mark.parametrize("alpha", [1e-6, 0.003, 1, 1e6])
def test_catoni_estimate_is_the_root(n, alpha):
    values = np.r_[np.random.default_rng(n).standard_t(2, n), 1e200]
    estimate = c.catoni_estimate(values, alpha)
    margin = 1e-12 / alpha + 1e-14 * abs(estimate)
    left, right = (
        sum(ref.phi(alpha * (mpf(x) - estimate - shift)) for x in values)
        for shift in (-margin, margin)
    )
    assert left > 0 > right


@pytest.mark.parametrize("order", [1.1, 1.5, 2])
def test_moment_interval_solves_its_equation(order):
    values, level = np.random.default_rng(0).pareto(1.7, 200), log(40)
    found = c.mean_interval(values, c.Assumptions(moment=(order, 9)))
    constant = exp(ref.phi(1, order)) - 2
    alpha = (level / ((order - 1) * 200 * constant * 9)) ** (1 / mpf(order))
    budget = 200 * log(1 + constant * alpha**order * 9) + level
    for end in (found.lower, found.upper):
        assert (
            budget
            <= abs(sum(ref.phi(alpha * (mpf(x) - end), order) for x in values))
            <= budget * (1 + 1e-9)
        )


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
