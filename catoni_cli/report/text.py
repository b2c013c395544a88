"""Escape, measure and wrap text that comes from the user, such as group and column names.

A label must stay plain text in every format. It must not act as a terminal escape sequence,
a spreadsheet formula, or Markdown or LaTeX markup.
"""

import re
from collections.abc import Iterable

# Control characters, Unicode line separators, text-direction controls and surrogates.
_CONTROL_CHARACTER = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
# What a spreadsheet would run as a formula, such as "=1+2" or "@x", but not the number
# "-1.5".
_SPREADSHEET_FORMULA = re.compile(r"\s*(?![-+]?[\d.]+$)[=+\-@]")
# Markdown's special characters. An underscore inside a word, as in "a_b", is not emphasis.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|~&$#!]|(?<![^\W_])_|_(?![^\W_])")
# What CSV or JSON may have to escape. The leading space stands for the start of a text,
# since `is_safe_unescaped` joins the texts with spaces.
_ESCAPED_IN_DATA = ('"', "\\", ",", " =", " +", " -", " @")
_LATEX_ESCAPES = {character: "\\" + character for character in "&%$#_{}"} | {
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
_LATEX_TABLE = str.maketrans(_LATEX_ESCAPES)


def escape_controls(text: str) -> str:
    """Replace control characters by backslash escapes, so that the text is one harmless line."""
    return _CONTROL_CHARACTER.sub(
        lambda match: match[0].encode("unicode_escape").decode(), text
    )


def escape_for_encoding(text: str, encoding: str) -> str:
    """Escape control characters and those that the encoding lacks.

    This is done before a text is measured, since escaping makes it wider.
    """
    return escape_controls(text).encode(encoding, "backslashreplace").decode(encoding)


def is_printable_ascii(text: str) -> bool:
    """Whether the text is printable ASCII, which needs no escape and is as wide as it is long."""
    return text.isascii() and text.isprintable()


def display_width(text: str) -> int:
    """Return how many terminal columns the text fills. A Chinese character, say, fills two."""
    if text.isascii():
        return len(text)
    # Imported here, so that ASCII output does not pay for Rich in start-up time.
    from rich.cells import cell_len

    return cell_len(text)


def elide_middle(text: str, width: int) -> str:
    """Fit the text to a width by replacing its middle with "...".

    The middle is what goes, since labels often differ only at their start or their end.
    """
    if display_width(text) <= width:
        return text
    kept = width // 2
    while display_width(short := f"{text[:kept]}...{text[len(text) - kept :]}") > width:
        if not kept:
            break
        kept -= 1
    return short


def wrap_label(text: str, width: int) -> list[str]:
    """Wrap a label into lines of at most `width`, breaking after punctuation or a space if it can."""
    lines = [""]
    # Break after a space, "/", "_", ",", "=" or "::", or after a hyphen as in
    # "p99-latency". The hyphens of a date such as "2024-01-15" are not break points.
    for word in re.split(r"(?<=[ /_,=])(?! )|(?<=::)|(?<=\w-)(?=\w\D)", text):
        # A word that is wider than a line is added one character at a time.
        for piece in [word] if display_width(word.rstrip()) <= width else word:
            if lines[-1] and display_width((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return list(map(str.rstrip, lines))


def is_safe_unescaped(texts: Iterable[str]) -> bool:
    """Whether CSV, TSV and JSON can hold all these texts as they are.

    This is a quick test of many texts at once. It may say no to texts that need no escape.
    """
    joined = " " + " ".join(texts)
    return is_printable_ascii(joined) and not any(
        mark in joined for mark in _ESCAPED_IN_DATA
    )


def escape_for_spreadsheet(text: str, delimiter: str) -> str:
    """Escape a CSV or TSV cell. A leading apostrophe keeps it from being run as a formula."""
    text = escape_controls(text)
    if _SPREADSHEET_FORMULA.match(text):
        text = "'" + text
    if delimiter in text or '"' in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def escape_markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)


def escape_latex(text: str) -> str:
    # Two hyphens would join into a dash.
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX_TABLE))
