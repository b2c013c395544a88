"""The Google Benchmark script in the recipes passes only runs that were really measured."""

import json
import re

import pytest

from tests.conftest import ROOT, shell

PAGE = (ROOT / "docs" / "recipes" / "performance.md").read_text(encoding="utf-8")
(SCRIPT,) = re.findall(
    r"```sh\n(.*?)```", PAGE.partition("## Google Benchmark")[2], flags=re.S
)


def result(name, time, **fields):
    row = {"run_name": name, "run_type": "iteration", "real_time": time}
    return row | {"time_unit": "ns"} | fields


def run_script(folder, extra_row, script=SCRIPT):
    """Run the script on a stand-in program whose report includes `extra_row`."""
    rows = [
        result("BM_Parse", 100),
        result("BM_Parse", 9000, run_type="aggregate"),
        extra_row,
    ]
    report = json.dumps({"benchmarks": rows}, indent=2)
    program = folder / "benchmarks"
    program.write_text(f"#!/bin/sh\ncat <<'END'\n{report}\nEND\n")
    program.chmod(0o755)
    return shell(f"{script}\necho deployed", cwd=folder)


@pytest.mark.parametrize(("time", "code"), [(200, 0), (900, 1)], ids=["fast", "slow"])
def test_only_a_fast_run_goes_on(tmp_path, time, code):
    outcome = run_script(tmp_path, result("BM_Scan", time))
    assert (outcome.code, "deployed" in outcome.out) == (code, code == 0), outcome


@pytest.mark.parametrize(
    "fields",
    [
        {"skipped": True, "skip_message": "no GPU"},
        {"error_occurred": True, "error_message": "no file"},
    ],
    ids=["skipped", "failed"],
)
def test_a_run_that_was_not_measured_stops_the_script(tmp_path, fields):
    assert run_script(tmp_path, result("BM_Scan", 0, **fields)).refused("--range")


def test_complexity_rows_can_be_dropped(tmp_path):
    row = {"run_name": "BM_Sort", "run_type": "aggregate", "big_o": "N"}
    script = f"{SCRIPT.rstrip()} --where benchmarks.run_name!=BM_Sort"
    assert run_script(tmp_path, row, script).code == 0
