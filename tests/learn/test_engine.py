"""The engine behind every fit."""

import numpy as np
import pytest

import catoni_cli as c
from catoni_cli.learn import engine
from tests.conftest import lines
from tests.support.fits import assert_local_minimum, regression_data

JSON = "--format json"


@pytest.mark.parametrize("with_gradient", [True, False])
def test_the_engine_fits_a_likelihood(with_gradient):
    random = np.random.default_rng(2)
    x = np.c_[np.ones(400), random.normal(size=400)]
    counts = random.poisson(np.exp(x @ [1, 0.5])) + 500 * (np.arange(400) == 0)

    def loss(theta):
        return np.exp(x @ theta) - counts * (x @ theta)

    def gradient(theta):
        return (np.exp(x @ theta) - counts)[:, None] * x

    fit = c.minimise_catoni(loss, [0.5, 0], gradient if with_gradient else None)
    assert fit.theta == pytest.approx([1, 0.5], abs=0.12)
    assert_local_minimum(loss, fit.theta, fit.alpha)


def test_failure_to_converge_is_reported(catoni, monkeypatch):
    monkeypatch.setattr(engine, "_MAX_STEPS", 1)
    x, y = regression_data(0)
    outcome = catoni(
        f"fit regress --target y {JSON}",
        "x,y\n" + lines(f"{a},{b}" for a, b in zip(x[:, 0], y, strict=True)),
    )
    assert "did not converge" in outcome.records[0]["note"]
    assert "did not converge" in outcome.err
