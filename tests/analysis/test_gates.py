"""Gates: their verdicts, their exit codes and their share of eps."""

from math import log

import numpy as np
import pytest
from scipy import stats

from tests.conftest import lines
from tests.support.columns import MEAN, X, gaffke
from tests.support.records import table
from tests.support.reference_intervals import assert_interval

JSON = "--format json"
SCORES = "ok\n" + lines(([1] * 9 + [0]) * 10)


@pytest.mark.parametrize(
    "command", ["mean", "hoeffding", "bennett", "chernoff", "catoni-mean --sigma 0.31"]
)
@pytest.mark.parametrize(
    ("gate", "verdict", "words"),
    [
        ("--at-least 0.6", "shown", "Shown"),
        ("--at-least 0.89", "undecided", "too few samples"),
        ("--at-most 0.6", "refuted", "the data rule out"),
        ("--at-least 0.6 --at-most 0.91", "undecided", "too few samples"),
    ],
)
def test_gates(catoni, command, gate, verdict, words):
    outcome = catoni(f"{command} --range 0:1 {gate} {JSON}", SCORES)
    assert (outcome.code, outcome.record["verdict"]) == (
        int(verdict != "shown"),
        verdict,
    )
    assert words in outcome.err
    assert [outcome.record[end] is not None for end in ("lower", "upper")] == [
        "least" in gate,
        "most" in gate,
    ]


def test_a_gate_spends_all_of_eps_on_its_side(catoni):
    lower = catoni(f"mean --range 0:1 --at-least 0.5 {JSON}", SCORES).record["lower"]
    assert lower == pytest.approx(stats.beta.ppf(0.05, 90, 11), abs=1e-7)


def test_a_missing_loss_can_count_as_the_worst(catoni):
    outcome = catoni(f"pacbayes --range 0:1 --missing worst {JSON}", "a\n0\nNA\n0\n0\n")
    assert (
        outcome.record["n"],
        outcome.record["risk"],
        "filled in 1" in outcome.err,
    ) == (4, 0.25, True)


def test_a_gate_on_a_bound(catoni):
    assert [
        catoni(f"pacbayes -n 1000 --risk 0.1 --kl 5 --at-most {limit}").code
        for limit in (0.2, 0.12)
    ] == [0, 1]


@pytest.mark.parametrize(
    ("flag", "side", "end", "nudge", "verdict"),
    [
        ("--at-least", "lower", "lower", -1e-3, "shown"),
        ("--at-least", "lower", "lower", 1e-3, "undecided"),
        ("--at-least", "lower", "upper", -1e-3, "undecided"),
        ("--at-least", "lower", "upper", 1e-3, "refuted"),
        ("--at-most", "upper", "upper", 1e-3, "shown"),
        ("--at-most", "upper", "upper", -1e-3, "undecided"),
        ("--at-most", "upper", "lower", 1e-3, "undecided"),
        ("--at-most", "upper", "lower", -1e-3, "refuted"),
    ],
)
def test_a_gate_spends_all_of_eps_on_one_side(catoni, flag, side, end, nudge, verdict):
    expected = gaffke(X, log(20))
    outcome = catoni(f"{MEAN} {flag} {getattr(expected, end) + nudge}", table(x=X))
    assert_interval(outcome.record, expected, side)
    assert (outcome.record["verdict"], outcome.code) == (
        verdict,
        0 if verdict == "shown" else 1,
    )


def test_two_gates_split_eps(catoni):
    assert_interval(
        catoni(f"{MEAN} --at-least 3 --at-most 11", table(x=X)).record,
        gaffke(X, log(40)),
    )


@pytest.mark.parametrize("flag", ["--sigma 0.1", "--moment 1.5:0.05"])
def test_a_gate_does_not_pass_on_a_spread_that_the_data_reject(catoni, flag):
    rows = lines(np.random.default_rng(0).normal(5, 1, 200))
    assert catoni(f"mean {flag} --at-least 0", rows).refused("reject")


def test_one_far_value_does_not_reject_a_variance(catoni):
    assert catoni("mean --sigma 1 --at-least -1", lines([0] * 199 + [60])).code == 0


def test_a_percentage_needs_values_from_0_to_1(catoni):
    rows = "0.4\n0.6\n" * 200
    assert [
        catoni(f"mean --range 0:1 --at-least {share}", rows).code
        for share in ("45%", "55%")
    ] == [0, 1]
    assert catoni("mean --range 0:2 --at-least 45%", rows).refused("own units")


def test_a_failed_gate_says_that_it_wrote_no_picture(catoni, tmp_path):
    found = catoni("mean --successes 5/10 --at-least 0.9 --plot-file out.png")
    assert (
        found.code,
        "no --plot-file" in found.err,
        (tmp_path / "out.png").exists(),
    ) == (1, True, False)
