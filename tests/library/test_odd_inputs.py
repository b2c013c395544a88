"""Whatever is passed as data gives the right answer or an InputError, and nothing else."""

import array
import collections
import datetime as dt
import enum
import uuid
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from scipy import sparse

import catoni_cli as c

NUMBERS = [1, 2, 2, 5]
OUTCOMES = [1, 0, 1, 1]
KNOWN = c.Assumptions(low=0, high=9)
SECONDS = pd.Series(pd.to_timedelta(NUMBERS, unit="s"))
DAYS = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(NUMBERS, unit="D"))
Colour = enum.Enum("Colour", "a b c d e")


def each(convert):
    return [convert(number) for number in NUMBERS]


# Each of these holds the numbers 1, 2, 2 and 5.
NUMERIC = {
    "mixed": [1, "2", "2", Decimal(5)],
    "mixed bytes": [b"1", 2, 2, np.float32(5)],
    "decimals": each(Decimal),
    "fractions": each(Fraction),
    "bytes": each(lambda number: b"%d" % number),
    "deque": collections.deque(NUMBERS),
    "array": array.array("i", NUMBERS),
    "big-endian": np.array(NUMBERS, ">f4"),
    "longdouble": np.array(NUMBERS, np.longdouble),
    "float16": np.array(NUMBERS, np.float16),
    "numpy bytes": np.array(NUMBERS, "S1"),
    "numpy strings": np.array(each(str), np.dtypes.StringDType()),
    "sparse": pd.arrays.SparseArray(NUMBERS, fill_value=2),
    "sparse series": pd.Series(NUMBERS, dtype="Sparse[int]"),
    "categorical": pd.Categorical(NUMBERS),
    "mixed categorical": pd.Series([1, "2", "2", 5.0], dtype="category"),
    "polars object": pl.Series(NUMBERS, dtype=pl.Object),
    "polars int128": pl.Series(NUMBERS, dtype=pl.Int128),
    "polars categorical": pl.Series(each(str), dtype=pl.Categorical),
    "runs": pc.run_end_encode(pa.array(NUMBERS)),
    "text runs": pc.run_end_encode(pa.array(each(str))),
    "string view": pa.array(each(str), pa.string_view()),
    "coded string view": pa.array(each(str), pa.string_view()).dictionary_encode(),
    "binary view": pa.array(each(str), pa.binary_view()),
}
# These are no numbers, but they are labels, of which the second and third are equal.
LABELS = {
    "timedeltas": SECONDS,
    "timedelta objects": each(dt.timedelta),
    "numpy days": np.array(NUMBERS, "timedelta64[D]"),
    "numpy timedelta objects": list(np.array(NUMBERS, "timedelta64[h]")),
    "nanoseconds": each(pd.Timedelta),
    "polars durations": pl.from_pandas(SECONDS),
    "timestamps": DAYS,
    "timestamp objects": each(pd.Timestamp),
    "zoned": DAYS.dt.tz_localize("UTC"),
    "numpy months": np.array(NUMBERS, "datetime64[M]"),
    "dates": each(lambda day: dt.date(2020, 1, day)),
    "date and times": [
        dt.date(2020, 1, 1),
        *each(lambda h: dt.datetime(2020, 1, 1, h))[1:],
    ],
    "far dates": pa.array(each(lambda number: number * 10**6 * 2), pa.date32()),
    "times": each(dt.time),
    "periods": DAYS.dt.to_period("D"),
    "period objects": list(DAYS.dt.to_period("D")),
    "period categories": DAYS.dt.to_period("D").astype("category"),
    "bins": pd.cut(NUMBERS, [0, 1, 2, 9]),
    "intervals": pd.arrays.IntervalArray.from_arrays([0] * 4, NUMBERS),
    "uuids": each(lambda number: uuid.UUID(int=number)),
    "polars uuids": pl.Series(
        each(lambda n: uuid.UUID(int=n << 124 | 0xAB)), dtype=pl.Object
    ),
    "fixed bytes": pa.array(each(lambda number: bytes([number])), pa.binary(1)),
    "enums": each(Colour),
    "huge": each(lambda number: 10**400 + number),
}
NEITHER = {
    "complex": each(lambda number: number * 1j),
    "numpy complex": np.array(NUMBERS) * 1j,
    "enormous": each(lambda number: 10**5000 + number),
    "ragged": [1, [2], [2, 2], 5],
    "array cells": [1, np.ones(2), np.ones(2), 5],
    "lists": pd.Series(each(lambda number: [number])),
    "dicts": each(lambda number: {"a": number}),
    "odd dicts": each(lambda number: {number: number}),
    "sets": each(lambda number: {number}),
    "objects": each(lambda _: object()),
    "functions": each(lambda _: each),
    "polars objects": pl.Series(each(lambda _: object()), dtype=pl.Object),
    "surrogates": ["\ud800"] * 4,
    "structs": pl.Series(each(lambda number: {"a": number})),
    "polars lists": pl.Series(each(lambda number: [number])),
    "calendar intervals": pa.array(each(lambda n: pa.MonthDayNano([n, 0, 0]))),
    "multi-index": pd.MultiIndex.from_arrays([NUMBERS, NUMBERS]),
    "set": set(NUMBERS),
    "generator": (number for number in NUMBERS),
    "dict values": dict(enumerate(NUMBERS)).values(),
    "dict of scalars": {"a": 1},
    "dict of dicts": {"a": {"b": 1}},
    "ragged dict": {"a": [1, [2]]},
    "text": "1225",
    "sparse matrix": sparse.csr_matrix([NUMBERS]).T,
    "sparse array": sparse.coo_array(NUMBERS),
    "empty": {},
}
OTHERS = {
    "none": None,
    "scalar": 3,
    "zero-dimensional": np.array(3),
    "nones": [None] * 4,
    "odd decimals": [
        Decimal("Infinity"),
        Decimal("sNaN"),
        Decimal("1e999"),
        Decimal(1),
    ],
    "bytearray": bytearray(NUMBERS),
    "records": np.array(each(lambda n: (n, n)), "i4,f8"),
    "matrix": np.ones((4, 2), dtype=object),
    "odd index": pd.Series(NUMBERS, ["columns", "column_names", "to_arrow", "mask"]),
}
INPUTS = NUMERIC | LABELS | NEITHER | OTHERS


def mean_with(step, **others):
    return lambda x: c.mean_intervals(c.Observations(NUMBERS, **{step: x}, **others))


STEPS = "where by strata equals matches minus per proxy trials count cluster average"
CALLS = {step: mean_with(step) for step in STEPS.split()} | {
    "above": mean_with("above"),
    "block": mean_with("block"),
    "missing": mean_with("missing"),
    "pilot": lambda x: c.plan(KNOWN, pilot=x, deviation=1),
    "sizes": mean_with("sizes", strata=list("aabb")),
    "size": lambda x: mean_with("sizes", strata=list("aaaa"))({"a": x}),
    "pair": lambda x: c.mean_intervals(
        c.Observations(NUMBERS, by=list("abab"), pair=x), versus="a"
    ),
    "counted": lambda x: c.mean_intervals(c.Observations(x, equals=2)),
    "mean": c.mean_intervals,
    "quantile": c.quantile_intervals,
    "compare_means": lambda x: c.compare_means(x, NUMBERS),
    "compare_quantiles": lambda x: c.compare_quantiles(NUMBERS, x),
    "predicted": lambda x: c.metric_intervals(x, OUTCOMES),
    "label": lambda x: c.metric_intervals(OUTCOMES, x),
    "scores": lambda x: c.choose_threshold(x, OUTCOMES, recall=0.5),
    "accepted": lambda x: c.choose_threshold(NUMBERS, x, recall=0.5),
    "select": lambda x: c.select({"a": x, "b": NUMBERS}, KNOWN),
    "candidates": lambda x: c.select(x, KNOWN),
    "watcher": lambda x: c.Watcher(KNOWN).extend(x),
    "alarm": lambda x: c.Alarm(KNOWN, above=4).extend(x),
    "method": lambda x: c.allowed_methods(KNOWN)[-1].interval(x),
    "estimate": lambda x: c.catoni_estimate(x, 1),
    "regress x": lambda x: c.regress(x, NUMBERS),
    "regress y": lambda x: c.regress(NUMBERS, x),
    "kmeans": lambda x: c.kmeans(x, 1),
    "deviation": lambda x: c.Hoeffding().deviation(x),
    "kl_upper": lambda x: c.kl_upper(0.5, x),
}


@pytest.mark.parametrize("name", INPUTS)
def test_only_input_errors_reach_the_caller(name):
    for call in CALLS.values():
        with suppress(c.InputError):
            assert call(INPUTS[name]) is not None


@pytest.mark.parametrize("name", NUMERIC)
def test_numbers_are_read_from_any_container(name):
    assert c.mean_interval(INPUTS[name]).mean == 2.5


@pytest.mark.parametrize("name", NUMERIC | LABELS)
def test_equal_cells_and_no_others_share_a_group(name):
    groups = c.mean_intervals(c.Observations([10, 20, 40, 80], by=INPUTS[name]))
    assert sorted(groups.mean) == [10, 30, 80]


@pytest.mark.parametrize("name", LABELS | NEITHER)
def test_other_cells_are_never_read_as_numbers(name):
    with pytest.raises(c.InputError):
        c.mean_interval(INPUTS[name])


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (SECONDS, "timedelta"),
        (DAYS, "datetime"),
        (np.array([3 + 1j]), "complex"),
        (10**400, "too large"),
        (np.ma.array([3, 4], mask=[0, 1]), "masked"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_parameter_is_not_distorted_either(cells, cause):
    with pytest.raises(c.InputError, match=cause):
        c.Hoeffding().deviation(cells)


@pytest.mark.parametrize("name", NEITHER)
def test_cells_without_a_single_value_are_no_labels(name):
    with pytest.raises(c.InputError):
        c.mean_intervals(c.Observations(NUMBERS, by=INPUTS[name]))


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
def test_durations_need_a_unit_and_the_remedies_work(unit):
    durations = (SECONDS.dt.as_unit("ns") / 2).dt.as_unit(unit)
    in_polars = pl.from_pandas(durations)
    for cells in durations, durations.to_numpy(), in_polars:
        with pytest.raises(c.InputError, match=r"np\.timedelta64.*total_seconds"):
            c.mean_interval(cells)
    assert c.mean_interval(durations / np.timedelta64(1, "s")).mean == 1.25
    assert c.mean_interval(in_polars.dt.total_seconds(fractional=True)).mean == 1.25


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
def test_labels_of_times_do_not_depend_on_the_unit(unit):
    durations = SECONDS.dt.as_unit("ns") / 2
    by_duration = c.Observations(NUMBERS, by=durations.dt.as_unit(unit))
    assert set(c.mean_intervals(by_duration).group) == {"0.5s", "1s", "2.5s"}
    for times in durations, durations + pd.Timestamp("2020-01-01"):
        stored = times.dt.as_unit(unit)
        assert c.mean_interval(c.Observations(stored, matches=times)).mean == 1
        assert c.mean_interval(c.Observations(stored, equals=times[0])).mean == 0.25


@pytest.mark.parametrize("name", ["periods", "period categories", "bins", "intervals"])
def test_periods_and_intervals_are_labelled_as_pandas_prints_them(name):
    cells = pd.Series(INPUTS[name])
    for column in cells, pa.array(cells), list(cells):
        groups = c.mean_intervals(c.Observations(NUMBERS, by=column)).group
        assert set(groups) == set(map(str, cells))
    assert c.mean_interval(c.Observations(cells, equals=cells[1])).mean == 0.5


def test_a_value_outside_every_bin_is_missing():
    bins = pd.cut(NUMBERS, [0, 1, 2])
    result = c.mean_interval(c.Observations(bins, equals="(0, 1]", missing="skip"))
    assert (result.n, result.missing, result.mean) == (3, 1, 1 / 3)
