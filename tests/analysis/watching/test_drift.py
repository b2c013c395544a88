"""Streams whose mean drifts."""

import pytest

import catoni_cli as c
from tests.conftest import lines
from tests.support.streams import SORTED, records


def test_drift_is_reported(catoni):
    outcome = catoni("watch --range 0:1 --every 1000 --format json", SORTED)
    assert (outcome.code, "drifted" in outcome.err) == (2, True)
    assert records(outcome)[-1]["lower"] is None


def test_one_drifting_group_does_not_stop_the_rest(catoni):
    outcome = catoni(
        "watch --by g --range 0:1 --every 1e6 --format json",
        "g,x\n" + "p,0\nq,1\n" * 60 + "p,1\nq,1\n" * 90,
    )
    assert [(record["n"], record["lower"] is None) for record in records(outcome)] == [
        (150, True),
        (150, False),
    ]
    assert (outcome.code, "drifted" in outcome.err) == (0, True)


def test_an_unlucky_start_is_not_drift(catoni):
    values = [1] * 10 + [0, 1] * 1000
    outcome = catoni("watch --binary --every 1e6 --format json", lines(values))
    (last,) = records(outcome)
    assert (outcome.code, "current" in last["note"]) == (0, True)
    assert 0.45 < last["lower"] < 0.5 < last["upper"] < 0.55


def test_filled_values_are_no_evidence(catoni):
    steady = [0.49, 0.51] * 200
    outcome = catoni(
        "watch --range 0:1 --sigma 0.02 --missing worst --at-least 0.1 --every 1e6 --format json",
        lines(["x", *steady, *["NA"] * 400, *steady]),
    )
    assert (outcome.code, records(outcome)[0]["note"]) == (0, None)


@pytest.mark.parametrize(
    ("flags", "data", "words"),
    [
        ("--binary", "1\n1\n0\n0\n" * 20 + "0\n" * 100, "current interval alone"),
        ("--sigma 1", "1\n-1\n" * 50 + "500\n", "widened"),
        (
            "--sigma 1 --by g --versus A",
            "g,x\n" + "A,0\nB,0\n" * 50 + "B,500\n",
            "widened",
        ),
    ],
    ids=["a change", "an outlier", "an unpaired outlier"],
)
def test_every_interval_holds_its_running_mean(catoni, flags, data, words):
    found = records(catoni(f"watch {flags} --format json", data))
    for one in found:
        mean = (
            one["value"] - one["baseline_value"] if "baseline" in one else one["mean"]
        )
        assert one["lower"] is None or one["lower"] <= mean <= one["upper"]
    assert words in found[-1]["note"]


def test_a_sequence_holds_its_running_mean():
    sequence = c.confidence_sequence(c.Assumptions(binary=True))
    sequence.extend([1, 1, 0, 0] * 20 + [0] * 100)
    assert sequence.lower < sequence.mean < sequence.upper


def test_a_mean_that_is_rounded_out_of_the_range_gets_no_note(catoni):
    found = records(catoni("watch --range 0:0.1 --format json", "0.1\n" * 30))
    assert {(one["note"], one["upper"]) for one in found} == {(None, 0.1)}
