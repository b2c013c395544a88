"""The command as a process: exit codes, signals and odd streams."""

import signal
import subprocess

import pytest
from typer.testing import CliRunner

from catoni_cli.analysis.textbook import solving
from catoni_cli.cli.framework.app import build_app
from catoni_cli.cli.framework.command import Command
from catoni_cli.cli.framework.quick import QuickCommand
from tests.conftest import BIN, ENVIRONMENT, shell

REFUTED = "mean --successes 5/100 --at-least 0.5"


def test_parameters_never_touch_standard_input():
    assert (
        shell(
            "printf '10\\n1000\\n' | while read n; do catoni hoeffding -n $n --get n; done"
        ).out
        == "10\n1000\n"
    )
    assert shell("catoni hoeffding --get n <&-").out.count("\n") == 25


def test_a_closed_pipe_is_silent():
    outcome = shell(
        "catoni hoeffding -n 1..1e15:50000 --format csv | head -1; echo ${PIPESTATUS[0]}"
    )
    assert (outcome.out.split()[-1], outcome.err) == ("141", "")


def test_our_own_bug_exits_3(catoni, monkeypatch):
    monkeypatch.setattr(solving, "axes_of", lambda *arguments: 1 / 0)
    assert catoni("hoeffding").code == 3


def test_a_failed_gate_exits_1_however_the_app_is_run():
    assert CliRunner().invoke(build_app(), REFUTED.split()).exit_code == 1
    assert shell(f"catoni {REFUTED}").code == 1


@pytest.mark.parametrize(
    "line", [REFUTED, "hoeffding -n 1e2..1e4 --tail upper", "plan -q 0.9,0.99 --joint"]
)
def test_the_quick_parser_changes_nothing(catoni, monkeypatch, line):
    quick = catoni(line)
    monkeypatch.setattr(QuickCommand, "parse_args", Command.parse_args)
    assert catoni(line) == quick


def test_a_repeated_flag_is_refused(catoni):
    assert catoni(f"{REFUTED} --at-least 0.01").refused("--at-least", "2 times")


@pytest.mark.parametrize("target", ["/dev/stdout", "-"])
def test_output_may_be_a_stream(target):
    outcome = shell(f"catoni hoeffding -n 100 --format json -o {target} | cat")
    assert outcome.record["n"] == 100


def test_closed_streams_change_no_exit_code():
    assert shell("catoni mean <&-").code == 2
    assert shell("catoni mean no-such-file 2>&-")[:2] == (2, "")
    assert shell(f"catoni {REFUTED} 2>&-").code == 1
    assert shell("catoni hoeffding -n 9 >&-").code == 2


def test_a_notebooks_backend_does_not_stop_a_figure(tmp_path):
    line = "catoni hoeffding -n 1e2..1e4 --plot-file a.png"
    assert shell(line, cwd=tmp_path, MPLBACKEND="module://absent").code == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_on_an_open_pipe_and_leaves_no_file(tmp_path, number):
    with subprocess.Popen(
        [BIN / "catoni", "mean", "-o", "out.csv"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=tmp_path,
        env=ENVIRONMENT,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # More than a pipe holds, so it is reading.
        process.stdin.write(b"1.5\n" * 100_000)
        process.stdin.flush()
        process.send_signal(number)
        assert process.wait(30) == 128 + number
        assert b"Traceback" not in process.stderr.read()
    assert not list(tmp_path.iterdir())
