"""Values in a range, drawn without replacement."""

import math

import mpmath
import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

from catoni_cli.errors import InputError
from catoni_cli.intervals.means.without_replacement import (
    Bets,
    FinitePopulationMean,
    betting_mixture,
    distinct_draws_penalty,
)
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from catoni_cli.numerics.special import log_scaled_bessel_i0
from tests.audit.populations import largest_expectation
from tests.support.coverage import every_sample

LEVEL = Level(0.05)


def method_for(population, low=0, high=1):
    (method,) = FinitePopulationMean.from_assumptions(
        Assumptions(low=low, high=high, population=population)
    )
    return method


def ends(samples, *settings):
    if not isinstance(samples, Samples):
        samples = Samples(np.array(samples, dtype=float))
    found = method_for(*settings).compute_limits(samples, LEVEL)
    return found.lower.item(), found.upper.item()


def test_what_it_takes():
    assert "without replacement" in method_for(10).needs
    for known in {"binary": True}, {"low": 0}:
        assert not FinitePopulationMean.from_assumptions(
            Assumptions(population=9, **known)
        )
    assert not FinitePopulationMean.from_assumptions(Assumptions(low=0, high=1))
    with pytest.raises(InputError, match="larger than its population"):
        ends([0.1, 0.2, 0.3], 2)


@pytest.mark.parametrize(("n", "size"), [(1, 9), (7, 20), (100, 3500), (10**6, 10**15)])
def test_the_price_of_distinct_draws(n, size):
    exact = -math.fsum(np.log1p(-np.arange(n) / size))
    assert 0 <= distinct_draws_penalty(n, size) - exact <= n / (10 * size**2) + 1e-12


def test_a_small_draw_is_gaffkes_at_a_smaller_eps():
    tail = 0.025 * np.prod(1 - np.arange(100) / 2600)
    exact = stats.beta.ppf(tail, 30, 71), stats.beta.isf(tail, 31, 70)
    assert ends(np.arange(100) < 30, 2600) == approx(exact, rel=1e-6)


def exact_log_capital(points, counts, size, m, s):
    """One bet's log capital, straight from its definition. Call it at a high precision."""
    n, m, s = int(sum(counts)), mpmath.mpf(m), mpmath.mpf(s)
    ratios = [mpmath.mpf(point) / m for point in points]
    if s == 1:
        return mpmath.fdot(counts, map(mpmath.log, ratios))
    f = mpmath.mpf(n) / size
    factors = [1 + ((1 - f) ** (s * (1 - ratio)) - 1) / f for ratio in ratios]
    v = (size - n) * (1 - (1 - f) ** (1 - s))
    mass = mpmath.binomial(size, n) * f**n * (1 - f) ** (size - n)
    normaliser = mpmath.exp(-v) * mpmath.besseli(0, v) / mass
    return mpmath.fdot(counts, map(mpmath.log, factors)) - mpmath.log(normaliser)


def exact_log_mixture(points, counts, size, m, level):
    fractions, weights = betting_mixture(sum(counts), level)
    logs = [exact_log_capital(points, counts, size, m, s) for s in fractions]
    return mpmath.log(mpmath.fdot(weights, map(mpmath.exp, logs)))


def test_the_bessel_function():
    v = np.r_[0, np.geomspace(1e-9, 1e15, 60), 699.9, 700, 720]
    with mpmath.workdps(50):
        exact = [float(mpmath.log(mpmath.besseli(0, x)) - x) for x in v]
    assert log_scaled_bessel_i0(v) == approx(exact, abs=1e-12, rel=0)


@pytest.mark.parametrize("size", [10, 10**4, 10**15])
def test_the_normalising_constants_are_rounded_up(size):
    fractions = np.array([1, 0.7, 0.01, 1e-15])
    for n in 1, size // 5, size // 2, size - 1:
        # Values at the mean make every factor 1, which leaves only the constant.
        ours = Bets.for_draw(n, size, fractions).log_capitals(np.ones(1), [n], 1.0)
        with mpmath.workdps(60):
            exact = [float(exact_log_capital([1], [n], size, 1, s)) for s in fractions]
        assert (exact - ours >= 0).all() and (exact - ours < 1e-10).all()


@pytest.mark.parametrize("m", [0.4, 1e-6])
@pytest.mark.parametrize(("n", "size"), [(30, 10**15), (30, 31), (10**15 - 1, 10**15)])
def test_the_factors_neither_overflow_nor_cancel(n, size, m):
    bets = Bets.for_draw(n, size, np.array([0.7, 0.01]))
    for point in 0.0, 0.3, 1.0:
        ours = bets.log_capitals(np.array([point]), [n], m)
        with mpmath.workdps(60):
            exact = [exact_log_capital([point], [n], size, m, s) for s in (0.7, 0.01)]
        assert ours == approx(list(map(float, exact)), rel=1e-13, abs=1e-10)


@pytest.mark.parametrize(
    ("n", "size", "eps"),
    [
        (100, 2400, 0.05),
        (1000, 1250, 0.05),
        (10**5, 10**6, 1e-300),
        (10**9, 10**15, 0.05),
        (5 * 10**14, 10**15, 1e-300),
        (10**15 - 10**6, 10**15, 0.05),
    ],
)
def test_a_limit_is_just_outside_the_exact_one(n, size, eps):
    points, counts = [0.125, 0.25, 1.0], [n // 2, 3 * n // 10, n // 5]
    samples = Samples(np.array(points), counts=np.array(counts, dtype=float))
    level = Level(eps)
    limits = method_for(size).compute_limits(samples, level)
    mirrored = [1 - point for point in points]
    for values, limit in (points, limits.lower[0]), (mirrored, 1 - limits.upper[0]):
        step = 1e-8 * (limits.upper[0] - limits.lower[0]) + 1e-12
        with mpmath.workdps(60):
            at_limit, inside = (
                exact_log_mixture(values, counts, size, m, level)
                for m in (limit, limit + step)
            )
        assert inside < -math.log(eps / 2) <= at_limit


def test_binning_only_widens_the_interval():
    values = 2 + 3 * np.random.default_rng(0).beta(0.5, 3, 3000)
    fractions, weights = betting_mixture(3000, LEVEL)
    assert weights.sum() == approx(1) and (weights > 0).all()
    assert fractions.max() == 1 and fractions.min() > 0
    bets = Bets.for_draw(3000, 10_000, fractions)
    for limit, endpoint in zip(ends(values, 10_000, 2, 5), (2, 5), strict=True):
        logs = bets.log_capitals(
            np.abs(values - endpoint), np.ones(3000), abs(limit - endpoint)
        )
        assert 0 <= special.logsumexp(logs, b=weights) - math.log(40) < 0.005


@pytest.mark.parametrize("fraction", [0.05, 0.2, 0.5, 0.8])
def test_the_width_follows_the_finite_population_correction(fraction):
    values = stats.beta.ppf((np.arange(1000) + 0.5) / 1000, 2, 3)
    normal = 2 * 1.96 * values.std() * math.sqrt((1 - fraction) / 1000)
    assert 1.65 < np.ptp(ends(values, round(1000 / fraction))) / normal < 1.75


@pytest.mark.parametrize("n", [1, 4, 7])
def test_no_bet_expects_to_gain(n):
    assert largest_expectation(n, 8, (0, 0.3, 1)) == approx(1, abs=1e-12)


def test_no_errors_in_a_large_draw():
    lower, upper = ends(np.zeros(500), 3500)
    by_the_full_stake = 1 - (0.025 / 4) ** (1 / 500)
    assert lower == 0 and 0.95 < upper / by_the_full_stake < 1


def test_the_unseen_values_cut_the_interval():
    values = np.linspace(1, 2, 98)
    assert ends(values, 100, 0, 4) == approx((1.47, 1.55), rel=1e-12)
    assert ends(values, 98, 0, 4) == approx((1.5, 1.5), rel=1e-12)


@pytest.mark.parametrize("size", [52, 200, 10_000])
def test_each_end_has_its_own_filling(size):
    values = np.linspace(0.2, 0.6, 45)
    least, most = np.r_[values, np.zeros(5)], np.r_[values, np.ones(5)]
    expected = ends(least, size)[0], ends(most, size)[1]
    assert (
        ends(Samples.from_bounds(least, most, np.array([0, 50]), None), size)
        == expected
    )


def test_a_batch_of_different_sizes():
    parts = [Samples(np.linspace(0, 0.7, n)) for n in (60, 9, 60, 30)]
    found = method_for(300).compute_limits(Samples.joined(parts), LEVEL)
    assert list(zip(found.lower, found.upper, strict=True)) == [
        ends(one, 300) for one in parts
    ]


@pytest.mark.parametrize("n", [6, 14])
def test_coverage_by_exact_sums(n):
    support, size = (0, 0.3, 1), 30
    samples, draws = every_sample(support, n)
    lower = method_for(size).compute_limits(samples, Level(0.2, "lower")).lower
    populations = every_sample(support, size)[1]
    chances = special.comb(populations[:, None], draws).prod(axis=2) / math.comb(
        size, n
    )
    missed = lower > (populations @ support / size)[:, None]
    assert 0 < (chances * missed).sum(axis=1).max() <= 0.2
