"""`watch`: the width of a comparison, the cost of many groups, and the width beside a peer."""

import numpy as np
from scipy import optimize, special, stats

import catoni_cli as c
from tests.bench.harness import at_most, seconds, write_table
from tests.bench.widths import UNIT

USERS = 20_000
SIZES = (10, 100, 1000, 10_000, 100_000)
# The prior weights of the bets in `watch` were not tuned on any of these distributions.
DISTRIBUTIONS = {
    "Bernoulli(0.3)": stats.bernoulli(0.3),
    "Bernoulli(0.97)": stats.bernoulli(0.97),
    "Beta(0.4, 0.7)": stats.beta(0.4, 0.7),
    "Beta(60, 25)": stats.beta(60, 25),
    "triangular": stats.triang(0.2),
    "uniform on [0.39, 0.41]": stats.uniform(0.39, 0.02),
    "exponential with mean 0.01": stats.truncexpon(100, scale=0.01),
    "five stars": stats.rv_discrete(
        values=([0, 1, 2, 3, 4], [0.1, 0.05, 0.1, 0.25, 0.5])
    ),
}
# Quantiles of Beta(1/2, 1/2), which makes their plain average Gauss and Chebyshev's rule.
PORTFOLIOS = np.sin((np.arange(600) + 0.5) * np.pi / 1200)[:, None] ** 2


def comparison_width(share, seed, batch=None):
    """10% against 12%, where this share of the users is in the baseline.

    With a `batch`, the arms take turns at so many rows each.
    """
    random = np.random.default_rng(seed)
    in_baseline = random.random(USERS) < share
    if batch:
        in_baseline = np.arange(USERS) // batch % 2 == 0
    won = random.random(USERS) < np.where(in_baseline, 0.10, 0.12)
    rows = c.Observations(won, by=np.where(in_baseline, "A", "B"))
    (found,) = c.Watcher(UNIT, versus="A").extend(rows)
    return found.upper - found.lower


def portfolio_width(values):
    """The universal portfolio's interval at 95%, at this n alone."""
    points, counts = np.unique(values, return_counts=True)
    if points.size > 200:  # each run of neighbours stands in as its mean
        runs = np.array_split(np.sort(values), 200)
        points, counts = np.array([(run.mean(), run.size) for run in runs]).T

    def surplus(mean):
        gains = PORTFOLIOS * points / mean + (1 - PORTFOLIOS) * (1 - points) / (
            1 - mean
        )
        return special.logsumexp(np.log(gains) @ counts) - np.log(20 * PORTFOLIOS.size)

    centre = np.clip(values.mean(), 1e-12, 1 - 1e-12)
    lower, upper = (
        optimize.brentq(surplus, edge, centre, xtol=1e-9) if surplus(edge) > 0 else edge
        for edge in (1e-12, 1 - 1e-12)
    )
    return upper - lower


def current_width(values):
    """Ours at this n alone, as the peer's is. The intersection over time is narrower."""
    sequence = c.confidence_sequence(UNIT)
    sequence.extend(values)
    return -sequence._stream.limits.current.sum()


def width_ratio(distribution, n):
    samples = distribution.rvs(size=(max(1, min(20, 3000 // n)), n), random_state=21)
    samples = samples / max(distribution.support()[1], 1)
    return sum(map(current_width, samples)) / sum(map(portfolio_width, samples))


def speeds(folder):
    random, rows = np.random.default_rng(19), 60_000
    for name, values in {
        "uniform": random.random(rows),
        "0/1": random.integers(2, size=rows),
    }.items():
        many, one = (
            write_table(
                folder / f"{size}.csv", g=random.integers(size, size=rows), x=values
            )
            for size in (3000, 1)
        )
        for every in (1, 100_000):
            watch = f"catoni watch -c x --by g --range 0:1 --every {every}"
            at_most(
                f"`watch --by --every {every}`, 60,000 {name} rows in 3,000 groups; in one",
                *seconds(f"{watch} {many}", f"{watch} {one}", repeats=2),
                6,
                " s",
            )


def alarm_delay(start, runs):
    """The median wait, once a rate goes from its limit of 0.1 to 0.2. Early alarms are left out."""
    random, rates = np.random.default_rng(20), np.repeat([0.1, 0.2], [start, 3000])
    streams = (random.random(rates.size) < rates for _ in range(runs))
    rows = np.array([c.Alarm(UNIT, above=0.1).extend(one).n.item() for one in streams])
    return np.median(rows[rows > start]) - start


def alarm(folder):
    measure = (
        "`watch --alarm-above 10%`, rows to catch 20% from row 2,000, median; the goal"
    )
    at_most(measure, alarm_delay(2000, 2000), 210, 1)
    random = np.random.default_rng(21)
    for rows, groups, every in (10**6, 1, 10**5), (10**5, 1, 1), (60_000, 3000, 10**5):
        path = write_table(
            folder / "alarm.csv",
            g=random.integers(groups, size=rows),
            x=1 * (random.random(rows) < 0.08),
        )
        flags = f"--every {every}" + (" --by g" if groups > 1 else "")
        watch = f"catoni watch {path} -c x --binary {flags}"
        times = seconds(f"{watch} --alarm-above 10%", watch, repeats=3)
        measure = f"`watch --alarm-above 10% {flags}`, {rows:,} rows; `watch`"
        at_most(measure, *times, 1, " s")


def main(folder):
    alarm(folder)
    for split, share, goal in ("even", 0.5, 0.028), ("90/10", 0.9, 0.05):
        width = np.mean([comparison_width(share, seed) for seed in range(30)])
        measure = f"`watch --versus`, 10% and 12%, 20,000 users, {split}; the goal"
        at_most(measure, width, goal, 1)
    batched, alternating = (
        np.mean([comparison_width(0.5, seed, batch) for seed in range(30)])
        for batch in (500, 1)
    )
    measure = "`watch --versus`, the same, in batches of 500; on alternating rows"
    at_most(measure, batched, alternating, 1.15)
    speeds(folder)
    ratios = {
        name: [width_ratio(distribution, n) for n in SIZES]
        for name, distribution in DISTRIBUTIONS.items()
    }
    for name, own in ratios.items():
        measure = f"`watch`, {name}, the worst n; the universal portfolio"
        at_most(measure, max(own), 1, 1.05)
    average = np.mean(list(ratios.values()))
    at_most(
        "`watch`, the average over distributions and n; the universal portfolio",
        average,
        1,
        1,
    )
