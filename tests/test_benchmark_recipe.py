"""The script in the performance recipe passes only a run that was really measured."""

import json
import re

import pytest

from tests.conftest import ROOT, shell

PAGE = (ROOT / "docs" / "recipes" / "performance.md").read_text(encoding="utf-8")
(SCRIPT,) = re.findall(r"```sh\n(.*?)```", PAGE, flags=re.S)


def repetitions(name, time, **fields):
    row = {"run_name": name, "run_type": "iteration", "real_time": time}
    return [row | {"time_unit": "ns"} | fields] * 12


def run_script(folder, rows, script=SCRIPT):
    mean = repetitions("BM_Parse", 9000, run_type="aggregate")[:1]
    document = {"benchmarks": repetitions("BM_Parse", 100) + mean + rows}
    (folder / "new.json").write_text(json.dumps(document, indent=2))
    return shell(f"{script}\necho deployed", cwd=folder)


@pytest.mark.parametrize(
    ("rows", "code"),
    [
        (repetitions("BM_Scan", 200), 0),
        (repetitions("BM_Scan", 900), 1),
        (repetitions("BM_Scan", 0, skipped=True, skip_message="no GPU"), 1),
        (repetitions("BM_Scan", 0, error_occurred=True, error_message="no file"), 1),
    ],
    ids=["good", "slow", "skipped", "failed"],
)
def test_only_a_good_run_goes_on(tmp_path, rows, code):
    outcome = run_script(tmp_path, rows)
    assert (outcome.code, "deployed" in outcome.out) == (code, code == 0), outcome


def test_complexity_rows_can_be_dropped(tmp_path):
    rows = [{"run_name": "BM_Sort", "run_type": "aggregate", "big_o": "N"}]
    script = f"{SCRIPT.rstrip()} --where benchmarks.run_name!=BM_Sort"
    assert run_script(tmp_path, rows, script).code == 0
