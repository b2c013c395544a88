"""--where by number and by several labels, and --matches, in every format."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import catoni_cli as c
from catoni_cli.reading.raw_rows import TextCells
from catoni_cli.reading.values import column_matcher
from catoni_cli.reading.values.matching import MatchingRule
from tests.support.records import table

# Each value is a power of two, so a total says which rows were kept.
COLUMNS = {
    "v": [1, 2, 4, 8, 16],
    "score": [0.3, 0.97, -1.5, 1.0, 0.5],
    "site": ["north", "South", "east", "south", "north"],
    "said": ["Cat", "1.0", "007", "true", "9007199254740993"],
    "truth": ["cat ", "1", "7", "1", "9007199254740992"],
}
CELLS = [
    *[
        "cat",
        " CAT",
        "café",
        "cafe\u0301",
        "a long answer, " * 5,
        "true",
        "FALSE",
        "$5",
    ],
    *["0", "-0", "1", "1.0", "01", "10", "1e1", "5", "1,000", "1000", "", "NA", "-"],
]


@pytest.fixture(params=["csv", "json", "jsonl", "parquet"])
def mean(request, catoni):
    def call(flags, columns=COLUMNS):
        path, rows = Path(f"t.{request.param}"), pa.table(columns)
        if request.param == "parquet":
            parquet.write_table(rows, path)
        elif request.param == "csv":
            path.write_text(table(**columns))
        elif request.param == "json":
            path.write_text(json.dumps(rows.to_pylist()))
        else:
            path.write_text("\n".join(map(json.dumps, rows.to_pylist())))
        return catoni(f"mean {path} --format json {flags}")

    return call


def total(outcome):
    return round(outcome.record["mean"] * outcome.record["n"])


def test_rows_are_kept_by_a_number_or_by_any_of_several_labels(mean):
    for conditions, kept in {
        "score>=0.97": 2 + 8,
        "score>0.97": 8,
        "score<=0.3": 1 + 4,
        "score<0.3": 4,
        "score>-1 score<1 v>1": 2 + 16,
        "site=east site=SOUTH": 2 + 4 + 8,
        "site=east site=north score>0": 1 + 16,
        "site!=east site!=north": 2 + 8,
    }.items():
        flags = " ".join(f"--where {one}" for one in conditions.split())
        assert total(mean(f"-c v {flags}")) == kept, conditions


def test_a_missing_number_follows_the_policy(mean):
    gap, flags = COLUMNS | {"score": [1, None, 1, 0, 0]}, "-c v --where score>0"
    skipped = mean(flags, gap)
    assert total(skipped) == 5 and "skipped 1 row" in skipped.err
    assert "score>0, and for no row where that is unknown" in skipped.record["assumes"]
    for stricter in "--missing error", "--missing worst", "--at-most 15":
        assert mean(f"{flags} --range 0:16 {stricter}", gap).refused("cannot tell")


def test_cells_match_by_word_or_by_exact_number(mean):
    found = mean("-c said --matches truth --by v").records
    assert [one["mean"] for one in found] == [1, 1, 0, 1, 0]
    assert total(mean("-c said --matches truth --literal")) == 0
    assert total(mean("-c score --matches v", COLUMNS | {"v": [1] * 5})) == 1


def test_a_missing_answer_is_an_error_unless_a_policy_is_given(mean):
    flags = "-c said --matches truth"
    for name in "said", "truth":
        gap = COLUMNS | {name: [None, *COLUMNS[name][1:]]}
        assert mean(flags, gap).refused(f"'{name}'", "missing")
    assert mean(f"{flags} --missing skip", gap).record["mean"] == 2 / 4
    assert mean(f"{flags} --missing worst", gap).record["mean"] == 2.5 / 5


def test_a_float32_is_the_decimal_that_it_shows(catoni):
    scores = pa.array(COLUMNS["score"], pa.float32())
    parquet.write_table(pa.table(COLUMNS | {"score": scores}), "t.parquet")
    assert total(catoni("mean t.parquet -c v --where score<=0.3 --format json")) == 5


def test_arrays_are_matched_and_kept_alike():
    said, truth, score = (np.array(COLUMNS[it]) for it in ("said", "truth", "score"))
    found = c.mean_interval(c.Observations(said, matches=truth, where=score > 0))
    assert (found.n, found.mean) == (4, 0.75)
    mixed = c.Observations([1.0, 0.0, np.nan], matches=[True] * 3, missing="skip")
    assert c.mean_interval(mixed).mean == 0.5


def test_a_match_that_rests_on_the_decimal_mark_is_refused(catoni):
    rows, line = "a;b\ncat;cat\n1,000;1\n", "mean -c a --matches b --format json"
    assert catoni(line, rows).refused("line 3", "--decimal")
    assert total(catoni(f"{line} --decimal ,", rows)) == 2


@pytest.mark.parametrize(
    "rule",
    [
        MatchingRule(),
        MatchingRule(","),
        MatchingRule(literal=True),
        MatchingRule(na_tokens={"5"}),
    ],
)
@pytest.mark.parametrize("remembered", [3, 1000])
def test_whole_columns_match_as_their_cells_do(rule, remembered, monkeypatch):
    monkeypatch.setattr(column_matcher, "_MAX_REMEMBERED_CELLS", remembered)
    matcher = column_matcher.ColumnMatcher(rule)
    for cells in CELLS[:9], CELLS[::-1], CELLS[5:]:
        pairs = list(product(cells, repeat=2))
        expected = [
            np.nan if any(map(rule.is_missing, pair)) else rule.cells_match(*pair)
            for pair in pairs
        ]
        found = matcher.match(*map(TextCells.from_cells, zip(*pairs, strict=True)), 0)
        np.testing.assert_array_equal(found, expected)


def test_a_long_file_of_answers_that_never_repeat(catoni):
    ids = np.arange(10**6, 10**6 + 40_000)
    rows = table(said=ids, truth=ids + (ids % 4 == 0), score=ids % 10 / 10)
    line = "mean -c said --matches truth --where score<0.5 --format json"
    record = catoni(line, rows).record
    assert (record["n"], record["mean"]) == (20_000, 0.7)
