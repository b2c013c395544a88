"""A row that sums up others is refused, and a category with such a name is data."""

import json

import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.conftest import lines

READ = "mean --format json -c v"
WRITERS = {
    "csv": lambda rows: lines(["k,v", *(f"{k},{v}" for k, v in rows)]),
    "jsonl": lambda rows: lines(json.dumps({"k": k, "v": v}) for k, v in rows),
    "parquet": lambda rows: as_parquet([{"k": k, "v": v} for k, v in rows]),
}
every_format = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
every_size = pytest.mark.parametrize("size", [3, 9000])


def as_parquet(records):
    sink = pa.BufferOutputStream()
    parquet.write_table(pa.Table.from_pylist(records), sink)
    return sink.getvalue().to_pybytes()


@every_format
@every_size
def test_a_total_at_either_end_in_any_language(catoni, write, size):
    rows = [(f"x{row}", 2) for row in range(size)]
    total = ("Yhteensä", 2 * size)
    for table in (write([*rows, total]), write([total, *rows])):
        assert catoni(READ, table).refused("Yhteensä", "--skip-footer 0")
        assert catoni(f"{READ} --where k!=Yhteensä", table).record["mean"] == 2


@every_format
@every_size
def test_a_known_word_among_long_labels(catoni, write, size):
    rows = [("x" * 150, 2), ("Total", 1), *[("b", 2)] * size]
    assert catoni(READ, write(rows)).refused("Total")


@every_format
@every_size
def test_a_label_that_keeps_coming(catoni, write, size):
    block = [("full", 5), ("partial", 3)]
    category = write(block * size + [("total", 2)] * size)
    assert catoni(READ, category).record["mean"] == pytest.approx(10 / 3)
    assert catoni(READ, write([*block, ("total", 7)] * size)).record["mean"] == 5
    assert catoni(READ, write([*block, ("total", 8)] * size)).refused("total")
    closed = [*block, ("total", 7)] * size + [("Grand total", 1), *block]
    assert catoni(READ, write(closed)).refused("Grand total")


@pytest.mark.parametrize(
    "rows",
    [
        [("a", 1), ("b", 2), ("c", 0), ("last", 3)],
        [("a", 1), ("b", 2), ("c", 4), ("d", -1), ("last", 6)],
        [("one", 1), ("b", 2), ("c", 3), ("one", 6)],
        [("a", 1), ("b", 2), ("c", 3), ("d", 6)],
        [(1, 1), (2, 2), (3, 3), (4, 6)],
        [("a", 1), ("b", 0), ("c", 0), ("", 1)],
    ],
)
def test_a_sum_by_chance_is_data(catoni, rows):
    assert catoni(READ, WRITERS["csv"](rows)).record["n"] == len(rows)


@pytest.mark.parametrize(
    ("table", "label"),
    [
        ("k,v\ncat,0.9\ndog,0.4\nfox,0.1\nweighted avg,0.8\n", "avg"),
        ("k,n,v\n" + "a,90,20\nb,10,200\nAggregated,100,38\n" * 3, "Aggregated"),
        ("k,v\na,5\nSubtotal,5\nb,7\nSubtotal,7\nc,2\nSubtotal,2\n", "Subtotal"),
    ],
)
def test_summaries_that_are_no_plain_sum(catoni, table, label):
    assert catoni(READ, table).refused(label)


def test_a_remedy_says_that_it_drops_a_value(catoni):
    table = "k,v\na,1\nb,3\nc,4,late\nd,9,late\ne,2\nf,1\ng,5\n"
    assert "--skip-footer 5" not in catoni(READ, table).err
    table = "k,v\na,1\nb,3\nc,4\nd,9,late\n"
    assert catoni(READ, table).refused("--skip-footer 1", "1 line with a number")


@pytest.mark.parametrize("label", ["Total", "Grand Total", "All", "Tests run"])
def test_a_total_among_counted_words(catoni, label):
    line, rows = (
        "mean -c status --equals fail --count n --get n",
        "status,n\nfail,20\npass,180\n",
    )
    assert catoni(line, rows).out == "200\n"
    assert catoni(line, f"{rows}{label},200\n").refused("line 4")


def test_counts_all_add_up_in_a_total(catoni):
    line = "mean --successes k/n"
    assert catoni(line, "day,k,n\nmon,9,100\ntue,12,110\nEveryone,21,210\n").refused(
        "line 4"
    )
    assert catoni(line, "day,k,n\nmon,0,100\ntue,0,110\nEveryone,0,210\n").refused(
        "line 4"
    )
    assert (
        catoni(
            line, "arm,k,n\ncontrol,41,300\nred,12,100\nblue,9,100\ntan,14,100\n"
        ).code
        == 0
    )


def test_a_rollup(catoni):
    parts = "".join(
        f"{one},a,1,100\n{one},b,2,150\n{one},NULL,3,250\n" for one in ("East", "West")
    )
    rows = f"region,rep,errors,calls\n{parts}NULL,NULL,6,500\n"
    assert catoni("mean --successes errors/calls", rows).refused("line 8", "total")


@pytest.mark.parametrize("rows", [30, 292, 30_000])
def test_a_row_count_is_no_value(catoni, rows):
    text = (
        " ok \n----\n" + " t\n f\n" * (rows // 2) + f"({rows} rows)\n\nTime: 1.234 ms\n"
    )
    line = "mean -c ok --equals f --get n"
    assert catoni(line, text).refused()
    assert catoni(f"{line} --skip-footer 3", text).out == f"{rows}\n"


def test_a_long_question_that_ends_in_total_is_data(catoni):
    short = "How many in total?"
    long = f"Ann has five apples, and Bob has three more than Ann has. {short} " * 2
    rows = "prompt,x\nfirst,2\nsecond,3\n{},5\nlast,7\n"
    assert catoni("mean -c x", rows.format(short)).refused("summary")
    outcome = catoni("mean -c x --get n", rows.format(f'"{long}"'))
    assert outcome.out == "4\n"
