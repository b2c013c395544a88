"""Write the man pages from the application itself: python -m catoni_cli.cli.manual FOLDER"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import typer

from catoni_cli import __version__
from catoni_cli.cli.app import build_app

_EXITS = {
    "0": "Done; any gate is met.",
    "1": "A gate is not met.",
    "2": "Bad usage or input, or data that contradict an assumption.",
    "3": "A bug in catoni.",
    "130, 141": "Interrupted; closed pipe.",
}


def _roff(text: str) -> str:
    text = text.replace("\\", "\\e").replace("-", "\\-").replace("^", "\\(ha")
    return f"\\&{text}" if text.startswith((".", "'")) else text


def _section(title: str, entries: dict[str, str]) -> list[str]:
    lines = [
        line
        for term, text in entries.items()
        for line in (".TP", f"\\fB{_roff(term)}\\fR", _roff(text))
    ]
    return [f".SH {title}", *lines] if lines else []


def _pages(command: Any, path: Sequence[str]) -> Iterator[tuple[str, str]]:
    name, children = "-".join(path), getattr(command, "commands", {})
    takes_file = any(
        parameter.param_type_name == "argument" for parameter in command.params
    )
    summary = command.short_help or (
        command.help if path[1:] else "a calculator for concentration bounds"
    )
    related = [f"{name}-{child}" for child in children] or ["catoni"]
    description = command.help if children else command.description()
    lines = [
        f'.TH {_roff(name.upper())} 1 "" "catoni {__version__}"',
        ".nh",
        ".ad l",
        ".SH NAME",
        f"{_roff(name)} \\- {_roff(summary)}",
        ".SH SYNOPSIS",
        f".B {_roff(' '.join(path))}",
        f"{'COMMAND ' * bool(children)}[OPTIONS]{' [FILE]' * takes_file}",
        ".SH DESCRIPTION",
        "\n.PP\n".join(
            _roff(" ".join(text.split())) for text in description.split("\n\n")
        ),
        *(
            line
            for panel, rows in command.panels(None)
            for line in _section(panel.upper(), dict(rows))
        ),
        ".SH EXAMPLES",
        ".nf",
        *(_roff(line.strip()) for line in command.epilog.splitlines()),
        ".fi",
        *_section("EXIT STATUS", _EXITS),
        ".SH SEE ALSO",
        ", ".join(f"\\fB{_roff(page)}\\fR(1)" for page in related),
    ]
    yield f"{name}.1", "\n".join(lines) + "\n"
    for key, child in children.items():
        yield from _pages(child, [*path, key])


def man_pages() -> dict[str, str]:
    return dict(_pages(typer.main.get_command(build_app()), ["catoni"]))


if __name__ == "__main__":
    for file_name, page in man_pages().items():
        Path(sys.argv[1], file_name).write_text(page, encoding="ascii")
