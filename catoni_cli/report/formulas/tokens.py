"""The ASCII notation of our formulas, and how to split one into tokens.

Besides ordinary arithmetic, the notation has subscripts (`X_i`, `R_(t-1)`, `n1`), the
positive part (`(X - m)+^2`), `sum` and `prod`, `kl(q || p)`, `B ~ Bin(n, p)`, and extremes
that are written in words (`sup over t >= 0 of ...`).
"""

import re

GREEK_LETTERS = {
    "alpha": "α",
    "beta": "β",
    "gamma": "γ",
    "delta": "δ",
    "eps": "ε",
    "eta": "η",
    "theta": "θ",
    "kappa": "κ",
    "lambda": "λ",
    "mu": "μ",
    "xi": "ξ",
    "pi": "π",
    "rho": "ρ",
    "sigma": "σ",
    "phi": "φ",
    "chi": "χ",
    "psi": "ψ",
    "Phi": "Φ",
    "Psi": "Ψ",
}
# Operators that are written before their operand without brackets, as in "log 2".
PREFIX_OPERATORS = ("sum", "prod", "log", "cos", "sin")
RELATIONS = ("=", "<", ">", "<=", ">=", "~")
NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e[-+]?\d+)?")
# The groups are the operator and what it ranges over.
EXTREME = re.compile(r"(min|max|sup|inf) over (\w+(?: (?:[<>]=?|in) [^;:]+?)?) of\b")
# Quantities whose name has a space in it.
PHRASES = re.compile(r"(?:true|excess|empirical) risk")
# A plus sign that stands for the positive part, as in "(B - h)+^2".
POSITIVE_PART = re.compile(r"(?<=\))\+(?=\^)")
_TOKEN = re.compile(
    rf"{EXTREME.pattern}|{PHRASES.pattern}|{NUMBER.pattern}|[A-Za-z]+\d*|[<>]=|\|\||."
)


def split_tokens(formula: str) -> list[str]:
    """Split a formula into names, numbers, operators, brackets and single spaces."""
    return [match[0] for match in _TOKEN.finditer(formula)]


def split_index(name: str) -> tuple[str, str]:
    """Split a name into its letters and its index, such as "eps1" into "eps" and "1"."""
    letters = name.rstrip("0123456789")
    return letters, name[len(letters) :]


def is_symbol(name: str) -> bool:
    """Whether a name is mathematics wherever it occurs, as "n1" and "alpha" are."""
    letters, _ = split_index(name)
    return len(letters) == 1 or letters in GREEK_LETTERS or letters == "KL"
