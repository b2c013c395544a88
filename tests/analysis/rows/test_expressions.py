"""--value, against the same values computed beforehand with NumPy."""

import numpy as np
import pytest

from tests.support.columns import GROUPS, X_GAPS, Y_GAPS, X, Y
from tests.support.records import assert_same, table

ROWS = table(x=X, y=Y, g=GROUPS)


def run(catoni, expression, rows, flags="", command="mean"):
    words = [*command.split(), "--format", "json", "--value", expression]
    return catoni([*words, *flags.split()], rows)


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("x - 0.6 * y", X - 0.6 * Y),
        ("(x - y) / x * 1e3", (X - Y) / X * 1000),
        ("-x + +y - X", Y - 2 * X),
        ("abs(x - y) + log(x) * sqrt(y)", abs(X - Y) + np.log(X) * np.sqrt(Y)),
        (
            "min(x, y, 6) - max(y, .5*x)",
            np.minimum(X, Y).clip(max=6) - np.maximum(Y, X / 2),
        ),
        ('"2" * 2', 2 * Y),
    ],
)
def test_arithmetic(catoni, expression, values):
    record = run(catoni, expression, ROWS).record
    assert record["mean"] == pytest.approx(values.mean())
    assert record["column"] == expression


@pytest.mark.parametrize(
    "line",
    [
        "mean --range -10:10 --by g --versus a",
        "mean --range -1:1 --clip",
        "mean --above 1",
        "mean --range -10:10 --missing worst",
        "mean --range -10:10 --cluster g",
        "quantile",
        "plan --range -10:10 --at-least -2 --missing skip",
        "hoeffding --range -10:10",
        "bennett --range -10:10",
        "chernoff --range -10:10",
        "catoni-mean --sigma 5",
        "compare --range -10:10",
    ],
)
def test_the_other_flags_describe_the_result(catoni, line):
    command, _, flags = line.partition(" ")
    computed = run(catoni, "x - y", table(x=X_GAPS, y=Y_GAPS, g=GROUPS), flags, command)
    prepared = table(d=(X_GAPS - Y_GAPS).round(3), g=GROUPS)
    assert_same(computed, catoni(f"{line} -c d --format json", prepared))


def test_a_stream(catoni):
    flags = "--range -10:10 --every 10 --get lower"
    computed = catoni(f"watch --value x-y {flags}", ROWS)
    assert computed.out.count("\n") == 4
    assert computed.out == catoni(f"watch {flags}", table(d=X - Y)).out


def test_any_name_can_be_a_column(catoni):
    rows = "return,log,a b,2018,durée\n1,2,4,8,16\n"
    assert (
        run(catoni, 'return + log + "a b" + "2018" + durée', rows).record["mean"] == 31
    )


def test_each_file_has_its_own_positions(catoni, tmp_path):
    (tmp_path / "other").write_text("b,a\n1,9\n")
    records = run(catoni, "a - b", "a,b\n5,2\n", "other").records
    assert {r["group"]: r["mean"] for r in records} == {"input": 3, "other": 8}


def test_a_count_is_not_an_input(catoni):
    record = run(catoni, "a - b", "a,b,n\n5,2,3\n9,2,1\n", "--count n").record
    assert (record["n"], record["mean"]) == (4, 4)


def test_a_row_that_lacks_an_input_is_missing(catoni):
    rows = "a,b\n1,2\n,0\n3,\n"
    assert run(catoni, "max(a / b, 0)", rows).record["missing"] == 2
    assert run(catoni, "a + b", rows, "--range 0:9 --at-most 5").refused("line 3")


@pytest.mark.parametrize("expression", ["a - b", "b * 3", "b + b + b"])
def test_rounding_does_not_cross_a_threshold(catoni, expression):
    rows = "a,b\n0.4,0.1\n0.4,0.1\n"
    assert run(catoni, expression, rows, "--above 0.3").record["mean"] == 0
    assert run(catoni, expression, rows, "--range 0:0.3").record["mean"] == 0.3
    assert run(catoni, expression, rows, command="quantile").record["estimate"] == 0.3


def test_units_follow_the_arithmetic_and_the_result_has_none(catoni):
    rows = "price,qty,fee,share\n$39,2,$1,50%\n$10,3,$1,50%\n"
    assert run(catoni, "price * qty + fee", rows).record["mean"] == 55
    assert run(catoni, "share / 100", rows, "--range 0:1").record["mean"] == 0.5
    assert "$" not in catoni("mean --value price-fee --range 0:50", rows).out


PERCENTAGES = "a,b,weight\n" + "45%,44%,1\n" * 20


@pytest.mark.parametrize("expression", ["a", "max(a, b)", "(a + b) / 2", "a * weight"])
def test_a_result_in_percent_reads_thresholds_as_its_columns_do(catoni, expression):
    def gate(threshold):
        flags = f"--at-least {threshold}"
        return run(catoni, expression, PERCENTAGES, flags, "quantile")

    assert gate("0.9").refused("0.9% or 90%")
    assert gate("90%").record["verdict"] == "refuted"
    assert gate("40%").record["verdict"] == "shown"


@pytest.mark.parametrize("expression", ["1 - a / 100", "1 - 0.01 * a"])
def test_dividing_percentages_by_100_gives_fractions(catoni, expression):
    assert run(catoni, "1 - a", PERCENTAGES).refused("divide the column by 100")
    record = run(catoni, expression, PERCENTAGES, "--at-most 0.6", "quantile").record
    assert (record["estimate"], record["verdict"]) == (0.55, "shown")


@pytest.mark.parametrize("flags", ["--value stop-start", "-c stop --minus start"])
def test_timestamps_that_round_to_one_float_are_not_subtracted(catoni, flags):
    def median(duration):
        rows = "start,stop\n" + f"{17 * 10**17},{17 * 10**17 + duration}\n" * 20
        return catoni(f"quantile {flags} --format json", rows)

    assert median(100).refused("too close to subtract")
    assert median(10**9).record["estimate"] == pytest.approx(10**9, rel=1e-6)


def test_an_empty_input_is_not_blamed_on_a_flag_that_cannot_be_given(catoni):
    assert run(catoni, "a / b", "a,b\n1,\n2,\n").refused(
        "lacks a cell that --value needs"
    )


@pytest.mark.parametrize(
    "expression",
    ["a - b", "a + 2 * b", "min(a, b)", "log(a) - log(b)", "abs(a) - c", "a / b"],
)
def test_unlike_units_are_refused(catoni, expression):
    assert run(catoni, expression, "a,b,c\n900ms,1s,3\n800ms,2s,4\n").refused("ms")


@pytest.mark.parametrize(
    ("expression", "flags", "words"),
    [
        ("min(a / b, 5)", "", "line 3: --value divides by 0"),
        ("log(b)", "", "line 3: --value takes the log"),
        ("sqrt(b - 1)", "", "line 3: --value takes the square root"),
        ("a * 1e300 * 1e300", "", "too large"),
        ("a - b", "--range -5:5", "line 3: --value gives 9.0"),
        ("1 / a", "--binary", "line 3"),
        ("a - 2018", "", 'write "2018" for the column, or 2018.0'),
        ("2 + 3", "", "names no column"),
        ("a + z", "", "no column is called 'z'"),
        ("a" + " " * 1000, "", "longer than 1000"),
        ("-" * 999 + "a", "", "more than 100"),
        ("a" + "+a" * 101, "", "more than 100"),
        *(
            (text, "", "takes only")
            for text in (
                *("a ** 2", "a // b", "a.real", "a[0]", "a # b", "a, b", ""),
                *(
                    "exp(a)",
                    "min(a)",
                    "log(a, 2)",
                    "min(*a, b)",
                    "max(a, **b)",
                    "log(a)(b)",
                ),
                *('"a" "b"', "2a", "()"),
            )
        ),
        *(
            ("a + 1", flags, "does not go with --value")
            for flags in (
                *("-c a", "--minus b", "--per b", "--proxy b", "--equals 1"),
                *("--matches b", "--successes a/b"),
            )
        ),
    ],
)
def test_refusals(catoni, expression, flags, words):
    assert run(catoni, expression, "a,b,2018\n1,2,7\n9,0,7\n", flags).refused(words)


def test_a_number_can_be_told_from_a_column(catoni):
    assert run(catoni, "a - 2018.0", "a,2018\n2020,7\n").record["mean"] == 2


def test_a_filter_on_an_input_would_change_the_population(catoni):
    flags = "--range -10:10 --population 99 --sum --where y>5"
    assert run(catoni, "x - y", ROWS, flags).refused("by their own values")


@pytest.mark.parametrize(
    "flags", ["quantile --value new/old", "mean -c new --per old --range 0:1000"]
)
@pytest.mark.parametrize(
    "rows",
    [
        "new,old\n2 ms/op,900 ns/op\n",
        "new,old\n2 GB/s,900 MB/s\n",
        "new,old\n2Gi,900Mi\n",
        "new,old\n2 ms/op,900 ns\n",
        "new,new_unit,old,old_unit\n2,s,900,ms\n",
    ],
)
def test_a_ratio_of_two_scales_of_one_thing_is_refused(catoni, flags, rows):
    assert catoni(flags, rows).refused("in one unit")


def test_a_ratio_of_different_things_is_allowed(catoni):
    rows = "size,time\n600 B/op,200 ns/op\n"
    assert catoni("mean --value size/time --get mean", rows).out == "3.0\n"


def test_an_amount_times_a_percentage_needs_it_divided_by_100(catoni):
    rows = "price,discount\n$40,15%\n"
    refused = catoni("mean --value 'price * discount'", rows)
    remedy = refused.err.partition("as in ")[2].strip()
    assert catoni(f"mean --value '{remedy}' --get mean", rows).out == "6.0\n"


def test_scaling_long_timestamps_does_not_hide_their_rounding(catoni):
    rows = "start,end\n1700000010000000000,1700000010000000090\n"
    outcome = catoni("mean --value 'end / 1000 - start / 1000'", rows)
    assert outcome.refused("too close to subtract")
