"""The watch command as a process, and on a terminal."""

import json
import os
import pty
import select
import signal
from contextlib import suppress
from pathlib import Path

from tests.conftest import ENVIRONMENT, shell
from tests.support.streams import running


def test_it_answers_each_line_and_ends_cleanly_on_ctrl_c():
    with running("watch --range 0:1 --format json --every 2") as process:
        for sent, n in (b"score\n1\n0\n", 2), (b"1\n1\n0\n", 4):
            process.stdin.write(sent)
            assert select.select([process.stdout], [], [], 60)[0]
            assert json.loads(process.stdout.readline())["n"] == n
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        *_, last = process.stdout.read().splitlines()
        assert (json.loads(last)["n"], process.stderr.read()) == (5, b"")


def test_no_draft_outlives_sigterm_or_a_closed_pipe(tmp_path):
    with running("watch --binary -o out.csv", cwd=tmp_path) as process:
        # More than a pipe holds, so it has started.
        process.stdin.write(b"1\n" * 100_000)
        process.terminate()
        assert process.wait(60) == 143
    with running("watch --binary --at-least 0.1 -o out.csv", cwd=tmp_path) as process:
        process.stderr.close()
        process.stdin.write(b"1\n" * 100)
        assert process.wait(60) == 141
    assert not list(tmp_path.iterdir())


def on_a_terminal(folder, flags, data):
    Path(folder, "in.csv").write_text(data)
    screen, terminal = pty.openpty()
    environment = ENVIRONMENT | {"TERM": "xterm", "NO_COLOR": ""}
    line, drawn = f"watch in.csv --binary {flags}", b""
    with running(line, cwd=folder, stdout=terminal, env=environment) as process:
        os.close(terminal)
        with suppress(OSError):
            while more := os.read(screen, 4096):
                drawn += more
        os.close(screen)
        assert process.wait(60) == 0
    return drawn.decode()


def test_a_terminal_gets_colour_and_labels_as_they_are(tmp_path):
    data = "g,x\n" + "[/bold],1\n" * 25
    drawn = on_a_terminal(tmp_path, "--by g --at-least 0.5", data)
    assert "[/bold]" in drawn
    assert "\x1b[32mshown" in drawn


def test_a_terminal_heeds_every(tmp_path):
    drawn = on_a_terminal(tmp_path, "--every 2", "1\n0\n1\n")
    assert 0 < drawn.find("0.5000") < drawn.find("0.6667")


def test_rich_is_not_imported_for_a_pipe():
    outcome = shell("echo 1 | catoni watch --binary", PYTHONPROFILEIMPORTTIME="1")
    assert (outcome.code, "rich.console" in outcome.err) == (0, False)
