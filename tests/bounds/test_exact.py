"""The true tail as a method, and events with their own chances, against exact sums."""

from fractions import Fraction
from math import ceil, comb, floor

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

import catoni_cli as c
from tests.conftest import lines, shell


def counts_beyond(n, mean, x, tail):
    """The first count that is too high, and the last that is too low."""
    high, low = ceil(n * (mean + x)), floor(n * (mean - x))
    return (10**18 if tail == "lower" else high), (-1 if tail == "upper" else low)


def true_tail(n, p, x, tail, population=None):
    high, low = counts_beyond(n, p, x, tail)
    counts = [k for k in range(n + 1) if not low < k < high]
    if population:
        ones = int(p * population)
        ways = sum(comb(ones, k) * comb(population - ones, n - k) for k in counts)
        return Fraction(ways, comb(population, n))
    a, b = p.numerator, p.denominator - p.numerator
    return Fraction(sum(comb(n, k) * a**k * b ** (n - k) for k in counts), (a + b) ** n)


def assert_just_above(log_found, log_truth, slack=1e-9):
    assert 0 <= log_found - log_truth <= slack + 1e-12 * abs(log_truth)


@pytest.mark.parametrize("tail", ["upper", "lower", "both"])
@pytest.mark.parametrize(
    ("p", "x", "n", "population"),
    [
        ("1/3", "1/6", 600, None),
        ("1/3", "1/6", 601, None),
        ("2/3", "1/6", 300, 3000),
        ("1/3", "1/6", 6, 9),
        ("1/3", "1/6", 2, 3),
        ("1000/1001", "1/1001", 1001, None),
        ("999/1001", "1/1001", 1001, None),
        ("9/10", "1/10", 10, None),
        ("1/2", "1/2", 1100, None),
        ("3/100", "1/50", 100, 10**15),
    ],
)
def test_a_threshold_on_a_count_includes_it(catoni, p, x, n, population, tail):
    line = f"chernoff --dist bernoulli:{p} -x {x} -n {n} --tail {tail} --method exact"
    line += f" --population {population}" * bool(population)
    record = catoni(f"{line} --format json").record
    truth = true_tail(n, Fraction(p), Fraction(x), tail, population)
    assert_just_above(
        record["log_eps"], mp.log(mp.mpf(truth.numerator) / truth.denominator)
    )


def test_a_fraction_near_1_keeps_its_count():
    for n in range(990, 1010):
        bound = c.ExactTail(law=c.named_law("bernoulli", (n - 1) / n), tail="lower")
        two_zeros = stats.binom(n, 1 / n).sf(1)
        assert bound.eps(n, 1 / n) == pytest.approx(two_zeros, rel=1e-9)


def test_a_sum_and_a_relative_error_land_on_the_same_count(catoni):
    line = "chernoff --dist bernoulli:1/3 -n 3000 --tail upper --method exact --get eps"
    truth = true_tail(3000, Fraction(1, 3), Fraction(1, 6), "upper")
    for flags in ("-x 1/6", "-x 500 --sum", "-x 50% --relative"):
        found = float(catoni(f"{line} {flags}").out)
        assert found == pytest.approx(float(truth), rel=1e-9, abs=0)


def log_series(log_first, ratio):
    total = term = mp.mpf(1)
    for step in range(10**5):
        term *= ratio(step)
        total += term
        if term < 1e-20 * total:
            return log_first + mp.log(total)
    raise AssertionError


@pytest.mark.parametrize(
    ("n", "p", "k"),
    [
        (10**15, "1e-15", 2),
        (10**15, "1e-150", 1),
        (10**15, "1e-9", 1_036_000),
        (10**15, "0.5", 6 * 10**14),
        (10**4, "0.3", 3001),
    ],
)
def test_binomial_and_poisson_tails_at_the_extremes(n, p, k):
    p = mp.mpf(p)
    x = float(mp.mpf(k) / n - p)
    mass = mp.log(mp.binomial(n, k)) + k * mp.log(p) + (n - k) * mp.log1p(-p)
    poisson_mass = k * mp.log(n * p) - n * p - mp.loggamma(k + 1)
    for name, truth in (
        (
            "bernoulli",
            log_series(mass, lambda j: (n - k - j) * p / ((k + j + 1) * (1 - p))),
        ),
        ("poisson", log_series(poisson_mass, lambda j: n * p / (k + j + 1))),
    ):
        bound = c.ExactTail(law=c.named_law(name, float(p)), tail="upper")
        assert_just_above(float(bound.log_eps(n, x)), truth)


@pytest.mark.parametrize("shape", [0.01, 39.5, 40.5, 3000.25])
@pytest.mark.parametrize("share", [0.001, 0.5, 0.999])
def test_gamma_tails(shape, share):
    law, x = c.named_law("gamma", shape), share * shape
    for tail, ends in (
        ("upper", (mp.mpf(shape) + x, mp.inf)),
        ("lower", (0, mp.mpf(shape) - x)),
    ):
        truth = mp.log(mp.gammainc(shape, *ends, regularized=True))
        assert_just_above(
            float(c.ExactTail(law=law, tail=tail).log_eps(1, x)), truth, 1e-8
        )


SUMS = {
    "bernoulli:1/3": (Fraction(1, 3), lambda n: stats.binom(n, 1 / 3)),
    "bernoulli:0.97": (Fraction(97, 100), lambda n: stats.binom(n, 0.97)),
    "bernoulli:0.9 --population 200": (
        Fraction(9, 10),
        lambda n: stats.hypergeom(200, 180, n),
    ),
    "poisson:0.01": (Fraction(1, 100), lambda n: stats.poisson(n / 100)),
    "geometric:0.8": (Fraction(5, 4), lambda n: stats.nbinom(n, 0.8, loc=n)),
}


@pytest.mark.parametrize("tail", ["upper", "lower", "both"])
@pytest.mark.parametrize(
    ("law", "x"), [*zip(SUMS, ["1/12", "0.02", "0.05", "0.01", "0.1"], strict=True)]
)
def test_a_solved_n_is_the_least_from_which_on_it_holds(catoni, law, x, tail):
    mean, of_sum = SUMS[law]
    sizes = np.arange(1, 201 if "population" in law else 2500)
    high, low = np.array(
        [counts_beyond(n, mean, Fraction(x), tail) for n in sizes.tolist()]
    ).T
    tails = of_sum(sizes).sf(high - 1) + of_sum(sizes).cdf(low)
    line = (
        f"chernoff --dist {law} -x {x} -e 0.3,0.02 --tail {tail} --method exact --get n"
    )
    assert catoni(line).out == lines(
        sizes[tails > eps].max() + 1 for eps in (0.3, 0.02)
    )


def test_a_continuous_tail_may_rise_with_n_at_first():
    bound = c.ExactTail(law=c.named_law("gamma", 0.001), tail="upper")
    sizes = np.arange(1, 20_000)
    tails = stats.gamma(sizes * 0.001).sf(sizes * 0.002)
    assert tails[0] < 0.05
    assert bound.sample_size(0.001) == sizes[tails > 0.05].max() + 1
    assert c.ExactTail(law=c.named_law("normal")).sample_size(0.1) == 385


def test_a_committee_through_the_executable():
    found = shell(
        "catoni chernoff --dist bernoulli:1/3 --population 3000 -x 1/6 --tail upper -e 2^-40 --get n"
    )
    n, share = int(found.out), Fraction(1, 3)
    holds = [
        true_tail(m, share, share / 2, "upper", 3000) <= 2**-40
        for m in range(n - 3, n + 4)
    ]
    # Two fewer would do too, but not one fewer.
    assert holds == [False, True, False, True, True, True, True]


@pytest.mark.parametrize("population", [None, 150])
def test_a_solved_deviation_is_just_past_a_count(population):
    law = c.named_law("bernoulli", 0.3)
    x = Fraction(
        float(c.ExactTail(law=law, population=population).deviation(100, 0.01))
    )
    above, below = (
        true_tail(100, Fraction(3, 10), one, "both", population)
        for one in (x, x * (1 - Fraction(1, 10**9)))
    )
    assert above <= 0.01 < below


def test_more_ones_than_the_population_has_is_impossible(catoni):
    line = "chernoff --dist bernoulli:1/3 --population 9 -n 6 --tail upper --get eps"
    assert catoni(f"{line} -x 1/3").out == "0.0\n"


def test_a_search_that_is_too_long_gives_no_n(catoni):
    line = "chernoff --dist bernoulli:0.5 --population 1e15 -x 1e-6 --get n"
    assert catoni(line).refused("too large to search")


def test_unequal_rates_get_chernoffs_bound(catoni):
    rates = [0, 1, 0.5, 0.5, 0.999, 1e-9, *np.linspace(0.01, 0.4, 14).tolist()]
    masses = np.ones(1)
    for p in rates:
        masses = np.convolve(masses, [1 - p, p])
    for tail, sign in ("upper", 1), ("lower", -1):
        line = f"chernoff --sum -x 3 --tail {tail} --format json --rates"
        record = catoni(line, lines(rates)).record

        def exponent(t, sign=sign):
            psi = sum(mp.log(1 + p * mp.expm1(sign * t)) - sign * t * p for p in rates)
            return psi - 3 * t

        best = mp.findroot(lambda t: mp.diff(exponent, t), 1)
        assert_just_above(record["log_eps"], exponent(best))
        assert record["n"] == 20
        assert masses[sign * (np.arange(21) - sum(rates)) >= 3].sum() < record["eps"]


def test_rates_at_the_end_of_their_reach(catoni):
    line = "chernoff --sum -x 1.7,1.71 --tail upper --format json --rates"
    records = catoni(line, "p\n10%\n20%\n100%\n0%\n").records
    assert [one["eps"] for one in records] == [pytest.approx(0.02), 0]


@pytest.mark.parametrize(
    ("flags", "table", "words"),
    [
        ("--dist uniform -n 5 --method exact", None, "no exact tail"),
        ("--dist poisson:1 -n 5 --population 9", None, "Bernoulli"),
        ("--dist rademacher -n 5 --population 10", None, "Bernoulli"),
        ("--dist bernoulli:1/3 -n 5 --population 1000", None, "334/1000"),
        ("--dist bernoulli:1/3 -n 10 --population 9", None, "population of 9"),
        ("--dist bernoulli:1/3 -n 5 --population 9 --method legendre", None, "exact"),
        ("--dist bernoulli:1/3 --cumulant 1 --population 9", None, "--population"),
        ("--range 0:1 --population 9", "0\n1\n", "--population"),
        ("--dist bernoulli:0.5 -n 1e14 --population 1e15", None, "too many"),
        ("--rates", "0.5\n3\n", "number 2 is 3"),
        ("--rates", "g,p\na,0.5\nb,\n", "missing"),
        ("--rates", "p\n0.5ms\n0.1ms\n", "unit"),
        ("-n 2 --rates", "0.5\n0.1\n", "-n"),
        ("--population 2 --rates", "0.5\n0.5\n", "Bernoulli"),
    ],
)
def test_refusals(catoni, flags, table, words):
    assert catoni(f"chernoff {flags}", table).refused(words)
