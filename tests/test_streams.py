"""Confidence sequences, in the library and as the watch command."""

import json
import select
import signal
import subprocess

import numpy as np
import pytest

import catoni_cli as c
from tests.conftest import BIN, ENVIRONMENT, lines

UNIT = c.Assumptions(low=0, high=1)


@pytest.mark.parametrize(
    ("known", "p"), [(UNIT, 0.5), (UNIT, 0.03), (c.Assumptions(variance=0.09), 0.1)]
)
def test_continuous_looking_misses_at_most_eps(known, p):
    """The true mean is tested at every row, in one pass; the ends can rule it out no sooner."""
    random, runs, eps = np.random.default_rng(6), 400, 0.2
    misses = 0
    for _ in range(runs):
        fresh = c.confidence_sequence(known, eps)
        fresh.track(p)
        values = (random.random(2000) < p).astype(float)
        fresh._start(values[0])
        misses += fresh._test_thresholds((values - fresh._origin) / fresh._scale)[1]
    assert 0 < misses <= eps * runs


def test_the_ends_are_no_tighter_than_the_exact_wealth_allows():
    values = np.random.default_rng(7).beta(2, 9, 600)
    sequence = c.confidence_sequence(UNIT)
    sequence.extend(values)
    for sign, end in (1, sequence.lower), (-1, sequence.upper):

        def peak(mean, sign=sign):
            ratios = values / mean if sign > 0 else (1 - values) / (1 - mean)
            wealth = np.cumprod(
                1 - sequence._stakes + sequence._stakes * ratios, axis=1
            )
            return (np.exp(sequence.log_prior) @ wealth).max()

        assert (
            peak(end)
            >= 40
            > peak(end + sign * 0.03 * (sequence.upper - sequence.lower))
        )
    assert np.exp(sequence.log_prior).sum() == pytest.approx(1)


@pytest.mark.parametrize("known", [UNIT, c.Assumptions(variance=0.1)])
def test_how_the_rows_arrive_changes_nothing(known):
    values = np.random.default_rng(8).random(700)
    whole, dripped = c.confidence_sequence(known), c.confidence_sequence(known)
    whole.extend(values)
    for value in values:
        dripped.add([value])
    dripped.renew()
    assert (dripped.lower, dripped.upper) == pytest.approx(
        (whole.lower, whole.upper), abs=1e-5
    )


def test_memory_is_constant_with_a_range():
    sequence = c.confidence_sequence(UNIT)
    sequence.extend(np.random.default_rng(9).random(300_000))
    assert sequence._points.size <= 1025


def records(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_every_and_the_last_record(catoni):
    found = records(
        catoni(
            "watch --range 0:1 --every 40 --format json", "x\nNA\n" + lines([0, 1] * 50)
        )
    )
    assert [(record["n"], record["missing"]) for record in found] == [
        (40, 1),
        (80, 1),
        (100, 1),
    ]
    assert found[0]["lower"] <= found[1]["lower"] <= found[2]["lower"] < 0.5


@pytest.mark.parametrize(
    ("gate", "code", "verdict"),
    [("--at-least 0.5", 0, "shown"), ("--at-most 0.5", 1, "refuted")],
)
def test_a_gate_stops_at_the_first_row_that_decides(catoni, gate, code, verdict):
    outcome = catoni(
        f"watch --range 0:1 {gate} --format json", lines([1, 1, 0, 1, 0] * 400)
    )
    *before, last = records(outcome)
    assert (outcome.code, last["verdict"]) == (code, verdict)
    assert {record["verdict"] for record in before} == {"undecided"}
    assert len(before) + 1 == last["n"] < 500


def test_groups_pairs_and_worst_case_filling(catoni):
    table = "g,a,b\n" + "p,1,0\nq,0,0\np,1,\n" * 100
    found = records(
        catoni(
            "watch -c a --minus b --by g --joint --missing worst --range 0:1 --every 1000 --format json",
            table,
        )
    )
    assert [(record["group"], record["n"], record["missing"]) for record in found] == [
        ("p", 200, 100),
        ("q", 100, 0),
    ]
    assert 0.2 < found[0]["lower"] < 0.5
    assert found[0]["upper"] == 1


def test_several_columns_stop_together(catoni):
    outcome = catoni(
        "watch -c a -c b --range 0:1 --at-least 0.5 --every 1e6 --format json",
        "a,b\n" + "1,1\n" * 500,
    )
    assert outcome.code == 0
    assert [record["n"] < 20 for record in records(outcome)] == [True, True]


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


def test_drift_is_reported(catoni):
    outcome = catoni(
        "watch --range 0:1 --every 1000 --format json", lines([0] * 300 + [1] * 300)
    )
    assert outcome.code == 2
    assert "drifted" in outcome.err
    assert records(outcome)[-1]["lower"] is None


def test_it_answers_each_line_and_ends_cleanly_on_ctrl_c():
    command = [
        BIN / "catoni",
        "watch",
        "--range",
        "0:1",
        "--format",
        "json",
        "--every",
        "2",
    ]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, env=ENVIRONMENT, bufsize=0, **pipes) as process:
        for sent, n in (b"score\n1\n0\n", 2), (b"1\n1\n0\n", 4):
            process.stdin.write(sent)
            assert select.select([process.stdout], [], [], 60)[0]
            assert json.loads(process.stdout.readline())["n"] == n
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert (json.loads(process.stdout.read())["n"], process.stderr.read()) == (
            5,
            b"",
        )
