"""Differences and ratios of two samples: coverage, symmetry and each share of eps."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from catoni_cli import (
    Assumptions,
    Observations,
    Successes,
    compare_means,
    compare_quantiles,
    mean_interval,
    mean_intervals,
    quantile_intervals,
)
from catoni_cli.intervals.comparing.arcs import solve_arcs
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.registry import method_for
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.level import Level
from catoni_cli.model.quantity import Contrast, Mean, Quantile
from catoni_cli.model.sampling import IndependentRows, TwoArms
from tests.support.arms import NEW, OLD, UNIT, ends
from tests.support.coverage import contrast_miss_rates

ARMS = ["new"] * 300 + ["old"] * 200
BOTH = Assumptions(low=0, high=1, variance=0.03)


@pytest.mark.parametrize("ratio", [False, True])
def test_exact_coverage_on_three_points(ratio):
    rates = contrast_miss_rates(UNIT, (0, 0.4, 1), (3, 2), 0.4, ratio)
    assert 0.05 < max(rates) <= 0.4


def test_exact_coverage_on_two_points_is_close_to_eps():
    assert 0.08 < max(contrast_miss_rates(UNIT, (0, 1), (9, 7), 0.2, False)) <= 0.2


@pytest.mark.parametrize(("n1", "n2", "offset"), [(1, 1, 3), (1, 9, 3), (50, 2, 1)])
def test_the_arc_leaves_out_eps(n1, n2, offset):
    arc = solve_arcs(*np.c_[[n1, n2, offset]], 0.05)
    across = (np.arange(400_000) + 0.5) / 400_000
    first = np.maximum(stats.norm.ppf(across) + arc.first_offset, 0)
    room = np.sqrt(np.maximum(arc.radius**2 - first**2, 0))
    outside = np.where(first > arc.radius, 1, stats.norm.sf(room - arc.second_offset))
    assert 0.0499 < outside.mean() <= 0.05


@pytest.mark.parametrize("known", [UNIT, Assumptions(variance=0.05), Assumptions()])
def test_swapping_the_arms_mirrors_the_interval(known):
    def ends(first, second):
        found = compare_means(first, second, known)
        return np.fmax(
            [found.lower, found.upper], [found.approx_lower, found.approx_upper]
        )

    assert ends(NEW, OLD) == pytest.approx(-ends(OLD[::-1], NEW[::-1])[::-1], rel=1e-6)


def test_with_no_assumption_it_is_welchs():
    found = compare_means(NEW, OLD)
    welch = stats.ttest_ind(NEW, OLD, equal_var=False).confidence_interval()
    assert not found.guaranteed
    assert (found.approx_lower, found.approx_upper) == pytest.approx(tuple(welch))


def test_it_is_well_inside_two_separate_intervals():
    found = compare_means(NEW, OLD, UNIT)
    apart = [mean_interval(arm, UNIT, 0.025) for arm in (NEW, OLD)]
    assert found.upper - found.lower < 0.75 * sum(
        one.upper - one.lower for one in apart
    )
    welch = compare_means(NEW, OLD)
    assert found.lower < welch.approx_lower < welch.approx_upper < found.upper


@pytest.mark.parametrize("ratio", [False, True])
def test_quantiles_are_covered(ratio):
    random, truth = np.random.default_rng(4), 2 if ratio else np.log(2)
    found = [
        compare_quantiles(
            random.exponential(2, 80), random.exponential(1, 60), eps=0.3, ratio=ratio
        )
        for _ in range(300)
    ]
    assert 0.03 < np.mean([not one.lower <= truth <= one.upper for one in found]) <= 0.3


def arc_levels(n1, n2, offset, eps):
    """The two samples' failure probabilities along the arc."""
    d1, d2 = offset * np.sqrt(np.array([n2, n1]) / (n1 + n2))
    first = np.maximum(stats.norm.ppf((np.arange(200_000) + 0.5) / 200_000) + d1, 0)

    def outside(r):
        room = np.sqrt(np.maximum(r**2 - first**2, 0))
        return np.where(first > r, 1, stats.norm.sf(room - d2)).mean() - eps

    r, t = optimize.brentq(outside, 1, 9), np.linspace(0, np.pi / 2, 4000)
    return stats.norm.cdf(d1 - r * np.cos(t)), stats.norm.cdf(d2 - r * np.sin(t))


def test_combined_is_just_below_its_definition():
    """On zeros and ones, Gaffke's ends are quantiles of beta laws."""
    first, second = arc_levels(90, 60, 3, 0.025)
    defined = (stats.beta.ppf(first, 60, 31) - stats.beta.isf(second, 26, 35)).min()
    found = compare_means(
        np.repeat([1.0, 0], [60, 30]), np.repeat([1.0, 0], [25, 35]), UNIT
    )
    assert found.method == "combined"
    assert (
        defined - 0.005 * (found.upper - found.lower) <= found.lower <= defined + 1e-6
    )


def test_clustered_quantiles_are_just_below_their_definition():
    """With one row in each cluster, the ends are order statistics."""
    first, second = arc_levels(300, 200, np.sqrt(50) / 3, 0.025)
    wide = 100 * NEW  # so that the two samples' errors of one rank would not cancel
    lower = np.sort(wide)[stats.binom.ppf(first, 300, 0.5).astype(int) - 1]
    upper = np.sort(OLD)[200 - stats.binom.ppf(second, 200, 0.5).astype(int)]
    rows = Observations(np.r_[wide, OLD], by=ARMS, block=1)
    defined, (found,) = (lower - upper).min(), quantile_intervals(rows, versus="old")
    slack = 0.005 * (found.upper - found.lower)
    assert defined - slack <= found.lower <= defined + 1e-12


def test_counted_averages_get_the_arc_of_kl_which_holds_gaffkes():
    def lower_ends(mean, n, chances):
        def excess(m, chance):
            return n * stats.entropy([mean, 1 - mean], [m, 1 - m]) + np.log(chance)

        return np.array([optimize.brentq(excess, 1e-9, mean, one) for one in chances])

    first, second = (own[::100] for own in arc_levels(300, 200, 3, 0.025))
    defined = (lower_ends(0.7, 300, first) + lower_ends(0.6, 200, second) - 1).min()
    rows = Observations(
        [0.6, 0.8, 0.4], by=["new", "new", "old"], count=[150, 150, 200]
    )
    (found,) = mean_intervals(rows, UNIT, versus="old")
    slack = 0.006 * (found.upper - found.lower)
    assert defined - slack <= found.lower <= defined
    widest = np.repeat([1.0, 0], [210, 90]), np.repeat([1.0, 0], [80, 120])
    gaffke = compare_means(*widest, UNIT)
    assert found.lower < gaffke.lower < gaffke.upper < found.upper


def test_missing_averages_are_filled_against_each_end():
    def filled(new, old, **steps):
        by, count = ["new", "new", "old", "old"], [200, 20, 300, 10]
        rows = Observations([0.7, new, 0.4, old], by=by, count=count, **steps)
        return mean_intervals(rows, UNIT, versus="old")[0]

    expected = filled(0, 1).lower, filled(1, 0).upper
    found = filled(np.nan, np.nan, missing="worst")
    assert ends(found) == pytest.approx(expected, abs=1e-3)


def test_the_single_corner_gives_each_sample_its_root():
    known = Assumptions(moment=(1.5, 0.1))
    own, other = (mean_interval(arm, known, 2 * (1 - 0.975**0.5)) for arm in (NEW, OLD))
    expected = own.lower - other.upper, own.upper - other.lower
    assert ends(compare_means(NEW, OLD, known)) == pytest.approx(expected)


def test_two_rates_have_the_reference_interval():
    found = compare_means(Successes(20, 7), Successes(20, 2))
    assert ends(found) == pytest.approx((-0.0194, 0.5051), abs=0.003)


@pytest.mark.parametrize(
    "interval",
    [
        lambda *rest: mean_interval(NEW, *rest),
        lambda *rest: compare_means(NEW, OLD, *rest),
    ],
)
def test_two_assumptions_get_half_of_eps_each(interval):
    apart = [interval(known, 0.025) for known in (UNIT, Assumptions(variance=0.03))]
    expected = max(one.lower for one in apart), min(one.upper for one in apart)
    assert ends(interval(BOTH, 0.05)) == pytest.approx(expected)


@pytest.mark.parametrize("eps", [0.4, 1e-6, 1e-200])
@pytest.mark.parametrize(("n1", "n2"), [(1, 1), (1, 1e6), (30, 1)])
def test_the_arc_leaves_out_eps_at_any_depth(n1, n2, eps):
    d1, d2, r = np.ravel(solve_arcs(*np.c_[[n1, n2, 3]], eps))

    def density(x):
        return stats.norm.pdf(x - d1) * stats.norm.sf(np.sqrt(r * r - x * x) - d2) / eps

    edges = stats.norm.sf(r - d1) + stats.norm.sf(d1) * stats.norm.sf(r - d2)
    outside = integrate.quad(density, 0, r)[0] + edges / eps
    assert outside == pytest.approx(1 - 1e-4, abs=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_family_of_ends_is_just_on_the_safe_side(sign):
    """The smallest samples are those whose guessed ends miss."""
    n, ones = np.array([[2, 3, 12, 50, 50, 4000], [1, 2, 1, 20, 49, 900]])
    samples = Samples.joined([Successes(*own) for own in zip(n, ones, strict=True)])
    family = method_for(Mean(), IndependentRows(), UNIT).limit_family(
        samples, sign, Level(0.05)
    )
    members, scores = np.repeat(np.arange(6), 40), np.tile(np.linspace(-3, 3.5, 40), 6)
    k = (ones if sign > 0 else n - ones)[members]
    chances = stats.beta.cdf(
        family(members, scores) + (sign < 0), k, n[members] - k + 1
    )
    deeper = stats.norm.isf(chances) - scores
    assert 0 <= deeper.min() <= deeper.max() < 0.0011


@pytest.mark.parametrize(
    ("quantity", "known", "ratio"),
    [
        (Mean(), UNIT, False),
        (Mean(), UNIT, True),
        (Mean(), Assumptions(variance=0.08), False),
        (Mean(), Assumptions(), False),
        (Quantile(0.5), Assumptions(), False),
        (Quantile(0.8), Assumptions(), True),
    ],
)
def test_ends_are_the_same_in_a_batch_as_alone(quantity, known, ratio):
    random, level = np.random.default_rng(6), Level(0.05)
    arms = [random.beta(3, 4, n) for n in (50, 50, 50, 5, 44, 300, 6000)]
    arms[5] = arms[5].round(1)
    firsts, seconds = np.array([[1, 2, 3, 4, 5, 6, 1, 0], [0, 0, 0, 0, 4, 5, 0, 6]])
    data = TwoSamples(Samples.joined([Samples(arm) for arm in arms]), firsts, seconds)
    contrast = Contrast(quantity, "old", ratio)
    method = method_for(contrast, TwoArms(IndependentRows()), known, (50, 50), level)
    together = method.compute_limits(data, level)
    assert np.isfinite(together.lower).sum() >= 7
    for at in range(len(data)):
        alone = method.compute_limits(data.take(np.array([at])), level)
        assert (together.lower[at], together.upper[at]) == pytest.approx(
            (alone.lower.item(), alone.upper.item()), rel=1e-6, nan_ok=True
        )


def test_quantiles_of_large_samples_are_just_below_their_definition():
    """Samples this large are not kept sorted."""
    n = 100_000
    new, old = np.random.default_rng(7).normal(size=(2, n))
    first, second = (own[::20] for own in arc_levels(n, n, 3, 0.025))
    lower = np.sort(new)[stats.binom.ppf(first, n, 0.5).astype(int) - 1]
    upper = np.sort(old)[n - stats.binom.ppf(second, n, 0.5).astype(int)]
    defined, found = (lower - upper).min(), compare_quantiles(new, old)
    assert defined - 0.01 * (found.upper - found.lower) <= found.lower <= defined
