"""The ratio of two totals, alone and compared, against answers that are found another way."""

from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

from catoni_cli import Assumptions
from catoni_cli.errors import InputError
from catoni_cli.intervals.comparing.arcs import solve_arcs
from catoni_cli.intervals.comparing.combined import Combined
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.delta import DeltaRatio
from catoni_cli.intervals.pairs.paired_ratio import PairedRatio
from catoni_cli.intervals.pairs.paired_samples import PairedSamples
from catoni_cli.model.level import Level
from catoni_cli.numerics.exponential_sums import log_probability_negative
from tests.support.coverage import every_sample
from tests.support.pairs import paired

UNIT, LEVEL = PairedRatio(Assumptions(low=0, high=1)), Level(0.05)
DELTA = DeltaRatio(Assumptions())


def ends(data, method=UNIT, level=LEVEL):
    found = method.compute_limits(data, level)
    return np.array([found.lower, found.upper]).squeeze()


def odds(wins, losses, counted=False):
    """Pairs (1, 0) and (0, 1), whose ends are Clopper and Pearson's, as odds."""
    if counted:
        return paired(np.eye(2), counts=[wins, losses])
    return paired(np.eye(2).repeat([wins, losses], axis=1))


def least_odds(wins, losses, eps):
    return stats.betaprime.ppf(eps, wins, losses + 1)


@pytest.mark.parametrize("counted", [False, True])
@pytest.mark.parametrize("counts", [(1, 1), (7, 30), (3, 50_000), (40_000, 70_000)])
@pytest.mark.parametrize("level", [LEVEL, Level(1e-6, "lower")])
def test_odds_get_clopper_and_pearsons_ends_on_the_safe_side(counts, counted, level):
    lower, upper = ends(odds(*counts, counted), level=level)
    least = least_odds(*counts, level.per_limit)
    most = 1 / least_odds(*counts[::-1], level.per_limit)
    assert least * (1 - 5e-5) < lower <= least and most <= upper < most * (1 + 5e-5)


def test_the_ends_are_quantiles_of_the_randomly_weighted_ratio():
    random = np.random.default_rng(0)
    x, y = random.uniform(2, 9, (2, 6))
    weights = random.exponential(size=(400_000, 7))
    lower, upper = ends(paired([x, y]), PairedRatio(Assumptions(low=2, high=9)))
    below = weights @ np.r_[x, 2] < lower * (weights @ np.r_[y, 9])
    above = weights @ np.r_[x, 9] > upper * (weights @ np.r_[y, 2])
    assert [below.mean(), above.mean()] == approx([0.025, 0.025], abs=0.001)


LONG = {
    "skewed": lambda r, n: r.lognormal(0, 2, (2, n)),
    "nearly in proportion": lambda r, n: r.random(n) + 1e-5 * r.random((2, n)),
    "in proportion": lambda r, n: r.random(n) * [[0.3], [1]],
    "nearly constant": lambda r, n: 1000 + r.exponential(size=(2, n)),
    "sparse": lambda r, n: r.random((2, n)) * (r.random((2, n)) < [[0.3], [0.002]]),
    "one outlier": lambda r, n: np.c_[r.random((2, n)), [1e9, 0]],
    "tiny": lambda r, n: 1e-149 * r.poisson(2, (2, n)),
}


@pytest.mark.parametrize("shape", LONG)
@pytest.mark.parametrize("eps", [0.05, 1e-9])
def test_a_long_sample_gets_the_ends_of_its_own_rows(shape, eps):
    pairs, level = LONG[shape](np.random.default_rng(1), 45_000), Level(eps)
    high = pairs.max()
    method = PairedRatio(Assumptions(low=0, high=high))
    lower, upper = ends(paired(pairs), method, level)
    for (x, y), r in (pairs, lower), (pairs[::-1], 1 / upper):
        log_p = log_probability_negative(np.r_[x - r * y, -r * high][None], None).item()
        assert 1 <= -log_p / level.log < 1 + 2e-5


@pytest.mark.parametrize("eps", [0.05, 1e-9])
def test_the_slack_is_ample_where_the_cells_are_at_their_worst(eps):
    """Pairs of zeros share one cell with all the spread, which lies at its edges."""
    level = Level(eps)
    rarity = round(1000 * max(level.log, 4))
    x, y = np.tile([[0.0, 2, 0], [1, 1, 0]], rarity)
    counts = np.tile([533, 533, 1e6], rarity)
    method = PairedRatio(Assumptions(low=0, high=2))
    r = ends(paired([x, y], counts=counts), method, level)[0]
    log_p = log_probability_negative(
        np.r_[x - r * y, -2 * r][None], np.r_[counts, 1][None]
    )
    assert 1 + 8e-6 < -log_p.item() / level.log < 1 + 2e-5


def test_a_batch_gives_each_sample_its_own_ends():
    random = np.random.default_rng(2)
    parts = [paired(random.random((2, n))) for n in (1, 9000, 5, 6, 300, 10_000)]
    for own in parts, [*parts, odds(4, 9, counted=True)]:
        alone = np.array([ends(one) for one in own])
        batch, order = PairedSamples.joined(own), np.arange(len(own))[::-1]
        assert approx(alone[order], rel=1e-6) == ends(batch.take(order)).T


def test_counts_stand_for_repeated_pairs():
    random = np.random.default_rng(3)
    pairs, counts = random.random((2, 9000)), random.integers(1, 4, 9000)
    counted, repeated = paired(pairs, counts=counts), paired(pairs.repeat(counts, 1))
    for method in UNIT, DELTA:
        assert ends(counted, method) == approx(ends(repeated, method), rel=1e-8)
    assert counted.differences.mean == approx(repeated.differences.mean)


def test_each_end_takes_the_filling_that_is_worst_for_it():
    # One pair is wholly unknown, beside 5 wins and 8 losses.
    data = paired([[1, 0, 0], [0, 1, 0]], [[1, 0, 1], [0, 1, 1]], [5, 8, 1])
    expected = least_odds(5, 9, 0.025), 1 / least_odds(8, 6, 0.025)
    assert ends(data) == approx(expected, rel=1e-6)
    assert ends(PairedSamples.joined([odds(1, 1), data]))[:, 1] == approx(expected)
    scores = np.array([-2.9, -0.5, 0, 2, 5])
    first, levels = np.zeros(5, dtype=int), stats.norm.sf(scores)
    exact = {1: least_odds(5, 9, levels), -1: -1 / least_odds(8, 6, levels)}
    for sign, own in exact.items():
        found = UNIT.limit_family(data, sign, LEVEL)(first, scores)
        assert (found <= own).all() and found == approx(own, rel=2e-3)


@pytest.mark.parametrize("n", [2, 20_000])
def test_denominators_of_zero_leave_no_upper_end(n):
    found = UNIT.compute_limits(odds(n, 0), LEVEL)
    assert found.lower == approx(least_odds(n, 0, 0.025), rel=5e-5)
    assert np.isnan([found.estimate, found.upper]).all()
    assert "no upper confidence limit" in found.notes[0]
    assert ends(paired(np.zeros((2, n)))) == approx([0, np.nan], abs=0, nan_ok=True)


def test_a_value_outside_the_range_is_refused():
    with pytest.raises(InputError, match="2 contradicts"):
        ends(paired([[1], [2]]))


def test_a_paired_ratio_is_covered_exactly():
    points = np.array([(1, 0), (1, 1), (0.1, 1)])
    _, counts = every_sample(range(3), 9)
    data = PairedSamples.joined([paired(points.repeat(own, 0).T) for own in counts])
    lower, rates = ends(data, level=Level(0.1, "lower"))[0], []
    for first, second in product(np.linspace(0.02, 0.49, 8), repeat=2):
        masses = np.array([first, second, 1 - first - second])
        truth = np.divide(*masses @ points)
        rates.append(stats.multinomial.pmf(counts, 9, masses)[lower > truth].sum())
    assert 0.02 < max(rates) <= 0.1


@pytest.mark.parametrize("ratio", [False, True])
def test_two_ratios_are_compared_along_the_arc(ratio):
    arcs = solve_arcs(np.array([60.0]), np.array([90.0]), np.array([3.0]), 0.025)

    def contrast(angle):
        first, second = stats.norm.sf(arcs.scores(angle)).ravel()
        lower, upper = least_odds(40, 20, first), 1 / least_odds(60, 30, second)
        return lower / upper if ratio else lower - upper

    least = optimize.minimize_scalar(contrast, bounds=(0, np.pi / 2)).fun
    data = TwoSamples.from_batches(odds(40, 20), odds(30, 60))
    assert least - 0.03 < Combined(UNIT, ratio).lower_limits(data, LEVEL) <= least
    unbounded = TwoSamples.from_batches(odds(40, 20), odds(30, 0))
    found = Combined(UNIT, ratio).lower_limits(unbounded, LEVEL)
    assert found == (0 if ratio else -np.inf)
