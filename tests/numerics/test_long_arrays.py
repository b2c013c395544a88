"""Work in blocks on long arrays, against one plain sort or sum."""

import math

import numpy as np
import pytest

from catoni_cli.numerics.blocks import select_order_statistics
from catoni_cli.numerics.quadrature import condense_sample

N = 1_100_000  # enough runs for threads
DRAWS = {
    "uniform": lambda random: random.random(N),
    "pareto": lambda random: random.pareto(1.1, N),
    "mostly zeros": lambda random: random.random(N) * (random.random(N) < 0.02),
    "few values": lambda random: random.integers(50, size=N) / 7,
    "falling": lambda random: -np.sort(random.normal(size=N)),
    "constant": lambda random: np.full(N, 0.1),
    # Every value that guides `select` is above, or below, all the others.
    "high guides": lambda random: random.random(N) + (np.arange(N) % 127 == 0),
    "low guides": lambda random: random.random(N) - (np.arange(N) % 127 == 0),
}


@pytest.fixture(params=DRAWS)
def values(request):
    return DRAWS[request.param](np.random.default_rng(3))


def test_selection_agrees_with_a_sort(values):
    ordered = np.sort(values)
    for places in (
        [0],
        [N - 1],
        [N // 2, N // 2 - 900],
        [N - 9000, N - 9500],
        [5, N - 5],
    ):
        found = select_order_statistics(values.copy(), np.array(places))
        assert found.tolist() == ordered[places].tolist()


def test_condensing_keeps_the_extremes_and_smooth_sums(values):
    ordered = np.sort(values)
    points, weights = condense_sample(values, 300)
    assert np.array_equal(np.sort(values), ordered)
    assert points.size < 3000
    assert weights.sum() == pytest.approx(N, rel=1e-13)
    for step in 1, -1:
        copies = np.minimum(weights[::step][:300].round(), 300).astype(int)
        extremes = np.repeat(points[::step][:300], copies)[:300]
        assert extremes.tolist() == ordered[::step][:300].tolist()
    for power in 1, 2, 3:
        exact = math.fsum((ordered + 10) ** power)
        assert weights @ (points + 10) ** power == pytest.approx(exact, rel=1e-13)
    scale = np.abs(ordered).max()
    exact = math.fsum(np.exp(ordered / scale))
    assert weights @ np.exp(points / scale) == pytest.approx(exact, rel=1e-10)


def test_a_cell_of_two_values_is_reproduced():
    values = np.r_[np.zeros(N), np.full(N // 3, 1 + 1e-6), 1, np.full(400, 2.0)]
    points, weights = condense_sample(np.random.default_rng(3).permutation(values), 300)
    assert points == pytest.approx([0, 1, 1 + 1e-6, 2], abs=1e-14)
    assert weights == pytest.approx([N, 1, N // 3, 400], rel=1e-8)
