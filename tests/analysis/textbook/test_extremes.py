"""Parameter mode at its extremes: impossible events, underflow and overflow."""

import pytest
from mpmath import mpf, sqrt


@pytest.mark.parametrize(
    ("line", "possible", "impossible"),
    [
        ("hoeffding -n 1000", 0.999, 1.001),
        ("hoeffding -n 1 --range 2:5 --tail lower", 2.999, 100),
        ("hoeffding -n 90 --population 100 --range 1000.1:1000.3", 0.02, 0.0201),
        ("bennett -n 1000 --sigma 1 --bound 2 --method all", 2, 2.001),
        (
            "chernoff -n 10 --dist bernoulli:p=0.9 --tail upper --method all",
            0.1,
            0.1001,
        ),
        ("chernoff -n 10 --dist bernoulli:p=0.9 --method all", 0.9, 0.9001),
        ("chernoff -n 10 --dist poisson:rate=3 --tail lower --method all", 3, 3.001),
        ("chernoff -n 10 --dist uniform --method all", 0.4999, 0.5),
        ("pacbayes -n 10 --classes 5 --range 0:1", 0.999, 1.001),
        ("pacbayes -n 10 --classes 5 --sigma 1 --bound 2 --method all", 2, 2.001),
    ],
)
def test_eps_is_zero_past_what_the_assumptions_allow(
    catoni, line, possible, impossible
):
    assert all(
        record["eps"] > 0
        for record in catoni(f"{line} -x {possible} --format json").records
    )
    assert all(
        record["eps"] == 0
        for record in catoni(f"{line} -x {impossible} --format json").records
    )


def test_unequal_ranges_allow_their_mean_width(catoni):
    records = catoni(
        "hoeffding -x 1.99,2.01 --format json --ranges", "a,b\n0,1\n0,3\n"
    ).records
    assert [record["eps"] == 0 for record in records] == [False, True]


@pytest.mark.parametrize(
    "line",
    [
        "compare -n 1e15 -x 1e150 --sigma 1e-150",
        "catoni-mean -n 1e6 -x 100 --range 0:1 --method all",
        "chernoff -n 1e15 -x 1e150 --dist poisson:rate=3 --method all",
        "chernoff -n 1e15 -x 1e150 --dist normal:sigma=1e-150 --method all",
    ],
)
def test_an_underflow_is_not_an_impossibility(catoni, line):
    assert all(record["eps"] > 0 for record in catoni(f"{line} --format json").records)


def test_compare_agrees_on_what_is_impossible(catoni):
    records = catoni("compare -n 10 -x 2 --range 0:1 --format json").records
    # These three assume only the variance that the range implies.
    assert {record["method"] for record in records if record["eps"] > 0} == {
        "chebyshev",
        "catoni",
        "sharp",
    }
    assert records[0]["floor"] == 0
    constant = catoni("compare -n 10 -x 2 --sigma 0 --format json").records
    assert [record["method"] for record in constant if record["eps"] == 0] == [
        "chebyshev"
    ]


@pytest.mark.parametrize("sigma", [1e-150, 1, 1e150])
@pytest.mark.parametrize("n", [1, 100, 1e11])
def test_the_floor_at_the_smallest_eps(catoni, n, sigma):
    records = catoni(f"compare -n {n} -e 1e-300 --sigma {sigma} --format json").records
    # One far value in n comes as close to Chebyshev's bound as one likes.
    assert records[0]["floor"] == pytest.approx(
        float(sigma / sqrt(n * mpf("1e-300"))), rel=1e-4
    )


def test_a_dimension_past_64_bits_is_explained(catoni):
    assert catoni("erm-rate --dim 1e11 --clusters 1e9 --sigma 7 --explain").code == 0
