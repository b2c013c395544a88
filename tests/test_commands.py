"""Flags, modes, gates and exit codes."""

import math
from pathlib import Path

import pytest
from scipy import stats

from catoni_cli.analysis.textbook import solving
from tests.conftest import lines, shell

JSON = "--format json"
SCORES = "ok\n" + lines([1] * 90 + [0] * 10)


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
    ("line", "words"),
    [
        ("hoeffding -n 10,000", ["1e4"]),
        ("hoeffding -n 0", ["-n", "whole"]),
        ("hoeffding -n 1e16", ["1e15"]),
        ("hoeffding -n 5 -x 5%", ["%"]),
        ("hoeffding -x 0,05", ["0.05"]),
        ("hoeffding -n 5 -x 0.1 -e 0.1", ["leave out"]),
        ("hoeffding -e 0.95", ["--confidence"]),
        ("hoeffding -e 0.1 --delta 0.1", ["--deviation"]),
        ("hoeffding -n 5 --side upper", ["--tail"]),
        ("hoeffding -n 5 --observed 0.5 --range 0:1 --tail upper", ["--side"]),
        ("hoeffding -n 5 --observed 2 --range 0:1", ["range"]),
        ("hoeffding -n 5 --range 1:0", ["--range"]),
        ("hoeffding -n 5 --by g", ["--by", "table"]),
        ("hoeffding -n 50 --population 10", ["population"]),
        ("hoeffding -n 1..1e9:1e5 -e 1e-9..0.1:1e5", ["10 million"]),
        ("hoeffding -n 5 --at-least 0.1", ["--at-most"]),
        ("hoeffding -n 5 --get nothing", ["deviation"]),
        ("hoeffding --nope", ["--nope"]),
        ("hoeffding absent.csv --range 0:1", ["absent.csv"]),
        ("hoefding", ["hoeffding"]),
        ("bennett -n 5 --sigma 1", ["--bound"]),
        ("bennett -n 5 --sigma 1 --variance 1 --bound 1", ["--sigma"]),
        (
            "bennett -n 5 --variance 0.01 --bound 1 --method explicit --get deviation",
            ["smallest n that works is 82"],
        ),
        ("chernoff -n 5 --dist cauchy", ["catoni-mean"]),
        ("chernoff -n 5 --dist poisson:mean=1", ["poisson:rate="]),
        ("chernoff -n 5 --dist rademacher --dist normal", ["multiple of 2"]),
        ("pacbayes -n 5 --kl 1 --sigma 1 --bound 1 --method bentkus", ["bentkus"]),
        ("pacbayes -n 5 --kl 1 --risk 2", ["risk"]),
        (
            "erm-rate --dim 2 --lipschitz 1 --method fast",
            ["--smoothness", "--curvature"],
        ),
        ("compare -n 5 --range 0:1 --at-most 1", ["before looking"]),
        ("mean -n 5 --successes 6", ["successes"]),
    ],
)
def test_bad_usage(catoni, line, words):
    assert catoni(line).refused(*words)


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


def test_erm_rate_takes_the_tightest_and_says_whose_it_is(catoni):
    line = f"erm-rate --dim 3 --lipschitz 1 --loss-range 1 --smoothness 1 --curvature 1 --sigma 0.4 {JSON} -n"
    for n in (20, 1000, 1e7):
        every = [
            record
            for record in catoni(f"{line} {n} --method all").records
            if record["deviation"]
        ]
        assert catoni(f"{line} {n}").record == min(
            every, key=lambda record: record["deviation"]
        )
    assert ["Catoni" in record["assumes"] for record in every] == [
        record["method"] == "heavy" for record in every
    ]


@pytest.mark.parametrize("table", ["a,b\n0,1\n-1,1\n0,4\n", "1;0\n1;-1\n4;0\n"])
def test_a_range_for_each_variable(catoni, table):
    Path("ranges").write_text(table)
    record = catoni(f"hoeffding --ranges ranges --tail upper {JSON}").record
    assert (record["n"], record["deviation"]) == (
        3,
        pytest.approx(math.sqrt(21 * math.log(20) / 18)),
    )


def test_a_files_own_law(catoni):
    Path("law").write_text("x\n0\n0\n0\n1\n")
    own = catoni(f"chernoff --law law -n 30 {JSON}").record
    assert own["deviation"] == pytest.approx(
        catoni(f"chernoff --dist bernoulli:p=0.25 -n 30 {JSON}").record["deviation"]
    )
    assert "no claim about the population" in own["assumes"]


def test_a_table_of_losses(catoni):
    record = catoni(
        f"pacbayes --range 0:1 --prior 1,3 --weights w.csv {JSON}",
        "a,b\n" + "0,1\n0,1\n1,0\n0,0\n" * 50,
    ).record
    weights = [
        float(line.split(",")[2]) for line in Path("w.csv").read_text().split()[1:]
    ]
    assert record["risk"] == pytest.approx(0.25 * weights[0] + 0.5 * weights[1])
    assert (
        record["bound"]
        <= catoni(f"pacbayes -n 200 --risk 0.25 --kl {math.log(4)} {JSON}").record[
            "bound"
        ]
        + 1e-12
    )


@pytest.mark.parametrize(
    "command", ["mean", "hoeffding", "bennett", "chernoff", "catoni-mean --sigma 0.31"]
)
@pytest.mark.parametrize(
    ("gate", "verdict", "words"),
    [
        ("--at-least 0.6", "shown", "Shown"),
        ("--at-least 0.89", "undecided", "too few samples"),
        ("--at-most 0.6", "refuted", "shown false"),
        ("--at-least 0.6 --at-most 0.91", "undecided", "too few samples"),
    ],
)
def test_gates(catoni, command, gate, verdict, words):
    outcome = catoni(f"{command} --range 0:1 {gate} {JSON}", SCORES)
    assert (outcome.code, outcome.record["verdict"]) == (
        int(verdict != "shown"),
        verdict,
    )
    assert words in outcome.err
    assert [outcome.record[end] is not None for end in ("lower", "upper")] == [
        "least" in gate,
        "most" in gate,
    ]


def test_a_gate_spends_all_of_eps_on_its_side(catoni):
    lower = catoni(f"mean --range 0:1 --at-least 0.5 {JSON}", SCORES).record["lower"]
    assert lower == pytest.approx(stats.beta.ppf(0.05, 90, 11), abs=1e-7)


def test_a_missing_loss_can_count_as_the_worst(catoni):
    outcome = catoni(f"pacbayes --range 0:1 --missing worst {JSON}", "a\n0\nNA\n0\n0\n")
    assert (
        outcome.record["n"],
        outcome.record["risk"],
        "filled in 1" in outcome.err,
    ) == (4, 0.25, True)


def test_a_gate_on_a_bound(catoni):
    assert [
        catoni(f"pacbayes -n 1000 --risk 0.1 --kl 5 --at-most {limit}").code
        for limit in (0.2, 0.12)
    ] == [0, 1]


def test_no_assumption_gives_no_guarantee(catoni):
    for command in ("mean", "catoni-mean", "mean --range 0:inf --side upper"):
        outcome = catoni(f"{command} {JSON}", SCORES)
        assert (
            outcome.code == 2 if "inf" in command else outcome.record["lower"] is None
        )
    assert catoni(f"mean {JSON}", SCORES).record["approx_lower"] < 0.9
    assert "catoni mean input --range A:B" in catoni("mean", SCORES).out
    assert catoni("mean --at-least 0", SCORES).refused("--range")


def test_missing_cells(catoni):
    table = SCORES + "NA\n" * 10
    skipped = catoni(f"mean --range 0:1 {JSON}", table).record
    assert (
        skipped["n"],
        skipped["missing"],
        "values present" in skipped["assumes"],
    ) == (100, 10, True)
    worst = catoni(f"mean --range 0:1 --missing worst {JSON}", table).record
    assert [worst["lower"], worst["upper"]] == pytest.approx(
        [stats.beta.ppf(0.025, 90, 21), stats.beta.isf(0.025, 101, 10)], abs=1e-7
    )
    assert catoni("mean --range 0:1 --at-least 0", table).refused(
        "line 102", "--missing"
    )
    assert catoni("mean --sigma 1 --missing worst", table).refused("--range")


def test_groups(catoni):
    table = "g,x\n" + "007,1\n7,0\n e\u0301,1\n\u00e9 ,0\n" * 6 + "lone,1\nvoid,NA\n"
    records = catoni(f"catoni-mean -c x --by g --sigma 1 {JSON}", table).records
    assert [(one["group"], one["n"]) for one in records] == [
        ("007", 6),
        ("7", 6),
        ("lone", 1),
        ("void", 0),
        ("é", 12),
    ]
    assert [one["lower"] is None for one in records] == [True, True, True, True, False]
    assert "n >= 8" in records[0]["note"]
    joint, alone = (
        catoni(f"mean -c x --by g --range 0:1 {flags} {JSON}", table).records
        for flags in ("--joint", "-e 0.01")
    )
    assert [one["lower"] for one in joint] == [one["lower"] for one in alone]


def test_one_contradicted_group_does_not_stop_the_rest(catoni):
    records = catoni(
        f"mean --by g --variance 1 {JSON}",
        "g,x\n" + "calm,0\ncalm,1\nwild,-100\nwild,100\n" * 30,
    ).records
    assert records[0]["lower"] < 0.5
    assert (records[1]["lower"], "contradict" in records[1]["note"]) == (None, True)


def test_pairs(catoni):
    table = "a,b,c\n" + "1,0,1\n1,1,0\n0,,0\n" * 20
    paired = catoni(f"hoeffding -c a -c c --minus b --range 0:1 {JSON}", table).records
    assert [(one["column"], one["n"], one["mean"]) for one in paired] == [
        ("a - b", 40, 0.5),
        ("c - b", 40, 0),
    ]
    assert paired[1]["upper"] == pytest.approx(2 * math.sqrt(math.log(40) / 80))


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


@pytest.mark.parametrize(
    ("given", "unknown"),
    [("-n 500", "deviation"), ("-x 0.05", "n"), ("-n 500 -x 0.05", "eps")],
)
def test_compare_ranks_bounds_above_the_floor(catoni, given, unknown):
    records = catoni(f"compare {given} --range 0:1 --sigma 0.3 {JSON}").records
    answers = [record[unknown] for record in records]
    assert answers == sorted(answers)
    assert 0 < records[0][f"approx_{unknown}"] < records[0]["floor"] * 1.05
    assert all(record["floor"] <= record[unknown] for record in records)


def test_compare_keeps_student_out_of_the_guarantees(catoni):
    *guaranteed, student = catoni(f"compare --range 0:1 {JSON}", SCORES).records
    assert (guaranteed[0]["method"], student["lower"]) == ("gaffke", None)
    assert student["approx_lower"] == pytest.approx(
        stats.ttest_1samp([1] * 90 + [0] * 10, 0).confidence_interval().low
    )


def test_parameters_never_touch_standard_input():
    assert (
        shell(
            "printf '10\\n1000\\n' | while read n; do catoni hoeffding -n $n --get n; done"
        ).out
        == "10\n1000\n"
    )
    assert shell("catoni hoeffding --get n <&-").out.count("\n") == 25


def test_a_closed_pipe_is_silent():
    outcome = shell(
        "catoni hoeffding -n 1..1e15:50000 --format csv | head -1; echo ${PIPESTATUS[0]}"
    )
    assert (outcome.out.split()[-1], outcome.err) == ("141", "")


def test_our_own_bug_exits_3(catoni, monkeypatch):
    monkeypatch.setattr(solving, "solved", lambda *arguments: 1 / 0)
    assert catoni("hoeffding").code == 3
