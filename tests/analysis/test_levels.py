"""Ways to give eps, and to share it."""

from math import log

import numpy as np
import pytest

import catoni_cli as c
from tests.support.columns import GROUPS, MEAN, X, Y, gaffke
from tests.support.records import table
from tests.support.reference_intervals import assert_interval


@pytest.mark.parametrize(
    "flag", ["-e 0.01", "--eps 1%", "--delta 0.01", "--confidence 99%"]
)
def test_ways_to_give_eps(catoni, flag):
    assert_interval(catoni(f"{MEAN} {flag}", table(x=X)).record, gaffke(X, log(200)))


def test_each_eps_of_a_list_stands_alone(catoni):
    for record, eps in zip(
        catoni(f"{MEAN} -e 0.2,1e-6", table(x=X)).records, [0.2, 1e-6], strict=True
    ):
        assert_interval(record, gaffke(X, log(2 / eps)))


@pytest.mark.parametrize(("flag", "shares"), [("", 1), ("--joint", 6)])
def test_columns_and_groups_share_eps_only_if_joint(catoni, flag, shares):
    columns = {"x": X, "y": Y}
    records = catoni(
        f"{MEAN} -c x -c y --by g {flag}", table(g=GROUPS, **columns)
    ).records
    assert len({(record["column"], record["group"]) for record in records}) == 6
    for record in records:
        values = columns[record["column"]][record["group"] == GROUPS]
        assert (record["n"], record["eps"]) == (values.size, 0.05)
        assert_interval(record, gaffke(values, log(40 * shares)))


def test_joint_comparisons_share_eps_among_their_quantiles_too():
    values = np.random.default_rng(4).random(900)
    rows = c.Observations(values, by=np.arange(900) % 3)
    joint = c.quantile_intervals(rows, [0.3, 0.6], eps=0.2, joint=True, versus=0)
    each = c.quantile_intervals(rows, [0.3, 0.6], eps=0.05, versus=0)
    assert (joint.lower.tolist(), joint.upper.tolist()) == (
        each.lower.tolist(),
        each.upper.tolist(),
    )
