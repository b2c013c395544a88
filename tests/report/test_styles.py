"""--percent and --wide."""

import json
import random
import re
from fractions import Fraction

import pytest
from scipy.stats import beta

from catoni_cli.model.percent_scale import PercentScale
from tests.conftest import lines

COUNTS = {("a", "code"): 127, ("a", "math"): 60, ("b", "code"): 9, ("b", "math"): 150}
BY_BOTH = "mean -c ok --binary --by model --by task"


def results(counts=COUNTS):
    rows = [
        f"{model},{task},{int(row < ones)},{row % 2}"
        for (model, task), ones in counts.items()
        for row in range(164)
    ]
    random.Random(0).shuffle(rows)
    return "model,task,ok,odd\n" + lines(rows)


def prose(outcome):
    return " ".join(outcome.out.split())


def test_a_cell_is_clopper_and_pearsons_interval_rounded_outwards(catoni):
    text = catoni(f"{BY_BOTH} --wide --percent --format latex", results()).out
    cells = re.findall(r"([\d.]+) \[([\d.]+), ([\d.]+)\]", text)
    for ones, cell in zip(COUNTS.values(), cells, strict=True):
        estimate, lower, upper = map(float, cell)
        assert estimate == round(100 * ones / 164, 1)
        assert 0 <= 100 * beta.ppf(0.025, ones, 165 - ones) - lower < 0.1
        assert 0 <= upper - 100 * beta.ppf(0.975, ones + 1, 164 - ones) < 0.1
    assert " & code & math \\\\" in text
    assert "(in percent)" in text


def test_labels_that_hold_the_separator_keep_their_own_cells(catoni):
    # Both groups are named "x / y / z".
    table = results({("x / y", "z"): 41, ("x", "y / z"): 123})
    text = catoni(f"{BY_BOTH} --wide --format markdown --no-caption", table).out
    titles, _, first, second = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()
    )
    assert titles == ["", "y / z", "z"]
    assert [cell[:5] for cell in first] == ["x", "0.750", "-"]
    assert [cell[:5] for cell in second] == ["x / y", "-", "0.250"]


def test_a_wide_cell_has_its_verdict_and_stays_on_its_side(catoni):
    # The lower limit for 127 of 164 is 0.71408...
    outcome = catoni(f"{BY_BOTH} --wide --at-least 0.71405", results())
    assert outcome.code == 1
    lower = re.search(r"0.774\d* \[>= ([\d.]+)\] shown", outcome.out)[1]
    assert 0.71405 <= float(lower) <= beta.ppf(0.05, 127, 38)
    assert "2 of 4 cells" in prose(outcome)


@pytest.mark.parametrize(
    ("line", "titles"),
    [
        ("mean -c ok -c odd --binary --by model", "ok odd"),
        ("mean -c ok --by model --by task", "code math"),
        ("hoeffding -c ok --binary --by task --by model", "a b"),
        ("quantile -c ok --by model -q 0.1,0.9", "q=0.1 q=0.9"),
        ("metrics -c ok --label odd --by model --metric recall,f1", "recall f1"),
    ],
)
def test_the_last_label_becomes_the_columns(catoni, line, titles):
    text = catoni(f"{line} --wide --format markdown --no-caption", results()).out
    assert text.splitlines()[0].replace("|", " ").split() == titles.split()


@pytest.mark.parametrize(
    "line",
    [
        "mean --successes 950/1000",
        "mean --successes 1/1e9",
        "mean --successes 172/1000 --versus 100/1000",
        "mean --successes 100/1000 --versus 172/1000 --ratio",
    ],
)
def test_percent_limits_lie_just_outside_the_true_ones(catoni, line):
    (record,) = json.loads(catoni(f"{line} --format json").out)
    text = catoni(f"{line} --percent --format markdown --no-caption").out
    cells = text.splitlines()[-1].split("|")[-3:-1]
    lower, upper = (
        Fraction(cell.strip(" %")) / 100 + ("--ratio" in line) for cell in cells
    )
    assert 0 <= Fraction(record["lower"]) - lower < 1e-3 * abs(lower)
    assert 0 <= upper - Fraction(record["upper"]) < 1e-3 * abs(upper)


@pytest.mark.parametrize(
    ("flags", "phrases"),
    [
        ("950/1000", ["between 93.46% and 96.27%", "95.00% 93.46% 96.27%"]),
        (
            "950/1000 --at-least 0.93 --plot",
            ["is at least 93%.", "gate: at least 93%", " 94 "],
        ),
        ("172/1000 --versus 100/1000 --at-least 0.02", ["least 2 percentage points"]),
        ("172/1000 --versus 100/1000 --ratio", ["17.20% 10.00% +72.0%", "% above the"]),
        (
            "50/1000 --versus 100/1000 --ratio --at-most 0.9",
            ["at most -10%", "-50.00%"],
        ),
    ],
)
def test_sentences_tables_and_plots_agree(catoni, flags, phrases):
    text = prose(catoni(f"mean --percent --successes {flags}"))
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_a_difference_of_two_columns_of_rates_is_in_points(catoni):
    outcome = catoni("mean -c ok --minus odd --binary --percent", results())
    assert "percentage points" in prose(outcome)


@pytest.mark.parametrize(
    ("scale", "number", "expected"),
    [
        (PercentScale.PROPORTION, "1", "100"),
        (PercentScale.PROPORTION, "0", "0"),
        (PercentScale.PROPORTION, "2.531e-11", "2.531e-9"),
        (PercentScale.CHANGE, "1.000", "0.0"),
        (PercentScale.CHANGE, "0", "-100"),
    ],
)
def test_conversion_is_exact(scale, number, expected):
    assert scale.convert_text(number) == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{BY_BOTH} --wide --format csv", "--wide is for a table"),
        (f"{BY_BOTH} --percent --get lower", "--percent is for a table"),
        (f"{BY_BOTH} --percent -o out.json", "--percent is for a table"),
        (f"{BY_BOTH} -c odd --wide", "differ in 3"),
        (f"{BY_BOTH} --percent --versus a --ratio --at-least 0.05", "change of -95%"),
        ("mean -c ok --binary --by model --wide", "needs two labels"),
        ("compare -c ok --binary --by model --by task --wide", "one method"),
        ("mean -c ok --range 0:2 --percent", "is for a rate"),
        ("mean -c ok --range -1:1 --percent", "is for a rate"),
        ("mean -c ok --percent", "add --binary"),
        ("mean -c ok --binary --sum --population 9999 --percent", "is for a rate"),
        ("quantile -c ok --range 0:1 --percent", "is for a rate"),
    ],
)
def test_refusals(catoni, line, cause):
    outcome = catoni(line, results())
    assert outcome.code == 2
    assert cause in outcome.err


def test_parameters_have_no_style(catoni):
    outcome = catoni("hoeffding -n 100 --percent")
    assert outcome.code == 2
    assert "intervals of a sample" in outcome.err
