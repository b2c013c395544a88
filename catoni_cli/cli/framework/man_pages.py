"""Generate the man pages from the application's own commands, flags and examples.

`make man` runs this module, with the folder to write to as its argument. The pages are in
roff: `.SH` starts a section, `.TP` a term with its description, and `.PP` a paragraph.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import typer

from catoni_cli import __version__
from catoni_cli.cli.framework.app import build_app

_EXIT_CODES = {
    "0": "Done; any gate is met.",
    "1": "A gate is not met.",
    "2": "Bad usage or input, or data that contradict an assumption.",
    "3": "A bug in catoni.",
    "130, 141": "Interrupted; closed pipe.",
}


def _escape(text: str) -> str:
    """Escape text for roff, which would restyle - and ^, and read a leading . or ' as a request."""
    text = text.replace("\\", "\\e").replace("-", "\\-").replace("^", "\\(ha")
    return f"\\&{text}" if text.startswith((".", "'")) else text


def _term_section(title: str, entries: dict[str, str]) -> list[str]:
    """Return the lines of a section of terms and descriptions, or none if it is empty."""
    lines = [
        line
        for term, text in entries.items()
        for line in (".TP", f"\\fB{_escape(term)}\\fR", _escape(text))
    ]
    return [f".SH {title}", *lines] if lines else []


def _render_pages(command: Any, path: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the file name and text of the page for a command, and for each of its subcommands.

    `path` is the words that invoke the command, such as ["catoni", "fit"].
    """
    name = "-".join(path)
    children = getattr(command, "commands", {})
    takes_file = any(
        parameter.param_type_name == "argument" for parameter in command.params
    )
    summary = command.short_help or (
        command.help if path[1:] else "a calculator for concentration bounds"
    )
    related = [f"{name}-{child}" for child in children] or ["catoni"]
    description = command.help if children else command.description()
    lines = [
        f'.TH {_escape(name.upper())} 1 "" "catoni {__version__}"',
        ".nh",  # no hyphenation
        ".ad l",  # no justification
        ".SH NAME",
        f"{_escape(name)} \\- {_escape(summary)}",
        ".SH SYNOPSIS",
        f".B {_escape(' '.join(path))}",
        f"{'COMMAND ' * bool(children)}[OPTIONS]{' [FILE]' * takes_file}",
        ".SH DESCRIPTION",
        "\n.PP\n".join(
            _escape(" ".join(text.split())) for text in description.split("\n\n")
        ),
        *(
            line
            for panel, rows in command.panels(None)
            for line in _term_section(panel.upper(), dict(rows))
        ),
        ".SH EXAMPLES",
        ".nf",  # no wrapping, until .fi
        *(_escape(line.strip()) for line in command.epilog.splitlines()),
        ".fi",
        *_term_section("EXIT STATUS", _EXIT_CODES),
        ".SH SEE ALSO",
        ", ".join(f"\\fB{_escape(page)}\\fR(1)" for page in related),
    ]
    yield f"{name}.1", "\n".join(lines) + "\n"
    for child_name, child in children.items():
        yield from _render_pages(child, [*path, child_name])


def man_pages() -> dict[str, str]:
    """Return the text of every man page, by its file name."""
    return dict(_render_pages(typer.main.get_command(build_app()), ["catoni"]))


if __name__ == "__main__":
    for file_name, page in man_pages().items():
        Path(sys.argv[1], file_name).write_text(page, encoding="ascii")
