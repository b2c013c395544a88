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


def test_a_plot_of_a_discounted_estimate_has_the_sample_mean(catoni):
    outcome = catoni("catoni-mean --plot --plot-file mean.svg", lines(WITH_TIMEOUTS))
    for picture in unwrapped(outcome), Path("mean.svg").read_text(encoding="utf-8"):
        assert "discounts extreme values" in picture
        assert picture.count("sample mean") >= 2  # in the legend, and in the note


def test_wide_is_refused_where_it_would_hide_the_sample_mean(catoni):
    rows = [f"{i % 2},{value},{value}" for i, value in enumerate(WITH_TIMEOUTS)]
    table, line = lines(["g,a,b", *rows]), "catoni-mean --by g -c a -c b"
    assert catoni(f"{line} --wide", table).refused("sample mean", "drop --wide")
    assert "mean estimate" in unwrapped(catoni(line, table))
    assert catoni(f"{line} --wide --sigma 5000", table).code == 0


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("catoni-mean", "--sigma 1"),
        ("catoni-mean", "--moment 1.5:1"),
        *(("mean", flag) for flag in ("--binary", "--range 0:1", "--kurtosis 3")),
        *(
            ("compare", flag)
            for flag in (
                "--binary",
                "--range 0:1",
                "--sigma 1",
                "--moment 1.5:1",
                "--kurtosis 3",
            )
        ),
    ],
)
def test_the_advice_on_a_guarantee_gives_one(catoni, command, flag):
    table = lines([0, 1, 1, 0] * 100)
    adviser = "compare" if command == "compare" else "catoni-mean"
    advice = unwrapped(catoni(adviser, table)).partition("For a guarantee")[2]
    here, _, in_mean = advice.partition("To get one")
    assert flag.split()[0] in (in_mean if command == "mean" else here)
    records = catoni(f"{command} {flag} --format json", table).records
    assert any(record["lower"] is not None for record in records)


def test_the_advice_names_a_flag_that_is_in_its_way(catoni):
    outcome = catoni("catoni-mean --alpha 0.01", lines(WITH_TIMEOUTS))
    assert "drop --alpha and state" in unwrapped(outcome)


@pytest.mark.parametrize(
    ("flags", "field"),
    [
        ("--entropy 3:1 --variance 1", "alpha"),
        ("--vc 10", "gap"),
        (
            "--dim 2 --lipschitz 1 --smoothness 1 --curvature 1 --method fast",
            "distance",
        ),
    ],
)
def test_a_grid_says_where_its_other_fields_are(catoni, flags, field):
    line = f"erm-rate {flags} -n 1e5,1e6"
    assert "no room" not in unwrapped(catoni(line))
    text = unwrapped(catoni(f"{line} -e 0.1,0.01"))
    assert f"no room for {field}" in text and "add --format csv" in text
    header, *rows = catoni(f"{line} -e 0.1,0.01 --format csv").out.splitlines()
    assert field in header.split(",") and len(rows) == 4


def test_a_simulation_plot_is_named_for_what_it_draws(catoni):
    line = "simulate --dist poisson:3 -n 10,100 --method student --plot --runs"
    too_few = catoni(f"{line} 20").out
    assert "\nhalf-width against n" in too_few and "deviation: " not in too_few
    assert too_few.endswith("A deviation needs --runs of at least 10/eps.\n")
    enough = catoni(f"{line} 200").out
    assert "deviation and half-width against n" in enough
    assert "deviation: sample mean" in enough and "half-width: student" in enough


@pytest.mark.parametrize(
    ("line", "mark"),
    [
        ("erm-rate --vc 1..1000:6 -n 100,1000", "vacuous from 1"),
        ("hoeffding --range 0:5 -n 1,10,100", "vacuous from 5"),
        ("hoeffding -x 0.01 -n 10,1e5", "vacuous from 1"),
        (
            "pacbayes --risk 0.5 --range 0:2 --kl 1,1e4 -n 100 --method mcallester",
            "vacuous from 2",
        ),
        (
            "hoeffding --range 0:5 -n 1,10,100 --sum",
            "vacuous if it is at least n times 5",
        ),
    ],
)
def test_a_plot_marks_where_a_bound_is_vacuous(catoni, line, mark):
    assert mark in unwrapped(catoni(f"{line} --plot"))


def test_a_plot_of_informative_bounds_has_no_vacuous_mark(catoni):
    assert "vacuous" not in unwrapped(catoni("erm-rate --vc 1,2 -n 1e5,1e6 --plot"))


@pytest.mark.parametrize("flag", ["--missing worst", "--clip"])
@pytest.mark.parametrize(
    ("command", "substitute"),
    [("hoeffding", "--sub-gaussian"), ("bennett --variance 1", "--sub-gamma")],
)
def test_a_flag_that_needs_a_range_names_its_conflict(
    catoni, command, substitute, flag
):
    table = lines(["v", 0.1, "NA", 0.5, 0.3])
    refusal = catoni(f"{command} {substitute} 0.5 {flag}", table)
    assert refusal.refused(flag, "drop it", f"--range in place of {substitute}")
    assert catoni(f"{command} {substitute} 0.5", table).code == 0
    assert catoni(f"{command} --range 0:1 {flag}", table).code == 0


def test_zeros_and_ones_can_be_filled_in_beside_a_sub_gaussian_scale(catoni):
    line = "hoeffding --sub-gaussian 0.5 --above 0.2 --missing worst"
    assert catoni(line, lines(["v", 0.1, "NA", 0.5, 0.3])).code == 0


def test_explain_leads_from_the_mean_to_the_deviation_that_was_asked_for(catoni):
    line = "bennett --variance 4 --sub-gamma 3 -x 50 -n 100 --sum --explain"
    assert "0.5, is the deviation of the mean. Multiply it by 100" in unwrapped(
        catoni(line)
    )
    line = "chernoff --dist poisson:3 -n 50 -x 0.1 --relative --explain"
    assert "0.3, is the deviation of the mean. Divide it by 3" in unwrapped(
        catoni(line)
    )


@pytest.mark.parametrize(
    ("line", "statement"),
    [
        ("catoni-mean", "|M - m| <="),
        ("catoni-mean --side upper", "symbols: m - M <="),
        ("catoni-mean --side lower", "symbols: M - m <="),
        ("bennett --range 0:30000 --side upper", "symbols: m - M <="),
        ("catoni-mean --moment 1.5:1e6 --side upper", "sum phi(alpha (m - X)) <="),
    ],
)
def test_explain_states_only_the_side_that_is_bounded(catoni, line, statement):
    assert statement in unwrapped(catoni(f"{line} --explain", lines(WITH_TIMEOUTS)))
