"""Dudley's integral, and rates of excess risk on any ball."""

import numpy as np
import pytest
from mpmath import log, mpf, sqrt

import catoni_cli as c
from tests.support import reference as ref

SMOOTH = "erm-rate -n 1e6 --dim 10 --lipschitz 2 --smoothness 3 --format json"


def test_dudley_matches_the_ball_and_a_finite_set():
    ball = c.dudley_bound(lambda u: 3 * np.log1p(2 / u), radius=2, eps=0.05)
    truth = 4 * sqrt(6) * ref.BALL_ENTROPY + 4 * sqrt(2 * log(20))
    assert truth <= ball <= truth * (1 + 1e-9)
    assert c.dudley_bound(lambda u: np.log(50), radius=1) == pytest.approx(
        2 * np.sqrt(2 * np.log(50))
    )


@pytest.mark.parametrize("radius", [1e-100, 0.01, 7, 1e100])
def test_the_fast_rate_on_any_ball(catoni, radius):
    record = catoni(
        f"{SMOOTH} --method fast --curvature 0.5 --chi 0.001 --radius {radius}"
    ).record
    r, chi = mpf(radius), mpf("0.001")
    g, big_h, h = 2 * r, 3 * r**2, r**2 / 2
    excess = ref.fast_rate(10, g, big_h, h, chi)(10**6, log(20))
    complexity = (8 * big_h / h + 1) * 10 + 2 * log(20)
    distance = r * sqrt(8 * g**2 * complexity / (10**6 * h**2) + 4 * chi / h)
    assert excess <= record["deviation"] <= excess * (1 + 1e-9)
    assert distance <= record["distance"] <= distance * (1 + 1e-9)


@pytest.mark.parametrize("power", [2.01, 3, 100])
@pytest.mark.parametrize("radius", [1e-100, 0.01, 1, 7, 1e100])
def test_the_margin_rate_on_any_ball(catoni, radius, power):
    record = catoni(
        f"{SMOOTH} --method margin --margin 0.5:{power} --radius {radius}"
    ).record
    r, a = mpf(radius), mpf(power)
    c = r**a / 2

    def on_the_unit_ball(h):
        worst = min((h / (c * a)) ** (1 / (a - 2)), 2)
        return ref.fast_rate(10, 2 * r, 3 * r**2, h, h * worst**2 / 2 - c * worst**a)(
            10**6, log(20)
        )

    excess = ref.least(on_the_unit_ball, mpf("1e-300"), mpf("1e300"))
    assert excess * (1 - 1e-13) <= record["deviation"] <= excess * (1 + 1e-6)
