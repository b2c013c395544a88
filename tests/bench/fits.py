"""Excess risk at n = 500 over seeded runs, and time on a million rows."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import HuberRegressor

import catoni_cli as c
from tests.bench.harness import at_most, faster, row, seconds, write_table

RUNS, ROWS = 500, 500
CENTRES = np.array([[-5, -5], [-5, 5], [5, -5], [5, 5]])


def noise(random, shape, index, kind):
    """Pareto noise of this tail index, with mean 0; Gaussian for None.

    Skewed noise is centred. Symmetric noise has a random sign and a magnitude that starts at 0.
    Bimodal noise has a random sign and a magnitude that starts at 1.
    """
    if index is None:
        return random.normal(size=shape)
    sizes = random.pareto(index, shape)
    return (
        sizes - 1 / (index - 1)
        if kind == "skewed"
        else (sizes + (kind == "bimodal")) * random.choice([-1, 1], shape)
    )


def regression(index, kind):
    """With standard Gaussian predictors, the excess risk is the squared error of the coefficients."""
    errors = []
    for seed in range(RUNS):
        random = np.random.default_rng(seed)
        x, truth = random.normal(size=(ROWS, 5)), random.normal(size=6)
        y = truth[0] + x @ truth[1:] + noise(random, ROWS, index, kind)
        fit, huber = c.regress(x, y), HuberRegressor().fit(x, y)
        estimates = np.array(
            [fit.coefficients, fit.least_squares, np.r_[huber.intercept_, huber.coef_]]
        )
        errors.append(((estimates - truth) ** 2).sum(axis=1))
    return np.quantile(errors, 0.95, axis=0)


def clustering(index, kind):
    """The risk is taken on 200,000 fresh points, less that of the best centres found for those points."""

    def draw(random, n):
        return CENTRES[random.integers(4, size=n)] + noise(random, (n, 2), index, kind)

    fresh = draw(np.random.default_rng(RUNS), 200_000)

    def risk(centres):
        return np.mean(
            np.min((centres**2).sum(axis=1)[:, None] - 2 * centres @ fresh.T, axis=0)
        )

    best = risk(KMeans(4, init=CENTRES, n_init=1, tol=0).fit(fresh).cluster_centers_)
    risks = []
    for seed in range(RUNS):
        points = draw(np.random.default_rng(seed), ROWS)
        rival = KMeans(4, n_init=10, random_state=seed).fit(points).cluster_centers_
        risks.append([risk(c.kmeans(points, 4).centers), risk(rival)])
    return np.mean(risks, axis=0) - best


def name_of(index, kind):
    return "Gaussian" if index is None else f"{kind} Pareto({index})"


def timings(folder):
    random = np.random.default_rng(17)
    for n, goals in (1000, (None, None)), (10**6, (2, 1)):
        x = random.normal(size=(n, 10))
        y = x @ random.normal(size=10) + noise(random, n, 2.5, "symmetric")
        times = seconds(
            lambda x=x, y=y: c.regress(x, y),
            lambda x=x, y=y: HuberRegressor().fit(x, y),
            repeats=3,
        )
        faster(f"`regress`, {n:,} rows by 10; `HuberRegressor`", *times, goals[0])
        points = x + 4 * random.normal(size=(4, 10))[random.integers(4, size=n)]
        times = seconds(
            lambda z=points: c.kmeans(z, 4),
            lambda z=points: KMeans(4, n_init=10).fit(z),
            repeats=3,
        )
        faster(f"`kmeans`, {n:,} rows by 10; `KMeans(n_init=10)`", *times, goals[1])
    path = write_table(
        folder / "wide.csv",
        y=y.round(5),
        **{f"x{k}": points[:, k].round(5) for k in range(10)},
    )
    for line in (
        "regress --target y",
        "regress --target y --loss absolute",
        "kmeans -k 4",
        "select --sigma 9",
    ):
        row(
            f"`fit {line}`, a million rows by 11, whole process",
            f"{seconds(f'catoni fit {line} {path}', repeats=2)[0]:.3g} s",
            "none",
            "",
        )


def main(folder):
    warnings.simplefilter("ignore")
    kinds, gaussian = ("symmetric", "skewed", "bimodal"), (None, None, 1.05)
    for index, kind, goal in [
        *(
            (index, kind, goal)
            for index, goal in ((2.01, 0.3), (2.5, 0.5))
            for kind in kinds
        ),
        gaussian,
    ]:
        ours, least_squares, huber = regression(index, kind)
        at_most(
            f"Regression, 95th percentile, {name_of(index, kind)}; least squares",
            ours,
            least_squares,
            goal,
        )
        at_most("The same; `HuberRegressor`", ours, huber)
    for index, kind, goal in [*((2.01, kind, 0.15) for kind in kinds), gaussian]:
        at_most(
            f"k-means, mean, {name_of(index, kind)}; `KMeans(n_init=10)`",
            *clustering(index, kind),
            goal,
        )
    timings(folder)
