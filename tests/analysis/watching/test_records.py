"""The records that a watch writes."""

import numpy as np
import pytest

from catoni_cli.analysis.watching import group_registry
from catoni_cli.reading.text import decoding
from tests.conftest import lines
from tests.support.records import table
from tests.support.streams import records


def test_every_and_the_last_record(catoni):
    found = records(
        catoni(
            "watch --range 0:1 --every 40 --format json", "x\nNA\n" + lines([0, 1] * 50)
        )
    )
    assert [(record["n"], record["missing"]) for record in found] == [
        (40, 1),
        (80, 1),
        (100, 1),
    ]
    assert found[0]["lower"] <= found[1]["lower"] <= found[2]["lower"] < 0.5


def test_every_only_thins_the_records(catoni):
    data = lines(np.random.default_rng(4).random(700))
    dense, sparse = (
        records(catoni(f"watch --range 0:1 --every {every} --format json", data))
        for every in (1, 70)
    )
    assert sparse == dense[69::70]


@pytest.mark.parametrize(
    "flags",
    [
        "--range 0:1 --by g --joint --every 7 --format json",
        "--range 0:1 --missing worst",
        "--range 0.1:0.9 --clip --sigma 0.3 --by g --every 30 --format csv",
        "--range 0:1 --at-least 0.4 --missing skip --format json",
        "--range 0:1 --by g --at-least 0.5 --missing worst --every 9 --format json",
        "--range 0:1 --by g --versus q --at-most 0.5 --missing skip --format json",
    ],
)
def test_how_the_bytes_are_batched_changes_nothing(catoni, monkeypatch, flags):
    random = np.random.default_rng(8)
    groups = random.choice(list("pqr"), 300, p=[0.7, 0.2, 0.1])
    a, b = (random.random((2, 300)) ** np.where(groups == "r", 9, 0.8)).round(4)
    a[[40, 90]] = np.nan
    data = table(g=groups, a=a, b=b)
    at_once = catoni(f"watch -c a -c b {flags}", data)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 97)
    assert catoni(f"watch -c a -c b {flags}", data) == at_once
    assert at_once.code < 2


def test_records_come_in_the_order_of_their_rows(catoni):
    found = records(
        catoni(
            "watch -c a -c b --by g --binary --format json",
            "g,a,b\nq,1,0\np,0,1\nq,1,1\n",
        )
    )
    assert [one["group"] + one["column"] for one in found] == [
        *("qa", "qb", "pa", "pb", "qa", "qb")
    ]


def test_groups_pairs_and_worst_case_filling(catoni):
    found = records(
        catoni(
            "watch -c a --minus b --by g --joint --missing worst --range 0:1 --every 1000 --format json",
            "g,a,b\n" + "p,1,0\nq,0,0\np,1,\n" * 100,
        )
    )
    assert [(record["group"], record["n"], record["missing"]) for record in found] == [
        ("p", 200, 100),
        ("q", 100, 0),
    ]
    assert 0.2 < found[0]["lower"] < 0.5
    assert found[0]["upper"] == 1


def test_too_many_groups_are_refused(catoni, monkeypatch):
    monkeypatch.setattr(group_registry, "MAX_SERIES", 3)
    outcome = catoni(
        "watch --by g --binary --format json", table(g="abcade", x=[1, 0] * 3)
    )
    assert (outcome.code, len(records(outcome))) == (2, 4)
    assert "at most 3 groups" in outcome.err
