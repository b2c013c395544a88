"""Grids, sums, relative errors and sweeps, against the textbook's closed forms."""

import math

import pytest

JSON = "--format json"


def test_a_sums_deviation_is_n_times_the_means(catoni):
    record = catoni("hoeffding -n 100 -x 20 --sum --tail upper --format json").record
    assert record["eps"] == pytest.approx(math.exp(-2 * 20**2 / 100))
    solved = catoni("hoeffding -n 100 -e 0.01 --sum --tail upper --get deviation")
    assert float(solved.out) == pytest.approx(math.sqrt(50 * math.log(100)))


def test_a_relative_error_gives_the_multiplicative_chernoff_bound(catoni):
    p, q = 0.05, 0.055
    divergence = q * math.log(q / p) + (1 - q) * math.log((1 - q) / (1 - p))
    line = (
        "chernoff --dist bernoulli:0.05 -x 0.1 --relative -e 2^-40 --tail upper --get n"
    )
    assert int(catoni(line).out) == math.ceil(40 * math.log(2) / divergence)


def test_eps_may_be_a_union_bound(catoni):
    found = catoni("hoeffding -x 0.1 -e 0.05/1000 --tail upper --get n")
    assert int(found.out) == math.ceil(50 * math.log(20_000))


@pytest.mark.parametrize(
    ("line", "flag", "values"),
    [
        ("pacbayes -n 6e4 --risk 0.03", "kl", ["10", "300"]),
        ("pacbayes -n 6e4 --kl 30", "risk", ["0.01", "0.2"]),
        ("bennett -n 500 --bound 1", "variance", ["0.01", "0.1"]),
        ("catoni-mean -n 500", "sigma", ["1", "3"]),
        ("erm-rate -n 1e5 --lipschitz 1 --loss-range 1", "dim", ["2", "20"]),
    ],
)
def test_a_sweep_is_its_single_runs(catoni, line, flag, values):
    swept = catoni(f"{line} --{flag} {','.join(values)} --format json").records
    assert [one[flag] for one in swept] == list(map(float, values))
    for one, value in zip(swept, values, strict=True):
        single = catoni(f"{line} --{flag} {value} --format json").record
        assert one["deviation"] == pytest.approx(single["deviation"])


def test_two_axes_make_a_table_with_two_axes(catoni):
    table = catoni("compare --range 0:1 -n 1e2..1e6 --format markdown").out
    assert sum(line.startswith("| ") for line in table.splitlines()) < 15


def test_a_sum_gets_no_bound_that_is_about_catonis_estimate(catoni):
    records = catoni("compare -n 100 --sigma 1 --sum -e 1e-3 --format json").records
    assert [one["method"] for one in records] == ["chebyshev"]


def test_a_loose_variance_does_not_hide_the_range(catoni):
    line = "catoni-mean -n 100 --range 0:1 --get deviation"
    assert catoni(f"{line} --sigma 1").out == catoni(line).out


def test_an_observed_rate_need_not_be_0_or_1(catoni):
    line = "hoeffding -n 100 --observed 0.38 --get lower"
    assert catoni(f"{line} --binary") == catoni(f"{line} --range 0:1")


def test_a_lower_tail_is_explained_through_the_negated_values(catoni):
    out = catoni(
        "chernoff --dist exponential:1 -n 10 -x 0.5 --tail lower --explain"
    ).out
    assert "upper tail of -X" in out and "(-1) + 0.5" in " ".join(out.split())


def test_zeros_and_ones_get_no_floor_from_other_laws(catoni):
    assert (
        catoni("compare -n 100 --binary --sigma 0.1 --format json").records[0]["floor"]
        is None
    )


@pytest.mark.parametrize(
    ("flags", "field", "expected"),
    [
        ("-n 1e2..1e4", "n", [100, 1000, 10000]),
        ("-n 10_000,20", "n", [10000, 20]),
        ("-n 1..100:5", "n", [1, 3, 10, 32, 100]),
        ("-n 50..2000", "n", [50, 500, 2000]),
        ("-n 5,6 -e 5%,1e-3", "eps", [0.05, 0.001] * 2),
        ("-n 5 --confidence 99.9%", "eps", [0.001]),
        ("-n 5 --delta 0.1..1e-3", "eps", [0.1, 0.01, 0.001]),
        ("-x 0.01", "n", [18445]),
    ],
)
def test_grids(catoni, flags, field, expected):
    assert [
        record[field] for record in catoni(f"hoeffding {flags} {JSON}").records
    ] == expected


@pytest.mark.parametrize(
    ("line", "field", "expected"),
    [
        ("hoeffding -n 1", "vacuous", True),
        (
            "hoeffding -n 1e15 -e 1e-300",
            "deviation",
            math.sqrt((math.log(2) + 300 * math.log(10)) / 2e15),
        ),
        ("hoeffding -n 1e15 -x 0.9", "eps", 5e-324),
        ("hoeffding -n 10 --population 10", "deviation", 0),
        ("bennett -n 1 --variance 0 --bound 1", "deviation", 0),
        ("bennett -x 0.1 --variance 0 --bound 1", "n", 1),
        ("bennett -n 5 -x 2 --variance 1 --bound 1 --method kl", "eps", 0),
        ("catoni-mean -n 1 --variance 0", "deviation", 0),
        ("chernoff -n 5 --dist bernoulli:p=1", "deviation", 0),
        ("chernoff -x 0.7 --dist normal --dist normal --dist normal", "n", 18),
        ("pacbayes -n 9 --risk 1 --kl 0", "bound", 1),
        ("pacbayes -n 1 --risk 0 --kl 0", "bound", 1 - 0.05 / 2),
        ("pacbayes -n 1 --risk 2 --kl 0 --range 2:12", "bound", 12 - 0.5 / 2),
        (
            "pacbayes -n 50 --classes 8 --range 0:1 --expected",
            "deviation",
            math.sqrt(math.log(16) / 100),
        ),
    ],
)
def test_edges(catoni, line, field, expected):
    assert catoni(f"{line} {JSON}").record[field] == pytest.approx(
        expected, rel=1e-9, abs=0
    )


@pytest.mark.parametrize(
    ("line", "names", "table"),
    [
        ("bennett -n 99 --range 0:1", "kl,bennett", None),
        ("compare -n 99 --range 0:1 --sigma 0.1", "catoni,hoeffding", None),
        ("compare -n 99 --dist poisson:1", "exact,legendre", None),
        ("pacbayes -n 99 --risk 0.1 --kl 1", "maurer,kl", None),
        ("erm-rate -n 99 --dim 2 --lipschitz 1 --loss-range 1", "chaining,slow", None),
        ("compare --range 0:1", "gaffke,hoeffding", "0.5\n0.25\n"),
    ],
)
def test_a_list_of_methods_is_its_single_runs(catoni, line, names, table):
    def run(listed):
        records = catoni(f"{line} --method {listed} {JSON}", table).records
        return [one for one in records if one["method"] != "student"]

    singles = [record for name in names.split(",") for record in run(name)]
    assert sorted(run(names), key=str) == sorted(singles, key=str)
    assert [one["method"] for one in singles] == names.split(",")
    assert catoni(f"{line} --method {names},nope", table).refused("nope")
