"""Rows split into groups."""

from pathlib import Path

import numpy as np

from tests.support.records import table

JSON = "--format json"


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


def test_files_and_labels_make_groups_in_natural_order(catoni):
    Path("a.csv").write_text(table(x=[1, 0, 1], g=["d10", "d2", "d2"]))
    Path("b.csv").write_text(table(g=["d2"], x=[0]))
    records = catoni("mean a.csv b.csv -c x --by g --binary --format json").records
    assert [(one["group"], one["n"], one["mean"]) for one in records] == [
        ("a.csv / d2", 2, 0.5),
        ("a.csv / d10", 1, 1),
        ("b.csv / d2", 1, 0),
    ]


def test_many_labels_keep_their_own_rows(catoni):
    """Enough to outgrow every table of labels, in several blocks."""
    labels = np.random.default_rng(4).integers(0, 30_000, 200_000)
    rows = table(g=[f"user-{label}" for label in labels], x=labels % 7)
    records = catoni("mean -c x --by g --format json", rows).records
    distinct, sizes = np.unique(labels, return_counts=True)
    assert [(one["group"], one["n"], one["mean"]) for one in records] == [
        (f"user-{label}", size, label % 7)
        for label, size in zip(distinct, sizes, strict=True)
    ]
