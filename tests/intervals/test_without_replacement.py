"""Values in a range, drawn without replacement."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

from catoni_cli.errors import InputError
from catoni_cli.intervals.means.without_replacement import (
    WithoutReplacement,
    betting_mixture,
    distinct_draws_penalty,
)
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level
from tests.support.coverage import every_sample

LEVEL = Level(0.05)


def method_for(population, low=0, high=1):
    (method,) = WithoutReplacement.from_assumptions(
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
        assert not WithoutReplacement.from_assumptions(
            Assumptions(population=9, **known)
        )
    assert not WithoutReplacement.from_assumptions(Assumptions(low=0, high=1))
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


@pytest.mark.parametrize(("n", "size"), [(100, 2400), (3000, 10_000)])
def test_a_large_draw_ends_where_the_wealth_is_one_over_eps(n, size):
    values = 2 + 3 * np.random.default_rng(0).beta(0.5, 3, n)
    stakes, shares = betting_mixture(n, LEVEL)
    assert shares.sum() == approx(1) and (shares > 0).all()
    assert stakes.max() == 1 and stakes.min() > 0
    for mean, end in zip(ends(values, size, 2, 5), (2, 5), strict=True):
        factors = 1 + stakes[:, None] * ((values - end) / (mean - end) - 1)
        wealth = special.logsumexp(np.log(factors).sum(axis=1), b=shares)
        assert 0 <= wealth - math.log(40) < 0.005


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
