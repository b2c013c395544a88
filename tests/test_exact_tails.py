"""Parameter mode at its extremes: exact tails, impossible events, overflow, and rates on any ball."""

from fractions import Fraction
from math import ceil, floor

import mpmath as mp
import pytest
from mpmath import exp, log, loggamma, mpf, sqrt

from tests import reference as ref


def real(fraction):
    return mpf(fraction.numerator) / fraction.denominator


def integral(log_density, start, end, spread):
    """Of a density that, after a few times `spread` at most, dies away from `start` towards `end`."""
    sign, peak = mp.sign(end - start), log_density(start)
    step = min(spread, abs(end - start)) / 1024
    decay = (peak - log_density(start + sign * step)) / step
    unit = 1 / max(decay, 1 / spread)
    cuts = sorted({min(cut, abs(end - start) / unit) for cut in (0, 2, 8, 40)})
    precision = mp.mp.dps

    def scaled(t):
        with mp.workdps(precision):
            return exp(log_density(start + sign * unit * t) - peak)

    with mp.workdps(15):
        area = mp.quad(scaled, cuts, method="gauss-legendre", maxdegree=3)
    return area * unit * exp(peak)


def gamma_beyond(shape, start, sign):
    if start <= 0:
        return mpf(sign > 0)
    if shape < 100:
        return mp.gammainc(
            shape, *((start, mp.inf) if sign > 0 else (0, start)), regularized=True
        )
    norm = loggamma(shape)
    return integral(
        lambda t: (shape - 1) * log(t) - t - norm,
        start,
        mp.inf if sign > 0 else 0,
        sqrt(shape),
    )


def beta_beyond(a, b, start, sign):
    a, b = mpf(a), mpf(b)
    norm = loggamma(a) + loggamma(b) - loggamma(a + b)
    spread = sqrt(a * b / (a + b + 1)) / (a + b)
    return integral(
        lambda t: (a - 1) * log(t) + (b - 1) * log(1 - t) - norm,
        start,
        int(sign > 0),
        spread,
    )


def first_count(mean, shift, sign):
    return ceil(mean + shift) if sign > 0 else floor(mean - shift)


def binomial(n, x, sign, trials, p):
    total = int(n * trials)
    k = first_count(total * p, n * x, sign)
    if not 0 <= k <= total:
        return 0
    return (
        beta_beyond(k, total - k + 1, real(p), -1)
        if sign > 0
        else beta_beyond(k + 1, total - k, real(p), 1)
    )


def poisson(n, x, sign, rate):
    k = first_count(n * rate, n * x, sign)
    return (
        0
        if k < 0
        else gamma_beyond(mpf(k if sign > 0 else k + 1), real(n * rate), -sign)
    )


def geometric(n, x, sign, p):
    failures = first_count(n / p - n, n * x, sign)
    return (
        0
        if failures < 0
        else beta_beyond(int(n), failures if sign > 0 else failures + 1, real(p), sign)
    )


def gamma(n, x, sign, shape, scale):
    return gamma_beyond(real(n * shape), real(n * (shape + sign * x / scale)), sign)


def normal(n, x, sign, sigma):
    return mp.ncdf(-real(x / sigma) * sqrt(real(n)))


# Each law's tail, and its variance.
LAWS = {
    "binomial": (binomial, lambda trials, p: trials * p * (1 - p)),
    "poisson": (poisson, lambda rate: rate),
    "geometric": (geometric, lambda p: (1 - p) / p**2),
    "gamma": (gamma, lambda shape, scale: shape * scale**2),
    "normal": (normal, lambda sigma: sigma**2),
}


def check_tails(catoni, law, sizes, scores):
    """Both tails, at so many standard deviations of the mean. The truth takes each decimal as typed."""
    name, _, settings = law.partition(":")
    parameters = {
        key: Fraction(value)
        for key, value in (pair.split("=") for pair in settings.split(","))
    }
    tail_of, variance_of = LAWS[name]
    for n in sizes:
        error = float(variance_of(**parameters)) ** 0.5 / float(n) ** 0.5
        deviations = [f"{score * error:.3g}" for score in scores]
        for tail, sign in ("upper", 1), ("lower", -1):
            line = f"chernoff --dist {law} -n {n} -x {','.join(deviations)} --tail {tail} --format json"
            for x, record in zip(deviations, catoni(line).records, strict=True):
                with mp.workdps(140):
                    truth = tail_of(Fraction(n), Fraction(x), sign, **parameters)
                if 0 < truth < 1e-300:
                    assert record["exact"] is None, (n, x, tail)
                else:
                    assert record["exact"] == pytest.approx(
                        float(truth), rel=1e-3, abs=0
                    ), (n, x, tail)


@pytest.mark.parametrize(
    "law",
    [
        "binomial:trials=1,p=0.3",
        "binomial:trials=1e6,p=0.3",
        "binomial:trials=1e15,p=0.9",
        "binomial:trials=1e15,p=1e-28",
        "binomial:trials=1,p=0.99999999999999",
        "poisson:rate=1",
        "poisson:rate=1e-14",
        "poisson:rate=1e60",
        "geometric:p=0.25",
        "geometric:p=1e-60",
        "geometric:p=0.99999999999997",
        "gamma:shape=1,scale=3",
        "gamma:shape=1e-20,scale=1",
        "gamma:shape=1e60,scale=1e-30",
        "normal:sigma=2",
    ],
)
def test_exact_tails_at_every_size(catoni, law):
    # The two middle sizes lie on either side of the change of formula.
    check_tails(catoni, law, ["7", "9e5", "4e6", "1e15"], [1e-20, 5, 35])


@pytest.mark.parametrize(
    ("line", "truth"),
    [
        ("poisson:rate=1 -n 1e12 -x 5e-6 --tail upper", mp.ncdf(-5)),
        (
            "binomial:trials=1e6,p=0.3 -n 1e13 -x 3e-4",
            2 * mp.ncdf(-3e-4 * sqrt(1e13 / 0.21e6)),
        ),
        ("rademacher -n 1e15 -x 1e-7", 2 * mp.ncdf(-sqrt(10))),
        ("bernoulli:p=0.5 -n 2 -x 1e-20", 0.5),
        ("bernoulli:p=0.9 -n 10 -x 0.1 --tail upper", 0.9**10),
        ("bernoulli:p=1 -n 10 -x 0.1", 0),
        ("gamma:shape=0.1,scale=3 -n 1 -x 0.3 --tail lower", 0),
    ],
)
def test_exact_tails_with_a_plain_answer(catoni, line, truth):
    exact = catoni(f"chernoff --dist {line} --format json").record["exact"]
    assert exact == pytest.approx(float(truth), rel=1e-4, abs=0)


@pytest.mark.parametrize(
    "line",
    [
        "normal -n 100 -x 5",
        "poisson:rate=3 -n 1000 -x 100",
        "exponential -n 2 -x 0.99999999999999 --tail lower",
    ],
)
def test_a_tail_that_floats_cannot_give_is_null(catoni, line):
    assert catoni(f"chernoff --dist {line} --format json").record["exact"] is None


@pytest.mark.parametrize(
    ("line", "possible", "impossible"),
    [
        ("hoeffding -n 1000", 0.999, 1.001),
        ("hoeffding -n 1 --range 2:5 --tail lower", 2.999, 100),
        ("hoeffding -n 90 --population 100 --range 1000.1:1000.3", 0.02, 0.0201),
        ("bennett -n 1000 --sigma 1 --bound 2 --method all", 2, 2.001),
        (
            "chernoff -n 10 --dist bernoulli:p=0.9 --tail upper --method all",
            0.1,
            0.1001,
        ),
        ("chernoff -n 10 --dist bernoulli:p=0.9 --method all", 0.9, 0.9001),
        ("chernoff -n 10 --dist poisson:rate=3 --tail lower --method all", 3, 3.001),
        ("chernoff -n 10 --dist uniform --method all", 0.4999, 0.5),
        ("pacbayes -n 10 --classes 5 --range 0:1", 0.999, 1.001),
        ("pacbayes -n 10 --classes 5 --sigma 1 --bound 2 --method all", 2, 2.001),
    ],
)
def test_eps_is_zero_past_what_the_assumptions_allow(
    catoni, line, possible, impossible
):
    assert all(
        record["eps"] > 0
        for record in catoni(f"{line} -x {possible} --format json").records
    )
    assert all(
        record["eps"] == 0
        for record in catoni(f"{line} -x {impossible} --format json").records
    )


def test_unequal_ranges_allow_their_mean_width(catoni):
    records = catoni(
        "hoeffding -x 1.99,2.01 --format json --ranges", "a,b\n0,1\n0,3\n"
    ).records
    assert [record["eps"] == 0 for record in records] == [False, True]


@pytest.mark.parametrize(
    "line",
    [
        "compare -n 1e15 -x 1e150 --sigma 1e-150",
        "catoni-mean -n 1e6 -x 100 --range 0:1 --method all",
        "chernoff -n 1e15 -x 1e150 --dist poisson:rate=3 --method all",
        "chernoff -n 1e15 -x 1e150 --dist normal:sigma=1e-150 --method all",
    ],
)
def test_an_underflow_is_not_an_impossibility(catoni, line):
    assert all(record["eps"] > 0 for record in catoni(f"{line} --format json").records)


def test_compare_agrees_on_what_is_impossible(catoni):
    records = catoni("compare -n 10 -x 2 --range 0:1 --format json").records
    # These three assume only the variance that the range implies.
    assert {record["method"] for record in records if record["eps"] > 0} == {
        "chebyshev",
        "catoni",
        "sharp",
    }
    assert records[0]["floor"] == 0
    constant = catoni("compare -n 10 -x 2 --sigma 0 --format json").records
    assert [record["method"] for record in constant if record["eps"] == 0] == [
        "chebyshev"
    ]


@pytest.mark.parametrize("sigma", [1e-150, 1, 1e150])
@pytest.mark.parametrize("n", [1, 100, 1e11])
def test_the_floor_at_the_smallest_eps(catoni, n, sigma):
    records = catoni(f"compare -n {n} -e 1e-300 --sigma {sigma} --format json").records
    # One far value in n comes as close to Chebyshev's bound as one likes.
    assert records[0]["floor"] == pytest.approx(
        float(sigma / sqrt(n * mpf("1e-300"))), rel=1e-4
    )


def test_a_dimension_past_64_bits_is_explained(catoni):
    assert catoni("erm-rate --dim 1e11 --clusters 1e9 --sigma 7 --explain").code == 0


SMOOTH = "erm-rate -n 1e6 --dim 10 --lipschitz 2 --smoothness 3 --format json"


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
