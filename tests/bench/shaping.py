"""Quantiles, clusters, groups and the steps from rows to a sample, whole process."""

import shutil

import numpy as np
import pyarrow as pa

from tests.bench.harness import at_most, faster, peak_megabytes, seconds, write_table

ROWS = 10**7
READ = "import pandas, scipy.stats; table = pandas.read_csv('{}')"


def labels(prefix, codes):
    names = pa.array([f"{prefix}{code}" for code in range(codes.max() + 1)])
    return names.take(codes)


def quantile(path):
    ours = f"catoni quantile {path} -q 0.99"
    test = "scipy.stats.quantile_test(table.x, p=0.99).confidence_interval()"
    peers = {"pandas and SciPy": (f'python -c "{READ.format(path)}; {test}"', 2.5)}
    if shutil.which("datamash"):
        peers["datamash"] = f"datamash -H perc:99 1 < {path}", 6
    own, *times = seconds(ours, *(line for line, _ in peers.values()), repeats=3)
    for (name, (_, goal)), peer in zip(peers.items(), times, strict=True):
        faster(f"p99 of 10 million rows; {name}", own, peer, goal)
    allowed = 150 + 12 * ROWS / 1e6
    at_most(
        "Its peak memory; 150 MB + 12 B a value",
        peak_megabytes(ours),
        allowed,
        1,
        " MB",
    )


def clusters(path):
    ours = f"catoni mean {path} -c x --cluster id --range 0:1"
    peer = (
        f"python -c \"import pandas; pandas.read_csv('{path}').groupby('id').mean()\""
    )
    faster(
        "10 million rows in a million clusters; pandas",
        *seconds(ours, peer, repeats=3),
        2,
    )
    at_most(
        "Its peak memory; 150 MB + 112 B a cluster", peak_megabytes(ours), 262, 1, " MB"
    )


def steps(path):
    mean = f"catoni mean {path}"
    flags = {
        "--where": "-c x --range 0:1 --where arm=a0",
        "--above": "-c x --above 0.4",
        "--equals": "-c arm --equals a0",
        "--clip": "-c x --clip --range 0.1:0.5",
    }
    plain, *times = seconds(
        f"{mean} -c x --range 0:1", *(f"{mean} {own}" for own in flags.values())
    )
    for name, ours in zip(flags, times, strict=True):
        at_most(f"`{name}`, 10 million rows; the plain mean", ours, plain, 1.3, " s")
    by = f"{mean} -c x --range 0:1 --by arm"
    at_most(
        "`--versus`, 10 million rows; `--by`",
        *seconds(f"{by} --versus a0", by),
        1.5,
        " s",
    )


def computed_value(path):
    mean = f"catoni mean {path}"
    lines = f"{mean} --value 'x - y' --range -1:1", f"{mean} -c x --minus y --range 0:1"
    at_most("`--value`, 10 million rows; `--minus`", *seconds(*lines), 1.3, " s")


def many_groups(path):
    line = f"catoni hoeffding {path} -c x --by id --range 0:1 --format csv"
    at_most(
        "`hoeffding --by`, a million groups; 4 s", *seconds(line, repeats=2), 4, 1, " s"
    )
    at_most("Its peak memory; 600 MB", peak_megabytes(line), 600, 1, " MB")


def many_columns(folder, random):
    paths = [
        write_table(
            folder / f"{count}.csv",
            **{
                f"m{place}": own
                for place, own in enumerate(random.integers(0, 100, (count, 100)) / 100)
            },
        )
        for count in (100_000, 10_000)
    ]
    for command in ("pacbayes", "fit select"):
        wide, narrow = (
            f"catoni {command} {path} --range 0:1 --format csv" for path in paths
        )
        many, few = seconds(wide, narrow, repeats=2)
        at_most(
            f"`{command}`, 100,000 columns of 100; ten times 10,000",
            many,
            10 * few,
            1,
            " s",
        )
        at_most("Its peak memory; 1 GB", peak_megabytes(wide), 1000, 1, " MB")


def main(folder):
    random = np.random.default_rng(31)
    values = random.beta(2, 5, ROWS).round(6)
    quantile(write_table(folder / "x.csv", x=random.lognormal(4, 1, ROWS).round(3)))
    steps(
        write_table(
            folder / "arms.csv", arm=labels("a", random.integers(0, 2, ROWS)), x=values
        )
    )
    computed_value(write_table(folder / "two.csv", x=values, y=values[::-1].copy()))
    ids = labels("user", random.integers(0, 10**6, ROWS))
    clusters(write_table(folder / "ids.csv", id=ids, x=values))
    ids = labels("user", random.permutation(10**6).repeat(2))
    many_groups(write_table(folder / "groups.csv", id=ids, x=values[: len(ids)]))
    many_columns(folder, random)
