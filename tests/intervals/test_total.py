"""--sum with --population."""

import numpy as np
import pytest
from scipy import stats

from tests.conftest import lines

VALUES = lines(np.random.default_rng(1).random(60).round(2))


def test_a_total_is_so_many_means(catoni):
    line = "mean --range 0:1 --population 700 --format json"
    mean, total = (catoni(f"{line} {flag}", VALUES).record for flag in ("", "--sum"))
    for name in "estimate", "lower", "upper":
        assert total[name] == pytest.approx(700 * mean[name], rel=1e-12)
    gated = [
        catoni(f"{line} {flags}", VALUES).record
        for flags in ("--at-most 0.55", "--sum --at-most 385")
    ]
    assert gated[0]["approx_n"] == gated[1]["approx_n"] > 60


def test_a_count_is_whole(catoni):
    most = max(k for k in range(2000) if stats.hypergeom.cdf(1, 2000, k, 150) > 0.05)
    line = "mean --successes 1/150 --population 2000 --sum --format json --at-most"
    assert catoni(f"{line} {most}").record["upper"] == most
    assert [catoni(f"{line} {limit}").code for limit in (most, most - 1, "4%")] == [
        0,
        1,
        2,
    ]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--range 0:1", "--population"),
        ("--population 700 --range 0:inf", "finite"),
        ("--population 700 --range 0:1 --block 2", "averages"),
    ],
)
def test_refusals(catoni, flags, words):
    assert catoni(f"mean --sum {flags}", VALUES).refused(words)


@pytest.mark.parametrize("cents", [[10, 20, 70] * 10, [1, 7, 33], range(1, 98)])
def test_rounding_decides_no_census(catoni, cents):
    total = sum(cents) / 100
    line = f"mean --range 0:1 --population {len(cents)} --sum --at-least {total} --at-most {total}"
    assert catoni(line, lines(one / 100 for one in cents)).code == 0
