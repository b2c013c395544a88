"""Each stream's share of eps, its side and its fillings."""

import json

import numpy as np
import pytest

from tests.support.columns import STREAM, filled
from tests.support.records import table


def watched(catoni, flags, **columns):
    """The last ends of each series."""
    outcome = catoni(f"watch {flags} --every 1000 --format json", table(**columns))
    assert outcome.code == 0, outcome.err
    records = [json.loads(line) for line in outcome.out.splitlines()]
    return {
        record["group"] or record["column"]: (record["lower"], record["upper"])
        for record in records
    }


def alone(catoni, flags, values):
    return watched(catoni, flags, x=values)["x"]


def same(ends):
    return pytest.approx(ends, abs=1e-3)


@pytest.mark.parametrize("assumption", ["--range 2:12", "--sigma 3"])
@pytest.mark.parametrize(
    ("flag", "first", "second"), [("", 0.06, 0.06), ("--joint", 0.06 / 2, 0.06 / 6)]
)
def test_watch_gives_each_group_its_share(catoni, assumption, flag, first, second):
    found = watched(
        catoni,
        f"{assumption} -e 0.06 -c x --by g {flag}",
        g=["b", "a"] * 120,
        x=STREAM.T.ravel(),
    )
    assert found["b"] == same(alone(catoni, f"{assumption} -e {first}", STREAM[0]))
    assert found["a"] == same(alone(catoni, f"{assumption} -e {second}", STREAM[1]))


def test_watch_gives_each_column_its_share(catoni):
    found = watched(
        catoni, "--range 2:12 -e 0.06 -c x -c y --joint", x=STREAM[0], y=STREAM[1]
    )
    assert found["y"] == same(alone(catoni, "--range 2:12 -e 0.03", STREAM[1]))


@pytest.mark.parametrize(
    ("assumption", "weaker"),
    [("--range 2:12", "--range=-8:22"), ("--sigma 3", "--sigma 6")],
)
def test_watch_heeds_eps_the_side_and_the_assumption(catoni, assumption, weaker):
    lower, upper = alone(catoni, assumption, STREAM[0])
    assert lower < 7 < upper
    assert alone(catoni, f"{assumption} --side lower -e 0.025", STREAM[0]) == (
        same(lower),
        None,
    )
    for flags in (f"{assumption} -e 0.001", weaker):
        wide_lower, wide_upper = alone(catoni, flags, STREAM[0])
        assert wide_lower < lower - 0.05
        assert wide_upper > upper + 0.05


def test_watch_fills_a_pair_against_each_end(catoni):
    x, y = STREAM.copy()
    x[[5, 50]] = y[[20, 50]] = np.nan
    (found,) = watched(
        catoni, "--range 2:12 -c x --minus y --missing worst", x=x, y=y
    ).values()
    lower = alone(catoni, "--range=-10:10", filled(x, 2) - filled(y, 12))[0]
    upper = alone(catoni, "--range=-10:10", filled(x, 12) - filled(y, 2))[1]
    assert found == same((lower, upper))
