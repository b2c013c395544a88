"""Timing and reporting for the benchmarks."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

ENVIRONMENT = {
    key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"
}
ENVIRONMENT["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

PANDAS_AND_BRENTQ = """python -c "
import sys, numpy as np, pandas, scipy.optimize
x = pandas.read_csv(sys.stdin if sys.argv[1] == '-' else sys.argv[1], usecols=['x']).x.to_numpy()
alpha = np.sqrt(2 * np.log(40) / (len(x) * 100))
def total(mu):
    u = alpha * (x - mu)
    return (np.sign(u) * np.log1p(np.abs(u) + u * u / 2)).sum()
print(scipy.optimize.brentq(total, x.min(), x.max()))" """


def run(command):
    return subprocess.run(
        command,
        shell=True,
        check=True,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def seconds(*jobs, repeats=5):
    """The best time of each job, a shell line or a function. The jobs take turns, and slow ones run less often."""
    best = [float("inf")] * len(jobs)
    for repeat in range(repeats):
        for index, job in enumerate(jobs):
            if not repeat or best[index] * repeat < 8:
                start = time.perf_counter()
                run(job) if isinstance(job, str) else job()
                best[index] = min(best[index], time.perf_counter() - start)
    return best


def peak_megabytes(command):
    """Measured from a small parent, since a child starts with its parent's peak."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1], shell=True, check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return (
        int(
            subprocess.check_output(
                [sys.executable, "-c", script, command], env=ENVIRONMENT
            )
        )
        * 1024
        / 1e6
    )


def write_table(path, **columns):
    csv.write_csv(
        pa.table(columns),
        path,
        csv.WriteOptions(quoting_style="none", quoting_header="none"),
    )
    return path


def row(measure, ours, peer, ratio, goal=""):
    print(f"| {measure} | {ours} | {peer} | {ratio} | {goal} |", flush=True)


def faster(measure, ours, peer, goal=None):
    verdict = (
        f"{goal:g}x as fast: {'met' if peer / ours >= goal else 'MISSED'}"
        if goal
        else ""
    )
    row(measure, f"{ours:.3g} s", f"{peer:.3g} s", f"{peer / ours:.3g}x", verdict)


def at_most(measure, ours, peer, goal=None, unit=""):
    verdict = (
        f"at most {goal:g}: {'met' if ours / peer <= goal else 'MISSED'}"
        if goal
        else ""
    )
    row(
        measure, f"{ours:.3g}{unit}", f"{peer:.3g}{unit}", f"{ours / peer:.3g}", verdict
    )


def skipped(measure, reason):
    row(measure, "", "", "", f"skipped: {reason}")
