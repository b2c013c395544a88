"""Comparisons of two samples: exact coverage, symmetry, and the flags."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from catoni_cli import (
    Assumptions,
    Observations,
    Successes,
    compare_means,
    compare_quantiles,
    mean_interval,
    mean_intervals,
    select,
)
from catoni_cli.intervals.combined import arc_for
from catoni_cli.intervals.paired_ratio import PairedRatio
from catoni_cli.model.level import Level
from tests.conftest import shell
from tests.coverage import contrast_miss_rates, every_sample
from tests.test_shaping import table

UNIT = Assumptions(low=0, high=1)
RANDOM = np.random.default_rng(8)
NEW, OLD = RANDOM.beta(6, 2, 300).round(4), RANDOM.beta(5, 3, 200).round(4)
ROWS = table(arm=["new"] * 300 + ["old"] * 200, x=np.r_[NEW, OLD])


@pytest.mark.parametrize("ratio", [False, True])
def test_exact_coverage_on_three_points(ratio):
    rates = contrast_miss_rates(UNIT, (0, 0.4, 1), (3, 2), 0.4, ratio)
    assert 0.05 < max(rates) <= 0.4


def test_exact_coverage_on_two_points_is_close_to_eps():
    assert 0.08 < max(contrast_miss_rates(UNIT, (0, 1), (9, 7), 0.2, False)) <= 0.2


@pytest.mark.parametrize(("n1", "n2", "offset"), [(1, 1, 3), (1, 9, 3), (50, 2, 1)])
def test_the_arc_leaves_out_eps(n1, n2, offset):
    arc = arc_for(n1, n2, offset, 0.05)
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


def test_a_paired_ratio_is_covered_exactly():
    points = np.array([(1, 0), (1, 1), (0.1, 1)])
    _, counts = every_sample(range(3), 9)
    method, level = PairedRatio(0, 1), Level(0.1, "lower")
    lower = np.array(
        [method.lower_end(*points.repeat(own, axis=0).T, level) for own in counts]
    )
    rates = []
    for first, second in product(np.linspace(0.02, 0.49, 8), repeat=2):
        masses = np.array([first, second, 1 - first - second])
        means = masses @ points
        rates.append(
            stats.multinomial.pmf(counts, 9, masses)[lower > means[0] / means[1]].sum()
        )
    assert 0.02 < max(rates) <= 0.1


def test_the_command_is_the_library(catoni):
    for flags, ratio in ("", False), ("--ratio", True):
        line = f"mean -c x --by arm --versus old --range 0:1 {flags} --format json"
        record, found = (
            catoni(line, ROWS).record,
            compare_means(NEW, OLD, UNIT, ratio=ratio),
        )
        assert (record["lower"], record["upper"]) == pytest.approx(
            (found.lower, found.upper)
        )
        assert (record["n"], record["baseline_n"]) == (300, 200)


def test_counts_through_the_executable():
    outcome = shell(
        "catoni mean --successes 150/1000 --versus 100/1000 --at-least 0 --format json"
    )
    found = compare_means(Successes(1000, 150), Successes(1000, 100), side="lower")
    assert (outcome.code, outcome.record["lower"]) == (0, pytest.approx(found.lower))


def test_pairs_are_matched_by_label_and_not_by_order():
    new, order = np.clip(OLD + 0.01, 0, 1), RANDOM.permutation(400)
    rows = Observations(
        np.r_[new, OLD][order],
        by=np.repeat(["new", "old"], 200)[order],
        pair=np.tile(np.arange(200), 2)[order],
    )
    (found,) = mean_intervals(rows, UNIT, versus="old")
    direct = mean_interval(Observations(new, minus=OLD), UNIT)
    assert (found.lower, found.upper) == pytest.approx((direct.lower, direct.upper))


def test_a_label_on_one_side_is_missing(catoni):
    rows = "arm,id,x\na,1,1\na,2,1\nb,1,0\nb,3,0\n"
    line = "mean -c x --by arm --versus b --pair id --binary --format json"
    assert catoni(f"{line} --at-least -1", rows).refused("--missing")
    record = catoni(f"{line} --missing worst", rows).record
    assert (record["n"], record["missing"]) == (3, 2)


def test_each_group_meets_its_own_baseline_and_joint_shares_eps(catoni):
    rows = table(arm=list("aabb") * 50, day=list("1212") * 50, x=NEW[:200])
    line = "mean -c x --by arm --by day --versus b --range 0:1 --format json"
    joint, halved = (
        catoni(f"{line} {flag}", rows).records for flag in ("--joint", "-e 0.025")
    )
    assert [(one["group"], one["baseline"]) for one in joint] == [
        ("a / 1", "b / 1"),
        ("a / 2", "b / 2"),
    ]
    assert [one["lower"] for one in joint] == [one["lower"] for one in halved]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--versus nobody", "choose from"),
        ("--versus a --cluster id", "--pair id"),
        ("--versus a --ratio --sigma 1", "negative"),
        ("--versus a --range 0:inf", "half-open"),
        ("--ratio", "--versus"),
        ("--pair id", "--versus"),
    ],
)
def test_what_has_no_theorem_is_refused(catoni, flags, words):
    rows = "arm,id,x\na,1,1\na,2,2\nb,1,0\nb,2,3\n"
    assert catoni(f"mean -c x --by arm {flags}", rows).refused(words)


def test_selection_uses_the_pairing():
    base = RANDOM.uniform(0, 0.9, 600)
    found = select({"worse": base + 0.03, "best": base}, UNIT)
    assert found.intervals["worse"].lower < found.intervals["best"].upper
    assert found.ruled_out.tolist() == [True, False]


def test_selection_seldom_rules_out_a_best_candidate():
    random = np.random.default_rng(6)
    found = [
        select(1.0 * (random.random((60, 3)) < 0.5), UNIT, 0.3) for _ in range(150)
    ]
    assert np.mean([one.ruled_out[0] for one in found]) <= 0.3
