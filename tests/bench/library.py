"""Library calls, in memory."""

import math
import time

import numpy as np
import pandas
from scipy import stats
from scipy.optimize import brentq

import catoni_cli as c
from catoni_cli.report.model import build_records
from catoni_cli.report.renderers.data_formats import delimited_lines
from tests.bench.harness import at_most, faster, row, seconds

SAMPLED = 50  # the peer's loop takes every 50th cell, and its time is scaled up
UNIT = c.Assumptions(low=0, high=1)


def kl_loop(shares, levels):
    for q, level in zip(shares.tolist(), levels.tolist(), strict=True):
        brentq(
            lambda p, q=q, level=level: (
                q * math.log(q / p) + (1 - q) * math.log((1 - q) / (1 - p)) - level
            ),
            q,
            1 - 1e-15,
        )


def bennett_loop(sizes, levels):
    for n, eps in zip(sizes.tolist(), levels.tolist(), strict=True):
        level = math.log(2 / eps) / (n * 0.01)
        brentq(
            lambda x, level=level: (
                (1 + x / 0.01) * math.log1p(x / 0.01) - x / 0.01 - level
            ),
            0,
            1,
        )


def grids(folder):
    shares, levels = (
        axis.ravel()
        for axis in np.meshgrid(
            np.linspace(0.001, 0.95, 1000), np.geomspace(1e-6, 0.5, 1000)
        )
    )
    ours, peer = seconds(
        lambda: c.kl_upper(shares, levels),
        lambda: kl_loop(shares[::SAMPLED], levels[::SAMPLED]),
    )
    faster("A million kl inverses; `brentq` loop", ours, peer * SAMPLED, 50)
    sizes, eps = (
        axis.ravel()
        for axis in np.meshgrid(
            np.geomspace(100, 1e9, 1000).round(), np.geomspace(1e-12, 0.1, 1000)
        )
    )
    bound = c.Bennett(variance=0.01, bound=1)
    ours, peer = seconds(
        lambda: bound.deviation(sizes, eps),
        lambda: bennett_loop(sizes[::SAMPLED], eps[::SAMPLED]),
    )
    faster("A million Bennett deviations; `brentq` loop", ours, peer * SAMPLED, 50)
    records = build_records(
        {
            "method": "bennett",
            "n": sizes,
            "eps": eps,
            "deviation": bound.deviation(sizes, eps),
            "assumes": bound.assumes,
        }
    )
    frame = pandas.DataFrame(records)

    def write():
        with (folder / "grid.csv").open("w") as file:
            file.writelines(delimited_lines(records, ","))

    faster(
        "That grid as CSV; pandas",
        *seconds(write, lambda: frame.to_csv(folder / "grid.csv", index=False)),
        1,
    )


def catoni_root(n, goal):
    values = np.random.default_rng(12).pareto(2.5, n)
    alpha = np.sqrt(2 * np.log(40) / (n * 2.3))

    def total(mu):
        u = alpha * (values - mu)
        return (np.sign(u) * np.log1p(np.abs(u) + u * u / 2)).sum()

    times = seconds(
        lambda: c.catoni_estimate(values, alpha),
        lambda: brentq(total, values.min(), values.max()),
    )
    faster(f"Catoni's root, {n:,} values; `brentq`", *times, goal)


def gaffke(n, goal):
    random = np.random.default_rng(13)
    values = random.beta(2, 5, n)

    def monte_carlo():
        ends = []
        for _ in range(200):
            weights = random.standard_exponential((50, n + 1))
            ends.append(
                np.c_[weights[:, 1:] @ values, weights[:, 0]]
                / weights.sum(axis=1, keepdims=True)
            )
        lower, extra = np.concatenate(ends).T
        return np.quantile(lower, 0.025), np.quantile(lower + extra, 0.975)

    faster(
        f"Gaffke's interval, {n:,} values; 10,000 draws",
        *seconds(lambda: c.mean_interval(values, UNIT), monte_carlo),
        goal,
    )


def compare_calls(measure, ours, peer, inputs, goal):
    """Report the median CPU time of a call. No input is used twice, so no cache can help."""
    ours(inputs[0]), peer(inputs[0])  # The first calls import modules.
    rounds = 20
    times = np.empty((rounds, 2))
    for turn in range(rounds):
        batch = inputs[1 + turn :: rounds]
        for column, call in enumerate([ours, peer]):
            start = time.process_time()
            for data in batch:
                call(data)
            times[turn, column] = (time.process_time() - start) / len(batch)
    at_most(measure, *np.median(times, axis=0) * 1000, goal, unit=" ms")


def single_calls():
    random = np.random.default_rng(14)
    trials = random.permutation(np.geomspace(10, 100_000, 401).astype(int))
    successes = random.binomial(trials, random.uniform(0.02, 0.98, trials.size))
    compare_calls(
        "One call for a rate; `binomtest`",
        lambda counts: c.mean_interval(c.Successes(*counts)),
        lambda counts: stats.binomtest(counts[1], counts[0]).proportion_ci(),
        list(zip(trials.tolist(), successes.tolist(), strict=True)),
        0.5,
    )
    compare_calls(
        "One call for a median of 800 to 1,200 values; `quantile_test`",
        c.quantile_interval,
        lambda values: stats.quantile_test(values).confidence_interval(),
        # The sizes differ because the ranks of the limits are cached by size.
        [random.lognormal(size=n) for n in random.permutation(range(800, 1201))],
        1,
    )
    compare_calls(
        "One call for a bounded mean of 10 values; `ttest_1samp`",
        lambda values: c.mean_interval(values, UNIT),
        lambda values: stats.ttest_1samp(values, 0).confidence_interval(),
        [random.beta(*random.uniform(0.5, 5, 2), 10) for _ in range(401)],
        4,
    )


def main(folder):
    single_calls()
    grids(folder)
    catoni_root(1000, None)
    catoni_root(10**7, 20)
    gaffke(1000, None)
    gaffke(100_000, 100)
    bounds = {
        "Hoeffding": c.Hoeffding(),
        "KlCertificate": c.KlCertificate(risk=0.1, kl=20),
        "Legendre": c.Legendre(law=c.named_law("poisson", rate=3)),
        "SlowTuned": c.SlowTuned(dim=10, lipschitz=1, loss_range=1),
    }
    sizes, eps = (
        np.geomspace(100, 1e9, 1000).round()[:, None],
        np.geomspace(1e-9, 0.1, 100),
    )
    for name, bound in bounds.items():
        one, many = seconds(
            lambda bound=bound: bound.deviation(1000),
            lambda bound=bound: bound.deviation(sizes, eps),
            repeats=2,
        )
        row(
            f"`{name}.deviation`, 1 and 100,000 cells",
            f"{one:.2g} s, {many:.2g} s",
            "none",
            "",
        )
