"""Write a formula with the Unicode signs that a terminal can show on one line."""

import re

from catoni_cli.report.formulas.tokens import (
    EXTREME,
    GREEK_LETTERS,
    POSITIVE_PART,
    is_symbol,
    split_index,
    split_tokens,
)

_SIGNS = {
    "<=": "≤",
    ">=": "≥",
    "*": "·",
    "||": "‖",
    "sqrt": "√",
    "sum": "Σ",
    "prod": "Π",
}
_SUBSCRIPT_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def _token_in_unicode(token: str) -> str:
    if extreme := EXTREME.fullmatch(token):
        return f"{extreme[1]} over {formula_in_unicode(extreme[2])} of"
    if token[0].isalpha() and is_symbol(token):
        letters, index = split_index(token)
        return GREEK_LETTERS.get(letters, letters) + index.translate(_SUBSCRIPT_DIGITS)
    return _SIGNS.get(token, token)


def formula_in_unicode(formula: str) -> str:
    """Rewrite an ASCII formula, such as "x^2 <= sqrt(eps)" as "x² ≤ √ε"."""
    formula = POSITIVE_PART.sub("₊", formula)
    text = "".join(map(_token_in_unicode, split_tokens(formula)))
    # The root of one letter or whole number needs no brackets, unless a power or a
    # division follows: "√n/2" could be misread.
    text = re.sub(r"√\((\w|\d+)\)(?![\^/])", r"√\1", text)
    # Only a whole exponent of 2 is raised, and not the start of "^20" or "^2.5".
    return re.sub(r"\^2(?![\w.])", "²", text)
