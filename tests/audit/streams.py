"""How often a stream's interval ever misses the true mean, at eps = 0.05."""

import numpy as np

import catoni_cli as c
from catoni_cli.analysis.question import Question
from catoni_cli.analysis.rows.grouping.groups import GroupCoder
from catoni_cli.analysis.watching.interval_monitor import IntervalMonitor
from catoni_cli.library.observations import open_observations
from catoni_cli.model.quantity import Mean, with_baseline

UNIT = c.Assumptions(low=0, high=1)
RUNS, ROWS = 400, 1000


def miss_rate(rows, known, truth, eps=0.05, versus=None):
    """The share of the series in which any record misses. Each run is a group."""
    asked = with_baseline([Mean()], versus)
    question = Question(quantities=asked, assumptions=known, eps=(eps,))
    missed = set()
    with open_observations(rows, question) as source:
        watch, groups = (
            IntervalMonitor(source, question),
            GroupCoder(source.label_decoders),
        )
        for stretch in source.chunks:
            for found in watch.process_chunk(stretch, groups, 1):
                missed |= set(
                    found.group[(found.lower > truth) | (found.upper < truth)]
                )
    return len(missed) / len(watch.final_records()[0])


def one_sample_misses(draw, known, truth, eps=0.05, runs=RUNS, rows=ROWS):
    values = draw(np.random.default_rng(31), runs * rows)
    by = np.arange(runs).repeat(rows)
    return miss_rate(c.Observations(values, by=by), known, truth, eps)


def versus_misses(draw, known, means, share, eps=0.05, runs=RUNS, rows=ROWS):
    """`means` are the baseline's and the group's; `share` of the rows are the baseline's."""
    random = np.random.default_rng(32)
    in_baseline = random.random(runs * rows) < share
    values = draw(random, np.where(in_baseline, *means))
    by = {"run": np.arange(runs).repeat(rows), "arm": np.where(in_baseline, "A", "B")}
    truth = means[1] - means[0]
    return miss_rate(c.Observations(values, by=by), known, truth, eps, "A")


def coins(random, rates):
    return (random.random(rates.size) < rates).astype(float)


def skewed(random, means):
    """With a variance of 1."""
    return means - 1 + random.exponential(size=means.size)


def stream_misses():
    def rate(p):
        return lambda random, size: coins(random, np.full(size, p))

    both = c.Assumptions(low=0, high=1, variance=0.09)
    unit_variance = c.Assumptions(variance=1)
    return {
        "watch, Bernoulli(0.5)": one_sample_misses(rate(0.5), UNIT, 0.5),
        "watch, Bernoulli(0.02)": one_sample_misses(rate(0.02), UNIT, 0.02),
        "watch, Bernoulli(0.1), range and variance": one_sample_misses(
            rate(0.1), both, 0.1
        ),
        "watch, exponential, variance": one_sample_misses(
            lambda random, size: skewed(random, np.ones(size)),
            unit_variance,
            1,
            rows=100,
        ),
        "watch --versus, even split": versus_misses(coins, UNIT, (0.3, 0.5), 0.5),
        "watch --versus, 90/10 split": versus_misses(coins, UNIT, (0.1, 0.12), 0.9),
        "watch --versus, exponential, variance": versus_misses(
            skewed, unit_variance, (0, 3), 0.5, rows=200
        ),
    }


def false_alarms(draw, known, runs=RUNS, rows=20_000, **limit):
    """The share of the streams that ever raise the alarm. No mean is past the limit."""
    random, raised = np.random.default_rng(33), 0
    for _ in range(runs):
        raised += c.Alarm(known, **limit).extend(draw(random, rows)).alarm.any()
    return raised / runs


def alarm_misses(runs=RUNS):
    def at_the_limit(random, size):
        return coins(random, np.full(size, 0.1))

    def wandering(random, size):
        return coins(
            random, np.minimum(0.1, 0.12 + 0.06 * np.sin(np.arange(size) / 200))
        )

    def in_groups(random, size):
        by = random.integers(10, size=size)
        return c.Observations(at_the_limit(random, size), by=by)

    designs = {
        "a rate at its limit": (at_the_limit, UNIT, {"above": 0.1}),
        "the same, from below": (at_the_limit, UNIT, {"below": 0.1}),
        "a rate that wanders up to it": (wandering, UNIT, {"above": 0.1}),
        "ten groups at it": (in_groups, UNIT, {"above": 0.1}),
        "Pareto(1.5), with no upper end": (
            lambda random, size: random.pareto(1.5, size),
            c.Assumptions(low=0),
            {"above": 2},
        ),
    }
    return {
        f"watch's alarm, {name}": false_alarms(draw, known, runs, **limit)
        for name, (draw, known, limit) in designs.items()
    }
