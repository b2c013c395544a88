"""Comparisons and plans: widths at 95%, two-sided, and whole-process times."""

import numpy as np
from scipy import stats

import catoni_cli as c
from catoni_cli.intervals.comparing.combined import Combined
from catoni_cli.intervals.comparing.exact_ranks import ExactRanks
from catoni_cli.intervals.comparing.two_samples import TwoSamples
from catoni_cli.intervals.quantiles.quantile import OrderStatistics
from catoni_cli.model.level import Level
from tests.bench.harness import at_most, faster, seconds, write_table
from tests.bench.widths import UNIT
from tests.support.coverage import samples_of

RATES = [(310, 270), (655, 590), (143, 171), (47, 31)]
DISTRIBUTIONS = {"Beta(3, 4)": stats.beta(3, 4), "Beta(0.6, 0.9)": stats.beta(0.6, 0.9)}


def width(found):
    return found.upper - found.lower


def widths():
    for counts in RATES:
        found = c.compare_means(*(c.Successes(1000, ones) for ones in counts))
        variance = sum(ones * (1000 - ones) for ones in counts) / 1000**3
        wald = 2 * stats.norm.isf(0.025) * variance**0.5
        at_most(
            "{} against {} of 1,000; Wald's width".format(*counts),
            width(found),
            wald,
            1.02,
        )
    for name, distribution in DISTRIBUTIONS.items():
        runs = distribution.rvs((30, 2, 100), random_state=41)
        ours = np.mean([width(c.compare_means(*arms, UNIT)) for arms in runs])
        apart = [
            width(c.mean_interval(arm, UNIT, 0.025)) for arms in runs for arm in arms
        ]
        at_most(
            f"{name}, 100 values per group; two intervals at eps/2",
            ours,
            2 * np.mean(apart),
            0.72,
        )


def small_medians():
    median, level = OrderStatistics(c.Assumptions()), Level(0.05, "upper")
    for n in 6, 8, 10, 15, 20, 30:
        arms = np.random.default_rng(44).normal(size=(2, 2000, n))
        data = TwoSamples.from_batches(*map(samples_of, arms))
        exact, general = (
            kind(median, False).upper_limits(data, level).mean()
            for kind in (ExactRanks, Combined)
        )
        at_most(
            f"Upper limit for a difference of medians of {n} values; the general method",
            exact,
            general,
            0.93,
        )


def quantiles(folder, rows=10_000_000):
    random = np.random.default_rng(45)
    table = write_table(
        folder / "requests.csv",
        ms=random.lognormal(3, 1, rows).round(3),
        user=random.integers(0, rows // 200, rows),
        arm=np.where(np.arange(rows) % 2, "B", "A"),
    )
    gate = f"catoni quantile {table} -c ms -q p99 --at-most 500"
    flags = (
        "--block 200",
        "--block 2",
        "--cluster user",
        "--block 200 --by arm --versus A",
    )
    plain, unchecked, *others = seconds(
        gate, f"{gate} --independent", *(f"{gate} {own}" for own in flags)
    )
    at_most(
        f"A gate on p99 of {rows:,} rows; `--independent`", plain, unchecked, 1.1, " s"
    )
    for own, ours in zip(flags, others, strict=True):
        at_most(f"That gate with `{own}`; without", ours, plain, unit=" s")
    for groups, least, most in (300, 30, 70), (300, 5000, 10_000), (1, 10_000, 10_000):
        arms = np.repeat(
            np.arange(2 * groups), random.integers(least, most + 1, 2 * groups)
        )
        table = write_table(
            folder / "arms.csv",
            site=arms // 2,
            arm=np.where(arms % 2, "B", "A"),
            ms=random.lognormal(3, 1, arms.size).round(3),
        )
        line = f"catoni quantile {table} -c ms --by site --by arm"
        measure = f"Medians of up to {most:,} values, {groups} with `--versus`; without"
        at_most(measure, *seconds(f"{line} --versus A", line), 5, " s")


def many_groups(folder):
    random = np.random.default_rng(43)
    arms = np.repeat(np.arange(600), random.integers(30, 71, 600))
    table = write_table(
        folder / "sites.csv",
        site=arms // 2,
        arm=np.where(arms % 2, "B", "A"),
        x=random.beta(3, 4, arms.size).round(4),
        y=random.binomial(1, 0.35, arms.size),
    )
    for kind, flags, goal in ("bounded", "x --range 0:1", 5), ("0/1", "y --binary", 8):
        line = f"catoni mean {table} -c {flags} --by site --by arm"
        compared, apart = seconds(f"{line} --versus A", line)
        measure = f"300 small groups of {kind} values with `--versus`; without"
        at_most(measure, compared, apart, goal, " s")


def main(folder):
    widths()
    small_medians()
    many_groups(folder)
    quantiles(folder)
    random = np.random.default_rng(42)
    pilot = write_table(folder / "pilot.csv", x=random.beta(5, 2, 500).round(3))
    lines = {
        "mean --successes 41/75 --versus 29/75": 1.5,
        "mean --successes 3100/25000 --versus 2900/25000": 1,
        "mean --successes 701000/5e6 --versus 700000/5e6": 0.5,
        "plan --expect 0.9 --at-least 0.75": 1,
        "plan --expect 0.9 --at-least 0.8997": 1,
        "plan --expect 0.35 --versus 0.12 --at-least 0": 1 / 3,
        "plan --expect 0.2006 --versus 0.2 --at-least 0": 1 / 3,
        "plan PILOT --range 0:1 --at-least 0.62": 1 / 3,
        "plan PILOT --range 0:1 -x 0.00015": 1 / 3,
    }
    *times, peer = seconds(
        *(f"catoni {line.replace('PILOT', str(pilot))}" for line in lines),
        'python -c "import scipy.stats"',
    )
    for (line, goal), ours in zip(lines.items(), times, strict=True):
        faster(f"`{line}`; `import scipy.stats`", ours, peer, goal)
    gate = f"catoni mean {pilot} --range 0:1 --at-least"
    undecided, shown = seconds(f"{gate} 0.71 || true", f"{gate} 0.5")
    at_most("An undecided gate; a decided one", undecided, shown, 1.5, " s")
