"""How much a threshold accepts, beside MAPIE; and how long it takes, beside a mean."""

import os
import subprocess
from pathlib import Path

import numpy as np
from scipy.special import expit

from catoni_cli import Observations, choose_threshold
from tests.bench.harness import at_most, row, seconds, write_table

CHANCES = {"s": lambda s: s, "expit(12(s - 1/2))": lambda s: expit(12 * (s - 0.5))}
GOALS = [
    ("s", 5000, 0.135),
    ("expit(12(s - 1/2))", 500, 0.37),
    ("expit(12(s - 1/2))", 5000, 0.45),
]


def drawn(name, n, seed):
    scores, coins = np.random.default_rng(seed).random((2, n))
    return scores, coins < CHANCES[name](scores)


def accepted(folder, name, n, goal):
    samples = np.array([drawn(name, n, seed) for seed in range(100)])
    found = [
        choose_threshold(Observations(scores, independent=True), labels, precision=0.9)
        for scores, labels in samples
    ]
    ours = np.nan_to_num([one.accepted for one in found]).mean()
    peer, ratio = "set MAPIE_PYTHON to an interpreter that has it", ""
    if python := os.environ.get("MAPIE_PYTHON"):
        np.save(folder / "samples.npy", samples)
        script = Path(__file__).with_name("mapie_shares.py")
        share = float(
            subprocess.check_output(
                [python, "-W", "ignore", script, folder / "samples.npy"]
            )
        )
        peer, ratio = f"{share:.3f}", f"{ours / share:.3g}"
    row(
        f"The fraction accepted at a precision of 90%, P(positive) = {name}, n = {n}; MAPIE",
        f"{ours:.3f}",
        peer,
        ratio,
        f"at least {goal}: {'met' if ours >= goal else 'MISSED'}",
    )


def main(folder):
    for setting in GOALS:
        accepted(folder, *setting)
    for n, goal in (5000, 1.5), (10_000_000, 3):
        scores, labels = drawn("expit(12(s - 1/2))", n, 0)
        path = write_table(
            folder / "scores.csv", x=scores.round(6), y=labels.astype(int)
        )
        times = seconds(
            f"catoni threshold {path} -c x --label y --precision 90%",
            f"catoni mean {path} -c x --range 0:1",
        )
        at_most(f"`threshold` on {n:,} rows; `mean`", *times, goal, " s")
