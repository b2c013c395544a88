"""Confidence sequences: the guarantee, and the width."""

import numpy as np
import pytest

import catoni_cli as c
from catoni_cli.intervals.streams.rules import SequenceRules
from tests.audit import streams as audit
from tests.bench import streams as bench
from tests.support.streams import ends

UNIT = c.Assumptions(low=0, high=1)


@pytest.mark.parametrize(
    ("known", "p"), [(UNIT, 0.5), (UNIT, 0.03), (c.Assumptions(variance=0.09), 0.1)]
)
def test_continuous_looking_misses_at_most_eps(known, p):
    def draw(random, size):
        return audit.coins(random, np.full(size, p))

    assert 0 < audit.one_sample_misses(draw, known, p, 0.2, runs=150, rows=500) <= 0.2


@pytest.mark.parametrize("share", [0.5, 0.9])
def test_a_comparison_misses_at_most_eps(share):
    rate = audit.versus_misses(audit.coins, UNIT, (0.3, 0.5), share, 0.2, 150, 700)
    assert 0 < rate <= 0.2


@pytest.mark.parametrize("known", [UNIT, c.Assumptions(variance=0.02)])
def test_the_ends_are_where_the_exact_wealth_puts_them(known):
    """Worked out from the values themselves, with no grid, at every row."""
    values = np.random.default_rng(7).beta(2, 9, 600)
    lower, upper = ends(known, values)
    weights = np.exp(SequenceRules.from_assumptions(known).bets[0].log_weights)
    stakes = np.exp(-np.r_[0.01, 0.2:1.7:0.3, 2:6:0.6, 6.2:20:1.0])[:, None]

    def peak(mean, sign):
        if known.bounded:
            ratios = values / mean if sign > 0 else (1 - values) / (1 - mean)
            gains = 1 - stakes + stakes * ratios
        else:
            u = sign * stakes * (values - mean) / np.sqrt(known.variance)
            gains = (1 + abs(u) + u * u / 2) ** np.sign(u) / (1 + stakes**2 / 2)
        return (weights @ gains.cumprod(axis=1)).max()

    assert weights.sum() == pytest.approx(1)
    for sign, end in (1, lower), (-1, upper):
        assert peak(end, sign) >= 40 > peak(end + sign * 0.03 * (upper - lower), sign)


@pytest.mark.parametrize("law", ["uniform on [0.39, 0.41]", "Bernoulli(0.3)"])
@pytest.mark.parametrize("n", [10, 1000])
def test_it_is_about_as_narrow_as_the_universal_portfolio(law, n):
    assert 0.85 < bench.width_ratio(bench.DISTRIBUTIONS[law], n) <= 1.05


@pytest.mark.parametrize(("share", "goal"), [(0.5, 0.028), (0.9, 0.05)])
def test_a_comparison_is_narrow(share, goal):
    widths = [bench.comparison_width(share, seed) for seed in range(6)]
    assert 0.7 * goal < np.mean(widths) <= goal


@pytest.mark.parametrize("sigma", [0.012, 0.3])
def test_a_range_and_a_variance_each_get_half_of_eps(sigma):
    values = np.random.default_rng(2).normal(0.5, 0.01, 100)
    ranged, spread = (
        ends(known, values, 0.025) for known in (UNIT, c.Assumptions(sigma=sigma))
    )
    both = ends(c.Assumptions(low=0, high=1, sigma=sigma), values)
    assert both == pytest.approx((max(ranged[0], spread[0]), min(ranged[1], spread[1])))
    assert ends(c.Assumptions(low=0, high=1, sigma=0.5), values) == ends(UNIT, values)


@pytest.mark.parametrize("scale", [1e-140, 1e140])
@pytest.mark.parametrize("ranged", [True, False])
def test_the_ends_follow_a_shift_and_a_rescaling(scale, ranged):
    def found(shift, unit):
        known = c.Assumptions(sigma=0.3 * unit)
        if ranged:
            known = c.Assumptions(low=shift, high=shift + unit)
        values = shift + unit * np.random.default_rng(3).random(200)
        return (np.array(ends(known, values)) - shift) / unit

    assert found(1000 * scale, scale) == pytest.approx(found(0, 1), abs=1e-4)


def test_memory_is_constant_with_a_range():
    sequence = c.confidence_sequence(UNIT)
    sequence.extend(np.random.default_rng(9).random(100_000))
    assert all(one.points.size <= 1025 for one in sequence._stream.tallies.values())
