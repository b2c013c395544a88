"""Completion in a shell."""

import os
import shutil
import subprocess

import pytest

from tests.conftest import ENVIRONMENT


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
def test_zsh_completes_when_first_autoloaded(tmp_path):
    script = """
        catoni --install-completion >/dev/null
        fpath+=~/.zfunc; autoload -Uz _catoni
        compdef() { : }; _arguments() { print -r -- $1 }
        words=(catoni ben) CURRENT=2; _catoni
    """
    settings = ENVIRONMENT | {"HOME": os.fspath(tmp_path)}
    done = subprocess.run(["zsh", "-fc", script], env=settings, capture_output=True)
    assert b"bennett" in done.stdout, done.stderr
