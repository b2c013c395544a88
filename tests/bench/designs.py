"""What groups, blocks and comparisons add to the time of a plain run, whole process."""

import numpy as np

from tests.bench.harness import at_most, seconds, write_table


def alarm_scaling(folder, random):
    lines = []
    for rows, groups in (3_000_000, 50_000), (300_000, 5000):
        path = write_table(
            folder / f"alarm{groups}.csv",
            g=random.integers(groups, size=rows),
            x=1 * (random.random(rows) < 0.05),
        )
        lines.append(
            f"catoni watch {path} -c x --binary --by g --alarm-above 10% --every 1000"
        )
    measure = (
        "`watch --by --alarm-above`, 3 million rows in 50,000 groups; a tenth of each"
    )
    at_most(measure, *seconds(*lines, repeats=3), 10, " s")


def clustered_quantiles(folder, random, rows=10_000_000):
    path = write_table(
        folder / "requests.csv",
        ms=random.lognormal(3, 1, rows).round(3),
        user=random.integers(rows // 200, size=rows),
        arm=np.where(np.arange(rows) % 2, "B", "A"),
    )
    plain = f"catoni quantile {path} -c ms -q p99"
    goals = {
        "--block 200": 3,
        "--cluster user": None,
        "--block 200 --by arm --versus A": None,
    }
    peer, *times = seconds(plain, *(f"{plain} {flags}" for flags in goals), repeats=3)
    for (flags, goal), ours in zip(goals.items(), times, strict=True):
        measure = f"p99 of 10 million rows with `{flags}`; the plain p99"
        at_most(measure, ours, peer, goal, " s")


def compared_ratios(folder, random, rows=100_000):
    minutes = random.uniform(1, 10, rows)
    path = write_table(
        folder / "usage.csv",
        g=random.integers(1000, size=rows),
        active=(minutes * random.random(rows)).round(3),
        minutes=minutes.round(3),
    )
    plain = f"catoni mean {path} -c active --by g --range 0:10"
    times = seconds(f"{plain} --per minutes --versus 0", plain, repeats=3)
    measure = "`--per --versus`, 100,000 rows in 1,000 groups; the plain `mean --by`"
    at_most(measure, *times, 8, " s")


def main(folder):
    random = np.random.default_rng(29)
    alarm_scaling(folder, random)
    clustered_quantiles(folder, random)
    compared_ratios(folder, random)
