"""Each share of eps and each filling in a comparison, pinned to its definition."""

import numpy as np
import pytest
from scipy import optimize, stats

from catoni_cli import (
    Assumptions,
    Gate,
    InputError,
    Observations,
    Successes,
    compare_means,
    compare_quantiles,
    mean_interval,
    mean_intervals,
    quantile_intervals,
)
from tests.test_contrasts import NEW, OLD, UNIT

BOTH = Assumptions(low=0, high=1, variance=0.03)


def ends(found):
    return found.lower, found.upper


def arms(first, second, **steps):
    labels = np.repeat(["new", "old"], [len(first), len(second)])
    return Observations(np.r_[first, second], by=labels, **steps)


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


def test_combined_quantiles_are_just_below_their_definition():
    first, second = arc_levels(300, 200, np.sqrt(50) / 3, 0.025)
    wide = 100 * NEW  # so that the two samples' errors of one rank would not cancel
    lower = np.sort(wide)[stats.binom.ppf(first, 300, 0.5).astype(int) - 1]
    upper = np.sort(OLD)[200 - stats.binom.ppf(second, 200, 0.5).astype(int)]
    defined, found = (lower - upper).min(), compare_quantiles(wide, OLD)
    assert defined - 0.005 * (found.upper - found.lower) <= found.lower <= defined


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


@pytest.mark.parametrize("kind", ["mean", "rate", "quantile", "pairs", "paired ratio"])
def test_the_worst_filling_covers_both_extremes(kind):
    new, old = NEW[:120], OLD[:120]
    known, steps = UNIT, {"pair": np.tile(np.arange(130), 2)} if "pair" in kind else {}
    if kind == "rate":
        new, old, known = new.round(), old.round(), Assumptions(binary=True)

    def interval(first, second):
        rows = arms(
            np.r_[new, [first] * 10],
            np.r_[[second] * 10, old],
            missing="worst",
            **steps,
        )
        if kind == "quantile":
            return quantile_intervals(rows, 0.5, known, versus="old")[0]
        return mean_intervals(rows, known, versus="old", ratio="ratio" in kind)[0]

    worst, lowest, highest = interval(np.nan, np.nan), interval(0, 1), interval(1, 0)
    assert ends(worst) == pytest.approx((lowest.lower, highest.upper), abs=0.004)


def test_a_label_that_one_group_lacks_is_filled_both_ways():
    rows = arms(NEW[:50], OLD[:50], pair=np.r_[:50, 5:55], missing="worst")
    (found,) = mean_intervals(rows, UNIT, versus="old")
    lowest = Observations(np.r_[NEW[:50], [0] * 5], minus=np.r_[[1] * 5, OLD[:50]])
    highest = Observations(np.r_[NEW[:50], [1] * 5], minus=np.r_[[0] * 5, OLD[:50]])
    expected = mean_interval(lowest, UNIT).lower, mean_interval(highest, UNIT).upper
    assert ends(found) == pytest.approx(expected)


@pytest.mark.parametrize("ratio", [False, True])
def test_joint_pairs_share_eps(ratio):
    rows = Observations(
        NEW, by=np.repeat(list("abc"), 100), pair=np.tile(np.arange(100), 3)
    )
    joint = mean_intervals(rows, UNIT, versus="a", ratio=ratio, joint=True)
    halved = mean_intervals(rows, UNIT, 0.025, versus="a", ratio=ratio)
    assert joint.lower.tolist() == halved.lower.tolist()


@pytest.mark.parametrize("steps", [{}, {"pair": np.tile(np.arange(200), 2)}])
def test_a_gated_comparison_refuses_a_rejected_variance(steps):
    rows, known = arms(NEW[:200], OLD, **steps), Assumptions(sigma=0.1)
    with pytest.raises(InputError, match="reject"):
        mean_intervals(rows, known, versus="old", gate=Gate(at_least=0))
