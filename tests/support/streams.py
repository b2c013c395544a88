"""Streams to watch, and ways to run and read a watch."""

import json
import shlex
import signal
import subprocess
from contextlib import contextmanager

import numpy as np

import catoni_cli as c
from tests.conftest import BIN, ENVIRONMENT, lines

SORTED = lines([0] * 500 + [1] * 500)
AB = "watch -c won --binary --by arm --versus A --format json"


def records(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def ends(known, values, eps=0.05):
    sequence = c.confidence_sequence(known, eps)
    sequence.extend(values)
    return sequence.lower, sequence.upper


def experiment(rates, size, seed=1):
    random = np.random.default_rng(seed)
    arms = random.choice(list(rates), size)
    return arms, (random.random(size) < [rates[arm] for arm in arms]).astype(int)


@contextmanager
def running(line, **more):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [BIN / "catoni", *shlex.split(line)]
    options = {"env": ENVIRONMENT, "bufsize": 0} | pipes | more
    # A job in the background inherits an ignored SIGINT.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()
