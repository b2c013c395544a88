"""Keep users' text as text in every format."""

import re
from collections.abc import Iterable

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*(?![-+]?[\d.]+$)[=+\-@]")
# An underscore inside a word is no emphasis.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$#!]|(?<![^\W_])_|_(?![^\W_])")
_ESCAPED_IN_DATA = ('"', "\\", ",", " =", " +", " -", " @")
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
    "`": r"\textasciigrave{}",
}
_LATEX_TABLE = str.maketrans(_LATEX)


def printable(text: str) -> str:
    """One line, with no terminal escape in it."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def showable(text: str, encoding: str) -> str:
    """Printable, and with what the encoding lacks escaped, so that it can be measured."""
    return printable(text).encode(encoding, "backslashreplace").decode(encoding)


def is_plain(text: str) -> bool:
    """Shown as it is in any encoding, a column to a character."""
    return text.isascii() and text.isprintable()


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def shortened(text: str, width: int) -> str:
    """Without its middle, since labels often differ only at their ends."""
    if width_of(text) <= width:
        return text
    kept = width // 2
    while width_of(short := f"{text[:kept]}...{text[len(text) - kept :]}") > width:
        if not kept:
            break
        kept -= 1
    return short


def folded(text: str, width: int) -> list[str]:
    """In lines no wider than this, broken after punctuation or a space where there is any."""
    lines = [""]
    for word in re.split(r"(?<=[ /_,=])(?! )|(?<=::)|(?<=\w-)(?=\w\D)", text):
        for piece in [word] if width_of(word.rstrip()) <= width else word:
            if lines[-1] and width_of((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return list(map(str.rstrip, lines))


def need_no_escape(texts: Iterable[str]) -> bool:
    """A quick test of many texts. If it passes, CSV, TSV and JSON hold each as it is."""
    joined = " " + " ".join(texts)
    return is_plain(joined) and not any(mark in joined for mark in _ESCAPED_IN_DATA)


def for_spreadsheet(text: str, delimiter: str) -> str:
    text = printable(text)
    if _FORMULA.match(text):
        text = "'" + text
    if delimiter in text or '"' in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def for_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def for_latex(text: str) -> str:
    # Two hyphens would join into a dash.
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX_TABLE))
