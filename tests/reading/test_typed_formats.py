"""JSON and Parquet, in the shapes that benchmark tools and pandas write."""

import json
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.conftest import lines, shell
from tests.support.tables import read

READ = "mean --format json"
IDS = [uuid.UUID(int=1), uuid.UUID(int=2)]


def test_comments_in_json_are_counted(catoni):
    assert "2 comment lines" in catoni(READ, '# us\n{"s":1}\n# {"s":0}\n{"s":2}\n').err


@pytest.mark.parametrize("size", [4, 40_000])
@pytest.mark.parametrize("kind", ["json", "parquet"])
def test_typed_formats(tmp_path, kind, size):
    values = np.resize([1.0, np.nan, 2.5, 4], size)
    records = [
        {"group": index % 2, "m": {"on": True}, "value": None if np.isnan(x) else x}
        for index, x in enumerate(values)
    ]
    path = tmp_path / "table"
    if kind == "json":
        path.write_text(lines(map(json.dumps, records)))
    else:
        parquet.write_table(pa.Table.from_pylist(records), path)
    numbers, labels = read(path)
    np.testing.assert_array_equal(numbers, values)
    assert labels == ["0", "1"] * (size // 2)
    assert shell(f"cat {path} | catoni catoni-mean -c m.on --get mean").out == "1.0\n"
    assert shell(f"catoni mean {path} -c value --range 0:3").refused(
        " 4, column 'value'", "'4'"
    )


HYPERFINE = {
    "results": [
        {"command": "new", "mean": 2, "times": [1, 3], "exit_codes": [0, 0]},
        {"command": "old", "mean": 6, "times": [5, 9, 4], "exit_codes": [0, 1, 0]},
    ]
}


GOOGLE = {
    "context": {"date": "today", "num_cpus": 2},
    "benchmarks": [
        {"name": "p", "run_type": "iteration", "real_time": 1},
        {"name": "p", "run_type": "iteration", "real_time": 3},
        {"name": "p_mean", "run_type": "aggregate", "real_time": 2},
    ],
}


def summary(outcome):
    return [(one["group"], one["n"], one["mean"]) for one in outcome.records]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        [{"m": "a", "v": 1}, {"m": "b", "v": 3}],
        {"m": {"0": "a", "1": "b"}, "v": {"0": 1, "1": 3}},
        {"0": {"m": "a", "v": 1}, "1": {"m": "b", "v": 3}},
        {"x": {"m": "a", "v": 1}, "y": {"m": "b", "v": 3}},
        {"columns": ["m", "v"], "index": [0, 1], "data": [["a", 1], ["b", 3]]},
        {"schema": {"fields": []}, "data": [{"m": "a", "v": 1}, {"m": "b", "v": 3}]},
        {"m": ["a", "b"], "v": [1, 3]},
    ],
)
def test_tables_as_documents(catoni, document, indent):
    outcome = catoni(f"{READ} -c v --by m", json.dumps(document, indent=indent))
    assert summary(outcome) == [("a", 1, 1), ("b", 1, 3)]


@pytest.mark.parametrize(
    "document", [[1, None, 3], {"0": 1, "1": 3}, [["a", 1], ["b", 3]]]
)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_lone_column_needs_no_name(catoni, document, indent):
    assert summary(catoni(READ, json.dumps(document, indent=indent))) == [(None, 2, 2)]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_path_passes_through_arrays(catoni, indent):
    text = json.dumps(HYPERFINE, indent=indent) + "\n"
    line = f"{READ} -c results.times --by results.command"
    assert summary(catoni(line, text)) == [("new", 2, 2), ("old", 3, 6)]
    assert summary(catoni(line, text * 2)) == [("new", 4, 2), ("old", 6, 6)]
    assert summary(catoni(f"{line} --where results.exit_codes=0", text))[1] == (
        "old",
        2,
        4.5,
    )
    assert summary(catoni(f"{READ} -c results.mean", text)) == [(None, 2, 4)]
    assert catoni(f"{READ} -c times", text).refused("choose from 'results.times'")
    assert catoni(f"{line} -c results.mean", text).refused(
        "'results.mean' would be repeated"
    )


def test_aggregates_in_a_document(catoni):
    line, remedy = (
        f"{READ} -c benchmarks.real_time",
        "--where benchmarks.run_type=iteration",
    )
    assert catoni(line, json.dumps(GOOGLE)).refused("p_mean", remedy)
    assert summary(catoni(f"{line} {remedy}", json.dumps(GOOGLE))) == [(None, 2, 2)]


@pytest.mark.parametrize("size", [3, 9000])
@pytest.mark.parametrize(
    ("line", "flags", "words"),
    [
        ("null", "-c v", ["not a JSON object"]),
        ('{"v": 1} {"v": 2}', "-c v", ["JSON"]),
        ('{"v": "oops"}', "-c v", ["oops"]),
        ('{"v": 1, "w": 2}', "", ["'w'", "-c"]),
    ],
)
def test_a_bad_line_at_any_size(catoni, size, line, flags, words):
    table = lines(['{"v": 1}'] * size + [line] + ['{"v": 1}'] * size)
    assert catoni(f"{READ} {flags}", table).refused(*words)


@pytest.mark.parametrize("flag", ["--delimiter ,", "--no-header", "--quote none"])
def test_flags_for_text_are_refused(catoni, flag):
    assert catoni(f"{READ} {flag}", '{"v": 1}\n{"v": 2}\n').refused(
        flag.split()[0], "JSON"
    )


def as_parquet(columns, names=None, **metadata):
    table = pa.table(columns, names=names).replace_schema_metadata(metadata)
    sink = pa.BufferOutputStream()
    parquet.write_table(table, sink)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (
            pa.DictionaryArray.from_arrays(
                pa.array([1, 2], pa.int8()), ["z", "a", "b"]
            ),
            ["a", "b"],
        ),
        (pa.array(["a", None], pa.large_string()), ["", "a"]),
        (
            pa.array([1, 2], pa.timestamp("ns")),
            [f"1970-01-01 00:00:00.00000000{k}" for k in "12"],
        ),
        (
            pa.array([0, 60], pa.timestamp("s", "Mars/Olympus")),
            [f"1970-01-01 00:0{k}:00+0000" for k in "01"],
        ),
        (pa.array([one.bytes for one in IDS], pa.uuid()), list(map(str, IDS))),
        (pa.array([False, True]), ["False", "True"]),
        (pa.array([1, 2], pa.duration("ns")), ["0.000000001s", "0.000000002s"]),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_parquet_labels(catoni, labels, expected):
    table = as_parquet({"g": labels, "v": [1.0, 3.0]})
    assert [
        one["group"] for one in catoni(f"{READ} -c v --by g", table).records
    ] == expected
    assert catoni(f"{READ} -c v", table).record["mean"] == 2


@pytest.mark.parametrize(
    "values",
    [
        pa.array([0.1, 0.3], pa.float32()),
        pa.array(np.array([0.1, 0.3], np.float16)),
        pa.array([Decimal("0.1"), Decimal("0.3")]),
        pa.array(["0.1", "0.3"]),
    ],
    ids=lambda value: str(value.type),
)
def test_parquet_numbers_are_those_that_were_typed(catoni, values):
    assert (
        catoni(f"{READ} --range 0:0.3", as_parquet({"v": values})).record["mean"] == 0.2
    )


def test_parquet_columns(catoni):
    index = json.dumps({"index_columns": ["when"]})
    assert (
        catoni(READ, as_parquet({"v": [1, 3], "when": [0.5, 9]}, pandas=index)).record[
            "mean"
        ]
        == 2
    )
    repeated = as_parquet([[1, 3], [5, 9]], names=["v", "v"])
    assert catoni(f"{READ} -c v", repeated).refused("position")
    assert catoni(f"{READ} -c 2", repeated).record["mean"] == 7
    timed = as_parquet({"v": pa.array([1, 2], pa.duration("ns")), "w": [[1], [2]]})
    assert catoni(f"{READ} -c v", timed).refused("duration")
    assert catoni(f"{READ} -c w", timed).refused("list")


@pytest.mark.parametrize(
    "flag",
    [
        "--delimiter ,",
        "--header",
        "--skip 1",
        "--skip-footer 1",
        "--decimal ,",
        "--encoding utf-8",
    ],
)
def test_parquet_refuses_flags_for_text(catoni, flag):
    assert catoni(f"{READ} {flag}", as_parquet({"v": [1, 3]})).refused(
        flag.split()[0], "Parquet"
    )
