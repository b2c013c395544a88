"""Typeset a formula for LaTeX's math mode, with real roots, fractions and subscripts.

The result needs no package. It also suits Markdown, since it has no command such as `\\,`
that Markdown would read as an escaped punctuation mark.
"""

import re
from collections import deque
from typing import NamedTuple

from catoni_cli.report.formulas.tokens import (
    EXTREME,
    GREEK_LETTERS,
    NUMBER,
    POSITIVE_PART,
    PREFIX_OPERATORS,
    split_index,
    split_tokens,
)

_CLOSING_BRACKETS = {"(": ")", "[": "]"}
_OPERATORS = {
    "<=": r"\le",
    ">=": r"\ge",
    "*": r"\cdot",
    "~": r"\sim",
    "||": r"\Vert",
    "in": r"\in",
} | {name: f"\\{name}" for name in PREFIX_OPERATORS}
_NAMES = (
    {name: f"\\{name}" for name in (*GREEK_LETTERS, "exp", "min", "max")}
    | {"eps": r"\varepsilon"}
    | _OPERATORS
)
_TALL = re.compile(r"\\(frac|sum|prod|sqrt)")


class _Term(NamedTuple):
    """An operand or an operator, typeset.

    `unbracketed` is the same without its outer round brackets, for places that group it
    anyway, such as a numerator. It is None for an operator.
    """

    latex: str
    unbracketed: str | None


def _operand(latex: str) -> _Term:
    return _Term(latex, latex)


def _bracket(inside: str, opening: str = "(") -> str:
    """Put brackets around typeset text, stretched if the text is tall."""
    closing = _CLOSING_BRACKETS[opening]
    if _TALL.search(inside):
        return rf"\left{opening}{inside}\right{closing}"
    return f"{opening}{inside}{closing}"


def _number(token: str, *, has_power: bool) -> _Term:
    """Typeset a number. One such as 2e-5 is a product, and needs brackets under a power."""
    mantissa, _, exponent = token.partition("e")
    if not exponent:
        return _operand(token)
    power = f"10^{{{int(exponent)}}}"
    product = power if mantissa == "1" else rf"{mantissa} \times {power}"
    return _operand(_bracket(product) if has_power else product)


def _name(token: str) -> str:
    """Typeset a name: a letter in italics, a word upright, and a final digit as a subscript."""
    letters, index = split_index(token)
    upright = rf"\mathrm{{{letters.replace(' ', '~')}}}"
    latex = _NAMES.get(letters, letters if len(letters) == 1 else upright)
    return f"{{{latex}_{{{index}}}}}" if index else latex


class _Typesetter:
    """Reads a formula's tokens from left to right, and typesets what it has read."""

    def __init__(self, formula: str) -> None:
        self._tokens = deque(split_tokens(POSITIVE_PART.sub("_+", formula)))

    def _peek(self) -> str:
        return self._tokens[0] if self._tokens else ""

    def read_until(self, closing: str = "", *, fractions: bool) -> str:
        """Typeset everything up to a closing bracket, or else to the end of the formula."""
        terms: list[_Term] = []
        while self._peek() not in (closing, ""):
            if self._peek() == " ":
                self._tokens.popleft()
                continue
            terms.append(self._read_term(fractions))
            # Division binds to the operands on each side: "n * v/b^2 * h" is n (v/b^2) h.
            if fractions and len(terms) > 2 and terms[-2].latex == "/":
                above, below = terms[-3].unbracketed, terms[-1].unbracketed
                if above and below:
                    del terms[-3:]
                    # Without a dot, "2 3/5" would read as two and three fifths.
                    if terms and terms[-1].unbracketed:
                        terms.append(_Term(_OPERATORS["*"], None))
                    terms.append(_operand(rf"\frac{{{above}}}{{{below}}}"))
        if self._tokens:
            self._tokens.popleft()
        latex = " ".join(term.latex for term in terms)
        # Math mode ignores spaces, and would run the words of "(those that beat it)" together.
        return re.sub(r"(\\mathrm\{[\w~]+\}) (?=\\mathrm)", r"\1~", latex)

    def _read_term(self, fractions: bool) -> _Term:
        """Read one operand or operator, with any subscript, power and arguments."""
        is_name = self._peek()[0].isalpha()
        term = self._read_atom(fractions)
        while self._peek() in ("_", "^") or (is_name and self._peek() == "("):
            is_call = self._peek() == "("
            if is_call:
                latex = term.latex + self._read_atom(fractions).latex
            else:
                latex = f"{term.latex}{self._tokens.popleft()}{{{self._read_script()}}}"
            # "log(2)" is an operand, while "log" and "sum_j" are operators.
            term = (
                _operand(latex) if is_call or term.unbracketed else _Term(latex, None)
            )
        return term

    def _read_script(self) -> str:
        """Read a subscript or an exponent, in which a fraction would be too small to read."""
        if not self._tokens:
            return ""
        sign = self._tokens.popleft() if self._peek() == "-" else ""
        script = self._read_atom(fractions=False)
        return sign + (script.unbracketed or script.latex)

    def _read_atom(self, fractions: bool) -> _Term:
        """Read a number, a name, an operator, a root, or a group in brackets."""
        token = self._tokens.popleft()
        if token in _CLOSING_BRACKETS:
            inside = self.read_until(_CLOSING_BRACKETS[token], fractions=fractions)
            bracketed = _bracket(inside, token)
            return _Term(bracketed, inside if token == "(" else bracketed)
        if token == "sqrt" and self._peek() == "(":
            return _operand(rf"\sqrt{{{self._read_atom(fractions).unbracketed}}}")
        if extreme := EXTREME.fullmatch(token):
            domain = formula_in_latex(extreme[2], displayed=False)
            return _Term(rf"\{extreme[1]}_{{{domain}}}", None)
        if NUMBER.fullmatch(token):
            return _number(token, has_power=self._peek() == "^")
        if token in _OPERATORS or not token[0].isalpha():
            return _Term(_OPERATORS.get(token, token), None)
        return _operand(_name(token))


def formula_in_latex(formula: str, *, displayed: bool) -> str:
    """Typeset an ASCII formula. Only a `displayed` one has the room for stacked fractions."""
    return _Typesetter(formula).read_until(fractions=displayed)
