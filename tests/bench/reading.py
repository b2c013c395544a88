"""Large tables, whole process."""

import shutil
from importlib.util import find_spec

import numpy as np
import pyarrow as pa
from pyarrow import compute

from tests.bench.harness import (
    PANDAS_AND_BRENTQ,
    at_most,
    faster,
    peak_megabytes,
    run,
    seconds,
    skipped,
    write_table,
)

ROWS = 10**7
CATONI = "catoni catoni-mean -c x --sigma 10"
COLUMNS = 100_000
READ_ALL = """python -c "
import sys
from catoni_cli.reading.opening import open_table
from catoni_cli.reading.request import NumberRule, ReadRequest
from catoni_cli.reading.settings import ReadSettings
with open_table(sys.argv[1], ReadSettings(needs_several_columns=True)) as table:
    rules = tuple(NumberRule(column, 0, 1) for column in table.guess_value_columns())
    table.read(ReadRequest(numbers=rules, columns_are_guessed=True))" """
DUCKDB = """python -c "
import sys, duckdb
print(duckdb.read_csv(sys.argv[1]).aggregate('avg(x), stddev(x)').fetchall())" """
POLARS = """python -c "
import sys, polars
x = polars.col('x')
print(polars.scan_csv(sys.argv[1]).select({}).collect().rows())" """
PANDAS_EXCEL = """python -c "
import sys, pandas
print(pandas.read_excel(sys.argv[1]).x.mean())" """
WORKBOOK_ROWS = 200_000


def against_engines(name, path):
    """DuckDB and polars give bare statistics, with no interval and no check of the range."""
    if not (find_spec("duckdb") and find_spec("polars")):
        skipped(f"{name}; DuckDB and polars", "not installed")
        return
    lines = (
        "catoni mean -c x --range 0:100000",
        DUCKDB,
        POLARS.format("x.mean(), sd=x.std()"),
        "catoni quantile -c x -q p99",
        POLARS.format("x.quantile(0.99)"),
    )
    mean, duckdb, polars, p99, polars_p99 = seconds(
        *(f"{line} {path}" for line in lines)
    )
    peer = "mean and deviation"
    at_most(f"`mean --range`, {name}; DuckDB's {peer}", mean, duckdb, 1, " s")
    at_most(f"`mean --range`, {name}; polars's {peer}", mean, polars, 1.35, " s")
    at_most(f"`quantile -q p99`, {name}; polars's", p99, polars_p99, 1.2, " s")


def against_peers(name, path, column, pandas_goal=3):
    peers = [
        ("datamash", "datamash", f"datamash -t, -H mean {column} sstdev {column}", 2),
        ("pandas and `brentq`", "sh", f"{PANDAS_AND_BRENTQ} {{}}", pandas_goal),
        (
            "`qsv stats`",
            "qsv",
            "qsv stats --force --cache-threshold 0 --select x {}",
            2,
        ),
    ]
    for label, program, _, _ in peers:
        if not shutil.which(program):
            skipped(f"{name}; {label}", "not installed")
    peers = [peer for peer in peers if shutil.which(peer[1])]
    for how in ("file", "pipe"):
        lines = [
            f"cat {path} | {line.format('-')}"
            if how == "pipe"
            else line.format(path)
            if "{}" in line
            else f"{line} < {path}"
            for line in (f"{CATONI} {{}}", *(peer[2] for peer in peers))
        ]
        ours, *times = seconds(*lines, repeats=3)
        for (label, _, _, goal), peer in zip(peers, times, strict=True):
            faster(f"{name}, {how}; {label}", ours, peer, goal)


def beside_clean(name, awkward, clean, goal):
    times = seconds(f"catoni mean {awkward}", f"catoni mean {clean}", repeats=3)
    at_most(name, *times, goal, " s")


def corners(folder):
    """Shapes that once left the fast path."""
    random = np.random.default_rng(15)
    kinds = random.integers(4, size=ROWS)
    groups = pa.array(list("abcd")).take(kinds)
    x = pa.array(random.random(ROWS).round(6)).cast("string")
    verdicts = pa.array(["PASS", "FAIL"]).take(kinds % 2)
    beside_clean(
        "`--equals`, 10 million words; as many 0s and 1s",
        f"{write_table(folder / 'words.csv', x=verdicts)} --equals PASS",
        f"{write_table(folder / 'bits.csv', x=kinds % 2)} --binary",
        1.3,
    )
    clean = f"{write_table(folder / 'labelled.csv', g=groups, x=x)} -c x --sigma 1"
    beside_clean(
        "`--where`, 10 million rows; all rows", f"{clean} --where g=a", clean, 1.3
    )
    spoiled = compute.if_else(pa.array(kinds == 3), "timeout", x)
    path = write_table(folder / "spoiled.csv", g=groups, x=spoiled)
    beside_clean(
        "`--where`, words in the rows dropped; all rows of a clean file",
        f"{path} -c x --sigma 1 --where g=a",
        clean,
        1.3,
    )

    def written(name, header, pattern, cells):
        rows = "".join(pattern % cell for cell in cells)
        (folder / name).write_text(header + rows)
        return f"{folder / name} -c x --sigma 1"

    cells = x[: ROWS // 5].to_pylist()
    beside_clean(
        "Quotes after a space, 2 million rows; clean file",
        written("padded.csv", "x,g\n", '%s, "a"\n', cells),
        written("bare.csv", "x,g\n", "%s,a\n", cells),
        3,
    )
    mixed = [cell if row % 50 else '"NA"' for row, cell in enumerate(cells)]
    beside_clean(
        "JSON Lines of mixed types, 2 million rows; of one type",
        written("mixed.jsonl", "", '{"x": %s, "g": "a"}\n', mixed),
        written("alike.jsonl", "", '{"x": %s, "g": "a"}\n', cells),
        3,
    )

    names = ",".join(f"h{index}" for index in range(COLUMNS))
    rows = (",".join(cells[row * 1000 :][:COLUMNS]) for row in range(100))
    (folder / "wide.csv").write_text("\n".join([names, *rows, ""]))
    read = f"{READ_ALL} {folder}/wide.csv"
    name = "Reading 100,000 columns by 100 rows"
    at_most(f"{name}; 5 seconds", *seconds(read, repeats=1), 5, 1, " s")
    at_most(f"{name}, peak memory; 1 GB", peak_megabytes(read) / 1000, 1, 1, " GB")


def workbook(folder):
    """pandas reads a workbook with openpyxl by default."""
    import pandas

    random = np.random.default_rng(16)
    path = folder / "book.xlsx"
    columns = {
        "id": np.arange(WORKBOOK_ROWS),
        "g": random.choice(list("abcd"), WORKBOOK_ROWS),
        "x": random.random(WORKBOOK_ROWS).round(6),
        "y": random.normal(size=WORKBOOK_ROWS).round(4),
        "z": random.random(WORKBOOK_ROWS).round(3),
    }
    pandas.DataFrame(columns).to_excel(path, index=False)
    ours, peer = seconds(
        f"catoni mean {path} -c x --range 0:1", f"{PANDAS_EXCEL} {path}", repeats=3
    )
    faster("A workbook of 200,000 rows, 5 columns; pandas", ours, peer, 2)


def decimal_commas_in_many_columns(folder):
    random = np.random.default_rng(17)
    lines = []
    for width in (8000, 800):
        header = ";".join(f"h{index}" for index in range(width))
        rows = (
            ";".join(f"0,{n:02}" for n in row)
            for row in random.integers(100, size=(100, width))
        )
        path = folder / f"losses{width}.csv"
        path.write_text("\n".join([header, *rows, ""]))
        lines.append(f"catoni pacbayes {path} --range 0:1")
    name = "`pacbayes` on 8,000 columns with decimal commas; on 800"
    at_most(name, *seconds(*lines, repeats=3), 10, " s")


def main(folder):
    workbook(folder)
    decimal_commas_in_many_columns(folder)
    corners(folder)
    random = np.random.default_rng(14)
    x = (1 + random.pareto(2.5, ROWS)).round(6)
    others = {"id": np.arange(ROWS), "g": random.integers(100, size=ROWS)}
    rest = {"y": random.normal(size=ROWS).round(4), "z": random.random(ROWS).round(3)}
    one, five = (
        write_table(folder / "one.csv", x=x),
        write_table(folder / "five.csv", **others, x=x, **rest),
    )
    against_engines("10 million rows, 1 column", one)
    against_engines("10 million rows, 5 columns", five)
    against_peers("10 million rows, 1 column", one, 1)
    against_peers("10 million rows, 5 columns", five, 3, pandas_goal=3.5)

    run(f"tr ,. ';,' < {five} > {folder}/commas.csv")
    gaps = write_table(
        folder / "gaps.csv",
        **others,
        x=pa.array(x, mask=random.random(ROWS) < 0.05),
        **rest,
    )
    clean, commas, missing = seconds(
        *(f"{CATONI} {path}" for path in (five, folder / "commas.csv", gaps))
    )
    at_most("Semicolons and decimal commas; clean file", commas, clean, 1.5, " s")
    at_most("5% of cells missing; clean file", missing, clean, 1.5, " s")

    run(
        f"(cat {one}; for copy in 1 2 3 4 5 6 7 8 9; do tail -n +2 {one}; done) > {folder}/long.csv"
    )
    short, long = seconds(f"{CATONI} {one}", f"{CATONI} {folder}/long.csv", repeats=2)
    at_most("100 million rows; ten times 10 million", long, 10 * short, 1, " s")
    for rows, path in (ROWS, five), (10 * ROWS, folder / "long.csv"):
        at_most(
            f"Peak memory, {rows:,} rows; 150 MB + 12 B a value",
            peak_megabytes(f"{CATONI} {path}") / 1000,
            (150 + 12e-6 * rows) / 1000,
            1,
            " GB",
        )

    distinct = write_table(folder / "distinct.csv", x=random.random(ROWS))
    plain, *times = seconds(
        *(
            f"catoni {line} {distinct}"
            for line in ("catoni-mean --sigma 1", "mean --range 0:1", "mean --sigma 1")
        )
    )
    for flag, ours in zip(("--range", "--sigma"), times, strict=True):
        at_most(
            f"`mean {flag}`, 10 million distinct values; `catoni-mean`",
            ours,
            plain,
            1.5,
            " s",
        )
    grouped = write_table(
        folder / "groups.csv",
        g=random.integers(10_000, size=10**6),
        x=random.random(10**6),
    )
    for flags in ("--range 0:1", "--sigma 0.4"):
        many, single = seconds(
            *(f"catoni mean {grouped} -c x {flags} {by}" for by in ("--by g", ""))
        )
        at_most(
            f"`mean {flags} --by`, 10,000 groups in a million rows; one group",
            many,
            single,
            10,
            " s",
        )
    stream = write_table(
        folder / "stream.csv", x=np.random.default_rng(18).random(ROWS)
    )
    for flags in ("--range 0:1", "--sigma 0.4"):
        watch = f"catoni watch {flags} --every 100000"
        (ours,) = seconds(f"head -1000001 {stream} | {watch}", repeats=3)
        faster(f"`watch {flags}`, a million rows; 200,000 rows a second", ours, 5, 1)
        peaks = [
            peak_megabytes(f"head -{rows} {stream} | {watch}")
            for rows in (ROWS, ROWS // 10)
        ]
        at_most(
            f"`watch {flags}`, peak memory at 10 million rows; at 1 million",
            *peaks,
            unit=" MB",
        )
