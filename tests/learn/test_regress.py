"""A regression is a local minimum of Catoni's estimate, follows units, and ignores row order."""

import numpy as np
import pytest

import catoni_cli as c
from tests.support.fits import assert_local_minimum, regression_data


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("loss", "power"), [("squared", 2), ("absolute", 1)])
def test_regression(seed, loss, power):
    x, y = regression_data(seed)
    fit = c.regress(x, y, loss=loss)
    assert fit.converged
    assert fit.least_squares == pytest.approx(
        np.linalg.lstsq(np.c_[np.ones(len(y)), x], y)[0]
    )
    assert_local_minimum(
        lambda theta: np.abs(y - theta[0] - x @ theta[1:]) ** power,
        fit.coefficients,
        fit.alpha,
    )
    order = np.random.default_rng(0).permutation(len(y))
    moved = c.regress(
        (x * [1e6, 1, 1e-6] + [0, 1e4, 0])[order], 1e-3 * y[order] + 7, loss=loss
    )
    assert moved.coefficients[1:] * [1e9, 1e3, 1e-3] == pytest.approx(
        fit.coefficients[1:], rel=1e-5
    )


def test_absolute_loss_converges_quickly_where_it_is_flat():
    for seed in range(30):
        random, steps = np.random.default_rng(seed), []
        fit = c.regress(
            np.resize([1, 2, 4], 10),
            random.random(10),
            loss="absolute",
            progress=steps.append,
        )
        assert (fit.converged, len(steps) < 400) == (True, True), seed


@pytest.mark.parametrize("far", [(0, 1e9), (1e4, 0)], ids=["response", "leverage"])
def test_one_wild_row_does_not_move_a_line(far):
    random = np.random.default_rng(1)
    x = random.normal(size=200)
    fit = c.regress(np.r_[x, far[0]], np.r_[2 * x + random.normal(size=200), far[1]])
    assert fit.coefficients == pytest.approx([0, 2], abs=0.3)
    assert fit.weights.argmin() == 200
