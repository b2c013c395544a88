"""Labels that are hard to show, and a terminal to show them on."""

import os
import pty
import subprocess

from tests.conftest import BIN, ENVIRONMENT, ROOT, lines

HOSTILE = [
    "=1+1",
    "[bold]x[/bold]",
    "\x1b[31mred",
    "a|b*c*",
    "50% & $x_1$",
    "tab\there",
    "Zoë",
]


GROUPS = "g,x\n" + lines(f'"{label}",1' for label in HOSTILE)


def in_terminal(line, **environment):
    main, other = pty.openpty()
    settings = (
        ENVIRONMENT | {"TERM": "xterm", "COLUMNS": "80", "NO_COLOR": ""} | environment
    )
    with subprocess.Popen(
        [BIN / "catoni", *line.split()],
        stdin=other,
        stdout=other,
        cwd=ROOT,
        env=settings,
    ) as process:
        os.close(other)
        output = b""
        while True:
            try:
                output += (chunk := os.read(main, 1 << 16))
            except OSError:
                break
            if not chunk:
                break
        os.close(main)
    assert process.returncode == 0
    return output.decode()
