"""The assumptions choose the method."""

import numpy as np
import pytest

from catoni_cli import Assumptions, mean_interval
from tests.conftest import lines

JSON = "--format json"
SCORES = "ok\n" + lines([1] * 90 + [0] * 10)


def test_no_assumption_gives_no_guarantee(catoni):
    for command in ("mean", "catoni-mean", "mean --range 0:inf --side upper"):
        outcome = catoni(f"{command} {JSON}", SCORES)
        assert (
            outcome.code == 2 if "inf" in command else outcome.record["lower"] is None
        )
    assert catoni(f"mean {JSON}", SCORES).record["approx_lower"] < 0.9
    assert "catoni mean input --range A:B" in catoni("mean", SCORES).out
    assert catoni("mean --at-least 0", SCORES).refused("--range")


@pytest.mark.parametrize(
    ("flags", "method"),
    [
        ("--range 0:1 --sigma 0.5", "gaffke"),
        ("--range 0:99 --sigma 0.5", "catoni-gaffke"),
        ("--range 0:inf", "gaffke"),
        ("--moment 1.5:1", "moment"),
        ("--kurtosis 9", "kurtosis"),
    ],
)
def test_the_method_follows_the_assumptions(catoni, flags, method):
    record = catoni(f"mean {flags} {JSON}", SCORES).record
    assert (
        record["method"],
        record["lower"] < 0.9,
        "independent" in record["assumes"],
    ) == (method, True, True)


@pytest.mark.parametrize("n", [10, 100, 3000])
@pytest.mark.parametrize("variance", [0.03, 0.2])
def test_a_second_assumption_costs_at_most_half_of_eps(n, variance):
    values = np.random.default_rng(n).beta(8, 2, n)
    both = mean_interval(values, Assumptions(low=0, high=1, variance=variance))
    for known in Assumptions(low=0, high=1), Assumptions(variance=variance):
        alone = mean_interval(values, known, 0.025)
        assert both.upper - both.lower <= (alone.upper - alone.lower) * 1.0001
