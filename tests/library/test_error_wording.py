"""An error that reaches a caller of the library speaks of arguments that exist."""

import ast
import inspect
import re

import pytest

import catoni_cli
from catoni_cli import InputError, Observations, mean_interval
from catoni_cli.errors import IN_PYTHON
from tests.conftest import ROOT

PACKAGE = ROOT / "catoni_cli"
FLAG = r"(?<![\w-])(?:--[a-z][a-z-]*[a-z]|-[cnx])(?![\w-])"


def strings_in(*folders):
    """The text of every string in the source, apart from the docstrings."""
    for path in (path for folder in folders for path in folder.rglob("*.py")):
        if path.name == "errors.py":
            continue
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in set(nodes) - docstrings:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def test_every_argument_in_the_table_is_in_a_public_signature():
    public = [getattr(catoni_cli, name) for name in catoni_cli.__all__]
    arguments = {
        argument
        for function in public
        if function is not InputError
        for argument in inspect.signature(function).parameters
    }
    named = re.findall(r"`(\w+)`|(\w+)=", " ".join(IN_PYTHON.values()))
    assert {"".join(groups) for groups in named} <= arguments


def test_every_phrase_in_the_table_is_in_a_message():
    source = "\n".join(strings_in(PACKAGE))
    phrases = [piece for piece in IN_PYTHON if not piece.startswith("-")]
    assert [phrase for phrase in phrases if phrase not in source] == []


def test_no_flag_is_left_in_a_message_about_samples():
    analysis = [
        folder
        for folder in (PACKAGE / "analysis").iterdir()
        if folder.name != "textbook"  # only the command line asks those questions
    ]
    folders = [PACKAGE / name for name in ("model", "intervals", "library")]
    messages = [str(InputError(text)) for text in strings_in(*analysis, *folders)]
    left = {flag for message in messages for flag in re.findall(FLAG, message)}
    assert left <= {"--delimiter"}  # offered when no column of a file holds numbers


@pytest.mark.parametrize(
    ("message", "in_python"),
    [
        ("--clip needs --by, and -c", "`clip` needs `by`, and `values`"),
        ("'--by' is no label of --by", "'--by' is no label of `by`"),
        ("pass --missing skip or --missing worst", 'pass missing="skip" or missing="worst"'),
        ("choose another column with -c", "choose another column"),
        ("a well-n-truly --bytes", "a well-n-truly --bytes"),
    ],
)  # fmt: skip
def test_flags_become_arguments(message, in_python):
    assert str(InputError(message)) == in_python


def test_counts_of_successes_are_called_trials():
    with pytest.raises(InputError, match="`minus` does not go with `trials`"):
        mean_interval(Observations([1, 2], trials=[3, 3], minus=[0, 1]))
