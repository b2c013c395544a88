"""--block counts a group's rows before missing values are skipped."""

import numpy as np
import pytest

import catoni_cli as c
from tests.support.records import assert_same, table


@pytest.mark.parametrize(
    "command",
    [
        "mean --range 0:1",
        "mean --above 0.5",
        "mean --range 0:1 --count k",
        "mean --range 0:1 --count k --missing worst",
        "mean --range 0:1 --versus 0",
        "quantile",
        "quantile --count k",
        "quantile --versus 0",
    ],
)
def test_blocks_are_the_clusters_that_the_row_numbers_give(catoni, command):
    random, rows = np.random.default_rng(0), np.arange(1010)
    groups, values = rows % 2, random.integers(0, 2, rows.size) * 1.0
    # The last 5 rows of each group join the block before.
    blocks = 100 * groups + np.minimum(rows // 2 // 10, 49)
    values[(rows < 10) | (random.random(rows.size) < 0.2) | (blocks == 7)] = np.nan
    values[(blocks == 149) & (rows < 1000)] = np.nan
    data = table(g=groups, b=blocks, x=values, k=random.integers(0, 3, rows.size))
    line = f"{command} -c x --by g --format json"
    by_block = catoni(f"{line} --block 10", data)
    assert by_block.code == 0
    assert_same(by_block, catoni(f"{line} --cluster b", data))


def test_a_block_with_no_value_is_no_unit():
    values = [np.nan, 1, np.nan, np.nan, 0, 0, 1]
    rows = c.Observations(values, block=2, missing="skip")
    interval = c.mean_interval(rows, c.Assumptions(low=0, high=1))
    assert (interval.n, interval.estimate) == (2, pytest.approx((1 + 1 / 3) / 2))


@pytest.mark.parametrize("command", ["mean --range 0:1", "quantile"])
def test_a_group_or_a_column_with_no_value(catoni, command):
    data = "g,x,y\na,,\nb,1,\nb,0,\n"
    line = f"{command} --by g --block 2 --format json -c"
    assert [record["n"] for record in catoni(f"{line} x", data).records] == [0, 1]
    assert catoni(f"{line} y", data).refused("missing")
