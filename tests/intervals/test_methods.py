"""Every interval method: its formula, its coverage and its invariances."""

from math import log

import numpy as np
import pytest

import catoni_cli as c
from tests.support import reference_intervals as formula
from tests.support.coverage import ends_of, every_sample, miss_rate, moments
from tests.support.records import table
from tests.support.reference_intervals import around, assert_interval
from tests.support.skewed import MEAN, N, X, bennett_family

SHARES = [0.001, 0.02, 0.15, 0.5, 0.9]


@pytest.mark.parametrize(
    ("support", "masses", "sizes"),
    [
        *(([0, 1], [1 - p, p], (1, 3, 20, 90)) for p in SHARES),
        ([0, 0.5, 1], [0.02, 0.96, 0.02], (2, 14)),
        ([0, 0.1, 1], [0.5, 0.45, 0.05], (2, 14)),
        ([0, 0.9, 1], [0.2, 0.3, 0.5], (2, 14)),
    ],
)
def test_every_interval(support, masses, sizes):
    masses = np.array(masses)
    mean, variance, moment, kurtosis = moments(support, masses)
    known = c.Assumptions(
        low=0,
        high=1,
        variance=variance,
        moment=(1.5, moment),
        kurtosis=max(kurtosis, 1),
    )
    for n in sizes:
        samples, counts = every_sample(support, n)
        for method in c.allowed_methods(known):
            for eps, sides in (0.3, 1), (0.05, 2), (2e-4, 2):
                assert (
                    miss_rate(
                        ends_of(method, samples, eps, sides),
                        counts,
                        masses,
                        mean,
                        sides,
                    )
                    <= eps
                ), method.method


# The command, the method that it must name, and the interval at L.
METHODS = [
    ("mean --range 2:12", "gaffke", lambda level: formula.gaffke(X, 2, 12, level)),
    (
        "mean --sigma 3",
        "catoni-gaffke",
        lambda level: formula.catoni_gaffke(X, 9, level),
    ),
    (
        "mean --variance 6",
        "catoni-gaffke",
        lambda level: formula.catoni_gaffke(X, 6, level),
    ),
    ("mean --moment 1.5:4", "moment", lambda level: formula.moment(X, 1.5, 4, level)),
    ("mean --moment 2:6", "moment", lambda level: formula.moment(X, 2, 6, level)),
    ("mean", "approximate", lambda level: formula.approximate(X, level)),
    ("catoni-mean --sigma 3", "catoni", lambda level: formula.catoni(X, 9, level)),
    (
        "catoni-mean --sigma 3 --method sharp",
        "sharp",
        lambda level: formula.sharp(X, 9, level),
    ),
    (
        "catoni-mean --sigma 3 --alpha 0.2",
        "fixed-alpha",
        lambda level: formula.fixed_alpha(X, 9, 0.2, level),
    ),
    (
        "catoni-mean --moment 1.2:3",
        "moment",
        lambda level: formula.moment(X, 1.2, 3, level),
    ),
    (
        "catoni-mean --alpha 2",
        "approximate",
        lambda level: formula.approximate(X, level, alpha=2),
    ),
    (
        "chernoff --range 2:12",
        "kl",
        lambda level: formula.chernoff_kl(MEAN, N, 2, 12, level),
    ),
    (
        "bennett --range 2:12",
        "empirical-bernstein",
        lambda level: formula.empirical_bernstein(X, 10, level),
    ),
    (
        "hoeffding --range 2:12",
        "hoeffding",
        lambda level: around(MEAN, formula.hoeffding_radius(N, 10, level)),
    ),
    # Each of these two populations takes a different one of Serfling's two factors.
    (
        "hoeffding --range 2:12 --population 100",
        "hoeffding",
        lambda level: around(MEAN, formula.hoeffding_radius(N, 10, level, 100)),
    ),
    (
        "hoeffding --range 2:12 --population 400",
        "hoeffding",
        lambda level: around(MEAN, formula.hoeffding_radius(N, 10, level, 400)),
    ),
]


LEVELS = [
    ("", "both", log(2 / 0.05)),
    ("-e 0.01 --side lower", "lower", log(100)),
    ("-e 0.1 --side upper", "upper", log(10)),
]


@pytest.mark.parametrize(
    ("flags", "side", "level"), LEVELS, ids=[side for _, side, _ in LEVELS]
)
@pytest.mark.parametrize(
    ("line", "method", "expected"), METHODS, ids=[line for line, _, _ in METHODS]
)
def test_method(catoni, line, method, expected, flags, side, level):
    record = catoni(f"{line} {flags} --format json", table(x=X)).record
    assert (record["method"], record["n"], record["mean"]) == (
        method,
        N,
        pytest.approx(MEAN),
    )
    assert_interval(
        record,
        expected(level),
        side,
        prefix="approx_" if method == "approximate" else "",
    )
    if method == "approximate":
        assert (record["lower"], record["upper"]) == (None, None)


@pytest.mark.parametrize(("flags", "side", "level"), LEVELS[:2], ids=["both", "lower"])
def test_bennett_family(catoni, flags, side, level):
    for method, expected in bennett_family(level).items():
        record = catoni(
            f"bennett --variance 6 --bound 8 --method {method} {flags} --format json",
            table(x=X),
        ).record
        assert record["method"] == method
        assert_interval(record, expected, side)


def test_bennett_takes_its_bound_from_a_range(catoni):
    record = catoni(
        "bennett --variance 6 --range 2:12 --method bernstein --format json", table(x=X)
    ).record
    assert_interval(record, around(MEAN, formula.bernstein_radius(N, 6, 10, log(40))))


@pytest.mark.parametrize("side", ["both", "upper"])
@pytest.mark.parametrize(("kappa", "eps"), [(4, 0.05), (9, 0.01)])
def test_kurtosis_splits_eps_and_has_one_width_for_any_side(catoni, kappa, eps, side):
    values = np.random.default_rng(2).normal(5, 2, 301).round(3)
    record = catoni(
        f"mean --kurtosis {kappa} -e {eps} --side {side} --format json", table(x=values)
    ).record
    assert record["method"] == "kurtosis"
    assert_interval(record, formula.kurtosis(values, kappa, eps), side)


@pytest.mark.parametrize("side", ["both", "lower"])
@pytest.mark.parametrize(
    ("values", "variance"), [(X[:20], 1.3), (np.r_[X, 60], 9)], ids=["to z S", "to rho"]
)
def test_catoni_gaffke_is_widened_when_the_variance_is_low(
    catoni, values, variance, side
):
    """Each sample meets one of the two limits on the widening. Neither rejects its variance."""
    level = log(40 if side == "both" else 20)
    expected = formula.catoni_gaffke(values, variance, level)
    assert (
        expected.lower
        < formula.catoni_gaffke(values, variance, level, widen=False).lower - 0.005
    )
    record = catoni(
        f"mean --variance {variance} --side {side} --format json", table(x=values)
    ).record
    assert_interval(record, expected, side)


@pytest.mark.parametrize(
    ("line", "expected"),
    [("mean", formula.catoni_gaffke), ("catoni-mean", formula.catoni)],
)
def test_an_outlier_is_shrunk(catoni, line, expected):
    values = np.r_[X, 60]
    assert_interval(
        catoni(f"{line} --sigma 7 --format json", table(x=values)).record,
        expected(values, 49, log(40)),
    )


def test_a_half_open_range_gives_one_end_with_all_of_eps(catoni):
    expected = formula.gaffke(X, 1, 15, log(20))
    assert_interval(
        catoni("mean --range 1:inf --format json", table(x=X)).record, expected, "lower"
    )
    assert_interval(
        catoni("mean --range=-inf:15 --format json", table(x=X)).record,
        expected,
        "upper",
    )


def test_an_interval_is_cut_to_the_range(catoni):
    record = catoni(
        "hoeffding --range 2:12 --format json", table(x=[2, 3, 2.5, 4.5])
    ).record
    assert (record["lower"], record["upper"]) == (
        2,
        pytest.approx(3 + formula.hoeffding_radius(4, 10, log(40))),
    )


@pytest.mark.parametrize(
    ("successes", "n"), [(0, 20), (7, 20), (20, 20), (950, 1000), (30, 10**7)]
)
def test_successes_get_clopper_and_pearsons_interval(catoni, successes, n):
    record = catoni(f"mean -n {n} --successes {successes} --format json").record
    assert_interval(record, formula.clopper_pearson(successes, n, log(40)))


def test_a_long_column_of_two_values_does_too(catoni):
    values = np.random.default_rng(3).random(20_000) < 0.1
    record = catoni("mean --range 2:12 --format json", table(x=2 + 10 * values)).record
    unit = formula.clopper_pearson(values.sum(), values.size, log(40))
    assert_interval(record, formula.Expected(*(2 + 10 * end for end in unit)))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "hoeffding --range 2:12",
            around(5, formula.hoeffding_radius(200, 10, log(40))),
        ),
        (
            "hoeffding --range 2:12 --population 300",
            around(5, formula.hoeffding_radius(200, 10, log(40), 300)),
        ),
        ("chernoff --range 2:12", formula.chernoff_kl(5, 200, 2, 12, log(40))),
        (
            "bennett --sigma 2 --bound 8 --method bernstein",
            around(5, formula.bernstein_radius(200, 4, 8, log(40))),
        ),
    ],
)
def test_an_observed_mean(catoni, line, expected):
    assert_interval(
        catoni(f"{line} -n 200 --observed 5 --format json").record, expected
    )


def known_at(shift, scale):
    low, high = sorted([shift, shift + 40 * scale])
    size = abs(scale)
    return c.Assumptions(
        low=low,
        high=high,
        variance=9 * size**2,
        moment=(1.5, 5 * size**1.5),
        kurtosis=9,
    )


@pytest.mark.parametrize(("shift", "scale"), [(1e6, 1), (0, 1e-80), (0, 1e80), (3, -2)])
@pytest.mark.parametrize("n", [400, 70_000])
def test_intervals_follow_shift_scale_and_ignore_order(n, shift, scale):
    random = np.random.default_rng(n)
    values = np.minimum(random.lognormal(0, 1, n), 40)
    moved = shift + scale * random.permutation(values)
    for before, after in zip(
        c.allowed_methods(known_at(0, 1)),
        c.allowed_methods(known_at(shift, scale)),
        strict=True,
    ):
        plain, other = before.interval(values), after.interval(moved)
        ends = sorted((end - shift) / scale for end in (other.lower, other.upper))
        assert ends == pytest.approx(
            [plain.lower, plain.upper], abs=1e-6 * (plain.upper - plain.lower)
        ), before.method
