"""Groups against a baseline: the flags, the fillings and the shares of eps."""

import numpy as np
import pytest

from catoni_cli import (
    Assumptions,
    Gate,
    InputError,
    Observations,
    Successes,
    compare_means,
    mean_interval,
    mean_intervals,
    quantile_intervals,
)
from tests.conftest import shell
from tests.support.arms import NEW, OLD, ROWS, UNIT, ends
from tests.support.records import table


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


def arms(first, second, **steps):
    labels = np.repeat(["new", "old"], [len(first), len(second)])
    return Observations(np.r_[first, second], by=labels, **steps)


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
