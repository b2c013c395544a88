"""Plan a gate, then run it on fresh samples. The tests and the audit share the settings.

A pilot stands for the whole population, so that only the plan's own error is left.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from catoni_cli import (
    Assumptions,
    Gate,
    Observations,
    mean_intervals,
    plan,
    quantile_intervals,
)

BINARY, UNIT = Assumptions(binary=True), Assumptions(low=0, high=1)
TRIALS = 2500
RANDOM = np.random.default_rng(20)


class Setting(NamedTuple):
    question: dict  # the arguments of `plan`
    passes: Callable  # from n and a generator, to whether each trial passed


def one_rate(rate, gate):
    def passes(n, random):
        ones = random.binomial(n, rate, TRIALS)
        rows = Observations(
            np.tile([1, 0], TRIALS),
            count=np.c_[ones, n - ones].ravel(),
            by=np.arange(TRIALS).repeat(2),
        )
        return mean_intervals(rows, BINARY, gate=gate).verdict == "shown"

    return Setting({"expect": rate, "gate": gate}, passes)


def piloted(pilot, values, known, gate, q=()):
    """`values` are what the pilot's rows come to: differences, or averages of clusters."""

    def passes(n, random):
        fresh = random.choice(values, (n, TRIALS))
        if q:
            return quantile_intervals(fresh, q, gate=gate).verdict == "shown"
        return mean_intervals(fresh, own, gate=gate).verdict == "shown"

    paired = getattr(pilot, "minus", None) is not None
    own = Assumptions(low=-1, high=1) if paired else known
    return Setting({"pilot": pilot, "known": known, "gate": gate, "q": q}, passes)


def pairs(wins, losses, ties):
    new = np.repeat([1, 0, 1], [wins, losses, ties])
    old = np.repeat([0, 1, 1], [wins, losses, ties])
    return piloted(Observations(new, minus=old), new - old, BINARY, Gate(at_least=0))


def clusters():
    cells = RANDOM.random((200, 10)) < RANDOM.beta(4, 1, (200, 1))
    pilot = Observations(cells.ravel(), cluster=np.arange(200).repeat(10))
    return piloted(pilot, cells.mean(axis=1), UNIT, Gate(at_least=0.74))


SCORES, TIMES = RANDOM.beta(8, 2, 500), RANDOM.lognormal(0, 1.3, 2000)
SETTINGS = {
    "a rate above a threshold": one_rate(0.95, Gate(at_least=0.93)),
    "a rare failure below one": one_rate(0.001, Gate(at_most=0.002)),
    "a rate between two": one_rate(0.5, Gate(0.47, 0.54)),
    "pairs": pairs(120, 70, 810),
    "pairs with rare losses": pairs(30, 2, 968),
    "clusters": clusters(),
    "scores in a range": piloted(SCORES, SCORES, UNIT, Gate(at_least=0.77)),
    "a heavy tail, by its variance": piloted(
        TIMES, TIMES, Assumptions(variance=40), Gate(at_most=1.5 * TIMES.mean())
    ),
    "a heavy tail, by its sign": piloted(
        TIMES, TIMES, Assumptions(low=0), Gate(at_least=0.7 * TIMES.mean())
    ),
    "a quantile": piloted(TIMES, TIMES, Assumptions(), Gate(at_most=8), q=(0.9,)),
    "a median": piloted(TIMES, TIMES, Assumptions(), Gate(at_most=1.15), q=(0.5,)),
}


def planned_and_run(setting, power):
    """The plan, and how often the gate passed with its n."""
    (found,) = plan(**setting.question, power=power)
    passes = setting.passes(found.n, np.random.default_rng(found.n))
    return found, float(np.mean(passes))
