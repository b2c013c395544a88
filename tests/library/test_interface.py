"""The library's public face."""

import doctest
import inspect
import re

import numpy as np
import pandas as pd
import pytest

import catoni_cli
from catoni_cli import (
    Assumptions,
    Gate,
    InputError,
    Observations,
    Successes,
    api,
    mean_interval,
    mean_intervals,
)
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.level import Level

UNIT = Assumptions(low=0, high=1)
FRAME = pd.DataFrame(np.random.default_rng(1).random((50, 2)), columns=["a", "b"])


@pytest.mark.parametrize("name", api.__all__)
def test_each_public_name_gives_its_arguments_and_an_example(name):
    assert name in dir(catoni_cli)
    own = getattr(catoni_cli, name)
    arguments = own.__doc__.partition("Args:")[2]
    # The fields of Intervals are those of Interval.
    listed = catoni_cli.Interval.__doc__ if name == "Intervals" else ""
    for argument in inspect.signature(own).parameters:
        assert re.search(rf"\b{argument}[,:]", arguments + listed), argument
    names = {one: getattr(catoni_cli, one) for one in api.__all__} | {"np": np}
    example = doctest.DocTestParser().get_doctest(own.__doc__, names, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_an_interval_says_its_claim_and_judges_a_gate():
    found = mean_interval(Successes(1000, 950))
    assert "With 95% confidence, the true rate is between 0.9346 and 0.9627" in str(
        found
    )
    verdicts = [found.judge(at_least=least) for least in (0.93, 0.95, 0.97)]
    assert verdicts == ["shown", "undecided", "refuted"]


def test_an_approximate_interval_judges_nothing():
    with pytest.raises(InputError, match="guarantee"):
        mean_interval(FRAME.a).judge(at_least=0)


@pytest.mark.parametrize("values", [FRAME, FRAME.to_numpy(), FRAME.to_dict("list")])
def test_columns_get_an_interval_each(values):
    found = mean_intervals(values, UNIT)
    assert found.lower.tolist() == pytest.approx(
        [mean_interval(FRAME[name], UNIT).lower for name in "ab"]
    )


def test_groups_are_found_by_name_and_make_a_frame():
    rows = Observations(FRAME.a, by=np.where(FRAME.b > 0.5, "high", "low"))
    found = mean_intervals(rows, UNIT, gate=Gate(at_least=0.1))
    assert found.passed and found["high"].n == (FRAME.b > 0.5).sum()
    assert pd.DataFrame(found.arrays()).group.tolist() == ["high", "low"]


def test_a_missing_value_is_never_dropped_unasked():
    with pytest.raises(InputError, match="missing"):
        mean_interval([0.5, np.nan, 0.25], UNIT)


def test_small_groups_get_the_estimates_that_they_would_alone():
    values = np.random.default_rng(2).pareto(0.7, (20, 300))
    known = Assumptions(sigma=3)
    alpha = catoni_cli.Sharp(variance=9).alpha(np.array(20.0), np.log(np.array(40.0)))
    (sharp,) = (
        one for one in catoni_cli.allowed_methods(known) if one.method == "sharp"
    )
    together = sharp.raw_limits(
        Samples(values.T.ravel(), np.arange(301) * 20), Level()
    ).estimate
    assert together == pytest.approx(
        [catoni_cli.catoni_estimate(one, alpha) for one in values.T], rel=1e-11
    )
