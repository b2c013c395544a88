"""Fits are local minima of Catoni's estimate, follow units, and ignore row order."""

from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq, minimize

import catoni_cli as c
from catoni_cli.learn import engine
from tests.conftest import lines

JSON = "--format json"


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


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("loss", "power"), [("squared", 2), ("distance", 1)])
def test_kmeans(seed, loss, power):
    points = cluster_data(seed)
    fit = c.kmeans(points, 3, loss=loss)

    def distances(theta):
        return np.linalg.norm(points[:, None] - theta.reshape(3, 2), axis=2)

    assert fit.converged
    assert (distances(fit.centers).argmin(axis=1) == fit.labels).all()
    assert_local_minimum(
        lambda theta: distances(theta).min(axis=1) ** power,
        fit.centers.ravel(),
        fit.alpha,
        1e-4,
    )
    order = np.random.default_rng(0).permutation(len(points))
    moved = c.kmeans(1e3 * points[order] + 1e9, 3, loss=loss)
    assert (moved.centers - 1e9) / 1e3 == pytest.approx(fit.centers, abs=1e-4)
    assert (moved.labels == fit.labels[order]).all()


@pytest.mark.parametrize("k", [3, 5])
@pytest.mark.parametrize("far", [1e2, 1e6, 1e12])
@pytest.mark.parametrize("standardize", [False, True])
def test_one_outlier_wins_no_cluster(k, far, standardize):
    fit = c.kmeans(
        np.r_[cluster_data(0, 60), [[-far, far]]], k, standardize=standardize
    )
    assert fit.sizes.min() > 1
    assert np.abs(fit.centers).max() < 30


def test_kmeans_edges():
    assert sorted(c.kmeans([1, 1, 5, 9], 3).centers.ravel()) == [1, 5, 9]
    with pytest.raises(c.InputError, match="distinct"):
        c.kmeans([1, 1, 1, 5], 3)
    points = cluster_data(0)
    assert (
        c.kmeans(points * [1, 1e6], 3, standardize=True).labels
        == c.kmeans(points, 3, standardize=True).labels
    ).all()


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


def test_regress_command(catoni):
    table = "id,name,x,y\n1,a,4,9\n2,b,7,\n3,c,1,3\n4,d,,0\n5,e,9,19\n"
    outcome = catoni(f"fit regress --target y --predictions p.csv {JSON}", table)
    assert [(one["term"], round(one["coefficient"], 9)) for one in outcome.records] == [
        ("intercept", 1),
        ("x", 2),
    ]
    assert "left out 'id', 'name'" in outcome.err
    predictions = [line.split(",")[1] for line in Path("p.csv").read_text().split()[1:]]
    assert [round(float(value), 9) if value else None for value in predictions] == [
        9,
        15,
        3,
        None,
        19,
    ]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-c a -c b -c sum -c d", ["'a', 'b', 'sum' are collinear"]),
        ("-c a -c k", ["'k'", "constant"]),
        ("-c t", ["'t'", "not a number"]),
        ("-c y", ["target"]),
    ],
)
def test_bad_predictors_are_named(catoni, flags, words):
    rows = [
        f"{a},{b},{a + b},{a * b},5,text,{a - b * b}"
        for a in (1, 4, 6)
        for b in (2, 3, 9)
    ]
    assert catoni(
        f"fit regress --target y {flags}", "a,b,sum,d,k,t,y\n" + lines(rows)
    ).refused(*words)


def test_too_few_rows(catoni):
    assert catoni("fit regress --target y", "a,b,y\n5,2,1\n3,7,2\n").refused(
        "2 rows", "3 coefficients"
    )


def test_labels_line_up_with_the_input(catoni):
    catoni("fit kmeans -k 2 --labels l.csv", "x,y\n9,9\n0,0\n,1\n9,8\n1,0\n0,1\n")
    assert Path("l.csv").read_text().split() == [
        "row,cluster",
        "1,2",
        "2,1",
        "3,",
        "4,2",
        "5,1",
        "6,1",
    ]


def test_select(catoni):
    table = "a,b,c\n" + "0,0,1\n0,1,1\n1,1,1\n0,0,0\n0,0,1\n" * 12 + "1,,0\n"
    assert catoni("fit select --range 0:1", table).refused("row 61", "--missing skip")
    records = catoni(f"fit select --range 0:1 --missing skip {JSON}", table).records
    assert "complete rows" in records[0]["assumes"]
    table = table.removesuffix("1,,0\n")
    assert [
        (one["column"], one["n"], one["selected"], one["ruled_out"]) for one in records
    ] == [
        ("a", 60, True, False),
        ("b", 60, False, True),
        ("c", 60, False, True),
    ]
    gaps = [
        catoni(
            f"mean -c a --minus {rival} --range 0:1 --side upper -e 0.025 {JSON}", table
        ).record["upper"]
        for rival in "bc"
    ]
    assert records[0]["excess"] == pytest.approx(max(*gaps, 0))
    assert records[1]["excess"] < records[1]["upper"] - records[0]["lower"]
    assert records[0]["upper"] == pytest.approx(
        catoni(f"mean -n 60 --successes 12 -e {0.05 / 3} {JSON}").record["upper"]
    )
    best = catoni(f"fit select --sigma 0.5 --maximize {JSON}", table).records[0]
    assert (best["column"], best["method"]) == ("c", "sharp")
    assert "maximising" in catoni("fit select --maximize", table).out
    assert catoni(f"fit select {JSON}", table).records[2]["ruled_out"] is None


def test_a_tie_is_no_win(catoni):
    table = "a,b\n" + "1,0\n0,1\n" * 20
    assert not any(
        record["selected"]
        for record in catoni(f"fit select --range 0:1 {JSON}", table).records
    )
    assert "tie" in catoni("fit select --range 0:1", table).out


def test_a_coefficient_that_overflows_is_refused(catoni):
    table = "x,y\n1e-300,1e150\n2e-300,-1e150\n3e-300,1e150\n5e-300,1\n4e-300,3\n"
    assert catoni("fit regress --target y", table).refused("overflows")


def test_close_centres_are_told_apart(catoni):
    table = "".join(f"{1.7e12 + one}\n" for one in (0, 1, 2, 20, 21, 22))
    out = catoni("fit kmeans -k 2", table).out
    assert "1700000000001" in out.replace(".", "") and "1700000000021" in out.replace(
        ".", ""
    )
