"""Strata and proxies: widths beside Wald's, and time beside plain groups."""

import numpy as np
import pyarrow as pa
from scipy import stats

from catoni_cli import Assumptions, Observations, mean_interval, mean_intervals
from tests.bench.harness import at_most, seconds, write_table
from tests.bench.shaping import labels

BINARY = Assumptions(binary=True)


def width(found):
    return found.upper - found.lower


def tasks(folder, random):
    sizes = random.integers(100, 1501, 57)
    task = np.repeat(np.arange(57), sizes)
    right = 1 * (random.random(task.size) < random.uniform(0.3, 0.95, 57)[task])
    rates = np.bincount(task, right) / sizes
    wald = 2 * stats.norm.isf(0.025) * np.sqrt((rates * (1 - rates) / sizes).sum()) / 57
    ours = width(mean_interval(Observations(right, strata=task), BINARY))
    at_most("Width on 57 strata of 100 to 1,500; Wald's", ours, wald, 1.1)
    summed = width(mean_intervals(Observations(right, by=task), BINARY, joint=True))
    at_most("Their joint intervals, averaged; Wald's", summed.mean(), wald)
    line = f"catoni mean {write_table(folder / 'tasks.csv', task=labels('t', task), x=right)} -c x --binary"
    at_most(
        "Those strata, whole process; without --strata",
        *seconds(f"{line} --strata task", line),
        2,
        " s",
    )


def proxies(random):
    for wrong, goal in (0.03, 0.056), (0.1, 0.082):
        widths = []
        for _ in range(20):
            truth = 1.0 * (random.random(10_300) < 0.7)
            judge = np.where(random.random(truth.size) < wrong, 1 - truth, truth)
            rows = Observations(np.r_[truth[:300], [np.nan] * 10_000], proxy=judge)
            widths.append(
                [width(mean_interval(one, BINARY)) for one in (rows, truth[:300])]
            )
        ours, alone = np.mean(widths, axis=0)
        at_most(f"Width with a proxy wrong on {wrong:.0%}; the goal", ours, goal, 1)
        at_most("The same; the 300 labels alone", ours, alone)


def scale(folder, random):
    for rows, strata in (10**6, 200), (10**6, 2000), (10**7, 200):
        task = random.integers(strata, size=rows)
        x = random.beta(2, 2 + task % 5).round(6)
        line = f"catoni mean {write_table(folder / 'real.csv', task=labels('t', task), x=x)} -c x --range 0:1"
        times = seconds(f"{line} --strata task", f"{line} --by task", repeats=3)
        at_most(f"{rows:,} real values in {strata:,} strata; --by", *times, 6, " s")


def groups(folder, random, rows=100_000):
    group, stratum = random.integers(1000, size=rows), random.integers(4, size=rows)
    x = random.beta(2, 2 + stratum).round(6)
    path = write_table(
        folder / "groups.csv",
        group=labels("g", group),
        stratum=labels("s", stratum),
        x=x,
        measured=pa.array(x, mask=random.random(rows) > 0.3),
        judge=np.clip(x + random.normal(0, 0.05, rows), 0, 1).round(6),
    )
    line = f"catoni mean {path} --range 0:1 --by group"
    plain, stratified, with_proxy = seconds(
        f"{line} -c x",
        f"{line} -c x --strata stratum",
        f"{line} -c measured --proxy judge",
        repeats=3,
    )
    measure = f"{rows:,} rows in 1,000 groups"
    at_most(f"{measure}, with 4 strata each; plain --by", stratified, plain, 15, " s")
    at_most(f"{measure}, with a proxy; plain --by", with_proxy, plain, 15, " s")


def main(folder):
    random = np.random.default_rng(21)
    tasks(folder, random)
    proxies(random)
    scale(folder, random)
    groups(folder, random)
