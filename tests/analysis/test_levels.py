"""Ways to give eps, and to share it."""

from math import log

import pytest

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
