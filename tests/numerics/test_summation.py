"""Means in float64 alone, against exact fractions."""

from fractions import Fraction

import numpy as np
import pytest

from catoni_cli.intervals.sample import Samples
from catoni_cli.numerics.arrays import ULP
from catoni_cli.numerics.summation import group_means


def exact_means(values, groups, counts):
    totals, sizes = [0] * (groups.max() + 1), [0] * (groups.max() + 1)
    for value, group, count in zip(values.tolist(), groups, counts, strict=True):
        totals[group] += Fraction(value) * int(count)
        sizes[group] += int(count)
    return np.array([float(t / n) for t, n in zip(totals, sizes, strict=True)])


@pytest.mark.parametrize("scale", [1e-300, 1, -1e300])
@pytest.mark.parametrize("most_count", [1, 1000])
def test_a_mean_is_the_nearest_float(scale, most_count):
    random = np.random.default_rng(1)
    values, groups = scale * random.random(2000), random.integers(0, 20, 2000)
    counts = random.integers(1, most_count + 1, 2000).astype(float)
    means, _ = group_means(values, groups, counts if most_count > 1 else None)
    assert (means == exact_means(values, groups, counts)).all()


@pytest.mark.parametrize("most_count", [1, 10**11])
def test_groups_of_very_different_sizes_keep_their_digits(most_count):
    random = np.random.default_rng(2)
    groups = random.integers(0, 7, 40_000)
    values = np.sort(random.normal(size=groups.size)) * 10.0 ** (100 * groups - 301)
    counts = random.integers(1, most_count + 1, groups.size).astype(float)
    means, magnitudes = group_means(values, groups, counts)
    exact_magnitudes = exact_means(np.abs(values), groups, counts)
    errors = np.abs(means - exact_means(values, groups, counts))
    assert (errors <= ULP / 2 * exact_magnitudes).all()
    assert magnitudes == pytest.approx(exact_magnitudes, rel=1e-11, abs=0)


@pytest.mark.parametrize("value", [0, 5e-324, 0.3, 1 / 3, -np.pi, 1e300, 1.7e308])
@pytest.mark.parametrize(("rows", "count"), [(3, 1), (100_000, 1), (1000, 1e12 - 1)])
def test_equal_values_have_that_mean(value, rows, count):
    values, groups = np.full(rows, float(value)), np.zeros(rows, int)
    assert group_means(values, groups, np.full(rows, float(count)))[0] == [value]


def test_an_infinite_value_affects_only_its_group():
    values = np.array([1, np.inf, -np.inf, 2, 3, 4])
    means, _ = group_means(values, np.arange(6) // 2, None)
    assert means.tolist() == [np.inf, -np.inf, 3.5]


def test_the_error_of_a_samples_mean_does_not_grow_with_its_blocks(monkeypatch):
    monkeypatch.setattr(np, "longdouble", np.float64)  # as on Windows and Apple Silicon
    monkeypatch.setattr("catoni_cli.intervals.sample.BLOCK_SIZE", 4)
    values = np.r_[1.0, 2, 4, np.repeat([0.1, 0.7], 10_000), 5, 6]
    edges = np.array([0, 3, values.size - 2, values.size])
    groups = np.repeat(np.arange(3), np.diff(edges))
    exact = exact_means(values, groups, np.ones(values.size))
    assert Samples(values, edges).mean == pytest.approx(exact, rel=4 * ULP, abs=0)
