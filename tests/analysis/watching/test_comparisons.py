"""Arms of a stream against a baseline."""

import numpy as np
import pytest

import catoni_cli as c
from catoni_cli.analysis.watching import pairing
from tests.support.records import table
from tests.support.streams import AB, ends, experiment, records


def test_a_comparison_has_its_fields_and_its_assumptions(catoni):
    arms, won = experiment({"A": 0.3, "B": 0.5}, 2000)
    (last,) = records(catoni(f"{AB} --every 1e6", table(arm=arms, won=won)))
    a, b = won[arms == "A"], won[arms == "B"]
    assert (last["group"], last["n"], last["value"]) == ("B", b.size, b.mean())
    assert (last["baseline"], last["baseline_n"]) == ("A", a.size)
    assert last["baseline_value"] == a.mean()
    assert 0.1 < last["lower"] < last["estimate"] == b.mean() - a.mean() < last["upper"]
    assert "labels are independent of the values" in last["assumes"]
    assert "mean is constant" in last["assumes"]


def test_differences_have_twice_the_variance(catoni):
    a, b = np.random.default_rng(6).normal(size=(2, 200))
    (last,) = records(
        catoni(
            "watch --sigma 1 --by arm --versus A --every 1e6 --format json",
            table(arm="AB" * 200, x=np.c_[a, b].ravel()),
        )
    )
    expected = ends(c.Assumptions(variance=2), b - a)
    assert (last["lower"], last["upper"]) == pytest.approx(expected)


def test_a_comparison_fills_each_arm_against_each_end(catoni):
    def last(a, b, flags=""):
        data = "arm,won\n" + f"A,0\nB,1\nA,1\nB,0\nA,{a}\nB,{b}\n" * 50
        return records(catoni(f"{AB} --every 1e6 {flags}", data))[0]

    found = last("NA", "NA", "--missing worst")
    assert (found["lower"], found["upper"]) == (
        last(1, 0)["lower"],
        last(0, 1)["upper"],
    )


def test_no_value_is_in_two_pairs():
    """With a distinct power of two for each value, a sum shows which ones it holds."""
    rows, values = np.arange(50), 2.0 ** np.arange(50)
    group = pairing.Arrivals(rows[:40], values[:40], values[:40])
    baseline = pairing.Arrivals(rows[40:], np.zeros(10), np.zeros(10))
    (left, _), differences = pairing.paired(((), ()), group, baseline)
    assert differences.rows.tolist() == list(range(40, 50))
    assert differences.least[:6].tolist() == [1.5, 6, 24, 96, 384, 1024]
    assert [value for value, _ in left] == values[15:40].tolist()


def test_a_comparison_stops_once_all_those_seen_are_shown(catoni):
    arms, won = experiment({"A": 0.2, "B": 0.9, "C": 0.5}, 3000)
    data = table(arm=arms, won=won) + "D,0\n"
    outcome = catoni(f"{AB} --at-least 0", data)
    verdicts = {one["group"]: one["verdict"] for one in records(outcome)}
    assert (outcome.code, verdicts) == (0, {"B": "shown", "C": "shown"})
    assert records(outcome)[-1]["n"] < 200
    assert "'B - A'" in outcome.err
    assert "'C - A'" in outcome.err


def test_each_group_has_the_baseline_that_shares_its_other_labels(catoni):
    data = "os,arm,won\n" + "x,A,0\nx,B,1\ny,B,1\ny,A,1\nz,B,0\n" * 100
    x, y, z = records(catoni(f"{AB} --by os --every 1e6", data))
    assert (x["baseline"], x["lower"] > 0.8) == ("A / x", True)
    assert (y["baseline"], y["upper"] < 0.2) == ("A / y", True)
    assert (z["lower"], z["baseline_n"], "no value" in z["note"]) == (None, 0, True)


def test_joint_is_shared_among_the_comparisons_alone(catoni):
    data = "arm,won\n" + "A,0\nB,1\nC,1\nA,1\nB,0\nC,1\n" * 50

    def lower(flags):
        return [
            one["lower"] for one in records(catoni(f"{AB} --every 1e6 {flags}", data))
        ]

    expected = [lower("-e 0.03")[0], lower("-e 0.01")[1]]
    assert lower("-e 0.06 --joint") == pytest.approx(expected)


def test_arms_that_drift_together_are_refused(catoni):
    outcome = catoni(AB, "arm,won\n" + "A,0\nB,0\n" * 200 + "A,1\nB,1\n" * 200)
    assert (outcome.code, "drifted" in outcome.err) == (2, True)


def test_a_comparison_needs_both_arms(catoni):
    assert catoni("watch --binary --versus A", "1\n0\n").refused("--by")
    assert catoni(AB, "arm,won\nA,1\n").refused("nothing can be compared")
    assert catoni(f"{AB} --every 9", "arm,won\nB,1\n").code == 2
