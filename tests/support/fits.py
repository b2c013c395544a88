"""Data to fit, and the check that a fit is a local minimum."""

import numpy as np
from scipy.optimize import brentq, minimize


def catoni_of(losses, alpha):
    def total(mu):
        u = alpha * (losses - mu)
        return (np.sign(u) * np.log1p(np.abs(u) + u * u / 2)).sum()

    return brentq(total, losses.min(), losses.max(), xtol=1e-15, rtol=1e-15)


def assert_local_minimum(losses_at, theta, alpha, tolerance=1e-7):
    def objective(point):
        return catoni_of(losses_at(point), alpha)

    simplex = np.vstack([theta, theta + 0.01 * np.eye(theta.size)])
    rival = minimize(
        objective,
        theta,
        method="Nelder-Mead",
        options={"initial_simplex": simplex, "xatol": 1e-9, "fatol": 1e-13},
    )
    assert rival.fun >= objective(theta) - tolerance * abs(rival.fun)


def regression_data(seed, n=300):
    random = np.random.default_rng(seed)
    x = random.normal(size=(n, 3))
    return x, 1 + x @ [2, -1, 0.5] + random.pareto(1.5, n) * random.choice([-1, 1], n)


def cluster_data(seed, n=240):
    random = np.random.default_rng(seed)
    return np.array([[0, 0], [9, 0], [0, 9]])[np.arange(n) % 3] + random.standard_t(
        2.5, (n, 2)
    )
