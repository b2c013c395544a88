"""What the calculator's output tells a user is complete, and its remedies work."""

from pathlib import Path

import pytest

from tests.conftest import lines

WITH_TIMEOUTS = [100 + (index * 7) % 11 for index in range(196)] + [30000] * 4


def unwrapped(outcome):
    assert outcome.code == 0, outcome.err
    return " ".join(outcome.out.split())


@pytest.mark.parametrize("method", ["--method heavy", "--method all"])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("--entropy 3:1", "--dim 10000 --lipschitz 1"),
        ("--entropy 3:1", "--dim 2 --lipschitz 1"),
        ("--entropy 3:3", "--classes 10"),
    ],
)
def test_heavy_takes_the_better_description_of_the_class(catoni, method, first, second):
    def heavy_records(flags):
        line = f"erm-rate --variance 1 -n 100,1e6 {method} {flags} --format json"
        return [row for row in catoni(line).records if row["method"] == "heavy"]

    separately = zip(heavy_records(first), heavy_records(second), strict=True)
    together = heavy_records(f"{first} {second}")
    for record, candidates in zip(together, separately, strict=True):
        best = min(candidates, key=lambda row: row["deviation"] or float("inf"))
        for field in "deviation", "alpha", "assumes":
            assert record[field] == best[field]


def test_heavy_prints_the_assumptions_of_the_bound_that_it_used(catoni):
    text = unwrapped(catoni("erm-rate --entropy 3:3 --variance 1 -n 1e6 --classes 10"))
    assert "10 losses" in text and "balls" not in text
