"""The exact tails of named laws, at every size."""

from fractions import Fraction
from math import ceil, floor

import mpmath as mp
import numpy as np
import pytest
from mpmath import exp, log, loggamma, mpf, sqrt

import catoni_cli as c


def test_exact_tails_match_scipy():
    from scipy import stats

    laws = {
        "binomial": ({"trials": 3, "p": 0.3}, stats.binom(60, 0.3), 0),
        "poisson": ({"rate": 3}, stats.poisson(60), 0),
        "geometric": ({"p": 0.25}, stats.nbinom(20, 0.25, loc=20), 0),
        "gamma": ({"shape": 2, "scale": 3}, stats.gamma(40, scale=3), 1),
        "normal": ({"mean": 1, "sigma": 2}, stats.norm(20, 2 * 20**0.5), 1),
    }
    for name, (parameters, total, continuous) in laws.items():
        exact = c.Legendre(law=c.named_law(name, **parameters)).details(
            np.array(20.0), None, np.array(0.35)
        )["exact"]
        middle = round(total.mean())
        assert exact == pytest.approx(
            total.sf(middle + 6 + continuous) + total.cdf(middle - 7), rel=1e-10
        )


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
                        float(truth), rel=1e-5, abs=0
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
