"""The boundary for a precision, against a walk that is followed one step at a time."""

import numpy as np
import pytest
from scipy import stats

from catoni_cli.intervals.precision import crossing_probability, find_boundary


def walked(errors, rights, precision):
    limits = dict(zip((errors + rights).tolist(), errors.tolist(), strict=True))
    masses, crossed = np.zeros(max(limits) + 1, dtype=np.longdouble), 0
    masses[0] = 1
    for step in range(1, masses.size):
        masses[1:] = precision * masses[1:] + (1 - precision) * masses[:-1]
        masses[0] *= precision
        if step in limits:
            crossed += masses[: limits[step] + 1].sum()
            masses[: limits[step] + 1] = 0
    return float(crossed)


@pytest.mark.parametrize(
    ("n", "precision", "eps"),
    [
        (500, 0.9, 0.05),
        (3000, 0.7, 0.05),
        (2000, 0.99, 0.01),
        (1500, 0.05, 0.05),
        (800, 0.5, 0.5),
        (2000, 0.6, 1e-30),
        (2000, 0.3, 1e-300),
    ],
)
def test_a_boundary_spends_nearly_all_of_eps_and_no_more(n, precision, eps):
    errors, rights, chance = find_boundary(n, precision, eps)
    exact = walked(errors, rights, precision)
    assert 0.93 * eps <= exact <= chance <= eps


@pytest.mark.parametrize("limits", [[(440, 900), (560, 1100)], [(40, 500), (60, 500)]])
def test_the_chance_is_bounded_where_the_steps_are_long(limits):
    errors, rights = np.array(limits)
    exact = walked(errors, rights, 0.5)
    assert exact <= crossing_probability(errors, rights, 0.5, 0.05) <= 1.01 * exact


def test_a_size_that_is_rounded_keeps_all_its_rows():
    assert 0.9972**1070 < 0.05 < 0.9972**1000
    (needed,) = find_boundary(1070, 0.9972, 0.05).min_right
    assert needed <= 1070


def test_each_count_of_errors_is_about_as_rare_as_the_others():
    errors, rights, _ = find_boundary(500, 0.9, 0.05)
    assert errors.tolist() == list(range(errors.size))
    assert stats.binom.cdf(errors, errors + rights, 0.1).max() < 0.0084
    assert stats.binom.cdf(errors, errors + rights - 1, 0.1).min() > 0.008


@pytest.mark.parametrize(("n", "precision"), [(29, 0.9), (299, 0.99), (5, 0.5)])
def test_the_fewest_flawless_rows_are_those_of_a_single_test(n, precision):
    assert precision**n <= 0.05 < precision ** (n - 1)
    assert find_boundary(n, precision, 0.05).min_right.tolist() == [n]
    assert not find_boundary(n - 1, precision, 0.05).min_right.size
