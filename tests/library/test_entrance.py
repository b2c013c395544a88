"""Arrays are read as files are."""

import math
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import catoni_cli as c

UNIT = c.Assumptions(low=0, high=1)
FIELDS = ("group", "baseline", "n", "missing", "estimate", "lower", "upper", "verdict")


def random_frame(random, size=90):
    frame = pd.DataFrame(
        {
            "x": random.random(size).round(2),
            "y": random.random(size).round(1),
            "truth": pd.array(random.random(size) < 0.6, dtype="boolean"),
            "code": random.choice([200, 404, 500], size),
            "word": random.choice(["ok", "ok ", "fail"], size),
            "arm": random.choice(["A", "A ", "B", "C"], size),
            "day": random.integers(0, 2, size),
            "user": pd.array(2**53 + np.arange(size) // 3, dtype="Int64"),
            "item": random.integers(0, 12, size),
            "times": random.integers(0, 4, size),
        }
    )
    for name in ("x", "truth", "word") if random.random() < 0.6 else ():
        frame.loc[random.random(size) < 0.05, name] = None
    return frame


def random_question(random):
    def one_of(*choices):
        return choices[random.integers(len(choices))]

    column, steps = one_of(
        ("x", {}),
        ("x", {"minus": "y"}),
        ("y", {"above": 0.3}),
        ("truth", {}),
        ("code", {"equals": "500"}),
        ("word", {"equals": "ok"}),
    )
    grouping, versus = one_of(
        ({}, None),
        ({"by": "arm"}, None),
        ({"by": "arm"}, "A"),
        ({"by": "day"}, 0),
        ({"by": "day", "pair": "item"}, 0),
    )
    steps |= grouping | {"missing": one_of("skip", "skip", "worst", "error")}
    if "pair" not in steps:
        steps |= one_of({}, {}, {"cluster": "user"}, {"count": "times"})
    return column, steps, versus, one_of(None, None, 0.7), one_of(None, 0.5, 5)


@pytest.mark.parametrize("seed", range(60))
def test_a_file_and_its_arrays_get_the_same_answer(catoni, seed):
    random = np.random.default_rng(seed)
    frame = random_frame(random)
    column, steps, versus, q, at_most = random_question(random)
    flags = steps | {"versus": versus, "quantile": q, "at-most": at_most}
    typed = " ".join(f"--{k} {v}" for k, v in flags.items() if v is not None)
    line = f"{'quantile' if q else 'mean'} -c {column} --range 0:1 {typed}"
    outcome = catoni(f"{line} --format json", frame.to_csv(index=False))

    table = [frame, pl.from_pandas(frame), pa.Table.from_pandas(frame)][seed % 3]
    columns = {"by", "minus", "count", "cluster", "pair"}
    own = {k: table[v] if k in columns else v for k, v in steps.items()}

    def ask():
        rows = c.Observations(table[column], **own)
        options = {"known": UNIT, "versus": versus, "gate": c.Gate(at_most=at_most)}
        if q:
            return c.quantile_intervals(rows, q, **options)
        return c.mean_intervals(rows, **options)

    if outcome.code == 2:
        with pytest.raises(c.InputError) as raised:
            ask()
        assert not re.search(r"(?<!\w)--?[a-z]", str(raised.value))
        return
    for record, found in zip(outcome.records, ask(), strict=True):
        for field in FIELDS:
            value = getattr(found, field)
            absent = isinstance(value, float) and not math.isfinite(value)
            assert record.get(field) == (None if absent else value), field


@pytest.mark.parametrize(
    "cells",
    [
        np.ma.array([1.0, 99.0, 3.0], mask=[0, 1, 0]),
        np.ma.array([1, 99, 3], mask=[0, 1, 0]),
        list(np.ma.array([1.0, 99.0, 3.0], mask=[0, 1, 0])),
        np.array([1, "NaT", 3], dtype="timedelta64[ms]") / np.timedelta64(1, "ms"),
        pd.Series([1, None, 3], dtype="Int64"),
        pd.Series([1, pd.NA, 3.0], dtype=object),
        pl.Series([1, None, 3]),
        pa.chunked_array([[1], [None, 3]]),
        [1, None, "3"],
    ],
)
def test_every_kind_of_gap_is_missing(cells):
    found = c.mean_interval(c.Observations(cells, missing="skip"))
    assert (found.n, found.missing, found.mean) == (2, 1, 2)
    for call in (
        lambda: c.quantile_interval(cells, gate=c.Gate(at_most=5)),
        lambda: c.compare_quantiles(cells, cells),
        lambda: c.catoni_estimate(cells, 1),
        lambda: c.regress([1, 2, 4], cells),
        lambda: c.kmeans(cells, 1),
        lambda: c.confidence_sequence(c.Assumptions(sigma=9)).extend(cells),
        lambda: c.allowed_methods(c.Assumptions(sigma=9))[0].interval(cells),
    ):
        with pytest.raises(c.InputError, match=r"position 1.* missing"):
            call()


def test_nan_among_words_is_missing():
    rows = c.Observations(["ok", np.nan, "no"], equals="ok", missing="skip")
    assert c.mean_interval(rows).mean == 0.5


def test_a_float32_is_the_decimal_that_it_shows():
    cells = np.array([0.3, 0.4], dtype=np.float32)
    assert c.mean_interval(c.Observations(cells, above=0.3)).mean == 0.5
    assert c.mean_intervals(c.Observations([1, 2], by=cells))["0.3"].mean == 1


def test_booleans_get_a_guarantee_wherever_they_come():
    counted = c.compare_means(c.Successes(20, 15), c.Successes(20, 5))
    first, second = [True] * 15 + [False] * 5, [True] * 5 + [False] * 15
    for pair in (first, second), (c.Successes(20, 15), np.array(second)):
        assert c.compare_means(*pair).lower == counted.lower
    gapped = c.Observations([*first, None], missing="skip")
    assert c.mean_interval(gapped).lower == c.mean_interval(first).lower
    for pair in (first, [0.5, 0.25]), ([0.5, 0.25], first):
        assert c.compare_means(*pair, UNIT).method == "combined"


def test_a_rates_gate_above_one_is_refused():
    for sample in c.Successes(10, 5), [True, False]:
        with pytest.raises(c.InputError, match="`at_most`: a rate is between"):
            c.mean_interval(sample, gate=c.Gate(at_most=5))


A, B = np.random.default_rng(3).random((2, 30))


@pytest.mark.parametrize(
    "table",
    [
        [A, B],
        np.column_stack([A, B]),
        np.column_stack([A, B]).tolist(),
        {"a": A, "b": B},
        pd.DataFrame({"a": A, "b": B}),
        pl.DataFrame({"a": A, "b": B}),
        pa.table({"a": A, "b": B}),
    ],
)
def test_every_function_reads_a_table_alike(table):
    means = [A.mean(), B.mean()]
    assert c.mean_intervals(table).mean == pytest.approx(means)
    assert c.select(table).intervals.mean == pytest.approx(means)
    fit = c.regress(table, 1 + 2 * A - B)
    assert fit.coefficients == pytest.approx([1, 2, -1])
    assert fit.predict(table) == pytest.approx(1 + 2 * A - B)
    assert c.kmeans(table, 2).labels.size == 30


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: c.select([A.tolist(), B.tolist()]), "more columns than rows"),
        (lambda: c.regress(np.array([A, B]), A), "one entry for each row"),
        (lambda: c.regress(pd.Series(A), pd.Series(B)[::-1]), "different indexes"),
        (lambda: c.mean_intervals([[1, 2], [3]]), "one entry for each row"),
        (lambda: c.mean_interval({1, 2}), "expected an array"),
        (lambda: c.mean_interval(np.ones((2, 2, 2))), "expected an array"),
        (lambda: c.mean_interval([]), "at least one value"),
        (lambda: c.mean_intervals(A, versus="a"), "`versus` needs groups: `by`"),
        (lambda: c.mean_interval(["--by"]), "'--by' is not a number; fix it; to count"),
    ],
)
def test_bad_input_is_refused_in_pythons_terms(call, words):
    with pytest.raises(c.InputError, match=words):
        call()


def test_pandass_periods_and_index_are_not_numbers():
    months = pd.Series(pd.period_range("2020-01", periods=2, freq="M").repeat(2))
    assert c.mean_intervals(c.Observations([1, 2, 3, 4], by=months)).group.tolist() == [
        "2020-01",
        "2020-02",
    ]
    frame = pd.DataFrame({"x": [1.0, 2, 4]}, index=[7, 3, 9])
    assert c.mean_intervals(pa.Table.from_pandas(frame)).column.tolist() == ["x"]
    for unready in pl.LazyFrame({"x": [1]}), frame.groupby("x").x:
        with pytest.raises(c.InputError, match="rows themselves"):
            c.mean_interval(unready)
