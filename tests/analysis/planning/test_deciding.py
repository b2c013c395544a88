"""The size that would decide an undecided gate."""

import numpy as np
import pytest

from catoni_cli import (
    Assumptions,
    Gate,
    Observations,
    Successes,
    compare_means,
    mean_interval,
    mean_intervals,
    plan,
    quantile_intervals,
)

BINARY = Assumptions(binary=True)


def test_an_undecided_gate_says_about_what_a_plan_would():
    rate = mean_interval(Successes(200, 190), gate=Gate(at_least=0.93))
    assert rate.approx_n == pytest.approx(
        plan(expect=0.95, gate=Gate(at_least=0.93))[0].n, rel=0.25
    )
    arms = compare_means(Successes(500, 60), Successes(500, 50), gate=Gate(at_least=0))
    assert arms.approx_n == pytest.approx(
        plan(expect=0.12, versus=0.1, gate=Gate(at_least=0))[0].n, rel=0.25
    )
    values, known = np.random.default_rng(2).beta(8, 2, 100), Assumptions(low=0, high=1)
    gate = Gate(at_least=values.mean() - 0.01)
    assert mean_interval(values, known, gate=gate).approx_n == pytest.approx(
        plan(known, pilot=values, gate=gate)[0].n, rel=0.25
    )


def test_only_an_undecided_gate_has_a_size_to_decide():
    rows = Observations([1, 0] * 3, count=[190, 10, 990, 10, 10, 10], by=list("aabbcc"))
    found = mean_intervals(rows, BINARY, gate=Gate(at_least=0.93))
    assert found.verdict.tolist() == ["undecided", "shown", "refuted"]
    assert np.isfinite(found.approx_n).tolist() == [True, False, False]


def test_no_size_decides_what_missing_values_leave_open():
    rows = Observations([1] * 90 + [None] * 10, missing="worst")
    found = mean_interval(rows, BINARY, gate=Gate(at_least=0.95))
    assert found.verdict == "undecided" and np.isnan(found.approx_n)


def test_no_size_decides_a_quantile_that_missing_values_leave_open():
    rows = Observations([0.2, 0.6, None], count=[30, 45, 25], missing="worst")
    (found,) = quantile_intervals(
        rows, 0.5, Assumptions(low=0, high=1), gate=Gate(at_least=0.4)
    )
    assert found.verdict == "undecided" and np.isnan(found.approx_n)
