"""Keep users' text as text in every format."""

import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*(?![-+]?[\d.]+$)[=+\-@]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$#!]")
_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}


def printable(text: str) -> str:
    """One line, with no terminal escape in it."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def for_spreadsheet(text: str, delimiter: str) -> str:
    text = printable(text)
    if _FORMULA.match(text):
        text = "'" + text
    return (
        '"' + text.replace('"', '""') + '"'
        if delimiter in text or '"' in text
        else text
    )


def for_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def for_latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))
