"""What labels share is said once, and nothing that tells them apart is lost."""

import random
from itertools import product

import pytest

from catoni_cli.model.wording import quote_list
from catoni_cli.report.labels import shorten_labels
from tests.conftest import lines

PATTERN = "BenchmarkStorageEngine/strategy=*/value_size=*/writers=*-16"
OWN = list(product(["leveled", "tiered"], ["64", "0.5"], ["1", "16"]))
NAMES = [PATTERN.replace("*", "{}").format(*own) for own in OWN]
RUNS = lines(f"{name},{value}" for name in NAMES for value in range(1, 13))


@pytest.mark.parametrize(
    ("labels", "own", "pattern"),
    [
        (NAMES, list(map(", ".join, OWN)), PATTERN),
        (["a.csv / x", "a.csv / y"], ["x", "y"], "a.csv / *"),
        (
            ["BenchmarkStorageEngineReadAll", "BenchmarkStorageEngineReadAllTwice"],
            ["All", "AllTwice"],
            "BenchmarkStorageEngineRead*",
        ),
        (
            ["some-lab/Model-3.1-8B-Instruct", "some-lab/Model-3.2-70B-Instruct"],
            ["3.1-8B", "3.2-70B"],
            "some-lab/Model-*-Instruct",
        ),
    ],
)
def test_what_is_shared(labels, own, pattern):
    shorter, (line,) = shorten_labels(labels, "group")
    assert (shorter, line.partition(": ")[2]) == (own, pattern)


@pytest.mark.parametrize(
    "labels",
    [
        ["model_a", "model_b"],
        ["a / x", "b / y"],
        [NAMES[0], NAMES[0]],
        [f"select * from a_table_with_a_long_name {end}" for end in "ab"],
        ["a, b / c / the same", "a / b, c / the same"],
    ],
)
def test_labels_stay_whole_if_short_or_unclear(labels):
    assert shorten_labels(labels, "group") == (labels, [])


def test_the_pattern_and_a_row_give_the_label_back():
    draw, factorings = random.Random(0), 0
    words = ["alpha", "Beta", "/", " / ", "_", "1.5", "-", "名前", "a_long_shared_word"]
    for _ in range(500):
        model = draw.choices(words, k=10)
        labels = [
            "".join(
                w if draw.random() < 0.8 else draw.choice([*words, ""]) for w in model
            )
            for _ in range(3)
        ]
        own, shared = shorten_labels(labels, "group")
        for line in shared:
            template = line.partition(": ")[2].replace("*", "{}")
            assert [template.format(*one.split(", ")) for one in own] == labels
            factorings += 1
    assert factorings > 200


@pytest.fixture
def compare(catoni, tmp_path):
    for name in ("old", "new", "newer"):
        (tmp_path / name).write_text("name,ns\n" + RUNS)
    return lambda rest: catoni(f"quantile --by name --versus old --ratio old {rest}")


def test_two_files_of_long_names(compare):
    text = compare("new --plot").out
    assert "(new / old)" in text
    assert text.count("BenchmarkStorageEngine") == 2  # above the table, and the plot
    assert all(text.count(", ".join(own) + end) == 1 for own in OWN for end in " \n")
    assert max(map(len, text.splitlines())) <= 80
    record = compare("new --format json").records[0]
    assert record["baseline"].removeprefix("old / ") in NAMES


@pytest.mark.parametrize("by", ["--by build --by name", "--by name --by build"])
def test_the_group_compared_is_named_only_in_the_sentences(catoni, by):
    rows = product(["old", "new"], "xy", range(12))
    table = "build,name,ns\n" + lines(",".join(map(str, row)) for row in rows)
    text = catoni(f"quantile {by} --versus old --plot", table).out
    assert "(new - old)" in text and "\nx " in text
    assert "names in full" not in text


def test_anything_else_that_is_shared_keeps_its_line():
    assert shorten_labels(["x / linux / new", "y / linux / new"], "group", "new")[1]


def test_three_files_name_only_the_baseline(compare):
    text = compare("new newer").out
    assert "(group / old)" in text
    assert "\nnewer, tiered, 64, 16 " in text


def test_a_baseline_whose_label_holds_the_separator_is_named(catoni):
    rows = product(["a / old", "b / new"], "xy", range(12))
    table = "build,name,ns\n" + lines(",".join(map(str, row)) for row in rows)
    text = catoni("quantile --by build --by name --versus 'a / old'", table).out
    assert "([b / new] - [a / old])" in " ".join(text.split())
    assert "Baseline names" not in text


def test_what_is_shared_is_no_formula(catoni):
    table = lines(f"a long name with n=5 and $ and {own},1" for own in "ab")
    text = catoni("mean --binary --by g --format latex", f"g,x\n{table}").out
    assert r"with n=5 and \$ and {*}" in text


def test_the_labels_compared_are_no_formula(catoni):
    rows = product(["n=5", "n=6"], "ab", [0, 1])
    table = "size,name,x\n" + lines(",".join(map(str, row)) for row in rows)
    line = "mean --binary --by size --by name --versus n=5 --format latex"
    assert "(n=6 - n=5)" in catoni(line, table).out.replace("$-$", "-")


def test_an_approximate_bar_says_so(catoni):
    assert "approximate (no guarantee)" in catoni("mean --plot", lines(range(9))).out


def test_long_names_are_listed_whole_and_few():
    assert quote_list(NAMES) == ", ".join(map(repr, NAMES[:5])) + " and 3 more"
