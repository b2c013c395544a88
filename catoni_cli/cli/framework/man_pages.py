"""Generate the man pages from the application's own commands, flags and examples.

`make man` runs this module, with the folder to write to as its argument. The pages are in
roff: `.SH` starts a section, `.TP` a term with its description, and `.PP` a paragraph.
"""

import sys
from pathlib import Path

from catoni_cli import __version__
from catoni_cli.cli.framework.command_pages import (
    EXIT_CODES,
    CommandPage,
    command_pages,
)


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


def _render_page(page: CommandPage) -> str:
    """Return one command's man page."""
    name = "-".join(page.words)
    related = [f"{name}-{child}" for child in page.subcommands] or ["catoni"]
    lines = [
        f'.TH {_escape(name.upper())} 1 "" "catoni {__version__}"',
        ".nh",  # no hyphenation
        ".ad l",  # no justification
        ".SH NAME",
        f"{_escape(name)} \\- {_escape(page.summary)}",
        ".SH SYNOPSIS",
        f".B {_escape(' '.join(page.words))}",
        page.arguments,
        ".SH DESCRIPTION",
        "\n.PP\n".join(map(_escape, page.paragraphs)),
        *(
            line
            for heading, rows in page.sections
            for line in _term_section(heading.upper(), dict(rows))
        ),
        ".SH EXAMPLES",
        ".nf",  # no wrapping, until .fi
        *map(_escape, page.examples),
        ".fi",
        *_term_section("EXIT STATUS", EXIT_CODES),
        ".SH SEE ALSO",
        ", ".join(f"\\fB{_escape(other)}\\fR(1)" for other in related),
    ]
    return "\n".join(lines) + "\n"


def man_pages() -> dict[str, str]:
    """Return the text of every man page, by its file name."""
    return {f"{'-'.join(page.words)}.1": _render_page(page) for page in command_pages()}


if __name__ == "__main__":
    for file_name, page in man_pages().items():
        Path(sys.argv[1], file_name).write_text(page, encoding="ascii")
