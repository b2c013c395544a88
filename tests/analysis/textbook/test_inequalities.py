"""Every flag of parameter mode that changes a number, against its formula."""

import math
from math import ceil
from pathlib import Path

import pytest
from mpmath import exp, log, mpf, sqrt

from tests.support import reference as ref
from tests.support import reference_intervals as formula
from tests.support.records import table

JSON = "--format json"
N, EPS = 500, 0.02
ONE, TWO = log(1 / mpf(EPS)), log(2 / mpf(EPS))  # L, for one side and for two
V, B = mpf(4), mpf(7)
RISK, KL = mpf("0.1"), mpf(12)
CERTIFY = "pacbayes --risk 0.1 --kl 12"
BALL = "erm-rate --dim 5 --lipschitz 2"


def test_erm_rate_takes_the_tightest_and_says_whose_it_is(catoni):
    line = f"erm-rate --dim 3 --lipschitz 1 --loss-range 1 --smoothness 1 --curvature 1 --sigma 0.4 {JSON} -n"
    for n in (20, 1000, 1e7):
        every = [
            record
            for record in catoni(f"{line} {n} --method all").records
            if record["deviation"]
        ]
        assert catoni(f"{line} {n}").record == min(
            every, key=lambda record: record["deviation"]
        )
    assert ["Catoni" in record["assumes"] for record in every] == [
        record["method"] == "heavy" for record in every
    ]


@pytest.mark.parametrize("table", ["a,b\n0,1\n-1,1\n0,4\n", "1;0\n1;-1\n4;0\n"])
def test_a_file_of_ranges(catoni, table):
    Path("ranges").write_text(table)
    record = catoni(f"hoeffding --ranges ranges --tail upper {JSON}").record
    assert (record["n"], record["deviation"]) == (
        3,
        pytest.approx(math.sqrt(21 * math.log(20) / 18)),
    )


def test_a_files_own_law(catoni):
    Path("law").write_text("x\n0\n0\n0\n1\n")
    own = catoni(f"chernoff --law law -n 30 {JSON}").record
    assert own["deviation"] == pytest.approx(
        catoni(f"chernoff --dist bernoulli:p=0.25 -n 30 {JSON}").record["deviation"]
    )
    assert "no claim about the population" in own["assumes"]


def poisson(t):
    return 3 * (exp(t) - 1)


def bennett(level):
    return ref.inverse(ref.bennett_exponent(V, B))(N, level)


def certificate(method, risk=RISK, kl=KL):
    return ref.certificate_gap(method, risk, kl)(mpf(N), ONE)


def with_draws(draws):
    risk = RISK + ref.kl_gap(RISK, (ONE + log(10)) / draws)
    return (
        risk
        - RISK
        + ref.kl_gap(risk, (KL + log(ref.xi(mpf(N))) + ONE - log(mpf("0.9"))) / N)
    )


def at_lambda(t):
    return (1 - exp(-t * RISK - (KL + ONE) / N)) / (1 - exp(-t)) - RISK


def chaining(radius):
    return (
        2
        * radius
        / sqrt(N)
        * (4 * sqrt(2) * ref.BALL_ENTROPY * sqrt(5) + 4 * sqrt(2 * ONE))
    )


DEVIATIONS = {
    "hoeffding": lambda: formula.hoeffding_radius(N, 1, TWO),
    "hoeffding --range 2:12 --tail upper": lambda: formula.hoeffding_radius(N, 10, ONE),
    "hoeffding --population 600": lambda: formula.hoeffding_radius(N, 1, TWO, 600),
    "hoeffding --population 5000": lambda: formula.hoeffding_radius(N, 1, TWO, 5000),
    "bennett --sigma 2 --bound 7": lambda: bennett(TWO),
    "bennett --variance 4 --range 1:8 --tail lower": lambda: bennett(ONE),
    "bennett --range 1:8 --method bernstein": lambda: formula.bernstein_radius(
        N, 3.5**2, 7, TWO
    ),
    "bennett --sigma 2 --bound 7 --method explicit": lambda: ref.explicit_radius(V, B)(
        N, TWO
    ),
    "bennett --sigma 2 --bound 7 --method kl": lambda: ref.inverse(
        ref.kl_exponent(V, B)
    )(N, TWO),
    "catoni-mean --sigma 2": lambda: sqrt(2 * V * TWO / (N - 2 * TWO)),
    "catoni-mean --sigma 2 --method sharp --tail upper": lambda: ref.sharp_radius(V)(
        N, ONE
    ),
    "catoni-mean --sigma 2 --alpha 0.2": lambda: ref.fixed_scale_radius(V, mpf("0.2"))(
        N, TWO
    ),
    "chernoff --dist poisson:rate=3 --tail upper": lambda: ref.legendre_radius(
        poisson, 3, mpf(10)
    )(N, ONE),
    "chernoff --dist poisson:rate=3 --tail lower": lambda: ref.legendre_radius(
        lambda t: poisson(-t), -3
    )(N, ONE),
    "chernoff --dist poisson:rate=3 --method variance": lambda: (
        ref.variance_form_radius(poisson, 3, 3)(N, TWO)
    ),
    "chernoff --dist normal:sigma=1 --dist normal:sigma=3": lambda: sqrt(
        2 * 5 * TWO / N
    ),
    "pacbayes --kl 12 --range 2:12": lambda: formula.hoeffding_radius(N, 10, TWO + 12),
    "pacbayes --classes 50 --sigma 2 --bound 7 --tail upper": lambda: bennett(
        ONE + log(50)
    ),
    "pacbayes --kl 12 --dist normal:sigma=3": lambda: sqrt(2 * 9 * (TWO + 12) / N),
    CERTIFY: lambda: certificate("kl"),
    f"{CERTIFY} --method maurer": lambda: certificate("maurer"),
    f"{CERTIFY} --method mcallester": lambda: certificate("mcallester"),
    f"{CERTIFY} --method quadratic": lambda: certificate("quadratic"),
    f"{CERTIFY} --method catoni": lambda: certificate("grid"),
    f"{CERTIFY} --method catoni --lambda 2": lambda: at_lambda(2),
    f"{CERTIFY} --lambda 0.3": lambda: at_lambda(mpf("0.3")),
    f"{CERTIFY} --mc-draws 2000": lambda: with_draws(2000),
    "pacbayes --risk 3 --kl 12 --range 2:12": lambda: 10 * certificate("kl"),
    "pacbayes --risk 0.1 --classes 50": lambda: certificate("kl", kl=log(50)),
    BALL: lambda: chaining(1),
    f"{BALL} --radius 3": lambda: chaining(3),
    f"{BALL} --radius 3 --loss-range 4 --method slow": lambda: ref.slow_rate(
        mpf(5), 6, 4, tuned=False
    )(N, ONE),
    f"{BALL} --radius 3 --loss-range 4": lambda: ref.slow_rate(
        mpf(5), 6, 4, tuned=True
    )(N, ONE),
    f"{BALL} --smoothness 3 --curvature 2 --chi 0.1 --method fast": lambda: (
        ref.fast_rate(5, 2, 3, 2, 0.1)(N, ONE)
    ),
    f"{BALL} --smoothness 3 --margin 2:4 --method margin": lambda: ref.margin_rate(
        5, 2, 3, 2, mpf(4)
    )(N, ONE),
    f"{BALL} --radius 3 --sigma 2 --method heavy": lambda: ref.heavy_rate(5, 2, 3, V)(
        N, ONE
    ),
    "erm-rate --classes 50 --sigma 2": lambda: (
        2 * ref.sharp_radius(V)(N, ONE + log(51))
    ),
    "erm-rate --clusters 3 --dim 2 --radius 9 --sigma 2": lambda: ref.heavy_rate(
        6, 1, 9, V
    )(N, ONE),
}


@pytest.mark.parametrize("line", DEVIATIONS)
def test_deviation(catoni, line):
    record = catoni(f"{line} -n {N} -e {EPS} --format json").record
    assert record["deviation"] == pytest.approx(float(DEVIATIONS[line]()), rel=1e-6)
    if "--risk" in line:
        assert record["bound"] == pytest.approx(record["risk"] + record["deviation"])


def test_solving_for_n_and_for_eps(catoni):
    size = catoni(f"hoeffding --range 2:12 -x 0.5 -e {EPS} --format json").record["n"]
    assert size == ceil(100 * TWO / (2 * 0.5**2))
    eps = catoni(
        f"hoeffding --range 2:12 -x 0.5 -n {N} --tail upper --format json"
    ).record["eps"]
    assert eps == pytest.approx(float(exp(-2 * N * 0.5**2 / 100)))


@pytest.mark.parametrize(("flag", "level"), [("", log(2)), ("--tail upper", 0)])
def test_an_expected_deviation(catoni, flag, level):
    record = catoni(
        f"pacbayes --kl 12 --range 2:12 -n {N} --expected {flag} --format json"
    ).record
    assert record["deviation"] == pytest.approx(
        formula.hoeffding_radius(N, 10, 12 + level)
    )


def test_a_range_for_each_variable(catoni):
    record = catoni(
        f"hoeffding -e {EPS} --format json --ranges",
        table(a=[0, 1, -2] * 10, b=[1, 4, 3] * 10),
    ).record
    assert record["deviation"] == pytest.approx(
        float(sqrt(10 * (1 + 9 + 25) * TWO / (2 * 30**2)))
    )


def test_a_law_from_a_file(catoni):
    record = catoni(
        f"chernoff -n {N} -e {EPS} --tail upper --format json --law",
        table(x=[0, 1, 1, 10]),
    ).record
    radius = ref.legendre_radius(
        lambda t: log((1 + 2 * exp(t) + exp(10 * t)) / 4), 3, mpf(10)
    )
    assert record["deviation"] == pytest.approx(float(radius(N, ONE)))
