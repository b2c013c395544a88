"""Mean widths at 95%, two-sided, on the same samples as the peer."""

import os
import subprocess
from pathlib import Path

import numpy as np
from scipy import stats

import catoni_cli as c
from tests.bench.harness import at_most, skipped

UNIT = c.Assumptions(low=0, high=1)
BOUNDED = {
    "Bernoulli(0.5)": stats.bernoulli(0.5),
    "Beta(10, 30)": stats.beta(10, 30),
    "uniform": stats.uniform(),
    "Beta(2, 9)": stats.beta(2, 9),
}
UNBOUNDED = {
    "normal": stats.norm(),
    "lognormal": stats.lognorm(1),
    "Pareto(2.5)": stats.pareto(2.5),
    "Student(3)": stats.t(3),
}


def fixed_width(values, known=UNIT):
    found = c.mean_interval(values, known)
    return found.upper - found.lower


def stream_width(values):
    sequence = c.confidence_sequence(UNIT)
    sequence.extend(values)
    return max(sequence.upper - sequence.lower, 0)


def against_confseq(folder, kind, name, n, goal):
    command, rival = ("mean", "betting") if kind == "fixed" else ("watch", "hedged")
    measure = f"`{command}`, {name}, n = {n}; confseq's {rival}"
    if not (python := os.environ.get("CONFSEQ_PYTHON")):
        skipped(measure, "set CONFSEQ_PYTHON to an interpreter that has confseq")
        return
    samples = BOUNDED[name].rvs((20, n), random_state=15).astype(float)
    np.save(folder / "samples.npy", samples)
    script = Path(__file__).with_name("confseq_widths.py")
    peer = float(
        subprocess.check_output(
            [python, "-W", "ignore", script, kind, folder / "samples.npy"]
        )
    )
    at_most(
        measure,
        np.mean(list(map(fixed_width if kind == "fixed" else stream_width, samples))),
        peer,
        goal,
    )


def without_replacement(fraction, n=1000):
    """Compare with the normal interval, with its finite population correction."""
    samples = stats.beta(2, 3).rvs((20, n), random_state=17)
    known = c.Assumptions(low=0, high=1, population=round(n / fraction))
    errors = samples.std(axis=1, ddof=1) * np.sqrt((1 - fraction) / n)
    at_most(
        f"`mean --population`, Beta(2, 3), n = {n}, {fraction:.0%} sampled; the normal interval",
        np.mean([fixed_width(values, known) for values in samples]),
        2 * stats.norm.isf(0.025) * errors.mean(),
        1.75,
    )


def main(folder):
    for fraction in (0.05, 0.2, 0.5, 0.8):
        without_replacement(fraction)
    for n in (100, 1000):
        for name in list(BOUNDED)[:3]:
            against_confseq(folder, "fixed", name, n, 0.87)
    for n in (100, 1000):
        for name, distribution in UNBOUNDED.items():
            known, widths = c.Assumptions(variance=distribution.var()), []
            for values in distribution.rvs((200, n), random_state=16):
                try:
                    widths.append(fixed_width(values, known))
                except c.InputError:  # a true variance is contradicted now and then; count the widest case
                    widths.append(
                        2 * c.Catoni(variance=distribution.var()).deviation(n)
                    )
            at_most(
                f"`mean --sigma`, {name}, n = {n}; Catoni's 2012 interval",
                np.mean(widths),
                2 * c.Catoni(variance=distribution.var()).deviation(n),
                0.85,
            )
    for n in (100, 1000, 5000):
        for name in ("Bernoulli(0.5)", "uniform", "Beta(2, 9)"):
            against_confseq(folder, "stream", name, n, 1)
