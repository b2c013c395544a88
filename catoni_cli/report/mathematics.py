"""Find the mathematics in our own sentences, and spell it for LaTeX or Markdown."""

import re
from collections.abc import Callable, Iterable

from catoni_cli.numerics.typed import SPELLING
from catoni_cli.report.text import for_latex, for_markdown

_LETTERS = {
    "eps": r"\varepsilon",
    "kl": r"\mathrm{KL}",
    "KL": r"\mathrm{KL}",
    "EX": r"\mathrm{E}X",
    "EZ": r"\mathrm{E}Z",
    "dpsi": r"\psi'",
    "d2psi": r"\psi''",
    "v_bar": r"\bar v",
    "v_sup": r"v_{\sup}",
} | {name: f"\\{name}" for name in ("alpha", "lambda", "psi", "sigma", "theta")}
_SIGNS = {"<=": r"\le", ">=": r"\ge", "*": r"\cdot", "E|": r"\mathrm{E}|"}

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
# On its own, "kl" is a method's name.
_NAME = "|".join(name if name != "kl" else "kl(?==)" for name in _LETTERS)
_POWER = rf"\^{_NUMBER}"
_RANGE = rf"\[{SPELLING}, {SPELLING}\]"
_TERM = rf"(?:{_NUMBER}|{_RANGE}|E?\|[A-Z] - \w+\||{_NAME}|[nxqmMX])(?:{_POWER})?"
_FORMULA = re.compile(
    rf"(?<![\w.'-])(?:[<>]= )?{_TERM}(?:(?: [<>]= | [-=*] |[=/]){_TERM})*%?(?![\w']|\.\d)"
    rf"|[<>]=|(?<= )[-*](?= )|{_POWER}"
)
_ORDINARY_NUMBER = re.compile(r"[\d.]+")
_SCIENTIFIC = re.compile(r"(\d+(?:\.\d+)?)e([-+]?\d+)")
_SYMBOL = re.compile(r"[<>]=|\*|E\||[A-Za-z]\w*")


def _power_of_ten(found: re.Match[str]) -> str:
    power = f"10^{{{int(found[2])}}}"
    return power if found[1] == "1" else rf"{found[1]} \times {power}"


def formula_in_latex(formula: str) -> str:
    if _ORDINARY_NUMBER.fullmatch(formula.removesuffix("%")):
        return for_latex(formula)
    spelling = _LETTERS | _SIGNS
    formula = _SYMBOL.sub(lambda found: spelling.get(found[0], found[0]), formula)
    formula = re.sub(rf"\^({_NUMBER})", r"^{\1}", formula)
    return f"${_SCIENTIFIC.sub(_power_of_ten, formula)}$".replace("%", r"\%")


def _formula_in_markdown(formula: str) -> str:
    if re.fullmatch(_RANGE, formula):  # no link, so its brackets need no escape
        return formula
    return for_markdown(formula.replace("<=", "≤").replace(">=", "≥"))


def _typeset(
    text: str,
    labels: Iterable[str],
    as_text: Callable[[str], str],
    as_formula: Callable[[str], str],
) -> str:
    """Whatever looks like mathematics inside one of the user's labels stays text."""
    users = [
        found.span()
        for label in labels
        if label in text and not _ORDINARY_NUMBER.fullmatch(label)
        for found in re.finditer(rf"(?<!\w){re.escape(label)}(?!\w)", text)
    ]
    parts, done = [], 0
    for found in _FORMULA.finditer(text):
        start, end = found.span()
        if not any(first < end and start < last for first, last in users):
            parts += [as_text(text[done:start]), as_formula(found[0])]
            done = end
    return "".join([*parts, as_text(text[done:])])


def sentence_in_latex(text: str, labels: Iterable[str]) -> str:
    return _typeset(text, labels, for_latex, formula_in_latex)


def sentence_in_markdown(text: str, labels: Iterable[str]) -> str:
    return _typeset(text, labels, for_markdown, _formula_in_markdown)
