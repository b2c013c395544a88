"""Ratios, filters, matches and tables of totals, whole process."""

import numpy as np

from tests.bench.harness import at_most, seconds, write_table
from tests.bench.shaping import ROWS, labels

GROUPS = 100_000


def ratios(folder, random):
    words = np.minimum(random.lognormal(2.3, 0.8, ROWS).round(), 200).astype(int)
    path = write_table(
        folder / "speech.csv",
        seconds=np.minimum(random.gamma(words + 1, 0.4), 200).round(2),
        words=words,
    )
    mean = f"catoni mean {path} -c seconds --range 0:200"
    times = seconds(f"{mean} --per words", f"{mean} -c words", repeats=3)
    at_most("`--per`, 10 million rows; the two means", *times, 2, " s")


def predictions(folder, random, classes):
    truth = random.integers(0, classes, ROWS)
    guess = random.integers(0, classes, ROWS)
    path = write_table(
        folder / "predictions.csv",
        predicted=labels("n", np.where(random.random(ROWS) < 0.8, truth, guess)),
        label=labels("n", truth),
        confidence=random.beta(5, 1, ROWS).round(4),
        loss=random.beta(1, 6, ROWS).round(6),
    )
    plain = f"catoni mean {path} -c loss --range 0:1"
    lines = {
        "`--where` by number": f"{plain} --where 'confidence>=0.7'",
        "`--matches`": f"catoni mean {path} -c predicted --matches label",
    }
    peer, *times = seconds(plain, *lines.values(), repeats=3)
    for name, ours in zip(lines, times, strict=True):
        measure = f"{name}, 10 million rows of {classes:,} classes; the plain mean"
        at_most(measure, ours, peer, 1.3, " s")


def groups(folder, random):
    runs = random.integers(20, 10_000, 2 * GROUPS)
    tests = random.permutation(runs.size) % GROUPS
    path = write_table(
        folder / "ci.csv",
        test=labels("suite/test_", tests),
        failures=random.binomial(runs, random.beta(0.5, 40, GROUPS)[tests]),
        runs=runs,
    )
    line = f"catoni mean {path} --successes failures/runs --by test --format"
    for form in "table", "csv":
        measure = f"100,000 groups of totals, as {form}; 2 s"
        at_most(measure, *seconds(f"{line} {form}", repeats=3), 2, 1, " s")


def main(folder):
    random = np.random.default_rng(19)
    ratios(folder, random)
    for classes in 10, 1000:
        predictions(folder, random, classes)
    groups(folder, random)
