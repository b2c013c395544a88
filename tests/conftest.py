import gc
import json
import os
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import mpmath
import pytest
import typer

from catoni_cli.__main__ import run
from catoni_cli.cli.framework.app import build_app

pytest.register_assert_rewrite("tests.support")
mpmath.mp.dps = 60

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
# PYTHONUNBUFFERED would hide both late output and a mishandled closed pipe.
# PYTHONDONTWRITEBYTECODE would have every run compile the package again.
ENVIRONMENT = {
    key: value
    for key, value in os.environ.items()
    if key not in ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "COLUMNS")
}
ENVIRONMENT["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
# As in the executable, and for the same reasons.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(200_000)
bytes(16 << 20)
# Building a command takes as long as most runs of it.
BUILD_APP, GET_COMMAND = cache(build_app), cache(typer.main.get_command)
ROOT_COMMAND = typer.main.get_command(build_app())
COMMANDS = {
    f"{name} {word}".strip(): inner
    for name, command in ROOT_COMMAND.commands.items()
    for word, inner in getattr(command, "commands", {"": command}).items()
}


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def records(self):
        assert self.code in (0, 1), self.err
        return json.loads(self.out)

    @property
    def record(self):
        (record,) = self.records
        return record

    def refused(self, *words):
        """Exit 2, with one line that holds the words, and no output."""
        assert (self.code, self.out, self.err.count("\n")) == (2, "", 1), self
        for word in words:
            assert word in self.err
        return True


def shell(command, stdin=None, cwd=ROOT, **environment):
    """Run a line through a shell, and so through the real executable."""
    source = {"stdin": subprocess.DEVNULL} if stdin is None else {"input": stdin}
    done = subprocess.run(
        ["bash", "-c", command],
        cwd=cwd,
        env=ENVIRONMENT | environment,
        capture_output=True,
        timeout=120,
        **source,
    )
    return Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())


@pytest.fixture
def catoni(capfd, tmp_path, monkeypatch):
    """Run a command line in this process, in an empty folder. `table` becomes its FILE."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("catoni_cli.cli.framework.app.build_app", BUILD_APP)
    monkeypatch.setattr("typer.main.get_command", GET_COMMAND)

    def call(line, table=None):
        words = shlex.split(line) if isinstance(line, str) else list(line)
        if table is not None:
            Path("input").write_bytes(
                table.encode() if isinstance(table, str) else table
            )
            words.append("input")
        return Outcome(run(words), *capfd.readouterr())

    return call


def lines(values):
    return "".join(f"{value}\n" for value in values)
